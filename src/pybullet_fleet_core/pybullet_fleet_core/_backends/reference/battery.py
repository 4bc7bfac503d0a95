"""Open-RMF's battery model."""

import numpy as np

from ..constants import STATIONARY
from ..scene import Scene, near_chargers
from .arrays import norm


def update_batteries(scene: Scene) -> None:
    """Drain or charge every battery for the step that has just been applied."""
    table, rows, dt = scene.state.table, scene.powered, scene.state.settings.timestep
    energy, charge_rate, power, resistance, mass, inertia, angular_accel = table.battery[rows].T
    now, before = np.column_stack([norm(table.velocity[rows]), np.abs(table.yaw_rate[rows])]), table.last_speeds[rows]
    speed, rate = (now + before).T / 2
    accel, spin_up = np.minimum(np.abs(now - before).T / dt, [table.slotcar[rows, 2], angular_accel])
    used = (power + (resistance + mass * accel) * speed + inertia * spin_up * rate) * dt / energy
    gained = charge_rate * dt * (now < STATIONARY).all(axis=1)
    change = np.where(near_chargers(scene.chargers, table.position[rows]), gained, -used)
    table.charge[rows], table.last_speeds[rows] = np.clip(table.charge[rows] + change, 0.0, 1.0), now
