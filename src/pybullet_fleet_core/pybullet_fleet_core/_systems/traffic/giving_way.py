"""Priority inheritance with backtracking, for robots that do not move in lockstep.

A robot that is in the way of one with a higher priority takes that priority, and heads for the nearest node off the
other's route. Those in its own way do likewise. If it has nowhere to go, the two swap roles.
"""

import math

from ..._backends.routing import quickest
from ..._state.state import State
from ..._state.traffic import Debt, Mode, Rider, TrafficState
from . import deadlocks, refuges, trips
from .refuges import Way
from .reservations import cut_short, distance_to, lane_blocker, last_held, set_route, wait_for

_TO_AND_FRO, _NEARBY = 3, 15.0
MOST_SETBACKS = 40
"""A robot that has made way this often without getting nearer to its goal is going round in circles. One that the
protective stop has held for good counts the same, so that it is not sent there again."""


def _is_idle(state: State, row: int) -> bool:
    parked = state.traffic.riders[row].mode == Mode.PARKED and row not in state.queues
    return (
        parked and not refuges.is_disabled(state, row) and not any(row in each.rows for each in state.systems.values())
    )


def _tangled_with(state: State, rider: Rider) -> list[int]:
    """A robot that is sent to and fro does better to get clear of all those nearby that fare likewise."""
    riders = state.traffic.riders.items() if rider.setbacks >= _TO_AND_FRO else ()
    rows = [row for row, other in riders if other.setbacks >= _TO_AND_FRO]
    return [row for row in rows if distance_to(state, row, last_held(rider)) <= _NEARBY]


def _push(state: State, pusher: int, row: int, way: Way = Way.CLEAR) -> bool:
    """Send `row` out of the way of `pusher`, and of those that `pusher` is itself making way for."""
    traffic, rider, by = state.traffic, state.traffic.riders[row], state.traffic.riders[pusher]
    if rider.setbacks >= MOST_SETBACKS:
        return False
    inherited = [debt.row for debt in (*(by.debts if by.detour else ()), *(() if rider.detour else rider.debts))]
    creditors, lanes = [pusher, *inherited], None
    tangled = _tangled_with(state, rider)
    for group in ([*creditors, *tangled], creditors) if tangled else (creditors,):
        zones = {each: refuges.zone(traffic, traffic.riders[each]) for each in group if each != row}
        lanes = refuges.find(state, row, (node for zone in zones.values() for node in zone), pusher, way)
        if lanes is not None:
            break
    if lanes is None or not (lanes or (rider.lanes and rider.mode == Mode.PARKED)):
        return False
    if rider.goal < 0:
        trips.set_limits(state, row, rider)
        rider.started = rider.rank = state.tick
    wait_for(state, row, rider, -1)
    set_route(state, row, rider, lanes)
    rider.debts = []
    for each, zone in zones.items():
        route = traffic.riders[each].route
        rider.debts.append(Debt(each, route[max(zone.get(node, 0) for node in rider.route)]))
    rider.mode, rider.detour, rider.rank = Mode.GOING, True, min(rider.rank, by.rank) - 1
    rider.setbacks += 1
    traffic.stirred.add(row)
    traffic.asking.discard(row)
    return True


def _go_round(state: State, row: int, others: list[int]) -> bool:
    """Give a robot a route to its goal that avoids the nodes of `others`, if there is one."""
    traffic, rider = state.traffic, state.traffic.riders[row]
    if rider.goal < 0 or rider.end < 0 or rider.setbacks >= MOST_SETBACKS:
        return False
    tolls = traffic.toll_table.copy()
    for other in (traffic.riders[each] for each in others if each != row):
        for node in other.route[other.at : other.end + 1]:
            tolls[traffic.network.entries[node]] = math.inf
    lanes = quickest(state, row, last_held(rider), tolls)
    if not lanes or any(lane_blocker(traffic, row, lane) in others for lane in lanes):
        return False
    _divert(state, row, rider, lanes)
    return True


def _divert(state: State, row: int, rider: Rider, lanes: list[int]) -> None:
    rider.detour, rider.debts, rider.rank = False, [], rider.started
    rider.setbacks += 1
    trips.note_progress(rider, lanes)
    wait_for(state, row, rider, -1)
    set_route(state, row, rider, lanes)
    state.traffic.stirred.add(row)


def _chain(traffic: TrafficState, row: int) -> list[int]:
    """A robot, the one that it stands waiting for, and so on, until one does not or the next is among them."""
    chain, seen, rider = [row], {row}, traffic.riders[row]
    while rider.waits_for >= 0 and rider.sent == rider.at and rider.waits_for not in seen:
        chain.append(rider.waits_for)
        seen.add(rider.waits_for)
        rider = traffic.riders[rider.waits_for]
    return chain


