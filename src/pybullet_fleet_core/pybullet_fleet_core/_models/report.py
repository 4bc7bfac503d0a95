"""A loaded world in the world's frame, as plain values for JSON."""

import math
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from ..errors import InvalidValueError, UnknownNameError
from ..geometry import Floats, Pose, quat_rotate_vector, quat_to_matrix
from .description import Joint, Placement, Shape, World
from .kinematics import link_poses
from .parts import WORLD, compose, rotated


def with_joints(world: World, joint_positions: Mapping[str, float]) -> World:
    """`world` with the given ``model::joint`` positions, and the others as they were."""
    _check_joints(world, joint_positions)
    placements = []
    for each in world.placements:
        names = (f"{each.name}::{joint.name}" for joint in each.model.movable_joints)
        placements.append(replace(each, joint_positions=tuple(map(joint_positions.get, names, each.joint_values))))
    return replace(world, placements=tuple(placements))


def describe(world: World) -> dict[str, Any]:
    """The report of ``fleetsim inspect --json``."""
    report: dict[str, Any] = {"links": {}, "joints": {}, "aabb": {}, "static": {}}
    for placement in world.placements:
        name, model = placement.name, placement.model
        poses = _link_poses(placement)
        corners = []
        for link, pose in zip(model.links, poses, strict=True):
            report["links"][f"{name}::{link.name}"] = {
                "xyz": _plain(pose.position),
                "quat_xyzw": _plain(pose.orientation),
            }
            corners += [
                shape_bounds(shape, compose(pose, shape.pose)) for shape in link.shapes if shape.kind != "plane"
            ]
        for joint in model.joints:
            parent = placement.pose
            if joint.parent != WORLD:
                parent = poses[joint.parent] * model.links[joint.parent].pose.inverse()
            report["joints"][f"{name}::{joint.name}"] = _joint(joint, parent)
        if corners:
            report["aabb"][name] = [_plain(np.min(corners, axis=(0, 1))), _plain(np.max(corners, axis=(0, 1)))]
        report["static"][name] = placement.static
    report["robots"] = [each.name for each in world.placements if each.model.drive and not each.static]
    for device in ("door", "lift", "dispenser", "ingestor"):
        report[f"{device}s"] = [each.name for each in world.placements if each.device == device]
    report["missing"] = [name for name, _ in world.missing]
    report["physics_profiles"] = [
        {**asdict(each), "gravity": _plain(each.gravity), "warnings": list(world.profile_warnings.get(each.name, ()))}
        for each in world.profiles
    ]
    return report


def _check_joints(world: World, joint_positions: Mapping[str, float]) -> None:
    joints = {f"{each.name}::{joint.name}": joint for each in world.placements for joint in each.model.movable_joints}
    for name in joint_positions:
        if name not in joints:
            raise UnknownNameError.among("movable joint", name, joints)
        if mimic := joints[name].mimic:
            raise InvalidValueError(f"The joint {name!r} mimics {mimic[0]!r}. Set that one instead.")


def _link_poses(placement: Placement) -> list[Pose]:
    model = placement.model
    if not model.movable_joints:
        return [compose(placement.pose, link.pose) for link in model.links]
    positions, orientations = link_poses(model, np.array([placement.joint_values]))
    return [placement.pose * Pose(*pair) for pair in zip(positions[0], orientations[0], strict=True)]


def _joint(joint: Joint, frame: Pose) -> dict[str, Any]:
    """`frame` is the model's, as displaced with the joint's parent. JSON has no infinity, so no limit is no key."""
    if joint.kind == "fixed":
        return {"type": joint.kind}
    limits = {key: value for key, value in (("lower", joint.lower), ("upper", joint.upper)) if math.isfinite(value)}
    return {"type": joint.kind, "axis_world": _plain(rotated(frame, joint.axis)), **limits}


def shape_bounds(shape: Shape, pose: Pose) -> Floats:
    """The lowest and the highest corner of the tight box around `shape` at `pose`."""
    if shape.mesh is not None:
        points = quat_rotate_vector(pose.orientation, shape.mesh.vertices) + pose.position
        return np.array([points.min(axis=0), points.max(axis=0)])
    # Row i holds the reach of each of the shape's half axes along the world's axis i.
    half = np.array(shape.size) / 2
    matrix = quat_to_matrix(pose.orientation)
    reach = np.abs(matrix) * half
    if shape.kind == "box":
        extent = reach.sum(axis=1)
    elif shape.kind == "cylinder":
        extent = np.hypot(reach[:, 0], reach[:, 1]) + reach[:, 2]
    elif shape.kind == "capsule":
        extent = half[0] + np.abs(matrix[:, 2]) * (half[2] - half[0])
    else:
        extent = np.linalg.norm(reach, axis=1)
    return np.array([pose.position - extent, pose.position + extent])


def _plain(values: Any) -> list[float]:
    """Without the rounding noise and negative zeros that make a report hard to read and to compare."""
    return [round(float(value), 12) + 0.0 for value in values]
