"""The ``<state>`` of a saved world, which overrides where its models stand."""

import math
from dataclasses import replace

import numpy as np

from ..geometry import Pose, quat_to_rotvec
from .description import Model, Placement
from .kinematics import link_poses
from .markup import Element
from .parts import WORLD, refuse_far
from .sdf_frames import read_pose

# Gazebo saves six digits, and bodies at rest sink a little.
_SAME_PLACE = 5e-3
_SAME_TURN = 5e-3


def apply_state(state: Element, placements: list[Placement]) -> list[Placement]:
    """`placements` as they were when the world was saved. Entries for models that are not there add nothing."""
    for insertions in state.all("insertions"):
        if insertions.all("model"):
            insertions.note("the models that the saved state inserts are left out")
    deleted = {name.text for deletions in state.all("deletions") for name in deletions.all("name")}
    saved = {model.word("name"): model for model in state.all("model", "model_state")}
    return [
        _restored(placement, saved[placement.name]) if placement.name in saved else placement
        for placement in placements
        if placement.name not in deleted
    ]


def _restored(placement: Placement, saved: Element) -> Placement:
    if saved.find("pose"):
        placement = replace(placement, pose=read_pose(saved)[0])
    if (scale := saved.find("scale")) and scale.numbers(3) != (1, 1, 1):
        saved.note(f"the saved scale of {placement.name!r} is ignored")
    model, into_model = placement.model, placement.pose.inverse()
    poses = {name: into_model * pose for name, pose in _link_poses(saved, "").items()}
    for name, pose in poses.items():
        refuse_far(saved, f"the link {name!r}", pose.position)
    moved = {link.name for link in model.links if link.name in poses and not _is_near(link.pose, poses[link.name])}
    angles = {
        joint.word("name"): angle.numbers(1)[0] for joint in saved.all("joint") for angle in joint.all("angle")[:1]
    }
    for nested in saved.all("model"):
        if nested.find("pose") and not _link_poses(nested, ""):
            nested.note(f"the saved pose of {nested.word('name')!r} is ignored, since its links have none")
    if not moved and not (angles and model.movable_joints):
        return placement
    if model.movable_joints:
        placement = replace(placement, joint_positions=_joint_positions(model, poses, angles))
        (positions,), (orientations,) = link_poses(model, np.array([placement.joint_values]))
        for link, pose in zip(model.links, map(Pose, positions, orientations), strict=True):
            if not _is_near(pose, poses.get(link.name, pose)):
                saved.note(f"no position of its joints puts the links of {placement.name!r} where they were saved")
        return placement
    links = tuple(replace(link, pose=poses[link.name]) if link.name in moved else link for link in model.links)
    return replace(placement, model=replace(model, links=links))


def _joint_positions(model: Model, poses: dict[str, Pose], angles: dict[str, float]) -> tuple[float, ...]:
    """The saved `angles`, and for other joints, which Gazebo seldom saves, what gives the links these `poses`."""

    def displacement(index: int) -> Pose | None:
        if index == WORLD:
            return Pose()
        link = model.links[index]
        return poses[link.name] * link.pose.inverse() if link.name in poses else None

    positions = []
    for joint in model.movable_joints:
        parent, child = displacement(joint.parent), displacement(joint.child)
        relative = parent.inverse() * child if parent and child else Pose()
        if joint.name in angles or joint.kind == "prismatic":
            positions.append(angles.get(joint.name, float(np.dot(relative.position, joint.axis))))
            continue
        angle = float(np.dot(quat_to_rotvec(relative.orientation), joint.axis))
        # Of the angles that give this turn, the one that is within the limits or nearest to them.
        turns = (angle, angle + math.tau, angle - math.tau)
        positions.append(min(turns, key=lambda turn: max(joint.lower - turn, turn - joint.upper, 0.0)))
    return tuple(positions)


def _link_poses(saved: Element, prefix: str) -> dict[str, Pose]:
    """By scoped name, in the world's frame."""
    poses = {prefix + link.word("name"): read_pose(link)[0] for link in saved.all("link") if link.find("pose")}
    for nested in saved.all("model"):
        poses |= _link_poses(nested, f"{prefix}{nested.word('name')}::")
    return poses


def _is_near(a: Pose, b: Pose) -> bool:
    alignment = abs(sum(p * q for p, q in zip(a.orientation, b.orientation, strict=True)))
    return math.dist(a.position, b.position) < _SAME_PLACE and alignment > math.cos(_SAME_TURN / 2)
