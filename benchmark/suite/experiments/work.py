"""Sites at work: the warehouse, its recording, Open-RMF's airport, loading, and memory."""

from collections.abc import Iterator

from ...airport import WORLDS, Files
from ..plan import Case, Experiment
from ..results import Measured, Values, over
from ..tables import Claim, by_case, claims, count, middle, share, spread, table
from .grid import PEER_CASE

_LEAST_ORDERS_PER_ROBOT_HOUR = 4


def _between_peers(command: str) -> dict[str, Case]:
    """The peer is timed for seconds and the warehouse for longer, so the peer runs on both sides of it."""
    return {"before": PEER_CASE, "ours": Case(f"{command} --seed {{round}}"), "after": PEER_CASE}


def peer_steps(run: Measured) -> Values:
    return [(before + after) / 2 for before, after in zip(run.of("before"), run.of("after"), strict=False)]


def _warehouse(run: Measured) -> Iterator[str]:
    orders = run.of("ours", "orders_per_robot_hour")
    worked = min(orders, default=0) >= _LEAST_ORDERS_PER_ROBOT_HOUR
    worked &= not any(run.of("ours", "collisions") + run.of("ours", "deadlocks"))
    yield claims(
        Claim("The peer's bare grid step, ms", peer_steps(run)),
        Claim("The warehouse's step, ms", run.of("ours")),
        Claim("The first over the second", over(peer_steps(run), run.of("ours")), 5, valid=worked),
        Claim("Orders per robot-hour", orders, _LEAST_ORDERS_PER_ROBOT_HOUR),
        Claim("Robots driving, in %", [100 * each for each in run.of("ours", "driving_share")]),
    )


def _hours(run: Measured) -> Iterator[str]:
    columns = {"Orders per robot-hour": ("orders_per_robot_hour", middle), "Driving": ("driving_share", share)}
    yield by_case(run, {**columns, "Collisions": ("collisions", count), "ms per step": ("step_ms", spread)})


def _recording(run: Measured) -> Iterator[str]:
    recorded, snapshot, restore = (run.of("ours", f"{key}_ms") for key in ("recorded_step", "snapshot", "restore"))
    yield claims(
        Claim("A step while recording at 10 Hz, ms", recorded),
        Claim("That over a plain step", over(recorded, run.of("ours")), most=2),
        Claim("MB of recording for a simulated minute", run.of("ours", "mb_per_minute")),
        Claim("MB of a full snapshot", run.of("ours", "snapshot_mb")),
        Claim("Taking it, ms", snapshot),
        Claim("That over the peer's bare grid step", over(snapshot, peer_steps(run)), most=1),
        Claim("Restoring it, ms", restore),
        Claim("That over the peer's bare grid step", over(restore, peer_steps(run)), most=1),
        Claim("The step after that, which lays out the collision geometry, ms", run.of("ours", "next_step_ms")),
        Claim("Opening the file and seeking in its first minute, ms", run.of("ours", "early_seek_ms")),
        Claim("The same in its last", run.of("ours", "late_seek_ms")),
    )


def airport_absent() -> str:
    return "" if Files(WORLDS).world.exists() else "Open-RMF's worlds are not in `../shared/rmf`"


def _airport(run: Measured) -> Iterator[str]:
    work = {"Robot-steps in motion": ("moving_share", share), "Metres driven": ("distance_m", count)}
    yield by_case(run, {**work, "Doors opened": ("doors_opened", count), "States received": ("received_share", share)})
    targets = {"Without the node": 200, "With the node": 50}
    yield claims(
        *(Claim(f"{case}: real-time factor", run.of(case, "real_time_factor"), x) for case, x in targets.items())
    )


_MODELS = (100, 1000, 10_000)


def _loading(run: Measured) -> Iterator[str]:
    rows = ([f"{n:,}", *(spread(run.of(f"{kind} {n}", "seconds")) for kind in ("inline", "included"))] for n in _MODELS)
    yield table(["Models", "Seconds, each written out and different", "Each an include of one robot"], rows)


def _memory(run: Measured) -> Iterator[str]:
    yield by_case(run, {"MiB after the first quarter": ("first_mib", middle), "After the last": ("last_mib", middle)})
    growth = [each for case in run.figures for each in over(run.of(case, "last_mib"), run.of(case, "first_mib"))]
    yield claims(Claim("The last over the first, in the worst of them", sorted(growth)[-1:], most=1.05))


EXPERIMENTS = {
    "warehouse": Experiment("The warehouse", _between_peers("warehouse"), _warehouse),
    "hours": Experiment(
        "An hour in the warehouse",
        {f"{n:,} robots": Case(f"warehouse --robots {n} --warm-up 0 --duration 3600") for n in (50, 200, 1000)},
        _hours,
        rounds=1,
    ),
    "recording": Experiment("Recordings and snapshots", _between_peers("recording"), _recording),
    "airport": Experiment(
        "Open-RMF",
        {
            "Without the node": Case("rmf_core", needs=airport_absent),
            "With the node": Case("rmf_node", needs=airport_absent),
        },
        _airport,
    ),
    "loading": Experiment(
        "Loading",
        {f"{kind} {n}": Case(f"loading {kind} --models {n}") for kind in ("inline", "included") for n in _MODELS},
        _loading,
    ),
    "memory": Experiment(
        "Memory in long runs",
        {
            "100,000 robots and as many totes, spawned, set to work and removed": Case("memory"),
            "The warehouse with 50 robots, recorded for 2 simulated hours": Case("memory --record"),
        },
        _memory,
        rounds=1,
    ),
}
