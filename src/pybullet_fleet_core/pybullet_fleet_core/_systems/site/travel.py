"""Joints that a door or a lift moves itself."""

import numpy as np

from ..._backends.scene import Scene
from ..._backends.trapezoid import braking_for, progress
from ..._models.equipment import Travel
from ..._models.kinematics import follow_mimics
from ..._state.table import FIXTURE, STATIC
from ...geometry import Floats


def approach(positions: Floats, speeds: Floats, goals: Floats, travel: Travel, dt: float) -> tuple[Floats, Floats]:
    """The positions and signed speeds after one step toward `goals`. What moves away from its goal brakes first."""
    sign = np.sign(np.where(speeds != 0, speeds, goals - positions))
    left, pace = np.maximum(sign * (goals - positions), 0.0), np.abs(speeds)
    accel = braking_for(pace, left, np.float64(travel.accel), np.float64(travel.brake))  # type: ignore[arg-type]
    pace, stride = progress(pace, np.float64(travel.speed), left, accel, dt)  # type: ignore[arg-type]
    positions = positions + sign * stride
    return np.where((pace == 0) & (np.abs(goals - positions) < 1e-9), goals, positions), sign * pace + 0.0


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


def move_joints(scene: Scene, row: int, joints: list[int], positions: Floats) -> None:
    """Have joints get to `positions` in this step."""
    model, own = scene.state.model_of(row), scene.state.joints.of(row)
    if (own[joints, 0] != positions).any():
        own[joints, 1] = positions
        if any(joint.mimic for joint in model.movable_joints):
            own[:, 1] = follow_mimics(model, own[None, :, 1])[0]
        scene.joints_changed(row, moved=False)


def hold_joints(scene: Scene, row: int) -> bool:
    """Give up what the joints have not reached, and tell whether there was any such."""
    own = scene.state.joints.of(row)
    short = bool((own[:, 0] != own[:, 1]).any())
    own[:, 1] = own[:, 0]
    scene.bending.discard(row)
    return short
