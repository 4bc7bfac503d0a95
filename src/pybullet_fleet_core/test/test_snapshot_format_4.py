"""A snapshot of format 4 opens in every later release. Its file is never written again once released."""

import tempfile
from pathlib import Path

import pytest
from scenario_files import start
from scenes import at, go, wait

from pybullet_fleet_core import ActionStatus, PickAction, Simulation, WaitAction, trees
from pybullet_fleet_core.scenario import Run

pytest.importorskip("pybullet")

FILE = Path(__file__).resolve().parent / "data" / "format_4.snapshot"
COUNT = 33
"""From 32 records on, they are stored as columns."""


def write(file=FILE):
    """How it was made: couriers with an order each, and beside them dynamic bodies, after 2 s."""
    scenario = {
        "settings": {"duration": 40},
        "physics": {"engine": "pybullet", "solver_iterations": 40},
        "world": {"grid": {"columns": 4, "rows": COUNT, "spacing": 2}},
        "fleets": [{"name": "courier", "model": "diff_robot", "start": [f"0_{row}" for row in range(COUNT)]}],
        "orders": [{"kind": "delivery", "at": 0, "from": f"2_{row}", "to": f"3_{row}"} for row in range(COUNT)],
    }
    with tempfile.TemporaryDirectory() as folder:
        sim, _ = start(Path(folder), scenario)
    (porter,) = sim.spawn("physics_robot", [at(20, 0, 0)], names=["porter"], dynamic=True)
    porter.add_action(PickAction(sim.add_object("box", at(20.7, 0), size=0.2, name="load", dynamic=True, mass=2)))
    go(porter, at(24, 0, 0))
    sim.add_object("box", at(30, 0, 0.25), size=0.5, name="crate", dynamic=True, mass=10).friction = 0.3
    sim.add_object("sphere", at(35, 0, 50), name="stone", dynamic=True)
    for idler in sim.spawn_grid("cube", COUNT, origin=at(40, 0)):
        idler.add_action(WaitAction(5))
    trees.attach(sim.spawn("cube", [at(50, 0)], names=["walker"])[0], [{"timer": 4}, {"move": [[53, 0]]}])
    sim.step(20)
    sim.save_snapshot(file)


def test_it_opens_whole():
    sim = Simulation.from_snapshot(FILE.read_bytes())
    porter, crate, stone, waits = sim["porter"], sim["crate"], sim["stone"], sim[f"cube_{COUNT - 1}"].actions
    assert (sim.time, sim.physics.profile.solver_iterations, crate.mass, crate.friction) == (2, 40, 10, 0.3)
    assert (porter.dynamic, porter.cargo, sim["courier_0"].dynamic) == (True, [sim["load"]], False)
    assert [each.force for each in sim.physics.contacts if each.first == "crate"] == pytest.approx([98.1], rel=0.01)
    (move,) = porter.actions

    # The stone falls on at the speed that it had.
    assert wait(sim, lambda: sim.time > 2.95) == pytest.approx(1)
    assert (stone.velocity[2], stone.pose.position[2]) == pytest.approx((-9.81 * 3, 50 - 9.81 * 3**2 / 2), abs=0.1)
    stone.remove()
    assert wait(sim, lambda: waits[0].done) == pytest.approx(2)
    wait(sim, lambda: Run.of(sim).done)
    results = Run.of(sim).results()
    assert (results.tasks_done, results.collisions, results.deadlocks) == (COUNT, 0, 0)
    assert (move.status, trees.of(sim["walker"]).status.name) == (ActionStatus.SUCCEEDED, "SUCCESS")
    assert [sim[name].pose.position[0] for name in ("porter", "walker")] == pytest.approx([24, 53], abs=0.02)
    assert sim["load"].pose.position[0] == pytest.approx(24, abs=0.2)
