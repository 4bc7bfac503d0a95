"""What a running scenario does, and that it accounts for every order whatever befalls it."""

import math
import runpy
from pathlib import Path

import numpy as np
import pytest
from scenario_files import COURIERS, LIFTERS, STORE, YARD, assert_sound, orders, start, until, write
from scipy import stats

from pybullet_fleet_core import DropAction, FleetError, FleetWarning, GoToAction, Pose, Simulation, WaitAction
from pybullet_fleet_core.scenario import Run, Scenario

EXAMPLES = Path(__file__).resolve().parents[3] / "examples"
ONE_PICK = [{"kind": "goods_to_person", "at": 0, "from": "cell_7_1", "to": "station_0", "unload_time": 3}]
STREAM = {"kind": "delivery", "per_hour": 240}


def example(name):
    if not EXAMPLES.is_dir():
        pytest.skip("the tests are not in a checkout of the repository")
    return EXAMPLES / name


def racks(sim):
    return {each.name: each.pose.position for each in sim.objects if each.name.startswith("rack_")}


def carrier_of_the_rack(sim):
    until(sim, lambda: sim["rack_7_1"].carrier is not None)
    sim.step(60)
    return sim["rack_7_1"].carrier


def test_a_delivery_carries_a_real_item_and_takes_the_time_that_mechanics_give(tmp_path):
    order = YARD["orders"][0] | {"load_time": 4, "unload_time": 6}
    sim, run = start(tmp_path, YARD, orders=[order])
    until(sim, lambda: sim["courier_0"].cargo)
    (tote,) = sim["courier_0"].cargo
    assert (tote.model_name, tote.pose.position[0]) == ("tote", pytest.approx(2.8, abs=0.01))
    until(sim, lambda: tote.pose.position[0] > 6.99)
    sim.step(1000 - sim.tick)
    results = run.results()
    assert_sound(results)
    assert (results.tasks_done, sim["courier_0"].cargo, results.distance_m) == (1, [], pytest.approx(7))
    # At 1 m/s and 1 m/s², a leg takes a second more than its length. Up to 3 s go to taking and leaving the tote.
    assert 0 <= results.latency.max_s - (3.8 + 4 + 5.2 + 6) <= 3
    busy, spare = (robot.time_s for robot in results.per_robot)
    assert (busy.driving, busy.working) == (pytest.approx(9, abs=2), pytest.approx(11, abs=3))
    assert (busy.waiting, busy.charging, spare.idle) == (0, 0, pytest.approx(100))


@pytest.mark.parametrize("model", ["omni_robot", "rack_lifter", "mobile_manipulator", "cube"])
def test_any_kind_of_robot_delivers(tmp_path, model):
    changes = {"fleets": [COURIERS | {"model": model}], "orders": [{"kind": "delivery", "at": [0, 0, 1, 2]}]}
    results = Scenario.load(write(tmp_path, YARD, **changes), duration=150).run()
    assert_sound(results)
    assert results.tasks_done == 4


def test_a_fleet_does_not_jam_round_the_one_place_that_all_orders_come_from(tmp_path):
    changes = {
        "world": {"grid": {"columns": 8, "rows": 8}},
        "fleets": [{"name": "courier", "model": "diff_robot", "count": 1}],
        "orders": [{"kind": "delivery", "always_waiting": True, "from": "0_0"}],
    }
    few, many = (Scenario.load(write(tmp_path, YARD, **changes), robots, 300).run() for robots in (2, 16))
    assert_sound(many)
    assert many.tasks_done >= few.tasks_done > 10


def test_a_fleet_starts_together_where_the_lanes_are_in_several_parts(tmp_path):
    changes = {
        "world": {"file": "warehouse", "nav_graphs": ["nav_graphs/0.yaml"]},
        "fleets": [{"name": "courier", "model": "diff_robot", "count": 3}],
        "orders": [{"kind": "delivery", "at": [0, 0, 0]}],
    }
    results = Scenario.load(write(tmp_path, YARD, **changes), duration=300).run()
    assert_sound(results)
    assert results.tasks_done == 3


