"""Joint states, collisions, markers and diagnostics, for a world of the test's own."""

import pytest
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from ros_support import at, attached, box_urdf, first, ok, result, spawn, xyz
from sensor_msgs.msg import JointState
from visualization_msgs.msg import Marker, MarkerArray

from pybullet_fleet_core import Pose, Simulation
from pybullet_fleet_msgs.msg import Collision, Collisions, ErrorCode, FleetPoses
from pybullet_fleet_ros import qos
from pybullet_fleet_ros.harness.running import running_node

WORLD = """<sdf version="1.7"><world name="w">
<include><uri>model://ground_plane</uri></include>
<include><uri>model://NoSuchChair</uri><static>true</static></include>
<model name="pillar"><static>true</static><pose>5 0 1 0 0 0</pose><link name="l"><collision name="c">
<geometry><box><size>1 2 3</size></box></geometry></collision></link></model>
</world></sdf>"""


@pytest.fixture(scope="module")
def hall(tmp_path_factory):
    world = tmp_path_factory.mktemp("hall") / "hall.world"
    world.write_text(WORLD)
    with running_node(world=world, collision_response="report", real_time_factor=20, small_fleet=0) as client:
        yield client


def load(client, snapshots, sim):
    sim.save_snapshot(snapshots / "scene.snapshot")
    ok(client.call("fleet/load_snapshot", name="scene"))


def scene(client, where):
    markers = first(client, MarkerArray, "fleet/markers", qos.LATCHED, lambda array: where(array.markers[1:])).markers
    assert markers[0].action == Marker.DELETEALL
    assert len({(marker.ns, marker.id) for marker in markers}) == len(markers)
    return markers[1:]


def test_joint_states_name_and_follow_every_movable_joint(paused, snapshots):
    sim, arm = Simulation(), box_urdf(extra=attached("arm", 1, "continuous"))
    sim.spawn("cube", [Pose()])
    left, right = sim.spawn(arm, [Pose((0, 5, 0)), Pose((0, 9, 0))], names=["left-1", "right"])
    left.set_joint_positions({"arm_joint": 0.5})
    right.set_joint_targets({"arm_joint": -1.0})
    load(paused, snapshots, sim)
    message = first(paused, JointState, "fleet/joint_states")
    assert (message.name, list(message.position)) == (["left_1/arm_joint", "right/arm_joint"], [0.5, 0.0])
    paused.call("fleet/resume")
    first(paused, JointState, "fleet/joint_states", where=lambda message: list(message.position) == [0.5, -1.0])


