"""Lifts: close the doors, take hold of what is in the cabin, travel, let go, and open."""

import numpy as np

from ..._backends.scene import Scene
from ..._models.equipment import Floor
from ..._state.site import DoorState, LiftMotion, LiftRecord, LiftState
from ..._state.state import State
from ..._state.table import FIXTURE, STATIC, Ints
from .. import actions
from . import doors, gates, levels, readings, travel

_EXACT = 1e-8
_SUNK = 0.1
"""How far below a cabin's underside the origin of something in it may be."""


def _floor(lift: LiftRecord, name: str) -> Floor:
    return next(floor for floor in lift.plan.floors if floor.name == name)


def _nearest(lift: LiftRecord, height: float) -> Floor:
    return min(lift.plan.floors, key=lambda floor: abs(floor.elevation - height))


def _is_at(lift: LiftRecord, floor: Floor, height: float) -> bool:
    return not lift.sealed and abs(floor.elevation - height) <= lift.plan.travel.tolerance + _EXACT


def _doors(state: State, floor: Floor) -> list[str]:
    return [name for name in floor.doors if name in state.site.doors]


def _doors_are(state: State, floor: Floor, wanted: DoorState) -> bool:
    return all(readings.door_state(state, state.site.doors[name]) == wanted for name in _doors(state, floor))


def report(state: State, row: int) -> LiftState:
    lift, height = state.site.lifts[row], readings.cabin_height(state, row)
    floor = _nearest(lift, height)
    goal = _floor(lift, lift.destination) if lift.serving else floor
    motion = LiftMotion.STOPPED
    if lift.serving and (lift.speed or not lift.offline) and not _is_at(lift, goal, height):
        motion = LiftMotion.UP if goal.elevation > height else LiftMotion.DOWN
    states = {readings.door_state(state, state.site.doors[name]) for name in _doors(state, floor)}
    if not states:
        # With no doors to say so, the adapter learns in this way that it may drive in.
        is_open = lift.doors_open and floor is goal and _is_at(lift, floor, height)
        states = {DoorState.OPEN if is_open else DoorState.CLOSED}
    door_state = states.pop() if len(states) == 1 else DoorState.MOVING
    return LiftState(floor.name, goal.name, door_state, motion, lift.session, lift.offline)


def announce(state: State, row: int) -> None:
    """Raise an event if the lift's report has changed."""
    lift, now = state.site.lifts[row], report(state, row)
    if now != lift.announced:
        lift.announced = now
        state.emit("lift_changed", (state.names[row],))


def request(scene: Scene, row: int, floor: str, kind: str, session: str, doors_open: bool) -> bool:
    """Take a request, unless another is being served or it repeats the last. The supervisor sends it again."""
    state, lift = scene.state, scene.state.site.lifts[row]
    wanted = floor, kind, "" if kind == "end_session" else session
    repeated = wanted == (lift.destination, lift.kind, lift.session) and state.table.role[row] == FIXTURE
    # A robot that stands in the doors is not moved until it has a session, so that must not wait for them to close.
    held_up = any(state.site.doors[name].obstructed for each in lift.plan.floors for name in _doors(state, each))
    if lift.offline or repeated or (lift.serving and not held_up):
        return False
    lift.destination, lift.kind, lift.session = wanted
    lift.doors_open, lift.serving = doors_open, True
    travel.take_joints(scene, row)
    state.site.working_lifts.add(row)
    announce(state, row)
    return True


def _load(state: State, row: int) -> Ints:
    """What stands in the cabin, less what a robot carries."""
    table, gate = state.table, gates.gates_of(state).of.get(row)
    if gate is None:
        return np.zeros(0, dtype=np.int64)
    heights = table.position[:, 2] - readings.cabin_rise(state, row)
    loose = (table.model >= 0) & (table.collision_mode != STATIC) & ((table.carrier < 0) | (table.carrier == row))
    rows = np.flatnonzero(loose & (heights >= gate.opening.low - _SUNK) & (heights <= gate.opening.high))
    rows = rows[gate.opening.holds(table.position[rows, :2])]
    fixed = state.site.fixture_rows() | state.handling.riding.keys()
    return np.array([each for each in rows.tolist() if each not in fixed], dtype=np.int64)