def test_a_rack_goes_to_its_station_and_back_and_a_tote_leaves(tmp_path):
    sim, run = start(tmp_path, STORE, orders=ONE_PICK)
    homes, belt, count = racks(sim), sim.site.conveyors["conveyor_0"], len(sim.objects)
    until(sim, lambda: belt.items)
    assert sim["rack_7_1"].pose.position[:2] == pytest.approx(sim.traffic.places["station_0"][:2], abs=0.01)
    assert orders(run).done == 1
    sim.step(600)
    assert_sound(run.results())
    assert racks(sim) == {name: pytest.approx(home, abs=0.01) for name, home in homes.items()}
    assert (belt.items, len(sim.objects)) == ([], count)


def test_orders_arrive_as_a_poisson_stream_whatever_the_fleet(tmp_path):
    def demand(robots, seed):
        seen = {}

        def watch(offered, robots, state):
            seen.update({order.id: (order.created, order.origin, order.destination) for order in offered})
            return []

        fleets = [{"name": "courier", "model": "diff_robot", "count": 1}]
        stream = STREAM | {"per_hour": 36_000, "start": 5, "end": 55, "queue": 1000}
        changes = {"orders": [stream], "dispatch": {"interval": 30}}
        scenario = Scenario.load(write(tmp_path, YARD, fleets=fleets, **changes), robots, 61, seed)
        assert scenario.run(dispatcher=watch).orders.created == len(seen)
        return list(seen.values())

    times, origins, destinations = zip(*demand(1, 0), strict=True)
    assert demand(1, 0) == demand(5, 0) != demand(1, 1)
    assert 5 < times[0] < times[-1] < 55
    assert stats.kstest(np.diff(times), stats.expon(scale=0.1).cdf).pvalue > 0.01
    assert not any(map(str.__eq__, origins, destinations))
    for places in (origins, destinations):
        counts = np.unique(places, return_counts=True)[1]
        assert len(counts) == 24
        assert stats.chisquare(counts).pvalue > 0.01


def test_a_backlog_takes_no_memory(tmp_path):
    sizes = []
    for per_hour, spread in ((1e5, 0.06), (1e6, 0.03)):
        sim, run = start(tmp_path, YARD, orders=[STREAM | {"per_hour": per_hour}])
        sim.step(1000)
        assert orders(run).waiting == pytest.approx(per_hour / 36, rel=spread)
        sizes.append(len(sim.snapshot()))
    assert sizes[1] < 1.03 * sizes[0]


@pytest.mark.parametrize(("rule", "first"), [("nearest", "1_0"), ("oldest", "5_0")])
def test_the_rule_decides_which_order_comes_first(tmp_path, rule, first):
    listed = [{"kind": "delivery", "at": at, "from": place, "to": "0_3"} for at, place in ((0.2, "5_0"), (0.5, "1_0"))]
    sim, _ = start(tmp_path, YARD, fleets=[COURIERS | {"start": ["0_0"]}], orders=listed, dispatch={"rule": rule})
    until(sim, lambda: sim["courier_0"].cargo)
    assert sim["courier_0"].pose.position[:2] == pytest.approx(sim.traffic.places[first][:2], abs=0.01)


def test_a_resting_robot_makes_way_for_the_one_that_fetches_its_rack(tmp_path):
    def second_robot(offered, robots, state):
        return [(offered[0], robots[1])]

    fleets = [{"name": "lifter", "model": "rack_lifter", "start": ["cell_7_1", "cell_7_2"]}]
    path = write(tmp_path, STORE, fleets=fleets, orders=ONE_PICK)
    results = Scenario.load(path, duration=150).run(dispatcher=second_robot)
    assert_sound(results)
    assert [(robot.tasks_done, robot.distance_m > 2) for robot in results.per_robot] == [(0, True), (1, True)]


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (lambda offered, robots: None, "must be a list"),
        (lambda offered, robots: [(robots[0], offered[0])], "pairs of an order and a robot"),
        (lambda offered, robots: [(offered[0], robots[0]), (offered[1], robots[0])], "'lifter_0' twice"),
        (lambda offered, robots: [(offered[0], robots[0]), (offered[0], robots[1])], "order 0 twice"),
        (lambda offered, robots: [(offered[0], Simulation().spawn_grid("cube", 1)[0])], "not offered"),
    ],
)
def test_a_wrong_answer_of_a_dispatcher_is_refused_whole(tmp_path, answer, words):
    sim = Scenario.load(write(tmp_path, STORE)).build(dispatcher=lambda offered, robots, _: answer(offered, robots))
    with pytest.raises(FleetError, match=words):
        sim.step()
    counts = orders(Run.of(sim))
    assert (counts.waiting, counts.in_progress) == (10, 0)


