from pathlib import Path

import pytest
from scenes import wait

from pybullet_fleet_core import ActionStatus, Simulation, trees
from pybullet_fleet_core.scenario import Run


def test_a_snapshot_of_format_3_opens_whole():
    """The file is never written again. It holds a small warehouse at 10 s, and 2 s of the scene described here."""
    kept = []
    data = (Path(__file__).parent / "data" / "format_3.snapshot").read_bytes()
    sim = Simulation.from_snapshot(data, systems={"planner": lambda request, state: kept.append(state)})
    actions = {name: sim[name].actions for name in ("r2", "r3", "arm", "cart", "idler")}
    assert [type(action).__name__.removesuffix("Action") for queue in actions.values() for action in queue] == [
        *("GoTo", "GoTo", "Trajectory", "Joint", "Reach", "Pick", "Drop", "Wait", "Charge")
    ]
    # The arm turns by 1 rad in 4 s, the idler waits for 5 s, and the walker's tree for 6 s before it drives 3 m.
    assert (sim.time, sim["arm"].joint_positions["waist"]) == pytest.approx((10, 0.5))
    assert (sim.site.conveyors["belt"].items, sim["parcel"].mass) == ([sim["parcel"]], 7)
    tree = trees.of(sim["walker"])
    assert wait(sim, lambda: actions["arm"][0].done) == pytest.approx(2)
    assert wait(sim, lambda: actions["idler"][0].done) == pytest.approx(1)
    assert wait(sim, lambda: sim["walker"].distance_driven) == pytest.approx(1.1)

    # The warehouse has two orders from the start and one at 100 s, and a lifter stalls from 50 s to 60 s.
    wait(sim, lambda: sim["lifter_0"].stalled)
    assert sim.time == pytest.approx(50.1)
    wait(sim, lambda: Run.of(sim).done)
    results = Run.of(sim).results()
    assert (results.orders.created, results.tasks_done, results.collisions, results.deadlocks) == (3, 3, 0, 0)
    assert {action.status for queue in actions.values() for action in queue} == {ActionStatus.SUCCEEDED}
    # The two robots have passed each other in a corridor, and the cart has put the parcel down beside the conveyor.
    assert [sim[name].pose.position[0] for name in ("r2", "r3", "walker")] == pytest.approx([112, 100, 103])
    assert sim["parcel"].pose.position == pytest.approx((105, 31.5, 0))
    assert sim["arm"].link_poses["tool"].position == pytest.approx((100.6, 20.3, 0.8), abs=1e-3)
    assert (tree.status.name, kept[0]) == ("SUCCESS", {"kept": [1, 2]})
