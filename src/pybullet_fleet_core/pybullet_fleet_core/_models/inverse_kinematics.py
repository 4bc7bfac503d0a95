"""Inverse kinematics by damped least squares, within the joint limits, from many fixed starts at once."""

import math
from dataclasses import dataclass

import numpy as np

from ..geometry import Floats, quat_from_matrix, quat_to_matrix, quat_to_rotvec
from .description import Joint, Model, Vector
from .kinematics import follow_mimics

POSITION_TOLERANCE, ANGLE_TOLERANCE = 1e-4, 1e-3
"""In metres and radians. They forgive the rounding of a pose that an arm with few joints can only just take."""
_SETTLED = 1e-9
_STARTS, _ROUNDS, _ITERATIONS = 32, 3, 80
_NEARBY = 1.0
"""A solution that turns no joint by more than this is taken without looking for others."""
_TURN_WEIGHT = 0.3
"""Metres of error that count as much as one radian."""


@dataclass(frozen=True)
class Goal:
    """What a link is to do, in its model's frame."""

    position: Floats | None
    point: Vector = (0.0, 0.0, 0.0)
    """What has to be at `position`, in the link's frame."""
    orientation: Floats | None = None
    axis: Floats | None = None
    """Where the link's z axis has to point, if not all of its orientation is given."""


def joints_above(model: Model, link: int) -> list[Joint]:
    """The movable joints between the model's frame and a link, from the top down."""
    chain = []
    for joint in reversed(model.joints):
        if joint.child == link:
            link = joint.parent
            chain += [joint] if joint.kind != "fixed" else []
    return chain[::-1]


