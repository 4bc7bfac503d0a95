"""Dynamics with models, worlds and documents that were not made for it."""

import json
import math

import pytest
from dynamic_scenes import THERE, away, crate, dynamic, world
from handling_scenes import at, do

from pybullet_fleet_core import MoveAction, PickAction, Pose, ReachAction, SimObject, snapshots
from pybullet_fleet_core.errors import FleetWarning

WEIGHT = '<inertial><mass value="{}"/><inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/></inertial>'


def cart(*axles):
    """A URDF with a pair of wheels at each x of `axles`, a fixed caster, and no efforts."""
    wheels = "".join(
        f"""<link name="w{x}{y}">{WEIGHT.format(1)}<collision><origin rpy="1.5708 0 0"/>
          <geometry><cylinder radius="0.1" length="0.04"/></geometry></collision></link>
        <joint name="j{x}{y}" type="continuous"><parent link="base_footprint"/><child link="w{x}{y}"/>
          <origin xyz="{x} {y} 0.1"/><axis xyz="0 1 0"/></joint>"""
        for x in axles
        for y in (0.2, -0.2)
    )
    return f"""<robot name="cart"><link name="base_footprint"/>{wheels}
      <link name="caster">{WEIGHT.format(0.5)}<collision><geometry><sphere radius="0.05"/></geometry></collision></link>
      <joint name="held" type="fixed"><parent link="base_footprint"/><child link="caster"/>
        <origin xyz="-0.3 0 0.05"/></joint></robot>"""


def test_a_users_robot_with_a_caster_that_rubs_is_driven_by_its_wheels():
    robot = dynamic(sim := world(), cart(0), drive="differential")
    do(sim, robot, MoveAction([at(0.5, yaw=1)]))
    assert (away(robot, 0.5) <= THERE, sum(robot.joint_positions.values())) == (True, pytest.approx(10, rel=0.05))


@pytest.mark.parametrize(
    ("axles", "drive", "why"),
    [((0,), None, "drive='differential'"), ((0.1,), "differential", "one axle"), ((0.2, -0.2), "differential", "axle")],
)
def test_a_robot_that_its_wheels_do_not_drive_is_warned_about_and_still_arrives(axles, drive, why):
    sim = world()
    with pytest.warns(FleetWarning, match=why):
        robot = dynamic(sim, cart(*axles), drive=drive)
    do(sim, robot, MoveAction([at(0.3, 0.3)]))
    assert away(robot, 0.3, 0.3) <= THERE
    robot.dynamic = False
    with pytest.warns(FleetWarning, match=why):
        robot.dynamic = True


@pytest.mark.parametrize("backend", ["native", "numpy"])
@pytest.mark.parametrize("is_dynamic", [True, False])
def test_a_robot_does_not_brake_for_a_stack_that_lies_on_it(is_dynamic, backend):
    robot = dynamic(sim := world(collision_response="stop", backend=backend), dynamic=is_dynamic)
    boxes = [crate(sim, -0.1, floor=0.26 + 0.21 * level, name=f"box_{level}") for level in range(2)]
    sim.step(3)
    do(sim, robot, MoveAction([at(0.4, yaw=0.5)]))
    assert [(away(box, 0.31, -0.05) < 0.02, box.carrier) for box in boxes] == [(True, None)] * 2
    assert sim.collision_count == 0


def test_a_body_that_is_put_under_the_ground_is_warned_about():
    sim = world()
    with pytest.warns(FleetWarning, match="under the endless ground"):
        box = crate(sim, 0, floor=-3)
    with pytest.warns(FleetWarning, match="under the endless ground"):
        box.set_pose(at(0, 0, -2))
    box.dynamic = False
    with pytest.warns(FleetWarning, match="under the endless ground"):
        box.dynamic = True


def test_the_ground_makes_way_for_a_basement(tmp_path):
    (path := tmp_path / "deep.world").write_text(
        """<sdf version="1.7"><world name="deep"><model name="b_B1"><static>true</static><pose>0 0 -3 0 0 0</pose>
        <link name="floor_1"><collision name="c"><pose>0 0 -0.1 0 0 0</pose>
        <geometry><box><size>4 4 0.2</size></box></geometry></collision></link></model>
        <gui><plugin name="toggle_floors" filename="libtoggle_floors.so"><floor name="B1" model_name="b_B1"/></plugin>
        </gui></world></sdf>"""
    )
    SimObject.from_sdf(path, sim := world())
    robot = dynamic(sim, pose=at(0, 0, -3))
    sim.step(2)
    assert (sim.physics.ground, robot.pose.position[2]) == (-3, pytest.approx(-3, abs=0.001))


def test_a_body_rides_a_lift_down_through_the_ground():
    lift = (sim := world(0.2)).site.add_lift("lift", at(0), {"L1": 0, "B1": -1}, door_width=None)
    box = crate(sim, 0)
    lift.request("B1")
    sim.step(15)
    assert box.pose.position[2] == pytest.approx(-0.9, abs=0.005)


def test_a_manipulator_on_a_slope_reaches_its_target():
    tilt = (0, -math.sin(0.05), 0, math.cos(0.05))
    (sim := world()).add_object("box", Pose((0, 0, 0.95), tilt), size=(4, 4, 0.1))
    robot = dynamic(sim, "physics_manipulator", Pose((0, 0, 1.001), tilt))
    do(sim, robot, ReachAction((0.6, 0.3, 1.9)))
    assert robot.link_poses["tool"].position == pytest.approx((0.6, 0.3, 1.9), abs=0.005)


def test_a_manipulator_takes_an_item_from_a_conveyor_without_striking_it():
    robot = dynamic(sim := world(collision_response="stop"), "physics_manipulator")
    (belt := sim.site.add_conveyor("belt", (1.2, 0, 0.3), (0.6, 0, 0.3), width=0.5)).put(box := crate(sim, 0, 3))
    do(sim, robot, PickAction(belt))
    assert (box.carrier, sim.collision_count) == (robot, 0)


def test_an_arm_that_its_joint_to_the_world_does_not_hold_is_warned_about():
    shape = '<collision><geometry><box size="0.1 0.1 0.1"/></geometry></collision>'
    arm = f"""<robot name="arm"><link name="world"/><link name="a">{shape}</link><link name="b">{shape}</link>
      <joint name="bolt" type="fixed"><parent link="world"/><child link="a"/></joint>
      <joint name="waist" type="continuous"><parent link="a"/><child link="b"/></joint></robot>"""
    sim = world()
    with pytest.warns(FleetWarning, match="'bolt'.*fleetsim_anchor"):
        dynamic(sim, arm)


def test_the_json_form_has_a_bodys_velocity_and_its_joints_can_be_sent_back():
    robot = dynamic(sim := world(), "physics_manipulator")
    crate(sim, 3, floor=2)
    sim.step(2)
    objects = json.loads(snapshots.JsonFeed(sim).full())["state"]["objects"]
    assert objects["box"]["velocity"] == pytest.approx([0, 0, -9.81 * 0.2])
    snapshots.drive(sim, {"objects": {"robot": {"joints": {**objects["robot"]["joints"], "waist": 0.5}}}})
    assert robot.joint_positions["waist"] == 0.5
