"""Dynamics on PyBullet: workers, the cost over bare PyBullet, the collision methods, arms, and a mixed fleet."""

from collections.abc import Iterator

from ..plan import Case, Experiment
from ..results import Measured
from ..tables import STEP, WORK, Claim, by_case, claims, middle, same_work, spread, table

_YARD = "yard --robots 40 --steps 40"
_ONE, _TWO, _BOTH, _BARE = "One worker", "Two workers", "The slower of two independent runs at once", "Bare PyBullet"
_YARD_CASES = {
    _ONE: Case(f"{_YARD} --scene {{folder}}/scene.json"),
    _TWO: Case(f"{_YARD} --workers 2"),
    _BOTH: Case(_YARD, copies=2),
    _BARE: Case("yard_bare {folder}/scene.json"),
    **{
        f"One worker with `{method}`": Case(f"{_YARD} --collision-method {method}", rounds=1)
        for method in ("closest_points", "contact_points")
    },
}


def _yard(run: Measured) -> Iterator[str]:
    yield by_case(run, {**STEP, **WORK})
    yield claims(
        Claim("Two workers: times faster than one", run.ratio(_ONE, _TWO), 1.5, valid=same_work(run, _ONE, _TWO)),
        Claim("Two independent runs: times the work of one", [2 * each for each in run.ratio(_ONE, _BOTH)]),
        Claim("One worker over bare PyBullet", run.ratio(_ONE, _BARE), most=1.2, valid=same_work(run, _ONE, _BARE)),
    )


_ARMS = (1, 10, 50)
_ARM_CASES = {
    f"{name} {n}": case
    for n in _ARMS
    for name, case in (
        ("kinematic", Case(f"arms --arms {n} --swings 100")),
        ("peer", Case(f"arms_peer --arms {n}", "peer")),
        ("dynamic", Case(f"arms --arms {n} --dynamic --swings 1", rounds=1)),
    )
}


def _arms(run: Measured) -> Iterator[str]:
    kinds = "kinematic", "dynamic", "peer"
    rows = [[str(n), *(spread(run.of(f"{kind} {n}")) for kind in kinds)] for n in _ARMS]
    rows.append(["New targets for 50", *(middle(run.of(f"{kind} 50", "command_ms")) for kind in kinds)])
    yield table(["Arms", "Kinematic", "Dynamic", "The peer, kinematic"], rows)
    worked = same_work(run, "peer 50", "kinematic 50", "radians_a_step")
    yield claims(
        Claim("50 kinematic: times faster than the peer", run.ratio("peer 50", "kinematic 50"), 20, None, worked)
    )


_MIXED = {
    "1,000 kinematic, without physics": Case("core"),
    "1,000 kinematic, with physics": Case("mixed --robots 1000 --dynamic 0"),
    "1,000 kinematic and 4 dynamic": Case("mixed --robots 1000 --dynamic 4"),
    "1 kinematic and 4 dynamic": Case("mixed --robots 1 --dynamic 4"),
}

EXPERIMENTS = {
    "yard": Experiment("Dynamics", _YARD_CASES, _yard),
    "arms": Experiment("Arms", _ARM_CASES, _arms),
    "mixed": Experiment("Dynamic robots among kinematic ones", _MIXED, lambda run: [by_case(run, STEP)]),
}
