"""Small scenarios, and what must hold for every run."""

import yaml

from pybullet_fleet_core.scenario import Run, Scenario

LIFTERS = {"name": "lifter", "model": "rack_lifter", "count": 3}
STORE = {
    "world": {"goods_to_person": {"columns": 2, "rows": 1}},
    "fleets": [LIFTERS],
    "orders": [{"kind": "goods_to_person", "always_waiting": 10, "unload_time": 3}],
}
COURIERS = {"name": "courier", "model": "diff_robot", "start": ["0_0", "0_3"]}
YARD = {
    "world": {"grid": {"columns": 6, "rows": 4}},
    "fleets": [COURIERS],
    "orders": [{"kind": "delivery", "at": 0, "from": "2_0", "to": "5_0"}],
}


def write(folder, base, **changes):
    path = folder / "scenario.yaml"
    path.write_text(yaml.safe_dump({"version": 1, **base, **changes}, sort_keys=False))
    return path


def start(folder, base, **changes):
    sim = Scenario.load(write(folder, base, **changes)).build()
    return sim, Run.of(sim)


def orders(run):
    """The counts, which must add up."""
    counts = run.orders
    assert counts.created == counts.done + counts.waiting + counts.in_progress + counts.failed
    return counts


def until(sim, condition, seconds=300):
    for _ in range(round(seconds / sim.timestep)):
        if condition():
            return
        sim.step()
    raise AssertionError(f"it did not happen within {seconds} s")


def assert_sound(results):
    counts, troubles = results.orders, (*results.first_collisions, *results.first_deadlocks, *results.failures)
    assert (results.collisions, results.deadlocks, counts.failed, troubles) == (0, 0, 0, ()), troubles
    assert counts.created == counts.done + counts.waiting + counts.in_progress, counts
