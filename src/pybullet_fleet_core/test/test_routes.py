"""One robot on a lane graph: which way it takes, how it drives it, and how its trip ends."""

import math

import numpy as np
import pytest
from lane_scenes import fleet_on, graph_of, put_fleet, send_to, tangle
from scenes import DISC, at, go, robot, run, wait
from scipy.sparse.csgraph import dijkstra

from pybullet_fleet_core import ActionStatus, ErrorCode, FleetError, FleetWarning, GoToAction, Simulation, WaitAction
from pybullet_fleet_core.traffic import Lane, LaneGraph, Node

LINE = LaneGraph.grid(11, 1, 1.0)


def speeds(track):
    return np.linalg.norm(np.diff(track[:, 0, :2], axis=0), axis=1) / 0.1


def test_a_row_of_nodes_takes_no_longer_than_one_straight_leg(backend):
    sim, (agent,) = fleet_on(LINE, ["0_0"], backend=backend)
    trip = agent.add_action(GoToAction("10_0"))
    run(sim, trip)
    # 10 m at 1 m/s, and half a second lost at each end.
    assert (trip.status, sim.time) == (ActionStatus.SUCCEEDED, pytest.approx(11.0, abs=0.11))
    assert agent.pose.position == pytest.approx((10, 0, 0.1), abs=1e-9)


def test_a_robot_flows_through_slight_bends_and_stops_for_a_corner():
    places = {"a": (0, 0), "b": (3, 0.05), "c": (6, -0.04), "d": (9, 0), "e": (9, 3)}
    sim, robots = fleet_on(graph_of(places, "a>b>c>d>e"), "a")
    track = run(sim, *send_to(robots, "e", yaw=-1.0), watch=robots)
    x = track[:-1, 0, 0]
    assert speeds(track)[(x > 0.6) & (x < 8.3)] == pytest.approx(1.0)
    assert np.linalg.norm(track[:, 0, :2] - (9, 0), axis=1).min() < 1e-9
    assert track[-1, 0] == pytest.approx((9, 3, 0.1, -1.0))


def test_a_one_way_lane_is_driven_one_way_only():
    sim, robots = fleet_on(graph_of({"a": (0, 0), "b": (4, 0), "c": (4, 3)}, "a>b>c>a"), "b")
    run(sim, *send_to(robots, "a"))
    assert robots[0].distance_driven == pytest.approx(3 + 5)


def test_a_speed_limit_holds_on_its_lane_and_nowhere_else():
    places = {"a": (0, 0), "b": (6, 0), "c": (9, 0), "d": (15, 0)}
    sim, robots = fleet_on(graph_of(places, "a>b>c>d", bc={"speed_limit": 0.3}), "a")
    track = run(sim, *send_to(robots, "d"), watch=robots)
    x, speed = track[:-1, 0, 0], speeds(track)
    assert speed[(x > 6) & (x < 8.95)] == pytest.approx(0.3)
    assert speed[((x > 1) & (x < 4.9)) | ((x > 10) & (x < 14))] == pytest.approx(1.0)


def test_the_quickest_way_wins_over_the_shortest():
    places = {"a": (0, 0), "b": (10, 0), "c": (5, 3)}
    sim, robots = fleet_on(graph_of(places, "a>b", "a>c>b", ab={"speed_limit": 0.2}), "a")
    run(sim, *send_to(robots, "b"))
    assert robots[0].distance_driven == pytest.approx(2 * math.hypot(5, 3))


def test_a_private_node_is_entered_only_as_a_goal():
    places = {"a": (0, 0), "p": (2, 0), "b": (4, 0), "c": (2, 5)}
    sim, robots = fleet_on(graph_of(places, "a-p-b", "a-c-b", p={"private": True}), "a")
    run(sim, *send_to(robots * 2, "bp"))
    assert robots[0].distance_driven == pytest.approx(2 * math.hypot(2, 5) + 2)


