"""Robots among each other on lane graphs. Unless a test says otherwise, only the traffic rules keep them apart."""

import math

import numpy as np
import pytest
from lane_scenes import fleet_on, graph_of, put_fleet, roam, send_to, tangle, two_floors
from scenes import at, go, load_shared, run, wait
from scipy.spatial.distance import pdist

from pybullet_fleet_core import ActionStatus, ErrorCode, GoToAction, Simulation, WaitAction
from pybullet_fleet_core.site import DoorState
from pybullet_fleet_core.traffic import LaneGraph, Wait

CORRIDOR = {"a": (0, 0), "b": (4, 0), "c": (12, 0)}
WITH_BAY = graph_of({**CORRIDOR, "s": (4, 2)}, "a-b-c", "b-s")


def all_succeed(sim, trips, limit=3000):
    run(sim, *trips, limit=limit)
    assert [trip.error_msg for trip in trips] == [""] * len(trips)
    assert (sim.collision_count, sim.traffic.deadlock_count) == (0, 0)


def test_a_robot_stands_beside_the_graph_with_its_nearest_node_unless_that_is_far_off_or_on_another_level():
    sim = Simulation()
    near, nearer_other, _, _ = sim.spawn("cube", [at(0, 1.4), at(0, 1.6), at(8, 0), at(4, 0, 3)])
    graphs = [graph_of(CORRIDOR, "a-b-c"), graph_of({"p": (0, 3), "q": (0, 9)}, "p-q")]
    assert sim.traffic.robots_beside(graphs) == [[near], [nearer_other]]


def test_a_convoy_flows_at_full_speed():
    sim, robots = fleet_on(LaneGraph.grid(40, 1, 1.0), [f"{x}_0" for x in range(5)])
    trips = send_to(robots, [f"{x}_0" for x in range(35, 40)])
    sim.step(200)
    for _ in range(100):
        sim.step()
        assert sim.group().velocities[:, 0] == pytest.approx(1.0)
    all_succeed(sim, trips)


def test_a_long_lane_holds_many_robots():
    sim, robots = fleet_on(graph_of({"a": (0, 0), "b": (1, 0), "c": (31, 0), "d": (32, 0)}, "a>b>c>d"), "ab")
    all_succeed(sim, send_to(robots, "cd"))
    assert sim.time < 36


@pytest.mark.parametrize("response", ["report", "stop"])
@pytest.mark.parametrize("starts", ["ac", "ca"])
def test_two_robots_pass_each_other_in_a_corridor_with_one_bay(starts, response, backend):
    sim, robots = fleet_on(WITH_BAY, starts, collision_response=response, backend=backend, timestep=0.2)
    all_succeed(sim, send_to(robots, starts[::-1]))


def test_the_robot_that_set_out_first_keeps_its_way():
    graph = graph_of({**CORRIDOR, "d": (16, 0), "s": (4, 2), "t": (12, 2)}, "a-b-c-d", "b-s", "c-t")
    for first, second in ((0, 1), (1, 0)):
        sim, robots = fleet_on(graph, "ad")
        early = robots[first].add_action(GoToAction("da"[first]))
        sim.step()
        all_succeed(sim, [early, robots[second].add_action(GoToAction("da"[second]))])
        assert robots[first].distance_driven == pytest.approx(16) != robots[second].distance_driven


@pytest.mark.parametrize("idle", ["b", "c", "bc"])
def test_idle_robots_are_moved_aside_even_out_of_a_dead_end(idle):
    graph = graph_of({**CORRIDOR, "s": (4, 4)}, "a-b-c", "b-s")
    sim, robots = fleet_on(graph, "a" + idle)
    all_succeed(sim, send_to(robots[:1], "c"))
    assert robots[0].pose.position[0] == pytest.approx(12)


def test_a_robot_waits_before_a_corridor_that_another_is_coming_through():
    places = {"a": (0, 0), "b": (2, 0), "c": (22, 0), "s": (2, 2), "t": (2, -2)}
    sim, robots = fleet_on(graph_of(places, "a-b-c", "s-b-t"), "ac")
    coming = send_to(robots[1:], "s")
    sim.step(30)
    all_succeed(sim, [*coming, *send_to(robots[:1], "c")])
    assert [robot.distance_driven for robot in robots] == pytest.approx([22, 22])


