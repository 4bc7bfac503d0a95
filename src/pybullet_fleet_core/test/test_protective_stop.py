import numpy as np
import pytest
from scenes import CART, DISC, at, events_of, go, peaks, random_scene, record, robot, run, urdf, write_walls

from pybullet_fleet_core import ErrorCode, MoveAction, Simulation

DRIVES = ["omni", "differential"]
SLACK = 1 + 1e-6


@pytest.fixture
def sim(backend):
    return Simulation(backend=backend, blocked_timeout=8)


@pytest.mark.parametrize("drive", DRIVES)
@pytest.mark.parametrize("mode", ["static", "3d"])
def test_a_robot_brakes_before_an_obstacle_and_resumes_when_it_clears(sim, drive, mode):
    crate = sim.add_object("box", at(8, 0), size=1, name="crate", collision_mode=mode)
    agent, hard_stops = robot(sim, "a", at(0, 0), drive=drive), events_of(sim, "hard_stop")
    move = go(agent, at(12, 0))
    track = record(sim, 90, agent)
    assert peaks(track, 0.1)[:2] == pytest.approx((2, 1))
    assert 7.35 < track[-1, 0] < 7.45
    assert (move.status.name, agent.blocked_by, agent.velocity) == ("RUNNING", "crate", (0, 0, 0))
    crate.set_pose(at(8, 3))
    run(sim, move)
    assert (move.status.name, agent.blocked_by, sim.collision_count, hard_stops) == ("SUCCEEDED", None, 0, [])


def test_after_thirty_seconds_blocked_the_action_fails_and_names_the_blocker(backend):
    sim = Simulation(0.5, backend)
    robot(sim, "parked", at(0.15, 0))
    agent = robot(sim, "a", at(0, 0))
    move, impatient, back = go(agent, at(5, 0)), go(agent, at(5, 0), blocked_timeout=2), go(agent, at(-1, 0))
    run(sim, move)
    assert (sim.time, move.status.name, move.error_code) == (30, "FAILED", ErrorCode.BLOCKED)
    assert "'parked'" in move.error_msg
    run(sim, impatient)
    assert sim.time == 32
    run(sim, back)
    assert back.status.name == "SUCCEEDED"


def test_a_goal_right_at_a_wall_is_reached_through_a_tight_gap(sim, tmp_path):
    sim.add_object(write_walls(tmp_path / "w.obj", (1, 0.052, 4, 0.052), (1, -0.052, 4, -0.052), (4, -1, 4, 1)))
    move = go(robot(sim, "a", at(0, 0)), at(3.948, 0))
    run(sim, move)
    assert (move.status.name, sim.collision_count) == ("SUCCEEDED", 0)
    assert sim.time == pytest.approx(2 * np.sqrt(3.948), abs=0.1)


def test_the_margin_is_kept(backend):
    sim = Simulation(backend=backend, collision_margin=0.5, blocked_timeout=1)
    robot(sim, "parked", at(5, 0))
    agent = robot(sim, "a", at(0, 0))
    run(sim, go(agent, at(9, 0)))
    assert (agent.pose.position[0], sim.collision_count) == (pytest.approx(4.35, abs=0.01), 0)


def test_robots_that_meet_head_on_brake_within_limits_and_can_turn_back(sim):
    a, b = (
        robot(sim, "a", at(0, 0), CART, drive="differential"),
        robot(sim, "b", at(11, 0, yaw=np.pi), CART, drive="differential"),
    )
    moves = go(a, at(11, 0), blocked_timeout=1), go(b, at(0, 0), blocked_timeout=1)
    track = run(sim, *moves, watch=[a, b])
    assert max(peaks(track[:, side], 0.1)[1] for side in (0, 1)) <= SLACK
    assert [move.error_code for move in moves] == [ErrorCode.BLOCKED] * 2
    moves = go(a, at(0, 0)), go(b, at(11, 0))
    run(sim, *moves)
    assert ([move.status.name for move in moves], sim.collision_count) == (["SUCCEEDED"] * 2, 0)


def cross(sim, model, degrees, lead=0.0, speed=2.0):
    """Two robots that would meet at the origin. Returns how much longer than alone each of them took."""
    heading = np.radians(degrees)
    along, start = np.array([np.cos(heading), np.sin(heading)]), 1.5 * speed**2 + 2 * speed
    a = robot(sim, "a", at(-start, 0), model, max_speed=speed)
    b = robot(sim, "b", at(*(-along * (start - lead)), yaw=heading), model, max_speed=speed)
    moves = go(a, at(start, 0)), go(b, at(*(along * (start + lead))))
    ended = events_of(sim, "action_ended")
    track = run(sim, *moves, watch=[a, b])
    assert ([move.status.name for move in moves], sim.collision_count) == (["SUCCEEDED"] * 2, 0)
    assert max(peaks(track[:, side], 0.1)[1] for side in (0, 1)) <= SLACK
    ticks = {event.names[0]: event.tick for event in ended}
    return [ticks[name] - round((2 * start / speed + speed) * 10) for name in "ab"]


