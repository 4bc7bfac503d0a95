"""What a robot holds things with, which the names in its model decide."""

import math
from dataclasses import dataclass
from typing import TypeAlias
from weakref import WeakKeyDictionary

import numpy as np

from ..._backends.parts import compile_model, pose_model
from ..._models.description import Model
from ..._models.inverse_kinematics import Chain, Goal, joints_above
from ..._models.kinematics import follow_mimics
from ..._state.state import State
from ...errors import UnknownNameError
from ...geometry import Floats, Pose

TOOL, LIFT = "tool", "lift"
DOWN = np.array([0.0, 0.0, -1.0])
_JOINTS_TO_AIM = 4
"""With fewer, an arm cannot choose both a position and the direction in which it points."""


@dataclass(frozen=True)
class Deck:
    link: int
    """-1 for the robot as a whole."""
    top: tuple[float, float, float]
    """The middle of its upper side, in the robot's frame."""


@dataclass(frozen=True)
class Lifter:
    link: int
    column: int
    lowered: float
    raised: float
    top: float
    """The height of the lowered plate above the robot's origin."""
    rise: float
    """Metres of height for each unit of the joint's position."""
    geared: bool
    """Whether other joints of the model are mimics."""

    def joints(self, state: State, row: int, position: float) -> list[float]:
        """The robot's joint positions, with the lift at `position`."""
        values: list[float] = state.joints.of(row)[:, 0].tolist()
        values[self.column] = position
        return follow_mimics(state.model_of(row), np.array([values]))[0].tolist() if self.geared else values


@dataclass(frozen=True)
class Arm:
    link: int
    chain: Chain
    aims: bool
    """Whether it grasps with the link's z axis pointing down."""
    overhang: float
    """How far its hand may then reach below the link's origin."""
    span: float
    """The link is never farther than this from the robot's origin, seen from above."""


Gripper: TypeAlias = Deck | Lifter | Arm
_known: WeakKeyDictionary[Model, dict[int | None, Gripper]] = WeakKeyDictionary()


def link_index(state: State, row: int, name: str) -> int:
    names = [link.name for link in state.model_of(row).links]
    if name not in names:
        raise UnknownNameError.among(f"link of {state.names[row]!r}", name, names)
    return names.index(name)


def _boxes(model: Model, links: set[int], frame: Pose, joints: Floats | None = None) -> Floats:
    """The box around each part of some links, as seen from `frame`."""
    parts = pose_model(model, False, np.zeros((1, len(model.movable_joints))) if joints is None else joints)
    inverse = frame.inverse()
    boxes = parts.moved(np.array(inverse.position), np.array(inverse.orientation)).bounds()
    return boxes[np.isin(compile_model(model, False)[1], sorted(links))]


def _below(model: Model, link: int) -> set[int]:
    links = {link}
    for joint in model.joints:
        if joint.parent in links:
            links.add(joint.child)
    return links


def _deck(model: Model, link: int) -> Deck:
    boxes = _boxes(model, set(range(len(model.links))) if link < 0 else {link}, Pose())
    if not len(boxes):
        return Deck(link, (0.0, 0.0, 0.0) if link < 0 else model.links[link].pose.position)
    x, y = (0.0, 0.0) if link < 0 else ((boxes[:, :2].min(axis=0) + boxes[:, 3:5].max(axis=0)) / 2).tolist()
    return Deck(link, (x, y, float(boxes[:, 5].max())))


def _lifter(model: Model) -> Lifter | None:
    for column, joint in enumerate(model.movable_joints):
        limited = math.isfinite(joint.upper - joint.lower)
        if joint.name == LIFT and joint.kind == "prismatic" and limited and joint.axis[2] and not joint.mimic:
            lowered, raised = (joint.lower, joint.upper) if joint.axis[2] > 0 else (joint.upper, joint.lower)
            boxes = _boxes(model, _below(model, joint.child), Pose())
            top = float(boxes[:, 5].max()) if len(boxes) else model.links[joint.child].pose.position[2]
            geared = any(each.mimic for each in model.joints)
            return Lifter(joint.child, column, lowered, raised, top + lowered * joint.axis[2], joint.axis[2], geared)
    return None


def _arm(model: Model, link: int) -> Arm:
    chain, pose = Chain(model, link), model.links[link].pose
    at_zero = [0.0] * len(model.movable_joints)
    aims = len(chain.columns) >= _JOINTS_TO_AIM and chain.solve(model, at_zero, Goal(None, axis=DOWN)) is not None
    if aims:
        overhang = _boxes(model, _below(model, chain.joints[-1].child), pose)[:, 5].max(initial=0.0)
    else:
        corners = np.abs(_boxes(model, _below(model, link), pose)).reshape(-1, 2, 3).max(axis=1)
        overhang = np.linalg.norm(corners, axis=1).max(initial=0.0)
    return Arm(link, chain, aims, float(overhang), math.hypot(*chain.joints[0].origin[:2]) + chain.length)


def _find(model: Model, link: int | None) -> Gripper:
    lifter = _lifter(model)
    if link is None:
        tool = next((index for index, each in enumerate(model.links) if each.name == TOOL), -1)
        return gripper_of(model, tool) if tool >= 0 and joints_above(model, tool) else lifter or _deck(model, -1)
    if link < 0 or not (chain := joints_above(model, link)):
        return _deck(model, link)
    if lifter and [joint.name for joint in chain] == [LIFT]:
        return lifter
    return _arm(model, link)


def gripper_of(model: Model, link: int | None) -> Gripper:
    """What holds things by a link, or for -1 by the robot's own frame. With None, what the robot uses by itself."""
    if (grippers := _known.get(model)) is None:
        grippers = _known[model] = {}
    if link not in grippers:
        grippers[link] = _find(model, link)
    return grippers[link]