def test_a_dispatcher_and_its_state_come_back_from_a_snapshot(tmp_path):
    take_turns = runpy.run_path(example("custom_dispatcher.py"))["take_turns"]
    scenario = Scenario.load(write(tmp_path, STORE))
    with pytest.raises(FleetError, match="has not declared its state"):
        scenario.build(dispatcher=take_turns).snapshot()
    sim = scenario.build(dispatcher=take_turns, dispatcher_state={"given": {}})
    sim.step(300)
    with pytest.raises(FleetError, match=r"systems=\{'dispatcher'"):
        Simulation.from_snapshot(sim.snapshot())
    copies = [sim.fork(), Simulation.from_snapshot(sim.snapshot(), systems={"dispatcher": take_turns})]
    for each in (sim, *copies):
        each.step(900)
    assert {each.state_hash() for each in copies} == {sim.state_hash()}
    assert sum(Run.of(copies[1]).dispatcher_state["given"].values()) > 3


def test_the_example_dispatcher_works_and_drives_farther_than_the_nearest_rule():
    built_in, own = runpy.run_path(example("custom_dispatcher.py"))["main"]()
    assert_sound(own)
    assert own.distance_m / own.tasks_done > built_in.distance_m / built_in.tasks_done


def test_a_run_that_is_restored_all_the_time_ends_as_one_that_never_was():
    scenario = Scenario.load(Path(__file__).parent / "data" / "version_1.scenario.yaml", duration=100)
    straight, broken, random = scenario.build(), scenario.build(threads=3), np.random.default_rng(0)
    while not Run.of(broken).done:
        broken.step(int(random.integers(1, 30)))
        broken = broken.fork()
    straight.step(broken.tick)
    assert Run.of(broken).results() == Run.of(straight).results()
    assert orders(Run.of(broken)).done >= 3


def test_the_reference_backend_runs_a_scenario_too(tmp_path):
    scenario = Scenario.load(write(tmp_path, YARD), duration=14)
    native, reference = scenario.run(), scenario.run(backend="numpy")
    assert (reference.tasks_done, reference.latency) == (1, native.latency)


def test_robots_take_turns_at_a_charger_and_none_runs_flat(tmp_path):
    battery = {"capacity": 60, "charge_power": 2400, "initial": [0.2, 0.35]}
    changes = {"fleets": [LIFTERS | {"battery": battery}], "charging": {"below": 0.3, "until": 0.7}}
    sim, run = start(tmp_path, STORE, **changes)
    fleet, charges = sim.robots, []
    for _ in range(600):
        sim.step(10)
        charges.append([robot.charge for robot in fleet])
    results = run.results()
    assert_sound(results)
    assert np.min(charges) > 0.1
    assert np.max(charges, axis=0) == pytest.approx([0.7] * 3, abs=0.02)
    gained = np.diff(charges, axis=0).clip(0).sum()
    assert results.time_s.charging == pytest.approx(gained * 60 * 3600 / 2400, rel=0.15)
    assert results.tasks_done > 10


def test_a_full_conveyor_holds_up_its_station_until_it_runs_again(tmp_path):
    faults = [{"kind": "conveyor_stop", "target": "conveyor_0", "at": at, "duration": 150} for at in (0, 100)]
    sim, run = start(tmp_path, STORE, orders=[STORE["orders"][0] | {"to": "station_0"}], faults=faults)
    sim.step(2490)
    assert (orders(run).done, orders(run).in_progress) <= (1, 3)
    x, y, seconds = max(run.results().levels[0].waits, key=lambda wait: wait[2])
    assert seconds > 100
    assert math.dist((x, y), sim.traffic.places["station_0"][:2]) < 3.5
    sim.step(600)
    assert orders(run).done >= 4
    assert_sound(run.results())


