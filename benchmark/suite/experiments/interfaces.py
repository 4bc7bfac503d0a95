"""The lidar and gRPC."""

from collections.abc import Iterator

from ..plan import Case, Experiment
from ..results import Measured, over
from ..tables import Claim, by_case, claims, share, spread
from .work import airport_absent

_EXACT, _NOISY = "Without noise", "With 1 cm of noise"


def _lidar(run: Measured) -> Iterator[str]:
    yield by_case(run, {"ms for all scans": ("scan_ms", spread), "`rayTestBatch`": ("pybullet_ms", spread)})
    agreeing = run.of(_EXACT, "within_1cm_share")
    yield claims(
        *(
            Claim(f"{case}: times faster", run.of(case, "speedup"), 10, valid=min(agreeing, default=0) > 0.99)
            for case in (_EXACT, _NOISY)
        )
    )
    if agreeing:
        hits = share(run.of(_EXACT, "hit_share"))
        yield f"{hits} of the beams hit something, and {min(agreeing):.2%} agree within 1 cm."


def _rpc(run: Measured) -> Iterator[str]:
    bare, command, streaming = (run.of("ours", f"{key}_ms") for key in ("bare_step", "command", "streaming_step"))
    yield claims(
        Claim("The bare step, ms", bare),
        Claim("Commanding 1,000 robots in one call, ms", command),
        Claim("That in bare steps", over(command, bare)),
        Claim("A step that is streamed to 10 clients, ms", streaming),
        Claim("That in bare steps", over(streaming, bare)),
    )
    if bare:
        behind, error = (max(run.of("ours", key)) for key in ("fell_behind", "mirror_error_m"))
        yield f"Clients fell behind {behind:g} times, and their last states were {error:g} m off."


EXPERIMENTS = {
    "lidar": Experiment(
        "Lidar",
        {_EXACT: Case("lidar", needs=airport_absent), _NOISY: Case("lidar --noise 0.01", needs=airport_absent)},
        _lidar,
    ),
    "grpc": Experiment("gRPC", {"ours": Case("rpc")}, _rpc),
}
