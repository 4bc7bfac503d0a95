"""``fleet/results``: what a scenario achieved, once its duration is over."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from std_msgs.msg import String

from pybullet_fleet_core import Event, FleetError

from ..context import Context
from ..logs import sendable
from ..outlets import LatchedOutlet
from .base import Bridge

if TYPE_CHECKING:
    from pybullet_fleet_core.scenario import Results

_LISTED = 3
"""The most standstills, and causes of failure, that the log describes."""


class ScenarioBridge(Bridge):
    """Pauses on the scenario's last step, so that the state is the one that ``fleetsim run`` ends in."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._outlet: LatchedOutlet | None = None
        self._text: str | None = None
        self._reported = False
        context.sim.on_event("restored", self._on_restore)

    def _on_restore(self, event: Event) -> None:
        self._reported = False
        # The kept message is of a run that the snapshot has replaced.
        self._text = None if self._text is None else ""

    def update(self, now: float) -> None:
        run = self.context.scenario.run
        if run is not None:
            self._outlet = self._outlet or LatchedOutlet(self.context.node, String, "fleet/results")
            if not self._reported and run.done:
                self.context.pacer.paused = True
                self._report(run.results(), "The scenario is over, and the node has paused")
        if self._outlet is not None and self._text is not None and self._outlet.due(now, 0.0, self._text):
            self._outlet.publish(String(data=self._text))

    def close(self) -> None:
        if (run := self.context.scenario.run) is not None and not self._reported:
            self._report(run.results(), "The scenario was cut short")
            self.update(time.monotonic())

    def _report(self, results: "Results", ending: str) -> None:
        self._reported, self._text, log = True, results.to_json(), self.context.node.get_logger()
        for file in self.context.parameters.results_files:
            try:
                getattr(results, f"to_{Path(file).suffix[1:].lower()}")(Path(file).expanduser())
            except FleetError as error:
                log.error(sendable(str(error)))
        log.info(
            f"{ending}: {results.robots} robots did {results.tasks_done} orders in {results.duration_s:g} s "
            f"({results.orders_per_hour:.1f} an hour), with {results.orders.failed} failed, "
            f"{results.collisions} collisions and {results.deadlocks} deadlocks. State hash {results.state_hash}."
        )
        for trouble in _troubles(results):
            log.warning(sendable(trouble))


def _troubles(results: "Results") -> Iterator[str]:
    """What lowers the figures, and is on no topic while it happens."""
    for each in results.standstills[:_LISTED]:
        behind = f" It holds up {len(each.names) - 1} more." * (len(each.names) > 1)
        yield f"At a standstill since {each.time_s:g} s: {each.names[0]!r} {each.description}.{behind}"
    if len(results.standstills) > _LISTED:
        yield f"In all, {results.robots_standing} robots are at a standstill."
    for cause, orders in sorted(results.failures, key=lambda failure: -failure[1])[:_LISTED]:
        yield f"{orders} of the orders failed: {cause}"