def test_doors_and_lifts_fail_for_as_long_as_the_file_says(tmp_path, shared, no_installed_models):
    changes = {
        "faults": [
            {"kind": "door_jam", "target": "L1_door1", "at": 1, "duration": 2},
            {"kind": "lift_offline", "target": "Lift2", "at": 2, "duration": 2},
        ],
        "world": {"file": "hotel", "nav_graphs": ["nav_graphs/0.yaml"]},
        "fleets": [{"name": "porter", "robots": ["tinyBot_1"]}],
        "resource_paths": [str(shared / "rmf" / "worlds")],
    }
    with pytest.warns(FleetWarning, match="not found"):
        sim, _ = start(tmp_path, {}, **changes)
    door, lift, seen = sim.site.doors["L1_door1"], sim.site.lifts["Lift2"], []
    sim.on_step(lambda sim: seen.append((door.jammed, lift.offline)))
    sim.step(50)
    assert seen == [(10 <= tick < 30, 20 <= tick < 40) for tick in range(50)]


def test_a_stalled_robot_gives_up_an_order_that_it_has_not_loaded(tmp_path):
    sim, run = start(tmp_path, YARD, faults=[{"kind": "robot_stall", "target": "courier_0", "at": 0.1}])
    sim.step(900)
    assert [robot.tasks_done for robot in run.results().per_robot] == [0, 1]
    assert orders(run).created == 1


def test_a_loaded_robot_finishes_its_order_once_its_empty_battery_is_replaced(tmp_path):
    faults = [{"kind": "battery_set", "target": "courier_0", "at": at, "level": to} for at, to in ((7, 0), (400, 1))]
    sim, run = start(tmp_path, YARD, faults=faults)
    sim.step(3990)
    assert orders(run).in_progress == 1
    sim.step(300)
    assert [robot.tasks_done for robot in run.results().per_robot] == [1, 0]


def test_an_order_that_cannot_be_done_fails_with_its_cause_after_a_few_tries(tmp_path):
    crate = {"name": "crate", "shape": "box", "size": 0.6, "position": [7, 0, 0.3]}
    sim, run = start(tmp_path, YARD, equipment={"objects": [crate]}, settings={"blocked_timeout": 5})
    ended = []
    sim.on_event("action_ended", ended.append)
    sim.step(6000)
    ((cause, count),) = run.results().failures
    assert ("blocked by 'crate'" in cause, count, orders(run).failed) == (True, 1, 1)
    assert len(ended) < 12
    assert sim["courier_0"].cargo == []


MISHAPS = {
    "removed": lambda robot: robot.remove(),
    "stopped": lambda robot: robot.stop(),
    "sent away": lambda robot: robot.add_action(GoToAction("station_1"), preempt=True),
    "made to wait afterwards": lambda robot: robot.add_action(WaitAction(20)),
    "driven by hand": lambda robot: robot.set_velocity((0, 0, 0), timeout=20),
    "made to drop its load": lambda robot: robot.add_action(DropAction(), preempt=True),
}


@pytest.mark.parametrize("mishap", MISHAPS)
@pytest.mark.parametrize("when", ["fetching", "lifting", "carrying", "at the station", "returning"])
def test_an_order_is_done_once_whatever_a_user_does_to_its_robot(tmp_path, mishap, when):
    fleets = [{"name": "lifter", "model": "rack_lifter", "start": ["cell_6_1", "cell_1_2"]}]
    sim, run = start(tmp_path, STORE, fleets=fleets, orders=ONE_PICK)
    homes, robot = racks(sim), sim["lifter_0"]
    moments = {
        "fetching": lambda: sim.time > 2,
        "lifting": lambda: robot.joint_positions["lift"] > 0,
        "carrying": lambda: robot.distance_driven > 12,
        "at the station": lambda: any(isinstance(action, WaitAction) for action in robot.actions),
        "returning": lambda: sim.site.conveyors["conveyor_0"].ready,
    }
    until(sim, moments[when])
    MISHAPS[mishap](robot)
    for _ in range(4):
        orders(run)
        sim.step(600)
    assert (orders(run).created, orders(run).done, sim.collision_count) == (1, 1, 0)
    assert racks(sim) == {name: pytest.approx(home, abs=0.01) for name, home in homes.items()}


