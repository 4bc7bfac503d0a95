"""Taking objects out of the simulation."""

from .._backends.scene import Scene
from .._state.records import ActionStatus
from .._state.table import Ints
from ..errors import ErrorCode
from . import actions, contacts, site


def remove(scene: Scene, rows: Ints) -> None:
    """Remove objects, after ending their actions and their contacts."""
    state = scene.state
    names = tuple(state.names[row] for row in rows.tolist())
    for row, name in zip(rows.tolist(), names, strict=True):
        actions.end_all(state, row, ActionStatus.FAILED, ErrorCode.REMOVED, f"{name!r} was removed.")
    contacts.forget(state, rows)
    site.forget(scene, rows)
    state.vacate(rows)
    state.emit("removed", names)
