"""An adapter's dealings with dispensers and ingestors."""

from rmf_dispenser_msgs.msg import DispenserRequest, DispenserResult, DispenserState
from rmf_ingestor_msgs.msg import IngestorRequest, IngestorResult, IngestorState
from ros_support import nanoseconds

from .tasks import until

_TYPES = {
    "dispenser": (DispenserRequest, DispenserResult, DispenserState),
    "ingestor": (IngestorRequest, IngestorResult, IngestorState),
}


class Workcells:
    """All those of one kind, "dispenser" or "ingestor"."""

    def __init__(self, link, kind):
        self._link, self._kind = link, kind
        self._request, self._result, state = _TYPES[kind]
        self._publish = link.publisher(self._request, f"/{kind}_requests", 10)
        link.subscribe(self._result, f"/{kind}_results", depth=10)
        link.subscribe(state, f"/{kind}_states", depth=10)
        self._results, self._states = link.heard[f"/{kind}_results"], link.heard[f"/{kind}_states"]

    def serve(self, workcell, fleet, task_id):
        """A task that has the workcell serve the fleet's nearest robot, and fails if the workcell does."""
        request = self._request(time=self._link.now, request_guid=task_id, target_guid=workcell, transporter_type=fleet)
        first = len(self._results)

        def done():
            results = {result.status: result for result in self._results[first:] if result.request_guid == task_id}
            assert self._result.FAILED not in results, f"The {self._kind} {workcell} failed {task_id}."
            if self._result.SUCCESS in results:
                return True
            acknowledged = results.get(self._result.ACKNOWLEDGED)
            return acknowledged and self._has_moved_on(workcell, acknowledged)

        return until(done, repeating=lambda: self._publish(request))

    def _has_moved_on(self, workcell, acknowledged):
        state = next((state for state in reversed(self._states) if state.guid == workcell), None)
        return (
            state is not None
            and nanoseconds(state.time) >= nanoseconds(acknowledged.time)
            and acknowledged.request_guid not in state.request_guid_queue
        )
