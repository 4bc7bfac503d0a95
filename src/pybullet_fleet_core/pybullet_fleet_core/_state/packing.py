"""Plain data to bytes and back: a JSON document followed by the raw arrays that it points to. No code is stored."""

import json
import math
import struct
from typing import Any

import numpy as np

from ..errors import SnapshotError

_LENGTH = struct.Struct("<Q")
_TAG = "$"


def pack(document: Any) -> bytes:
    """Encode JSON values, bytes and numeric arrays. Equal data gives equal bytes; tuples come back as lists."""
    return b"".join(pieces(document))


def pieces(document: Any) -> list[Any]:
    """What `pack` joins. Those that are arrays are not copies."""
    blobs: list[Any] = []
    offset = 0

    def store(value: Any) -> Any:
        nonlocal offset
        if isinstance(value, bytes):
            reference, size = ["bytes", offset, len(value)], len(value)
        else:
            value = value.astype(value.dtype.newbyteorder("<"), order="C", copy=False)
            reference, size = ["array", offset, value.dtype.str, value.shape], value.nbytes
        blobs.append(value)
        offset += size
        return {_TAG: reference}

    text = json.dumps(document, default=store, separators=(",", ":"), check_circular=False).encode()
    return [_LENGTH.pack(len(text)), text, *blobs]


def unpack(data: bytes | memoryview) -> Any:
    """Undo `pack`. Bad data raises whatever the decoders raise."""
    end = _LENGTH.size + _LENGTH.unpack_from(data)[0]

    def fetch(record: dict[str, Any]) -> Any:
        if _TAG not in record:
            return record
        kind, offset, *rest = record[_TAG]
        if kind == "bytes":
            return bytes(data[end + offset : end + offset + rest[0]])
        dtype, shape = np.dtype(rest[0]), rest[1]
        if dtype.kind not in "biuf":
            raise ValueError(f"arrays of type {dtype} are not allowed")
        return np.frombuffer(data, dtype, math.prod(shape), end + offset).reshape(shape).copy()

    return json.loads(bytes(data[_LENGTH.size : end]), object_hook=fetch)


def to_plain(value: Any, where: str, seen: dict[int, str] | None = None) -> Any:
    """A user's data in a form that `pack` keeps exactly, or a `SnapshotError` that names the part that it cannot."""
    seen = {} if seen is None else seen
    if isinstance(value, list | dict | np.ndarray) and seen.setdefault(id(value), where) != where:
        raise SnapshotError(f"{where} is the same object as {seen[id(value)]}, and a snapshot would make it two.")
    if value is None or type(value) in (bool, int, float, str, bytes):
        return value
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biuf":
        return value if isinstance(value, np.ndarray) else ["scalar", np.asarray(value)]
    if type(value) in (list, tuple):
        return [type(value).__name__, [to_plain(item, f"{where}[{i}]", seen) for i, item in enumerate(value)]]
    if type(value) is dict:
        items = [(key, item, f"{where}[{key!r}]") for key, item in value.items()]
        return ["dict", [[to_plain(key, at, seen), to_plain(item, at, seen)] for key, item, at in items]]
    raise SnapshotError(
        f"{where} is a {type(value).__name__}, which a snapshot cannot hold. "
        "Use numbers, strings, bytes, None, numeric arrays, lists, tuples and dicts."
    )


def from_plain(value: Any) -> Any:
    """Undo `to_plain`."""
    if not isinstance(value, list):
        return value
    kind, content = value
    if kind == "scalar":
        return content[()]
    if kind == "dict":
        return {from_plain(key): from_plain(item) for key, item in content}
    return {"list": list, "tuple": tuple}[kind](map(from_plain, content))
