"""A trip to a named place: the go-to action, and the routes that it gets."""

from bisect import bisect_right

import numpy as np

from ..._backends.routing import quickest
from ..._backends.scene import Scene
from ..._state.actions import ActionStatus, GoTo
from ..._state.sequences import indices
from ..._state.state import State
from ..._state.table import IDLE, NEVER, Ints
from ..._state.traffic import Mode, Rider
from ...errors import ErrorCode, FleetError, UnknownNameError, UnreachableGoalError
from .. import actions
from . import joining, reservations
from .joining import nearest_node
from .reservations import distance_to, last_held, set_route, wait_for


def _graphs_with(state: State, row: int, place: str) -> list[int]:
    """Those on which a robot could go to `place`. It keeps to the one that it is on."""
    network, rider = state.traffic.network, state.traffic.riders.get(row)
    if rider and place in network.places[rider.graph]:
        return [rider.graph]
    graphs = [graph for graph, places in enumerate(network.places) if place in places]
    if not graphs:
        raise UnknownNameError.among("place", place, dict.fromkeys(name for each in network.places for name in each))
    if rider:
        raise UnreachableGoalError(f"{place!r} is not on the lane graph of {state.names[row]!r}, but on another.")
    return graphs


def _rider_for(state: State, row: int, place: str) -> Rider:
    graphs = _graphs_with(state, row, place)
    if row in state.traffic.riders:
        return state.traffic.riders[row]
    nodes = ((nearest_node(state, row, graph), graph) for graph in graphs)
    choices = [(distance_to(state, row, node), graph, node) for node, graph in nodes if node >= 0]
    if not choices:
        raise UnreachableGoalError(f"No lanes to {place!r} are on the level of {state.names[row]!r}.")
    _, graph, node = min(choices)
    rider = state.traffic.riders[row] = Rider(graph, indices([node]))
    return rider


def set_limits(state: State, row: int, rider: Rider, speed: float | None = None, timeout: float | None = None) -> None:
    top, accel, _, _ = state.table.limits[row].tolist()
    top = min(speed or top, top)
    rider.top_speed, rider.braking = top, top * (top / (2 * accel) + state.settings.timestep)
    state.table.patience[row] = state.ticks(timeout or state.settings.blocked_timeout)


@actions.runs(GoTo)
class _Going(actions.Runner[GoTo]):
    def check(self, state: State, row: int, action: GoTo) -> None:
        _graphs_with(state, row, action.place)

    def start(self, scene: Scene, action: GoTo) -> None:
        state, row = scene.state, action.row
        try:
            rider = _rider_for(state, row, action.place)
        except FleetError as error:
            actions.fail(state, action, error.code, str(error))
            return
        rider.goal = state.traffic.network.places[rider.graph][action.place]
        rider.started = rider.rank = state.tick
        rider.setbacks = rider.shortest = 0
        set_limits(state, row, rider, action.max_speed, action.blocked_timeout)
        state.traffic.stirred.add(row)

    def halt(self, state: State, action: GoTo) -> None:
        if rider := state.traffic.riders.get(action.row):
            rider.goal = -1
            reservations.cut_short(state, action.row)

    def distance_left(self, state: State, action: GoTo) -> float:
        network, rider = state.traffic.network, state.traffic.riders.get(action.row)
        if rider is None or action.status is not ActionStatus.RUNNING:
            return 0.0
        ahead = _next_node(state, action.row, rider)
        rest = list(rider.lanes[ahead:]) + (quickest(state, action.row, rider.route[-1]) or [])
        return distance_to(state, action.row, rider.route[ahead]) + sum(network.length[each] for each in rest)


def _next_node(state: State, row: int, rider: Rider) -> int:
    """The index in its route of the node that a robot stands at or comes to next."""
    if rider.sent > rider.at:
        # What it has passed in the last step is let go only in the next.
        return rider.at + 1 + bisect_right(rider.marks, state.table.odometer.item(row), hi=rider.sent - rider.at - 1)
    return rider.at + (rider.end > rider.at and not rider.marks and rider.mode == Mode.PARKED)


