"""The frames below ``fleet/`` on ``/tf``, which move the markers of all but the robots' bases."""

import math

import numpy as np
from tf2_msgs.msg import TFMessage

from .. import cdr
from ..context import Context
from ..outlets import StateOutlet
from .bodies import Bodies
from .picture import Picture

_DISCOVERY = 0.3
"""Wall seconds for RViz to find a new publisher. It flags a marker that comes before its frame as an error."""


class _Transforms:
    """The message for one picture. Shapes are posed anew only for the objects whose joints have moved."""

    def __init__(self, context: Context, picture: Picture) -> None:
        self.picture, world = picture, context.parameters.world_frame
        figures = picture.figures.items()
        bodies = {item: figure for item, figure in figures if figure.pose is None and figure.kind != "robots"}
        jointed = {item: figure for item, figure in figures if figure.shape_frames}
        self.frames = [(world, figure.frame) for figure in bodies.values()]
        self._shapes = []
        for item, figure in jointed.items():
            self._shapes.append((item, len(self.frames), list(figure.shape_frames)))
            self.frames += [(figure.frame, frame) for frame in figure.shape_frames.values()]
        self._template = cdr.transforms(self.frames)
        self._poses = np.zeros((len(self.frames), 7))
        self._bodies, self._jointed = Bodies(context.sim, bodies), context.sim.group(jointed)
        counts = np.array([len(item.joint_positions) for item in jointed], dtype=int)
        self._owners = np.repeat(np.arange(len(jointed)), counts)
        self._joints = np.full(len(self._owners), math.nan)

    def message(self, nanoseconds: int) -> bytes:
        poses, joints = self._poses, self._jointed.joint_positions
        poses[: len(self._bodies)] = self._bodies.poses()
        for owner in set(self._owners[joints != self._joints].tolist()):
            item, start, indices = self._shapes[owner]
            shapes = item.shapes
            for row, index in enumerate(indices, start):
                poses[row] = shapes[index].pose.position + shapes[index].pose.orientation
        self._joints = joints
        return self._template.fill(nanoseconds, poses[:, :3], poses[:, 3:])


class Frames:
    """Has no publisher until something needs a frame."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._outlet: StateOutlet | None = None
        self._transforms: _Transforms | None = None
        self._discovered_at = -math.inf

    def update(self, now: float, picture: Picture) -> None:
        context = self._context
        if self._transforms is None or self._transforms.picture is not picture:
            self._transforms = _Transforms(context, picture)
        if not self._transforms.frames:
            return
        if self._outlet is None:
            self._outlet, self._discovered_at = StateOutlet(context.node, TFMessage, "/tf"), now + _DISCOVERY
        # At the robots' rate, or cargo would trail behind its robot.
        if self._outlet.due(now, context.parameters.tf_rate, (context.version, picture)):
            self._outlet.publish(self._transforms.message(context.clock.nanoseconds))

    def ready(self, now: float) -> bool:
        """Whether markers in these frames may be sent."""
        return now >= self._discovered_at