class Chain:
    """The joints that move one link."""

    def __init__(self, model: Model, link: int) -> None:
        self.joints = joints_above(model, link)
        movable = model.movable_joints
        index = {joint.name: column for column, joint in enumerate(movable)}
        leaders = [joint.mimic or (joint.name, 1.0, 0.0) for joint in self.joints]
        self.columns = sorted({index[name] for name, _, _ in leaders})
        """Of the model's movable joints, those that are solved for."""
        self._gears = np.zeros((len(self.joints), len(self.columns)))
        for row, (name, multiplier, _) in enumerate(leaders):
            self._gears[row, self.columns.index(index[name])] = multiplier
        self._offsets = np.array([offset for _, _, offset in leaders])
        self._lower, self._upper = np.array([(movable[at].lower, movable[at].upper) for at in self.columns]).T
        self._limits = self._lower, self._upper
        self._crosses = [np.cross(np.eye(3), joint.axis) for joint in self.joints]
        pose = model.links[link].pose
        self._rest = np.array(pose.position), quat_to_matrix(pose.orientation)
        points = [*(joint.origin for joint in self.joints), pose.position]
        slides = sum(max(-joint.lower, joint.upper) for joint in self.joints if joint.kind == "prismatic")
        self.length: float = sum(map(math.dist, points, points[1:])) + slides
        """The link is never farther than this from the first joint's origin."""

    def _linearise(self, values: Floats, goal: Goal) -> tuple[Floats, Floats]:
        """For each row of joint values, the error (n, 6) and its Jacobian (n, 6, columns)."""
        count = len(values)
        turn, shift = np.tile(np.eye(3), (count, 1, 1)), np.zeros((count, 3))
        axes, origins = np.zeros((2, count, len(self.joints), 3))
        angles = (values @ self._gears.T + self._offsets).T
        for at, (joint, cross, angle) in enumerate(zip(self.joints, self._crosses, angles, strict=True)):
            axes[:, at], origins[:, at] = turn @ joint.axis, shift + turn @ joint.origin
            if joint.kind == "prismatic":
                shift = shift + axes[:, at] * angle[:, None]
            else:
                sin, cos = np.sin(angle)[:, None, None], np.cos(angle)[:, None, None]
                turn = turn @ (np.eye(3) + sin * cross + (1 - cos) * (cross @ cross))
                shift = origins[:, at] - turn @ joint.origin
        rotation = turn @ self._rest[1]
        point = shift + turn @ self._rest[0] + rotation @ goal.point
        turning = np.array([joint.kind != "prismatic" for joint in self.joints])[:, None]
        spins = axes * turning

        error, jacobian = np.zeros((count, 6)), np.zeros((count, len(self.joints), 6))
        if goal.position is not None:
            error[:, :3] = goal.position - point
            jacobian[..., :3] = np.where(turning, np.cross(axes, point[:, None] - origins), axes)
        if goal.orientation is not None:
            error[:, 3:] = quat_to_rotvec(quat_from_matrix(quat_to_matrix(goal.orientation) @ rotation.swapaxes(1, 2)))
            jacobian[..., 3:] = spins
        elif goal.axis is not None:
            error[:, 3:], jacobian[..., 3:] = goal.axis - rotation[..., 2], np.cross(spins, rotation[:, None, :, 2])
        error[:, 3:] *= _TURN_WEIGHT
        jacobian[..., 3:] *= _TURN_WEIGHT
        return error, jacobian.swapaxes(1, 2) @ self._gears

    def _descend(self, values: Floats, goal: Goal) -> Floats:
        """The solutions that the starts lead to, shape (found, columns)."""
        values, going = values.copy(), np.arange(len(values))
        for _ in range(_ITERATIONS):
            now = values[going]
            error, jacobian = self._linearise(now, goal)
            pull = (error[:, None] @ jacobian)[:, 0]
            # A joint that presses against its limit is left out, so that the others make up for it.
            free = ~(((now <= self._lower) & (pull < 0)) | ((now >= self._upper) & (pull > 0)))
            jacobian *= free[:, None]
            # Damping by the error keeps steps short far off and near singular poses, and costs nothing at the end.
            damping = (error**2).sum(axis=1)[:, None, None] / 2 + 1e-10
            normal = jacobian.swapaxes(1, 2) @ jacobian + damping * np.eye(len(self.columns))
            values[going] = np.clip(now + np.linalg.solve(normal, (pull * free)[..., None])[..., 0], *self._limits)
            going = going[np.abs(values[going] - now).max(axis=1) > _SETTLED]
            if not len(going):
                break
        off, askew = np.linalg.norm(self._linearise(values, goal)[0].reshape(-1, 2, 3), axis=2).T
        found: Floats = values[(off <= POSITION_TOLERANCE) & (askew <= ANGLE_TOLERANCE * _TURN_WEIGHT)]
        return found

    def solve(self, model: Model, start: list[float], goal: Goal) -> list[float] | None:
        """The positions of all the model's joints in the solution that is nearest to `start`, or None."""
        reach = self.length + math.hypot(*goal.point) + POSITION_TOLERANCE
        if goal.position is not None and math.dist(goal.position, self.joints[0].origin) > reach:
            return None
        here = np.clip(np.array(start)[self.columns], *self._limits)
        found = self._descend(here[None], goal)
        if not len(found) or np.abs(found - here).max() > _NEARBY:
            low, high = np.maximum(self._lower, here - 2 * np.pi), np.minimum(self._upper, here + 2 * np.pi)
            # The same starts every time, and none from the simulation's stream, whose draws are the user's.
            for starts in np.random.default_rng(0).uniform(low, high, (_ROUNDS, _STARTS, len(here))):
                if len(found := np.vstack([found, self._descend(starts, goal)])):
                    break
            else:
                return None
        movable = model.movable_joints
        unwound = here + (found - here + np.pi) % (2 * np.pi) - np.pi
        turns = np.array([movable[at].kind != "prismatic" for at in self.columns])
        geared = any(joint.mimic for joint in self.joints)
        found = np.where(turns & (not geared) & (unwound >= self._lower) & (unwound <= self._upper), unwound, found)
        positions = np.array([start])
        positions[0, self.columns] = found[np.argmin(((found - here) ** 2).sum(axis=1))]
        solution: list[float] = follow_mimics(model, positions)[0].tolist()
        return solution