def set_out(state: State, row: int, rider: Rider) -> bool:
    """Begin the trip of a robot that stands. Returns whether it is still on it."""
    if rider.end == 0 and not reservations.is_on_level(state, row, rider.route[0]):
        # Somebody has sent the lift that it stood in to another floor.
        joining.cast_off(state, np.array([row]))
    state.traffic.adrift.discard(row)
    rider.mode = Mode.GOING
    if rider.end > 0 and _had_better_turn_back(state, row, rider):
        _turn_back(state, rider)
    return not rider.lanes or plan(state, row, rider)


def _had_better_turn_back(state: State, row: int, rider: Rider) -> bool:
    """For a robot that has stopped between two nodes."""
    network, lane = state.traffic.network, rider.lanes[0]
    back = network.lane_between.get((rider.route[1], rider.route[0]))
    if back is None or network.ride[lane] or network.lanes[back].door != network.lanes[lane].door:
        return False
    return lane in state.traffic.obstructed or (quickest(state, row, rider.route[1]) or [])[:1] == [back]


def _turn_back(state: State, rider: Rider) -> None:
    traffic, back = state.traffic, state.traffic.network.lane_between[rider.route[1], rider.route[0]]
    traffic.load[rider.lanes[0]] -= 1
    traffic.load[back] += 1
    rider.route, rider.lanes = rider.route[::-1], indices([back])


def plan(state: State, row: int, rider: Rider) -> bool:
    """Route a robot from the last node that it holds, or fail its action. Returns whether it can drive on."""
    if state.traffic.planned and last_held(rider) != rider.goal:
        state.traffic.asking.add(row)
        return rider.at < len(rider.lanes)
    return plan_quickest(state, row, rider)


def plan_quickest(state: State, row: int, rider: Rider) -> bool:
    network, start = state.traffic.network, last_held(rider)
    # Its own route is no traffic to it.
    set_route(state, row, rider, [])
    lanes = quickest(state, row, start)
    if lanes is None:
        message = f"No lanes lead from {network.describe(start)} to {network.describe(rider.goal)}."
        actions.fail(state, state.queues[row][0], ErrorCode.UNREACHABLE, message)
        return False
    set_route(state, row, rider, lanes)
    note_progress(rider, lanes)
    return True


def note_progress(rider: Rider, lanes: list[int]) -> None:
    """Forget a robot's setbacks if its new way to the goal is the shortest yet."""
    if not rider.shortest or len(lanes) < rider.shortest:
        rider.shortest, rider.setbacks = len(lanes), 0


def route_on(state: State, row: int, rider: Rider) -> bool:
    """For a robot at the end of its route, or of a detour. Returns whether it has more to do now."""
    rider.detour, rider.rank = False, rider.started
    if rider.goal < 0:
        park(state, row, rider)
        return False
    return rider.route[-1] == rider.goal or plan(state, row, rider)


def park(state: State, row: int, rider: Rider) -> None:
    rider.mode, rider.debts, rider.setbacks, rider.line = Mode.PARKED, [], 0, ()
    state.table.control[row], state.table.wake_at[row], state.waypoints.count[row] = IDLE, NEVER, 0
    wait_for(state, row, rider, -1)
    set_route(state, row, rider, [])
    state.traffic.asking.discard(row)


def strand(state: State, row: int) -> None:
    """Fail the trip of a robot that is not where its graph is."""
    if state.traffic.riders[row].goal >= 0:
        message = f"{state.names[row]!r} is on a level where its lane graph has no lanes."
        actions.fail(state, state.queues[row][0], ErrorCode.UNREACHABLE, message)
    joining.cast_off(state, np.array([row]))


def displaced(state: State, rows: Ints) -> None:
    """Have riders that were teleported join their graph again. Their trips go on from there."""
    riders = state.traffic.riders
    joining.cast_off(state, rows)
    for row in sorted(riders.keys() & rows.tolist()) if riders else ():
        joining.settle(state, row)
        state.traffic.stirred.add(row)
        if riders[row].goal >= 0 and nearest_node(state, row, riders[row].graph) < 0:
            strand(state, row)