def _hold(scene: Scene, row: int, load: Ints) -> None:
    """Make `load` all that the lift carries."""
    table = scene.state.table
    before = np.flatnonzero(table.carrier == row)
    if not np.array_equal(before, load):
        table.carrier[before], table.carrier[load] = -1, row
        moved = np.append(before, load)
        scene.wake(np.append(moved, np.flatnonzero(np.isin(table.carrier, moved))))


def _with_cargo(state: State, row: int) -> Ints:
    carrier = state.table.carrier
    return np.flatnonzero((carrier == row) | ((carrier >= 0) & (carrier[carrier] == row)))


def unseal(scene: Scene, row: int) -> None:
    state, table = scene.state, scene.state.table
    load = _with_cargo(state, row)
    # The sum of a trip's steps is off in its last digits, and users compare heights with elevations.
    table.position[load, 2] = table.position[load, 2].round(9) + 0.0
    scene.wake(load)
    _hold(scene, row, load[:0])
    actions.displaced(scene, load)
    state.site.lifts[row].sealed = False
    gates.forget_legs(state)


def _may_seal(scene: Scene, row: int, floor: Floor) -> bool:
    """The doors are closed. Where there are none, nothing is on the cabin's edge or too fast to stop short of it."""
    state, gate = scene.state, gates.gates_of(scene.state).of.get(row)
    if _doors(state, floor) or gate is None:
        return _doors_are(state, floor, DoorState.CLOSED)
    return all(
        gate.opening.met_by(body, stop) > 1 or gate.opening.holds(np.vstack([body.points, body.points + stop])).all()
        for body, stop in gates.bodies_at(scene, gate)
    )


def _move(scene: Scene, row: int, height: float) -> None:
    state, lift = scene.state, scene.state.site.lifts[row]
    goal = (height - state.table.position.item(row, 2)) * readings.cabin_direction(state, row)
    position = state.joints.of(row).item(lift.plan.joint, 0)
    position, lift.speed = travel.approach(position, lift.speed, goal, lift.plan.travel, state.settings.timestep)
    travel.move_joint(scene, row, lift.plan.joint, position)


def drive(scene: Scene, row: int) -> None:
    state, lift = scene.state, scene.state.site.lifts[row]
    if not lift.serving or not travel.drives_itself(scene, row):
        lift.speed = 0.0
        return
    height, goal = readings.cabin_height(state, row), _floor(lift, lift.destination)
    if lift.sealed:
        _hold(scene, row, load := _load(state, row))
        if lift.offline:
            _move(scene, row, height)
        elif lift.speed or not state.table.velocity[load].any():
            _move(scene, row, goal.elevation)
    elif not lift.offline:
        there = _is_at(lift, goal, height)
        opening = _doors(state, goal) if there and lift.doors_open else []
        for name in dict.fromkeys(name for floor in lift.plan.floors for name in _doors(state, floor)):
            doors.wish(scene, name, name in opening)
        if not there and _may_seal(scene, row, _nearest(lift, height)):
            lift.sealed = True
            _hold(scene, row, _load(state, row))
            gates.review(scene, row)


def settle(scene: Scene, row: int, height_before: float) -> None:
    state, lift = scene.state, scene.state.site.lifts[row]
    by_itself = state.table.role[row] == FIXTURE
    if by_itself and travel.hold_joints(scene, row):
        doors.halt_all(state, row)
    height, goal = readings.cabin_height(state, row), _floor(lift, lift.destination)
    if lift.sealed and height != height_before:
        load = _with_cargo(state, row)
        levels.remember(state, load)
        state.table.position[load, 2] += height - height_before
        scene.wake(load)
    if lift.sealed and not lift.speed and abs(goal.elevation - height) <= _EXACT:
        unseal(scene, row)
    if lift.serving and not lift.offline and _is_at(lift, goal, height):
        lift.serving = not _doors_are(state, goal, DoorState.OPEN if lift.doors_open else DoorState.CLOSED)
    if not by_itself:
        gates.forget_legs(state)
    announce(state, row)
    doors_at_work = not state.site.working_doors.isdisjoint(name for floor in lift.plan.floors for name in floor.doors)
    if not (doors_at_work or lift.speed or row in scene.bending or (lift.serving and not lift.offline)):
        state.site.working_lifts.discard(row)


def let_go(scene: Scene, row: int) -> None:
    """Drop the request that is being served, since the user moves the lift's joints."""
    lift = scene.state.site.lifts[row]
    if lift.sealed:
        unseal(scene, row)
    lift.serving = False
    scene.state.site.working_lifts.add(row)
