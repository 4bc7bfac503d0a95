"""The grid workload from 100 to 100,000 robots: on each backend, beside others, and against the floor."""

import shutil
from collections.abc import Iterator

from ..plan import Case, Experiment
from ..results import Measured, over
from ..tables import Claim, claims, count, middle, same_work, spread, table
from .grid import PEER

SIZES = (100, 1000, 10_000, 100_000)
FLOOR = "The floor"


def _gazebo_absent() -> str:
    return "" if shutil.which("gz") else "Gazebo's `gz` is not installed"


def at(name: str, robots: int) -> str:
    return f"{name} at {robots:,}"


def _contenders(robots: int) -> Iterator[tuple[str, Case]]:
    size, rounds = f"--robots {robots}", 1 if robots == SIZES[-1] else None
    yield FLOOR, Case(f"floor {size}")
    yield "`native`", Case(f"core {size}")
    yield "`numpy`", Case(f"core --backend numpy {size}", rounds=rounds)
    yield "`jax`", Case(f"core --backend jax {size}", "extras", rounds=rounds or 2)
    if robots <= 10_000:
        yield PEER, Case(f"peer {size}", "peer", rounds=1 if robots == 10_000 else None)
    if robots <= 1000:
        yield "Gazebo", Case(f"gazebo {size}", needs=_gazebo_absent, rounds=1)


CONTENDERS = [name for name, _ in _contenders(SIZES[0])]


def _sizes(run: Measured) -> Iterator[str]:
    for title, figure, show in (
        ("ms per step", "step_ms", spread),
        ("Real-time factor", "real_time_factor", middle),
        ("ms to spawn", "spawn_ms", middle),
        ("Resident bytes per robot", "bytes_per_robot", count),
    ):
        rows = ([name, *(show(run.of(at(name, n), figure)) for n in SIZES)] for name in CONTENDERS)
        yield table([title, *(f"{n:,}" for n in SIZES)], [row for row in rows if any(row[1:])])


_SCALE = {
    "floor": Case("floor --robots 10000"),
    "10k": Case("core --robots 10000"),
    "100k": Case("core --robots 100000"),
    "threads": Case("core --robots 100000 --threads 2"),
    "node": Case("node --robots 10000"),
}


def _scale(run: Measured) -> Iterator[str]:
    yield claims(
        Claim(
            "10,000 robots: a step over the floor's",
            run.ratio("10k", "floor"),
            most=5,
            valid=same_work(run, "10k", "floor"),
        ),
        Claim("100,000 over 10,000", run.ratio("100k", "10k"), most=15),
        Claim("100,000: times faster with two threads", run.ratio("100k", "threads"), 1.4),
        Claim("100,000: resident bytes per robot", run.of("100k", "bytes_per_robot"), most=2000),
        Claim("The node with 10,000 and TF at 10 Hz: real-time factor", run.of("node", "real_time_factor"), 1),
        Claim("Of those messages, its subscriber received, in %", [100 * x for x in run.of("node", "received_share")]),
    )


_LAYOUTS = {
    "The grid workload": "",
    "Packed at 0.08 m": "--layout packed",
    "Among four huge bodies": "--layout huge",
    "2 km apart": "--layout far",
    "The protective stop": "--collision-response stop",
}


def _layouts(run: Measured) -> Iterator[str]:
    def row(name: str) -> list[str]:
        growth = (run.ratio(at(name, 100_000), at(name, 10_000), figure) for figure in ("step_ms", "collisions"))
        return [name, *(spread(run.of(at(name, n))) for n in SIZES[1:]), *map(middle, growth)]

    heads = ["ms per step", *(f"{n:,}" for n in SIZES[1:]), "100,000 over 10,000", "The same for the collisions"]
    yield table(heads, map(row, _LAYOUTS))


def _brute_force(run: Measured) -> Iterator[str]:
    def row(n: int) -> list[str]:
        ours, all_pairs = run.of(at("ours", n), "stage_collisions_ms"), run.of(at("all pairs", n))
        return [f"{n:,}", middle(ours), middle(run.of(at("grid", n))), middle(all_pairs), middle(over(all_pairs, ours))]

    heads = ["Robots", "Our stage `collisions`, ms", "The floor", "The floor with all pairs", "That over our stage"]
    yield table(heads, map(row, SIZES[:3]))


_BROAD_PHASES = {"ours": "core", "grid": "floor", "all pairs": "floor --brute-force"}

EXPERIMENTS = {
    "sizes": Experiment(
        "From 100 to 100,000 robots", {at(name, n): case for n in SIZES for name, case in _contenders(n)}, _sizes
    ),
    "scale": Experiment("Against the floor", _SCALE, _scale, rounds=7),
    "layouts": Experiment(
        "What breaks grids",
        {at(name, n): Case(f"core --robots {n} {more}".strip()) for name, more in _LAYOUTS.items() for n in SIZES[1:]},
        _layouts,
    ),
    "broad-phase": Experiment(
        "The broad phase against brute force",
        {at(name, n): Case(f"{case} --robots {n}") for n in SIZES[:3] for name, case in _BROAD_PHASES.items()},
        _brute_force,
    ),
}
