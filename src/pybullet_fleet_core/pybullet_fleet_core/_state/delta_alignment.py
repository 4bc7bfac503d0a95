"""Where in a base snapshot each stretch of a later one is likely to be found.

These are guesses. A delta mends whatever is wrong in them, so they decide its size and never its meaning.
"""

import re
from collections import Counter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .table import Ints

_TEXT_START = 20
_REFERENCE = re.compile(rb'\{"\$":\["(?:array|bytes)",(\d+),(?:"[<|][a-z]([1248])")?')
_WINDOW = 32
"""The bytes that have to be equal for two places to count as the same."""
_MIXERS = np.array([0x9E3779B1, 0x85EBCA6B, 0xC2B2AE35, 0x27D4EB2F, 0x165667B1, 0xCC9E2D51], dtype=np.uint32)
_SPACING = 32
"""One window in this many bytes is looked up, on average."""
_PROBES = 8
_FEW = 64
"""Wrong bytes that are not worth a search."""
_PIECE_COST = 6
_HALF = np.uint64(32)


class _Part(NamedTuple):
    start: int
    end: int
    item_size: int


def _parts(snapshot: bytes) -> dict[tuple[bytes, int], _Part]:
    """The text and each array of a `packing` document, in order, by the key that it is under and its turn there."""
    text_end = _TEXT_START + int.from_bytes(snapshot[_TEXT_START - 8 : _TEXT_START], "little")
    labels, starts, sizes = [(b"", 0)], [0], [1]
    key, after, turns = b"", _TEXT_START, Counter[bytes]()
    for found in _REFERENCE.finditer(snapshot, _TEXT_START, text_end):
        if (colon := snapshot.rfind(b'":', after, found.start())) >= 0:
            key = snapshot[snapshot.rfind(b'"', after, colon) : colon]
        after, start = found.end(), text_end + int(found[1])
        if starts[-1] <= start <= len(snapshot):
            turns[key] += 1
            labels.append((key, turns[key]))
            starts.append(start)
            sizes.append(int(found[2] or 1))
    # The checksum is a part too, or it would make the last array, which may be a model, look changed.
    labels.append((b"", -1))
    starts.append(max(len(snapshot) - 32, starts[-1]))
    return dict(zip(labels, map(_Part, starts, [*starts[1:], len(snapshot)], [*sizes, 1]), strict=True))


def align(base: bytes, full: bytes) -> tuple[Ints, Ints]:
    """Pieces of `base`, as starts and lengths, that end to end are as long as `full` and much like it."""
    olds, view = _parts(base), memoryview(full)
    by_size: dict[int, list[_Part]] = {}
    for part in olds.values():
        by_size.setdefault(part.end - part.start, []).append(part)
    starts: list[int] = []
    shifts: list[int] = []
    for label, new in _parts(full).items():
        size, old = new.end - new.start, olds.get(label, _Part(len(base), len(base), 1))
        if not size:
            continue
        # A model keeps its bytes but not its turn when one before it goes.
        candidates = [old, *by_size.get(size, ())] if size > 4 * _FEW and new.item_size == 1 else [old]
        twin = next((each for each in candidates if base.startswith(view[new.start : new.end], each.start)), None)
        if twin or min(size, old.end - old.start) <= _FEW:
            starts.append(new.start)
            shifts.append((twin or old).start - new.start)
        else:
            unit = new.item_size
            places, offsets = _align_items(_items(base, old, unit), _items(full, new, unit))
            starts += (new.start + places * unit).tolist()
            shifts += (old.start - new.start + offsets * unit).tolist()
    begins, moves = _merged(np.array(starts), np.array(shifts))
    return np.maximum(begins + moves, 0), np.diff(begins, append=len(full))


