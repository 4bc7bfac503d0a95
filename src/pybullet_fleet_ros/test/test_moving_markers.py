"""Markers follow what moves, and are filed by floor.

Each test sets something going in a simulation of its own and gives the node a snapshot of that. The node must then come
to show what that simulation comes to.
"""

import warnings

import pytest
from marker_viewer import Viewer
from ros_support import box_urdf, ok, shared, spawn
from visualization_msgs.msg import Marker

from pybullet_fleet_core import FleetWarning, MoveAction, Pose, SimObject, Simulation
from pybullet_fleet_core.site import DoorState, Waypoint
from pybullet_fleet_ros import qos

ARM = """<link name="arm">
<collision><origin xyz="1 0 0"/><geometry><box size="0.5 0.1 0.1"/></geometry></collision></link>
<joint name="swing" type="revolute"><parent link="base_link"/><child link="arm"/>
<origin xyz="0 0 1"/><axis xyz="0 0 1"/><limit lower="-2" upper="2" velocity="0.5" effort="1"/></joint>"""


def site(name):
    sim = Simulation(timestep=0.05)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FleetWarning)
        SimObject.from_sdf(shared(f"rmf/worlds/{name}/{name}.world"), sim, [shared("rmf/models")])
    sim.step()
    return sim


@pytest.fixture
def watch(paused, snapshots):
    """Loads a simulation into the paused node, and gives a viewer that has a first picture of it."""

    def viewer_of(sim, topic):
        sim.save_snapshot(snapshots / "moving.snapshot")
        ok(paused.call("fleet/load_snapshot", name="moving"))
        # Volatile, so that the kept message of another test is not taken for this one's.
        viewer = Viewer(paused, topic, 1 if topic == "fleet/markers" else qos.STATE)
        paused.wait_for(lambda: viewer.markers and all(map(viewer.place, viewer.markers.values())))
        return viewer

    return viewer_of


def shows(client, viewer, item, namespace):
    client.wait_for(lambda: viewer.namespaces_showing(item) == {namespace})


def test_a_door_and_cargo_move_while_the_building_is_not_sent_again(paused, watch):
    sim = site("office")
    robot, door, coke = sim.site.slotcars["tinyRobot1"], sim.site.doors["main_door"], sim["Coke"]
    assert sim.site.dispensers["coke_dispenser"].request("job", [robot.body])
    x, y, _ = robot.body.pose.position
    robot.request_path("1", [Waypoint(x, y), Waypoint(x, y - 1.0)])
    door.open()
    viewer = watch(sim, "fleet/markers")
    assert {marker.ns for marker in viewer.markers.values()} == {"building", "objects", "robots"}
    assert {marker.header.frame_id for marker in viewer.markers.values() if marker.ns == "building"} == {"map"}
    shows(paused, viewer, door.body, "objects")

    sim.step(1200)
    assert (door.state, robot.finished) == (DoorState.OPEN, True)
    assert coke.pose.position[:2] == pytest.approx((x, y - 1.0), abs=0.05)
    assert not viewer.namespaces_showing(door.body)
    paused.call("fleet/resume")
    shows(paused, viewer, door.body, "objects")
    shows(paused, viewer, coke, "objects")
    # The first message may have been the answer to the snapshot, and a second one that to the subscription.
    assert len(viewer.messages) <= 2
    assert viewer.messages[0] == viewer.messages[-1]


def test_the_joints_of_a_robot_and_of_any_other_object_are_followed(paused, watch, tmp_path):
    (tmp_path / "gate.urdf").write_text(box_urdf("the gate", ARM))
    sim = Simulation(timestep=0.05)
    (gate,) = SimObject.from_sdf(tmp_path / "gate.urdf", sim)
    (robot,) = sim.spawn(box_urdf(extra=ARM), [Pose.from_xyz(5, 0, 0, yaw=1.0)], names=["r-1"])
    gate.set_joint_targets({"swing": 1.5})
    robot.set_joint_targets({"swing": -1.0})
    robot.add_action(MoveAction([Pose((7, 1, 0))]))
    viewer = watch(sim, "fleet/markers")
    assert {marker.header.frame_id for marker in viewer.markers.values()} == {"map", "r_1/base_link"}
    assert set(viewer.frames) == {"r_1/base_link"}

    sim.step(400)
    assert (gate.joint_positions, robot.joint_positions) == ({"swing": 1.5}, {"swing": -1.0})
    paused.call("fleet/resume")
    shows(paused, viewer, gate, "objects")
    shows(paused, viewer, robot, "robots")
    ok(paused.call("fleet/remove", names=[gate.name]))
    paused.wait_for(lambda: len(viewer.markers) == 2)