def test_waiting_for_a_busy_robot_is_not_being_blocked():
    sim, (driver, worker) = fleet_on(WITH_BAY, "ab", collision_response="stop", blocked_timeout=2)
    work, trip = worker.add_action(WaitAction(60)), driver.add_action(GoToAction("c"))
    sim.step(590)
    assert (driver.waiting_for, driver.blocked_by, worker.distance_driven) == (("robot", "r1"), None, 0)
    all_succeed(sim, [work, trip])
    assert driver.waiting_for is None


def test_robots_go_round_one_that_has_broken_down():
    sim, (driver, broken) = fleet_on(LaneGraph.grid(7, 2, 1.0), ["0_0", "3_0"])
    broken.stalled = True
    all_succeed(sim, send_to([driver], ["6_0"]))
    assert broken.distance_driven == 0


def test_a_ring_that_is_full_unwinds():
    ring = ["1_1", "2_1", "2_2", "1_2"]
    sim, robots = fleet_on(LaneGraph.grid(4, 4, 1.0), ring)
    all_succeed(sim, send_to(robots, ring[1:] + ring[:1]))


def test_lanes_of_two_graphs_that_cross_without_a_node_are_shared():
    sim = Simulation(collision_response="report")
    robots = put_fleet(sim, graph_of({"w": (-3, 0), "e": (3, 0)}, "w>e", e={"private": True}), "w")
    robots += put_fleet(sim, graph_of({"s": (0, -3), "n": (0, 3)}, "s>n", n={"private": True}), "s")
    all_succeed(sim, send_to(robots, "en"))


def test_a_deadlock_says_who_waits_for_whom_where_and_since_when():
    sim, robots = fleet_on(LaneGraph.grid(4, 1, 1.0), ["0_0", "3_0"], blocked_timeout=10)
    events, trips = [], send_to(robots, ["3_0", "0_0"])
    sim.on_event("deadlock", events.append)
    began = wait(sim, lambda: sim.traffic.deadlocks)
    (deadlock,) = sim.traffic.deadlocks
    first, second = sorted(deadlock.waits, key=lambda each: each.robot)
    assert first == Wait("r0", "r1", pytest.approx((1, 0, 0.1)), "1_0", first.since)
    assert second == Wait("r1", "r0", pytest.approx((2, 0, 0.1)), "2_0", second.since)
    assert 0 < min(first.since, second.since) <= max(first.since, second.since) <= began
    run(sim, *trips)
    assert sim.time == pytest.approx(began + 10, abs=0.11)
    assert {(trip.error_code, trip.error_msg) for trip in trips} == {(ErrorCode.DEADLOCK, str(deadlock))}
    assert ([sorted(event.names) for event in events], sim.traffic.deadlock_count) == ([["r0", "r1"]], 1)
    assert sim.traffic.deadlocks == []


def test_an_idle_robot_with_nowhere_to_go_is_a_deadlock_until_it_is_removed():
    sim, (driver, idler) = fleet_on(graph_of(CORRIDOR, "a-b-c"), "ac")
    trip = driver.add_action(GoToAction("c"))
    wait(sim, lambda: sim.traffic.deadlocks)
    assert [(each.robot, each.waits_for) for each in sim.traffic.deadlocks[0].waits] == [("r0", "r1")]
    idler.remove()
    assert sim.traffic.deadlocks == []
    run(sim, trip)
    assert trip.status == ActionStatus.SUCCEEDED


def test_a_deadlock_among_robots_that_make_way_fails_the_trip_that_they_do_it_for():
    graph = graph_of({"a": (0, 0), "b": (1, 0), "c": (2, 0), "d": (3, 0), "s": (1, 1)}, "a-b-c-d", "b-s")
    sim, robots = fleet_on(graph, "dcb", blocked_timeout=3, timestep=0.5)
    run(sim, *(trips := send_to(robots[:1], "a")))
    assert trips[0].error_code == ErrorCode.DEADLOCK
    sim.step(50)
    assert sim.traffic.deadlocks == []


