"""A model as the rigid segments that its movable joints connect.

Links that cannot move against each other are one segment. With every joint at zero, a segment's frame has the model's
axes and lies at its joint. Segment 0 is the model's own frame, and segment ``n + 1`` hangs on movable joint ``n``.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np

from ..._models.description import Joint, Model, Shape, Vector
from ...geometry import Floats, Pose, quat_from_rotvec, quat_multiply, quat_rotate_vector

_COMPOUND_SIZE = 16
"""PyBullet drops a compound's shapes beyond this many, and takes no mesh from memory into one."""
_PRIMITIVES = ("box", "sphere", "cylinder", "capsule")


@dataclass(frozen=True, eq=False)
class Piece:
    """Shapes that can be one collider in PyBullet, posed in their segment's frame."""

    shapes: tuple[Shape, ...]
    friction: float
    mask: int


@dataclass(frozen=True, eq=False)
class Segment:
    parent: int
    joint: Joint | None
    origin: Vector
    """In the model's frame."""
    links: tuple[int, ...]
    pieces: tuple[Piece, ...]


@dataclass(frozen=True, eq=False)
class Skeleton:
    segments: tuple[Segment, ...]
    segment_of: tuple[int, ...]
    """For each of the model's links."""

    def frames(self, poses: Floats, joints: Floats) -> Floats:
        """The segments' poses (n, segments, 7), from the model's poses (n, 7) and its joint positions (n, joints)."""
        frames = np.empty((len(poses), len(self.segments), 7))
        frames[:, 0] = poses
        for column, segment in enumerate(self.segments[1:]):
            assert segment.joint is not None
            parent, along = frames[:, segment.parent], np.outer(joints[:, column], segment.joint.axis)
            offset, turn = np.subtract(segment.origin, self.segments[segment.parent].origin), parent[:, 3:]
            if segment.joint.kind == "prismatic":
                offset = offset + along
            else:
                turn = quat_multiply(turn, quat_from_rotvec(along))
            frames[:, column + 1, :3] = parent[:, :3] + quat_rotate_vector(parent[:, 3:], offset)
            frames[:, column + 1, 3:] = turn
        return frames


_skeletons: WeakKeyDictionary[Model, Skeleton] = WeakKeyDictionary()


def skeleton_of(model: Model) -> Skeleton:
    if model not in _skeletons:
        _skeletons[model] = _build(model)
    return _skeletons[model]


def link_frame(model: Model, link: int, origin: Vector) -> Pose:
    """The pose of a link in its segment, which lies at `origin`."""
    pose = model.links[link].pose
    return Pose(np.subtract(pose.position, origin).tolist(), pose.orientation)


def _build(model: Model) -> Skeleton:
    segment_of = [0] * len(model.links)
    heads: list[tuple[int, Joint | None, Vector]] = [(-1, None, (0.0, 0.0, 0.0))]
    for joint in model.joints:
        parent = segment_of[joint.parent] if joint.parent >= 0 else 0
        segment_of[joint.child] = parent if joint.kind == "fixed" else len(heads)
        if joint.kind != "fixed":
            heads.append((parent, joint, joint.origin))
    segments = []
    for index, (parent, head, origin) in enumerate(heads):
        links = tuple(link for link, segment in enumerate(segment_of) if segment == index)
        shapes = [
            replace(shape, pose=link_frame(model, link, origin) * shape.pose)
            for link in links
            for shape in model.links[link].shapes
            if shape.mask
        ]
        segments.append(Segment(parent, head, origin, links, _pieces(shapes)))
    return Skeleton(tuple(segments), tuple(segment_of))


def _pieces(shapes: list[Shape]) -> tuple[Piece, ...]:
    groups: dict[tuple[float, int, int], list[Shape]] = {}
    for index, shape in enumerate(shapes):
        friction = 1.0 if shape.friction is None else shape.friction
        groups.setdefault((friction, shape.mask, -1 if shape.kind in _PRIMITIVES else index), []).append(shape)
    return tuple(
        Piece(tuple(group[start : start + _COMPOUND_SIZE]), friction, mask)
        for (friction, mask, _), group in groups.items()
        for start in range(0, len(group), _COMPOUND_SIZE)
    )
