"""A robot's way through an order or a visit to a charger, one action at a time, and what follows when one fails."""

from collections import Counter

import numpy as np

from .._facade import commands
from .._facade.simulation import Simulation
from .._state.actions import ActionRecord, ActionStatus, Charge, GoTo, Outcome, Wait
from .._state.state import State
from .._state.table import SLOTCAR
from .._systems import actions
from ..errors import ErrorCode, FleetError
from .crew import Crew, Step, Worker
from .loads import Loads
from .orders import ATTEMPTS, OrderRecord, Orders
from .plan import Plan
from .pushing import Pushing
from .statistics import Statistics

SERVICE = "scenario"
_FIRST_PAUSE, _LONGEST_PAUSE = 5.0, 160.0
_CONVEYOR_POLL = 0.5

_NEXT = {
    Step.PARK: Step.REST,
    Step.TO_CHARGER: Step.CHARGE,
    Step.FETCH: Step.LOAD,
    Step.LOAD: Step.PICK,
    Step.PICK: Step.CARRY,
    Step.CARRY: Step.UNLOAD,
    Step.HAND_OVER: Step.HAND_OVER,
    Step.RETURN: Step.SET_DOWN,
    Step.PUSH: Step.PUSH,
    Step.BACK_OFF: Step.PUSH,
}
_LOADED = (Step.CARRY, Step.UNLOAD, Step.HAND_OVER, Step.DROP, Step.RETURN, Step.SET_DOWN)
_PUSHES = (Step.PUSH, Step.BACK_OFF)
_DRIVES = (Step.PARK, Step.TO_CHARGER, Step.FETCH, Step.CARRY, Step.RETURN)


