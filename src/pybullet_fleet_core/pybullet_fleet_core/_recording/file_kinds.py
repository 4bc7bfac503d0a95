"""Telling recordings and snapshot files from other files, and reading the latter."""

from contextlib import suppress
from typing import Literal

from .._facade import checks
from .._state.delta import is_delta
from ..errors import SnapshotError

_MAGIC: dict[bytes, Literal["recording", "snapshot"]] = {
    b"\x89MCAP0\r\n": "recording",
    b"FLEETSIM": "snapshot",
    b"FLEETDLT": "snapshot",
}
_SUFFIXES: dict[str, Literal["recording", "snapshot"]] = {".mcap": "recording", ".snapshot": "snapshot"}


def kind_of(given: str) -> Literal["recording", "snapshot"] | None:
    """By its first bytes. One that is missing or has lost those goes by its name, to get the error that fits."""
    file = checks.file("A file", given)
    with suppress(OSError, ValueError):
        # Opening a pipe would wait for ever.
        if file.is_file():
            with file.open("rb") as opened:
                if kind := _MAGIC.get(opened.read(8)):
                    return kind
    return _SUFFIXES.get(file.suffix.lower())


def read_snapshot_file(given: str) -> bytes:
    """The bytes of a full snapshot."""
    file = checks.file("The snapshot", given)
    try:
        if file.exists() and not file.is_file():
            raise SnapshotError(f"Cannot read the snapshot {given}: it is not a file.")
        data = file.read_bytes()
    except (OSError, ValueError) as error:
        raise SnapshotError(f"Cannot read the snapshot {given}: {getattr(error, 'strerror', error)}.") from None
    if is_delta(data):
        raise SnapshotError(
            f"{given} is a delta. In Python, snapshots.apply_delta makes a snapshot of it and its base."
        )
    return data
