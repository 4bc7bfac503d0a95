"""Expected values come from constant-acceleration kinematics."""

import numpy as np
import pytest
from scenes import at, go, peaks, record, robot, run

from pybullet_fleet_core import ErrorCode, FleetError, MoveAction, Simulation

DRIVES = ["omni", "differential"]
SLACK = 1 + 1e-6


@pytest.fixture
def sim(backend):
    return Simulation(timestep=0.1, backend=backend)


@pytest.mark.parametrize("drive", DRIVES)
def test_a_straight_move_follows_the_trapezoid(sim, drive):
    agent = robot(sim, "a", at(0, 0), drive=drive)
    move = go(agent, at(10, 0))
    x = run(sim, move, watch=[agent])[:, 0, 0]
    time = np.arange(71) * 0.1
    np.testing.assert_allclose(
        x, np.select([time < 2, time < 5], [time**2 / 2, 2 * time - 2], 10 - (7 - time) ** 2 / 2)
    )
    assert (move.status.name, agent.pose, agent.velocity) == ("SUCCEEDED", at(10, 0), (0, 0, 0))
    assert agent.distance_driven == pytest.approx(10)


@pytest.mark.parametrize("distance", [0.002, 0.03, 0.77, 3.9, 4.3])
@pytest.mark.parametrize("timestep", [0.01, 0.1, 1.0])
def test_any_distance_takes_the_least_time_that_the_limits_allow(backend, distance, timestep):
    sim = Simulation(timestep, backend, collision_response="report")
    agent = robot(sim, "a", at(0, 0))
    run(sim, go(agent, at(0.6 * distance, 0.8 * distance)))
    least = 2 * np.sqrt(distance) if distance < 4 else distance / 2 + 2
    assert least - 1e-9 <= sim.time <= least + 2 * timestep
    assert agent.pose.position == pytest.approx((0.6 * distance, 0.8 * distance, 0.1), abs=1e-12)


@pytest.mark.parametrize("drive", DRIVES)
@pytest.mark.parametrize("seed", range(3))
def test_no_mix_of_commands_breaks_a_limit(sim, drive, seed):
    random = np.random.default_rng(seed)
    agent = robot(sim, "a", at(0, 0), drive=drive, max_angular_speed=1.0, max_angular_accel=2.0, auto_reverse=seed == 1)
    tracks = [record(sim, 1, agent)]
    for _ in range(20):
        path = [at(*random.uniform(-5, 5, 2), yaw=random.uniform(-3, 3)) for _ in range(2)]
        if (dice := random.integers(4)) == 0:
            agent.stop()
        # Not out of a turn, since the pull toward the centre of an arc is no part of the limit.
        elif dice == 1 and not agent.angular_velocity:
            agent.set_velocity((random.uniform(-4, 4), 0, 0), 0.0, timeout=2)
        else:
            agent.add_action(MoveAction(path), preempt=True)
        tracks.append(record(sim, random.integers(1, 50), agent)[1:])
    assert np.all(np.array(peaks(np.vstack(tracks), 0.1)) <= np.array([2, 1, 1, 2]) * SLACK)
    assert agent.distance_driven > 3


def test_a_differential_robot_turns_first_and_never_slips(sim):
    agent = robot(sim, "a", at(0, 0), drive="differential", max_angular_speed=1.0, max_angular_accel=2.0)
    track = run(sim, go(agent, at(0, 4), at(3, 0, yaw=1.0), use_final_heading=True), watch=[agent])[:, 0]
    steps = np.diff(track[:, :2], axis=0)
    headings = np.column_stack([np.cos(track[1:, 3]), np.sin(track[1:, 3])])
    np.testing.assert_allclose(steps, headings * np.linalg.norm(steps, axis=1, keepdims=True), atol=1e-9)
    # A quarter turn takes pi/2 / 1 + 1 / 2 = 2.07 s.
    assert np.flatnonzero(steps.any(axis=1))[0] == 21
    assert agent.pose.yaw == pytest.approx(1.0)


def test_an_omnidirectional_robot_keeps_its_heading_unless_asked(sim):
    agent = robot(sim, "a", at(0, 0, yaw=0.3))
    run(sim, go(agent, at(-1, 2, yaw=2.0)))
    assert agent.pose.yaw == pytest.approx(0.3)
    run(sim, agent.add_action(MoveAction([at(-1, 2, yaw=-2.0)])))
    assert (*agent.pose.position, agent.pose.yaw) == pytest.approx((-1, 2, 0.1, -2.0))


