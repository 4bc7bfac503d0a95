"""Kinematic joints, for all the instances of a model at once."""

from dataclasses import dataclass

import numpy as np

from ..._models.kinematics import follow_mimics, link_poses
from ..._state.table import FIXTURE, NO_DRIVE, Flags, Ints
from ...geometry import Floats, quat_conjugate, quat_multiply, quat_rotate_vector, quat_to_rotvec
from ..constants import joint_speed
from ..parts import CENTRE, HALF, ROTATION, SLIDE, SPIN, Parts, pose_model
from ..scene import FLEX, Scene, by_model, kit_bounds


@dataclass(frozen=True)
class Bend:
    """Where the joints of some instances of one model will be after this step, unless the protective stop objects."""

    rows: Ints
    positions: Floats
    parts: Parts
    """The kits of those of the rows that have one, at these positions."""


def _drag(scene: Scene, rows: Ints, before: Floats, after: Floats) -> None:
    """Tell the cargo of `rows`, which ascend and are of one model, how its links are about to move."""
    table = scene.state.table
    cargo = np.flatnonzero(np.isin(table.carrier, rows))
    scene.drag[cargo] = 0
    if not len(cargo := cargo[(table.grip[cargo] >= 0) & (table.drive[table.carrier[cargo]] != NO_DRIVE)]):
        return
    carriers, model = table.carrier[cargo], scene.state.model_of(rows[0])
    links, frame = (rows.searchsorted(carriers), table.grip[cargo]), table.orientation[carriers]
    (start, old), (end, new) = ((poses[links] for poses in link_poses(model, each)) for each in (before, after))
    turn = quat_multiply(new, quat_conjugate(old))
    turn[(old == new).all(axis=1)] = 0.0, 0.0, 0.0, 1.0
    arm = quat_rotate_vector(quat_conjugate(frame), table.position[cargo] - table.position[carriers]) - start
    slide = end - start + (quat_rotate_vector(turn, arm) - arm)
    scene.drag[cargo] = np.hstack([quat_rotate_vector(frame, slide), quat_rotate_vector(frame, quat_to_rotvec(turn))])


def propose(scene: Scene) -> list[Bend]:
    state, bends = scene.state, []
    for key, rows in by_model(state, np.array(sorted(scene.bending))):
        model = state.models[key]
        now, target = state.joints.data[state.joints.indices(rows)].T.reshape(2, len(rows), -1)
        stride = np.array([joint_speed(joint.velocity) for joint in model.movable_joints]) * state.settings.timestep
        ticks = state.table.joint_ticks[rows, None]
        stride = np.where(ticks > 0, np.minimum(stride, np.abs(target - now) / np.maximum(ticks, 1)), stride)
        # A door or a lift has its own limits, and sets the targets anew in each step.
        within_reach = (np.abs(target - now) <= stride * (1 + 1e-9)) | (state.table.role[rows, None] == FIXTURE)
        positions = follow_mimics(model, np.where(within_reach, target, now + np.sign(target - now) * stride))
        scene.flexing[rows] = (positions != now).any(axis=1) | (ticks[:, 0] > 0)
        _drag(scene, rows, now, positions)

        solid = scene.kit[rows] >= 0
        if not solid.any():
            bends.append(Bend(rows, positions, Parts.join([])))
            continue
        parts, frame = pose_model(model, False, positions[solid]), scene.parts.frame
        at = scene.part_rows(rows[solid])[0]
        frame[at, SLIDE] = parts.frame[:, CENTRE] - frame[at, CENTRE]
        frame[at, SPIN] = quat_to_rotvec(quat_multiply(parts.frame[:, ROTATION], quat_conjugate(frame[at, ROTATION])))
        slide, spin, radius = (np.linalg.norm(frame[at, columns], axis=1) for columns in (SLIDE, SPIN, HALF))
        scene.kit_bounds[scene.kit[rows[solid]], FLEX] = (slide + spin * radius).reshape(solid.sum(), -1).max(axis=1)
        bends.append(Bend(rows, positions, parts))
    return bends


def commit(scene: Scene, bends: list[Bend], held: Flags) -> None:
    joints, ticks = scene.state.joints, scene.state.table.joint_ticks
    scene.flexing[:] = False
    for bend in bends:
        free, solid = ~held[bend.rows], scene.kit[bend.rows] >= 0
        joints.data[joints.indices(bend.rows[free]), 0] = bend.positions[free].ravel()
        targets = joints.data[joints.indices(bend.rows), 1].reshape(bend.positions.shape)
        ticks[bend.rows] -= free & (ticks[bend.rows] > 0)
        there = free & (bend.positions == targets).all(axis=1) & (ticks[bend.rows] <= 0)
        scene.bending -= set(bend.rows[there].tolist())
        if solid.any():
            at, owner = scene.part_rows(bend.rows[solid])
            stays = ~free[solid][owner]
            bend.parts.frame[stays, : HALF.stop] = scene.parts.frame[at[stays], : HALF.stop]
            scene.set_kits(bend.rows[solid], bend.parts, kit_bounds(bend.parts, int(solid.sum())))
