"""What the terminal and the HTML report both say about a run."""

from collections.abc import Sequence

from .results import OTHER_CAUSES, STATES, Incident, Results
from .words import counted, figure, point, some, span

_CAUSES = 3
_LEAST_LULL, _USUAL_GAPS = 600.0, 10
"""So many seconds with no order done, and so many times the mean gap before, are not chance."""


def setting(results: Results) -> str:
    return (
        f"{counted(results.robots, 'robot')}, {span(results.duration_s)} simulated, seed {results.seed}, "
        f"collision response {results.collision_response}"
    )


def order_counts(results: Results) -> str:
    orders = results.orders
    return (
        f"{orders.created:,} created: {orders.done:,} done, {orders.in_progress:,} in progress, "
        f"{orders.waiting:,} waiting, {orders.failed:,} failed"
    )


def latency(results: Results) -> str:
    if (times := results.latency) is None:
        return "no order is done"
    return (
        f"mean {span(times.mean_s)}, median {span(times.median_s)}, "
        f"95th percentile {span(times.p95_s)}, longest {span(times.max_s)}"
    )


def time_shares(results: Results) -> dict[str, float]:
    """The part of all robots' time that each state took."""
    times = results.time_s
    seconds = {state: getattr(times, state) for state in STATES}
    return {state: value / (sum(seconds.values()) or 1) for state, value in seconds.items()}


def speed(results: Results) -> str:
    if results.step_ms is None or results.real_time_factor is None:
        return f"not timed, on the {results.backend} backend"
    return (
        f"{figure(results.step_ms)} ms per step, {figure(results.real_time_factor)} times real time, "
        f"on the {results.backend} backend"
    )


def who(incident: Incident) -> str:
    return incident.description or some(incident.names)


def why(standstill: Incident) -> str:
    behind = standstill.names[1:]
    return f"{standstill.names[0]} {standstill.description}.{f' It holds up {some(behind, 3)}.' * bool(behind)}"


def _causes(standstills: Sequence[Incident]) -> str:
    """The first few, with those that are alike as one."""
    alike: dict[str, list[Incident]] = {}
    for each in standstills:
        alike.setdefault(each.description, []).append(each)
    told = [
        f"Since {first.time_s:,.0f} s, {why(first)}" + f" Likewise {counted(len(others), 'other')}." * bool(others)
        for first, *others in alike.values()
    ]
    return " ".join(told[:_CAUSES]) + " The JSON and the report have more." * (len(told) > _CAUSES)


def lull(results: Results) -> float:
    """The seconds at the end in which orders waited and none was done, or 0 if that is too short to tell."""
    done, since = results.orders.done, results.duration_s
    for sample in reversed(results.series):
        if sample.orders_done < done or not sample.orders_waiting:
            break
        since = sample.time_s
    seconds = results.duration_s - since
    return seconds if seconds >= max(_LEAST_LULL, _USUAL_GAPS * since / done if done else 0) else 0.0


def failures(results: Results) -> list[tuple[str, int]]:
    """The commonest cause first."""
    return sorted(results.failures, key=lambda failure: (failure[0] == OTHER_CAUSES, -failure[1]))


def alarms(results: Results) -> list[str]:
    """The reasons not to take the figures at face value."""
    found = []
    if not results.complete:
        found.append(f"INCOMPLETE: these are the results of the first {span(results.duration_s)} only.")
    for count, noun, firsts in (
        (results.collisions, "collision", results.first_collisions),
        (results.deadlocks, "deadlock", results.first_deadlocks),
    ):
        if count:
            first = (
                f" First at {each.time_s:,.1f} s, near {point(*each.position)}: {some(each.names)}." for each in firsts
            )
            found.append(f"{counted(count, noun).upper()}.{next(first, '')}")
    if seconds := lull(results):
        found.append(f"NO ORDER WAS DONE in the last {span(seconds)}, although some were waiting.")
    if results.standstills:
        standing = counted(results.robots_standing, "robot").upper()
        found.append(f"{standing} AT A STANDSTILL at the end. {_causes(results.standstills)}")
    if results.orders.failed:
        commonest = (f" {count:,} of them: {cause.rstrip('.')}." for cause, count in failures(results))
        found.append(f"{counted(results.orders.failed, 'order').upper()} FAILED.{next(commonest, '')}")
    if results.missing:
        absent = counted(len(results.missing), "model").upper()
        found.append(f"{absent} MISSING, which robots did not have to avoid: {some(results.missing, 3)}.")
    return found
