"""The Rerun viewer, by reading back the files that it writes. A script stands in for its window."""

import os
import signal
import subprocess
import sys
import time
from collections import defaultdict

import numpy as np
import pytest
from lane_scenes import put_fleet, send_to, two_floors
from scenes import ARM, at, go, random_scene, robot, wait, write_walls
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation
from site_scene import meddle, random_site
from test_manual import run_examples

from pybullet_fleet_core import FleetWarning, Simulation
from pybullet_fleet_core.errors import InvalidValueError, UnsupportedError
from pybullet_fleet_core.recording import Recorder, Recording
from pybullet_fleet_core.scenario import Scenario
from pybullet_fleet_core.viewer import Viewer

pytest.importorskip("mcap")
chunks = pytest.importorskip("rerun.chunk")
AT, FACING, CORNERS = "InstancePoses3D:translations", "InstancePoses3D:quaternions", "Mesh3D:vertex_positions"
POINTS, LINES = "Points3D:positions", "LineStrips3D:strips"


@pytest.fixture(autouse=True)
def no_screen(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    # This keeps Rerun's analytics off.
    monkeypatch.setenv("CI", "1")
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "RERUN"):
        monkeypatch.delenv(name, raising=False)


class Film:
    """An .rrd file, read by Rerun's rule: the latest value of each component counts, until a clear."""

    def __init__(self, path="v.rrd"):
        self.rows = defaultdict(list)
        for chunk in chunks.RrdReader(path).stream():
            if not chunk.is_static:
                batch = chunk.to_record_batch()
                times = batch.column("time").cast("int64").to_pylist()
                rows = batch.drop_columns("time").to_pylist()
                self.rows[chunk.entity_path] += [
                    (moment / 1e9, row.pop("rerun.controls.RowId"), row)
                    for moment, row in zip(times, rows, strict=True)
                ]
        for rows in self.rows.values():
            rows.sort(key=lambda row: row[:2])

    def at(self, time, part=""):
        shown = {}
        for path, rows in self.rows.items():
            values = {}
            for _, _, row in (row for row in rows if part in path and row[0] <= time + 1e-6):
                given = {key: value for key, value in row.items() if value is not None}
                values = {} if "Clear:is_recursive" in given else values | given
            if values:
                shown[path] = values
        return shown

    def all(self, time, part, component=AT):
        return [item for values in self.at(time, part).values() for item in values.get(component, [])]

    def vertices(self, time, part=""):
        """Of all meshes, in the world."""
        meshes = [values for values in self.at(time, part).values() if CORNERS in values]
        poses = ((each[CORNERS], *pose) for each in meshes for pose in zip(each[AT], each[FACING], strict=True))
        return np.vstack([Rotation.from_quat(turn).apply(corners) + place for corners, place, turn in poses])

    def times(self, part):
        return sorted({row[0] for path, rows in self.rows.items() if part in path for row in rows})

    def log(self):
        return [(moment, row["TextLog:text"][0]) for moment, _, row in self.rows["/events"]]


def assert_same_points(found, expected, tolerance=1e-3):
    assert cKDTree(found).query(expected)[0].max() < tolerance
    assert cKDTree(expected).query(found)[0].max() < tolerance


def box(size, centre=(0, 0, 0)):
    """The corners, and the middles of the top and the bottom."""
    signs = [(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)] + [(0, 0, -1), (0, 0, 1)]
    return np.multiply(signs, size) / 2 + centre


def test_a_moving_arm_is_drawn_where_its_links_are(backend):
    sim = Simulation(backend=backend)
    arm = robot(sim, "arm", at(1, 2, 0, 0.5), ARM)
    arm.set_joint_targets({"shoulder": 1.0, "elbow": -1.5})
    go(arm, at(4, 2, 0))
    expected = {}
    with Viewer(sim, file="v.rrd"):
        for _ in range(4):
            sim.step(7)
            joints, (x, y, _) = arm.joint_positions, arm.pose.position
            upper = Rotation.from_euler("z", 0.5 + joints["shoulder"])
            fore, bar = upper * Rotation.from_euler("z", joints["elbow"]), box((1, 0.1, 0.1), (0.5, 0, 0.5))
            base = Rotation.from_euler("z", 0.5).apply(box((0.2, 0.2, 0.4), (0, 0, 0.2)))
            points = np.vstack([base, upper.apply(bar), fore.apply(bar) + upper.apply((1, 0, 0))])
            expected[sim.time] = np.add(points, (x, y, 0))
    film = Film()
    for moment, points in expected.items():
        assert_same_points(film.vertices(moment), points)


