"""What actions promise, for kinematic and dynamic robots alike. Only the tolerances differ."""

import math

import numpy as np
import pytest
from dynamic_scenes import FACING, POSED, THERE, away, dynamic, turned, wall, world
from handling_scenes import at, do, failure, finish
from lane_scenes import graph_of
from scenes import record, send

from pybullet_fleet_core import GoToAction, JointAction, MoveAction, ReachAction, TrajectoryAction

LONG = pytest.mark.long
ROBOTS = [
    ("physics_robot", 0.1),
    ("omni_robot", 0.2),
    *(pytest.param(("physics_robot", timestep), marks=LONG) for timestep in (0.02, 0.05, 0.2)),
    *(pytest.param((model, 0.05), marks=LONG) for model in ("cube", "omni_robot", "diff_robot", "physics_manipulator")),
    *(pytest.param((model, 0.1), marks=LONG) for model in ("rack_lifter", "mobile_manipulator")),
]


@pytest.fixture(params=[False, True], ids=["kinematic", "dynamic"])
def is_dynamic(request):
    return request.param


@pytest.fixture
def slack(is_dynamic):
    """Metres, radians, and either for a joint."""
    return (THERE, FACING, POSED) if is_dynamic else (1e-3, 1e-6, 1e-9)


@pytest.fixture(params=ROBOTS, ids=str)
def scene(request, is_dynamic):
    model, timestep = request.param
    sim, z = world(timestep, collision_response="stop"), 0.05 * (model == "cube")
    return sim, dynamic(sim, model, at(0, 0, z), dynamic=is_dynamic, max_speed=1.0, max_accel=1.0), z


def test_a_move_stops_at_its_corners_and_ends_with_its_heading(scene, slack):
    (sim, robot, z), track = scene, []
    sim.on_step(lambda sim: track.append(robot.pose.position[:2]))
    do(sim, robot, MoveAction([at(1, 0, z), at(1, 0.5, z, 2.5)]))
    assert away(robot, 1, 0.5) <= slack[0]
    assert turned(robot, 2.5) <= slack[1]
    assert max(map(abs, robot.velocity)) <= 0.01
    assert np.linalg.norm(np.subtract(track, (1, 0)), axis=1).min() <= slack[0]
    assert max(min(abs(y), abs(x - 1)) for x, y in track) <= slack[0]
    assert robot.distance_driven == pytest.approx(1.5, abs=2 * slack[0])


def test_a_move_in_reverse_keeps_the_heading_and_takes_the_time_that_the_limits_give(scene, slack):
    sim, robot, z = scene
    do(sim, robot, MoveAction([at(-1, 0, z)], reverse=True, use_final_heading=False))
    assert (away(robot, -1) <= slack[0], turned(robot, 0) <= slack[1]) == (True, True)
    assert 2 - 1e-9 <= sim.time <= 2.2 + 2 * sim.timestep


def test_a_robot_sets_off_again_after_it_has_stood(scene, slack):
    sim, robot, z = scene
    for x in (0.1, 0.2):
        sim.step(round(0.4 / sim.timestep))
        do(sim, robot, MoveAction([at(x, 0, z, 5 * x)]))
        assert away(robot, x) <= slack[0]


def test_a_velocity_command_drives_an_arc_until_it_times_out(scene):
    sim, robot, _ = scene
    robot.set_velocity((0.4, 0, 0), 0.5, timeout=1.2)
    track = record(sim, round(1.2 / sim.timestep), robot)
    assert math.dist(track[-1, :2], track[-2, :2]) / sim.timestep == pytest.approx(0.4, abs=0.01)
    assert robot.angular_velocity == pytest.approx(0.5, abs=0.02)
    sim.step(round(0.8 / sim.timestep))
    assert max(map(abs, (*robot.velocity, robot.angular_velocity))) < 0.01


def test_a_canceled_move_brakes_within_the_limits(scene, slack):
    sim, robot, z = scene
    move = robot.add_action(MoveAction([at(9, 0, z)]))
    sim.step(round(0.6 / sim.timestep))
    move.cancel()
    sim.step(round(1 / sim.timestep))
    assert away(robot, 2 * 0.6**2 / 2) <= slack[0]


def test_a_robot_stops_short_of_a_wall_and_names_it(scene):
    sim, robot, z = scene
    wall(sim, 1)
    assert failure(sim, robot, move := MoveAction([at(2, 0, z)], blocked_timeout=0.4)) == "BLOCKED"
    assert (move.error_msg, sim.collision_count) == ("'robot' was blocked by 'wall' for 0.4 s.", 0)


