"""Where the doorways and shafts are: what stops a slotcar, and what a door or a lift must find clear."""

import math
from dataclasses import dataclass

import numpy as np

from ..._backends.constants import STANDOFF
from ..._backends.parts import compile_model
from ..._backends.scene import Scene
from ..._models.equipment import Leaf
from ..._models.kinematics import link_poses
from ..._state.site import DoorRecord, DoorState
from ..._state.state import State
from ..._state.table import DISABLED, FLAT, FOLLOW_PATH, SLOTCAR, Ints
from ...geometry import Floats, Pose, quat_rotate_vector
from .readings import cabin_height, cabin_rise, door_state
from .regions import CORNERS, Region, outline

_SWING_SAMPLES = 17
_CABIN_HEIGHT = 2.0
"""The least that a cabin reaches above its floor, since it may be a bare platform."""
_FLUSH = 0.2
"""A robot can drive into a cabin whose floor is this close to its own lowest point."""


@dataclass(frozen=True, slots=True)
class Gate:
    """A doorway or a shaft, in the world's frame. The heights of a lift's parts are for a cabin joint at zero."""

    row: int
    door: DoorRecord | None
    """None for a shaft."""
    opening: Region
    """The closed leaves, or the cabin."""
    swings: tuple[Region, ...]
    """What each leaf that is hinged sweeps."""
    centre: Floats
    radius: float


@dataclass(frozen=True)
class Gates:
    of: dict[str | int, Gate]
    """By a door's name or a lift's row. What has no shapes has no gate."""
    circles: Floats
    """The centre and radius of each, in that order."""


def _sweep(state: State, row: int, joint: int, positions: Floats) -> tuple[Floats, float]:
    """The corners of the boxes of what a joint moves, at each of its `positions`; and the heading of its child."""
    model, pose = state.model_of(row), Pose(state.table.position[row], state.table.orientation[row])
    child = model.movable_joints[joint].child
    links = {child}
    for other in model.joints:
        if other.parent in links and other.kind == "fixed":
            links.add(other.child)
    parts, owners = compile_model(model, False)
    mine = np.isin(owners, list(links))
    boxes, owners = parts.bounds()[mine, None], owners[mine]
    corners = (boxes[..., :3] + boxes[..., 3:]) / 2 + CORNERS * (boxes[..., 3:] - boxes[..., :3]) / 2
    values = np.zeros((len(positions), len(model.movable_joints)))
    values[:, joint] = positions
    origins, rotations = link_poses(model, values)
    local = (origins[:, owners, None] + quat_rotate_vector(rotations[:, owners, None], corners)).reshape(-1, 3)
    heading = (pose * Pose(orientation=rotations[0, child])).yaw
    return pose.position + quat_rotate_vector(pose.orientation, local), heading


def _gate(state: State, row: int, door: DoorRecord | None, leaves: tuple[Leaf, ...]) -> Gate | None:
    closed = [_sweep(state, row, leaf.joint, np.array([leaf.closed])) for leaf in leaves]
    if not any(len(points) for points, _ in closed):
        return None
    opening = Region.around(np.concatenate([points for points, _ in closed]), closed[0][1], rounded=True)
    hinged = [leaf for leaf in leaves if state.model_of(row).movable_joints[leaf.joint].kind != "prismatic"]
    sweeps = [_sweep(state, row, leaf.joint, np.linspace(leaf.closed, leaf.open, _SWING_SAMPLES)) for leaf in hinged]
    swings = tuple(Region.around(points, yaw, rounded=True) for points, yaw in sweeps if len(points))
    points = np.concatenate([region.points for region in (opening, *swings)])
    centre = (points.min(axis=0) + points.max(axis=0)) / 2
    if door is None:
        opening = Region(opening.points, opening.axes, opening.low, max(opening.high, opening.low + _CABIN_HEIGHT))
    return Gate(row, door, opening, swings, centre, float(np.linalg.norm(points - centre, axis=1).max()))


def gates_of(state: State) -> Gates:
    site = state.site
    if site.gates is None:
        found: dict[str | int, Gate | None] = {}
        for name, door in site.doors.items():
            found[name] = _gate(state, door.row, door, door.plan.leaves)
        for row, lift in site.lifts.items():
            found[row] = _gate(state, row, None, (Leaf(lift.plan.joint, 0.0, 0.0),))
        kept = {key: gate for key, gate in found.items() if gate}
        site.gates = Gates(kept, np.reshape([(*gate.centre, gate.radius) for gate in kept.values()], (-1, 3)))
    known: Gates = site.gates
    return known


def _driving(state: State) -> Ints:
    table = state.table
    return np.flatnonzero((table.role == SLOTCAR) & (table.control == FOLLOW_PATH) & (state.waypoints.count > 0))