class Jobs:
    """It keeps nothing that does not follow from the crew."""

    def __init__(self, plan: Plan, crew: Crew, orders: Orders, loads: Loads, statistics: Statistics) -> None:
        self._plan, self._crew, self._orders, self._loads, self._statistics = plan, crew, orders, loads, statistics
        begun = [worker.order for worker in crew.workers if worker.order]
        self.in_progress = len(begun)
        self.bound = Counter(order.destination for order in begun)
        """By place, how many orders in progress have yet to be seen to there."""
        self.bound.update(order.origin for order in begun if not order.fetched)

    def begin(self, sim: Simulation, worker: Worker, step: Step, place: int, order: OrderRecord | None = None) -> None:
        """Give a free robot something to do, in place of its way to a parking place."""
        self._interrupt(sim._engine.state, worker)
        if order is not None:
            self._orders.take(order)
            self.bound.update((order.origin, order.destination))
            self.in_progress += 1
            order.fetched = False
        if step is Step.PUSH:
            worker.setbacks = 0
        worker.order = order
        self._crew.claim(worker, place)
        self._crew.set_step(worker, step)
        if step is not Step.REST:
            self._act(sim, worker)

    @staticmethod
    def _interrupt(state: State, worker: Worker) -> None:
        if worker.action >= 0:
            own, worker.action = worker.action, -1
            for action in [each for each in state.queues.get(worker.row, ()) if each.id == own]:
                actions.end(
                    state, action, ActionStatus.CANCELED, ErrorCode.PREEMPTED, "The scenario has other work for it."
                )

    def call_off(self, sim: Simulation, worker: Worker) -> None:
        """Take its order from a robot. It still takes a rack back."""
        self._interrupt(sim._engine.state, worker)
        self._release(worker)
        worker.setbacks = 0
        self._rewind(sim, worker)

    def hear(self, sim: Simulation, outcomes: list[Outcome]) -> None:
        """Take in how actions ended, and start the next ones."""
        heard = []
        for outcome in outcomes:
            worker = self._crew.by_name.get(outcome.robot)
            if worker is None or worker.action != outcome.id:
                continue
            worker.action = -1
            if not self._crew.exists(worker):
                self.retire(sim, worker)
            elif outcome.status is ActionStatus.SUCCEEDED:
                worker.failure = ""
                self._succeed(sim, worker)
                heard.append(worker.index)
            elif worker.step in _PUSHES and outcome.code is ErrorCode.BLOCKED and self._crew.is_able(worker):
                self._crew.set_step(worker, Step.BACK_OFF if worker.step is Step.PUSH else Step.PUSH)
                heard.append(worker.index)
            else:
                self._set_back(sim, worker, outcome.message if outcome.status is ActionStatus.FAILED else "")
        self.go_on(sim, [index for index in heard if index in self._crew.paused])

    def go_on(self, sim: Simulation, indices: list[int]) -> None:
        """Start the step of each of these paused robots that can take it."""
        crew, queues = self._crew, sim._engine.state.queues
        for worker in map(crew.workers.__getitem__, indices):
            if worker.step in _LOADED and not self._loads.holds(worker):
                self._drop_job(sim, worker)
            elif crew.is_able(worker) and worker.row not in queues:
                self._act(sim, worker)
            else:
                # Meanwhile it may be driven or pushed away, so it has to come back first.
                self._rewind(sim, worker)

    def retire(self, sim: Simulation, worker: Worker) -> None:
        """The robot has been removed."""
        self._drop_job(sim, worker)
        worker.action = -1
        self._crew.set_step(worker, Step.OFF)

    def _act(self, sim: Simulation, worker: Worker) -> None:
        state = sim._engine.state
        try:
            while (action := self._action(sim, worker)) is None:
                if worker.index not in self._crew.paused:
                    return
            action.notify = SERVICE
            self._queue(state, worker.row, action)
        except FleetError as error:
            self._set_back(sim, worker, str(error))
        else:
            worker.action = action.id
            self._crew.paused.discard(worker.index)

    @staticmethod
    def _queue(state: State, row: int, action: ActionRecord) -> None:
        # The command layer's checks cost more than all the rest, and can only apply in these two cases.
        if state.systems or state.table.role.item(row) == SLOTCAR:
            commands.add_records(state, np.array([row]), [action], False)
        else:
            actions.RUNNERS[type(action)].check(state, row, action)
            actions.enqueue(state, row, action)

    def _action(self, sim: Simulation, worker: Worker) -> ActionRecord | None:
        """The action for its step. None if that needed none, and the robot is at the next."""
        plan, step, order = self._plan, worker.step, worker.order
        if step is Step.CHARGE:
            return Charge(plan.charge_until)
        if step is Step.SET_DOWN:
            return self._loads.drop(worker)
        if order is None:
            return GoTo(plan.places[worker.place], None, None, None)
        stream = self._orders.stream_of(order)
        if step in _PUSHES:
            return self._push(sim, worker, order)
        if step in _DRIVES:
            return GoTo(plan.places[order.origin if step is Step.FETCH else order.destination], None, None, None)
        if step is Step.PICK:
            return self._loads.pick(sim, worker, stream)
        if step is Step.DROP:
            return self._loads.drop(worker)
        if step is Step.HAND_OVER:
            if not self._loads.send_tote(sim, plan.stations[order.destination].conveyor):
                return Wait(_CONVEYOR_POLL)
            self._complete(sim, worker)
            self._crew.set_step(worker, Step.RETURN)
        elif seconds := stream.load_time if step is Step.LOAD else stream.unload_time:
            return Wait(seconds)
        else:
            self._succeed(sim, worker)
        return None

    def _push(self, sim: Simulation, worker: Worker, order: OrderRecord) -> ActionRecord | None:
        pushing = Pushing(sim._engine.state, self._plan, self._crew)
        if pushing.is_done(worker, order):
            self._complete(sim, worker)
        elif cause := pushing.give_up(sim, worker):
            self._release(worker)
            self._orders.fail(order, cause, sim.time, worker.name)
        else:
            worker.setbacks += 1
            return pushing.next_move(worker, order, self._orders.stream_of(order).item)
        worker.load, worker.setbacks = "", 0
        self._crew.set_step(worker, Step.REST)
        return None

    def _succeed(self, sim: Simulation, worker: Worker) -> None:
        crew, step = self._crew, worker.step
        if step is Step.PICK:
            self._leave_origin(worker)
        if step in _NEXT:
            crew.set_step(worker, _NEXT[step])
            return
        if step is Step.UNLOAD:
            crew.set_step(worker, Step.HAND_OVER if worker.place >= 0 else Step.DROP)
            return
        if step is Step.DROP:
            self._complete(sim, worker)
            self._loads.put_away(sim, worker)
        if step is Step.CHARGE and worker.place not in self._plan.fleets[worker.fleet].parking:
            crew.claim(worker, -1)
        worker.load, worker.setbacks = "", 0
        crew.set_step(worker, Step.REST)

    def _leave_origin(self, worker: Worker) -> None:
        if worker.order is not None and not worker.order.fetched:
            worker.order.fetched = True
            self.bound[worker.order.origin] -= 1

    def _release(self, worker: Worker) -> OrderRecord | None:
        self._leave_origin(worker)
        order, worker.order = worker.order, None
        if order is not None:
            self.bound[order.destination] -= 1
            self.in_progress -= 1
        return order

    def _complete(self, sim: Simulation, worker: Worker) -> None:
        if (order := self._release(worker)) is not None:
            worker.done += 1
            self._orders.complete(order, sim.time, worker.name)
            self._statistics.add_latency(sim.time - order.created)

    def _set_back(self, sim: Simulation, worker: Worker, failure: str) -> None:
        """Its action has failed, or without a `failure` someone has canceled it."""
        crew, order = self._crew, worker.order
        if worker.step in _PUSHES:
            worker.setbacks = 0
        # A cancel, a stall and an empty battery say nothing against the order, and end when their cause does.
        if failure and crew.is_able(worker):
            worker.setbacks, worker.failure = worker.setbacks + 1, failure
            if order is not None:
                order.failures += 1
                if order.failures >= ATTEMPTS:
                    self._release(worker)
                    self._orders.fail(order, failure, sim.time, worker.name)
        crew.hold_back(worker, min(_FIRST_PAUSE * 2 ** min(max(worker.setbacks - 1, 0), 16), _LONGEST_PAUSE))
        self._rewind(sim, worker)

    def _rewind(self, sim: Simulation, worker: Worker) -> None:
        """With a load, go back to the drive that leads to its step. Without one, leave the job to others."""
        if not self._loads.holds(worker) or (worker.order is None and worker.place < 0):
            self._drop_job(sim, worker)
        else:
            self._leave_origin(worker)
            self._crew.set_step(worker, Step.CARRY if worker.order else Step.RETURN)

    def _drop_job(self, sim: Simulation, worker: Worker) -> None:
        if (order := self._release(worker)) is not None:
            self._orders.put_back(order)
        self._loads.put_away(sim, worker)
        worker.load = ""
        self._crew.claim(worker, -1)
        self._crew.set_step(worker, Step.REST)