@pytest.mark.parametrize("model", ["cube", DISC], ids=["cube", "disc"])
def test_in_a_dead_heat_the_robot_that_was_added_later_yields(sim, model):
    first, second = cross(sim, model, 90)
    assert first == 0 < second


@pytest.mark.parametrize("model", ["cube", DISC, CART], ids=["cube", "disc", "cart"])
@pytest.mark.parametrize("degrees", [20, 45, 90, 135, 160])
@pytest.mark.parametrize("speed", [1.0, 2.0])
def test_where_paths_cross_exactly_one_robot_yields(model, degrees, speed):
    for lead in (-0.11, -0.03, 0.0, 0.02, 0.07):
        assert np.count_nonzero(cross(Simulation(blocked_timeout=8), model, degrees, lead, speed)) == 1


@pytest.mark.parametrize(("model", "aside"), [("cube", 0.1), (DISC, 0.3), (CART, 0.6)], ids=["cube", "disc", "cart"])
@pytest.mark.parametrize("order", [(0, 1, 2, 3), (3, 2, 1, 0), (0, 2, 1, 3)])
def test_four_robots_at_a_junction_all_get_through(model, aside, order):
    sim, moves = Simulation(blocked_timeout=8), []
    for heading in np.multiply(order, np.pi / 2):
        along, right = np.array([np.cos(heading), np.sin(heading)]), np.array([np.sin(heading), -np.cos(heading)])
        agent = robot(sim, f"{heading}", at(*(aside * right - 8 * along), yaw=heading), model)
        moves.append(go(agent, at(*(aside * right + 8 * along))))
    run(sim, *moves)
    assert ([move.status.name for move in moves], sim.collision_count) == (["SUCCEEDED"] * 4, 0)


def test_a_robot_that_is_clearly_first_does_not_wait_for_an_older_one(sim):
    assert cross(sim, CART, 90, lead=2.0)[1] == 0


def test_a_follower_keeps_its_distance_and_the_leader_is_not_disturbed(sim):
    follower, leader = robot(sim, "follower", at(0, 0)), robot(sim, "leader", at(4, 0), max_speed=0.5)
    moves = go(follower, at(7.5, 0)), go(leader, at(8, 0))
    ended = events_of(sim, "action_ended")
    track = run(sim, *moves, watch=[follower, leader])
    assert ([move.status.name for move in moves], sim.collision_count) == (["SUCCEEDED"] * 2, 0)
    assert peaks(track[:, 0], 0.1)[1] <= SLACK
    assert [event.tick for event in ended if event.names == ("leader",)] == [85]


def test_when_something_cuts_in_not_entering_it_wins_over_the_braking_limit(sim):
    agent, hard_stops = robot(sim, "a", at(0, 0)), events_of(sim, "hard_stop")
    go(agent, at(20, 0))
    sim.step(30)
    sim.add_object("box", at(5, 0), size=0.5, name="crate")
    assert record(sim, 30, agent)[:, 0].max() < 4.7
    assert ([event.names for event in hard_stops], sim.collision_count) == ([("a", "crate")], 0)


@pytest.mark.parametrize("drive", DRIVES)
@pytest.mark.parametrize("offset", [0.1, 0.07, 0.02, 0.0])
def test_a_robot_that_starts_in_contact_can_drive_away(sim, drive, offset):
    robot(sim, "other", at(offset, 0))
    move = go(robot(sim, "a", at(0, 0), drive=drive), at(-2, 0.5))
    run(sim, move)
    assert (move.status.name, sim.collisions) == ("SUCCEEDED", [])


def test_a_robot_in_contact_cannot_push_on(sim):
    robot(sim, "other", at(0.08, 0))
    agent = robot(sim, "a", at(0, 0))
    move = go(agent, at(2, 0), blocked_timeout=1)
    run(sim, move)
    assert (move.error_code, agent.pose) == (ErrorCode.BLOCKED, at(0, 0))


