"""A run that grinds to a halt says why, and a robot that cannot work is not called idle."""

import json

import pytest
from scenario_files import COURIERS, LIFTERS, STORE, YARD, start, write

from pybullet_fleet_core import FleetWarning, Simulation
from pybullet_fleet_core.scenario import Run, Scenario

CORRIDOR = {
    "world": {"grid": {"columns": 12, "rows": 1}},
    "fleets": [COURIERS | {"start": ["0_0", "2_0", "5_0"]}],
    "orders": [{"kind": "delivery", "at": 1, "from": start, "to": "11_0"} for start in ("0_0", "2_0")],
    "faults": [{"kind": "robot_stall", "target": "courier_2", "at": 0}],
}


def run(folder, base, duration, **changes):
    return Scenario.load(write(folder, base, **changes), duration=duration).run()


def causes(results):
    return [(each.names, each.description) for each in results.standstills]


def test_a_queue_is_traced_to_the_stalled_robot_at_its_head_also_after_a_snapshot(tmp_path):
    sim, _ = start(tmp_path, CORRIDOR)
    sim.step(1000)
    copy = Simulation.from_snapshot(sim.snapshot())
    assert causes(Run.of(copy).results()) == [(("courier_2",), "is stalled")]
    sim.step(600)
    copy.step(600)
    results = Run.of(sim).results()
    assert results == Run.of(copy).results()
    assert causes(results) == [(("courier_2", "courier_0", "courier_1"), "is stalled")]
    assert results.standstills[0].position == pytest.approx((7, 0, 0))
    assert (results.time_s.down, json.loads(results.to_json())["robots_standing"]) == (pytest.approx(160), 3)
    assert "Since 0 s, courier_2 is stalled. It holds up courier_0, courier_1." in results.to_html()


def test_a_robot_that_stalls_in_a_queue_is_stalled_only_from_then(tmp_path):
    faults = [*CORRIDOR["faults"], {"kind": "robot_stall", "target": "courier_0", "at": 80}]
    since = {each.names[0]: each.time_s for each in run(tmp_path, CORRIDOR, 100, faults=faults).standstills}
    assert since == {"courier_2": 0, "courier_0": pytest.approx(80, abs=1)}


def test_a_tree_that_failed_is_named_and_one_that_succeeded_is_not(tmp_path):
    crate = {"name": "crate", "model": "tote", "position": [20, 0, 0]}
    fleets = [
        COURIERS | {"name": "fine", "start": ["0_0"], "tree": [{"wait": 5}]},
        COURIERS | {"start": ["0_3"], "tree": [{"wait": 5}, {"pick": "crate"}]},
    ]
    (found,) = run(tmp_path, YARD, 20, fleets=fleets, orders=[], equipment={"objects": [crate]}).standstills
    assert (found.names, found.time_s) == (("courier_0",), pytest.approx(5, abs=1.5))
    assert found.description.startswith("has a tree that failed: ")
    assert "crate" in found.description


def test_a_fault_that_is_over_leaves_its_time_and_no_standstill(tmp_path):
    results = run(tmp_path, YARD, 100, faults=[{"kind": "robot_stall", "target": "courier_1", "at": 5, "duration": 40}])
    assert (results.time_s.down, results.standstills) == (pytest.approx(40, abs=1), ())
    assert "STANDSTILL" not in results.to_html()


def test_a_fleet_that_ran_empty_is_down_and_the_lull_is_named(tmp_path):
    results = run(tmp_path, STORE, 700, fleets=[LIFTERS | {"battery": {"capacity": 0.5}}])
    assert sorted(causes(results)) == [((f"lifter_{number}",), "has an empty battery") for number in range(3)]
    assert results.time_s.down > 0.95 * 3 * 700
    assert "NO ORDER WAS DONE in the last 11" in results.to_html()


def test_a_run_without_demand_has_no_lull(tmp_path):
    assert "NO ORDER WAS DONE" not in run(tmp_path, YARD, 700, settings={"timestep": 0.5}).to_html()


def test_a_robot_that_needs_a_charger_which_is_taken_is_waiting(tmp_path):
    fleet = COURIERS | {"battery": {"initial": 0.1}}
    results = run(tmp_path, YARD, 150, fleets=[fleet], equipment={"chargers": "0_0"})
    assert causes(results) == [(("courier_1",), "waits for a free charger")]
    assert (results.time_s.idle, results.time_s.waiting) == (0, pytest.approx(150, abs=2))


def test_a_stopped_conveyor_is_named(tmp_path):
    orders = [STORE["orders"][0] | {"to": "station_0"}]
    results = run(
        tmp_path, STORE, 300, orders=orders, faults=[{"kind": "conveyor_stop", "target": "conveyor_0", "at": 0}]
    )
    assert [cause for _, cause in causes(results)] == ["waits for room on conveyor_0, which is stopped"]


def test_a_deadlock_names_the_robot_that_is_waited_for_too(tmp_path):
    changes = {"world": {"grid": {"columns": 4, "rows": 1}}, "fleets": [COURIERS | {"start": ["0_0", "3_0"]}]}
    results = run(tmp_path, YARD, 40, orders=[{"kind": "delivery", "at": 0, "from": "0_0", "to": "3_0"}], **changes)
    assert [each.names for each in results.first_deadlocks] == [("courier_0", "courier_1")]


def test_a_robot_of_the_world_in_no_fleet_gives_a_warning_if_it_is_on_the_lanes(tmp_path):
    robots = "".join(
        f"<include><uri>model://diff_robot</uri><name>{name}</name><pose>3.5 {y} 0 0 0 0</pose></include>"
        for name, y in (("stray", 0.2), ("aside", -2))
    )
    (tmp_path / "yard.world").write_text(f'<sdf version="1.7"><world name="yard">{robots}</world></sdf>')
    with pytest.warns(FleetWarning, match=r"scenario.yaml:\d+: .* will not make way: 'stray'\. "):
        Scenario.load(write(tmp_path, YARD, world=YARD["world"] | {"file": "yard.world"}))
