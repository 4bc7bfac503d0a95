"""What is around a snapshot's content: an 8-byte magic and a little-endian uint32 format version before it, and the
SHA-256 of all that after it."""

import hashlib
import struct
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from threading import Thread
from typing import Any

from ..errors import SnapshotError

FORMAT_VERSION = 5
_MAGIC = b"FLEETSIM"
_HEAD = struct.Struct("<8sI")
_CHECKSUM_SIZE = 32
_WORTH_A_THREAD = 1 << 20


def checksum(buffers: Iterable[Any]) -> bytes:
    digest = hashlib.sha256()
    for buffer in buffers:
        digest.update(buffer)
    return digest.digest()


def sealed(content: list[Any]) -> bytes:
    buffers = [_HEAD.pack(_MAGIC, FORMAT_VERSION), *content]
    return b"".join([*buffers, checksum(buffers)])


def _version(data: bytes) -> int:
    if not data.startswith(_MAGIC):
        raise SnapshotError("This is not a snapshot: it does not begin with the bytes FLEETSIM.")
    if len(data) < _HEAD.size + _CHECKSUM_SIZE:
        raise SnapshotError(f"The snapshot is truncated: it has only {len(data)} bytes.")
    version: int = _HEAD.unpack_from(data)[1]
    if not 1 <= version <= FORMAT_VERSION:
        raise SnapshotError(
            f"The snapshot has format version {version}, and this release reads versions up to {FORMAT_VERSION}. "
            "It is from a newer release, or damaged."
        )
    return version


def _require_whole(data: bytes, found: bytes) -> None:
    if found != data[-_CHECKSUM_SIZE:]:
        raise SnapshotError("The snapshot's checksum does not match: it was truncated or altered.") from None


@contextmanager
def opened(data: bytes) -> Iterator[tuple[int, memoryview]]:
    """The version and the content.

    A large snapshot is summed by another thread while the block reads it. So the block must change nothing, and a wrong
    checksum takes the place of whatever it raises.
    """
    version, body = _version(data), memoryview(data)[:-_CHECKSUM_SIZE]
    if len(data) < _WORTH_A_THREAD:
        _require_whole(data, checksum([body]))
        yield version, body[_HEAD.size :]
        return
    found: list[bytes] = []
    summing = Thread(target=lambda: found.append(checksum([body])), name="snapshot checksum")
    try:
        summing.start()
    except RuntimeError:
        # The process may be at its limit of threads, or on its way out.
        summing.run()
    try:
        yield version, body[_HEAD.size :]
    finally:
        if summing.is_alive():
            summing.join()
        _require_whole(data, found[0])
