"""Traffic under random commands, across snapshots, and with users' own planners."""

import numpy as np
import pytest
from lane_scenes import fleet_on, graph_of, put_fleet, send_to, tangle, two_floors
from scenes import DISC, at, run, wait, with_nonsense

from pybullet_fleet_core import ActionStatus, ErrorCode, FleetError, GoToAction, MoveAction, Simulation, WaitAction
from pybullet_fleet_core.errors import SnapshotError
from pybullet_fleet_core.traffic import LaneGraph


def scene(kind, seed, **settings):
    settings = {"timestep": 0.25, "seed": seed, "blocked_timeout": 5.0, "collision_response": "report", **settings}
    if kind == "floors":
        sim, graph = two_floors(**settings)
        put_fleet(sim, graph, "acRC", "diff_robot")
        return sim
    graph = tangle(seed, 9, 8.0) if kind == "tangle" else LaneGraph.grid(4, 4, 1.0, one_way=kind == "one-way")
    return fleet_on(graph, list(graph.places)[:6], **settings)[0]


def meddle(sim, rough):
    """Sometimes one command, drawn from the simulation's own stream. `rough` ones go behind the traffic's back."""
    random, places, robots = sim.random, sim.traffic.places, sim.robots
    agent, place = robots[random.integers(len(robots))], list(places)[random.integers(len(places))]
    x, y, z = np.add(places[place], (*random.normal(0, 0.3, 2), agent.pose.position[2] % 1 * ("a" not in places)))
    commands = [
        lambda: agent.add_action(GoToAction(place, yaw=random.normal()), preempt=True),
        lambda: agent.add_action(WaitAction(2), preempt=True),
        lambda: [action.cancel() for action in agent.actions[:1]],
        agent.stop,
        lambda: setattr(agent, "stalled", random.random() < 0.3),
        lambda: agent.set_pose(at(x, y, z)),
        lambda: agent.add_action(MoveAction([at(x, y, agent.pose.position[2])])),
        lambda: agent.set_velocity((1, 0, 0), 0.3),
        lambda: (agent.remove(), sim.spawn(DISC, [at(x, y, z)], drive="omni")),
        lambda: [lift.request("L2", "somebody") for lift in sim.site.lifts.values()],
    ]
    if (choice := random.integers(120)) < (len(commands) if rough else 5):
        commands[choice]()
    elif choice < 40 and not agent.actions:
        agent.add_action(GoToAction(place))


KINDS = ["two-way", "one-way", "tangle", "floors"]
SEEDS = [0, *(pytest.param(seed, marks=pytest.mark.long) for seed in range(1, 12))]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", KINDS)
def test_a_run_that_is_restored_again_and_again_ends_as_one_that_never_was(kind, seed):
    steady, restored = scene(kind, seed), scene(kind, seed)
    for tick in range(600):
        for sim in (steady, restored):
            meddle(sim, rough=True)
            if sim is restored and tick % 7 == 0:
                sim.restore(sim.snapshot())
            sim.step()
    assert steady.state_hash() == restored.state_hash()


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", KINDS)
def test_cancels_and_stalls_cause_no_collision_and_leave_nothing_reserved(kind, seed):
    sim = scene(kind, seed)
    for _ in range(1500):
        meddle(sim, rough=False)
        sim.step()
    last, *others = sim.robots
    sim.group(others).remove()
    last.stalled = False
    last.stop()
    run(sim, *(trips := send_to([last] * len(sim.traffic.places), sim.traffic.places)), limit=6000)
    assert ({trip.status for trip in trips}, sim.collision_count) == ({ActionStatus.SUCCEEDED}, 0)


@pytest.mark.parametrize("kind", ["two-way", "floors"])
def test_nonsense_in_the_traffic_of_a_snapshot_is_refused_or_runs(kind):
    sim, refused = scene(kind, 0), 0
    send_to(sim.robots, list(sim.traffic.places)[::-1][: len(sim.robots)])
    sim.step(30)
    data, nonsense = sim.snapshot(), [None, -2, -1, 0, 1, 2, 7, 2**40, 0.0, 1e300, True, "x", [], [0]]
    for copy in with_nonsense(data, "traffic", nonsense, 200):
        if copy is None:
            refused += 1
            continue
        copy.step(25)
        assert np.isfinite(copy.group().positions).all()
    assert 100 < refused < 200


