"""Lidars in model files, scenarios, snapshots and recordings."""

import math

import numpy as np
import pytest
from full_scene import drive, full_scene
from lidar_scenes import watcher
from scenario_files import COURIERS, YARD, start
from scenes import ARM, at, forged

from pybullet_fleet_core import FleetError, FleetWarning, SimObject, Simulation, snapshots
from pybullet_fleet_core._state.packing import unpack
from pybullet_fleet_core.errors import SnapshotError
from pybullet_fleet_core.sensors import Lidar

_BODY = "<collision name='c'><geometry><box><size>0.2 0.2 0.2</size></box></geometry></collision>"


def sensor(name="laser", kind="gpu_lidar", tag="lidar", pose="", fan="<samples>3</samples>", scan="", rest=""):
    angles = "<min_angle>-1.5</min_angle><max_angle>1.5</max_angle>"
    return f"""<sensor name="{name}" type="{kind}">{pose}<update_rate>5</update_rate><topic>scan</topic>
        <{tag}><scan><horizontal>{fan}{angles}</horizontal>{scan}</scan>
        <range><min>0.1</min><max>12</max><resolution>0.01</resolution></range>{rest}</{tag}></sensor>"""


def model(inside, beside=""):
    return f"<sdf version='1.9'><model name='m'><link name='base'>{_BODY}{inside}</link>{beside}</model></sdf>"


def spawned(text):
    sim = Simulation()
    sim.add_object("box", at(0, 5.5, 0), size=(50, 1, 50))
    return sim.spawn(text, [at(0, 0, 0)])[0]


@pytest.mark.parametrize(
    ("kind", "tag"),
    [("lidar", "lidar"), ("gpu_lidar", "lidar"), ("gpu_lidar", "ray"), ("ray", "ray"), ("gpu_ray", "ray")],
)
def test_each_of_sdf_s_spellings_gives_a_lidar(kind, tag):
    noise = "<noise><type>Gaussian</type><mean>0.01</mean><stddev>0.02</stddev></noise>"
    fan = "<samples>100</samples><resolution>2</resolution>"
    robot = spawned(model(sensor(kind=kind, tag=tag, pose="<pose>1 2 3 0 0 0</pose>", fan=fan, rest=noise)))
    limits = {"angle_min": -1.5, "angle_max": 1.5, "range_min": 0.1, "range_max": 12}
    expected = Lidar("laser", link="base", pose=at(1, 2, 3), beams=200, rate=5, noise=0.02, bias=0.01, **limits)
    assert robot.lidars == {"laser": expected}


def test_poses_follow_frames_and_nested_models_and_a_shared_name_gets_its_link_s():
    head = f"<model name='head'><pose degrees='true'>0 1 0 0 0 90</pose><link name='l'>{sensor()}</link></model>"
    mast = f"<link name='mast'><pose>3 -2 0 0 0 2</pose>{sensor('top', pose='<pose relative_to=%r/>' % 'f')}</link>"  # noqa: UP031
    frame = "<frame name='f'><pose degrees='true'>0 3 0 0 0 90</pose></frame>"
    robot = spawned(model(sensor(), head + mast + frame))
    middles = {name: robot.scan(name)[1] for name in robot.lidars}
    assert middles == pytest.approx({"base::laser": math.inf, "top": 2, "head::l::laser": 4})


def test_a_urdf_s_gazebo_element_gives_a_lidar_on_its_link():
    extension = f"<gazebo reference='fore'>{sensor(kind='ray', tag='ray', pose='<pose>0.5 0 0 0 0 0</pose>')}</gazebo>"
    arm = spawned(ARM.replace("</robot>", extension + "</robot>"))
    arm.set_joint_positions({"shoulder": math.pi / 2})
    assert arm.scan()[1] == pytest.approx(3.5)


_LAYERS = "<vertical><samples>16</samples><min_angle>-0.2</min_angle><max_angle>0.2</max_angle></vertical>"


@pytest.mark.parametrize(
    ("text", "words", "count"),
    [
        (model(sensor(scan=_LAYERS)), "scans only its own x-y plane", 1),
        (model(sensor(rest="<noise><type>custom</type></noise>")), "noise of the type 'custom' is ignored", 1),
        (model(sensor(rest="<noise><stdev>0.1</stdev></noise>")), "<stddev> may be meant", 1),
        (model(sensor().replace("min>", "minn>")), "<min> may be meant", 1),
        (model(sensor(kind="gpu_laser")), "left out.*type must be one of.*'gpu_laser'", 0),
        (model(sensor() + sensor()), "another of that name", 1),
        (model(sensor(fan="<samples>0</samples>")), "left out.*beams must be", 0),
        (model(sensor(fan="<samples>${n}</samples>")), "left out.*must be a number", 0),
        (model(sensor(pose="<pose relative_to='nowhere'/>")), "left out.*nowhere", 0),
        (model("<sensor name='laser' type='ray'/>"), "left out.*is missing", 0),
        (ARM.replace("</robot>", f"<gazebo reference='nose'>{sensor()}</gazebo></robot>"), "refers to no link", 0),
    ],
    ids=range(11),
)
def test_a_lidar_that_cannot_be_taken_as_written_gives_a_warning_and_the_model_loads(text, words, count):
    with pytest.warns(FleetWarning, match=words):
        assert len(spawned(text).lidars) == count


