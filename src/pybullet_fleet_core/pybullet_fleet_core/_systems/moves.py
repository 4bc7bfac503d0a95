"""The move action: straight legs through given points."""

from collections.abc import Sequence

import numpy as np

from .._backends.constants import ARRIVED, GAVE_UP, REACHED
from .._backends.scene import Scene
from .._models.proximity import SAME_LEVEL
from .._state.actions import ActionStatus, Move
from .._state.state import State
from .._state.table import FOLLOW_PATH, IDLE
from ..errors import ErrorCode, UnreachableGoalError
from ..geometry import Floats
from . import actions
from .paths import corners
from .traffic import joining


def _off_level(state: State, row: int, move: Move) -> str:
    """Why the robot cannot reach the move's height, or an empty string if it can."""
    if state.table.grounded[row]:
        height = float(state.table.position[row, 2])
        for _, _, z in move.path:
            if abs(z - height) > SAME_LEVEL:
                return (
                    f"{state.names[row]!r} is a ground robot at z={height:g} and cannot reach a waypoint at z={z:g}: "
                    f"the two may differ by at most {SAME_LEVEL} m."
                )
    return ""


def _legs(state: State, row: int, move: Move) -> Floats:
    table = state.table
    path, start, velocity = np.array(move.path), table.position[row], table.velocity[row]
    if table.grounded[row]:
        path[:, 2] = start[2]
    if len(path) == 1:
        return path
    legs = corners(start, path)
    speed = np.linalg.norm(velocity)
    if speed:
        ahead, first = velocity / speed, legs[0] - start
        if np.linalg.norm(first - ahead * max((first * ahead).sum(), 0.0)) > REACHED / 2:
            # It has to brake first, so the first leg begins where it comes to rest.
            return corners(start + ahead * speed**2 / (2 * table.limits[row, 1]), path)
    return legs


@actions.runs(Move)
class _Moving(actions.Runner[Move]):
    def check(self, state: State, row: int, action: Move) -> None:
        if reason := _off_level(state, row, action):
            raise UnreachableGoalError(reason)

    def start_all(self, scene: Scene, batch: Sequence[Move]) -> None:
        state, table = scene.state, scene.state.table
        for move in batch:
            self.displaced(scene, move)
        if not (moves := [move for move in batch if move.status is ActionStatus.RUNNING]):
            return
        rows = np.array([move.row for move in moves])
        joining.cast_off(state, rows)
        legs = [_legs(state, move.row, move) for move in moves]
        state.waypoints.assign(rows, np.array([len(leg) for leg in legs]), np.concatenate(legs))
        table.control[rows] = FOLLOW_PATH
        table.blocked_ticks[rows] = 0
        table.use_final_yaw[rows] = [move.final_yaw is not None for move in moves]
        table.final_yaw[rows] = [move.final_yaw or 0.0 for move in moves]
        table.speed_cap[rows] = np.minimum(table.limits[rows, 0], [move.max_speed or np.inf for move in moves])
        table.patience[rows] = [state.ticks(move.blocked_timeout or state.settings.blocked_timeout) for move in moves]
        gear = np.array([{None: 0, False: 1, True: -1}[move.reverse] for move in moves])
        table.gear[rows] = np.where((gear == 0) & ~table.auto_reverse[rows], 1, gear)

    def signal(self, scene: Scene, action: Move, bits: int) -> None:
        if bits & ARRIVED:
            actions.succeed(scene.state, action)
        elif bits & GAVE_UP:
            actions.give_up(scene.state, action)

    def displaced(self, scene: Scene, action: Move) -> None:
        state, row = scene.state, action.row
        if reason := _off_level(state, row, action):
            actions.fail(state, action, ErrorCode.UNREACHABLE, reason)
        elif state.table.control.item(row) == FOLLOW_PATH and not state.waypoints.count.item(row):
            # It was making its final turn, and may have been taken off its goal.
            goal = _legs(state, row, action)[-1:]
            if np.linalg.norm((goal[0] - state.table.position[row])[:2]) > 2 * REACHED:
                state.waypoints.assign(np.array([row]), np.array([1]), goal)

    def halt(self, state: State, action: Move) -> None:
        state.table.control[action.row] = IDLE
        state.table.blocked_ticks[action.row] = state.waypoints.count[action.row] = 0
        if action.row in state.traffic.adrift:
            state.traffic.stirred.add(action.row)

    def distance_left(self, state: State, action: Move) -> float:
        row, running = action.row, action.status is ActionStatus.RUNNING
        legs = np.diff(
            np.vstack([state.table.position[row], state.waypoints.of(row) if running else action.path]), axis=0
        )
        return float(np.linalg.norm(legs[:, :2] if state.table.grounded[row] else legs, axis=1).sum())
