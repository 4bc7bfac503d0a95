"""Between messages and the core's values."""

from collections.abc import Sequence
from typing import Any

from geometry_msgs.msg import Point, Quaternion
from geometry_msgs.msg import Pose as PoseMessage

from pybullet_fleet_core import MoveAction, Pose
from pybullet_fleet_core.errors import InvalidValueError, UnsupportedError

from .parameters import Parameters


def to_pose_message(pose: Pose) -> PoseMessage:
    (x, y, z), (qx, qy, qz, qw) = pose.position, pose.orientation
    return PoseMessage(position=Point(x=x, y=y, z=z), orientation=Quaternion(x=qx, y=qy, z=qz, w=qw))


def to_poses(field: str, messages: Sequence[PoseMessage], frame_id: str, parameters: Parameters) -> list[Pose]:
    """The poses of a request, of which there must be one at least, and in the world frame."""
    if frame_id not in ("", parameters.world_frame, parameters.root_frame):
        raise UnsupportedError(
            f"Poses in the frame {frame_id!r} are not supported. Give them in {parameters.world_frame!r}."
        )
    if not messages:
        raise InvalidValueError(f"{field} must hold at least one pose.")
    poses = []
    for index, message in enumerate(messages):
        p, q = message.position, message.orientation
        try:
            poses.append(Pose((p.x, p.y, p.z), (q.x, q.y, q.z, q.w)))
        except InvalidValueError as error:
            raise InvalidValueError(f"{field}[{index}]: {error}") from None
    return poses


def to_move(goal: Any, parameters: Parameters) -> MoveAction:
    """The action that a ``MoveAction`` goal or a ``MoveGoal`` asks for."""
    return MoveAction(
        to_poses("path", goal.path, goal.frame_id, parameters),
        use_final_heading=goal.use_final_heading,
        reverse=goal.reverse or None,
        max_speed=goal.max_speed or None,
        blocked_timeout=goal.blocked_timeout or None,
    )
