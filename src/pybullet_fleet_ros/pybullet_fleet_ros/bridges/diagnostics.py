"""``/diagnostics``: whether the simulation keeps up, where its time goes, what the world lacks, and its work."""

import dataclasses
import time
from collections.abc import Iterator, Mapping

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from std_msgs.msg import Header

from ..context import Context
from ..logs import sendable
from ..outlets import StateOutlet
from .base import Bridge

_KEEPING_UP = 0.9
"""The share of the requested real-time factor below which the simulation counts as behind."""
_WINDOW = 1.0
"""The least wall seconds over which speed is measured."""
_LISTED = 20
"""The most deadlocks that are described."""


def _per_step(before: Mapping[str, float], after: Mapping[str, float], steps: int) -> dict[str, float]:
    return {name: 1000 * (seconds - before.get(name, 0.0)) / steps for name, seconds in after.items()}


class DiagnosticsBridge(Bridge):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._outlet = StateOutlet(context.node, DiagnosticArray, "/diagnostics")
        self._begin_window(time.monotonic())
        self._factor = 0.0
        self._behind = False
        self._stage_ms: dict[str, float] = {}
        self._detail_ms: dict[str, float] = {}

    def _begin_window(self, now: float) -> None:
        self._since, self._profile, self._pace = now, self.context.sim.profile(), self._requested_pace()
        self._steady = True

    def _requested_pace(self) -> float:
        return 0.0 if self.context.pacer.paused else self.context.parameters.real_time_factor

    def update(self, now: float) -> None:
        self._steady &= self._requested_pace() == self._pace
        if now - self._since >= _WINDOW:
            self._measure(now)
        if self._outlet.due(now, self.context.parameters.diagnostics_rate, self.context.version):
            header = Header(stamp=self.context.clock.stamp)
            status = [self._simulation(), self._world(), *self._traffic(), *self._scenario(), *self._recording()]
            status += self._physics()
            self._outlet.publish(DiagnosticArray(header=header, status=status))

    def _measure(self, now: float) -> None:
        sim, before, elapsed = self.context.sim, self._profile, now - self._since
        after = sim.profile()
        steps = max(after.steps - before.steps, 0)
        self._factor = steps * sim.timestep / elapsed
        # One step more, since a window can end just before one is due.
        self._behind = self._steady and (steps + 1) * sim.timestep / elapsed < _KEEPING_UP * self._pace
        if steps:
            self._stage_ms = _per_step(before.seconds, after.seconds, steps)
            self._detail_ms = _per_step(before.details, after.details, steps)
        self._begin_window(now)

    def _simulation(self) -> DiagnosticStatus:
        context, sim = self.context, self.context.sim
        paused, requested = context.pacer.paused, context.parameters.real_time_factor
        values = {
            "paused": str(paused).lower(),
            "tick": sim.tick,
            "timestep": sim.timestep,
            "backend": sim.backend,
            "real_time_factor": f"{self._factor:.3f}",
            "requested_real_time_factor": requested,
            "robots": len(context.roster.fleet.group),
            "open_moves": len(context.moves),
            "collisions": sim.collision_count,
            "step_ms": f"{sum(self._stage_ms.values()):.4f}",
            **{f"step_ms.{stage}": f"{ms:.4f}" for stage, ms in self._stage_ms.items()},
        }
        if self._behind and self._steady:
            message = f"Behind: the real-time factor is {self._factor:.3g}, not {requested:g}"
            return self._status("simulation", DiagnosticStatus.WARN, message, values)
        return self._status("simulation", DiagnosticStatus.OK, "Paused" if paused else "Running", values)

    def _world(self) -> DiagnosticStatus:
        missing = self.context.sim.missing_models
        values = {
            "world": self.context.parameters.world,
            "missing_count": len(missing),
            "missing_models": ", ".join(sorted(set(missing))),
        }
        if missing:
            return self._status("world", DiagnosticStatus.WARN, f"Included models not found: {len(missing)}", values)
        return self._status("world", DiagnosticStatus.OK, "Complete", values)

    def _traffic(self) -> Iterator[DiagnosticStatus]:
        traffic = self.context.sim.traffic
        if not (deadlocks := traffic.deadlocks) and not traffic.graphs:
            return
        values: dict[str, object] = {"deadlocks": traffic.deadlock_count, "open_deadlocks": len(deadlocks)}
        values |= {f"deadlock.{index}": sendable(str(each)) for index, each in enumerate(deadlocks[:_LISTED])}
        if deadlocks:
            yield self._status("traffic", DiagnosticStatus.WARN, str(values["deadlock.0"]), values)
        else:
            yield self._status("traffic", DiagnosticStatus.OK, "No deadlock", values)

    def _scenario(self) -> Iterator[DiagnosticStatus]:
        if (run := self.context.scenario.run) is None:
            return
        orders = {f"orders.{name}": count for name, count in dataclasses.asdict(run.orders).items()}
        values = {"scenario": sendable(run.name), "time": self.context.sim.time, "duration": run.duration, **orders}
        yield self._status("scenario", DiagnosticStatus.OK, "Over" if run.done else "Running", values)

    def _recording(self) -> Iterator[DiagnosticStatus]:
        playback, parameters = self.context.playback, self.context.parameters
        if playback is not None:
            values = {"file": sendable(parameters.replay), "time": playback.time, "end": playback.end}
            level = DiagnosticStatus.ERROR if playback.error else DiagnosticStatus.OK
            message = sendable(playback.error) or ("Over" if playback.over else "Playing")
            yield self._status("playback", level, message, values)
        elif parameters.record:
            error = self.context.recorder.error
            level = DiagnosticStatus.ERROR if error else DiagnosticStatus.OK
            yield self._status("recording", level, error or "Recording", {"file": sendable(parameters.record)})

    def _physics(self) -> Iterator[DiagnosticStatus]:
        if (physics := self.context.sim.physics) is None or self.context.playback is not None:
            return
        profile, failures = physics.profile, self.context.physics_failures
        values = {
            "profile": sendable(profile.name),
            "step_size": profile.step_size,
            "solver_iterations": profile.solver_iterations,
            "island_threads": profile.island_threads,
            "collision_method": physics.collision_method,
            "failed_steps": failures.count,
            **{f"step_ms.{name}": f"{ms:.4f}" for name, ms in self._detail_ms.items()},
        }
        if failures.in_a_row:
            yield self._status("physics", DiagnosticStatus.ERROR, failures.last, values)
        elif failures.count:
            yield self._status("physics", DiagnosticStatus.WARN, f"Running again after: {failures.last}", values)
        else:
            yield self._status("physics", DiagnosticStatus.OK, "Running", values)

    def _status(self, part: str, level: bytes, message: str, values: Mapping[str, object]) -> DiagnosticStatus:
        node = self.context.node
        return DiagnosticStatus(
            level=level,
            name=f"{node.get_name()}: {part}",
            message=message,
            hardware_id=node.get_fully_qualified_name(),
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )
