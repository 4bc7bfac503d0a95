"""Users' own components, systems and controllers."""

from __future__ import annotations

import copy
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from .._state.packing import to_plain
from .._state.records import UserSystem
from .._state.state import State
from .._state.table import Column
from ..errors import DuplicateNameError, FleetError, InvalidValueError, RecordingError, UnknownNameError
from . import checks, commands
from .engine import Engine
from .group import Group
from .handles import handles

if TYPE_CHECKING:
    from .simulation import Simulation

NO_ROWS = np.zeros(0, dtype=np.int64)


def add_component(state: State, name: str, default: object) -> None:
    if checks.label("A component's name", name) in state.components:
        raise DuplicateNameError(f"There is a component called {name!r} already.")
    value = checks.component_values(name, default, None, None)
    column = state.component_types[name] = Column(value.dtype.newbyteorder("<").str, value.shape, value)
    state.components[name] = column.new(len(state.table.model))


def own_state(owner: str, declared: dict[str, Any] | None) -> dict[str, Any] | None:
    """A copy of what a user's code has declared that it keeps, if a snapshot could hold that."""
    if declared is not None:
        if type(declared) is not dict:
            raise InvalidValueError(f"The state of {owner} must be a dict, got {checks.brief(declared)}.")
        to_plain(declared, f"The state of {owner}")
    return copy.deepcopy(declared)


def require_declared(engine: Engine, owner: str, declared: dict[str, Any] | None) -> None:
    if declared is None and engine.journal is not None:
        raise RecordingError(
            f"The simulation is being recorded, so {owner} has to declare its state. "
            "Give it state={...}, or state={} if it keeps nothing between steps."
        )


def add_system(engine: Engine, name: str, code: Callable[..., Any], system: UserSystem) -> None:
    if checks.label(f"A {system.kind}'s name", name) in engine.state.systems:
        raise DuplicateNameError(f"There is a system or controller called {name!r} already.")
    checks.function(f"The {system.kind} {name!r}", code)
    require_declared(engine, f"the {system.kind} {name!r}", system.state)
    system.state = own_state(f"{system.kind} {name!r}", system.state)
    commands.require_robots(engine.state, system.rows)
    commands.require_uncontrolled(engine.state, system.rows)
    engine.state.systems[name], engine.system_code[name] = system, code


def find_system(state: State, name: str) -> UserSystem:
    if checks.label("A system's name", name) not in state.systems:
        raise UnknownNameError.among("system or controller", name, state.systems)
    return state.systems[name]


def run_system(sim: Simulation, name: str) -> None:
    """Call one system, or one controller and pass on its commands, which hold for this step only."""
    engine = sim._engine
    state, system, code = engine.state, engine.state.systems[name], engine.system_code[name]
    if system.kind == "system":
        code(sim, system.state)
        return
    if not len(system.rows):
        return
    # Robots only ever leave a controller, so the length tells whether the group is still right.
    if system.group is None or len(system.group) != len(system.rows):
        system.group = Group(engine, handles(engine, system.rows))
    group = system.group
    if system.kind == "controller":
        twists = [code(robot, system.state) for robot in group]
    else:
        twists = code(group, system.state)
    try:
        commands.set_velocities(state, group._rows, twists, state.settings.timestep)
    except FleetError as error:
        raise type(error)(f"The controller {name!r} gave a command that was refused: {error}") from None
