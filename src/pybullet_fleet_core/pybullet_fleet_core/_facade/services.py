"""How the work layer's services come back from a snapshot."""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from .._state.records import Service
from .._state.snapshot import Snapshot, collector_paused
from .._state.state import State
from ..errors import InvalidValueError, SnapshotError
from . import checks

Code: TypeAlias = Mapping[str, Callable[..., Any]]

LOADERS: dict[str, Callable[[State, Any, Code], Service]] = {}
"""By a service's name, what makes it from the new state, what it saved, and the user's code. It changes nothing else.

The layers above fill this. A snapshot never names code to import.
"""


class CodeNeededError(SnapshotError):
    """A snapshot is sound, but opens only with the user's code."""


def checked_code(systems: Mapping[str, Callable[..., Any]] | None) -> dict[str, Callable[..., Any]]:
    if not isinstance(systems, Mapping | None):
        raise InvalidValueError(f"systems must be a dict from name to function, got {checks.brief(systems)}.")
    return {name: checks.function(f"systems[{name!r}]", code) for name, code in (systems or {}).items()}


def need(code: Code, name: str, what: str) -> Callable[..., Any]:
    """The user's code for the `what` called `name`, or the error that says how to give it."""
    if name not in code:
        raise CodeNeededError(
            f"The snapshot was taken with the {what} {name!r}, whose code it cannot hold. "
            f"Pass that as systems={{{name!r}: function}}."
        )
    return code[name]


@collector_paused()
def revive(snapshot: Snapshot, code: Code) -> None:
    """Put the services of a snapshot into its state."""
    for name, saved in snapshot.services.items():
        try:
            snapshot.state.services[name] = LOADERS[name](snapshot.state, saved, code)
        except SnapshotError:
            raise
        except Exception as error:
            raise SnapshotError(f"The snapshot's {name} cannot be loaded: {type(error).__name__}: {error}") from error
