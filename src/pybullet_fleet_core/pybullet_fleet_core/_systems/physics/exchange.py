"""From the state to a batch for the engine, and from its results to the state. The table holds the true bodies."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from ..._backends.dynamics.batch import DYNAMIC, JOINT, KEEP_SPEED, PASSIVE, TRACK, Batch, Records, new_bodies
from ..._models.description import Vector
from ..._state.physics import ContactRecord, Guide
from ..._state.state import State
from ..._state.table import DISABLED, FOLLOW_TWIST, Ints
from ...geometry import Floats, quat_to_yaw
from .bodies import is_mobile
from .leash import is_on_path
from .swap import motion_of

_LEAST_MASS = 1e-3
"""Of kinematic cargo, which may have none."""


def batch_of(state: State, rows: Ints, starts: dict[int, tuple[list[float], list[float]]]) -> Batch:
    """`starts` has the motion and the joints of each guide as the step found them."""
    table, physics, numbers = state.table, state.physics, rows.tolist()
    bodies, counts, records = new_bodies(len(rows)), state.joints.count[rows], [physics.bodies[row] for row in numbers]
    bodies["row"], bodies["kind"], bodies["solid"] = rows, DYNAMIC, table.collision_mode[rows] != DISABLED
    bodies["joint_count"], bodies["first_joint"] = counts, np.cumsum(counts) - counts
    for name in ("generation", "model", "step_height", "drive", "limits"):
        bodies[name] = getattr(table, name)[rows]
    bodies["mass"], bodies["powered"] = np.where(table.mass[rows] > 0, table.mass[rows], _LEAST_MASS), True
    bodies["pose"] = bodies["goal"] = np.hstack([table.position[rows], table.orientation[rows]])
    spins = np.fromiter(chain.from_iterable([body.spin for body in records]), np.float64)
    bodies["velocity"] = np.hstack([table.velocity[rows], spins.reshape(-1, 3)])
    bodies["friction"] = [physics.frictions.get(row, np.nan) for row in numbers]
    guided, courses, steerings, powered, from_joints, to_joints = [], [], [], [], [], []
    for index, (row, body) in enumerate(zip(numbers, records, strict=True)):
        if body.grasp:
            entry = bodies[index]
            entry["holder"], entry["grip"], entry["grasp"] = state.robot_carrying(row), table.grip[row], body.grasp
        if (guide := body.guide) is not None:
            end = motion_of(guide)
            start, positions = starts.get(row, (end, guide.joints))
            guided.append(index)
            courses.append((start, end))
            steerings.append(_steering(state, row, guide, moves=start != end))
            powered.append(not guide.tipped)
            from_joints += positions
            to_joints += guide.joints
    if guided:
        bodies["guide"][guided], bodies["steering"][guided], bodies["powered"][guided] = courses, steerings, powered
    joints = np.zeros(len(to_joints), JOINT)
    joints["position"] = state.joints.data[state.joints.indices(rows), 0]
    joints["speed"] = [speed for body in records for speed in body.joint_speeds]
    joints["start"], joints["goal"] = from_joints, to_joints
    return Batch(bodies, joints)


def _steering(state: State, row: int, guide: Guide, *, moves: bool) -> int:
    if not is_mobile(state, row):
        return PASSIVE
    braking = moves and state.table.control.item(row) != FOLLOW_TWIST
    # The swing of an arm can overpower the brakes, and the arm's plan holds only for where the guide stands.
    bracing = row in state.posing and not state.table.stalled.item(row)
    return TRACK if braking or bracing or is_on_path(state, row, guide) else KEEP_SPEED


def take_results(state: State, batch: Batch, contacts: Records) -> None:
    table, (bodies, joints) = state.table, batch
    rows = bodies["row"]
    table.position[rows], table.orientation[rows] = bodies["pose"][:, :3], bodies["pose"][:, 3:]
    table.yaw[rows] = quat_to_yaw(bodies["pose"][:, 3:])
    table.velocity[rows], table.yaw_rate[rows] = bodies["velocity"][:, :3], bodies["velocity"][:, 5]
    state.joints.data[state.joints.indices(rows), 0] = joints["position"]
    spins, speeds = _vectors(bodies["velocity"][:, 3:]), joints["speed"].tolist()
    for row, spin, first in zip(rows.tolist(), spins, bodies["first_joint"].tolist(), strict=True):
        body = state.physics.bodies[row]
        body.spin = spin
        if body.joint_speeds:
            body.joint_speeds = speeds[first : first + len(body.joint_speeds)]
    columns = (contacts[name] for name in ContactRecord.__slots__)
    fields = (_vectors(column) if column.ndim > 1 else column.tolist() for column in columns)
    state.physics.contacts = list(map(ContactRecord, *fields))


def _vectors(array: Floats) -> Iterator[Vector]:
    return zip(*array.T.tolist(), strict=True)
