"""The requests, results and states of dispensers and ingestors, and ``/fleet_states``, which names their robots."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from rmf_dispenser_msgs.msg import DispenserRequest, DispenserResult, DispenserState
from rmf_fleet_msgs.msg import FleetState
from rmf_ingestor_msgs.msg import IngestorRequest, IngestorResult, IngestorState

from pybullet_fleet_core.site import Workcell

from ... import qos
from ...context import Context
from ...inlets import Inlet
from ...inventory import Things
from ...logs import sendable
from .part import Part, addressee
from .rota import Rota
from .topics import Receiver, Sender

_PERIOD = 2.0


@dataclass(frozen=True)
class Kind:
    """Dispensers and ingestors have messages of the same form under other names."""

    name: str
    cells: Callable[[Things], dict[str, Workcell]]
    request: Any
    result: Any
    state: Any


DISPENSERS = Kind("dispenser", lambda things: things.dispensers, DispenserRequest, DispenserResult, DispenserState)
INGESTORS = Kind("ingestor", lambda things: things.ingestors, IngestorRequest, IngestorResult, IngestorState)


class FleetsPart(Part):
    """Listens to the fleet adapters."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._robots: dict[str, list[str]] = {}
        self._inlet: Inlet | None = None

    def follow(self, things: Things) -> None:
        if self._inlet is None and (things.dispensers or things.ingestors):
            self._inlet = Inlet(self.context.node, FleetState, "/fleet_states", self._on_state, qos.STATE)

    def _on_state(self, fleet: FleetState) -> None:
        self._robots[fleet.name] = [robot.name for robot in fleet.robots]

    def robots(self, fleet: str) -> list[str]:
        """The names that a fleet last gave."""
        # A failure is final, so it must not come from a state that is still in the queue.
        if self._inlet:
            self._inlet.drain()
        return self._robots.get(fleet, [])


class WorkcellsPart(Part):
    def __init__(self, context: Context, kind: Kind, fleets: FleetsPart) -> None:
        super().__init__(context)
        self._kind, self._fleets = kind, fleets
        self._states = Sender(context.node, kind.state, f"/{kind.name}_states")
        self._results = Sender(context.node, kind.result, f"/{kind.name}_results")
        self._requests = Receiver(context.node, kind.request, f"/{kind.name}_requests", self._on_request)
        self._rota = Rota(_PERIOD)

    def follow(self, things: Things) -> None:
        self._rota.names = list(self._kind.cells(things))
        for endpoint in (self._states, self._results, self._requests):
            endpoint.fit(len(self._rota.names))

    def _on_request(self, request: Any) -> None:
        kind, guid, stamp = self._kind, request.request_guid, self.context.clock.stamp
        cell = addressee(kind.name, request.target_guid, kind.cells(self.context.inventory.things))
        repeat = cell.outcome(guid) is not None
        succeeded = cell.request(guid, self._fleets.robots(request.transporter_type))
        if succeeded is None:
            return
        statuses = [kind.result.SUCCESS if succeeded else kind.result.FAILED]
        if not repeat:
            busy = kind.state(time=stamp, guid=cell.name, mode=kind.state.BUSY, request_guid_queue=[guid])
            self._states.publish(busy)
            statuses.insert(0, kind.result.ACKNOWLEDGED)
            if not succeeded:
                self._explain(cell, request)
        for status in statuses:
            self._results.publish(kind.result(time=stamp, request_guid=guid, source_guid=cell.name, status=status))

    def _explain(self, cell: Workcell, request: Any) -> None:
        """A result has no room for a reason."""
        fleet = request.transporter_type
        if any(name in self.context.sim for name in self._fleets.robots(fleet)):
            reason = "there is no item to hand over"
        else:
            reason = f"/fleet_states has named no robot of this simulation for the fleet {fleet!r}"
        message = f"The {self._kind.name} {cell.name!r} failed the request {request.request_guid!r}: {reason}."
        self.context.node.get_logger().warning(sendable(message))

    def update(self, beat: int) -> None:
        if (due := self._rota.due(beat)) and self._states.subscribed():
            state, stamp = self._kind.state, self.context.clock.stamp
            for name in due:
                self._states.publish(state(time=stamp, guid=name, mode=state.IDLE))
