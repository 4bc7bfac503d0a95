"""Bringing a link to a pose in the world."""

import numpy as np

from ..._backends.scene import Scene
from ..._models.description import Vector
from ..._models.inverse_kinematics import Chain, Goal, joints_above
from ..._models.kinematics import link_poses
from ..._state.handling import APPROACHING, CLOSING, LEAVING, UNPLANNED, Handling, Reach
from ..._state.state import State
from ...errors import ErrorCode, UnsupportedError
from ...geometry import Floats, Pose, quat_multiply, quat_rotate_vector
from .. import actions
from .bulk import pose_of
from .grippers import DOWN, TOOL, Arm, link_index
from .handler import Failure, Handler, awaits_rest, glide, positions_of

_ORIGIN = (0.0, 0.0, 0.0)
_UNMOVED = 1e-6
_SWAYED = 3e-3
"""The same for dynamic bodies, which never stand quite still."""
_GENTLY = 0.5
"""The pace at which a dynamic arm comes down. Its motors cannot stop it at once, and it would strike the item."""
_LEAST_CLEARANCE = 0.03


def link_pose(state: State, row: int, link: int) -> Pose:
    """In the world."""
    positions, orientations = link_poses(state.model_of(row), state.joints.of(row)[None, :, 0])
    return pose_of(state, row) * Pose(positions[0, link].tolist(), orientations[0, link].tolist())


def solve(
    state: State,
    row: int,
    chain: Chain,
    start: list[float],
    target: list[float],
    point: Vector = _ORIGIN,
    aim: bool = False,
) -> list[float] | None:
    """Joint positions that put a point of a link at a position in the world.

    A quaternion after the position is the link's orientation. Without one, `aim` makes the link point down.
    """
    back = pose_of(state, row).inverse()
    position: Floats = quat_rotate_vector(back.orientation, target[:3]) + back.position
    orientation = quat_multiply(back.orientation, target[3:]) if target[3:] else None
    axis = quat_rotate_vector(back.orientation, DOWN) if aim else None
    return chain.solve(state.model_of(row), start, Goal(position, point, orientation, axis))


def has_moved(state: State, action: Handling, *others: int) -> bool:
    """Whether its robot or any of the others is not where it was at the last call. Then a plan is out of date."""
    table, rows = state.table, [action.row, *others]
    seen: list[float] = np.hstack([table.position[rows], table.orientation[rows]]).ravel().tolist()
    slack = _UNMOVED if state.physics.bodies.keys().isdisjoint(rows) else _SWAYED
    if len(seen) == len(action.seen) and np.abs(np.subtract(seen, action.seen)).max() <= slack:
        return False
    action.seen = seen
    return True


def plan_descent(state: State, action: Handling, arm: Arm, target: list[float], point: Vector, height: float) -> bool:
    """Plan to come down on a target from `height` above it, or from as high as the arm gets. False if it cannot."""
    row, action.stage = action.row, UNPLANNED
    if (low := solve(state, row, arm.chain, positions_of(state, row), target, point, arm.aims)) is None:
        return False
    high = None
    while high is None and height >= _LEAST_CLEARANCE:
        high = solve(state, row, arm.chain, low, [*target[:2], target[2] + height, *target[3:]], point, arm.aims)
        height /= 2
    action.plan = [high or low, low]
    return True


def descend(scene: Scene, action: Handling) -> bool:
    """Begin the next leg of a planned descent. True once the arm is down, and has begun to go back up."""
    action.stage = {UNPLANNED: APPROACHING, APPROACHING: CLOSING, CLOSING: LEAVING}[action.stage]
    closing = action.stage == CLOSING
    glide(scene, action, action.plan[closing], _GENTLY if closing and action.row in scene.state.physics.bodies else 1.0)
    return action.stage == LEAVING


def shown(values: list[float] | Vector) -> str:
    return f"({', '.join(f'{round(value, 4) + 0.0:g}' for value in values[:3])})"


@actions.runs(Reach)
class _Reaching(Handler[Reach]):
    def check(self, state: State, row: int, action: Reach) -> None:
        model, name = state.model_of(row), state.names[row]
        if action.link is None and all(link.name != TOOL for link in model.links):
            raise UnsupportedError(f"{name!r} has no link called {TOOL!r}. Say which link is to reach, with link=.")
        if not joints_above(model, link_index(state, row, action.link or TOOL)):
            raise UnsupportedError(f"No joint of {name!r} moves its link {action.link or TOOL!r}.")

    def advance(self, scene: Scene, action: Reach) -> None:
        state, row, link = scene.state, action.row, action.link or TOOL
        if awaits_rest(state, action):
            return
        if not has_moved(state, action):
            actions.succeed(state, action)
            return
        chain, start = Chain(state.model_of(row), link_index(state, row, link)), positions_of(state, row)
        if (goal := solve(state, row, chain, start, action.target)) is None:
            askew = action.target[3:] and solve(state, row, chain, start, action.target[:3])
            how = " in that orientation, though it can in another" if askew else ""
            message = f"{state.names[row]!r} cannot bring its link {link!r} to {shown(action.target)}{how}."
            raise Failure(ErrorCode.OUT_OF_REACH, message)
        glide(scene, action, goal)
