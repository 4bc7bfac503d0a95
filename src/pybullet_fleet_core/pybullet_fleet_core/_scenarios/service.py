"""The service that runs a scenario inside its simulation's steps, and its form in a snapshot."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from .._facade import services
from .._facade.simulation import Simulation
from .._reports import results
from .._state.packing import from_plain, to_plain
from .._state.state import State
from .._state.typed import decode, encode_bulk
from ..errors import SnapshotError
from . import faults
from .crew import Crew, Step, Worker
from .desk import Desk
from .dispatch import Dispatch
from .intake import Intake
from .jobs import SERVICE, Jobs
from .loads import Loads
from .orders import Books, Orders
from .plan import Plan
from .statistics import Statistics
from .stock import Pool

DISPATCHER = "dispatcher"
"""The name of a user's dispatcher in ``systems=``."""
_GOLDEN = 0.6180339887498949


class ScenarioService:
    """Most steps only hear outcomes. The rest happens once a second, or once in a dispatch interval."""

    def __init__(
        self, state: State, plan: Plan, workers: list[Worker], books: Books, pools: dict[str, Pool], desk: Desk
    ) -> None:
        self.plan, self._state = plan, state
        self.crew = Crew(state, plan, workers)
        self.orders = Orders(plan, books, desk)
        self.loads = Loads(state, plan, pools)
        self.statistics = Statistics(state, self.crew)
        self.jobs = Jobs(plan, self.crew, self.orders, self.loads, self.statistics)
        self.dispatch = Dispatch(plan, self.crew, self.orders, self.jobs)
        self.intake = Intake(plan, self.crew, self.orders, self.jobs, pools)
        self.second = state.ticks(1.0)
        self._applied = sum(change.tick < state.tick for change in plan.changes)

    @property
    def code(self) -> Mapping[str, Callable[..., Any]]:
        return {} if self.dispatch.custom is None else {DISPATCHER: self.dispatch.custom}

    @property
    def kept(self) -> dict[str, Any] | None:
        return self.dispatch.state

    def update(self, sim: Simulation) -> None:
        state, plan, orders = self._state, self.plan, self.orders
        tick, now = state.tick, sim.time
        while self._applied < len(plan.changes) and plan.changes[self._applied].tick <= tick:
            self._applied += 1
            faults.apply(sim, plan.changes[self._applied - 1])
        self.statistics.watch(sim)
        if outcomes := state.outcomes.pop(SERVICE, None):
            self.jobs.hear(sim, outcomes)
        seconds, phase = divmod(tick, self.second)
        dispatching = tick % plan.interval == 0
        if dispatching or not phase:
            self._look_round(sim)
        if dispatching or now >= orders.books.due:
            orders.arrive(now)
        try:
            if dispatching:
                self.dispatch.run(sim)
                orders.arrive(now)
        finally:
            # The step within each second varies, or the samples would always find robots just after a dispatch.
            if phase == int(seconds * _GOLDEN % 1 * self.second):
                self.statistics.sample(now, orders.books.done, orders.waiting)

    def _look_round(self, sim: Simulation) -> None:
        """See to what no outcome tells of."""
        crew = self.crew
        for index in np.flatnonzero(~crew.present() & (crew.steps != Step.OFF.value)).tolist():
            self.jobs.retire(sim, crew.workers[index])
        self.jobs.go_on(sim, sorted(crew.paused))
        self.loads.clear_conveyors(sim)

    def counts(self) -> results.Orders:
        books, working = self.orders.books, self.jobs.in_progress
        return results.Orders(self.orders.created, books.done, self.orders.waiting, working, sum(books.failed.values()))

    def save(self, *, strict: bool) -> Any:
        dispatch = self.dispatch
        if strict and dispatch.custom is not None and dispatch.state is None:
            raise SnapshotError(
                "The dispatcher has not declared its state, so a snapshot could not continue exactly. "
                "Give it with dispatcher_state={...}, or with dispatcher_state={} if it keeps nothing between rounds."
            )
        return {
            "plan": self.plan.packed,
            "workers": encode_bulk(list[Worker], self.crew.workers),
            "books": encode_bulk(Books, self.orders.books),
            "pools": encode_bulk(dict[str, Pool], self.loads.pools),
            "statistics": self.statistics.save(),
            "dispatcher": [dispatch.custom is not None, to_plain(dispatch.state, "The state of the dispatcher")],
            # Without it, a run that nobody gave an order has the hash that its recording holds.
            **({"desk": encode_bulk(Desk, self.orders.desk)} if self.orders.desk.count else {}),
        }


def load(state: State, saved: Any, code: services.Code) -> ScenarioService:
    plan, workers = Plan.unpacked(saved["plan"]), decode(list[Worker], saved["workers"])
    books, pools = decode(Books, saved["books"]), decode(dict[str, Pool], saved["pools"])
    service = ScenarioService(state, plan, workers, books, pools, decode(Desk, saved.get("desk", {})))
    service.statistics.load(saved["statistics"])
    custom, kept = saved["dispatcher"]
    if custom:
        service.dispatch.custom = services.need(code, DISPATCHER, "dispatch rule")
        service.dispatch.state = from_plain(kept)
    return service
