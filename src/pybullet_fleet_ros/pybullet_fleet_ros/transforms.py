"""The messages of the TF topics, both the shared ones and each robot's own."""

from collections.abc import Iterable, Mapping

import numpy as np

from pybullet_fleet_core import Group
from pybullet_fleet_core.geometry import Floats, quat_multiply, quat_rotate_vector
from pybullet_fleet_core.ros_format import BASE_LINK, ODOM, Frame

from . import cdr
from .context import Context
from .frames import RobotFrames, Static


def static_message(frames: Static, nanoseconds: int) -> bytes:
    poses = np.reshape([pose.position + pose.orientation for pose in frames.values()], (-1, 7))
    return cdr.transforms(list(frames)).fill(nanoseconds, poses[:, :3], poses[:, 3:])


class _Joints:
    """Movable frames of any models, posed in their parents by one array operation."""

    def __init__(self, frames: list[Frame]) -> None:
        self._positions = np.reshape([frame.pose.position for frame in frames], (-1, 3))
        self._orientations = np.reshape([frame.pose.orientation for frame in frames], (-1, 4))
        axes = np.reshape([frame.axis for frame in frames], (-1, 3))
        slides = np.reshape([frame.kind == "prismatic" for frame in frames], (-1, 1)).astype(float)
        self._shifts, self._halves = quat_rotate_vector(self._orientations, axes) * slides, (1 - slides) / 2
        self._half_turned = quat_multiply(self._orientations, np.pad(axes, ((0, 0), (0, 1))))

    def poses(self, values: Floats) -> tuple[Floats, Floats]:
        angles = values[:, None] * self._halves
        orientations = self._orientations * np.cos(angles) + self._half_turned * np.sin(angles)
        return self._positions + self._shifts * values[:, None], orientations


class MovingFrames:
    """The bases of `robots` in their order, and then the ``odom`` frames and the movable links of those in `detailed`.

    They go in one message with one stamp, so that a listener never joins a new link of a chain to an old one.

    Args:
        prefixes: For the frames of each of `robots`, by its name.
        odometry: Whether a robot that has odometry gets its ``odom`` frame in between.
    """

    def __init__(
        self,
        context: Context,
        robots: Group,
        prefixes: Mapping[str, str],
        detailed: Iterable[RobotFrames],
        *,
        odometry: bool,
    ) -> None:
        world, owners = context.parameters.world_frame, {own.robot.name: own for own in detailed}
        self._robots, self._origins = robots, context.frames.odometry.origins
        between = [name for name in owners if odometry and name in self._origins]
        rows = {name: row for row, name in enumerate(prefixes)}
        self._between = [(rows[name], name) for name in between]
        self._located = [name for name in between if not owners[name].localized]
        parents = {name: prefixes[name] + ODOM for name in between}
        pairs = [(parents.get(name, world), prefix + BASE_LINK) for name, prefix in prefixes.items()]
        pairs += [(world, parents[name]) for name in self._located]
        movable = [
            (name, each) for name, own in owners.items() for each in own.description.frames if each.kind != "fixed"
        ]
        pairs += [(prefixes[name] + each.parent, prefixes[name] + each.name) for name, each in movable]
        self._template = cdr.transforms(pairs)
        self._joints = _Joints([frame for _, frame in movable]) if movable else None
        self._jointed = context.sim.group(own.robot for own in owners.values())

    def message(self, nanoseconds: int) -> bytes:
        positions, orientations = self._robots.positions, self._robots.orientations
        for row, name in self._between:
            local = self._origins[name].local(positions[row].tolist(), orientations[row].tolist())
            positions[row], orientations[row] = local[:3], local[3:]
        parts = []
        if self._located:
            x, y, z, yaw = np.array([self._origins[name] for name in self._located]).T
            parts.append(
                (np.column_stack([x, y, z]), np.column_stack([0 * x, 0 * x, np.sin(yaw / 2), np.cos(yaw / 2)]))
            )
        if self._joints is not None:
            parts.append(self._joints.poses(self._jointed.joint_positions))
        if parts:
            positions, orientations = map(np.concatenate, zip((positions, orientations), *parts, strict=True))
        return self._template.fill(nanoseconds, positions, orientations)
