"""``fleet/map``"""

import numpy as np
from embedded_node import embedded, run_until
from nav_msgs.msg import OccupancyGrid
from ros_support import at, ok

from pybullet_fleet_core import Pose
from pybullet_fleet_core.maps import OccupancyMap
from pybullet_fleet_ros import qos
from pybullet_fleet_ros.harness.running import running_node

WORLD = """<sdf version="1.8"><world name="w">{}</world></sdf>"""
BLOCK = """<model name="{}"><static>1</static><pose>{} 0 0.5 0 0 0</pose><link name="l"><collision name="c">
<geometry><box><size>1 2 1</size></box></geometry></collision></link></model>"""


def occupied(message):
    """The least and the most x and y of the occupied cells' centres, and their number."""
    info = message.info
    rows, columns = np.nonzero(np.reshape(message.data, (info.height, info.width)) == 100)
    points = (np.column_stack([columns, rows]) + 0.5) * info.resolution
    points += info.origin.position.x, info.origin.position.y
    return *np.round([*points.min(axis=0), *points.max(axis=0)], 3).tolist(), len(points)


def test_the_map_follows_the_scenery_and_its_parameters_but_not_the_robots(tmp_path):
    (tmp_path / "w.world").write_text(WORLD.format(BLOCK.format("west", 0) + BLOCK.format("east", 4)))
    options = {"world": tmp_path / "w.world", "world_frame": "site", "map_resolution": 0.1, "small_fleet": 0}
    with running_node(start_paused=True, **options) as client:
        maps = client.listen(OccupancyGrid, "fleet/map", qos.LATCHED)
        client.wait_for(lambda: maps)
        assert (maps[0].header.frame_id, maps[0].info.origin.orientation.w) == ("site", 1)
        both = (-0.45, -0.95, 4.45, 0.95, 400)
        assert occupied(maps[0]) == both

        ok(client.call("fleet/spawn", model="diff_robot", poses=[at(2)]))
        ok(client.call("fleet/remove", names=["east"]))
        client.wait_for(lambda: occupied(maps[-1]) != both)
        assert {occupied(each) for each in maps} == {both, (-0.45, -0.95, 0.45, 0.95, 200)}

        assert "no level called 'attic'" in client.set_parameter("map_level", "attic").reason
        assert "map_resolution must be above 0" in client.set_parameter("map_resolution", 0).reason
        client.set_parameter("map_min_height", 2)
        client.wait_for(lambda: "There is no new map" in client.server.output)
        client.set_parameter("map_resolution", 0.5)
        client.set_parameter("map_min_height", 0.1)
        client.wait_for(lambda: maps[-1].info.resolution == 0.5)
        assert occupied(maps[-1]) == (-0.25, -0.75, 0.25, 0.75, 8)
        assert "Traceback" not in client.server.output


def test_moved_scenery_gives_a_new_map_also_in_a_playback_and_a_restore_of_the_same_gives_none(tmp_path, monkeypatch):
    made, of = [], OccupancyMap.of
    monkeypatch.setattr(OccupancyMap, "of", lambda *given, **named: made.append(1) or of(*given, **named))
    options = {"start_paused": True, "map_resolution": 0.5}
    here, there = (-0.25, -0.25, 0.25, 0.25, 4), (2.75, -0.25, 3.25, 0.25, 4)

    def listen(fleet):
        maps = []
        fleet.node.create_subscription(OccupancyGrid, "fleet/map", maps.append, 10)
        run_until(fleet, lambda: maps)
        return maps

    with embedded(record=str(tmp_path / "run.mcap"), **options) as fleet:
        fleet.sim.add_object("box", Pose((0, 0, 0.5)), size=1.0, name="block", collision_mode="static")
        fleet.sim.step(4)
        maps = listen(fleet)
        fleet.sim.restore(fleet.sim.snapshot())
        run_until(fleet, lambda: len(made) == 2)
        fleet.sim.step(4)
        fleet.sim["block"].set_pose(Pose((3, 0, 0.5)))
        fleet.sim.step(4)
        run_until(fleet, lambda: occupied(maps[-1]) == there)
        assert [occupied(each) for each in maps] == [here, there]

    with embedded(replay=str(tmp_path / "run.mcap"), replay_start=0.35, real_time_factor=0, **options) as fleet:
        maps = listen(fleet)
        assert occupied(maps[0]) == here
        fleet.context.pacer.paused = False
        run_until(fleet, lambda: occupied(maps[-1]) == there)
