"""The markers of a node in the test's own process, where objects can be moved by hand and its work can be seen."""

import cProfile
import pstats
from types import SimpleNamespace

from marker_viewer import Viewer
from test_embedding import embedded, run_until

from pybullet_fleet_core import Pose
from pybullet_fleet_ros import qos


def scene_work(fleet, box):
    """The functions of the scene's modules that run while `box` keeps moving."""
    with cProfile.Profile() as profile:
        for step in range(20):
            box.set_pose(Pose((step, 0, 0)))
            end = fleet.sim.tick + 2
            run_until(fleet, lambda end=end: fleet.sim.tick >= end)
    return {function for file, _, function in pstats.Stats(profile).stats if "pybullet_fleet_ros/scene/" in file}


def test_what_is_moved_by_hand_is_followed_but_only_while_somebody_watches():
    with embedded(real_time_factor=20, marker_rate=0, tf_rate=0) as fleet:
        wall = fleet.sim.add_object("box", Pose((0, 9, 0)))
        box, other = (fleet.sim.add_object("box", Pose((0, y, 0)), collision_mode="3d") for y in (0, 3))
        assert scene_work(fleet, box) == set()

        viewer = Viewer(SimpleNamespace(node=fleet.node), "fleet/markers", qos.LATCHED)
        run_until(fleet, lambda: viewer.namespaces_showing(box))
        # The node rests after a picture for as long as that was slow, so it is not known when it notices the move.
        box.set_pose(Pose((-1, 0, 0)))
        run_until(fleet, lambda: viewer.namespaces_showing(box) and viewer.markers["objects", 1].frame_locked)
        assert "message" in scene_work(fleet, box)
        sent = len(viewer.messages)
        other.set_pose(Pose.from_xyz(1, 2, 3, yaw=1.0))
        run_until(fleet, lambda: viewer.namespaces_showing(other))
        assert len(viewer.messages) == sent
        wall.set_pose(Pose((5, 9, 0)))
        run_until(fleet, lambda: viewer.namespaces_showing(wall) == {"building"})

        fleet.node.destroy_subscription(viewer.subscription)
        run_until(fleet, lambda: not fleet.node.count_subscribers("fleet/markers"))
        scene_work(fleet, box)
        assert scene_work(fleet, box) == set()


def test_in_a_crowd_of_racks_each_is_one_marker_and_one_that_is_removed_is_out_of_sight_at_once():
    with embedded(real_time_factor=20, tf_rate=0) as fleet:
        racks = fleet.sim.add_objects("rack", [Pose((2 * (index % 40), 2 * (index // 40), 0)) for index in range(1001)])
        viewer = Viewer(SimpleNamespace(node=fleet.node), "fleet/markers", qos.LATCHED)
        run_until(fleet, lambda: viewer.markers)
        assert len(viewer.markers) == len(racks)

        def height(rack):
            frame = viewer.frames.get(f"fleet/{rack.name}")
            return frame and frame.transform.translation.z

        racks[700].set_pose(Pose((0, -5, 1)))
        run_until(fleet, lambda: height(racks[700]) == 1 and len(viewer.messages) == 2)
        # No further picture is due for a long time.
        fleet.context.parameters.marker_rate = 1e-6
        racks[699].remove()
        racks[701].set_pose(Pose((0, -9, 2)))
        run_until(fleet, lambda: height(racks[701]) == 2)
        assert (height(racks[699]), height(racks[700]), len(viewer.messages)) == (-1e4, 1, 2)
