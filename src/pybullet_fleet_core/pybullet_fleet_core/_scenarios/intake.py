"""Taking orders from outside: checking them against the world and the fleets, canceling them, and finding them."""

from .._facade import checks
from .._facade.simulation import Simulation
from .._models.description import Model
from .._models.loading import builtin_model
from .._state.state import State
from ..errors import (
    DuplicateNameError,
    FleetError,
    InvalidValueError,
    RemovedObjectError,
    UnknownNameError,
    UnreachableGoalError,
    UnsupportedError,
)
from . import stock
from .crew import Crew
from .desk import FIRST_ID, MOST_OPEN, SUBMITTED, Ticket
from .jobs import Jobs
from .loads import lifts, width_of
from .orders import OrderRecord, Orders
from .plan import QUEUE, Plan, Stream
from .pushing import pushable
from .requests import OrderRequest, OrderStatus


class Intake:
    """It keeps nothing: the desk of `orders` does."""

    def __init__(self, plan: Plan, crew: Crew, orders: Orders, jobs: Jobs, pools: dict[str, stock.Pool]) -> None:
        self._plan, self._crew, self._orders, self._jobs, self._pools = plan, crew, orders, jobs, pools

    def submit(self, sim: Simulation, requests: list[OrderRequest]) -> list[str]:
        desk, terms = self._orders.desk, []
        if len(desk.open) + len(requests) > MOST_OPEN:
            raise UnsupportedError(f"At most {MOST_OPEN:,} submitted orders can be open, and {len(desk.open):,} are.")
        judge = _Judge(sim._engine.state, self._plan, self._crew, self._pools)
        for index, request in enumerate(requests):
            if not isinstance(request, OrderRequest):
                raise InvalidValueError(f"orders[{index}] must be an OrderRequest, got {checks.brief(request)}.")
            try:
                terms.append(judge.terms(request))
            except FleetError as error:
                raise type(error)(f"orders[{index}]: {error}") from None
        names = self._names(requests)
        if any(each.kind == "delivery" and each.item not in self._pools for each in terms):
            stock.open_totes(self._pools, self._plan)
        for name, each in zip(names, terms, strict=True):
            order = OrderRecord(sim.time, FIRST_ID + desk.count, SUBMITTED, each.origins[0], each.destinations[0])
            desk.open[order.id] = Ticket(name, each)
            desk.count += 1
            self._orders.put_back(order)
        return names

    def _names(self, requests: list[OrderRequest]) -> list[str]:
        desk = self._orders.desk
        taken = {*desk.ended, *(ticket.name for ticket in desk.open.values())}
        for name in filter(None, (request.name for request in requests)):
            if name in taken:
                raise DuplicateNameError(f"There is an order called {name!r} already.")
            taken.add(name)
        names = []
        for number, request in enumerate(requests, desk.count):
            name = request.name or f"order_{number}"
            while request.name is None and name in taken:
                name += "_"
            names.append(name)
        return names

    def cancel(self, sim: Simulation, names: list[str]) -> None:
        found = self._find(names)
        for name in dict.fromkeys(names):
            if name in found:
                order, robot = found[name]
                if robot:
                    self._jobs.call_off(sim, self._crew.by_name[robot])
                else:
                    self._orders.take(order)
                self._orders.fail(order, "The order was canceled.", sim.time, robot, "canceled")

    def statuses(self, names: list[str]) -> list[OrderStatus]:
        found = {
            name: OrderStatus(name, "in_progress" if robot else "waiting", order.created, robot=robot)
            for name, (order, robot) in self._find(names).items()
        }
        return [found.get(name) or self._orders.desk.ended[name] for name in names]

    def _find(self, names: list[str]) -> dict[str, tuple[OrderRecord, str]]:
        """Those of `names` that are open, each with its robot. One that is not known raises."""
        desk, wanted = self._orders.desk, {checks.text("An order's name", name) for name in names}
        ids = {key: ticket.name for key, ticket in desk.open.items() if ticket.name in wanted}
        found = {ids[order.id]: (order, "") for order in self._orders.books.waiting if order.id in ids}
        for worker in self._crew.workers:
            if worker.order is not None and worker.order.id in ids:
                found[ids[worker.order.id]] = worker.order, worker.name
        for name in names:
            if name not in found and name not in desk.ended:
                raise UnknownNameError(f"No order called {checks.brief(name)} is open, or among the last to end.")
        return found


