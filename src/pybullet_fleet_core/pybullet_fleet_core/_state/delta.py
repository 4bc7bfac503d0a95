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


def checked_base(base: bytes) -> bytes:
    if is_delta(base):
        raise SnapshotError("The base is itself a delta. Make a full snapshot of it with snapshots.apply_delta.")
    if not base.startswith(_SNAPSHOT_MAGIC):
        raise SnapshotError("The base is not a snapshot: it does not begin with the bytes FLEETSIM.")
    if not _is_whole(base):
        raise SnapshotError("The base's checksum does not match: it was truncated or altered.")
    return base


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
    view, ends = memoryview(base), sources + lengths
    # Short pieces are copied, since thousands of views would set off the garbage collector.
    spans = zip(sources.tolist(), ends.tolist(), strict=True)
    pieces: list[bytes | memoryview] = [(view if end - start > 8192 else base)[start:end] for start, end in spans]
    for index in np.flatnonzero(ends > len(base)).tolist():
        pieces[index] = bytes(pieces[index]).ljust(lengths[index], b"\0")
    return bytearray().join(pieces)


def _wrong_runs(draft: bytearray, full: bytes) -> tuple[Ints, Ints]:
    """Where the stretches that are to be replaced start and end."""
    # Most of a snapshot is right, so only the words that differ are looked at byte by byte.
    ours, theirs = (np.frombuffer(each, "<u8", len(full) // 8) for each in (draft, full))
    words = np.flatnonzero(ours != theirs)
    within = np.flatnonzero((ours[words] ^ theirs[words]).view(np.uint8) != 0)
    wrong = np.append(words[within >> 3] << 3 | within & 7, np.arange(8 * len(ours), len(full)))
    breaks = np.flatnonzero(np.diff(wrong) > _WORTH_KEEPING)
    return np.append(wrong[:1], wrong[breaks + 1]), np.append(wrong[breaks], wrong[-1:]) + 1


def make_delta(base: bytes, full: bytes) -> bytes:
    """What `apply_delta` makes `full` from. A `base` that came from outside has to pass `checked_base` first."""
    sources, lengths = align(base, full)
    starts, ends = _wrong_runs(_draft(base, sources, lengths), full)
    runs = np.diff(np.column_stack([starts, ends]).ravel(), prepend=0)
    jumps = sources - np.append(0, (sources + lengths)[:-1])
    table = zlib.compress(np.concatenate([[len(jumps)], jumps, lengths, runs]).astype("<i8").tobytes(), 1)
    head = _Head(_MAGIC, DELTA_VERSION, base[-_CHECKSUM_SIZE:], _tick(base), _tick(full), len(full), len(table))
    new = np.frombuffer(full, np.uint8)[spread(starts, ends - starts)[0]]
    data = b"".join([_HEAD.pack(*head), table, new.tobytes()])
    return data + hashlib.sha256(data).digest()


def apply_delta(base: bytes | None, delta: bytes) -> bytes:
    """The exact bytes of the snapshot that `delta` was made for."""
    head = _head(delta)
    needed = f"The delta of tick {head.tick} was made against {_label(head.base, head.base_tick)}"
    if base is None:
        raise SnapshotError(f"{needed}, and is nothing without it. Pass that as base=.")
    if checked_base(base)[-_CHECKSUM_SIZE:] != head.base:
        raise SnapshotError(f"{needed}, but the base given is {_label(base[-_CHECKSUM_SIZE:], _tick(base))}.")
    try:
        return _patched(base, head, delta[_HEAD.size : -_CHECKSUM_SIZE])
    except (ValueError, IndexError, OverflowError, MemoryError, zlib.error) as error:
        # The checksum held, so another program wrote this.
        raise SnapshotError(f"The delta's content is not valid: {type(error).__name__}: {error}") from error


def _patched(base: bytes, head: _Head, body: bytes) -> bytes:
    table = np.frombuffer(zlib.decompress(body[: head.table_size]), "<i8")
    jumps, lengths, runs = np.split(table[1:], [int(table[0]), 2 * int(table[0])])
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