def test_scenery_keeps_its_concave_mesh_and_its_true_size(tmp_path):
    sim = Simulation()
    sim.add_object(write_walls(tmp_path / "u.obj", (0, 0, 4, 0), (4, 0, 4, 3)), at(10, 0, 0))
    sizes = {"cylinder": (1, 1, 2), "capsule": (1, 1, 3), "ellipsoid": (1, 2, 0.5), "sphere": (2, 2, 2)}
    for shape, size in sizes.items():
        sim.add_object(shape, at(0, 0, 1), size=size)
    sim.add_object("box", at(0, 0, 5), size=(9, 9, 0.1))
    Viewer(sim, file="v.rrd").close()
    film = Film()
    for shape, size in sizes.items():
        assert np.ptp(film.vertices(0, f"/building/{shape}/"), axis=0) == pytest.approx(size)
    walls = film.vertices(0, "/building/u/")
    assert len(walls) == 12
    assert_same_points(walls, [(x, y, z) for x, y in [(10, 0), (14, 0), (14, 3)] for z in (0, 2)])
    assert film.all(0, "/overhead/") == [[0, 0, 5]]


def test_every_object_of_a_warehouse_is_shown_once_and_what_rests_is_not_sent_again():
    sim, expected = Scenario.load("warehouse", robots=20).build(), {}
    alone = sim.fork()
    with Viewer(sim, file="v.rrd", rate=2):
        for _ in range(6):
            sim.step(round(10 / sim.timestep))
            carried = [item for each in sim.robots for item in each.cargo]
            expected[sim.time] = [sim.group(some).positions for some in (sim.objects, sim.robots, carried)]
    alone.step(sim.tick)
    assert sim.state_hash() == alone.state_hash()
    film = Film()
    for moment, (everything, robots, cargo) in expected.items():
        drawn = [each for path, values in film.at(moment).items() if path.endswith("/base") for each in values[AT]]
        assert len(drawn) == len(everything)
        assert_same_points(drawn, everything)
        assert_same_points(film.all(moment, "/robots/rack_lifter/base"), robots)
        assert len(film.all(moment, "/cargo/")) == len(cargo)
    assert len(cargo) > 5
    assert len(film.rows) < 25
    assert film.times("/building/") == film.times("/lanes") == [0]
    assert film.times("/robots/") == pytest.approx(np.arange(121) / 2)
    assert len(film.times("/resting")) < 30


def test_objects_come_and_go_also_when_they_take_each_other_s_place():
    sim = Simulation()
    with Viewer(sim, file="v.rrd"):
        sim.step()
        first = sim.add_object("box", at(1, 0, 1), size=1)
        sim.step()
        first.remove()
        second = sim.add_object("box", at(1, 0, 1), size=2)
        sim.step()
        second.remove()
        sim.step()
        sim.add_object("box", at(5, 0, 1), size=1)
    film = Film()
    assert not film.at(0.1)
    assert_same_points(film.vertices(0.2), box(1, (1, 0, 1)))
    assert_same_points(film.vertices(0.3), box(2, (1, 0, 1)))
    assert_same_points(film.vertices(0.4), box(1, (5, 0, 1)))


def test_a_robot_and_its_route_change_levels_with_the_lift():
    sim, graph = two_floors()
    (rider,) = put_fleet(sim, graph, "a")
    with Viewer(sim, file="v.rrd", rate=1):
        (trip,) = send_to([rider], "C")
        wait(sim, lambda: trip.done)
    film = Film()
    assert [len(film.all(1, f"/levels/{level}/robots")) for level in ("L1", "L2")] == [1, 0]
    assert [len(film.all(sim.time, f"/levels/{level}/robots")) for level in ("L1", "L2")] == [0, 1]
    (upstairs,) = film.all(1, "/levels/L2/routes", LINES)
    np.testing.assert_allclose(upstairs, [(0, 3, 4), (0, 0, 4), (3, 0, 4)], atol=0.06)
    assert not film.at(sim.time, "/routes")
    assert film.vertices(sim.time, "/lifts")[:, 2].min() - film.vertices(0, "/lifts")[:, 2].min() == pytest.approx(
        4, abs=0.05
    )
    lanes = np.array(film.all(0, "/levels/L1/lanes", LINES))
    assert np.linalg.norm(lanes[:, 0] - lanes[:, 1], axis=1).sum() == pytest.approx(12)
    assert len(film.times("/L1/doors")) > 2
    assert film.all(sim.time, "/L2/names", "Points3D:labels") == ["r0"]