def test_a_lane_can_ask_to_be_driven_backwards():
    sim, robots = fleet_on(graph_of({"a": (0, 0), "b": (3, 0), "c": (6, 0)}, "a>b>c", bc={"reverse": True}), "a")
    track = run(sim, *send_to(robots, "c"), watch=robots)[:, 0]
    assert np.cos(track[track[:, 0] < 2.99, 3]) == pytest.approx(1)
    assert np.cos(track[track[:, 0] > 3.01, 3]) == pytest.approx(-1)


@pytest.mark.parametrize("seed", range(5))
def test_routes_are_as_short_as_scipy_finds_for_a_robot_that_loses_no_time_at_corners(seed):
    graph, sim = tangle(seed), Simulation()
    points = np.array([(node.x, node.y) for node in graph.nodes])
    lengths = np.zeros((len(points), len(points)))
    for lane in graph.lanes:
        lengths[lane.start, lane.end] = np.linalg.norm(points[lane.start] - points[lane.end])
    (agent,) = put_fleet(sim, graph, ["p0"], drive="omni", max_accel=1e6)
    for goal, shortest in enumerate(dijkstra(lengths, indices=0)[1:], 1):
        agent.set_pose(at(*points[0]))
        trip = agent.add_action(GoToAction(f"p{goal}", max_speed=1e-3), preempt=True)
        sim.step()
        assert trip.distance_remaining == pytest.approx(shortest, abs=1e-3)


@pytest.mark.parametrize(("columns", "rows"), [(2, 2), (3, 3), (4, 5), (5, 4), (6, 6), (2, 7)])
def test_every_place_of_a_one_way_grid_can_be_reached_from_every_other(columns, rows):
    graph = LaneGraph.grid(columns, rows, 1.0, one_way=True)
    links = np.zeros((columns * rows, columns * rows))
    for lane in graph.lanes:
        links[lane.start, lane.end] = 1
    assert np.isfinite(dijkstra(links)).all()
    assert not (links * links.T).any()


def test_a_robot_off_the_graph_joins_it_at_the_nearest_node():
    sim = Simulation()
    sim.traffic.add_graph(LINE)
    agent = robot(sim, "late", at(2.2, 3), DISC, drive="differential")
    run(sim, agent.add_action(GoToAction("6_0")))
    assert agent.distance_driven == pytest.approx(math.hypot(0.2, 3) + 4)


def test_a_canceled_trip_brakes_at_once_and_the_next_goes_on_from_there(backend):
    sim, (agent,) = fleet_on(LINE, ["0_0"], backend=backend)
    trip = agent.add_action(GoToAction("10_0"))
    sim.step(33)
    x = agent.pose.position[0]
    assert trip.distance_remaining == pytest.approx(10 - x)
    trip.cancel()
    sim.step(30)
    assert (trip.status, agent.pose.position[0]) == (ActionStatus.CANCELED, pytest.approx(x + 0.5))
    run(sim, back := agent.add_action(GoToAction("1_0")))
    assert (back.status, agent.pose.position[0]) == (ActionStatus.SUCCEEDED, pytest.approx(1))
    assert agent.distance_driven == pytest.approx(2 * (x + 0.5) - 1)


def test_trips_queue_with_other_actions():
    sim, (agent,) = fleet_on(LINE, ["0_0"])
    queue = [*send_to([agent], ["3_0"]), go(agent, at(7, 2)), agent.add_action(WaitAction(1))]
    run(sim, *queue, *(trips := send_to([agent] * 2, ["9_0"] * 2)))
    assert {action.status for action in queue + trips} == {ActionStatus.SUCCEEDED}
    assert agent.distance_driven == pytest.approx(3 + math.hypot(4, 2) + 2 + 2)


