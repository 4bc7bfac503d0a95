"""Reading JSON as other programs and people write it, and naming a place in it."""

import json
from collections import Counter
from collections.abc import Mapping
from typing import Any, TypeAlias

from ..errors import FleetError, InvalidValueError
from . import checks

JSON_VERSION = 1
Json: TypeAlias = str | bytes | Mapping[str, Any]
"""JSON text, its bytes, or what a JSON reader made of it."""


def member(*keys: object) -> str:
    """A place in a document, as JavaScript would write it."""
    steps = (f".{key}" if isinstance(key, str) and key.isidentifier() else f"[{checks.brief(key)}]" for key in keys)
    return "".join(steps).removeprefix(".")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        raise ValueError(f"the member {Counter(key for key, _ in pairs).most_common(1)[0][0]!r} is given twice")
    return members


def read(document: Json, error: type[FleetError]) -> Mapping[str, Any]:
    """The members of a document whose version, if it gives one, this release knows. Its faults raise `error`."""
    content: Any = document
    if isinstance(document, str | bytes | bytearray):
        try:
            text = document.removeprefix("\ufeff") if isinstance(document, str) else document
            content = json.loads(text, object_pairs_hook=_without_repeats)
        except (ValueError, RecursionError) as fault:
            raise error(f"The document cannot be read as JSON: {fault}.") from None
    elif not isinstance(document, Mapping):
        raise InvalidValueError(f"A document is JSON text, its bytes or a dict, got {checks.brief(document)}.")
    if not isinstance(content, Mapping):
        raise error(f"The document must be a JSON object, got {checks.brief(content)}.")
    version = content.get("version", JSON_VERSION)
    if isinstance(version, bool) or version != JSON_VERSION:
        raise error(
            f"The document has version {checks.brief(version)}, and this release reads version {JSON_VERSION}. "
            "It is from a newer release, or damaged."
        )
    return content
