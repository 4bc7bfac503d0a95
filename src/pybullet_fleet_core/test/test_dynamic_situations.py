"""Dynamic robots among equipment, in trouble, and under commands that cut into what they do."""

import math

import numpy as np
import pytest
from dynamic_scenes import FACING, THERE, away, crate, dynamic, turned, wall, world
from handling_scenes import at, do, failure, finish
from lane_scenes import graph_of
from scenes import load_shared, send, wait

from pybullet_fleet_core import DropAction, GoToAction, JointAction, MoveAction, PickAction, Pose, TrajectoryAction
from pybullet_fleet_core.errors import UnsupportedError

ON_ITS_BACK = Pose((0, 0, 0.25), (1, 0, 0, 0))


def test_an_idle_robot_stands_to_the_bit_once_it_has_settled():
    robot = dynamic(sim := world(), "physics_manipulator")
    do(sim, robot, MoveAction([at(0.2)]), JointAction({"shoulder": 0.5}))
    sim.step(15)
    before = robot.pose, robot.joint_positions
    sim.step(20)
    assert (robot.pose, robot.joint_positions, robot.velocity) == (*before, (0, 0, 0))


def test_an_idle_robot_stays_where_it_is_pushed_and_drives_on_from_there():
    robot = dynamic(sim := world())
    pusher = dynamic(sim, pose=at(-0.7), name="pusher", dynamic=False, max_speed=0.5)
    do(sim, pusher, MoveAction([at(-0.3)]))
    pusher.remove()
    sim.step(5)
    assert away(robot, 0.3) < 0.03
    do(sim, robot, MoveAction([at(0.6)]))
    assert away(robot, 0.6) <= THERE


def test_a_conveyor_carries_a_robot_which_can_also_drive_against_it():
    sim = world()
    sim.site.add_conveyor("belt", (0, 0, 0.3), (6, 0, 0.3), width=1.0, speed=0.3)
    robot = dynamic(sim, pose=at(2, 0, 0.3))
    sim.step(10)
    assert robot.velocity == pytest.approx((0.3, 0, 0), abs=0.005)
    robot.set_velocity((-0.5, 0, 0), timeout=None)
    sim.step(10)
    assert robot.velocity == pytest.approx((-0.2, 0, 0), abs=0.005)


def test_a_robot_takes_a_lift_to_another_floor():
    sim = world(0.2, collision_response="stop")
    sim.site.add_lift("lift", at(0, 2.5), {"L1": 0.0, "L2": 3.0}, max_speed=1, max_accel=1)
    sim.add_object("box", at(0, -0.36, 2.95), size=(3, 3, 0.1), name="upper floor")
    robot, cabin = dynamic(sim, pose=at(0, 0, 0, math.pi / 2)), {"lift": "lift"}
    places = {"a": (0, 0, "L1"), "b": (0, 2.5, "L1"), "A": (0, 0, "L2"), "B": (0, 2.5, "L2")}
    sim.traffic.add_graph(graph_of(places, "a-b", "A-B", b=cabin, B=cabin), [robot])
    do(sim, robot, GoToAction("A"))
    assert robot.pose.position == pytest.approx((0, 0, 3), abs=THERE)
    assert sim.collision_count == 0


def test_a_manipulator_keeps_its_heading_while_its_arm_swings_a_load():
    robot = dynamic(sim := world(), "physics_manipulator")
    do(sim, robot, PickAction(box := crate(sim, 0.8, mass=5)), DropAction(at=(0, 0.8, 0.1)))
    assert (away(box, 0, 0.8) < 0.003, turned(robot, 0) < 0.003) == (True, True)


def test_a_corner_that_only_the_guide_has_reached_is_not_passed():
    robot = dynamic(sim := world())
    wall(sim, 0.56)
    assert failure(sim, robot, move := MoveAction([at(0.3), at(0, 1)])) == "BLOCKED"
    assert ("'wall'" in move.error_msg, away(robot, 0.26) < 0.005, turned(robot, 0) < FACING) == (True, True, True)


def test_without_any_grip_a_move_fails_after_its_timeout():
    robot = dynamic(sim := world())
    robot.friction = 0
    assert failure(sim, robot, move := MoveAction([at(1)])) == "BLOCKED"
    assert ("slips" in move.error_msg, 2 <= sim.time < 4) == (True, True)


def test_on_ice_a_robot_slides_past_its_goal_and_succeeds_only_once_it_is_back():
    sim, farthest = world(0.2, blocked_timeout=30), []
    sim.add_object("box", at(0, 0, 0.9), size=(9, 9, 0.2)).friction = 0.06
    robot = dynamic(sim, pose=at(0, 0, 1))
    sim.on_step(lambda sim: farthest.append(robot.pose.position[0]))
    do(sim, robot, MoveAction([at(0.8, 0, 1)]))
    sim.step(3)
    assert (max(farthest) > 0.85, away(robot, 0.8) <= THERE) == (True, True)
    assert robot.distance_driven == pytest.approx(np.abs(np.diff([0, *farthest])).sum(), abs=0.005)


@pytest.mark.parametrize("action", [lambda: MoveAction([at(0, 0, 0.25)]), lambda: PickAction("box")])
def test_a_robot_on_its_back_succeeds_in_nothing_until_it_is_set_upright(action):
    robot = dynamic(sim := world(blocked_timeout=0.5), pose=ON_ITS_BACK)
    crate(sim, 0.6)
    assert failure(sim, robot, tried := action()) == "BLOCKED"
    assert (tried.error_msg, robot.stalled) == ("'robot' was tipped over for 0.5 s.", False)
    robot.set_pose(at(0))
    do(sim, robot, action())