def _items(data: bytes, part: _Part, unit: int) -> NDArray[Any]:
    return np.frombuffer(data, f"<u{unit}", (part.end - part.start) // unit, part.start)


def _merged(places: Ints, offsets: Ints) -> tuple[Ints, Ints]:
    turns = np.append(True, offsets[1:] != offsets[:-1])
    return places[turns], offsets[turns]


def _align_items(old: NDArray[Any], new: NDArray[Any]) -> tuple[Ints, Ints]:
    """The places in `new` at which a stretch begins, and how much further on each stretch is in `old`."""
    shared, growth, unit = min(len(old), len(new)), len(new) - len(old), new.itemsize
    in_place = np.zeros(1, dtype=np.int64), np.zeros(1, dtype=np.int64)
    wrong = old[:shared] != new[:shared]
    cost = np.count_nonzero(wrong) * unit
    if cost <= _FEW or not (growth or _has_slid(old, new, np.flatnonzero(wrong))):
        return in_place
    head = int(wrong.argmax())
    from_end = (old[len(old) - shared + head :] != new[len(new) - shared + head :])[::-1]
    tail = int(from_end.argmax()) if from_end.any() else len(from_end)
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    places, offsets = _anchors(old, new)
    places, offsets = np.concatenate([[0], places, [len(new)]]), np.concatenate([[0], offsets, [-growth]])
    # An offset holds from its last anchor up to the first item that it gets wrong. The next takes over there.
    misses = np.append(_misses(old, new, places, offsets), len(new))
    places[1:] = np.minimum(misses[np.searchsorted(misses, places[:-1])], places[1:])
    places, offsets = _merged(places, offsets)
    if len(_misses(old, new, places, offsets)) * unit + len(places) * _PIECE_COST >= cost + max(growth, 0) * unit:
        return in_place
    return np.append(0, places[1:] + head), offsets


def _has_slid(old: NDArray[Any], new: NDArray[Any], wrong: Ints) -> bool:
    """A sample of whether what is `wrong` stands nearby in `old`. Most arrays change in place, and need no search."""
    length = min(len(wrong) // 4, 8 * _WINDOW // new.itemsize)
    for place in wrong[:: len(wrong) // _PROBES][:_PROBES].tolist():
        nearby = old[max(place - len(wrong), 0) : place + len(wrong) + length]
        if new[place : place + length].tobytes() in nearby.tobytes():
            return True
    return False


def _misses(old: NDArray[Any], new: NDArray[Any], places: Ints, offsets: Ints) -> Ints:
    if not len(old):
        return np.arange(len(new))
    sources = np.repeat(offsets, np.diff(places, append=len(new))) + np.arange(len(new))
    return np.flatnonzero(old.take(sources, mode="clip") != new)


def _windows(items: NDArray[Any]) -> NDArray[np.uint64]:
    """Hash and place, in one number, of some windows. Content chooses them, so both sides choose the same ones."""
    if items.itemsize == 8:
        hashes = items.view("<u4")[::2] * _MIXERS[-1] + items.view("<u4")[1::2]
        # Round floats differ in their top bits alone, and a product carries those no lower.
        hashes ^= hashes >> np.uint32(16)
    else:
        hashes = items.astype(np.uint32)
    for turn in range((_WINDOW // items.itemsize).bit_length() - 1):
        doubled = hashes[: -(1 << turn)] * _MIXERS[turn]
        doubled += hashes[1 << turn :]
        hashes = doubled
    # Plus one, or every window of zeros would be chosen.
    hashes += np.uint32(1)
    hashes *= _MIXERS[-1]
    places = np.flatnonzero(hashes < np.uint32(2**32 // _SPACING * items.itemsize))
    keys: NDArray[np.uint64] = hashes[places].astype(np.uint64) << _HALF | places.astype(np.uint64)
    return keys


def _anchors(old: NDArray[Any], new: NDArray[Any]) -> tuple[Ints, Ints]:
    """Rising places in `new` whose window `old` has too, and how much further on it is there."""
    known, asked = np.sort(_windows(old)), np.sort(_windows(new))
    hashes, homes = known >> _HALF, known.astype(np.uint32).astype(np.int64)
    first, last = np.searchsorted(hashes, asked >> _HALF), np.searchsorted(hashes, asked >> _HALF, "right") - 1
    found = np.flatnonzero(first <= last)
    found = found[np.argsort(asked[found].astype(np.uint32))]
    asked, first, last = asked[found], first[found], last[found]
    places = asked.astype(np.uint32).astype(np.int64)
    # A window that `old` has several times is taken to have moved as the last one did that it has only once.
    sure = np.maximum.accumulate(np.where(first == last, np.arange(len(places)), -1))
    expected = np.maximum(places + np.where(sure < 0, 0, (homes[first] - places)[sure]), 0)
    after = np.searchsorted(known, asked >> _HALF << _HALF | expected.astype(np.uint64))
    below, above = homes[np.clip(after - 1, first, last)], homes[np.clip(after, first, last)]
    return places, np.where(expected - below < above - expected, below, above) - places
