"""A round of dispatch: free robots go to chargers, to orders and to parking places, in that order."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

from .._facade.handles import handles
from .._facade.simulation import Simulation
from .._state.table import Flags, Ints
from . import rules
from .crew import Crew, Step, distances
from .jobs import Jobs
from .orders import OrderRecord, Orders
from .plan import Plan


class Dispatch:
    """It keeps nothing between rounds but the user's `state`."""

    def __init__(self, plan: Plan, crew: Crew, orders: Orders, jobs: Jobs) -> None:
        self._plan, self._crew, self._orders, self._jobs = plan, crew, orders, jobs
        self._chargers, self._parking = plan.chargers, plan.parking
        self._serving = sorted({fleet for stream in plan.streams for fleet in stream.fleets})
        self.custom: Callable[..., Any] | None = None
        self.state: dict[str, Any] | None = None

    def run(self, sim: Simulation) -> None:
        crew, table = self._crew, sim._engine.state.table
        free = crew.free()
        if not free.any():
            return
        charges, low = table.charge[crew.rows], crew.low()
        needy = np.flatnonzero(free & low)
        self._charge(sim, needy[np.argsort(charges[needy], kind="stable")], free)
        for fleet in range(len(self._plan.fleets)) if self._orders.desk.open else self._serving:
            robots = np.flatnonzero(free & ~low & (crew.fleets == fleet))
            if len(robots) and (offer := self._offer(sim, fleet, free)):
                self._assign(sim, offer, robots, free)
        if len(homeless := np.flatnonzero(free & (crew.places < 0))):
            self._park(sim, homeless)

    def _closest(self, sim: Simulation, index: int, places: Ints) -> int:
        position = sim._engine.state.table.position[self._crew.rows[index], None]
        return int(places[distances(position, self._crew.points[places]).argmin()])

    def _charge(self, sim: Simulation, needy: Ints, free: Flags) -> None:
        crew, full = self._crew, set[int]()
        for index, fleet in zip(needy.tolist(), crew.fleets[needy].tolist(), strict=True):
            if fleet in full:
                continue
            holders = crew.holders[self._chargers[fleet]]
            if len(vacant := self._chargers[fleet][(holders < 0) | free[holders]]):
                self._jobs.begin(sim, crew.workers[index], Step.TO_CHARGER, self._closest(sim, index, vacant))
                free[index] = False
            else:
                full.add(fleet)

    def _offer(self, sim: Simulation, fleet: int, free: Flags) -> list[OrderRecord]:
        """The oldest orders that could all begin now: one for each rack, and no more than a place has room for."""
        plan, rows, bound = self._plan, sim._engine.state.rows, self._jobs.bound
        served = [fleet in stream.fleets for stream in plan.streams]
        moves_racks = [stream.moves_racks for stream in plan.streams]
        waiting, stream_of = self._orders.books.waiting, self._orders.stream_of
        if submitted := bool(self._orders.desk.open):
            waiting = [order for order in waiting if fleet in stream_of(order).fleets]
        else:
            waiting = [order for order in waiting if served[order.stream]]
        offer, taken, extra = [], set(self._crew.places[~free].tolist()), Counter[int]()
        room = {place: station.room - bound[place] for place, station in plan.stations.items()}
        for order in waiting:
            start, end = order.origin, order.destination
            if not (stream_of(order).moves_racks if submitted else moves_racks[order.stream]):
                limit = stream_of(order).room
                if bound[start] + extra[start] >= limit or bound[end] + extra[end] >= limit:
                    continue
                extra[start] += 1
                extra[end] += 1
            elif start in taken or room[end] <= 0:
                continue
            elif plan.racks[start] in rows:
                room[end] -= 1
                taken.add(start)
            else:
                self._orders.take(order)
                self._orders.fail(order, f"{plan.racks[start]!r} was removed.", sim.time)
                continue
            offer.append(order)
        return offer

    def _assign(self, sim: Simulation, offer: list[OrderRecord], robots: Ints, free: Flags) -> None:
        crew, plan = self._crew, self._plan
        if self.custom is None:
            positions = sim._engine.state.table.position[crew.rows[robots]]
            pairs = rules.RULES[plan.rule](distances(crew.points[[order.origin for order in offer]], positions))
        else:
            agents: Any = handles(sim._engine, crew.rows[robots])
            pairs = rules.ask(self.custom, [self._shown(order, sim.time) for order in offer], agents, self.state)
            # The user's code may have commanded or removed robots.
            free &= crew.present() & crew.free()
        for number, robot in pairs:
            order, index = offer[number], int(robots[robot])
            if free[index]:
                free[index] = False
                stream = self._orders.stream_of(order)
                step, place = Step.PUSH if stream.pushes else Step.FETCH, order.origin if stream.moves_racks else -1
                self._jobs.begin(sim, crew.workers[index], step, place, order)

    def _shown(self, order: OrderRecord, now: float) -> rules.Order:
        plan, start, end = self._plan, order.origin, order.destination
        kind, waited = self._orders.stream_of(order).kind, now - order.created
        places = plan.places[start], plan.places[end], plan.points[start], plan.points[end]
        ticket = self._orders.desk.open.get(order.id)
        return rules.Order(order.id, kind, order.stream, order.created, waited, *places, ticket.name if ticket else "")

    def _park(self, sim: Simulation, homeless: Ints) -> None:
        crew = self._crew
        full = {fleet for fleet, parking in enumerate(self._parking) if not (crew.holders[parking] < 0).any()}
        # One that has nowhere to go and stands already costs nothing.
        homeless = homeless[~np.isin(crew.fleets[homeless], sorted(full)) | (crew.steps[homeless] == Step.PARK.value)]
        for index in homeless.tolist():
            worker = crew.workers[index]
            parking = self._parking[worker.fleet]
            if worker.fleet not in full and len(vacant := parking[crew.holders[parking] < 0]):
                self._jobs.begin(sim, worker, Step.PARK, self._closest(sim, index, vacant))
            else:
                full.add(worker.fleet)
                self._jobs.begin(sim, worker, Step.REST, -1)