def forget(state: State) -> None:
    """For when a door or a lift has come, gone or been moved."""
    state.site.gates = None
    forget_legs(state)


def forget_legs(state: State) -> None:
    """Have every leg planned again."""
    state.site.unplanned.update(_driving(state).tolist())


def _misses(starts: Floats, ends: Floats, centres: Floats) -> Floats:
    """By how far legs miss points. Either may be one for all."""
    legs, offsets = ends - starts, centres - starts
    share = np.clip((offsets * legs).sum(axis=-1) / np.maximum((legs * legs).sum(axis=-1), 1e-30), 0.0, 1.0)
    distances: Floats = np.linalg.norm(offsets - legs * share[..., None], axis=-1)
    return distances


def _reach(scene: Scene, rows: Ints | int) -> Floats:
    """From the origin to the farthest corner, whichever way up the object is."""
    kits = scene.kit[rows]
    if not len(scene.kit_bounds):
        return np.zeros(np.shape(kits))
    bounds = scene.kit_bounds[kits]
    reach: Floats = np.linalg.norm(np.abs(bounds[..., :3]) + bounds[..., 3:6], axis=-1) * (kits >= 0)
    return reach


def review(scene: Scene, key: str | int) -> None:
    """Have the legs that lead by a gate planned again, since it has opened or shut."""
    state = scene.state
    if len(rows := _driving(state)) and (gate := gates_of(state).of.get(key)):
        ends = state.waypoints.data[state.waypoints.start[rows], :2]
        near = _misses(state.table.position[rows, :2], ends, gate.centre) <= gate.radius + _reach(scene, rows)
        state.site.unplanned.update(rows[near].tolist())


def _bars(scene: Scene, gate: Gate, body: Region) -> bool:
    state = scene.state
    if state.table.collision_mode[gate.row] == DISABLED:
        return False
    if gate.door:
        return gate.opening.spans(body, cabin_rise(state, gate.row)) and door_state(state, gate.door) != DoorState.OPEN
    lift = state.site.lifts[gate.row]
    elevations = [floor.elevation for floor in lift.plan.floors]
    in_shaft = min(elevations) - _FLUSH <= body.high and body.low <= max(elevations) + _FLUSH
    return in_shaft and (lift.sealed or abs(cabin_height(state, gate.row) - body.low) > _FLUSH)


def first_barrier(scene: Scene, row: int, leg: Floats, turn: float) -> tuple[float, int]:
    """How far a slotcar may drive along `leg` once it has turned by `turn`, and the row that stops it there.

    A gate stops only a robot whose centre line leads into it. One that merely brushes it has touched a wall.
    """
    state, length, first = scene.state, math.hypot(*leg), (math.inf, -1)
    start, gates = state.table.position[row, :2], gates_of(state)
    near = _misses(start, start + leg, gates.circles[:, :2]) <= gates.circles[:, 2] + _reach(scene, row)
    if not near.any():
        return first
    body, direction = outline(scene, row, turn), leg / length
    origin = Region(start[None], body.axes, body.low, body.high)
    nose = max(float(((body.points - start) @ direction).max()), 0.0)
    for gate, is_near in zip(gates.of.values(), near, strict=True):
        if is_near and _bars(scene, gate, body) and 0 < gate.opening.met_by(origin, direction) <= length + nose:
            # It waits clear of the leaves' swing, unless it is in that already.
            swings = [distance for swing in gate.swings if (distance := swing.met_by(body, direction)) > 0]
            clear = min([gate.opening.met_by(body, direction), *(swings if len(swings) == len(gate.swings) else ())])
            first = min(first, (max(clear - STANDOFF, 0.0), gate.row))
    return first


def bodies_at(scene: Scene, gate: Gate) -> list[tuple[Region, Floats]]:
    """The outline of each loose object or robot that may be in a gate, and how far it gets if it brakes now."""
    table = scene.state.table
    rows = np.flatnonzero((table.collision_mode >= FLAT) & ~table.zone_exempt)
    velocity = table.velocity[rows, :2]
    speed = np.hypot(*velocity.T)
    braking = speed / (2 * np.where(table.role[rows] == SLOTCAR, table.slotcar[rows, 2], table.limits[rows, 1]))
    apart = np.hypot(*(table.position[rows, :2] - gate.centre).T)
    near = np.flatnonzero(apart <= gate.radius + _reach(scene, rows) + speed * braking).tolist()
    rise = cabin_rise(scene.state, gate.row)
    bodies = [(outline(scene, rows.item(index)), velocity[index] * braking[index]) for index in near]
    return [(body, stop) for body, stop in bodies if gate.opening.spans(body, rise)]
