"""``<robot>/scan``. Right values come from the geometry of a wall."""

import math

import numpy as np
import pytest
from embedded_node import embedded, run_until
from rclpy.qos import qos_profile_sensor_data
from robot_support import fresh_robot, located, planar, tree
from ros_support import at, first, nanoseconds, ok
from sensor_msgs.msg import LaserScan
from tf2_msgs.msg import TFMessage

from pybullet_fleet_core import Pose, SimObject, Simulation
from pybullet_fleet_core.sensors import Lidar
from pybullet_fleet_ros import qos


def add_wall(sim):
    """Its face is at x = 5."""
    sim.add_object("box", Pose((5.5, 0, 0)), size=(1, 100, 9))


def test_a_sensor_data_subscriber_gets_scans_that_tf_puts_on_the_wall(paused, snapshots):
    add_wall(sim := Simulation(timestep=0.05))
    (robot,) = sim.spawn("lidar_robot", [Pose.from_xyz(1, 2, 0, 0.7)], names=["own-scanner"])
    rear = Pose.from_xyz(-0.3, 0, 0.1, math.pi)
    robot.add_lidar(Lidar("rear left", link="base_link", pose=rear, beams=91, angle_min=1, angle_max=4, range_max=6))
    sim.save_snapshot(snapshots / "scans.snapshot")
    ok(paused.call("fleet/load_snapshot", name="scans"))
    fixed = first(paused, TFMessage, "/tf_static", qos.LATCHED, lambda each: "own_scanner/rear_left" in tree(each))
    frames = tree(fixed, first(paused, TFMessage, "/tf"))
    assert planar(located(frames, "own_scanner/laser")) == pytest.approx(
        (1 + 0.2 * math.cos(0.7), 2 + 0.2 * math.sin(0.7), 0.28, 0.7)
    )

    paused.call("fleet/resume")
    for topic, beams, reach, error in (("scan", 360, 20, 0.1), ("scan_rear_left", 91, 6, 1e-4)):
        scan = first(paused, LaserScan, f"own_scanner/{topic}", qos_profile_sensor_data)
        pose, ranges = located(frames, scan.header.frame_id), np.array(scan.ranges)
        angles = scan.angle_min + scan.angle_increment * np.arange(beams)
        assert (len(ranges), scan.range_max, scan.angle_max) == (beams, reach, pytest.approx(angles[-1]))
        true = (5 - pose.position[0]) / np.cos(pose.yaw + angles)
        true[(true < 0) | (true > reach)] = np.inf
        assert 0.2 < np.isfinite(true).mean() < 0.8
        np.testing.assert_allclose(ranges, true, rtol=0, atol=error)


def test_the_topic_comes_and_goes_with_a_robot_that_has_endpoints_and_a_lidar(paused):
    others = fresh_robot(paused, "lidar_robot", prefix="plain"), fresh_robot(paused, pose=at(3))
    robot = fresh_robot(paused, "lidar_robot", at(6))
    paused.wait_for(lambda: paused.node.count_publishers(f"/{robot}/scan"))
    assert [paused.node.count_publishers(f"/{other}/scan") for other in others] == [0, 0]
    # Although time stands still.
    assert min(first(paused, LaserScan, f"{robot}/scan").ranges) == pytest.approx(2.94, abs=0.1)
    ok(paused.call("fleet/remove", names=[robot]))
    paused.wait_for(lambda: not paused.node.count_publishers(f"/{robot}/scan"))


def test_scans_are_computed_only_while_subscribed_at_their_rate_in_simulation_time(monkeypatch):
    computed, scan = [], SimObject.scan
    monkeypatch.setattr(SimObject, "scan", lambda robot, name: computed.append(name) or scan(robot, name))
    with embedded(start_paused=True, timestep=0.05, namespaced_tf=True) as fleet:

        def step(count):
            taken = []
            fleet.context.pacer.request_steps(count, taken.append)
            run_until(fleet, lambda: taken)

        add_wall(fleet.sim)
        (robot,) = fleet.sim.spawn("cube", [Pose()], names=["amr"], max_accel=1e6)
        step(1)
        robot.add_lidar(Lidar("eye", beams=1, angle_min=0, rate=8))
        run_until(fleet, lambda: fleet.node.count_publishers("/amr/scan"))
        step(19)
        assert computed == []

        heard = []
        subscription = fleet.node.create_subscription(LaserScan, "amr/scan", heard.append, 100)
        run_until(fleet, lambda: heard)
        robot.set_velocity((1, 0, 0), timeout=None)
        step(20)
        run_until(fleet, lambda: len(heard) == len(computed))
        # The first step at or after each eighth of a second.
        ticks = [20, 23, 25, 28, 30, 33, 35, 38, 40]
        assert [nanoseconds(each.header.stamp) for each in heard] == [tick * 50_000_000 for tick in ticks]
        assert [each.ranges[0] for each in heard] == pytest.approx([6 - tick / 20 for tick in ticks], abs=1e-3)
        assert {(each.header.frame_id, each.scan_time) for each in heard} == {("eye", 0.125)}

        fleet.node.destroy_subscription(subscription)
        run_until(fleet, lambda: not fleet.node.count_subscribers("/amr/scan"))
        step(20)
        assert len(computed) == len(ticks)


def test_tf_has_the_stamp_of_each_scan_whatever_its_rate_and_a_jump_in_a_pause_is_scanned():
    with embedded(start_paused=True, timestep=0.05, namespaced_tf=True, tf_rate=0.001) as fleet:
        add_wall(fleet.sim)
        (robot,) = fleet.sim.spawn("cube", [Pose()], names=["amr"])
        robot.add_lidar(Lidar(beams=1, angle_min=0, rate=5))
        scans, shared, own = [], [], []
        fleet.node.create_subscription(TFMessage, "/tf", shared.append, 100)
        fleet.node.create_subscription(TFMessage, "amr/tf", own.append, 100)
        fleet.node.create_subscription(LaserScan, "amr/scan", scans.append, 100)
        run_until(fleet, lambda: scans and fleet.node.count_subscribers("/amr/tf"))
        start = fleet.sim.snapshot()

        fleet.context.pacer.request_steps(13, lambda taken: None)
        for heard in (shared, own):
            run_until(fleet, lambda heard=heard: heard and nanoseconds(heard[-1].transforms[0].header.stamp) > 6e8)
            stamps = {nanoseconds(each.transforms[0].header.stamp) for each in heard}
            # The rate lets a topic's first message through, whenever that is.
            assert stamps - {0, 5e7} == {2e8, 4e8, 6e8, 6.5e8}

        def sees(metres):
            run_until(fleet, lambda: scans[-1].ranges[0] == pytest.approx(metres))

        robot.set_pose(Pose((1, 0, 0)))
        sees(4)
        box = fleet.sim.add_object("box", Pose((3.5, 0, 0)), size=1.0)
        sees(2)
        box.remove()
        sees(4)
        fleet.sim.restore(start)
        sees(5)