def test_a_teleported_robot_goes_on_from_its_new_place_or_fails_off_the_level():
    sim, (agent,) = fleet_on(LINE, ["0_0"])
    first, second = send_to([agent] * 2, ["5_0", "0_0"])
    sim.step(20)
    agent.set_pose(at(9, 0))
    run(sim, first)
    assert agent.pose.position[0] == pytest.approx(5)
    sim.step(5)
    agent.set_pose(at(4, 0, 3))
    assert (first.status, second.error_code) == (ActionStatus.SUCCEEDED, ErrorCode.UNREACHABLE)


def test_a_place_that_no_lanes_lead_to_fails_the_trip_and_the_next_one_starts():
    sim, robots = fleet_on(graph_of({"a": (0, 0), "b": (3, 0), "c": (6, 0)}, "a>b>c"), "b")
    lost, found = send_to(robots * 2, "ac")
    run(sim, found)
    assert (lost.error_code, found.status) == (ErrorCode.UNREACHABLE, ActionStatus.SUCCEEDED)
    assert "'b' (3.00, 0.00) to 'a'" in lost.error_msg


def test_a_crate_on_the_lane_blocks_the_trip():
    sim, robots = fleet_on(LINE, ["0_0"], collision_response="stop")
    sim.add_object("box", at(5, 0), size=0.4, name="crate")
    run(sim, *(trips := send_to(robots, ["10_0"], blocked_timeout=2)))
    assert (trips[0].error_code, sim.collision_count) == (ErrorCode.BLOCKED, 0)
    assert "'crate'" in trips[0].error_msg


def test_after_a_crate_has_blocked_one_trip_the_next_goes_round_it():
    sim, robots = fleet_on(LaneGraph.grid(6, 2, 1.0), ["0_0"], collision_response="stop", blocked_timeout=2)
    sim.add_object("box", at(3, 0), size=0.4)
    run(sim, *(trips := send_to(robots * 2, ["5_0"] * 2)))
    assert [trip.error_code for trip in trips] == [ErrorCode.BLOCKED, ErrorCode.NONE]


def test_an_empty_battery_ends_the_trip():
    sim = Simulation()
    (agent,) = put_fleet(sim, LINE, ["0_0"], "diff_robot")
    trip = agent.add_action(GoToAction("10_0"))
    wait(sim, lambda: agent.pose.position[0] > 3)
    agent.charge = 0.0
    run(sim, trip, limit=20)
    assert trip.error_code == ErrorCode.BATTERY_EMPTY


BAD = {
    "no place called 'dock'": lambda sim: sim["r0"].add_action(GoToAction("dock")),
    "not on the lane graph of 'r0'": lambda sim: sim["r0"].add_action(GoToAction("far")),
    "place must be printable": lambda sim: GoToAction(3),
    "must be a LaneGraph": lambda sim: sim.traffic.add_graph("0.yaml"),
    "clearance must be": lambda sim: sim.traffic.add_graph(LINE, clearance=0),
    "'r1' is busy": lambda sim: sim.traffic.add_graph(LINE, ["r0", "r1"]),
    "both stand at the node": lambda sim: sim.traffic.add_graph(LaneGraph.grid(1, 1, 1), ["r0", "r2"], clearance=3),
    "no level called 'L1'": lambda sim: sim.traffic.add_graph(graph_of({"a": (0, 0, "L1"), "b": (0, 0, "L2")})),
    "no node on the level of 'r0'": lambda sim: sim.traffic.add_graph(graph_of({"a": (0, 0, "roof")}), ["r0"]),
    "at least one node": lambda sim: LaneGraph([], []),
    r"nodes\[0\].y": lambda sim: LaneGraph([Node(0, math.nan)], []),
    r"lanes\[0\].end": lambda sim: LaneGraph([Node(0, 0)], [Lane(0, 1)]),
    "starts and ends": lambda sim: LaneGraph([Node(0, 0)], [Lane(0, 0)]),
    "Two nodes are called 'a'": lambda sim: LaneGraph([Node(0, 0, "a"), Node(1, 0, "a")], []),
    "joins two levels": lambda sim: graph_of({"a": (0, 0, "L1"), "b": (0, 0, "L2")}, "a>b"),
    "plan must be callable": lambda sim: sim.traffic.set_planner("pibt"),
}


