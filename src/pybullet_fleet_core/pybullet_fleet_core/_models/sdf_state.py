"""The ``<state>`` of a saved world, which overrides where its models stand."""

import math
from dataclasses import replace

from ..geometry import Pose
from .description import Placement
from .markup import Element
from .parts import refuse_far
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
    moved = {link.name for link in model.links if link.name in poses and not _is_near(link.pose, poses[link.name])}
    if not moved:
        return placement
    if model.movable_joints:
        saved.note(f"the joints of {placement.name!r} start at zero and not where they were saved")
        return placement
    for name in moved:
        refuse_far(saved, f"the link {name!r}", poses[name].position)
    links = tuple(replace(link, pose=poses[link.name]) if link.name in moved else link for link in model.links)
    return replace(placement, model=replace(model, links=links))


def _link_poses(saved: Element, prefix: str) -> dict[str, Pose]:
    """By scoped name, in the world's frame."""
    poses = {prefix + link.word("name"): read_pose(link)[0] for link in saved.all("link") if link.find("pose")}
    for nested in saved.all("model"):
        poses |= _link_poses(nested, f"{prefix}{nested.word('name')}::")
    return poses


def _is_near(a: Pose, b: Pose) -> bool:
    alignment = abs(sum(p * q for p, q in zip(a.orientation, b.orientation, strict=True)))
    return math.dist(a.position, b.position) < _SAME_PLACE and alignment > math.cos(_SAME_TURN / 2)