def test_a_robot_that_is_driven_off_by_hand_frees_its_nodes():
    sim, (driver, other) = fleet_on(graph_of(CORRIDOR, "a-b-c"), "ac")
    all_succeed(sim, [go(other, at(12, 5)), driver.add_action(GoToAction("c"))])


def test_a_robot_that_is_left_standing_on_a_lane_is_moved_aside():
    sim, (driver, other) = fleet_on(WITH_BAY, "as")
    other.set_velocity(angular=1.0)
    run(sim, go(other, at(8, 2), at(8, 0.2)))
    all_succeed(sim, send_to([driver], "c"))


def test_a_robot_that_stands_on_anothers_reservation_joins_ahead_of_it():
    sim, (follower, leader) = fleet_on(LaneGraph.grid(12, 1, 1.0), ["0_0", "4_0"], collision_response="stop")
    leader.set_velocity(timeout=None)
    trip = follower.add_action(GoToAction("9_0"))
    sim.step(100)
    assert follower.blocked_by == "r1"
    all_succeed(sim, [trip, leader.add_action(GoToAction("11_0"))])


def test_an_idle_robot_that_cannot_get_out_of_the_way_is_a_deadlock_until_it_can():
    sim, (driver, _) = fleet_on(WITH_BAY, "ab", collision_response="stop", blocked_timeout=3)
    crate = sim.add_object("box", at(4, 0.45), size=0.3)
    run(sim, *(trips := send_to([driver], "c")))
    assert (trips[0].error_code, sim.traffic.deadlock_count) == (ErrorCode.DEADLOCK, 1)
    crate.remove()
    run(sim, *(trips := send_to([driver], "c")))
    assert trips[0].status == ActionStatus.SUCCEEDED


@pytest.mark.parametrize("height", [0.0, 1.0])
def test_removing_a_lift_ends_the_trips_that_need_it(height):
    sim, graph = two_floors(timestep=0.2)
    first, second = put_fleet(sim, graph, "bc", "diff_robot")
    trips = send_to([first, second], "RC")
    wait(sim, lambda: sim.time > 1 and first.pose.position[2] >= height)
    sim.site.lifts["lift"].body.remove()
    assert [trip.error_code for trip in trips] == [ErrorCode.REMOVED] * 2
    run(sim, *(trips := send_to([second] * 2, "Ce")))
    assert [trip.error_code for trip in trips] == [ErrorCode.UNREACHABLE, ErrorCode.NONE]
    assert sim.fork().state_hash() == sim.state_hash()


CROWDS = {
    "two-way grid": lambda seed: (LaneGraph.grid(5, 5, 1.0), 11),
    "one-way grid": lambda seed: (LaneGraph.grid(6, 6, 1.0, one_way=True), 16),
    "tangle": lambda seed: (tangle(seed), 5),
}


@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.long) for seed in range(2, 40))])
@pytest.mark.parametrize("crowd", CROWDS)
def test_a_crowd_keeps_its_clearance_and_every_robot_gets_on(crowd, seed):
    graph, count = CROWDS[crowd](seed)
    places = list(graph.places)
    sim = Simulation(timestep=0.2, collision_response="report", seed=seed)
    fleet = sim.group(put_fleet(sim, graph, sim.random.permutation(places)[:count], clearance=0.9))
    gaps = []
    outcomes = roam(sim, places, 4000, lambda: gaps.append(pdist(fleet.positions).min()))
    assert min(gaps) >= 0.9
    assert min(outcomes[name, "NONE"] for name in fleet.names) >= 2
    assert {code for _, code in outcomes} <= {"NONE", "DEADLOCK"}
    # Where lanes crowd each other the rules can run out of ways, and then they must say so.
    assert sim.traffic.deadlock_count == 0 or crowd == "tangle"


