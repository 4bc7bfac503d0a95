"""Telling recordings and snapshot files from other files."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Literal

_MAGIC: dict[bytes, Literal["recording", "snapshot"]] = {b"\x89MCAP0\r\n": "recording", b"FLEETSIM": "snapshot"}
_SUFFIXES: dict[str, Literal["recording", "snapshot"]] = {".mcap": "recording", ".snapshot": "snapshot"}


def kind_of(given: str) -> Literal["recording", "snapshot"] | None:
    """By its first bytes. One that is missing or has lost those goes by its name, to get the error that fits."""
    file = Path(os.path.expanduser(given))  # noqa: PTH111 - `Path` can raise.
    with suppress(OSError, ValueError):
        # Opening a pipe would wait for ever.
        if file.is_file():
            with file.open("rb") as opened:
                if kind := _MAGIC.get(opened.read(8)):
                    return kind
    return _SUFFIXES.get(file.suffix.lower())
