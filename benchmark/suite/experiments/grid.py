"""The grid workload at one size: beside the peer, and with one thing changed at a time."""

from collections.abc import Iterator
from statistics import median

from ..plan import Case, Experiment
from ..results import Measured, over
from ..tables import STEP, WORK, Claim, by_case, claims, middle, same_work, spread, table

PEER = "pybullet-fleet 0.8.0"
PEER_CASE = Case("peer", "peer")
NODE, STOP = "The node, on `native`", "`native`, protective stop"

_GRID = {
    PEER: PEER_CASE,
    "`native`": Case("core"),
    "`native`, differential": Case("core --drive differential"),
    "`numpy`": Case("core --backend numpy"),
    "`numpy`, differential": Case("core --backend numpy --drive differential"),
    NODE: Case("node"),
    STOP: Case("core --collision-response stop"),
    "The same with `diff_robot`, all distances tripled": Case(
        "core --collision-response stop --model diff_robot --drive differential --spread 3"
    ),
}


def _grid(run: Measured) -> Iterator[str]:
    yield by_case(run, {**STEP, "ms to spawn": ("spawn_ms", middle), **WORK})
    faster = [("`native`", 100), ("`numpy`", 5), (NODE, 10)]
    yield claims(
        *(
            Claim(f"{case}: times faster than the peer", run.ratio(PEER, case), least, valid=same_work(run, PEER, case))
            for case, least in faster
        ),
        Claim("Spawning: times faster than the peer", run.ratio(PEER, "`native`", "spawn_ms"), 10),
        *(
            Claim(f"Differential over omnidirectional, {case}", run.ratio(f"{case}, differential", case), most=1.5)
            for case in ("`native`", "`numpy`")
        ),
        Claim("Steps that the node's subscriber received, in %", [100 * x for x in run.of(NODE, "received_share")], 99),
    )


_VARIANTS = {
    "As it is": "",
    "All idle": "--moving 0",
    "A tenth driving": "--moving 0.1",
    "All driving": "--moving 1",
    "Differential": "--drive differential",
    "Collision mode `2d`": "--collision-mode 2d",
    "Collision mode `disabled`": "--collision-mode disabled",
    "Protective stop": "--collision-response stop",
}


def _stage_shares(run: Measured, case: str) -> list[str]:
    parts = [median(over(run.of(case, f"stage_{stage}_ms"), run.of(case)) or [0]) for stage in ("motion", "collisions")]
    return [f"{part:.0%}" for part in (*parts, max(0, 1 - sum(parts)))]


def _variants(run: Measured) -> Iterator[str]:
    heads = ["Case", "ms per step", "Over the first", "`motion`", "`collisions`", "All other stages"]
    rows = (
        [case, spread(run.of(case)), middle(run.ratio(case, "As it is")), *_stage_shares(run, case)]
        for case in run.figures
    )
    yield table(heads, rows)


_WAYS = {"Handles": "handles", "A group": "group", "Bare PyBullet": "pybullet"}


def _access(run: Measured) -> Iterator[str]:
    yield by_case(run, {"ms to read all poses": ("read_ms", spread), "ms to set them": ("write_ms", spread)})


EXPERIMENTS = {
    "grid": Experiment("The grid workload", _GRID, _grid, rounds=7),
    "variants": Experiment(
        "What a step is spent on",
        {name: Case(f"core --robots 10000 {options}".strip()) for name, options in _VARIANTS.items()},
        _variants,
    ),
    "access": Experiment("Handles and groups", {name: Case(f"access {way}") for name, way in _WAYS.items()}, _access),
}
