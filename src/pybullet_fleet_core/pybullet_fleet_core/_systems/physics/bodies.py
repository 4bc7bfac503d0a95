"""Which objects are dynamic."""

import numpy as np

from ..._models.wheels import wheels_of
from ..._state.physics import Body, Guide
from ..._state.state import State
from ..._state.table import NO_DRIVE, Ints

DEFAULT_MASS = 1.0
"""Of a dynamic object whose model gives none."""


def is_mobile(state: State, row: int) -> bool:
    """Whether it has a drive to follow a guide with."""
    return state.table.drive.item(row) != NO_DRIVE and not state.model_of(row).is_anchored


def wheel_columns(state: State, row: int) -> list[int]:
    """The joints that turn as the body drives. The guide's stay as they are."""
    return [wheel.column for wheel in wheels_of(state.model_of(row))] if is_mobile(state, row) else []


def free_rows(state: State) -> Ints:
    """A dynamic object counts as kinematic while a kinematic robot, a conveyor's queue or an ingestor has it."""
    bodies, cells = state.physics.bodies, state.site.workcells
    held = {row: holder for row in carried_rows(state) if (holder := state.robot_carrying(row)) >= 0}
    taken = {*state.handling.riding, *(cells[cell].item for cell in state.site.holding)} - held.keys()
    taken.update(row for row, holder in held.items() if holder not in bodies)
    return np.array(sorted(bodies.keys() - taken), dtype=np.int64)


def carried_rows(state: State) -> list[int]:
    rows: list[int] = np.flatnonzero(state.table.carrier >= 0).tolist()
    return rows


def release(state: State) -> None:
    """Take note of the cargo that no dynamic robot holds any more."""
    bodies = state.physics.bodies
    for row in [row for row, body in bodies.items() if body.grasp or body.borrowed]:
        if state.robot_carrying(row) not in bodies:
            bodies[row].grasp = []
            if bodies[row].borrowed:
                make_kinematic(state, row)


def make_dynamic(state: State, row: int, *, borrowed: bool = False) -> None:
    table, joints = state.table, state.joints.of(row)[:, 0].tolist()
    body = state.physics.bodies[row] = Body((0.0, 0.0, table.yaw_rate.item(row)), [0.0] * len(joints))
    body.borrowed = borrowed
    if not borrowed:
        table.mass[row] = table.mass.item(row) or DEFAULT_MASS
    if joints or table.drive.item(row) != NO_DRIVE:
        (x, y, _), (east, north, _) = table.position[row].tolist(), table.velocity[row].tolist()
        body.guide = Guide(x, y, table.yaw.item(row), (east, north, 0.0), table.yaw_rate.item(row), joints)
    if table.drive.item(row) != NO_DRIVE:
        body.flies, table.grounded[row] = not table.grounded.item(row), True


def make_kinematic(state: State, row: int) -> None:
    """It stands as it is. A robot goes on at its guide's velocity."""
    table, body = state.table, state.physics.bodies.pop(row)
    if (guide := body.guide) is not None:
        for column in wheel_columns(state, row):
            state.joints.of(row)[column] = guide.joints[column]
    if body.flies:
        table.grounded[row] = False
    table.velocity[row], table.yaw_rate[row] = (guide.velocity, guide.yaw_rate) if guide else (0.0, 0.0)


def displaced(state: State, rows: Ints) -> None:
    """Take note that `rows` were teleported, and are at rest."""
    bodies, table = state.physics.bodies, state.table
    if not bodies:
        return
    moved = set(rows.tolist())
    for row, body in bodies.items():
        if row not in moved and not (body.grasp and table.carrier.item(row) in moved):
            continue
        table.velocity[row] = 0.0
        body.spin, body.joint_speeds, body.rested = (0.0, 0.0, 0.0), [0.0] * len(body.joint_speeds), 0
        if body.guide is not None:
            x, y, _ = table.position[row].tolist()
            body.guide = Guide(x, y, table.yaw.item(row), joints=body.guide.joints)


def joints_placed(state: State, row: int, columns: list[int]) -> None:
    """Take note that some joints were put at new positions, and are at rest."""
    if (body := state.physics.bodies.get(row)) is not None and body.guide is not None:
        positions, body.rested = state.joints.of(row)[:, 0].tolist(), 0
        mimics = [index for index, joint in enumerate(state.model_of(row).movable_joints) if joint.mimic]
        for column in (*columns, *mimics):
            body.guide.joints[column], body.joint_speeds[column] = positions[column], 0.0


def forget(state: State, rows: Ints) -> None:
    """Drop all that refers to objects that are about to be removed."""
    physics = state.physics
    if physics.engine:
        gone = set(rows.tolist())
        for row in gone:
            physics.bodies.pop(row, None)
            physics.frictions.pop(row, None)
        physics.contacts = [each for each in physics.contacts if gone.isdisjoint((each.first, each.second))]
