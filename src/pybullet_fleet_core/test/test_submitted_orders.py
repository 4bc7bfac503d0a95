import pytest
from scenario_files import COURIERS, STORE, YARD, assert_sound, orders, start, until, write

from pybullet_fleet_core import ErrorCode, FleetError, Simulation
from pybullet_fleet_core.scenario import OrderRequest, Run, Scenario


def states(run, names):
    return [status.state for status in run.order_statuses(names)]


def cells(sim):
    return [name.replace("rack", "cell") for name in (each.name for each in sim.objects) if name.startswith("rack_")]


def test_a_scenario_without_streams_serves_submitted_deliveries(tmp_path):
    sim, run = start(tmp_path, YARD, orders=[])
    brisk = Run.of(twin := sim.fork())
    brisk.submit_orders([OrderRequest("1_0", "5_0", name="mine"), OrderRequest("1_3", "5_3")])
    until(twin, lambda: brisk.orders.done == 2)
    names = run.submit_orders([OrderRequest("1_0", "5_0", name="mine", load_time=4), OrderRequest("1_3", "5_3")])
    assert (names, states(run, names)) == (["mine", "order_1"], ["waiting"] * 2)
    until(sim, lambda: sim["courier_0"].cargo)
    assert sim["courier_0"].pose.position[:2] == pytest.approx(sim.traffic.places["1_0"][:2])
    until(sim, lambda: orders(run).done == 2)
    first, second = run.order_statuses(names)
    assert (first.state, first.robot, second.state, second.robot) == ("done", "courier_0", "done", "courier_1")
    assert first.ended - brisk.order_statuses(["mine"])[0].ended == pytest.approx(4, abs=0.3)
    assert sim["courier_0"].pose.position[:2] == pytest.approx(sim.traffic.places["5_0"][:2])
    assert_sound(run.results())


@pytest.mark.parametrize(
    "streams", [[], [{**STORE["orders"][0], "always_waiting": 2}]], ids=["alone", "beside a stream"]
)
def test_submitted_racks_reach_their_station_also_across_a_snapshot(tmp_path, streams):
    sim, run = start(tmp_path, STORE, orders=streams, dispatch={"rule": "oldest"})
    names = run.submit_orders(OrderRequest(cells(sim)[index % 5], f"station_{index % 2}") for index in range(40))
    until(sim, lambda: "done" in states(run, names))
    copy = Simulation.from_snapshot(sim.snapshot())
    for each in (sim, copy):
        each.step(1200)
    assert copy.state_hash() == sim.state_hash()
    assert Run.of(copy).order_statuses(names) == run.order_statuses(names)
    assert states(run, names).count("done") > 1
    assert_sound(run.results())


def test_an_order_canceled_at_any_moment_ends_once_and_leaves_its_rack_at_home(tmp_path):
    sim, run = start(tmp_path, STORE, orders=[])
    cell = cells(sim)[3]
    rack, home = cell.replace("cell", "rack"), sim.traffic.places[cell]
    names = run.submit_orders([OrderRequest(cell, "station_0", unload_time=2)])
    seen, copies = None, []
    while states(run, names) != ["done"]:
        if seen != (now := [[action.id for action in robot.actions] for robot in sim.robots]):
            seen = now
            copies.append(sim.fork())
        sim.step()
    assert len(copies) > 4
    for copy in copies:
        again = Run.of(copy)
        again.cancel_orders(names * 2)
        again.cancel_orders(names)
        copy.step(700)
        assert (states(again, names), orders(again).failed, orders(again).done) == (["canceled"], 1, 0)
        assert (copy[rack].carrier, copy[rack].pose.position) == (None, pytest.approx(home, abs=0.01))
        again.submit_orders([OrderRequest(cell, "station_1")])
        until(copy, lambda again=again: again.orders.done)
        assert copy.collision_count == 0


