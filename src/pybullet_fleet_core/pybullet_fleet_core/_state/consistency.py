"""The invariants that commands and steps keep, checked on a state that comes from outside."""

import itertools
import math

import numpy as np

from .._models.description import Model
from .actions import HUGE, ActionStatus, Move
from .handling_consistency import check_handling
from .site_consistency import check_site
from .state import State, pair_rows
from .table import COLUMNS, DIFFERENTIAL, FIXTURE, FOLLOW_PATH, FOLLOW_TWIST, FOR_LIFT, NEVER, NO_DRIVE, SLOTCAR, SOLID
from .traffic import Mode
from .traffic_consistency import check_traffic


def _require(holds: object, what: str) -> None:
    if not holds:
        raise ValueError(f"its {what} are inconsistent")


def _check_model(model: Model) -> None:
    links = len(model.links)
    _require(all(-1 <= joint.parent < links and 0 <= joint.child < links for joint in model.joints), "joints")
    for shape in (shape for link in model.links for shape in link.shapes):
        _require(all(0 <= extent < math.inf for extent in shape.size), "shapes")
        if shape.mesh is not None:
            faces, vertices = shape.mesh.faces, shape.mesh.vertices
            _require(np.isfinite(vertices).all() and ((faces >= 0) & (faces < len(vertices))).all(), "meshes")


def _check_actions(state: State) -> None:
    table, live = state.table, set(state.rows.values())
    _require(all(row in live and table.drive[row] != NO_DRIVE for row in state.queues), "actions")
    moving = set()
    for row, queue in state.queues.items():
        for action in queue:
            _require(action.is_sound() and live.issuperset(action.objects), "actions")
            if action is queue[0] and action.status is ActionStatus.RUNNING:
                _require(action.due == -1 or action.due > state.tick, "actions")
                moving.update([row] if isinstance(action, Move) else [])
            else:
                _require(
                    action.status is ActionStatus.PENDING and action.due < 0 and not action.awaits_joints, "actions"
                )
    on_path = (table.control == FOLLOW_PATH) & (table.role != SLOTCAR) & (table.drive != NO_DRIVE)
    riding = {row for row, rider in state.traffic.riders.items() if rider.mode == Mode.GOING}
    _require(moving == set(np.flatnonzero(on_path).tolist()) - riding, "actions")


def check_consistency(state: State) -> None:
    """Raise a `ValueError` unless `state` can be stepped."""
    settings, table, rows = state.settings, state.table, state.count
    _require(1 / HUGE < settings.timestep < HUGE and 0 <= settings.collision_margin < HUGE, "settings")
    _require(settings.collision_interval >= 1 and settings.blocked_timeout > 0, "settings")
    _require(settings.collision_response in ("stop", "report"), "settings")
    counters = (state.tick, state.next_action_id, state.collision_count, *state.name_counters.values())
    _require(all(type(counter) is int and 0 <= counter < NEVER for counter in counters), "counters")

    live = table.model[:rows] >= 0
    _require(all(type(name) is str for name in state.names), "names")
    _require(sorted(state.rows.values()) == np.flatnonzero(live).tolist(), "names")
    _require(sorted(state.vacant) == np.flatnonzero(~live).tolist(), "vacant rows")
    _require(sorted(state.model_users) == list(state.models) and len(state.model_keys) == len(state.models), "models")
    for key, model in state.models.items():
        _check_model(model)
        _require((state.joints.count[table.model == key] == len(model.movable_joints)).all(), "joints")

    numbers = [*(getattr(table, name) for name in COLUMNS), state.waypoints.data, state.joints.data]
    _require(all((np.abs(array) < HUGE).all() for array in numbers) and (table.limits > 1 / HUGE).all(), "numbers")
    for codes, low, high in (
        (table.drive, 0, DIFFERENTIAL),
        (table.control, 0, FOLLOW_TWIST),
        (table.collision_mode, 0, SOLID),
        (table.role, 0, FIXTURE),
        (table.blocker, -1, rows - 1),
        (table.carrier, -1, rows - 1),
        (table.short_for, -1, rows - 1),
        (table.joint_ticks, 0, NEVER),
        (table.waiting, 0, FOR_LIFT),
        (table.mass, 0, HUGE),
    ):
        _require(((codes >= low) & (codes <= high)).all(), "components")
    for row in np.flatnonzero(table.grip != -1).tolist():
        carrier = table.carrier[row]
        _require(carrier < 0 or (live[carrier] and 0 <= table.grip[row] < len(state.model_of(carrier).links)), "cargo")
    for keys in (state.contacts, state.gathered):
        _require(keys.dtype == np.int64 and (np.diff(keys) > 0).all(), "contacts")
        _require(all(live[side].all() for side in pair_rows(keys)), "contacts")

    _check_actions(state)
    for system in state.systems.values():
        _require(isinstance(system.state, dict) and (table.drive[system.rows] != NO_DRIVE).all(), "systems")
    for holds, what in itertools.chain(check_site(state), check_traffic(state), check_handling(state)):
        _require(holds, what)
