"""Open-RMF's battery model, with the load added."""

import numpy as np

from ..._state.ragged import spread
from ..._state.table import SLOTCAR, Flags
from ...geometry import Floats
from ..constants import CHARGER_HEIGHT, CHARGER_REACH, STATIONARY
from ..scene import Scene
from .arrays import norm


def _near_chargers(chargers: Floats, positions: Floats) -> Flags:
    """Whether each position is at one of `chargers`, which are sorted by x."""
    first, last = (chargers[:, 0].searchsorted(positions[:, 0] + side) for side in (-CHARGER_REACH, CHARGER_REACH))
    charger, position = spread(first, last - first)
    x, y, z = (chargers[charger] - positions[position]).T
    near = np.zeros(len(positions), dtype=np.bool_)
    near[position[(np.hypot(x, y) < CHARGER_REACH) & (np.abs(z) <= CHARGER_HEIGHT)]] = True
    return near


def update_batteries(scene: Scene) -> None:
    """Drain or charge every battery for the step that has just been applied."""
    table, rows, dt = scene.state.table, scene.powered, scene.state.settings.timestep
    energy, charge_rate, power, resistance, mass, inertia, angular_accel = table.battery[rows].T
    now, before = np.column_stack([norm(table.velocity[rows]), np.abs(table.yaw_rate[rows])]), table.last_speeds[rows]
    speed, rate = (now + before).T / 2
    accel, spin_up = np.minimum(np.abs(now - before).T / dt, [table.slotcar[rows, 2], angular_accel])
    carried = np.flatnonzero(table.carrier >= 0)
    load = np.bincount(table.carrier[carried], table.mass[carried], len(table.mass))[rows]
    load = load * (table.role[rows] != SLOTCAR)
    resistance = resistance * (1 + load / np.where(mass > 0, mass, np.inf))
    used = (power + (resistance + (mass + load) * accel) * speed + inertia * spin_up * rate) * dt / energy
    gained = charge_rate * dt * (now < STATIONARY).all(axis=1)
    change = np.where(_near_chargers(scene.chargers, table.position[rows]), gained, -used)
    table.charge[rows], table.last_speeds[rows] = np.clip(table.charge[rows] + change, 0.0, 1.0), now
