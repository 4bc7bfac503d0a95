"""How much room a model can take, whatever its joints do."""

import itertools
import math
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from ..._models.description import Link, Model
from ..._models.wheels import wheels_of
from ..._state.ragged import spread
from ..._state.state import State
from ..._state.table import DISABLED, Ints
from ...geometry import Floats, quat_rotate_vector, quat_to_matrix
from .batch import Batch

_CORNERS = np.array(list(itertools.product((0.0, 1.0), repeat=3)))
_PLANE = np.array([-5e4, -5e4, -1.0]), np.array([5e4, 5e4, 0.0])


class Envelope(NamedTuple):
    box: Floats
    """Its centre and half extents in the model's frame, for any angles and with the prismatic joints at zero."""
    radius: float
    """Around the origin, likewise."""
    stroke: float
    """What the prismatic joints can add to that."""
    joints: Floats
    """For each movable joint: how far a unit of it moves any point; and how much it widens the box along each axis."""


_envelopes: WeakKeyDictionary[Model, Envelope] = WeakKeyDictionary()


def _balls(link: Link) -> Floats:
    """Centres in the model's frame, and radii, of balls whose hull holds a link."""
    balls = [np.zeros((0, 4))]
    for shape in link.shapes:
        half = np.array(shape.size) / 2
        low, high = _PLANE if shape.kind == "plane" else (-half, half)
        if shape.mesh is not None:
            low, high = shape.mesh.vertices.min(axis=0), shape.mesh.vertices.max(axis=0)
        pose = link.pose * shape.pose
        if shape.kind == "sphere":
            balls.append(np.array([[*pose.position, half[0]]]))
        else:
            corners = quat_rotate_vector(pose.orientation, low + _CORNERS * (high - low)) + pose.position
            balls.append(np.column_stack([corners, np.zeros(len(corners))]))
    return np.concatenate(balls)


def _measure(model: Model) -> Envelope:
    # The last is the model's own frame, which a parent of -1 means.
    balls = [*map(_balls, model.links), np.zeros((0, 4))]
    turning: set[int] = set()
    for joint in model.joints:
        if joint.parent in turning or joint.kind in ("revolute", "continuous"):
            turning.add(joint.child)
    joints, stroke = [], 0.0
    for joint in reversed(model.joints):
        held, axis = balls[joint.child], np.array(joint.axis)
        if joint.kind == "prismatic":
            joints.append((1.0, *(np.ones(3) if joint.child in turning else np.abs(axis))))
            stroke += (
                math.inf if joint.mimic else max(map(abs, (joint.lower, joint.upper, *(joint.crossed_limits or ()))))
            )
        elif joint.kind != "fixed":
            hubs = joint.origin + np.outer((held[:, :3] - joint.origin) @ axis, axis)
            held = np.column_stack([hubs, held[:, 3] + np.linalg.norm(held[:, :3] - hubs, axis=1)])
            joints.append((held[:, 3].max(initial=0.0), 0.0, 0.0, 0.0))
        balls[joint.parent], balls[joint.child] = np.concatenate([balls[joint.parent], held]), held[:0]
    table = np.array(joints[::-1]).reshape(-1, 4)
    # A wheel's rim goes at its robot's speed, which counts already.
    table[[wheel.column for wheel in wheels_of(model)], 0] = 0.0
    centres, radii = np.split(every if len(every := np.concatenate(balls)) else np.zeros((1, 4)), [3], axis=1)
    low, high = (centres - radii).min(axis=0), (centres + radii).max(axis=0)
    radius = float((np.linalg.norm(centres, axis=1) + radii[:, 0]).max())
    return Envelope(np.concatenate([low + high, high - low]) / 2, radius, stroke, table)


class Extents(NamedTuple):
    """Of the bodies of a batch, in this step."""

    box: Floats
    """As in `Envelope`, but widened for where the prismatic joints are and go."""
    radius: Floats
    lever: Floats
    """For each joint, how far a unit of it moves any point."""
    owner: Ints
    """For each joint, its body."""

    def total(self, of_joints: Floats) -> Floats:
        """For each body, the sum over its joints."""
        return np.bincount(self.owner, of_joints, len(self.radius)).astype(np.float64)

    def at(self, poses: Floats) -> Floats:
        """The lowest and the highest corner of each body's box in the world."""
        rotation = quat_to_matrix(poses[:, 3:])
        centre = poses[:, :3] + np.einsum("nij,nj->ni", rotation, self.box[:, :3])
        half = np.einsum("nij,nj->ni", np.abs(rotation), self.box[:, 3:])
        return np.concatenate([centre - half, centre + half], axis=1)


class Envelopes:
    """Those of all objects. They hold until one comes, goes or changes its collision mode."""

    def __init__(self, state: State) -> None:
        self.version = state.roster_version
        keys = sorted(state.models)
        models = [state.models[key] for key in keys]
        for model in models:
            if model not in _envelopes:
                _envelopes[model] = _measure(model)
        each = [_envelopes[model] for model in models]
        self._index = np.searchsorted(keys, state.table.model[: state.count])
        self._box = np.array([envelope.box for envelope in each])
        self._radius = np.array([envelope.radius for envelope in each])
        self._joints = np.concatenate([envelope.joints for envelope in each])
        self._first_joint = np.cumsum([0, *(len(envelope.joints) for envelope in each)])
        self._links = np.array([len(model.links) for model in models])
        shaped = np.array([any(link.shapes for link in model.links) for model in models])
        self.solid = shaped[self._index] & (state.table.collision_mode[: state.count] != DISABLED)
        """By row, whether anything can touch it."""
        self.farthest: Floats = np.array([envelope.radius + envelope.stroke for envelope in each])[self._index]
        """By row, how far from its origin any point of it can ever be."""

    def links(self, rows: Ints) -> Ints:
        counts: Ints = self._links[self._index[rows]]
        return counts

    def of(self, batch: Batch) -> Extents:
        """For a batch whose joints are in the order of its bodies."""
        bodies, joints = batch
        index = self._index[bodies["row"]]
        which, owner = spread(self._first_joint[index], bodies["joint_count"])
        box, radius, table = self._box[index], self._radius[index], self._joints[which]
        if table[:, 1:].any():
            out = np.abs([joints["position"], joints["start"], joints["goal"]]).max(axis=0)
            wider = np.zeros((len(bodies), 3))
            np.add.at(wider, owner, table[:, 1:] * out[:, None])
            box[:, 3:] += wider
            radius += np.linalg.norm(wider, axis=1)
        return Extents(box, radius, table[:, 0], owner)