def test_a_turn_takes_the_short_way(sim):
    agent = robot(sim, "a", at(0, 0, yaw=3.0), drive="differential")
    yaw = run(sim, agent.add_action(MoveAction([at(0, 0, yaw=-3.0)])), watch=[agent])[:, 0, 3]
    assert np.abs(yaw).min() >= 3.0 - 1e-9


def test_an_omnidirectional_robot_flies_straight_in_3d(sim):
    agent = robot(sim, "a", at(0, 0, 1))
    track = run(sim, go(agent, at(2, 3, 7)), watch=[agent])[:, 0]
    np.testing.assert_allclose(track[:, :3], np.outer(track[:, 0] / 2, (2, 3, 6)) + np.array([0, 0, 1]), atol=1e-9)
    assert sim.time == pytest.approx(7 / 2 + 2)


@pytest.mark.parametrize("options", [{"drive": "differential"}, {"drive": "omni", "ground": True}])
def test_a_ground_robot_refuses_another_level_and_keeps_its_height(sim, options):
    agent = robot(sim, "a", at(0, 0), **options)
    for height in (3.0, -3.0):
        with pytest.raises(FleetError, match="ground robot") as refusal:
            go(agent, at(1, 0), at(2, 0, height))
        assert refusal.value.code is ErrorCode.UNREACHABLE
    assert agent.actions == []
    run(sim, go(agent, at(1, 0, 0.0)))
    assert agent.pose == at(1, 0, 0.1)


@pytest.mark.parametrize(
    ("auto_reverse", "reverse", "goal", "yaw"),
    [
        (False, None, -2, np.pi),
        (True, None, -2, 0),
        (True, False, -2, np.pi),
        (False, True, -2, 0),
        (False, True, 2, np.pi),
    ],
)
def test_reversing(sim, auto_reverse, reverse, goal, yaw):
    agent = robot(sim, "a", at(0, 0), drive="differential", auto_reverse=auto_reverse)
    run(sim, go(agent, at(goal, 0), reverse=reverse))
    assert (agent.pose.position[0], abs(agent.pose.yaw)) == pytest.approx((goal, yaw))


@pytest.mark.parametrize("drive", DRIVES)
def test_waypoints_on_a_line_cost_no_time_even_in_float32(sim, drive):
    agent = robot(sim, "a", at(100, 0, yaw=np.arctan2(0.8, 0.6)), drive=drive)
    along = np.linspace(0, 10, 101)
    run(sim, go(agent, *map(at, np.float32(100 + 0.6 * along), np.float32(0.8 * along))))
    assert sim.time == pytest.approx(7, abs=0.11)


def test_a_line_that_is_rounded_to_millimetres_is_still_a_line(sim):
    along = np.linspace(0.1, 10, 100)
    run(sim, go(robot(sim, "a", at(0, 0)), *map(at, (along * np.cos(0.5)).round(3), (along * np.sin(0.5)).round(3))))
    assert sim.time == pytest.approx(7, abs=0.11)


def test_every_corner_and_turning_point_is_visited(sim):
    agent = robot(sim, "a", at(0, 0))
    corners = [(3, 0), (1, 0), (4, 0), (4, 2), (0, 0)]
    path = [(1, 0), (2, 0), (3, 0), (1, 0), (4, 0), (4, 0), (4, 1), (4, 2), (0, 0)]
    move, stops = go(agent, *(at(*point) for point in path)), []
    sim.on_step(lambda _: stops.append(agent.pose.position[:2]) if not any(agent.velocity) else None)
    run(sim, move)
    assert stops == corners
    assert agent.distance_driven == pytest.approx(3 + 2 + 3 + 2 + np.hypot(4, 2))


def test_a_path_that_starts_while_braking_still_visits_its_first_waypoint(sim):
    agent = robot(sim, "a", at(0, 0))
    go(agent, at(20, 0))
    sim.step(20)
    track = run(sim, agent.add_action(MoveAction([at(2, 3), at(2, 6)]), preempt=True), watch=[agent])[:, 0]
    assert np.linalg.norm(track[:, :2] - (2, 3), axis=1).min() < 1e-9


