"""The commands that move objects. Each checks its whole batch, and only then changes anything."""

from collections.abc import Mapping, Sequence

import numpy as np

from .._models.kinematics import follow_mimics
from .._state.actions import ActionRecord, ActionStatus, GoTo, Move
from .._state.state import State
from .._state.table import (
    COLLISION_MODES,
    DIFFERENTIAL,
    FOLLOW_TWIST,
    IDLE,
    NEVER,
    NO_DRIVE,
    STATIC,
    Flags,
    Ints,
)
from .._systems import actions, handling, site
from .._systems.handling import handler, holding, joints
from .._systems.handling.bulk import pose_of
from .._systems.handling.reaching import link_pose
from .._systems.physics import bodies
from .._systems.site import levels, slotcars
from .._systems.traffic import joining, reservations, trips
from ..errors import ErrorCode, UnsupportedError
from ..geometry import Floats, quat_conjugate, quat_multiply, quat_rotate_vector
from . import checks
from .engine import Engine
from .physics_checks import require_buildable, require_meetable, require_physics, warn_if_buried, warn_of_footing

_ANCHORED = "is bolted down, so it does not drive"


def _refuse(state: State, rows: Ints, refused: Flags, why: str) -> None:
    if refused.any():
        raise UnsupportedError(f"{state.names[rows[np.argmax(refused)]]!r} {why}.")


def require_robots(state: State, rows: Ints) -> None:
    _refuse(state, rows, ~state.is_robot(rows), "is not a robot, so it takes no motion commands")


def require_mobile(state: State, rows: Ints) -> None:
    anchored = [key for key, model in state.models.items() if model.is_anchored]
    _refuse(state, rows, np.isin(state.table.model[rows], anchored), _ANCHORED)


def require_uncontrolled(state: State, rows: Ints) -> None:
    for name, system in state.systems.items():
        _refuse(state, rows, np.isin(rows, system.rows), f"is driven by the controller {name!r}. Remove that first")


def set_poses(engine: Engine, rows: Ints, poses: checks.Poses) -> None:
    """Teleport objects. They are at rest afterwards, and a running move goes on from the new place."""
    state = engine.state
    positions, orientations = checks.poses("poses", poses, len(rows))
    if state.physics.bodies and state.physics.ground is not None:
        for index in np.flatnonzero(positions[:, 2] < state.physics.ground).tolist():
            if (row := rows.item(index)) in state.physics.bodies:
                warn_if_buried(state, state.model_of(row), positions.item(index, 2))
    levels.remember(state, rows[positions[:, 2] != state.table.position[rows, 2]])
    state.table.carrier[rows] = -1
    _take_cargo_along(engine, rows, positions, orientations)
    engine.backend.set_positions_batch(rows, positions, orientations)
    state.table.velocity[rows] = state.table.yaw_rate[rows] = 0.0
    bodies.displaced(state, rows)
    trips.displaced(state, rows)
    actions.displaced(engine.backend.scene, rows)
    handling.displaced(engine.backend.scene, rows)
    site.displaced(state, rows)
    if "teleported" in state.events.watched:
        state.emit("teleported", tuple(state.names[row] for row in rows.tolist()))


def _take_cargo_along(engine: Engine, rows: Ints, positions: Floats, orientations: Floats) -> None:
    table = engine.state.table
    carried = np.flatnonzero(table.carrier >= 0)
    if not len(carried):
        return
    which, index = np.nonzero((table.carrier[carried, None] == rows) & (table.drive[rows] != NO_DRIVE))
    cargo, carriers = carried[which], rows[index]
    turn = quat_multiply(orientations[index], quat_conjugate(table.orientation[carriers]))
    offsets = quat_rotate_vector(turn, table.position[cargo] - table.position[carriers])
    engine.backend.set_positions_batch(cargo, positions[index] + offsets, quat_multiply(turn, table.orientation[cargo]))


def add_records(state: State, rows: Ints, batch: Sequence[ActionRecord], preempt: bool) -> None:
    """Queue one action on each of `rows`, after ending the robot's other actions if `preempt` is set."""
    require_robots(state, rows)
    require_uncontrolled(state, rows)
    preempt = checks.flag("preempt", preempt)
    pairs = list(zip(rows.tolist(), batch, strict=True))
    for row, action in pairs:
        if isinstance(action, Move | GoTo) and state.model_of(row).is_anchored:
            raise UnsupportedError(f"{state.names[row]!r} {_ANCHORED}.")
        actions.RUNNERS[type(action)].check(state, row, action)
    slotcars.override(state, rows)
    for row in rows.tolist() if preempt else ():
        actions.end_all(state, row, ActionStatus.CANCELED, ErrorCode.PREEMPTED, "A newer action replaced it.")
    for row, action in pairs:
        actions.enqueue(state, row, action)


def set_velocities(state: State, rows: Ints, twists: object, timeout: float | None) -> None:
    """Drive robots by rows of x, y and z speed in their own frame and yaw rate. It ends their actions."""
    require_robots(state, rows)
    drive_at(state, rows, twists, timeout)


