"""Forward kinematics, for many instances of one model at once."""

import numpy as np

from ..geometry import Floats, quat_from_rotvec, quat_multiply, quat_rotate_vector
from .description import Model


def follow_mimics(model: Model, positions: Floats) -> Floats:
    """A copy of `positions`, shape (n, movable joints), in which each mimic joint is where its leader puts it."""
    result = positions.copy()
    names = [joint.name for joint in model.movable_joints]
    for column, joint in enumerate(model.movable_joints):
        if joint.mimic is not None:
            leader, multiplier, offset = joint.mimic
            result[:, column] = positions[:, names.index(leader)] * multiplier + offset
    return result


def link_poses(model: Model, positions: Floats) -> tuple[Floats, Floats]:
    """Link positions (n, links, 3) and orientations (n, links, 4) in the model's frame.

    `positions` has shape (n, movable joints) and is taken as it is: see `follow_mimics`.
    """
    # How far each link is displaced from its pose at zero.
    shift = np.zeros((len(positions), len(model.links), 3))
    turn = np.zeros((len(positions), len(model.links), 4))
    turn[..., 3] = 1.0
    columns = iter(positions.T)
    for joint in model.joints:
        if joint.kind == "prismatic":
            shift[:, joint.child] = np.outer(next(columns), joint.axis)
        elif joint.kind != "fixed":
            turn[:, joint.child] = quat_from_rotvec(np.outer(next(columns), joint.axis))
            shift[:, joint.child] = joint.origin - quat_rotate_vector(turn[:, joint.child], joint.origin)
        if joint.parent >= 0:
            parent_turn = turn[:, joint.parent]
            shift[:, joint.child] = shift[:, joint.parent] + quat_rotate_vector(parent_turn, shift[:, joint.child])
            turn[:, joint.child] = quat_multiply(parent_turn, turn[:, joint.child])
    rest_position = np.reshape([link.pose.position for link in model.links], (-1, 3))
    rest_orientation = np.reshape([link.pose.orientation for link in model.links], (-1, 4))
    return shift + quat_rotate_vector(turn, rest_position), quat_multiply(turn, rest_orientation)