@pytest.mark.parametrize("drive", DRIVES)
def test_cancel_brakes_over_the_braking_distance(sim, drive):
    agent = robot(sim, "a", at(0, 0), drive=drive)
    move = go(agent, at(20, 0))
    sim.step(30)
    move.cancel()
    assert record(sim, 40, agent)[[0, 10, 20, 40], 0] == pytest.approx([4, 5.5, 6, 6])


def test_a_new_goal_ahead_is_taken_without_slowing(sim):
    agent = robot(sim, "a", at(0, 0), drive="differential")
    go(agent, at(10, 0))
    sim.step(30)
    run(sim, agent.add_action(MoveAction([at(15, 0), at(20, 0)]), preempt=True))
    assert sim.time == pytest.approx(20 / 2 + 2)


def test_a_new_goal_inside_the_braking_distance_is_overshot_and_returned_to(sim):
    agent = robot(sim, "a", at(0, 0))
    go(agent, at(10, 0))
    sim.step(30)
    x = run(sim, agent.add_action(MoveAction([at(4.5, 0)]), preempt=True), watch=[agent])[:, 0, 0]
    assert (x.max(), x[-1]) == pytest.approx((6, 4.5))


def test_an_action_can_lower_the_speed_but_not_raise_it(sim):
    agent = robot(sim, "a", at(0, 0))
    assert peaks(run(sim, go(agent, at(3, 0), max_speed=0.5), watch=[agent])[:, 0], 0.1)[0] == pytest.approx(0.5)
    assert peaks(run(sim, go(agent, at(13, 0), max_speed=9), watch=[agent])[:, 0], 0.1)[0] == pytest.approx(2)


def test_a_velocity_command_is_in_the_robots_frame_and_times_out(sim):
    agent = robot(sim, "a", at(0, 0, yaw=np.pi / 2))
    agent.set_velocity((0, 1, 0), timeout=3)
    assert record(sim, 60, agent)[[10, 30, 40, 60], 0] == pytest.approx([-0.5, -2.5, -3, -3])


def test_a_ramp_that_is_shorter_than_a_step_loses_no_distance(sim):
    agent = robot(sim, "a", at(0, 0), max_accel=10, max_angular_accel=10)
    agent.set_velocity((0, 0, 0.5), 0.5, timeout=1)
    assert record(sim, 15, agent)[-1, 2:] == pytest.approx([0.6, 0.5])


def test_without_a_timeout_one_command_keeps_a_robot_going_at_its_limit(sim):
    agent = robot(sim, "a", at(0, 0))
    agent.set_velocity((30, 0, 40), -9, timeout=None)
    sim.step(1)
    agent.set_velocity((30, 0, 40), timeout=None)
    sim.step(200)
    assert (np.hypot(*agent.velocity[:2]), agent.velocity[2]) == pytest.approx((1.2, 1.6))


def test_a_differential_robot_drives_a_circle_of_speed_over_turn_rate(sim):
    agent = robot(sim, "a", at(0, 0), drive="differential")
    agent.set_velocity((1, 0, 0), 0.5, timeout=None)
    sim.step(20)
    x, y, _, yaw = record(sim, 200, agent).T
    centres = np.column_stack([x - 2 * np.sin(yaw), y + 2 * np.cos(yaw)])
    assert np.ptp(centres, axis=0).max() < 1e-9
    assert agent.angular_velocity == 0.5


def test_a_drive_refuses_directions_that_it_does_not_have(sim):
    agent = robot(sim, "a", at(0, 0), drive="differential")
    with pytest.raises(FleetError, match="'a' cannot move sideways"):
        agent.set_velocity((0, 1, 0))
    with pytest.raises(FleetError, match="'a' is a ground robot"):
        agent.set_velocity((0, 0, 1))


def test_a_move_goes_on_from_where_a_teleport_puts_the_robot(sim):
    agent = robot(sim, "a", at(0, 0), drive="differential")
    move = go(agent, at(10, 0))
    sim.step(20)
    agent.set_pose(at(5, 5))
    assert agent.velocity == (0, 0, 0)
    run(sim, move)
    assert agent.pose.position == pytest.approx((10, 0, 0.1))
    assert agent.distance_driven == pytest.approx(2 + np.hypot(5, 5))