def test_an_order_whose_rack_goes_fails_with_that_cause(tmp_path):
    sim, run = start(tmp_path, STORE, orders=[])
    names = run.submit_orders([OrderRequest(cell := cells(sim)[0], "station_0")])
    sim[rack := cell.replace("cell", "rack")].remove()
    sim.step()
    assert [(each.state, each.cause) for each in run.order_statuses(names)] == [("failed", f"{rack!r} was removed.")]


def test_a_dispatcher_sees_the_names_of_submitted_orders(tmp_path):
    seen = []
    sim = Scenario.load(write(tmp_path, YARD)).build(dispatcher=lambda waiting, *_: seen.extend(waiting) or ())
    Run.of(sim).submit_orders([OrderRequest("1_1", "4_1", name="rush")])
    sim.step()
    assert [(order.name, order.stream) for order in seen] == [("", 0), ("rush", -1)]


def test_a_batch_with_one_bad_order_is_refused_whole(tmp_path):
    fleets = [COURIERS, {"name": "cubes", "model": "cube", "start": ["2_2"]}]
    equipment = {"racks": "5_3", "stations": [{"place": "5_1"}]}
    sim, run = start(tmp_path, YARD, fleets=fleets, equipment=equipment, orders=[])
    run.submit_orders([OrderRequest("1_1", "2_1", name="taken")])
    before = sim.state_hash()
    for bad, code, words in [
        (OrderRequest("1_1", "nowhere"), ErrorCode.UNKNOWN_NAME, "place called 'nowhere'"),
        (OrderRequest("1_1", "1_1"), ErrorCode.INVALID_VALUE, "both"),
        (OrderRequest("1_1", "5_3"), ErrorCode.INVALID_VALUE, "A rack stands"),
        (OrderRequest("5_3", "1_1"), ErrorCode.UNKNOWN_NAME, "station"),
        (OrderRequest("5_3", "5_1"), ErrorCode.UNSUPPORTED, "cannot lift"),
        (OrderRequest("1_1", "2_1", item="/etc/model.sdf"), ErrorCode.UNKNOWN_NAME, "item"),
        (OrderRequest("1_1", "2_1", fleet="x"), ErrorCode.UNKNOWN_NAME, "fleet"),
        (OrderRequest("1_1", "2_1", kind="push"), ErrorCode.UNKNOWN_NAME, "loose"),
        (OrderRequest("1_1", "2_1", name="taken"), ErrorCode.DUPLICATE_NAME, "taken"),
        (("1_1", "2_1"), ErrorCode.INVALID_VALUE, "OrderRequest"),
    ]:
        with pytest.raises(FleetError, match=words) as refusal:
            run.submit_orders([OrderRequest("1_0", "2_0"), bad])
        assert refusal.value.code is code
    with pytest.raises(FleetError, match="10,000"):
        run.submit_orders([OrderRequest("1_0", "2_0")] * 10_000)
    with pytest.raises(FleetError, match="'typo'"):
        run.cancel_orders(["taken", "typo"])
    assert sim.state_hash() == before


def test_lanes_that_are_too_close_for_the_load_are_refused_with_the_clearance_that_would_do(tmp_path):
    _, run = start(tmp_path, YARD, fleets=[{**COURIERS, "model": "cube"}], orders=[])
    with pytest.raises(FleetError, match="needs a 'clearance' of"):
        run.submit_orders([OrderRequest("1_0", "2_0")])


def test_a_submitted_push_brings_the_object_to_its_place(tmp_path):
    pytest.importorskip("pybullet")
    box = {"name": "box", "shape": "box", "size": 0.3, "at": "1_0", "dynamic": True}
    fleets = [{"name": "pusher", "model": "diff_robot", "start": ["0_0"]}]
    changes = {"physics": {}, "settings": {"collision_response": "report"}, "equipment": {"objects": [box]}}
    sim, run = start(tmp_path, YARD, fleets=fleets, orders=[], **changes)
    names = run.submit_orders([OrderRequest("1_0", "2_0", kind="push", item="box_*")])
    until(sim, lambda: states(run, names) == ["done"], 60)
    assert sim["box_1_0"].pose.position[:2] == pytest.approx(sim.traffic.places["2_0"][:2], abs=0.4)