class _Judge:
    """Whether an order can be served, as things stand during one command."""

    def __init__(self, state: State, plan: Plan, crew: Crew, pools: dict[str, stock.Pool]) -> None:
        self._state, self._plan, self._pools = state, plan, pools
        self._places = {name: index for index, name in enumerate(plan.places)}
        self._models: list[dict[int, Model]] = [{} for _ in plan.fleets]
        self._parts: list[set[tuple[int, int]]] = [set() for _ in plan.fleets]
        """For each fleet, the graphs that its robots are on, with the strongly connected part of each."""
        self._lifting: dict[tuple[int, Model], bool] = {}
        for worker in filter(crew.exists, crew.workers):
            self._models[worker.fleet][state.table.model.item(worker.row)] = state.model_of(worker.row)
            if (rider := state.traffic.riders.get(worker.row)) is not None:
                part = int(state.traffic.network.component[rider.route[rider.at]])
                self._parts[worker.fleet].add((rider.graph, part))

    def terms(self, request: OrderRequest) -> Stream:
        plan = self._plan
        for name in (request.origin, request.destination):
            if name not in self._places:
                raise UnknownNameError.among("place", name, plan.places)
        start, end = self._places[request.origin], self._places[request.destination]
        if start == end:
            raise InvalidValueError(f"Its origin and its destination are both {request.origin!r}.")
        kind = request.kind or ("goods_to_person" if start in plan.racks else "delivery")
        item, load = self._rack(request, start, end) if kind == "goods_to_person" else self._item(request, kind)
        fleets, times = self._fleets(request, kind, item, load), (request.load_time, request.unload_time)
        return Stream(kind, 0.0, 0, [], 0.0, 0.0, [start], [end], fleets, item, *times, QUEUE + 1)

    def _rack(self, request: OrderRequest, start: int, end: int) -> tuple[str, Model]:
        plan, state = self._plan, self._state
        if request.item is not None:
            raise InvalidValueError("goods_to_person moves racks, and takes no item.")
        if start not in plan.racks:
            raise UnknownNameError.among("place with a rack", request.origin, [plan.places[at] for at in plan.racks])
        if end not in plan.stations:
            raise UnknownNameError.among("station", request.destination, [plan.places[at] for at in plan.stations])
        if plan.racks[start] not in state.rows:
            raise RemovedObjectError(f"{plan.racks[start]!r} was removed.")
        return "rack", state.model_of(state.rows[plan.racks[start]])

    def _item(self, request: OrderRequest, kind: str) -> tuple[str, Model | None]:
        for name in (request.origin, request.destination):
            if self._places[name] in self._plan.racks:
                raise InvalidValueError(f"A rack stands on {name!r}, so no item can be handed over there.")
        if kind == "push":
            if request.load_time or request.unload_time:
                raise InvalidValueError("Nothing is loaded to be pushed, so it takes no load_time or unload_time.")
            if not pushable(self._state, pattern := request.item or "*"):
                raise UnknownNameError(f"No loose dynamic object matches {pattern!r}.")
            return pattern, None
        item = request.item or stock.TOTE
        if item != stock.TOTE and item not in self._pools:
            raise UnknownNameError.among("item of this scenario", item, dict.fromkeys([stock.TOTE, *self._pools]))
        rows = self._state.rows
        row = next((rows[name] for name in self._pools[item].slots if name in rows), -1) if item in self._pools else -1
        if row < 0 and item != stock.TOTE:
            raise RemovedObjectError(f"Every {item!r} of the scenario has been removed.")
        return item, builtin_model(item) if row < 0 else self._state.model_of(row)

    def _fleets(self, request: OrderRequest, kind: str, item: str, load: Model | None) -> list[int]:
        names = [fleet.name for fleet in self._plan.fleets]
        if request.fleet is not None and request.fleet not in names:
            raise UnknownNameError.among("fleet", request.fleet, names)
        asked = [index for index, name in enumerate(names) if request.fleet in (None, name)]
        reasons = {index: self._unfit(index, kind, item, load) for index in asked}
        if not (able := [index for index in asked if not reasons[index]]):
            listed = "; ".join(f"{names[index]!r} {reason}" for index, reason in reasons.items())
            raise UnsupportedError(f"No fleet can serve this: {listed}.")
        if not (serving := [index for index in able if self._connects(index, request.origin, request.destination)]):
            way = f"to {request.origin!r}, to {request.destination!r} and back"
            raise UnreachableGoalError(f"No lanes take {' or '.join(repr(names[index]) for index in able)} {way}.")
        return serving

    def _unfit(self, fleet: int, kind: str, item: str, load: Model | None) -> str:
        if self._plan.fleets[fleet].has_tree:
            return "runs a tree"
        if not self._parts[fleet]:
            return "has no robot left"
        if load is None:
            return ""
        if kind == "goods_to_person":
            if (fleet, load) not in self._lifting:
                self._lifting[fleet, load] = all(lifts(model, load) for model in self._models[fleet].values())
            if not self._lifting[fleet, load]:
                return "cannot lift a rack"
        planned = any(each.item == item and fleet in each.fleets for each in self._plan.streams)
        room = min(self._state.traffic.network.roadmaps[graph].clearance for graph, _ in self._parts[fleet])
        if not planned and room < width_of(load):
            return f"needs a 'clearance' of {width_of(load) + 0.005:.2f} in the scenario to carry a {item}"
        return ""

    def _connects(self, fleet: int, *places: str) -> bool:
        network = self._state.traffic.network
        return any(
            all(
                name in network.places[graph] and network.component[network.places[graph][name]] == part
                for name in places
            )
            for graph, part in self._parts[fleet]
        )