def test_each_floor_has_what_stands_on_it_and_a_rider_changes_floor_with_its_name(paused, watch):
    sim = site("hotel")
    lift, rider = sim.site.lifts["Lift1"], sim["tinyBot_1"]
    rider.set_pose(Pose(lift.body.pose.position))
    sim.step()
    assert lift.request("L3", "ride")
    viewer = watch(sim, "fleet/floor_markers")
    assert {marker.ns for marker in viewer.markers.values()} == {"L1", "L2", "L3", "lifts"}
    for level in ("L1", "L2", "L3"):
        for name in (f"hotel_{level}", f"{level}_door2", f"ShaftDoor_Lift2_{level}_lift2_door"):
            shows(paused, viewer, sim[name], level)
    robots, count = {robot.name: "L1" for robot in sim.robots}, len(viewer.markers)
    assert viewer.names().keys() == robots.keys()
    cabin = [marker for marker in viewer.markers.values() if marker.header.frame_id.startswith("fleet/Lift1/")]
    assert max(marker.color.a for marker in cabin) < 0.5, "the rider can be seen"

    sim.step(1200)
    assert rider.pose.position[2] == pytest.approx(16.0, abs=0.01)
    # Slowly, so that the ride spans several messages.
    assert paused.set_parameter("real_time_factor", 5).successful
    paused.call("fleet/resume")
    paused.wait_for(lambda: viewer.names()["tinyBot_1"] == "lifts")
    assert paused.set_parameter("real_time_factor", 20).successful
    shows(paused, viewer, lift.body, "lifts")
    shows(paused, viewer, rider, "L3")
    assert (viewer.names(), len(viewer.markers)) == ({**robots, "tinyBot_1": "L3"}, count)


def test_a_read_only_robot_moves_with_its_name_above_it(paused, watch):
    sim = site("airport_terminal")
    caddy = sim.site.readonly_robots["caddy"]
    start = caddy.body.pose
    caddy.set_velocity(0.5, 0.2, timeout=2.0)
    viewer = watch(sim, "fleet/floor_markers")
    assert viewer.names() == dict.fromkeys(["caddy", *(robot.name for robot in sim.robots)], "L1")
    (name,) = (marker for marker in viewer.markers.values() if marker.text == "caddy")

    sim.step(400)
    end = caddy.body.pose.position
    assert end != pytest.approx(start.position, abs=0.3)
    paused.call("fleet/resume")
    paused.wait_for(lambda: viewer.place(name).position[:2] == pytest.approx(end[:2], abs=1e-4))
    assert viewer.place(name).position[2] > max((caddy.body.pose * each.pose).position[2] for each in caddy.body.shapes)


def test_a_floor_that_the_viewer_has_dropped_comes_back_by_itself(paused, watch):
    sim = Simulation()
    sim.site.add_level("ground", 0.0)
    sim.site.add_level("attic", 3.0)
    heights = {-2.0: "ground", 2.0: "ground", 2.9: "attic", 30.0: "attic"}
    boxes = {sim.add_object("box", Pose((0, 0, z))): level for z, level in heights.items()}
    viewer = watch(sim, "fleet/floor_markers")
    for _ in range(2):
        viewer.markers.clear()
        for box, level in boxes.items():
            shows(paused, viewer, box, level)


def test_a_world_without_levels_has_one_namespace_and_a_large_fleet_no_names(paused):
    spawn(paused, "my robot")
    viewer = Viewer(paused, "fleet/floor_markers", qos.STATE)
    paused.wait_for(lambda: viewer.names() == {"my robot": "world"})
    spawn(paused, *(f"r{index}" for index in range(200)))
    paused.wait_for(lambda: len(viewer.markers) > 200)
    assert [marker.type for marker in viewer.markers.values()] == [Marker.CUBE] * 201