def test_a_rate_of_zero_publishes_every_step(paused):
    poses = paused.listen(FleetPoses, "fleet/poses", 1000)
    paused.wait_for(lambda: poses)
    assert paused.set_parameter("pose_rate", 0).successful
    paused.call("fleet/resume")
    paused.wait_for(lambda: len(poses) > 30)
    paused.set_parameter("pose_rate", 50)
    times = sorted(
        {message.header.stamp.sec * 20 + message.header.stamp.nanosec // 50_000_000 for message in poses[:30]}
    )
    assert times == list(range(times[0], times[-1] + 1))


def test_collisions_begin_and_end_once_and_are_drawn(hall):
    ok(hall.call("fleet/spawn", model="cube", names=["a"], poses=[at(0, 0, 1)]))
    reports, pair = hall.listen(Collisions, "fleet/collisions"), [Collision(first="a", second="pillar")]
    markers = hall.listen(MarkerArray, "fleet/collision_markers")
    hall.wait_for(lambda: reports)

    ok(result(hall, hall.send(robot="a", path=[at(4.5, 0, 1)])))
    hall.wait_for(lambda: markers and [xyz(point) for point in markers[-1].markers[0].points] == [(4.5, 0, 1)])
    assert first(hall, Collisions, "fleet/collisions").touching == pair
    ok(result(hall, hall.send(robot="a", path=[at(0, 0, 1)])))
    hall.wait_for(lambda: reports[-1].ended and markers[-1].markers[0].action == Marker.DELETE)
    changes = [(each.began, each.touching, each.ended) for each in reports if each.began or each.ended]
    assert changes == [(pair, pair, []), ([], [], pair)]
    ok(hall.call("fleet/remove", names=["a"]))


def test_scenery_takes_no_goals(hall):
    assert result(hall, hall.send(robot="pillar", path=[at(1)])).error_code == ErrorCode.UNSUPPORTED


def test_markers_show_the_building_in_place_and_robots_on_their_frames(hall):
    spawn(hall, "my robot")
    pillar, robot = scene(hall, lambda markers: len(markers) == 2)
    assert (pillar.ns, pillar.header.frame_id, pillar.type) == ("building", "map", Marker.CUBE)
    assert (xyz(pillar.pose.position), xyz(pillar.scale)) == ((5, 0, 1), (1, 2, 3))
    assert (robot.ns, robot.header.frame_id, robot.frame_locked) == ("robots", "my_robot/base_link", True)
    ok(hall.call("fleet/remove", names=["my robot"]))
    assert scene(hall, lambda markers: len(markers) == 1) == [pillar]
    assert first(hall, MarkerArray, "fleet/markers", 1).markers[1:] == [pillar], "a volatile subscriber gets it too"


def test_markers_draw_every_kind_of_shape_and_follow_a_restore(paused, snapshots, tmp_path):
    (tmp_path / "wall.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 0 2\nf 1 2 3\n")
    sim = Simulation()
    wall = sim.add_object(tmp_path / "wall.obj", color=(1, 0, 0, 1))
    for kind, size in (("sphere", 1), ("ellipsoid", (1, 2, 3)), ("cylinder", (1, 1, 2)), ("capsule", (1, 1, 3))):
        sim.add_object(kind, size=size, collision_mode="3d")
    load(paused, snapshots, sim)
    mesh, *others = scene(paused, lambda markers: len(markers) == 7)
    assert (mesh.type, mesh.color.r, mesh.color.g) == (Marker.TRIANGLE_LIST, 1, 0)
    assert sorted(map(xyz, mesh.points)) == [(0, 0, 0), (0, 0, 2), (1, 0, 0)]
    assert [(each.type, each.pose.position.z, xyz(each.scale)) for each in others] == [
        (Marker.SPHERE, 0, (1, 1, 1)),
        (Marker.SPHERE, 0, (1, 2, 3)),
        (Marker.CYLINDER, 0, (1, 1, 2)),
        (Marker.SPHERE, -1, (1, 1, 1)),
        (Marker.SPHERE, 1, (1, 1, 1)),
        (Marker.CYLINDER, 0, (1, 1, 2)),
    ]
    wall.set_pose(Pose((7, 0, 0)))
    load(paused, snapshots, sim)
    scene(paused, lambda markers: markers and markers[0].pose.position.x == 7)


def test_robots_of_a_large_fleet_are_drawn_as_their_largest_shape(paused):
    spawn(paused, *(f"r{index}" for index in range(201)), model="diff_robot")
    markers = scene(paused, lambda markers: len(markers) > 200)
    assert [marker.header.frame_id for marker in markers] == [f"r{index}/base_link" for index in range(201)]
    assert {marker.type for marker in markers} == {Marker.CUBE}


def test_missing_models_are_in_the_log_and_the_diagnostics(hall):
    simulation, world = first(hall, DiagnosticArray, "/diagnostics").status
    assert (simulation.name, world.name) == ("fleet_node: simulation", "fleet_node: world")
    assert world.level == DiagnosticStatus.WARN
    assert {pair.key: pair.value for pair in world.values}["missing_models"] == "model://NoSuchChair"
    assert any("[WARN]" in line and "NoSuchChair" in line for line in hall.server.output.splitlines())
