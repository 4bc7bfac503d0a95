"""Many small worlds at once: the pure steps on JAX and MJX, beside a `Simulation` for each world."""

from collections.abc import Iterator
from functools import partial
from typing import Literal

from ..plan import Case, Experiment
from ..results import Measured
from ..tables import middle, spread, table

_KINEMATIC = {"The pure step": "jax", "The Gymnasium environment": "env", "A `native` simulation for each": "native"}
_DYNAMIC = {"The pure step": "worlds", "A simulation on PyBullet for each": "pybullet"}
_ENVIRONMENTS: dict[str, Literal["workspace", "extras"]] = {"pybullet": "workspace"}


def _experiment(title: str, module: str, engines: dict[str, str], counts: tuple[int, ...], start: str) -> Experiment:
    # Each run compiles, which takes far longer than what is timed.
    cases = {
        f"{name} {count}": Case(f"{module} --engine {engine} --worlds {count}", _ENVIRONMENTS.get(engine, "extras"))
        for count in counts
        for name, engine in engines.items()
    }
    return Experiment(title, cases, partial(_tables, list(engines), counts, start), rounds=2)


def _tables(names: list[str], counts: tuple[int, ...], start: str, run: Measured) -> Iterator[str]:
    heads = ["World-steps a second", *(f"{count:,} worlds" for count in counts), "Seconds to start the most"]
    rates = {name: [spread(run.of(f"{name} {count}", "world_steps_per_s")) for count in counts] for name in names}
    yield table(heads, ([name, *row, middle(run.of(f"{name} {counts[-1]}", start))] for name, row in rates.items()))


EXPERIMENTS = {
    "learning": _experiment("Kinematic worlds on JAX", "learning", _KINEMATIC, (64, 2048), "start_s"),
    "mjx": _experiment("Dynamic worlds on MJX", "mjx", _DYNAMIC, (4, 64), "compile_s"),
}