def test_touching_one_wall_lets_a_robot_slide_along_it_but_not_through_the_next(sim, tmp_path):
    walls = (-1, 0.18, 2, 0.18), (2, 0.18, 5, 0.18), (5, -3, 5, 3)
    sim.add_object(write_walls(tmp_path / "building.obj", *walls), name="building")
    agent = robot(sim, "a", at(0, 0), CART)
    move = go(agent, at(9, 0), blocked_timeout=1)
    run(sim, move)
    assert (move.error_code, agent.pose.position[0]) == (ErrorCode.BLOCKED, pytest.approx(4.55, abs=0.01))


@pytest.mark.parametrize(("side", "status"), [(1, "FAILED"), (-1, "SUCCEEDED")])
def test_a_long_robot_that_touches_a_post_can_turn_away_but_not_through_it(sim, side, status):
    sim.add_object("box", at(1.2, 0.34), size=(0.1, 0.1, 1), name="post")
    forklift = robot(sim, "a", at(0, 0), urdf(("0.6 0 0", '<box size="1.6 0.6 0.2"/>')), drive="differential")
    move = go(forklift, at(0, 5 * side), blocked_timeout=1)
    run(sim, move)
    assert (move.status.name, forklift.pose == at(0, 0)) == (status, side == 1)


def test_on_an_arc_toward_a_wall_a_robot_brakes_within_its_limit(sim):
    sim.add_object("box", at(0, 2, 0.5), size=(60, 0.1, 1))
    agent, hard_stops = robot(sim, "a", at(0, 0), CART, drive="differential"), events_of(sim, "hard_stop")
    agent.set_velocity((2, 0, 0), 0.3, timeout=None)
    assert record(sim, 50, agent)[:, 1].max() > 1
    assert (hard_stops, sim.collision_count) == ([], 0)


def test_passing_a_robot_that_turns_at_its_corner_needs_no_hard_stop(sim):
    a, b = sim.spawn("diff_robot", [at(1.5, 3.1, 0), at(4, 3.8, 0)])
    hard_stops = events_of(sim, "hard_stop")
    go(a, at(2.7, 2.8, 0), at(1.7, 4, 0))
    go(b, at(0.8, 2.7, 0), at(2.7, 2.4, 0))
    sim.step(60)
    assert (hard_stops, sim.collision_count) == ([], 0)
    assert b.distance_driven > 0.5


def test_a_turn_brakes_before_its_corner_hits(sim):
    sim.add_object("box", at(0, 0.8), size=1, name="crate")
    agent = robot(sim, "a", at(0, 0), CART, drive="differential")
    move = agent.add_action(MoveAction([at(0, 0, yaw=1.5)], blocked_timeout=1))
    track = run(sim, move, watch=[agent])[:, 0]
    # The corner at (0.3, 0.2) reaches y = 0.3 at this angle.
    assert track[-1, 3] == pytest.approx(np.arcsin(0.3 / np.hypot(0.3, 0.2)) - np.arctan2(0.2, 0.3) - 0.02, abs=0.005)
    assert peaks(track, 0.1)[3] <= 3 * SLACK
    assert (move.error_code, sim.collision_count) == (ErrorCode.BLOCKED, 0)


def test_a_velocity_command_is_protected_too(sim):
    sim.add_object("box", at(6, 0), size=1, name="crate")
    agent = robot(sim, "a", at(0, 0), drive="differential")
    agent.set_velocity((2, 0, 0), timeout=None)
    assert peaks(record(sim, 80, agent), 0.1)[1] <= SLACK
    assert (agent.blocked_by, sim.collision_count) == ("crate", 0)
    agent.set_velocity((-1, 0, 0), timeout=None)
    sim.step(10)
    assert agent.velocity[0] == pytest.approx(-1)


def test_a_drone_stops_above_the_floor_instead_of_diving_through(sim):
    sim.add_object("box", at(0, 0, -0.005), size=(9, 9, 0.01), name="floor")
    drone = robot(sim, "drone", at(0, 0, 4))
    move = go(drone, at(0, 0, -4), blocked_timeout=1)
    run(sim, move)
    assert (move.error_code, drone.pose.position[2]) == (ErrorCode.BLOCKED, pytest.approx(0.1, abs=0.01))


@pytest.mark.parametrize("timestep", [0.02, 0.1, 0.5])
@pytest.mark.parametrize("seed", range(8))
def test_in_a_crowd_no_collision_ever_begins(seed, timestep):
    sim = random_scene(seed, robots=40, timestep=timestep)
    sim.step()
    began = events_of(sim, "collision_began")
    sim.step(round(30 / timestep))
    assert began == []
    assert sum(agent.distance_driven for agent in sim.robots) > 60
