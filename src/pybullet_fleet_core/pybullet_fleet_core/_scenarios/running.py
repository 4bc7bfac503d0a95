"""The `Scenario` and `Run` classes."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable
from time import perf_counter
from typing import Any

from .._facade import checks, extensions
from .._facade.physics_checks import checked_engine
from .._facade.simulation import Simulation
from .._reports.results import Orders, Results
from ..errors import InvalidValueError, UnsupportedError
from . import requests
from .building import compile_scenario
from .jobs import SERVICE
from .plan import Plan
from .requests import OrderRequest, OrderStatus
from .results import results_of
from .rules import Dispatcher
from .service import ScenarioService
from .source import Source

_REPORTS = 1000


class Scenario:
    """A scenario that has been read and checked. Get one with `load`. It never changes, and needs its files no more."""

    def __init__(self, plan: Plan, start: bytes, timestep: float) -> None:
        self._plan, self._start, self._timestep = plan, start, timestep

    @classmethod
    def load(
        cls,
        scenario: checks.PathLike,
        robots: int | None = None,
        duration: float | None = None,
        seed: int | None = None,
        collision_response: str | None = None,
        resource_paths: Iterable[checks.PathLike] = (),
        *,
        physics: str | None = None,
        physics_profile: str | None = None,
        island_threads: int | None = None,
    ) -> Scenario:
        """Read a file or a built-in scenario, with all that it names. An error about it has the file and the line.

        Args:
            robots: How many there are in all. The fleets that have a ``count`` grow or shrink in proportion.
            duration: In seconds. It, `seed` and `collision_response` replace the file's settings.
            resource_paths: Searched before the file's own.
            physics: The engine, "pybullet" or "mjx".
            physics_profile: One of the world's, by name. It, `physics` and `island_threads` replace those of the
                file's ``physics``.
        """
        robots = None if robots is None else checks.whole("robots", robots, 1, 100_000)
        given: dict[str, Any] = {}
        if duration is not None:
            given["duration"] = checks.number("duration", duration)
        if seed is not None:
            given["seed"] = checks.whole("seed", seed, 0, 2**64 - 1)
        if collision_response is not None:
            given["collision_response"] = collision_response
        source = Source(scenario, resource_paths)
        source.data["settings"].update(given)
        if physics is not None:
            if "physics" not in source.data:
                raise InvalidValueError(
                    f"{source.path} has no 'physics', so the engine {physics!r} would have no effect."
                )
            source.data["physics"]["engine"] = checked_engine(physics)
        if physics_profile is not None:
            checks.text("physics_profile", physics_profile)
        if island_threads is not None:
            if "physics" not in source.data:
                raise InvalidValueError(f"{source.path} has no 'physics', so island_threads would have no effect.")
            source.data["physics"]["island_threads"] = checks.whole("island_threads", island_threads, 1, 256)
        return cls(*compile_scenario(source, robots, physics_profile), source.data["settings"]["timestep"])

    @property
    def name(self) -> str:
        return self._plan.name

    @property
    def timestep(self) -> float:
        return self._timestep

    @property
    def steps(self) -> int:
        """How many make its duration."""
        return self._plan.steps

    @property
    def duration(self) -> float:
        """In seconds, rounded up to whole steps."""
        return round(self.steps * self.timestep, 9)

    def build(
        self,
        backend: str = "native",
        threads: int = 1,
        dispatcher: Dispatcher | None = None,
        *,
        dispatcher_state: dict[str, Any] | None = None,
    ) -> Simulation:
        """A new simulation whose steps run the scenario, also past its duration.

        Args:
            dispatcher: In place of the file's rule. In each round, for each fleet with free robots and orders that
                they could begin, ``dispatcher(orders, robots, state)`` returns pairs of an `Order` and a robot.
                The orders are the oldest first, and any pairs of them can begin together.
            dispatcher_state: As the `state` of `Simulation.add_system`. A snapshot gets the function back as
                ``systems={"dispatcher": dispatcher}``.
        """
        if dispatcher is not None:
            checks.function("dispatcher", dispatcher)
        if dispatcher_state is not None and (dispatcher is None or type(dispatcher_state) is not dict):
            raise InvalidValueError("dispatcher_state must be a dict, and goes with a dispatcher.")
        kept = extensions.own_state("the dispatcher", dispatcher_state)
        sim = Simulation.from_snapshot(self._start, backend=backend, threads=threads)
        dispatch = Run(sim)._service.dispatch
        dispatch.custom, dispatch.state = dispatcher, kept
        return sim

    def run(
        self,
        backend: str = "native",
        threads: int = 1,
        dispatcher: Dispatcher | None = None,
        *,
        dispatcher_state: dict[str, Any] | None = None,
        progress: Callable[[Simulation], object] | None = None,
    ) -> Results:
        """`build` it, step it to its end, and time that. ``progress(sim)`` is called up to 1,000 times on the way."""
        if progress is not None:
            checks.function("progress", progress)
        sim = self.build(backend, threads, dispatcher, dispatcher_state=dispatcher_state)
        chunk, seconds = -(-self.steps // _REPORTS), 0.0
        while sim.tick < self.steps:
            start = perf_counter()
            sim.step(min(chunk, self.steps - sim.tick))
            seconds += perf_counter() - start
            if progress is not None:
                progress(sim)
        if sim.physics is not None:
            sim.physics.close()
        return dataclasses.replace(
            Run(sim).results(), step_ms=1000 * seconds / sim.tick, real_time_factor=sim.time / seconds
        )

    def __repr__(self) -> str:
        return f"<Scenario {self.name!r}>"


class Run:
    """The scenario that a simulation runs. Get it with `of`. It owns no data, so it stays valid after a restore."""

    def __init__(self, sim: Simulation) -> None:
        self._sim = sim

    @classmethod
    def of(cls, sim: Simulation) -> Run | None:
        """None for a simulation that runs no scenario."""
        if not isinstance(sim, Simulation):
            raise InvalidValueError(f"sim must be a Simulation, got {checks.brief(sim)}.")
        return cls(sim) if SERVICE in sim._engine.state.services else None

    @property
    def _service(self) -> ScenarioService:
        service = self._sim._engine.state.services.get(SERVICE)
        if not isinstance(service, ScenarioService):
            raise UnsupportedError("This simulation runs no scenario: a snapshot without one has been restored.")
        return service

    @property
    def name(self) -> str:
        """That of the scenario."""
        return self._service.plan.name

    @property
    def duration(self) -> float:
        """That of the scenario, in seconds."""
        return round(self._service.plan.steps * self._sim.timestep, 9)

    def _end_at(self, tick: int) -> None:
        """Nothing but the end depends on the duration, so the state becomes that of a run which always had this one."""
        self._service.plan = dataclasses.replace(self._service.plan, steps=tick)

    @property
    def orders(self) -> Orders:
        """The counts so far. Unlike `results`, this is cheap enough for every step."""
        return self._service.counts()

    def submit_orders(self, orders: Iterable[OrderRequest]) -> list[str]:
        """Add orders to those that wait, or none if one cannot be served. Returns their names."""
        self._service  # noqa: B018 (raises without a scenario)
        return requests.submit_orders(self._sim, orders)

    def cancel_orders(self, names: Iterable[str]) -> None:
        """End submitted orders, and leave alone those that have ended. A rack that is under way is taken back."""
        self._service  # noqa: B018 (raises without a scenario)
        requests.cancel_orders(self._sim, names)

    def order_statuses(self, names: Iterable[str]) -> list[OrderStatus]:
        """Of submitted orders that are open, or among the last 10,000 to end."""
        self._sim._engine.require_live("knows no orders")
        return self._service.intake.statuses(checks.listed("names", names))

    @property
    def done(self) -> bool:
        """Whether the scenario's duration is over."""
        return self._sim.tick >= self._service.plan.steps

    @property
    def dispatcher_state(self) -> dict[str, Any] | None:
        """The live state of the user's dispatcher."""
        return self._service.dispatch.state

    def results(self) -> Results:
        """Up to now. Nothing here has timed the steps, so `step_ms` and `real_time_factor` are None."""
        return results_of(self._sim, self._service)
