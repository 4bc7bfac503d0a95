"""Delta snapshots: what turns the bytes of one snapshot, the base, into those of another.

A delta knows nothing of what the bytes mean, so it serves every snapshot format and never needs migrating. It is
`_HEAD`, a table, the new bytes, and the SHA-256 of all that comes before. The table is little-endian int64 in a zlib
stream: the number of pieces, then for all pieces where each starts in the base, counted from the end of the one
before, then their lengths, and then pairs of how many bytes to keep and how many to replace. The pieces, with zeros
for what lies beyond the base's end, make a draft, and the new bytes go into the places that are to be replaced.
"""

import hashlib
import re
import struct
import zlib
from typing import NamedTuple

import numpy as np

from ..errors import SnapshotError
from .delta_alignment import align
from .ragged import spread
from .table import Ints

DELTA_VERSION = 1
_MAGIC = b"FLEETDLT"
_SNAPSHOT_MAGIC = b"FLEETSIM"
_HEAD = struct.Struct("<8sI32sqqQQ")
_CHECKSUM_SIZE = 32
_TICK = re.compile(rb'"tick":(\d{1,18})')
_WORTH_KEEPING = 6
"""Fewer equal bytes than this between two changes cost more in the table than they save."""


class _Head(NamedTuple):
    magic: bytes
    version: int
    base: bytes
    """The base's own checksum."""
    base_tick: int
    tick: int
    size: int
    """Of the snapshot that results."""
    table_size: int


def is_delta(data: bytes) -> bool:
    return data.startswith(_MAGIC)


def _is_whole(data: bytes) -> bool:
    return hashlib.sha256(memoryview(data)[:-_CHECKSUM_SIZE]).digest() == data[-_CHECKSUM_SIZE:]


def _tick(snapshot: bytes) -> int:
    """Only for messages, so it is not worth reading the document for."""
    found = _TICK.search(snapshot)
    return int(found[1]) if found else -1


def _label(checksum: bytes, tick: int) -> str:
    return f"the snapshot {checksum.hex()[:12]} of tick {tick}"


def _check_base(base: bytes) -> None:
    if is_delta(base):
        raise SnapshotError("The base is itself a delta. Make a full snapshot of it with snapshots.apply_delta.")
    if not base.startswith(_SNAPSHOT_MAGIC):
        raise SnapshotError("The base is not a snapshot: it does not begin with the bytes FLEETSIM.")
    if not _is_whole(base):
        raise SnapshotError("The base's checksum does not match: it was truncated or altered.")


def _head(delta: bytes) -> _Head:
    if not is_delta(delta):
        raise SnapshotError("This is not a delta snapshot: it does not begin with the bytes FLEETDLT.")
    version = int.from_bytes(delta[8:12], "little")
    if len(delta) >= 12 and not 1 <= version <= DELTA_VERSION:
        raise SnapshotError(
            f"The delta has format version {version}, and this release reads versions up to {DELTA_VERSION}. "
            "It is from a newer release, or damaged."
        )
    if len(delta) < _HEAD.size + _CHECKSUM_SIZE:
        raise SnapshotError(f"The delta is truncated: it has only {len(delta)} bytes.")
    if not _is_whole(delta):
        raise SnapshotError("The delta's checksum does not match: it was truncated or altered.")
    return _Head(*_HEAD.unpack_from(delta))


def _draft(base: bytes, sources: Ints, lengths: Ints) -> bytearray:
    draft, view, at = bytearray(int(lengths.sum())), memoryview(base), 0
    for source, length in zip(sources.tolist(), lengths.tolist(), strict=True):
        piece = view[source : source + length]
        draft[at : at + len(piece)] = piece
        at += length
    return draft


def make_delta(base: bytes, full: bytes) -> bytes:
    """What `apply_delta` makes `full` from. Its size follows what differs between the two."""
    _check_base(base)
    sources, lengths = align(base, full)
    wanted = np.frombuffer(full, np.uint8)
    wrong = np.frombuffer(_draft(base, sources, lengths), np.uint8) != wanted
    edges = np.flatnonzero(np.diff(wrong, prepend=False, append=False))
    kept = np.ones(len(edges), dtype=np.bool_)
    kept[1:-1] = np.repeat(edges[2::2] - edges[1:-1:2] >= _WORTH_KEEPING, 2)
    edges = edges[kept]
    runs = np.diff(edges, prepend=0)
    jumps = sources - np.append(0, (sources + lengths)[:-1])
    table = zlib.compress(np.concatenate([[len(jumps)], jumps, lengths, runs]).astype("<i8").tobytes(), 1)
    head = _Head(_MAGIC, DELTA_VERSION, base[-_CHECKSUM_SIZE:], _tick(base), _tick(full), len(full), len(table))
    replaced = np.repeat(np.arange(len(runs)) % 2 == 1, runs)
    data = b"".join([_HEAD.pack(*head), table, wanted[: len(replaced)][replaced].tobytes()])
    return data + hashlib.sha256(data).digest()


def apply_delta(base: bytes | None, delta: bytes) -> bytes:
    """The exact bytes of the snapshot that `delta` was made for."""
    head = _head(delta)
    needed = f"The delta of tick {head.tick} was made against {_label(head.base, head.base_tick)}"
    if base is None:
        raise SnapshotError(f"{needed}, and is nothing without it. Pass that as base=.")
    _check_base(base)
    if base[-_CHECKSUM_SIZE:] != head.base:
        raise SnapshotError(f"{needed}, but the base given is {_label(base[-_CHECKSUM_SIZE:], _tick(base))}.")
    try:
        return _patched(base, head, delta[_HEAD.size : -_CHECKSUM_SIZE])
    except (ValueError, IndexError, MemoryError, zlib.error) as error:
        # The checksum held, so another program wrote this.
        raise SnapshotError(f"The delta's content is not valid: {type(error).__name__}: {error}") from error


def _patched(base: bytes, head: _Head, body: bytes) -> bytes:
    table = np.frombuffer(zlib.decompress(body[: head.table_size]), "<i8")
    jumps, lengths, runs = np.split(table[1:], [table[0], 2 * table[0]])
    new = np.frombuffer(body, np.uint8)[head.table_size :]
    sources = np.cumsum(jumps + lengths) - lengths
    if min(each.min(initial=0) for each in (sources, lengths, runs)) < 0:
        raise ValueError("its table has a place or a length below zero")
    if sum(lengths.tolist()) != head.size or sum(runs[1::2].tolist()) != len(new):
        raise ValueError("the lengths in its table do not add up")
    draft = _draft(base, sources, lengths)
    np.frombuffer(draft, np.uint8)[spread(np.cumsum(runs)[::2], runs[1::2])[0]] = new
    full = bytes(draft)
    if not _is_whole(full):
        raise ValueError("it does not give a whole snapshot")
    return full
