"""What dynamic bodies meet and cannot move: scenery and kinematic bodies.

Each piece is a body of its own in PyBullet, and stays where it is put. One that is under way, or is a belt, is given
its pose and its velocity before each substep, and so pushes and carries with that velocity.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..._models.description import Model, Shape
from ..._models.report import shape_bounds
from ...geometry import Floats, Pose, quat_conjugate, quat_multiply, quat_rotate_vector, quat_slerp, quat_to_rotvec
from ..dynamics.batch import DYNAMIC, SCENERY, Records
from ..dynamics.setup import Setup
from ..dynamics.skeleton import Piece, Skeleton, skeleton_of
from .client import Client
from .shapes import ALL_MASKS, PLANE, RAYS, SLAB, Collider, Shapes, bits_of

_IMMOVABLE = 1e20
"""In kilograms. Between rigid bodies, PyBullet ignores the velocity of one without mass. One that gets its mass after
it was made has its velocity heeded, and still neither falls nor moves."""
_TOUCHING = 5e-5
"""A mesh's points that are farther off than this, in metres, are not solved for. The edge of the next triangle would
otherwise be a point ahead of a wheel, over which it would have to climb."""
_FLOOR_WIDTH = 0.5
_HERE = Pose()


@dataclass(slots=True, eq=False)
class _Prop:
    skeleton: Skeleton
    numbers: list[int] = field(default_factory=list)
    segments: list[int] = field(default_factory=list)
    offsets: list[tuple[float, ...]] = field(default_factory=list)
    """Of each body in its segment."""
    weightless: list[int] = field(default_factory=list)
    """The rigid bodies that have not yet had to move."""
    standing: tuple[list[float], list[float]] | None = None
    """The pose and the joint positions at which PyBullet has it at rest."""


class Props:
    def __init__(self, client: Client, shapes: Shapes, colliders: dict[int, list[Collider]]) -> None:
        self._client, self._shapes, self._colliders = client, shapes, colliders
        self._props: dict[tuple[Any, ...], _Prop] = {}
        self._moves: list[tuple[int, list[list[float]]]] = []
        self.multibodies: set[int] = set()

    def update(self, setup: Setup, bodies: Records, joints: Records, models: Mapping[int, Model]) -> None:
        """Bring PyBullet to the start of the step, and work out the way of those that move."""
        own = bodies[(bodies["kind"] != DYNAMIC) & bodies["solid"]]
        belts = own["surface"].any(axis=1)
        travels = belts | ((own["kind"] != SCENERY) & (own["pose"] != own["goal"]).any(axis=1))
        names = ("row", "generation", "model", "kind", "first_joint", "joint_count", "pose")
        columns = (*(own[name] for name in names), np.nan_to_num(own["friction"], nan=-1.0), belts, travels)
        starts, goals = joints["start"].tolist(), joints["goal"].tolist()
        old, self._props = self._props, {}
        # Like props are posed together, since NumPy costs by the call.
        due: dict[tuple[Any, ...], list[tuple[int, _Prop]]] = {}
        for index, values in enumerate(zip(*(column.tolist() for column in columns), strict=True)):
            row, generation, model, kind, first, count, pose, friction, belt, moves = values
            key = (row, generation, friction, models[model], kind, belt)
            prop = old.pop(key, None) or self._make(row, models[model], friction, scenery=kind == SCENERY, belt=belt)
            self._props[key] = prop
            start = starts[first : first + count]
            moves = moves or (kind != SCENERY and start != goals[first : first + count])
            if prop.numbers and (moves or prop.standing != (pose, start)):
                prop.standing = None if moves else (pose, start)
                due.setdefault((moves, *key[3:]), []).append((index, prop))
        for prop in old.values():
            self._remove(prop.numbers)
        self._moves = []
        for (moves, *_), group in due.items():
            indices, props = zip(*group, strict=True)
            self._place(setup, own[list(indices)], joints, props, moves=moves)

    def move(self, substep: int) -> None:
        """Put those that move where they are after that many substeps."""
        place, launch = self._client.resetBasePositionAndOrientation, self._client.resetBaseVelocity
        for number, way in self._moves:
            state = way[substep]
            place(number, state[:3], state[3:7])
            launch(number, state[7:10], state[10:])

    def _place(self, setup: Setup, bodies: Records, joints: Records, props: tuple[_Prop, ...], *, moves: bool) -> None:
        frames = _frames(props[0], bodies, joints, np.linspace(0.0, 1.0, setup.substeps + 1 if moves else 1))
        if not moves:
            for prop, poses in zip(props, frames[:, :, 0].tolist(), strict=True):
                for number, pose in zip(prop.numbers, poses, strict=True):
                    self._client.resetBasePositionAndOrientation(number, pose[:3], pose[3:])
            return
        turns = quat_to_rotvec(quat_multiply(frames[:, :, 1:, 3:], quat_conjugate(frames[:, :, :-1, 3:])))
        rates = np.concatenate([np.diff(frames[..., :3], axis=2), turns], axis=-1) / setup.substep
        rates[..., :3] += bodies["surface"][:, None, None]
        ways = np.concatenate([frames, np.concatenate([rates, rates[:, :, -1:]], axis=2)], axis=-1)
        for prop, way in zip(props, ways.tolist(), strict=True):
            self._moves.extend(zip(prop.numbers, way, strict=True))
            while prop.weightless:
                awake = self._client.ACTIVATION_STATE_DISABLE_SLEEPING
                self._client.changeDynamics(prop.weightless.pop(), -1, mass=_IMMOVABLE, activationState=awake)
        self.move(0)

    def _make(self, row: int, model: Model, friction: float, *, scenery: bool, belt: bool) -> _Prop:
        prop = _Prop(skeleton_of(model))
        for index, segment in enumerate(prop.skeleton.segments):
            for piece in segment.pieces:
                concave = scenery and piece.shapes[0].kind == "mesh"
                rigid = not (concave or (scenery and not belt and any(map(_is_floor, piece.shapes))))
                for shape, offset, group in self._forms(piece, concave=concave, still=scenery and not belt):
                    grip = piece.friction if friction < 0 else friction
                    collider = Collider(row, group, RAYS)
                    prop.numbers.append(number := add_standing(self._client, shape, collider, grip, rigid=rigid))
                    self._colliders[number] = [collider]
                    prop.segments.append(index)
                    prop.offsets.append(offset.position + offset.orientation)
                    if concave:
                        self._client.changeDynamics(
                            number, -1, collisionMargin=0.0, contactProcessingThreshold=_TOUCHING
                        )
                    if rigid:
                        prop.weightless.append(number)
                    else:
                        self.multibodies.add(number)
        return prop

    def _forms(self, piece: Piece, *, concave: bool, still: bool) -> Iterator[tuple[int, Pose, int]]:
        shapes, first, mask = self._shapes, piece.shapes[0], bits_of(piece)
        if concave and first.mesh is not None:
            yield from ((shape, first.pose, mask) for shape in shapes.concave(first.mesh))
        elif first.kind != "plane":
            yield shapes.convex(piece), _HERE, mask
        elif still and mask == ALL_MASKS:
            yield shapes.plane, first.pose, PLANE
            yield shapes.slab, first.pose * shapes.under_slab, SLAB
        else:
            # PyBullet switches off a body that has a mass and no bounds.
            yield shapes.slab, first.pose * shapes.under_slab, mask

    def _remove(self, numbers: list[int]) -> None:
        for number in numbers:
            self._client.removeBody(number)
            del self._colliders[number]
            self.multibodies.discard(number)


def _is_floor(shape: Shape) -> bool:
    """Whether it is wide enough for things to slide about on it."""
    return shape.kind == "plane" or bool(np.ptp(shape_bounds(shape, shape.pose), axis=0)[:2].min() >= _FLOOR_WIDTH)


def add_standing(client: Client, shape: int, collider: Collider, friction: float, *, rigid: bool) -> int:
    """Only a `rigid` one has the split impulse.

    Only a multibody has the edges between its triangles smoothed, and true sliding friction: between two rigid bodies,
    PyBullet resists any change in the direction of sliding, so that no robot could steer a box over the floor.
    """
    number: int = client.createMultiBody(0.0, shape, useMaximalCoordinates=rigid)
    if rigid:
        # Asleep, it does not have its box worked out anew in each substep.
        client.changeDynamics(number, -1, activationState=client.ACTIVATION_STATE_SLEEP)
    client.changeDynamics(number, -1, lateralFriction=friction)
    client.setCollisionFilterGroupMask(number, -1, collider.group, collider.seeks)
    client.made += 1
    return number


def _frames(like: _Prop, bodies: Records, joints: Records, fractions: Floats) -> Floats:
    """The poses of like props' bodies at those fractions of the step, shape (props, bodies, fractions, 7)."""
    start = bodies["pose"][:, None]
    poses, part = np.repeat(start, len(fractions), axis=1), fractions[:, None]
    own = joints[bodies["first_joint"][:, None, None] + np.arange(len(like.skeleton.segments) - 1)]
    angles = np.repeat(own["start"], len(fractions), axis=1)
    if len(fractions) > 1 and bodies["kind"][0] != SCENERY:
        goal = bodies["goal"][:, None]
        poses[..., :3] += (goal - start)[..., :3] * part
        poses[..., 3:] = quat_slerp(start[..., 3:], goal[..., 3:], fractions)
        angles += (own["goal"] - own["start"]) * part
    count = len(bodies) * len(fractions)
    frames = like.skeleton.frames(poses.reshape(count, 7), angles.reshape(count, angles.shape[-1]))[:, like.segments]
    offsets = np.array(like.offsets)
    frames[..., :3] += quat_rotate_vector(frames[..., 3:], offsets[:, :3])
    frames[..., 3:] = quat_multiply(frames[..., 3:], offsets[:, 3:])
    return frames.reshape(len(bodies), len(fractions), -1, 7).transpose(0, 2, 1, 3)