def _leave_ring(state: State, ring: list[int]) -> bool:
    """Have a robot take another way out of its node: a free one, or else one whose holder is not caught in the ring."""
    traffic, network, members = state.traffic, state.traffic.network, set(ring)
    ways = []
    for place, row in enumerate(ring):
        rider = traffic.riders[row]
        free = rider.goal >= 0 and not rider.detour and rider.setbacks < MOST_SETBACKS
        for lane in network.exits[last_held(rider)] if free else ():
            other, node = lane_blocker(traffic, row, lane), network.head[lane]
            open_to_all = not (network.nodes[node].private or lane == rider.lanes[rider.end])
            if open_to_all and (other < 0 or members.isdisjoint(_chain(traffic, other))):
                ways.append((other >= 0, place, row, lane))
    for _, _, row, lane in sorted(ways):
        if (rest := quickest(state, row, network.head[lane])) is not None:
            _divert(state, row, traffic.riders[row], [lane, *rest])
            return True
    return False


def _by_priority(traffic: TrafficState, ring: list[int]) -> list[int]:
    """The lowest first. A robot has at least the priority of those outside the ring that are letting it by.

    One in a lift has the highest, since it keeps everybody else from that.
    """
    debtors: dict[int, list[int]] = {}
    for row, rider in traffic.riders.items():
        for debt in rider.debts if row not in ring else ():
            debtors.setdefault(debt.row, []).append(row)

    def priority(row: int) -> tuple[bool, int, int]:
        backers = [row]
        for backer in backers:
            backers += [each for each in debtors.get(backer, ()) if each not in backers]
        ranks = [traffic.riders[each].started for each in backers if traffic.riders[each].goal >= 0]
        in_lift = bool(traffic.network.nodes[last_held(traffic.riders[row])].lift)
        return in_lift, -min([traffic.riders[row].rank, *ranks]), -row

    return sorted(ring, key=priority)


def _break_ring(state: State, ring: list[int]) -> bool:
    traffic, riders = state.traffic, state.traffic.riders
    behind = {riders[row].waits_for: row for row in ring}
    debtors = [row for row in ring if riders[row].debts and not riders[row].detour]
    if len(ring) > 2 and not debtors and _leave_ring(state, ring):
        return True
    ring = _by_priority(traffic, ring)
    if debtors := [row for row in ring if row in debtors]:
        if not any(_push(state, behind[row], row) for row in debtors):
            riders[debtors[-1]].debts = []
            riders[debtors[-1]].impatient = True
            traffic.stirred.add(debtors[-1])
        return True
    return (
        any(_push(state, behind[row], row) for row in ring)
        or any(_go_round(state, row, ring) for row in ring)
        or any(_push(state, behind[row], row, Way.BESIDE) for row in ring)
    )


def _is_needless(traffic: TrafficState, rider: Rider) -> bool:
    """Whether a robot without a goal is making way only for others that have none."""
    return rider.goal < 0 and all(traffic.riders[debt.row].goal < 0 for debt in rider.debts)


def resolve(state: State, row: int) -> None:
    """Do what can be done about the robot that `row` waits for, or else report a deadlock."""
    traffic, rider = state.traffic, state.traffic.riders[row]
    other, stands = rider.waits_for, rider.sent == rider.at
    if not stands and traffic.riders[other].mode != Mode.PARKED:
        return
    if stands and _is_needless(traffic, rider):
        cut_short(state, row)
        return
    if stands and traffic.planned and not rider.asked and rider.goal >= 0 and not rider.detour:
        traffic.asking.add(row)
        return
    if traffic.riders[other].mode == Mode.PARKED:
        if not _is_idle(state, other) or (traffic.gives_way and _push(state, row, other)) or not stands:
            return
        pushed = (_push(state, row, other, way) for way in (Way.BESIDE, Way.THROUGH))
        if not (traffic.gives_way and (_go_round(state, row, [other]) or any(pushed))):
            deadlocks.report(state, [row, other])
    elif stands and traffic.riders[other].waits_for >= 0:
        ring = _chain(traffic, row)
        last = traffic.riders[ring[-1]]
        closed = last.waits_for == row and last.sent == last.at and traffic.asking.isdisjoint(ring)
        # One that has been woken may be about to move on.
        stuck = closed and traffic.stirred.isdisjoint(ring[1:])
        if stuck and not (traffic.gives_way and _break_ring(state, ring)):
            deadlocks.report(state, ring)
