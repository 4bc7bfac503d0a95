"""Putting the guides into the table, and the true state back."""

import math
from typing import NamedTuple

import numpy as np

from ..._backends.scene import Scene
from ..._state.physics import Body
from ..._state.state import State
from ...geometry import Pose
from ..handling.bulk import pose_of
from ..handling.reaching import link_pose
from .bodies import holder_of, is_free, is_mobile, make_kinematic, wheel_columns


class Truth(NamedTuple):
    """How a dynamic body starts the step."""

    pose: list[float]
    velocity: list[float]
    joints: list[float]
    yaw: float
    odometer: float
    carried: bool


def truth_of(state: State, row: int) -> Truth:
    table = state.table
    pose, joints = table.position[row].tolist() + table.orientation[row].tolist(), state.joints.of(row)[:, 0].tolist()
    carried = table.carrier.item(row) >= 0
    return Truth(pose, table.velocity[row].tolist(), joints, table.yaw.item(row), table.odometer.item(row), carried)


def hand_of(state: State, item: int) -> Pose:
    """The pose of the link, or else of the robot, that holds it."""
    holder, link = holder_of(state, item), state.table.grip.item(item)
    return link_pose(state, holder, link) if link >= 0 else pose_of(state, holder)


def put(state: State, row: int, pose: Pose) -> None:
    table = state.table
    table.position[row], table.orientation[row], table.yaw[row] = pose.position, pose.orientation, pose.yaw


def put_guide(state: State, row: int, body: Body) -> None:
    table, guide = state.table, body.guide
    if guide is not None and is_mobile(state, row):
        table.position[row, :2], table.yaw[row] = (guide.x, guide.y), guide.yaw
        table.orientation[row] = 0.0, 0.0, math.sin(guide.yaw / 2), math.cos(guide.yaw / 2)
        table.velocity[row], table.yaw_rate[row] = guide.velocity, guide.yaw_rate
    else:
        # To the backend, whatever has a velocity is a drive that brakes.
        table.velocity[row] = table.yaw_rate[row] = 0.0
    if guide is not None and guide.joints:
        joints = state.joints.of(row)
        joints[:, 0] = guide.joints
        for column in wheel_columns(state, row):
            # A cancel between two steps makes the true positions the targets.
            joints[column, 1] = guide.joints[column]


def swap_in(scene: Scene) -> dict[int, Truth]:
    """Returns what the table held of each body that is free."""
    state, bodies, truths = scene.state, scene.state.physics.bodies, {}
    for row, body in sorted(bodies.items()):
        if holder_of(state, row) not in bodies:
            body.grasp = []
            if body.borrowed:
                make_kinematic(state, row)
                continue
        if is_free(state, row):
            truths[row] = truth_of(state, row)
            put_guide(state, row, body)
    for row in truths:
        if grasp := bodies[row].grasp:
            put(state, row, hand_of(state, row) * Pose(grasp[:3], grasp[3:]))
        # The leash may have drawn the guide's joints back from where the scene has them.
        if (guide := bodies[row].guide) and guide.joints != state.joints.of(row)[:, 1].tolist():
            scene.joints_changed(row, moved=True)
    scene.wake(np.array([row for row in truths if not bodies[row].rested], dtype=np.int64))
    return truths


def read_guide(state: State, row: int, body: Body) -> None:
    """Take the guide out of the table, as the rules have left it."""
    table, guide = state.table, body.guide
    if guide is not None:
        (guide.x, guide.y, _), (east, north, _) = table.position[row].tolist(), table.velocity[row].tolist()
        guide.yaw, guide.velocity, guide.yaw_rate = table.yaw.item(row), (east, north, 0.0), table.yaw_rate.item(row)
        guide.joints = state.joints.of(row)[:, 0].tolist()
