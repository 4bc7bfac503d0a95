"""What a bridge is."""

from collections.abc import Callable
from typing import Any

from .. import qos
from ..context import Context
from ..logs import errors_answered, warnings_logged


class Bridge:
    """Connects one concern of the simulation to ROS. It makes its endpoints when it is constructed."""

    def __init__(self, context: Context) -> None:
        self.context = context

    def update(self, now: float) -> None:
        """Called after each step, and at least 50 times a second between steps. `now` is monotonic wall time."""

    def close(self) -> None:
        """Called once at shutdown, after the open moves have ended and while messages can still be sent."""

    def serve(self, kind: type, name: str, handle: Callable[[Any, Any], None]) -> None:
        """Offer a service. ``handle(request, response)`` fills the response in, or raises a `FleetError`."""
        node = self.context.node

        def answer(request: Any, response: Any) -> Any:
            with errors_answered(node, response), warnings_logged(node):
                handle(request, response)
            return response

        node.create_service(kind, name, answer, qos_profile=qos.REQUESTS)
