"""Between messages and the core's values."""

from collections.abc import Sequence
from typing import Any

from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Point, Quaternion
from geometry_msgs.msg import Pose as PoseMessage

from pybullet_fleet_core import Action, GoToAction, MoveAction, Pose
from pybullet_fleet_core.errors import InvalidValueError, UnsupportedError

from .parameters import Parameters


def to_pose_message(pose: Pose) -> PoseMessage:
    (x, y, z), (qx, qy, qz, qw) = pose.position, pose.orientation
    return PoseMessage(position=Point(x=x, y=y, z=z), orientation=Quaternion(x=qx, y=qy, z=qz, w=qw))


def to_pose(message: PoseMessage) -> Pose:
    p, q = message.position, message.orientation
    return Pose((p.x, p.y, p.z), (q.x, q.y, q.z, q.w))


def to_duration(seconds: float) -> Duration:
    whole, rest = divmod(round(min(seconds, 2**31 - 1) * 1e9), 10**9)
    return Duration(sec=whole, nanosec=rest)


def _require_world_frame(frame_id: str, parameters: Parameters) -> None:
    if frame_id not in ("", parameters.world_frame, parameters.root_frame):
        raise UnsupportedError(
            f"Poses in the frame {frame_id!r} are not supported. Give them in {parameters.world_frame!r}."
        )


def to_poses(field: str, messages: Sequence[PoseMessage], frame_id: str, parameters: Parameters) -> list[Pose]:
    """The poses of a request, of which there must be one at least, and in the world frame."""
    _require_world_frame(frame_id, parameters)
    if not messages:
        raise InvalidValueError(f"{field} must hold at least one pose.")
    poses = []
    for index, message in enumerate(messages):
        try:
            poses.append(to_pose(message))
        except InvalidValueError as error:
            raise InvalidValueError(f"{field}[{index}]: {error}") from None
    return poses


def to_move(goal: Any, parameters: Parameters) -> Action:
    """The action that a ``MoveAction`` goal or a ``MoveGoal`` asks for."""
    limits = {"max_speed": goal.max_speed or None, "blocked_timeout": goal.blocked_timeout or None}
    if goal.path and goal.place:
        raise InvalidValueError(f"A goal has a path or a place, not both. This one also names {goal.place!r}.")
    if goal.place:
        _require_world_frame(goal.frame_id, parameters)
        if goal.reverse:
            raise InvalidValueError("reverse goes with a path. On the way to a place the robot chooses itself.")
        return GoToAction(goal.place, yaw=goal.yaw if goal.use_final_heading else None, **limits)
    if not goal.path:
        raise InvalidValueError("path must hold at least one pose, unless the goal names a place.")
    if goal.yaw:
        raise InvalidValueError("yaw goes with a place. A path's final heading is that of its last pose.")
    path = to_poses("path", goal.path, goal.frame_id, parameters)
    return MoveAction(path, goal.use_final_heading, reverse=goal.reverse or None, **limits)