def test_a_stall_holds_a_move_up_and_an_empty_battery_ends_it(is_dynamic, slack):
    robot = dynamic(sim := world(), dynamic=is_dynamic)
    move = robot.add_action(MoveAction([at(0.5)]))
    sim.step(3)
    robot.stalled = True
    sim.step(8)
    assert (robot.blocked_by, move.done, away(robot, 0.09) <= slack[0]) == ("robot", False, True)
    robot.stalled = False
    finish(sim, move)
    assert (move.error_msg, away(robot, 0.5) <= slack[0]) == ("", True)
    move = robot.add_action(MoveAction([at(9)]))
    sim.step(3)
    robot.charge = 0
    assert finish(sim, move) <= 5
    assert move.error_code.name == "BATTERY_EMPTY"


@pytest.mark.parametrize("steps", [5, 25], ids=["on its way", "in its final turn"])
def test_a_move_goes_on_after_a_teleport(is_dynamic, slack, steps):
    robot = dynamic(sim := world(), dynamic=is_dynamic)
    move = robot.add_action(MoveAction([at(1, yaw=2)]))
    sim.step(steps)
    robot.set_pose(at(1.4, 0.1, yaw=3))
    assert robot.velocity == (0, 0, 0)
    finish(sim, move)
    assert (move.error_msg, away(robot, 1) <= slack[0]) == ("", True)


def test_a_controller_drives_a_robot(is_dynamic):
    robot = dynamic(sim := world(), dynamic=is_dynamic)
    sim.add_controller("home", lambda robot, state: (1.5 * (0.4 - robot.pose.position[0]), 0, 0, 0), [robot], state={})
    sim.step(30)
    assert away(robot, 0.4) < 0.01


def test_a_trip_on_lanes_gives_way_to_a_kinematic_robot(is_dynamic, slack):
    sim, places = world(0.2), {"w": (-1.5, 0), "x": (0, 0), "e": (1.5, 0), "s": (0, -1.5), "n": (0, 1.5)}
    other = dynamic(sim, pose=at(0, -1.5, yaw=math.pi / 2), name="other", dynamic=False)
    robot = dynamic(sim, pose=at(-1.5), dynamic=is_dynamic)
    sim.traffic.add_graph(graph_of(places, "w-x-e", "s-x-n"), [other, robot])
    finish(sim, *(trips := [other.add_action(GoToAction("n")), robot.add_action(GoToAction("s", yaw=-1.0))]))
    assert ([trip.error_msg for trip in trips], sim.collision_count) == (["", ""], 0)
    assert robot.distance_driven == pytest.approx(3, abs=slack[0])
    assert (away(robot, 0, -1.5) <= slack[0], turned(robot, -1) <= slack[1]) == (True, True)


def test_a_path_request_is_finished_only_at_its_end(is_dynamic):
    robot = dynamic(sim := world(0.2), dynamic=is_dynamic)
    send(car := sim.site.slotcars["robot"], (0.6, 0), (0.6, 0.4, 1.0))
    while not car.finished and sim.time < 10:
        sim.step()
    assert (car.finished, away(robot, 0.6, 0.4) <= THERE, turned(robot, 1) <= FACING) == (True, True, True)


def test_an_arm_gets_where_it_is_sent_and_keeps_the_times_of_a_trajectory(is_dynamic, slack):
    robot = dynamic(sim := world(), "physics_manipulator", dynamic=is_dynamic)
    do(sim, robot, JointAction({"shoulder": 0.6, "elbow": 0.9}))
    assert (robot.joint_positions["shoulder"], robot.joint_positions["elbow"]) == pytest.approx(
        (0.6, 0.9), abs=slack[2]
    )
    times = np.arange(1, 11) / 10
    path = robot.add_action(TrajectoryAction(["waist"], times, np.sin(times)[:, None]))
    for time in times:
        sim.step()
        assert robot.joint_positions["waist"] == pytest.approx(math.sin(time), abs=4 * slack[2])
    assert (finish(sim, path) <= 3, path.error_msg) == (True, "")
    do(sim, robot, ReachAction((0.5, 0.4, 0.9)))
    assert robot.link_poses["tool"].position == pytest.approx((0.5, 0.4, 0.9), abs=slack[0])