@pytest.mark.parametrize("response", ["report", "stop"])
def test_a_trip_takes_the_lift_and_the_door_and_leaves_both_closed(response):
    sim, graph = two_floors(collision_response=response, blocked_timeout=1)
    (agent,), waits = put_fleet(sim, graph, "a", "diff_robot"), []
    sim.on_step(lambda sim: waits.append(agent.waiting_for))
    all_succeed(sim, send_to([agent], "R"))
    assert agent.pose.position == pytest.approx((0, -7, 4), abs=1e-6)
    assert list(dict.fromkeys(waits)) == [None, ("lift", "lift"), ("door", "door")]
    sim.step(100)
    lift = sim.site.lifts["lift"].state
    assert (sim.site.doors["door"].state, lift.doors, lift.session) == (DoorState.CLOSED, DoorState.CLOSED, "")


def test_robots_share_a_lift_in_both_directions():
    sim, graph = two_floors(timestep=0.2)
    all_succeed(sim, send_to(put_fleet(sim, graph, "acRC", "diff_robot"), "RCac"))


def test_a_jammed_door_and_an_offline_lift_are_waited_for():
    sim, graph = two_floors(timestep=0.5, blocked_timeout=5)
    (agent,), door, lift = put_fleet(sim, graph, "R", "diff_robot"), sim.site.doors["door"], sim.site.lifts["lift"]
    trips, door.jammed, lift.offline = send_to([agent], "a"), True, True
    sim.step(200)
    assert agent.waiting_for == ("door", "door")
    door.jammed = False
    sim.step(200)
    assert agent.waiting_for == ("lift", "lift")
    lift.offline = False
    all_succeed(sim, trips)


def test_a_robot_takes_another_way_when_a_door_is_jammed():
    sim = Simulation()
    sim.site.add_door("door", at(2, 0, 0, math.pi / 2)).jammed = True
    graph = graph_of({"a": (0, 0), "b": (4, 0), "c": (2, 12)}, "a-b-c-a", ab={"door": "door"})
    all_succeed(sim, send_to(put_fleet(sim, graph, "a"), "b"))


def test_a_robot_stays_put_when_both_ways_are_jammed():
    sim, places = Simulation(timestep=0.5), {"a": (0, 0), "b": (4, 0), "c": (0, 4), "d": (4, 4)}
    for name, y in (("south", 0), ("north", 4)):
        sim.site.add_door(name, at(2, y, 0, math.pi / 2)).jammed = True
    (agent,) = put_fleet(sim, graph_of(places, "a-b-d-c-a", ab={"door": "south"}, dc={"door": "north"}), "a")
    send_to([agent], "d")
    sim.step(300)
    assert (agent.distance_driven <= 4, agent.waiting_for[0]) == (True, "door")


def test_a_robot_whose_trip_is_canceled_in_the_lift_is_moved_out_for_the_next():
    sim, graph = two_floors(timestep=0.2)
    rider, other = put_fleet(sim, graph, "ac", "diff_robot")
    trip = rider.add_action(GoToAction("R"))
    wait(sim, lambda: rider.pose.position[2] > 1)
    trip.cancel()
    all_succeed(sim, send_to([other], "R"))


@pytest.mark.parametrize(
    ("world", "number", "count"),
    [("office", 0, 4), ("hotel", 0, 3), pytest.param("hotel", 2, 5, marks=pytest.mark.long)],
)
def test_a_fleet_roams_open_rmfs_worlds_without_touching_anything(shared, world, number, count):
    sim, _ = load_shared(shared, world, timestep=0.2)
    sim.group().remove()
    graph = LaneGraph.from_file(shared / "rmf" / "worlds" / world / "nav_graphs" / f"{number}.yaml")
    places = list(graph.places)
    robots = put_fleet(sim, graph, places[:count], "diff_robot")
    levels = set()
    outcomes = roam(sim, places, 3000, lambda: levels.update(np.round(sim.group(robots).positions[:, 2], 2)))
    assert set(outcomes) == {(robot.name, "NONE") for robot in robots}
    assert (sim.collision_count, sim.traffic.deadlock_count) == (0, 0)
    assert levels >= set(sim.site.levels.values())
