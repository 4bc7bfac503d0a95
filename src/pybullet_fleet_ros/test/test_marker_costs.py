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
        assert "message" in scene_work(fleet, box)
        run_until(fleet, lambda: viewer.namespaces_showing(box) and viewer.markers["objects", 1].frame_locked)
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
