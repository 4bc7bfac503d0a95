"""Taking objects out of the simulation."""

from .._backends.scene import Scene
from .._state.table import Ints
from . import actions, contacts, handling, site
from .physics import bodies
from .traffic import stage as traffic


def remove(scene: Scene, rows: Ints) -> None:
    """Remove objects, after ending their actions and their contacts."""
    state = scene.state
    names = tuple(state.names[row] for row in rows.tolist())
    actions.forget(state, rows)
    traffic.forget(state, rows)
    contacts.forget(state, rows)
    handling.forget(scene, rows)
    site.forget(scene, rows)
    bodies.forget(state, rows)
    state.vacate(rows)
    state.emit("removed", names)