def test_a_collision_between_two_frames_is_marked_and_logged():
    sim = Simulation(collision_response="report")
    sim.add_object("box", at(1, 0, 0.1), size=0.1, name="post")
    go(robot(sim, "runner", at(0, 0), max_accel=50), at(9, 0))
    with Viewer(sim, file="v.rrd", rate=1):
        sim.step(30)
    film = Film()
    assert [len(film.all(moment, "/collisions", POINTS)) for moment in (0, 1, 2)] == [0, 1, 0]
    assert film.log() == [(1, "Collision: post, runner")]


def test_a_blocked_robot_is_marked_until_its_move_fails():
    sim = Simulation(blocked_timeout=3)
    sim.add_object("box", at(1, 0, 0.1), size=0.2, name="post")
    go(robot(sim, "runner", at(0, 0)), at(9, 0))
    with Viewer(sim, file="v.rrd"):
        sim.step(60)
    film = Film()
    assert [len(film.all(moment, "/waiting", POINTS)) for moment in (0.5, 3, 6)] == [0, 1, 0]
    assert [text for _, text in film.log()] == ["An action of runner failed: 'runner' was blocked by 'post' for 3 s."]


def test_the_timeline_goes_on_after_a_restore_in_a_run_and_in_its_playback():
    sim = Simulation()
    runner = robot(sim, "runner", at(0, 0))
    go(runner, at(50, 0))
    start = sim.snapshot()
    with Viewer(sim, file="v.rrd"), Recorder(sim, "run.mcap"):
        sim.step(20)
        sim.restore(start)
        sim.step(10)
    with Recording("run.mcap") as recording, Viewer(playback := recording.playback(), file="p.rrd"):
        playback.step(40)
    for film in (Film(), Film("p.rrd")):
        assert film.times("/robots/")[-1] == pytest.approx(3)
        np.testing.assert_allclose(film.all(2 - 0.1, "/robots/"), [(1.9**2 / 2, 0, 0.1)], atol=1e-3)
        np.testing.assert_allclose(film.all(3, "/robots/"), [(0.5, 0, 0.1)], atol=1e-3)
        assert [text for _, text in film.log()].count("A snapshot was restored") == 1


def test_a_playback_looks_as_the_run_did():
    sim = random_scene(2, robots=8, collision_response="report")
    with Viewer(sim, file="v.rrd"), Recorder(sim, "run.mcap"):
        sim.step(40)
    with Recording("run.mcap") as recording, Viewer(playback := recording.playback(1.0), file="p.rrd"):
        playback.step(40)
    live, played = Film(), Film("p.rrd")
    assert played.times("/robots/")[0] == 1
    for moment in (2, 4):
        assert_same_points(played.vertices(moment), live.vertices(moment), 3e-3)
        assert len(played.all(moment, "/routes", LINES)) == len(live.all(moment, "/routes", LINES)) > 0
    assert [line for line in played.log() if line[0] > 1] == [line for line in live.log() if line[0] > 1] != []


def test_watching_a_building_does_not_change_what_happens_in_it():
    watched, alone = random_site(4), random_site(4)
    with Viewer(watched, file="v.rrd", rate=1):
        for sim in (watched, alone):
            for _ in range(200):
                meddle(sim)
                sim.step()
    assert watched.state_hash() == alone.state_hash()
    assert not watched._engine.listeners
    assert not watched._engine.step_callbacks


def test_without_a_screen_each_run_gets_a_new_file():
    sim = Simulation()
    robot(sim, "runner", at(1, 2))
    for name in ("fleetsim.rrd", "fleetsim-2.rrd"):
        with Viewer(sim) as viewer:
            assert (viewer.path.name, viewer.closed) == (name, False)
        assert viewer.closed
        assert len(Film(name).all(0, "/robots/")) == 1


def test_bad_arguments_are_refused_and_touch_nothing(tmp_path, monkeypatch):
    sim = Simulation()
    (tmp_path / "run.mcap").write_text("precious")
    for options, cause in [
        ({"file": "run.mcap"}, "ends in .rrd"),
        ({"file": "absent/v.rrd"}, "no folder"),
        ({"rate": 0}, "rate"),
        ({"file": 3}, "file"),
    ]:
        with pytest.raises(InvalidValueError, match=cause):
            Viewer(sim, **options)
    monkeypatch.setitem(sys.modules, "rerun", None)
    with pytest.raises(UnsupportedError, match="pip install 'rerun-sdk"):
        Viewer(sim)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]
    assert not sim._engine.step_callbacks