def drive_at(state: State, rows: Ints, twists: object, timeout: float | None) -> None:
    """`set_velocities` for anything that has a drive."""
    table = state.table
    values = checks.array("velocities", twists, (len(rows), 4))
    ticks = state.ticks(checks.timeout("timeout", timeout))
    _refuse(state, rows, table.collision_mode[rows] == STATIC, "is static, so it does not move")
    if any(model.is_anchored for model in state.models.values()):
        require_mobile(state, rows[values.any(axis=1)])
    _refuse(state, rows, (table.drive[rows] == DIFFERENTIAL) & (values[:, 1] != 0), "cannot move sideways")
    _refuse(state, rows, table.grounded[rows] & (values[:, 2] != 0), "is a ground robot and cannot move up or down")
    for row in sorted(state.queues.keys() & rows.tolist()) if state.queues else ():
        actions.end_all(state, row, ActionStatus.CANCELED, ErrorCode.PREEMPTED, "A velocity command replaced it.")
    slotcars.override(state, rows)
    joining.cast_off(state, rows)
    table.control[rows] = FOLLOW_TWIST
    table.twist[rows] = values
    table.twist_deadline[rows] = min(state.tick + ticks, NEVER)


def stop(state: State, rows: Ints) -> None:
    """Cancel the robots' actions and velocity commands. They brake within their limits."""
    require_robots(state, rows)
    for row in rows.tolist():
        actions.end_all(state, row, ActionStatus.CANCELED, ErrorCode.CANCELED, "The robot was told to stop.")
        if row in state.traffic.riders:
            reservations.cut_short(state, row)
    slotcars.override(state, rows)
    state.site.overridden.difference_update(rows.tolist())
    state.table.control[rows] = IDLE


def set_joints(engine: Engine, row: int, values: Mapping[str, float], *, at_once: bool) -> None:
    """Give joints new targets, and with `at_once` put them there. It ends an action that has charge of them."""
    state, scene = engine.state, engine.backend.scene
    given = checks.joint_values(values)
    if not at_once and state.table.collision_mode[row] == STATIC:
        raise UnsupportedError(f"{state.names[row]!r} is static, so its joints do not move.")
    columns = [joints.check_joint(state, row, name, [value]) for name, value in given.items()]
    handler.preempt(state, row)
    site.hand_over(scene, row)
    changed = state.joints.of(row).copy()
    changed[columns, 0 if at_once else 1 :] = np.reshape(list(given.values()), (-1, 1))
    gripped = np.flatnonzero((state.table.carrier == row) & (state.table.grip >= 0)).tolist() if at_once else []
    grasps = [link_pose(state, row, state.table.grip[item]).inverse() * pose_of(state, item) for item in gripped]
    state.joints.of(row)[:] = follow_mimics(state.model_of(row), changed.T).T
    scene.joints_changed(row, moved=at_once)
    if at_once:
        bodies.joints_placed(state, row, columns)
        state.emit("teleported", (state.names[row],))
    for item, grasp in zip(gripped, grasps, strict=True):
        pose = link_pose(state, row, state.table.grip[item]) * grasp
        holding.move_to(scene, item, [*pose.position, *pose.orientation])


def set_dynamic(engine: Engine, row: int, dynamic: bool) -> None:
    state, rows, body = engine.state, np.array([row]), engine.state.physics.bodies.get(row)
    if checks.flag("dynamic", dynamic) == (body is not None and not body.borrowed):
        return
    require_physics(state, "A dynamic object")
    if state.table.collision_mode[row] == STATIC:
        raise UnsupportedError(f"{state.names[row]!r} is static. Set its collision_mode to '3d' first.")
    if row in state.site.workcells or row in state.site.fixture_rows():
        raise UnsupportedError(f"{state.names[row]!r} is equipment, which moves by its own rules and is never dynamic.")
    if dynamic and joints.commands_wheels(state, row):
        raise UnsupportedError(f"{state.names[row]!r} has a command for its wheels' joints. Let that end first.")
    if dynamic:
        require_buildable(state, state.model_of(row), state.names[row])
        warn_if_buried(state, state.model_of(row), state.table.position.item(row, 2))
        warn_of_footing(state.model_of(row), state.table.drive.item(row))
        bodies.make_dynamic(state, row)
    else:
        bodies.make_kinematic(state, row)
        if state.joints.count[row]:
            engine.backend.scene.joints_changed(row, moved=True)
        engine.backend.scene.wake(row)
        trips.displaced(state, rows)


def set_collision_mode(engine: Engine, row: int, name: str) -> None:
    state = engine.state
    mode, rows = COLLISION_MODES.index(checks.choice("collision_mode", name, COLLISION_MODES)), np.array([row])
    if mode == STATIC:
        _refuse(state, rows, state.is_robot(rows), "is a robot, so it cannot be static")
        if row in state.physics.bodies:
            raise UnsupportedError(f"{state.names[row]!r} is dynamic, or on a dynamic robot, so it cannot be static.")
    elif row in state.handling.belts:
        raise UnsupportedError(f"{state.names[row]!r} is a conveyor, so it is always static.")
    require_meetable(state, state.model_of(row), state.names[row], mode)
    engine.backend.load_model(state.model_of(row), static=mode == STATIC)
    if mode == STATIC:
        state.joints.of(row)[:, 1] = state.joints.of(row)[:, 0]
        state.table.carrier[row], state.table.control[row] = -1, IDLE
        state.table.velocity[row] = state.table.yaw_rate[row] = 0.0
    state.set_collision_mode(rows, mode)
    if mode == STATIC and row not in state.handling.belts:
        handling.displaced(engine.backend.scene, rows)
    site.displaced(state, rows)
