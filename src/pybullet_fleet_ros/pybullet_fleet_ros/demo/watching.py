"""Watching a scenario that the node runs. All that is shown is what the node has published."""

import json
import math
import time
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.qos import QoSProfile
from std_msgs.msg import String

from pybullet_fleet_msgs.msg import FleetPoses

from .. import qos
from ..harness.client import Client
from ..signals import StopSignal
from .display import StatusLine, bar

_MOVED = 0.01
"""Metres between two messages from which a robot counts as active."""
_LISTED = 3
"""The most standstills, and causes of failure, in the summary. The report has the rest."""


class Watch:
    """What has been heard.

    Attributes:
        figures: The values of the node's last diagnostics.
        results: The scenario's, once they have come.
    """

    def __init__(self, client: Client) -> None:
        self.figures: dict[str, str] = {}
        self.results: dict[str, Any] = {}
        self.active = 0
        self._positions: dict[str, tuple[float, float]] = {}
        # What the node sends as it shuts down reaches only a reader that it knows. It discovers them in order.
        client.node.create_subscription(String, "fleet/results", self._on_results, qos.LATCHED)
        client.node.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, QoSProfile(depth=1))
        client.node.create_subscription(FleetPoses, "fleet/poses", self._on_poses, QoSProfile(depth=1))
        client.wait_for(lambda: self.figures)

    def _on_diagnostics(self, message: DiagnosticArray) -> None:
        self.figures = {pair.key: pair.value for status in message.status for pair in status.values}

    def _on_poses(self, message: FleetPoses) -> None:
        pairs = zip(message.names, message.poses, strict=True)
        before, self._positions = self._positions, {name: (pose.position.x, pose.position.y) for name, pose in pairs}
        self.active = sum(math.dist(at, before.get(name, at)) > _MOVED for name, at in self._positions.items())

    def _on_results(self, message: String) -> None:
        self.results = json.loads(message.data or "{}")

    def line(self) -> str:
        figures = self.figures
        reached, duration = float(figures.get("time", 0)), float(figures.get("duration", 1))
        return (
            f"{bar(reached, duration)} {reached:.0f}/{duration:.0f} s, {figures.get('orders.done', 0)} orders, "
            f"{self.active} active, {figures.get('collisions', 0)} collisions, "
            f"{figures.get('deadlocks', 0)} deadlocks, {float(figures.get('real_time_factor', 0)):.1f}x real time"
        )


def watch(client: Client, report: str, time_limit: float, stop: StopSignal) -> bool:
    """Whether the scenario ran to its end with no collision, deadlock, standstill or failed order."""
    seen, status = Watch(client), StatusLine()
    client.call("fleet/resume")
    start = time.monotonic()

    def is_over() -> bool:
        elapsed = time.monotonic() - start
        status.show(seen.line, elapsed)
        return bool(seen.results or stop.received or elapsed >= time_limit)

    try:
        client.wait_for(is_over, math.inf)
    finally:
        status.clear()
    elapsed = time.monotonic() - start
    # The node publishes and writes the results so far when it is stopped.
    client.server.stop(patience=120.0)
    results = client.wait_for(lambda: seen.results)
    ending = "Finished." if results["complete"] else "Interrupted." if stop.received else "Stopped at the time limit."
    errors = [line.partition("]: ")[2] for line in client.server.output.splitlines() if line.startswith("[ERROR]")]
    print(ending, *_summary(results, elapsed), *(errors or [f"  report      {report}"]), sep="\n", flush=True)
    faults = results["collisions"] or results["deadlocks"] or results["standstills"] or results["orders"]["failed"]
    return results["complete"] and not faults and not errors


def _standstill(queue: dict[str, Any]) -> str:
    head, *behind = queue["names"]
    return f"since {queue['time_s']:.0f} s, {head} {queue['description']}" + f", with {len(behind)} behind" * bool(
        behind
    )


def _summary(results: dict[str, Any], elapsed: float) -> list[str]:
    orders, latency, times = results["orders"], results["latency"], results["time_s"]
    shares = ", ".join(f"{seconds / (sum(times.values()) or 1):.0%} {state}" for state, seconds in times.items())
    return [
        f"  robots      {results['robots']}: {shares}",
        f"  orders      {orders['done']} done, {orders['failed']} failed; {results['orders_per_hour']:.0f} an hour",
        *([f"  latency     {latency['mean_s']:.0f} s on average, {latency['max_s']:.0f} s at most"] if latency else []),
        f"  collisions  {results['collisions']}",
        f"  deadlocks   {results['deadlocks']}",
        *(f"  standstill  {_standstill(each)}" for each in results["standstills"][:_LISTED]),
        *(f"  failed      {each['orders']}: {each['cause']}" for each in results["failures"][:_LISTED]),
        f"  time        {results['duration_s']:.1f} s simulated in {elapsed:.1f} s",
    ]