@pytest.mark.parametrize("ground", [0.0, None])
@pytest.mark.parametrize("action", [lambda: MoveAction([at(3, 0, 2)]), lambda: GoToAction("b")])
def test_a_robot_that_falls_off_its_level_fails(action, ground):
    sim = world()
    sim.physics.ground = ground
    sim.site.add_level("L2", 2)
    sim.add_object("box", at(-0.5, 0, 1.9), size=(1.5, 2, 0.2))
    robot = dynamic(sim, pose=at(0, 0, 2))
    sim.traffic.add_graph(graph_of({"a": (0, 0, "L2"), "b": (3, 0, "L2")}, "a-b"), [robot])
    assert (failure(sim, robot, action()), sim.time < 3) == ("UNREACHABLE", True)


def test_a_trip_that_a_belt_keeps_undoing_ends():
    sim = world(0.2)
    sim.add_object("box", at(-1, 0, 0.15), size=(4, 2, 0.3))
    sim.site.add_conveyor("belt", (3, 0, 0.3), (1, 0, 0.3), width=1.0, speed=2.5)
    sim.site.add_level("L1", 0.3)
    robot = dynamic(sim, pose=at(0, 0, 0.3))
    sim.traffic.add_graph(graph_of({"a": (0, 0, "L1"), "b": (2.5, 0, "L1")}, "a-b"), [robot])
    assert (failure(sim, robot, GoToAction("b")), sim.time < 30) == ("BLOCKED", True)


def test_a_robot_changes_between_kinematic_and_dynamic_in_the_middle_of_a_move():
    robot = dynamic(sim := world(), dynamic=False)
    move = robot.add_action(MoveAction([at(2)]))
    for _ in range(3):
        sim.step(7)
        robot.dynamic = not robot.dynamic
    finish(sim, move)
    assert (move.error_msg, robot.dynamic, away(robot, 2) <= THERE, sim.time < 4) == ("", True, True, True)


def test_a_robot_that_flew_falls_while_it_is_dynamic_and_flies_again_afterwards():
    robot = dynamic(sim := world(), "cube", at(0, 0, 0.5), dynamic=False)
    robot.dynamic = True
    sim.step(8)
    assert robot.pose.position[2] == pytest.approx(0.05, abs=0.002)
    robot.dynamic = False
    do(sim, robot, MoveAction([at(0, 0, 1)]))
    assert robot.pose.position[2] == pytest.approx(1)


@pytest.mark.parametrize("is_dynamic", [True, False])
def test_cargo_goes_along_with_a_teleport_and_falls_if_it_is_dynamic_once_its_holder_is_removed(is_dynamic):
    robot, box = dynamic(sim := world()), crate(sim, 0.6)
    box.dynamic = is_dynamic
    do(sim, robot, PickAction(box))
    robot.set_pose(at(5, 5, yaw=1))
    sim.step(2)
    assert box.pose.position == pytest.approx((5, 5, 0.35), abs=0.003)
    robot.remove()
    sim.step(6)
    assert box.pose.position == pytest.approx((5, 5, 0.1 if is_dynamic else 0.35), abs=0.005)
    assert (box.dynamic, sim.fork().state_hash()) == (is_dynamic, sim.state_hash())


def test_a_robot_drives_on_when_its_cargo_is_removed_and_drops_other_cargo_from_its_deck():
    robot, first, second = dynamic(sim := world()), crate(sim, 0, 0.6), crate(sim, 0.5, -0.6, name="second")
    do(sim, robot, PickAction(first))
    move = robot.add_action(MoveAction([at(0.5)]))
    sim.step(4)
    first.remove()
    do(sim, robot, PickAction(second), DropAction(at=(1.2, 0, 0.1)))
    sim.step(2)
    assert (move.error_msg, robot.cargo) == ("", [])
    assert second.pose.position == pytest.approx((1.2, 0, 0.1), abs=0.002)


def test_commands_for_the_wheels_of_a_dynamic_robot_are_refused():
    robot, wheel = dynamic(world()), {"left_wheel_joint": 1.0}
    for command in (
        lambda: robot.set_joint_targets(wheel),
        lambda: robot.set_joint_positions(wheel),
        lambda: robot.add_action(JointAction(wheel)),
        lambda: robot.add_action(TrajectoryAction(list(wheel), [1], [[1.0]])),
    ):
        with pytest.raises(UnsupportedError, match="wheel of the dynamic robot"):
            command()
    robot.dynamic = False
    robot.add_action(JointAction(wheel))
    with pytest.raises(UnsupportedError, match="wheels"):
        robot.dynamic = True


@pytest.mark.long
def test_a_dynamic_tiny_robot_follows_a_path_request_through_a_door_of_the_office(shared):
    pytest.importorskip("pybullet")
    sim, _ = load_shared(shared, "office", physics="pybullet")
    car, door = sim.site.slotcars["tinyRobot1"], sim.site.doors["coe_door"]
    (x, y, _), across = door.body.pose.position, door.body.pose.yaw + math.pi / 2
    ends = [(x + side * math.cos(across), y + side * math.sin(across)) for side in (-1.2, 1.2)]
    car.body.set_pose(at(*ends[0], car.body.pose.position[2], across + 1))
    car.body.dynamic = True
    send(car, (*ends[1], 0.5))
    sim.step(60)
    assert (car.finished, car.body.blocked_by) == (False, "coe_door")
    door.open()
    wait(sim, lambda: car.finished, limit=300)
    assert (away(car.body, *ends[1]) <= 2 * THERE, turned(car.body, 0.5) <= FACING) == (True, True)
    assert (sim.collision_count, abs(car.body.joint_positions["joint_tire_left"]) > 1) == (0, True)