@pytest.mark.parametrize("seed", range(3))
def test_the_books_balance_under_random_meddling_and_a_fork_goes_on_alike(tmp_path, seed):
    fleets = [LIFTERS | {"count": 6, "battery": {"capacity": 100, "initial": [0.2, 0.6]}}]
    sim, run = start(tmp_path, STORE, fleets=fleets, settings={"seed": seed})
    random, homes = np.random.default_rng(seed), racks(sim)
    for _ in range(25):
        mishap = random.choice(list(MISHAPS)[len(sim.robots) <= 4 :])
        MISHAPS[mishap](sim.robots[random.integers(len(sim.robots))])
        copy, steps = sim.fork(), int(random.integers(1, 120))
        sim.step(steps)
        copy.step(steps)
        assert (orders(run), sim.state_hash()) == (orders(Run.of(copy)), copy.state_hash())
    sim.step(1500)
    done = orders(run).done
    sim.step(1500)
    assert orders(run).done >= done + 4
    for name, home in homes.items():
        assert sim[name].carrier or sim[name].pose.position == pytest.approx(home, abs=0.01)


def test_an_order_for_a_rack_that_is_removed_fails_and_says_so(tmp_path):
    sim, run = start(tmp_path, STORE, orders=ONE_PICK)
    carrier_of_the_rack(sim)
    sim["rack_7_1"].remove()
    sim.step(900)
    assert (orders(run).failed, run.results().failures) == (1, (("'rack_7_1' was removed.", 1),))


def test_a_delivery_begins_again_with_another_item_if_its_own_is_removed(tmp_path):
    sim, run = start(tmp_path, YARD)
    until(sim, lambda: sim["courier_0"].cargo)
    sim["courier_0"].cargo[0].remove()
    sim.step(600)
    assert (orders(run).created, orders(run).done) == (1, 1)


def test_an_object_in_the_row_of_a_removed_robot_is_left_alone(tmp_path):
    sim, run = start(tmp_path, YARD, orders=[STREAM])
    sim.step(200)
    driven = sim["courier_0"].distance_driven
    sim["courier_0"].remove()
    (stranger,) = sim.spawn("diff_robot", [Pose.from_xyz(-5, -5, 0)], names=["courier_0"])
    sim.step(900)
    assert (stranger.distance_driven, orders(run).failed) == (0, 0)
    assert run.results().per_robot[0].distance_m == pytest.approx(driven, abs=2)
    assert orders(run).done > 2


def test_collisions_are_counted_and_named(tmp_path):
    crate = {"name": "crate", "shape": "box", "size": 0.4, "position": [4.9, 0, 0.2]}
    path = write(tmp_path, YARD, equipment={"objects": [crate]})
    results = Scenario.load(path, duration=20, collision_response="report").run()
    first = results.first_collisions[0]
    assert (first.names, first.position[0]) == (("courier_0", "crate"), pytest.approx(4.5, abs=0.2))
    assert results.collisions >= 1


def test_deliveries_cross_the_floors_of_the_hotel(shared, no_installed_models):
    with pytest.warns(FleetWarning, match="not found"):
        scenario = Scenario.load(example("hotel.yaml"), duration=900, resource_paths=[shared / "rmf" / "worlds"])
    heights = set()
    results = scenario.run(
        progress=lambda sim: heights.update(round(r.pose.position[2]) for r in sim.robots if r.cargo)
    )
    assert_sound(results)
    assert {0, 8, 16} <= heights
    assert min(robot.tasks_done for robot in results.per_robot) >= 1
    assert [level.name for level in results.levels] == ["L1", "L2", "L3"]
    assert {("Lift1", "lift"), ("L2_door2", "door")} <= {place[:2] for place in results.levels[1].places}
