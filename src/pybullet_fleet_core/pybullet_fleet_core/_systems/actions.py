"""The life of an action: queued, started on the drive, and ended exactly once."""

import numpy as np

from .._backends.constants import ARRIVED, REACHED
from .._state.records import ActionStatus, Move
from .._state.state import State
from .._state.table import FOLLOW_PATH, IDLE, Ints
from ..errors import ErrorCode
from ..geometry import Floats
from .paths import corners

SAME_LEVEL = 0.5
"""How far, in metres, a ground robot's goal may be above or below it. Clients seldom know a robot's exact height."""


def off_level(state: State, row: int, move: Move) -> str:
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


def enqueue(state: State, row: int, move: Move) -> None:
    move.id, move.row = state.next_action_id, row
    state.next_action_id += 1
    queue = state.queues.setdefault(row, [])
    queue.append(move)
    if len(queue) == 1:
        state.starting.add(row)


def close(state: State, move: Move, name: str, status: ActionStatus, code: ErrorCode, message: str) -> None:
    """Record and announce the outcome of an action that no queue holds any more."""
    move.status, move.code, move.message = status, code, message
    state.emit("action_ended", (name,), move)


def end(state: State, move: Move, status: ActionStatus, code: ErrorCode = ErrorCode.NONE, message: str = "") -> None:
    """End an open action. If it was running, the robot brakes until something else drives it."""
    row, queue = move.row, state.queues[move.row]
    if move.status is ActionStatus.RUNNING:
        state.table.control[row] = IDLE
        state.table.blocked_ticks[row] = state.waypoints.count[row] = 0
    queue.remove(move)
    if not queue:
        del state.queues[row]
        state.starting.discard(row)
    elif queue[0].status is ActionStatus.PENDING:
        state.starting.add(row)
    close(state, move, state.names[row], status, code, message)


def end_all(state: State, row: int, status: ActionStatus, code: ErrorCode, message: str) -> None:
    """End every open action of a robot."""
    for move in list(state.queues.get(row, ())):
        end(state, move, status, code, message)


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


def start_pending(state: State) -> None:
    """Hand the first action of each robot that has none running to its drive."""
    moves = []
    for row in sorted(state.starting):
        # The robot may have been set on another level since the action was accepted.
        while row in state.queues and (reason := off_level(state, row, state.queues[row][0])):
            end(state, state.queues[row][0], ActionStatus.FAILED, ErrorCode.UNREACHABLE, reason)
        if row in state.queues:
            moves.append(state.queues[row][0])
    state.starting.clear()
    if not moves:
        return
    table, rows = state.table, np.array([move.row for move in moves])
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
    for move in moves:
        move.status = ActionStatus.RUNNING


def take_signal(state: State, row: int, signal: int) -> None:
    """End the running action of a drive that has arrived or given up."""
    if signal & ARRIVED:
        end(state, state.queues[row][0], ActionStatus.SUCCEEDED)
        return
    blocker, waited = state.table.blocker[row], state.table.blocked_ticks[row] * state.settings.timestep
    cause = "stalled" if blocker == row else f"blocked by {state.names[blocker]!r}"
    message = f"{state.names[row]!r} was {cause} for {waited:g} s."
    end(state, state.queues[row][0], ActionStatus.FAILED, ErrorCode.BLOCKED, message)


def fail_off_level(state: State, rows: Ints) -> None:
    """End the running moves of ground robots that have been put on another level."""
    for row in rows[(state.table.control[rows] == FOLLOW_PATH) & state.table.grounded[rows]].tolist():
        if row in state.queues and (reason := off_level(state, row, state.queues[row][0])):
            end(state, state.queues[row][0], ActionStatus.FAILED, ErrorCode.UNREACHABLE, reason)


def distance_left(state: State, move: Move) -> float:
    """The length of the way from where the robot is through the waypoints that an open action has left."""
    position = state.table.position[move.row]
    running = move.status is ActionStatus.RUNNING
    legs = np.diff(np.vstack([position, state.waypoints.of(move.row) if running else move.path]), axis=0)
    return float(np.linalg.norm(legs[:, :2] if state.table.grounded[move.row] else legs, axis=1).sum())
