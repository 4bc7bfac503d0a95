"""Putting the guides into the table, and the true state back."""

import math
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from ..._backends.scene import Scene
from ..._state.physics import Guide
from ..._state.state import State
from ..._state.table import FOLLOW_PATH, Ints
from ...geometry import Floats, Pose, quat_multiply
from ..handling.bulk import pose_of
from ..handling.reaching import link_pose
from .bodies import wheel_columns

_LEVEL = 0.001
"""A body that leans by fewer radians counts as upright."""


class Truth(NamedTuple):
    """How a dynamic body starts the step."""

    pose: list[float]
    velocity: list[float]
    joints: list[float]
    yaw: float
    odometer: float
    carried: bool


class Loose:
    """How the plain bodies start the step: those that have no guide and that nothing carries. There may be many."""

    def __init__(self, state: State, rows: Ints) -> None:
        table, self._rows = state.table, rows
        self._position, self._orientation = table.position[rows], table.orientation[rows]
        self._yaw, self._velocity, self._yaw_rate = table.yaw[rows], table.velocity[rows], table.yaw_rate[rows]

    def put_back(self, state: State, free: Ints) -> Ints:
        """Those that are still `free`, unless a rule has put them somewhere else. Returns the other free rows."""
        table, rows = state.table, self._rows
        unmoved = (table.position[rows] == self._position).all(axis=1)
        unmoved &= (table.orientation[rows] == self._orientation).all(axis=1)
        kept = np.isin(rows, free) & (unmoved | (table.carrier[rows] >= 0))
        rows = rows[kept]
        table.position[rows], table.orientation[rows] = self._position[kept], self._orientation[kept]
        table.yaw[rows], table.velocity[rows] = self._yaw[kept], self._velocity[kept]
        table.yaw_rate[rows] = self._yaw_rate[kept]
        return free[~np.isin(free, rows)]


def joints_of(state: State, rows: Ints, column: int = 0) -> list[list[float]]:
    """For each row its joints' positions, or with column 1 their targets."""
    values, ends = state.joints.data[state.joints.indices(rows), column].tolist(), state.joints.count[rows].tolist()
    return [values[first:last] for first, last in pairwise(accumulate(ends, initial=0))]


def truths_of(state: State, rows: Ints) -> dict[int, Truth]:
    table = state.table
    poses, velocities = np.hstack([table.position[rows], table.orientation[rows]]), table.velocity[rows]
    rest = table.yaw[rows].tolist(), table.odometer[rows].tolist(), (table.carrier[rows] >= 0).tolist()
    truths = map(Truth, poses.tolist(), velocities.tolist(), joints_of(state, rows), *rest)
    return dict(zip(rows.tolist(), truths, strict=True))


def put_truths(state: State, rows: Ints, truths: dict[int, Truth]) -> None:
    """The guides' odometers stay."""
    if truths:
        table, (poses, velocities, joints, yaws, _, _) = state.table, zip(*truths.values(), strict=True)
        table.position[rows], table.orientation[rows] = np.hsplit(np.array(poses), [3])
        table.velocity[rows], table.yaw[rows] = velocities, yaws
        table.yaw_rate[rows] = [state.physics.bodies[row].spin[2] for row in truths]
        state.joints.data[state.joints.indices(rows), 0] = [position for own in joints for position in own]


def motion_of(guide: Guide) -> list[float]:
    """As the batch has it."""
    return [guide.x, guide.y, guide.yaw, guide.velocity[0], guide.velocity[1], guide.yaw_rate]


def hand_of(state: State, item: int) -> Pose:
    """The pose of the link, or else of the robot, that holds it."""
    holder, link = state.robot_carrying(item), state.table.grip.item(item)
    return link_pose(state, holder, link) if link >= 0 else pose_of(state, holder)


def put(state: State, row: int, pose: Pose) -> None:
    table = state.table
    table.position[row], table.orientation[row], table.yaw[row] = pose.position, pose.orientation, pose.yaw


def _leaning(state: State, rows: Ints, guides: dict[int, Guide]) -> dict[int, Floats]:
    """The guide of an arm's base leans as the body does while it stands, or the hand would miss on a slope."""
    table, leaning = state.table, {}
    tilted = np.linalg.norm(table.orientation[rows, :2], axis=1) > _LEVEL / 2
    for row in rows[tilted & (table.control[rows] != FOLLOW_PATH)].tolist():
        guide = guides[row]
        stands = not (any(guide.velocity) or guide.yaw_rate)
        if stands and len(guide.joints) > len(wheel_columns(state, row)):
            turn = Pose.from_xyz(0, 0, 0, guide.yaw - table.yaw.item(row))
            leaning[row] = quat_multiply(turn.orientation, table.orientation[row])
    return leaning


def put_guides(scene: Scene, rows: Ints, guides: dict[int, Guide], drivers: dict[int, Guide]) -> None:
    """In place of the free bodies in `rows`. The `drivers` are those of the `guides` that can drive."""
    state, table, bodies = scene.state, scene.state.table, scene.state.physics.bodies
    # To the backend, whatever has a velocity is a drive that brakes.
    table.velocity[rows] = table.yaw_rate[rows] = 0.0
    if drivers:
        mobile, motions = np.array(list(drivers)), np.array([motion_of(guide) for guide in drivers.values()])
        leaning = _leaning(state, mobile, drivers)
        table.position[mobile, :2], table.yaw[mobile] = motions[:, :2], motions[:, 2]
        table.velocity[mobile, :2], table.yaw_rate[mobile] = motions[:, 3:5], motions[:, 5]
        table.orientation[mobile] = [(0.0, 0.0, math.sin(g.yaw / 2), math.cos(g.yaw / 2)) for g in drivers.values()]
        for row, orientation in leaning.items():
            table.orientation[row] = orientation
    guided = np.array(list(guides), dtype=np.int64)
    at, targets = state.joints.indices(guided), joints_of(state, guided, 1)
    state.joints.data[at, 0] = [position for guide in guides.values() for position in guide.joints]
    for (row, guide), own in zip(guides.items(), targets, strict=True):
        if guide.joints != own:
            # A cancel between two steps makes the true positions the targets, also the wheels'.
            for column in wheel_columns(state, row):
                state.joints.of(row)[column, 1] = guide.joints[column]
            # The leash may have drawn the guide's joints back from where the scene has them.
            scene.joints_changed(row, moved=True)
    for row in rows[table.carrier[rows] >= 0].tolist():
        if grasp := bodies[row].grasp:
            put(state, row, hand_of(state, row) * Pose(grasp[:3], grasp[3:]))
    scene.wake(np.array([row for row in rows.tolist() if not bodies[row].rested], dtype=np.int64))


def read_guides(state: State, rows: Ints, standing: dict[int, Truth]) -> None:
    """Take the guides out of the table, as the rules have left them. `standing` is what it holds for `rows`."""
    for (row, now), yaw_rate in zip(standing.items(), state.table.yaw_rate[rows].tolist(), strict=True):
        if (guide := state.physics.bodies[row].guide) is not None:
            guide.x, guide.y, guide.yaw, guide.yaw_rate = now.pose[0], now.pose[1], now.yaw, yaw_rate
            guide.velocity, guide.joints = (now.velocity[0], now.velocity[1], 0.0), list(now.joints)