@pytest.mark.parametrize("cause", BAD)
def test_bad_input_names_its_cause_and_changes_nothing(cause):
    sim, robots = fleet_on(LINE, ["0_0", "5_0", "2_0"])
    sim.site.add_level("roof", 9.0)
    sim.traffic.add_graph(graph_of({"far": (0, 50)}))
    robots[1].add_action(GoToAction("9_0"))
    before = sim.state_hash()
    with pytest.raises(FleetError, match=cause):
        BAD[cause](sim)
    assert sim.state_hash() == before


NAV_GRAPH = """\
building_name: shed
levels:
  1:
    vertices:
    - [0, 0, {name: 007, is_charger: true}]
    - [4e0, 0.0, {name: no}]
    - [4, 3, {name: '', lift: hoist}]
    lanes:
    - [0, 1, {speed_limit: 5e-1, door_name: gate}]
    - [1, 0, {speed_limit: 0, orientation_constraint: backward}]
"""


def test_a_navigation_graph_reads_as_meant_however_it_was_saved(tmp_path):
    (tmp_path / "0.yaml").write_bytes(NAV_GRAPH.replace("\n", "\r\n").encode("utf-8-sig"))
    graph = LaneGraph.from_file(tmp_path / "0.yaml")
    assert graph.nodes == (
        Node(0, 0, "007", "1", charger=True),
        Node(4, 0, "no", "1"),
        Node(4, 3, "", "1", lift="hoist"),
    )
    assert graph.lanes == (Lane(0, 1, 0.5, "gate"), Lane(1, 0, reverse=True))
    with pytest.warns(FleetWarning, match="gate, hoist"):
        Simulation().traffic.add_graph(graph)


@pytest.mark.parametrize(
    ("good", "bad", "cause"),
    [
        ("[0, 1, {", "[0, 3, {", r"0.yaml:9.*numbered 0 to 2"),
        ("[4, 3, {", "[4, {", r"0.yaml:7.*\[x, y"),
        ("5e-1", "slow", r"0.yaml:9.*speed_limit"),
        ("backward", "sideways", r"0.yaml:10.*'forward' or 'backward'"),
        ("levels:", "floors:", "no Open-RMF navigation graph"),
        ("name: no", "name: 007", r"0.yaml.*Two nodes are called '007'"),
    ],
)
def test_a_faulty_navigation_graph_is_refused_with_its_line(tmp_path, good, bad, cause):
    (tmp_path / "0.yaml").write_text(NAV_GRAPH.replace(good, bad))
    with pytest.raises(FleetError, match=cause):
        LaneGraph.from_file(tmp_path / "0.yaml")


@pytest.mark.parametrize("timestep", [0.05, 0.1, 0.3])
@pytest.mark.parametrize("drive", ["differential", "omni"])
@pytest.mark.parametrize("replaced_at", [None, 1.9, 2.6, 3.3, 6.0])
def test_the_distance_that_remains_is_right_in_every_step(timestep, drive, replaced_at):
    sim, graph = Simulation(timestep), graph_of({"a": (0, 0), "b": (4, 0), "c": (4, 3)}, "a-b-c")
    (agent,) = put_fleet(sim, graph, ["a"], drive=drive)
    trip = agent.add_action(GoToAction("c"))
    while not trip.done:
        if replaced_at is not None and sim.tick == round(replaced_at / timestep):
            trip = agent.add_action(GoToAction("c"), preempt=True)
        sim.step()
        x, y, _ = agent.pose.position
        assert trip.distance_remaining == pytest.approx(7 - x - y, abs=1e-3), sim.tick
    assert trip.status is ActionStatus.SUCCEEDED
