"""Taking hold of things, and letting go of them."""

import math

import numpy as np

from ..._backends.scene import Scene
from ..._models.description import Vector
from ..._state.state import State
from ..._state.table import NO_DRIVE, STATIC
from ...errors import ErrorCode
from . import belts
from .bulk import Bulk, bulk_of, foot_of
from .grippers import Deck, Lifter, gripper_of
from .handler import Failure

DECK_REACH = 1.0
LIFTER_REACH = 0.15
RESTING = 0.05
"""What is this close above something else stands on it."""


def cargo_of(state: State, robot: int) -> list[int]:
    rows: list[int] = (state.table.carrier == robot).nonzero()[0].tolist()
    return rows


def why_fixed(state: State, row: int) -> str:
    """What keeps an object from ever being carried, or an empty string."""
    table, site = state.table, state.site
    if table.drive.item(row) != NO_DRIVE:
        return "a robot"
    if table.collision_mode.item(row) == STATIC:
        return "static"
    return "equipment" if row in site.workcells or (table.zone_exempt.item(row) and row in site.fixture_rows()) else ""


def holder_of(state: State, item: int) -> int:
    """The robot or the ingestor that has an item, or -1. A lift does not count."""
    if (robot := state.robot_carrying(item)) >= 0:
        return robot
    return next((row for row in state.site.holding if state.site.workcells[row].item == item), -1)


def attach(scene: Scene, item: int, robot: int, link: int) -> None:
    scene.state.table.carrier[item], scene.state.table.grip[item] = robot, link
    scene.wake(item)


def let_go(scene: Scene, item: int) -> None:
    table = scene.state.table
    if table.carrier[item] < 0:
        return
    # In a lift that is under way it is now the lift's load, or it would miss this step of the trip.
    table.carrier[item], table.grip[item] = table.carrier[table.carrier[item]], -1
    # The sum of a lift's steps is off in its last digits, and would drift over thousands of trips.
    table.position[item, 2] = round(table.position.item(item, 2), 9) + 0.0
    scene.wake(item)


def move_to(scene: Scene, item: int, pose: list[float]) -> None:
    """Put an item at a position, and at the orientation that follows it, if one does."""
    orientation = pose[3:] or scene.state.table.orientation[item].tolist()
    scene.teleport(np.array([item]), np.array([pose[:3]]), np.array([orientation]))


def require_near(state: State, robot: int, point: Vector, reach: float, what: str) -> None:
    """Fail unless `point` is within `reach` of a robot as seen from above, and on its level."""
    x, y, z = state.table.position[robot].tolist()
    away, above, name = math.hypot(point[0] - x, point[1] - y), abs(point[2] - z), state.names[robot]
    if away > reach + 1e-9:
        raise Failure(ErrorCode.OUT_OF_REACH, f"{what} is {away:.3g} m from {name!r}, which reaches {reach:g} m.")
    if above > max(reach, 2 * DECK_REACH):
        raise Failure(ErrorCode.OUT_OF_REACH, f"{what} is {above:.3g} m above or below {name!r}.")


def stacked_on(state: State, base: int, bulk: Bulk) -> list[int]:
    """The loose objects that stand on or in another, or on those, from the bottom up."""
    table, (x, y, floor), radius = state.table, foot_of(state, base, bulk.foot), bulk.radius
    near = (np.abs(table.position[:, 0] - x) <= radius).nonzero()[0]
    near = near[np.abs(table.position[near, 1] - y) <= radius]
    found = []
    for row in near.tolist():
        if row == base or table.model.item(row) < 0 or why_fixed(state, row) or row in state.handling.riding:
            continue
        own, yaw = bulk_of(state, row), table.yaw.item(base)
        at, cos, sin = foot_of(state, row, own.foot), math.cos(yaw), math.sin(yaw)
        along, across = (at[0] - x) * cos + (at[1] - y) * sin, (at[1] - y) * cos - (at[0] - x) * sin
        if abs(along) <= bulk.half[0] and abs(across) <= bulk.half[1] and holder_of(state, row) < 0:
            found.append((at[2], row, own.height))
    stack, top = [], floor + bulk.height
    for low, row, height in sorted(found):
        if floor + bulk.underside - bulk.foot[2] < low <= top + RESTING:
            stack.append(row)
            top = max(top, low + height)
    return stack


def on_deck(state: State, robot: int, link: int) -> list[int]:
    """What is stacked on a deck, from the bottom up."""
    rows = [row for row in cargo_of(state, robot) if state.table.grip[row] == link]
    return sorted(rows, key=lambda row: foot_of(state, row, bulk_of(state, row).foot)[2])


def load(scene: Scene, robot: int, deck: Deck, item: int) -> None:
    """Put an item on a deck, or on top of what is there. It keeps its orientation."""
    state = scene.state
    yaw, (ahead, left, up), (x, y, z) = state.table.yaw.item(robot), deck.top, state.table.position[robot].tolist()
    x, y = x + ahead * math.cos(yaw) - left * math.sin(yaw), y + ahead * math.sin(yaw) + left * math.cos(yaw)
    z += up
    for other in on_deck(state, robot, deck.link)[-1:]:
        z = foot_of(state, other, (bulk := bulk_of(state, other)).foot)[2] + bulk.height
    foot = bulk_of(state, item).foot
    move_to(scene, item, [x - foot[0], y - foot[1], z - foot[2]])
    attach(scene, item, robot, deck.link)
    belts.leave(state, item)


def unload(scene: Scene, robot: int, item: int) -> None:
    """Let go of an item on a deck. What was on top of it sinks into its place."""
    state = scene.state
    stack, height = on_deck(state, robot, state.table.grip.item(item)), bulk_of(state, item).height
    for other in stack[stack.index(item) + 1 :]:
        state.table.position[other, 2] -= height
        scene.wake(other)
    let_go(scene, item)


def abandon(scene: Scene, robot: int) -> None:
    """A robot is about to be removed. A lifter's load is set down, so that another lifter can take it."""
    state, table = scene.state, scene.state.table
    for item in cargo_of(state, robot):
        if isinstance(lifter := gripper_of(state.model_of(robot), table.grip.item(item)), Lifter):
            height = (state.joints.of(robot).item(lifter.column, 0) - lifter.lowered) * lifter.rise
            table.position[item, 2] = round(table.position.item(item, 2) - height, 9) + 0.0
        table.grip[item] = -1
