"""Which level a slotcar is on."""

from ..._backends.scene import heights_of
from ..._state.state import State
from ..._state.table import Ints

_WITHIN = 0.1 + 1e-9


def _level_at(state: State, height: float) -> str | None:
    levels = reversed(state.site.levels.items())
    name, elevation = min(levels, key=lambda level: abs(level[1] - height), default=(None, 0.0))
    return name if abs(elevation - height) <= _WITHIN else None


def level_of(state: State, row: int) -> str | None:
    """The level at the robot's origin, or at its underside. Between levels it is the last one."""
    height = state.table.position.item(row, 2)
    return (
        _level_at(state, height)
        or _level_at(state, height + heights_of(state.model_of(row))[0])
        or state.site.last_levels.get(row)
    )


def remember(state: State, rows: Ints) -> None:
    """Keep the levels of the slotcars among `rows`, which are about to be moved up or down."""
    if state.site.levels:
        for row in rows[state.table.battery[rows, 0] > 0].tolist():
            if level := level_of(state, row):
                state.site.last_levels[row] = level