def test_a_full_disk_ends_the_file_and_not_the_run():
    script = """
import resource
from pybullet_fleet_core import Simulation
from pybullet_fleet_core.viewer import Viewer
import pybullet_fleet_core._viewing.feed
sim = Simulation()
for robot in sim.spawn_grid("cube", 200):
    robot.set_velocity((0.3, 0, 0), 0.1, timeout=100)
resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000))
with Viewer(sim, file="v.rrd"):
    sim.step(200)
print(sim.tick)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=120, check=False)
    assert (done.returncode, done.stdout) == (0, "200\n")
    assert done.stderr.count("FleetWarning: Cannot write any more of v.rrd: File too large") == 1


def test_a_viewer_that_is_never_closed_still_finishes_its_file():
    script = """
from pybullet_fleet_core import Simulation
from pybullet_fleet_core.viewer import Viewer
sim = Simulation()
sim.spawn_grid("cube", 1)[0].set_velocity((0.3, 0, 0), 0, timeout=100)
Viewer(sim, file="v.rrd")
sim.step(50)
"""
    subprocess.run([sys.executable, "-c", script], timeout=120, check=True)
    assert Film().times("/robots/")[-1] == 5


@pytest.fixture
def window(tmp_path, monkeypatch):
    """Has a shell script run in place of Rerun's program, and gives a busy simulation."""

    def stand_in(script):
        (tmp_path / "window").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "window").chmod(0o755)
        monkeypatch.setenv("RERUN_CLI_PATH", str(tmp_path / "window"))
        monkeypatch.setenv("DISPLAY", "unused")
        sim = Simulation()
        for each in sim.spawn_grid("cube", 100):
            each.set_velocity((0.3, 0, 0), 0.1, timeout=1e5)
        return sim

    return stand_in


def test_a_window_gets_all_frames_stays_on_loopback_and_sends_no_analytics(window, tmp_path, monkeypatch):
    sim = window('echo "CI=$CI $*" > told; cat > piped; mv piped all')
    monkeypatch.delenv("CI")
    with Viewer(sim) as viewer:
        sim.step(30)
    assert viewer.path is None
    deadline = time.monotonic() + 60
    while not (tmp_path / "all").exists() and time.monotonic() < deadline:
        time.sleep(0.02)
    assert (tmp_path / "told").read_text().startswith("CI=1 /dev/stdin --bind 127.0.0.1 ")
    # Each frame comes as a whole file.
    data = (tmp_path / "all").read_bytes()
    head = data[:12]
    frames = [head + frame for frame in data.split(head)[1:]]
    assert len(frames) >= 31
    (tmp_path / "v.rrd").write_bytes(frames[30])
    assert_same_points(Film().all(3, "/robots/"), sim.group().positions)


@pytest.mark.parametrize(
    ("script", "words"),
    [("head -c 9000", "window was closed. The run goes on"), ("echo no GPU >&2; exit 1", "has failed: no GPU")],
)
def test_the_run_outlives_its_window(window, script, words):
    sim = window(script)
    with pytest.warns(FleetWarning, match=words) as warnings, Viewer(sim) as viewer:
        wait(sim, lambda: time.sleep(0.01) or viewer.closed)
    sim.step(5)
    assert len(warnings) == 1


def test_a_frozen_window_holds_up_nothing_and_gets_a_bounded_backlog(window, tmp_path, monkeypatch):
    monkeypatch.setattr("pybullet_fleet_core._viewing.outlets._BACKLOG", 200_000)
    monkeypatch.setattr("pybullet_fleet_core._viewing.outlets._PATIENCE", 0.1)
    sim = window("exec sleep 100")
    viewer = Viewer(sim)
    outlet = viewer._feed.outlet
    try:
        sim.step(300)
        assert outlet._queued < 350_000
        with pytest.warns(FleetWarning, match="does not respond"):
            viewer.close()
    finally:
        os.killpg(outlet._process.pid, signal.SIGKILL)


def test_the_examples_of_the_viewer_page_write_their_files(tmp_path):
    pytest.importorskip("PIL", minversion="10.1")
    sim = run_examples("viewer.md")["sim"]
    assert_same_points(Film("warehouse.rrd").all(sim.time, "/robots/rack_lifter/base"), sim.group().positions)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["next.gif", "now.png", "warehouse.rrd"]
