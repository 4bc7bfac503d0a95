"""What dynamic bodies meet and cannot move: the ground, scenery and kinematic bodies, as one mocap body a shape."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ..._models.description import Model, Vector
from ..._models.report import shape_bounds
from ...geometry import Floats, Pose, quat_conjugate, quat_multiply, quat_rotate_vector, quat_slerp, quat_to_rotvec
from ..dynamics.batch import DYNAMIC, SCENERY, Batch
from ..dynamics.boxes import gaps
from ..dynamics.setup import Setup
from ..dynamics.skeleton import skeleton_of
from .mjcf import GROUND
from .shapes import PLANE, Form, check_shapes, geoms_of


class Prop(NamedTuple):
    form: Form
    way: Floats
    """Its pose at the start of each substep, and at the end of the last."""
    row: int = -1
    size: Vector = (1.0, 1.0, 1.0)
    friction: float = 1.0
    mask: int = 0
    surface: Vector = (0.0, 0.0, 0.0)


def spare(setup: Setup, form: Form, height: float = 0.0) -> Prop:
    """One that meets nothing."""
    return Prop(form, np.tile([0.0, 0.0, height, 0.0, 0.0, 0.0, 1.0], (setup.substeps + 1, 1)))


def ground_of(setup: Setup) -> Prop:
    return spare(setup, PLANE) if setup.ground is None else spare(setup, PLANE, setup.ground)._replace(mask=GROUND)


def props_of(setup: Setup, batch: Batch, models: Mapping[int, Model], reach: Floats | None) -> list[Prop]:
    """The shapes of all that is not dynamic, but for those that stand outside all the boxes of `reach`."""
    props, fractions = [], np.linspace(0.0, 1.0, setup.substeps + 1)
    for body in batch.bodies[batch.bodies["kind"] != DYNAMIC]:
        model, start, goal = models[int(body["model"])], body["pose"], body["goal"]
        check_shapes(model, model.name, static=bool(body["kind"] == SCENERY))
        joints = batch.joints[body["first_joint"] :][: body["joint_count"]]
        poses, angles = start[None], joints["start"][None]
        if moves := (start != goal).any() or (joints["start"] != joints["goal"]).any():
            shift = np.outer(fractions, (goal - start)[:3])
            poses = np.hstack([start[:3] + shift, quat_slerp(start[3:], goal[3:], fractions)])
            angles = angles + np.outer(fractions, joints["goal"] - joints["start"])
        frames = skeleton_of(model).frames(poses, angles)
        for geom in geoms_of(model):
            if not geom.meets_solids:
                continue
            frame, offset = frames[:, geom.segment], geom.shape.pose
            position = frame[:, :3] + quat_rotate_vector(frame[:, 3:], offset.position)
            way = np.hstack([position, quat_multiply(frame[:, 3:], offset.orientation)])
            if reach is not None and not moves and geom.form != PLANE:
                box = shape_bounds(geom.shape, Pose(way[0, :3], way[0, 3:])).ravel()
                if (gaps(reach, box) > 0).all():
                    continue
            friction = geom.friction if math.isnan(body["friction"]) else float(body["friction"])
            traits = int(body["row"]), geom.size, friction, geom.shape.mask & GROUND - 1, tuple(body["surface"])
            props.append(Prop(geom.form, np.broadcast_to(way, (len(fractions), 7)), *traits))
    return props


def motion_of(setup: Setup, props: list[Prop]) -> Floats:
    """For each substep and prop: its pose, the velocity of its surface at its origin, and its angular velocity."""
    ways = np.stack([prop.way for prop in props], axis=1)
    turns = quat_to_rotvec(quat_multiply(ways[1:, :, 3:], quat_conjugate(ways[:-1, :, 3:])))
    speeds = np.diff(ways[..., :3], axis=0) / setup.substep + [prop.surface for prop in props]
    return np.concatenate([ways[:-1], speeds, turns / setup.substep], axis=-1)
