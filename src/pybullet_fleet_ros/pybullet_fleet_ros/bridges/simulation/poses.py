"""The poses of requests, which may be given in the frame of an entity."""

from typing import Any

from simulation_interfaces.msg import Result

from pybullet_fleet_core import Pose
from pybullet_fleet_core.errors import InvalidValueError

from ...context import Context
from ...conversions import to_pose
from .answers import RefusedError

_FARTHEST = 1e7
"""The core's limit, which is checked here so that a request with two parts is refused before the first."""


def frame_pose(context: Context, frame_id: str) -> Pose:
    """The world pose of the world frame, of an entity by its name, or of a robot's frame by its name on ``/tf``."""
    token, _, frame = frame_id.partition("/")
    if frame_id in ("", context.parameters.world_frame, context.parameters.root_frame):
        return Pose()
    if frame_id in context.sim:
        return context.sim[frame_id].pose
    if frame and (pose := context.frames.locate(token, frame_id)) is not None:
        return pose
    message = f"There is no frame or entity {frame_id!r}. The world frame is {context.parameters.world_frame!r}."
    raise RefusedError(Result.RESULT_NOT_FOUND, message)


def world_pose(frame: Pose, message: Any, code: int) -> Pose:
    """A pose message in `frame`. One that is no pose is refused with `code`."""
    try:
        pose = frame * to_pose(message)
    except InvalidValueError as error:
        raise RefusedError(code, error) from None
    if max(map(abs, pose.position)) > _FARTHEST:
        raise RefusedError(code, f"The position {pose.position} is more than {_FARTHEST:g} m from the origin.")
    return pose