def test_other_sensors_leave_a_model_as_it_is():
    sims = Simulation(), Simulation()
    for sim, inside in zip(sims, ("", "<sensor name='imu' type='imu'/><sensor name='c' type='camera'/>"), strict=True):
        sim.spawn(model(inside), [at(0, 0)])
    assert sims[0].state_hash() == sims[1].state_hash()
    assert b"lidars" not in sims[1].snapshot()


def test_a_world_s_slotcar_and_a_post_have_the_lidars_of_their_models(tmp_path):
    link = f"<link name='l'>{_BODY}{sensor()}</link>"
    (tmp_path / "w.world").write_text(f"""<sdf version="1.9"><world name="w">
        <model name="car">{link}<plugin name="slotcar" filename="libslotcar.so"/></model>
        <model name="post"><static>true</static><pose degrees="true">3 0 0 0 0 180</pose>{link}</model>
        </world></sdf>""")
    sim = Simulation()
    objects = SimObject.from_sdf(tmp_path / "w.world", sim)
    assert (list(sim.site.slotcars), sim.group(objects).scan()[:, 1]) == (["car"], pytest.approx([2.9, 2.9]))


def test_a_scenario_gives_a_fleet_lidars_and_blames_a_wrong_one_on_its_line(tmp_path):
    front = {"name": "front", "position": [0.25, 0, 0.5], "rpy": [0, 0, 1], "beams": 90, "noise": 0.01}
    sim, _ = start(tmp_path, YARD, fleets=[{**COURIERS, "lidars": [front, {"position": [0, 0, 1]}]}])
    for robot in sim.robots:
        first, second = robot.lidars.values()
        assert (first.name, first.beams, first.noise, second) == ("front", 90, 0.01, Lidar(pose=at(0, 0, 1)))
        assert (*first.pose.position, first.pose.yaw) == pytest.approx((0.25, 0, 0.5, 1))
    for wrong, cause in (({"link": "mast"}, "no link called 'mast'"), ({"range_min": 40}, "range_max must be")):
        with pytest.raises(FleetError, match=rf"scenario.yaml:\d+.*{cause}"):
            start(tmp_path, YARD, fleets=[{**COURIERS, "lidars": [{**front, **wrong}]}])


def test_scanning_changes_no_run():
    watched, alone = full_scene(), full_scene()
    for sim in (watched, alone):
        sim["cart"].add_lidar(Lidar(pose=at(0, 0, 0.2), noise=0.1))
    watched.on_step(lambda sim: sim["cart"].scan())
    watched.on_event("spawned", lambda event: watched["remote"].scan())
    watched["cart"].scan()
    for sim in (watched, alone):
        drive(sim, 80)
    assert watched.state_hash() == alone.state_hash()
    np.testing.assert_array_equal(watched["cart"].scan(), alone["cart"].scan())


def moving_scene(sim):
    sim.site.add_door("door", at(0, 2, 0), width=2).open()
    robot = watcher(sim, beams=60, noise=0.01)
    robot.set_velocity((0.1, 0, 0), 0.2, timeout=None)
    (other,) = sim.spawn(model(sensor(fan="<samples>60</samples>")), [at(-2, 0, 1)], names=["other"])
    return sim.group([robot, other])


def test_a_snapshot_and_a_delta_bring_back_the_lidars_and_their_noise():
    sim = Simulation(seed=7)
    base = sim.snapshot()
    group = moving_scene(sim)
    sim.step(10)
    copy = Simulation.from_snapshot(snapshots.apply_delta(base, sim.snapshot(base=base)))
    for _ in range(2):
        assert copy.state_hash() == sim.state_hash()
        np.testing.assert_array_equal(copy.group(group.names).scan(), group.scan())
        copy.step(5)
        sim.step(5)
    saved = sim.snapshot()
    sim["other"].add_lidar(Lidar())
    assert sim.state_hash() != copy.state_hash()
    sim.restore(saved)
    assert list(sim["other"].lidars) == ["laser"]


@pytest.mark.parametrize(("field", "value"), [("beams", -1), ("link", "mast"), ("pose", None), ("record", "Pose")])
def test_a_snapshot_with_a_wrong_lidar_is_refused(field, value):
    watcher(sim := Simulation())
    content = unpack((data := sim.snapshot())[12:-32])
    content["state"]["lidars"][0][0][0][field] = value
    with pytest.raises(SnapshotError):
        Simulation.from_snapshot(forged(data, content))


def test_a_replay_and_a_playback_scan_as_the_run_did(tmp_path):
    pytest.importorskip("mcap")
    from pybullet_fleet_core.recording import Recorder, Recording

    sim, scans = Simulation(seed=3), {}
    with Recorder(sim, tmp_path / "run.mcap", rate=10):
        group = moving_scene(sim)
        sim.step(3)
        sim["other"].add_lidar(Lidar("late", beams=60, noise=0.02))
        for _ in range(20):
            sim.step()
            scans[sim.tick] = [*group.scan(), sim["other"].scan("late")]
    with Recording(tmp_path / "run.mcap") as recording:
        assert recording.verify().difference is None
        np.testing.assert_array_equal(recording.simulation(1.5)["other"].scan("late"), scans[15][2])
        playback = recording.playback(0.2)
        playback.step()
        for _ in scans:
            playback.step()
            shown = [*playback.group(group.names).scan(), playback["other"].scan("late")]
            np.testing.assert_allclose(shown, scans[playback.tick], rtol=0, atol=1e-9)
