"""Doors: each leaf follows its own trapezoid, and none closes on anything."""

from ..._backends.scene import Scene
from ..._state.site import DoorRecord, DoorState
from ..._state.state import State
from ..._state.table import FIXTURE
from . import gates, readings, travel


def _is_done(state: State, door: DoorRecord) -> bool:
    joints = state.joints.of(door.row)
    ends = ((leaf.joint, leaf.open if door.wants_open else leaf.closed) for leaf in door.plan.leaves)
    return not any(door.speeds) and all(joints.item(joint, 0) == end for joint, end in ends)


def halt(door: DoorRecord) -> None:
    door.speeds = [0.0] * len(door.speeds)


def wish(scene: Scene, name: str, wants_open: bool) -> None:
    """Have a door open or close. A repeat changes nothing."""
    state, door = scene.state, scene.state.site.doors[name]
    changed, door.wants_open = door.wants_open != wants_open, wants_open
    travel.take_joints(scene, door.row)
    if changed or not (door.jammed or _is_done(state, door)):
        state.site.working_doors.add(name)


def _obstruction(scene: Scene, name: str) -> tuple[bool, bool]:
    """Whether something is in the doorway or cannot stop short of it; and the same for all that the leaves sweep."""
    gate = gates.gates_of(scene.state).of.get(name)
    if gate is None:
        return False, False
    bodies = gates.bodies_at(scene, gate)
    if any(gate.opening.met_by(body, stop) <= 1 for body, stop in bodies):
        return True, True
    return False, any(swing.met_by(body, stop) <= 1 for swing in gate.swings for body, stop in bodies)


def drive(scene: Scene, name: str) -> None:
    state, door = scene.state, scene.state.site.doors[name]
    door.obstructed = False
    if door.jammed or not travel.drives_itself(scene, door.row):
        halt(door)
        return
    reopening = False
    if not door.wants_open and readings.door_state(state, door) != DoorState.CLOSED:
        # Opening again lets a robot in the doorway go on. It would hit one that is behind the leaves.
        reopening, door.obstructed = _obstruction(scene, name)
        if door.obstructed and not reopening:
            halt(door)
            return
    for index, leaf in enumerate(door.plan.leaves):
        position, speed = state.joints.of(door.row).item(leaf.joint, 0), door.speeds[index]
        if reopening and speed * (leaf.open - leaf.closed) < 0:
            speed = 0.0
        goal = leaf.open if door.wants_open or reopening else leaf.closed
        position, door.speeds[index] = travel.approach(position, speed, goal, door.plan.travel, state.settings.timestep)
        travel.move_joint(scene, door.row, leaf.joint, position)


def settle(scene: Scene, name: str) -> None:
    state, door = scene.state, scene.state.site.doors[name]
    by_itself = state.table.role[door.row] == FIXTURE
    if by_itself and travel.hold_joints(scene, door.row):
        halt_all(state, door.row)
    if (now := readings.door_state(state, door)) != door.announced:
        if DoorState.OPEN in (now, door.announced):
            gates.review(scene, name)
        door.announced = now
        state.emit("door_changed", (name,))
    if by_itself:
        at_rest = door.jammed or not travel.drives_itself(scene, door.row) or _is_done(state, door)
    else:
        at_rest = door.row not in scene.bending
    if at_rest:
        state.site.working_doors.discard(name)


def halt_all(state: State, row: int) -> None:
    """Stop at once all that moves an object's joints, as when the protective stop has held them."""
    for door in state.site.doors.values():
        if door.row == row:
            halt(door)
    if row in state.site.lifts:
        state.site.lifts[row].speed = 0.0
