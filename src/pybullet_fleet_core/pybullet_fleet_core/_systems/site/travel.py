"""Joints that a door or a lift moves itself."""

import math

from ..._backends.scene import Scene
from ..._models.equipment import Travel
from ..._models.kinematics import follow_mimics
from ..._state.table import FIXTURE, STATIC


def approach(position: float, speed: float, goal: float, travel: Travel, dt: float) -> tuple[float, float]:
    """The position and the signed speed after one step toward `goal`. What moves away from its goal brakes first.

    This is a drive's profile, in plain floats: for one or two joints NumPy's overhead would be most of the cost.
    """
    sign = math.copysign(1.0, speed or goal - position)
    left, pace = max(sign * (goal - position), 0.0), abs(speed)
    accel = min(max(pace * pace / max(2 * left, 1e-200), travel.accel), travel.brake)
    change = accel * dt
    stoppable = math.sqrt(change * change / 4 + 2 * accel * max(left - pace * dt / 2, 0.0)) - change / 2
    after = max(min(stoppable, travel.speed, pace + change), pace - change)
    if after > change * 1e-9:
        return position + sign * (pace + after) / 2 * dt, sign * after
    position += sign * min(max(left, pace * pace / (2 * accel)), pace * dt / 2)
    # From rest, a stretch that is too short to gain any speed on would otherwise never be covered.
    return goal if abs(goal - position) <= max(1e-9, 2e-9 * change * dt) else position, 0.0


def drives_itself(scene: Scene, row: int) -> bool:
    """False while the user moves the joints, and for an object that is static."""
    table = scene.state.table
    return bool(table.role[row] == FIXTURE and table.collision_mode[row] != STATIC)


def take_joints(scene: Scene, row: int) -> None:
    """Let a door or a lift drive itself again."""
    if scene.state.table.role[row] != FIXTURE:
        scene.state.table.role[row] = FIXTURE
        scene.wake(row)
        hold_joints(scene, row)


def move_joint(scene: Scene, row: int, joint: int, position: float) -> None:
    """Have a joint get to `position` in this step."""
    own = scene.state.joints.of(row)
    if own.item(joint, 0) != position:
        own[joint, 1] = position
        model = scene.state.model_of(row)
        if any(other.mimic for other in model.movable_joints):
            own[:, 1] = follow_mimics(model, own[None, :, 1])[0]
        scene.joints_changed(row, moved=False)


def hold_joints(scene: Scene, row: int) -> bool:
    """Give up what the joints have not reached, and tell whether there was any such."""
    own = scene.state.joints.of(row)
    if short := any(position != target for position, target in own.tolist()):
        own[:, 1] = own[:, 0]
    scene.bending.discard(row)
    return short
