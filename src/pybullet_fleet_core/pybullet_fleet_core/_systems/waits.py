"""The actions in which a robot stands: waiting, and charging."""

import math

from .._backends.scene import Scene
from .._state.actions import Charge, Wait
from .._state.state import State
from .._state.table import NEVER
from ..errors import ErrorCode, UnsupportedError
from . import actions
from .site.slotcars import is_at_charger

_ROUNDING = 1e-9


@actions.runs(Wait)
class _Waiting(actions.Runner[Wait]):
    def start(self, scene: Scene, action: Wait) -> None:
        if action.seconds:
            actions.set_alarm(scene.state, action, scene.state.ticks(action.seconds))
        else:
            actions.succeed(scene.state, action)

    def wake(self, scene: Scene, action: Wait) -> None:
        actions.succeed(scene.state, action)


@actions.runs(Charge)
class _Charging(actions.Runner[Charge]):
    """The backend charges whatever stands at a charger. This only works out when to look again."""

    def check(self, state: State, row: int, action: Charge) -> None:
        energy, rate = state.table.battery[row, :2]
        if not (energy and rate):
            raise UnsupportedError(f"{state.names[row]!r} has no battery that can be charged.")

    def start(self, scene: Scene, action: Charge) -> None:
        state, table, row = scene.state, scene.state.table, action.row
        lacking = action.level - table.charge.item(row)
        if lacking <= _ROUNDING:
            actions.succeed(state, action)
        elif table.velocity[row].any():
            actions.set_alarm(state, action, 1)
        elif not is_at_charger(scene, row):
            actions.fail(state, action, ErrorCode.OUT_OF_REACH, f"{state.names[row]!r} is not at a charger.")
        else:
            gain = table.battery.item(row, 1) * state.settings.timestep
            actions.set_alarm(state, action, math.ceil(min((lacking - _ROUNDING) / max(gain, 1e-300), NEVER // 2)))

    wake = displaced = start
