"""The JSON form of full and delta snapshots. `data/snapshot.schema.json` describes it."""

import base64
import json
from collections.abc import Mapping
from typing import Any

from .._state import delta as binary
from .._state.difference_search import ABSENT, Found
from .._state.snapshot import read_snapshot
from ..errors import InvalidValueError, SnapshotError
from . import checks
from .engine import Engine
from .json_capture import Capture
from .json_reading import JSON_VERSION, Json, member, read
from .simulation import Simulation

_FORMAT = "fleetsim-snapshot"


def engine_of(sim: Simulation) -> Engine:
    if not isinstance(sim, Simulation):
        raise InvalidValueError(f"sim must be a Simulation, got {checks.brief(sim)}.")
    return sim._engine


def _document(now: Capture, base: Capture | None) -> dict[str, Any]:
    head = {"format": _FORMAT, "version": JSON_VERSION, "id": now.id}
    return {**head, "state": now.whole()} if base is None else {**head, "base": base.id, "state": now.since(base)}


def _text(document: dict[str, Any]) -> str:
    try:
        return json.dumps(document, separators=(",", ":"), allow_nan=False, check_circular=False)
    except (TypeError, ValueError) as error:
        raise SnapshotError(f"The state holds a value that JSON has no form for: {error}.") from None


def _capture(snapshot: bytes) -> Capture:
    return Capture(read_snapshot(snapshot).state)


class JsonFeed:
    """JSON documents of a running simulation or a playback, each on one line. They have no member ``exact``."""

    def __init__(self, sim: Simulation) -> None:
        self._engine = engine_of(sim)
        self._last = Capture(self._engine.state)

    def full(self) -> str:
        """The state as it is now. The next delta follows on from this."""
        return self._advance(None)

    def delta(self) -> str:
        """What has changed since this feed's last document, or since it was made. A restore is a change like any."""
        return self._advance(self._last)

    def _advance(self, base: Capture | None) -> str:
        now = Capture(self._engine.state)
        text, self._last = _text(_document(now, base)), now
        return text


def apply_delta(base: bytes, delta: bytes) -> bytes:
    """The full snapshot that `delta` stands for, byte for byte. It can be the base of a further delta."""
    return binary.apply_delta(checks.snapshot("base", base), checks.snapshot("delta", delta))


def to_json(data: bytes, base: bytes | None = None) -> str:
    """The JSON form of a snapshot: a full document, or with `base` a delta against that.

    `data` is a full snapshot, or a delta that was made against `base`. No code of systems is needed.
    """
    data, base = checks.snapshot("A snapshot", data), None if base is None else checks.snapshot("base", base)
    now = _capture(binary.apply_delta(base, data) if binary.is_delta(data) else data)
    exact = data if base is None or binary.is_delta(data) else binary.make_delta(binary.checked_base(base), data)
    document = _document(now, None if base is None else _capture(base))
    return _text({**document, "exact": base64.b64encode(exact).decode()})


def from_json(document: Json, base: bytes | None = None) -> bytes:
    """The full snapshot that `to_json` made a document of. For a delta it needs the same `base`.

    A document whose ``state`` was edited is refused, since the snapshot would not have the edit.
    """
    content, base = read(document, SnapshotError), None if base is None else checks.snapshot("base", base)
    if content.get("format") != _FORMAT or "version" not in content:
        raise SnapshotError(f'This is not a snapshot\'s JSON form: it lacks "format": "{_FORMAT}" or a "version".')
    if "exact" not in content:
        raise SnapshotError("The document has no member 'exact', so it can be mirrored but not restored.")
    try:
        exact = base64.b64decode(content["exact"], validate=True)
    except (TypeError, ValueError) as error:
        raise SnapshotError(f"The document's member 'exact' is truncated or altered: {error}.") from None
    full = binary.apply_delta(base, exact) if binary.is_delta(exact) else exact
    expected = _document(_capture(full), _capture(base) if base and binary.is_delta(exact) else None)
    # How ids are made is no part of the format, so those of another release need not be these.
    unchecked = {key: content[key] for key in ("id", "base", "exact") if key in content and key in {*expected, "exact"}}
    if found := _edit(content, {**expected, **unchecked}):
        here, there = ("absent" if value is ABSENT else checks.brief(value) for value in (found.here, found.there))
        raise SnapshotError(
            f"The document was altered: {member(*found.path)} is {here}, but {there} in the snapshot that it holds. "
            "To change objects, restore it as it was and use snapshots.drive."
        )
    return full


def _edit(given: Any, expected: Any) -> Found | None:
    """By value, as JSON has it: the order of members does not count, and 1 is 1.0, though it is not true."""
    if isinstance(given, Mapping) and isinstance(expected, dict):
        pairs = [(key, given.get(key, ABSENT), expected.get(key, ABSENT)) for key in {**expected, **given}]
    elif isinstance(given, list) and isinstance(expected, list) and len(given) == len(expected):
        pairs = list(zip(range(len(given)), given, expected, strict=True))
    else:
        same = isinstance(given, bool) == isinstance(expected, bool) and (given == expected) is True
        return None if same else Found((), given, expected)
    for key, ours, theirs in pairs:
        if found := _edit(ours, theirs):
            return found._replace(path=(key, *found.path))
    return None