def test_the_backends_drive_a_crowd_alike():
    native, reference = (scene("two-way", 0, backend=backend) for backend in ("native", "numpy"))
    for sim in (native, reference):
        run(sim, *send_to(sim.robots, list(sim.traffic.places)[:-7:-1]))
    assert native.tick == reference.tick
    assert native.group().positions == pytest.approx(reference.group().positions, abs=1e-6)


GRID = LaneGraph.grid(5, 5, 1.0)


def stairs(request, state):
    """One lane at a time, alternately along x and y."""
    state["calls"] += 1
    return [request.start, request.start + (1 if state["calls"] % 2 else 5)]


def test_a_planner_can_give_a_route_in_pieces_and_survives_a_snapshot():
    sim, robots = fleet_on(GRID, ["0_0"])
    sim.traffic.set_planner(stairs, state={"calls": 0})
    trips = send_to(robots, ["4_4"])
    sim.step(50)
    with pytest.raises(SnapshotError, match=r"systems=\{'planner'"):
        Simulation.from_snapshot(sim.snapshot())
    copies = [sim.fork(), Simulation.from_snapshot(sim.snapshot(), systems={"planner": stairs})]
    x, y = run(sim, *trips, watch=robots)[:, 0, :2].T
    assert (trips[0].status, (x - y).min(), (x - y).max()) == (
        ActionStatus.SUCCEEDED,
        pytest.approx(0),
        pytest.approx(1),
    )
    for copy in copies:
        copy.step(sim.tick - copy.tick)
        assert copy.state_hash() == sim.state_hash()


def test_a_planner_is_told_who_holds_a_robot_up_and_can_send_it_round():
    def plan(request, state):
        if request.waits_for is None:
            return None
        assert (request.waits_for, request.holder(2), request.routes()["r1"]) == ("r1", "r1", [2])
        return [request.start, 6, 7, 8, 9, request.goal]

    sim, (driver, idler) = fleet_on(GRID, ["0_0", "2_0"])
    sim.traffic.set_planner(plan, give_way=False)
    run(sim, *send_to([driver], ["4_0"]))
    assert (driver.distance_driven, idler.distance_driven, sim.traffic.deadlock_count) == (pytest.approx(6), 0, 0)
    with pytest.raises(SnapshotError, match="planner has not declared"):
        sim.snapshot()


def test_a_planner_may_keep_to_the_nodes_that_the_graph_was_given():
    sim, robots = fleet_on(LaneGraph.grid(2, 2, 5.0), ["0_0"])
    sim.traffic.set_planner(lambda request, state: [0, 2, 3, 1])
    run(sim, *send_to(robots, ["1_0"]))
    assert robots[0].distance_driven == pytest.approx(15)


def test_a_planner_that_ignores_others_gets_deadlocks_and_no_collisions():
    sim, robots = fleet_on(GRID, ["0_0", "4_0"])
    sim.traffic.set_planner(lambda request, state: None, state={}, give_way=False)
    trips = send_to(robots, ["4_0", "0_0"])
    wait(sim, lambda: sim.traffic.deadlocks)
    sim.traffic.set_planner(None)
    run(sim, *trips)
    assert ({trip.status for trip in trips}, sim.traffic.deadlock_count, sim.collision_count) == (
        {ActionStatus.SUCCEEDED},
        1,
        0,
    )


@pytest.mark.parametrize(
    ("answer", "cause"),
    [([1, 2], "begin at node 0"), ([0, 2], "no lane does"), ([0, 99], "from 0 to 2"), ("abc", "a list"), ([], "begin")],
)
def test_a_planners_bad_route_fails_the_trip_and_is_raised(answer, cause):
    sim, robots = fleet_on(graph_of({"a": (0, 0), "b": (1, 0), "c": (2, 0)}, "a-b-c"), "a")
    sim.traffic.set_planner(lambda request, state: answer)
    (trip,) = send_to(robots, "c")
    with pytest.raises(FleetError, match=cause):
        sim.step(5)
    sim.step(20)
    assert (trip.error_code, robots[0].distance_driven) == (ErrorCode.INVALID_VALUE, 0)
