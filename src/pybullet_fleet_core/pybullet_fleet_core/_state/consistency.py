"""The invariants that commands and steps keep, checked on a state that comes from outside."""

import itertools
import math
from typing import Any
from weakref import WeakSet

import numpy as np
from numpy.typing import NDArray

from .._models.description import Model
from .actions import HUGE, ActionStatus, Move
from .columns import is_text
from .handling_consistency import check_handling
from .physics_consistency import check_physics
from .site_consistency import check_site
from .state import State, pair_rows
from .table import COLUMNS, DIFFERENTIAL, FIXTURE, FOLLOW_PATH, FOLLOW_TWIST, FOR_LIFT, NEVER, NO_DRIVE, SLOTCAR, SOLID
from .traffic import Mode
from .traffic_consistency import check_traffic

_sound_models: WeakSet[Model] = WeakSet()


def _require(holds: object, what: str) -> None:
    if not holds:
        raise ValueError(f"its {what} are inconsistent")


def _check_model(model: Model) -> None:
    if model in _sound_models:
        return
    links = len(model.links)
    _require(all(-1 <= joint.parent < links and 0 <= joint.child < links for joint in model.joints), "joints")
    for shape in (shape for link in model.links for shape in link.shapes):
        _require(all(0 <= extent < math.inf for extent in shape.size), "shapes")
        if shape.mesh is not None:
            faces, vertices = shape.mesh.faces, shape.mesh.vertices
            _require(np.isfinite(vertices).all() and ((faces >= 0) & (faces < len(vertices))).all(), "meshes")
    _sound_models.add(model)


def _is_modest(array: NDArray[Any]) -> bool:
    """Only floats can be too large. The least and the greatest are NaN if any is."""
    return array.dtype.kind != "f" or not array.size or bool(array.min() > -HUGE and array.max() < HUGE)


def _check_actions(state: State, live: set[int]) -> None:
    table = state.table
    _require(live.issuperset(state.queues) and (table.drive[list(state.queues)] != NO_DRIVE).all(), "actions")
    moving, running, going = set(), ActionStatus.RUNNING, Mode.GOING
    for row, queue in state.queues.items():
        for action in queue:
            if action is queue[0] and action.status is running:
                timely = action.due == -1 or action.due > state.tick
                if isinstance(action, Move):
                    moving.add(row)
            else:
                timely = action.status is ActionStatus.PENDING and action.due < 0 and not action.awaits_joints
            _require(timely and action.is_sound() and live.issuperset(action.objects), "actions")
    on_path = (table.control == FOLLOW_PATH) & (table.role != SLOTCAR) & (table.drive != NO_DRIVE)
    riding = {row for row, rider in state.traffic.riders.items() if rider.mode == going}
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
    _require(type(state.names) is list and is_text(state.names), "names")
    named = set(state.rows.values())
    _require(len(named) == live.sum() and named.isdisjoint(state.vacant), "names")
    _require(sorted(state.vacant) == np.flatnonzero(~live).tolist(), "vacant rows")
    _require(sorted(state.model_users) == list(state.models) and len(state.model_keys) == len(state.models), "models")
    for key, model in state.models.items():
        _check_model(model)
        _require((state.joints.count[table.model == key] == len(model.movable_joints)).all(), "joints")

    numbers = [*(getattr(table, name) for name in COLUMNS), state.waypoints.data, state.joints.data]
    _require(all(map(_is_modest, numbers)) and (table.limits > 1 / HUGE).all(), "numbers")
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
    held = (table.grip != -1) & (table.carrier >= 0)
    for key, grip in set(zip(table.model[table.carrier[held]].tolist(), table.grip[held].tolist(), strict=True)):
        _require(key >= 0 and 0 <= grip < len(state.models[key].links), "cargo")
    for keys in (state.contacts, state.gathered):
        _require(keys.dtype == np.int64 and (np.diff(keys) > 0).all(), "contacts")
        _require(all(live[side].all() for side in pair_rows(keys)), "contacts")

    _check_actions(state, named)
    for system in state.systems.values():
        _require(isinstance(system.state, dict) and (table.drive[system.rows] != NO_DRIVE).all(), "systems")
    checks = check_site(state, named), check_traffic(state), check_handling(state, named), check_physics(state, named)
    for holds, what in itertools.chain(*checks):
        _require(holds, what)
