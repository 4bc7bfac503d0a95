"""Giving objects that have just been placed the equipment that their description asks for."""

from collections.abc import Sequence

import numpy as np

from ..._models.description import Drive, Placement
from ..._models.equipment import SlotcarSettings
from ..._state.site import DoorRecord, DoorState, LiftMotion, LiftRecord, WorkcellRecord
from ..._state.state import State
from ..._state.table import FIXTURE, Ints
from . import gates, lifts, readings, workcells

READONLY_DRIVE = Drive("differential", max_speed=5.0, max_accel=2.0)
_GRAVITY = 9.81
_HOUR = 3600.0


def install_slotcars(state: State, rows: Ints, drive: Drive, settings: SlotcarSettings) -> None:
    table, capacity = state.table, settings.nominal_capacity * _HOUR
    brake = max(settings.max_drive_acceleration, drive.max_accel)
    table.slotcar[rows] = settings.stop_distance, settings.stop_radius, brake
    table.battery[rows] = (
        settings.nominal_voltage * capacity,
        settings.charging_current / capacity,
        settings.nominal_power,
        settings.friction_coefficient * settings.mass * _GRAVITY,
        settings.mass,
        settings.inertia,
        max(settings.max_turn_acceleration, drive.max_angular_accel),
    )
    table.charge[rows] = 1.0


def install(state: State, placements: Sequence[Placement]) -> None:
    """Doors close and lifts go to their initial floor, unless the placement says where their joints are."""
    site, table = state.site, state.table
    placed = [(state.rows[placement.name], placement) for placement in placements]
    for row, placement in placed:
        if placement.is_readonly:
            site.readonly.add(row)
        if placement.device in ("dispenser", "ingestor"):
            site.workcells[row] = WorkcellRecord(placement.device)
        if placement.doors or placement.lift:
            table.role[row], table.zone_exempt[row] = FIXTURE, True
            gates.forget(state)
        for plan in placement.doors:
            door = site.doors[plan.name] = DoorRecord(row, plan, [0.0] * len(plan.leaves))
            door.announced = readings.door_state(state, door)
            if door.announced != DoorState.CLOSED and not placement.joint_positions:
                site.working_doors.add(plan.name)
    for row, placement in placed:
        if placement.lift:
            lift = site.lifts[row] = LiftRecord(placement.lift, placement.lift.initial_floor)
            lift.serving = not placement.joint_positions and lifts.report(state, row).motion != LiftMotion.STOPPED
            lift.announced = lifts.report(state, row)
            if lift.serving:
                site.working_lifts.add(row)
    if any(placement.device == "ingestor" for placement in placements):
        for row in np.flatnonzero(workcells.loose_items(state)).tolist():
            site.homes.setdefault(row, workcells.pose_of(state, row))
