"""fleetsim render, by its pixels. A floor of known size in each picture says where a point in metres is."""

import os
import shutil
import subprocess
import sys
import weakref

import numpy as np
import pytest
from lane_scenes import put_fleet, send_to, two_floors
from scenes import ARM, CART, DISC, at, go, robot, stow, urdf, wait, write_walls

from pybullet_fleet_core import Pose, Simulation
from pybullet_fleet_core._cli import main
from pybullet_fleet_core._viewing.palette import rgb
from pybullet_fleet_core.errors import InvalidValueError, UnsupportedError
from pybullet_fleet_core.recording import Recorder
from pybullet_fleet_core.viewer import render

pytest.importorskip("PIL", minversion="10.1")
from PIL import Image, ImageSequence

FLOOR = (-5, -3, 5, 3)


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


class Picture:
    def __init__(self, image="p.png", floor=FLOOR, tolerance=0):
        if isinstance(image, str):
            with Image.open(image) as file:
                image = file.convert("RGB")
        self.pixels, self.tolerance = np.asarray(image.convert("RGB"), dtype=int), tolerance
        mask = self.mask("floor")
        columns, rows = np.flatnonzero(mask.mean(axis=0) > 0.15), np.flatnonzero(mask.mean(axis=1) > 0.15)
        self.window = slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)
        self.scale, self.corner = (columns[-1] + 1 - columns[0]) / (floor[2] - floor[0]), (floor[0], floor[3])
        assert rows[-1] + 1 - rows[0] == pytest.approx(self.scale * (floor[3] - floor[1]), abs=3)

    def mask(self, color):
        return (np.abs(self.pixels - rgb(color)) <= self.tolerance).all(axis=2)

    def points(self, color):
        """In metres, over the floor."""
        rows, columns = np.nonzero(self.mask(color)[self.window])
        return np.column_stack([columns + 0.5, -rows - 0.5]) / self.scale + self.corner

    def box(self, color):
        points = self.points(color)
        return pytest.approx([*points.min(axis=0), *points.max(axis=0)], abs=2.5 / self.scale)

    def shows(self, color, x, y):
        return bool((np.linalg.norm(self.points(color) - (x, y), axis=1) < 2 / self.scale).any())


def hall(**settings):
    sim = Simulation(**settings)
    sim.add_object("box", at(0, 0, -0.1), size=(10, 6, 0.2), name="floor")
    return sim


def frames_of(path):
    with Image.open(path) as film:
        return [(frame.convert("RGB"), frame.info["duration"]) for frame in ImageSequence.Iterator(film)]


def test_things_are_drawn_where_they_are_at_their_size(tmp_path):
    sim = hall()
    sim.add_object(write_walls(tmp_path / "l.obj", (0, 0, 2, 0), (2, 0, 2, 2)), at(2, 0, 0))
    sim.add_object("box", at(0, 0, 4), size=(3, 3, 0.1), name="roof")
    lying = Pose((-3, -2, 0.5), (0, np.sqrt(0.5), 0, np.sqrt(0.5)))
    sim.add_object("cylinder", lying, size=(0.5, 0.5, 2), collision_mode="3d")
    cart = robot(sim, "cart", at(-2, 1, 0.1, np.pi / 2), urdf(("0 0 0", '<box size="1.6 0.8 0.2"/>')))
    stow(sim.add_object("box", at(-2, 1.6, 0.3), size=0.2, collision_mode="3d"), cart)
    before = sim.state_hash()
    render(sim, "p.png", size=(900, 640))
    picture = Picture()
    assert picture.pixels.shape == (640, 900, 3)
    assert picture.box("robot") == [-2.4, 0.2, -1.6, 1.8]
    assert picture.box("cargo") == [-2.1, 1.5, -1.9, 1.7]
    assert picture.box("movable") == [-4, -2.25, -2, -1.75]
    assert [picture.shows("static", *point) for point in [(3, 0), (4, 1), (3.5, 0.5), (0, 0)]] == [1, 1, 0, 0]
    # The arrow's tip is ahead, and its wings are behind.
    assert [picture.shows("paper", *point) for point in [(-2, 1.2), (-2, 0.8), (-2.13, 0.9)]] == [1, 0, 1]
    assert sim.state_hash() == before


def test_each_arm_is_drawn_with_its_own_joints():
    sim = hall()
    robot(sim, "straight", at(-4, 1, 0), ARM)
    robot(sim, "bent", at(1, -2, 0), ARM).set_joint_positions({"shoulder": np.pi / 2, "elbow": -np.pi / 2})
    render(sim, "p.png")
    picture = Picture()
    assert all(picture.shows("robot", *point) for point in [(-2.1, 1), (1, -1.2), (1.9, -1)])
    assert not any(picture.shows("robot", *point) for point in [(2.5, -2), (-4, 1.8), (-3.1, 2)])


def test_a_route_a_wait_and_a_later_time_leave_the_simulation_as_it_is():
    sim = hall()
    sim.add_object("box", at(0, -2, 0.5), size=1)
    go(robot(sim, "blocked", at(-2, -2), DISC), at(3, -2))
    go(robot(sim, "free", at(-4, 0), DISC, max_speed=1), at(3, 0), at(3, 2))
    render(sim, "p.png", at=4.5)
    picture = Picture()
    assert picture.box("robot") == [-0.2, -0.2, 0.2, 0.2]
    assert picture.box("waiting") == [-0.95, -2.2, -0.55, -1.8]
    assert [picture.shows("route", *point) for point in [(2, 0), (3, 1.9), (-2, 0)]] == [1, 1, 0]
    assert sim.tick == 0


def test_a_collision_gets_a_ring_even_if_it_falls_between_two_frames():
    sim = hall(collision_response="report")
    sim.add_object("box", at(-3, 0, 0.1), size=0.1)
    go(robot(sim, "runner", at(-4, 0), DISC, max_accel=1000), at(4, 0))
    render(sim, "a.webp", until=2, fps=1, size=700)
    rings = [Picture(frame).points("collision") for frame, _ in frames_of("a.webp")]
    assert [len(ring) > 0 for ring in rings] == [False, True, False]
    sim.step(10)
    assert not sim.collisions
    assert rings[1].mean(axis=0) == pytest.approx(sim["runner"].pose.position[:2], abs=0.05)


@pytest.fixture
def recording():
    """A robot drives east at 0.1 m/s from x = -4, for a minute."""
    pytest.importorskip("mcap")
    sim = hall()
    go(robot(sim, "runner", at(-4, 1), DISC, max_speed=0.1, max_accel=100), at(4, 1))
    sim.add_system("mine", lambda sim, state: None, state={})
    with Recorder(sim, "run.mcap"):
        sim.step(600)
    sim.save_snapshot("end")
    return "run.mcap"


def test_a_recording_and_a_snapshot_are_drawn_without_the_code_of_their_systems(recording):
    for source, options, x in [(recording, ["--at", "0:25"], -1.5), (recording, [], 2), ("end", [], 2)]:
        assert main(["render", source, "p.png", "--size", "700", *options]) == 0
        assert Picture().box("robot") == [x - 0.2, 0.8, x + 0.2, 1.2]


@pytest.mark.parametrize(("name", "speed"), [("a.gif", 30), ("a.webp", 30), ("a.gif", 60)])
def test_an_animation_has_the_frames_and_the_pace_that_were_asked_for(recording, name, speed):
    assert main(["render", recording, name, *f"--at 10 --until 50 --speed {speed} --fps 3 --size 600".split()]) == 0
    frames = frames_of(name)
    assert len(frames) == 120 // speed + 1
    assert sum(delay for _, delay in frames) == pytest.approx(len(frames) * 1000 / 3, abs=10)
    for index, (frame, _) in enumerate(frames):
        x = -3 + index * speed / 30
        assert Picture(frame).box("robot") == [x - 0.2, 0.8, x + 0.2, 1.2]


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="ffmpeg is not installed")
def test_an_mp4_shows_the_same(recording):
    render(recording, "-a:b.mp4", speed=60, fps=2, size=(601, 451))
    subprocess.run(["ffmpeg", "-loglevel", "error", "-i", "file:-a:b.mp4", "%d.png"], check=True)
    for index, x in enumerate((-4, -1, 2), 1):
        picture = Picture(f"{index}.png", tolerance=5)
        picture.tolerance = 25
        assert picture.points("robot").mean(axis=0) == pytest.approx((x, 1), abs=0.1)


@pytest.mark.parametrize("name", ["a.gif", "a.webp"])
def test_an_animation_keeps_only_a_few_frames_in_memory(name, monkeypatch):
    sim, images, alive, create = hall(), [], [], Image.Image.__init__

    def counted(image):
        create(image)
        images.append(weakref.ref(image))

    monkeypatch.setattr(Image.Image, "__init__", counted)
    go(robot(sim, "runner", at(-4, 1), DISC), at(4, 1))
    render(sim, name, until=3, size=300, progress=lambda *_: alive.append(sum(ref() is not None for ref in images)))
    assert len(alive) == 31
    assert 0 < max(alive) < 12


def test_a_region_and_a_followed_robot_fill_the_picture():
    sim = Simulation()
    sim.add_object("box", at(0, 0, -0.1), size=(500, 500, 0.2))
    robot(sim, "here", at(103, 51), DISC)
    sim.add_object("box", at(101, 50, 0.5), size=1, collision_mode="3d")
    for options, shown in [
        ({"region": (106, 53, 100, 49)}, (100, 49, 106, 53)),
        ({"follow": "here"}, (93, 44.75, 113, 57.25)),
    ]:
        render(sim, "p.png", size=800, **options)
        picture = Picture(floor=shown)
        assert picture.box("robot") == [102.8, 50.8, 103.2, 51.2]
        assert picture.box("movable") == [100.5, 49.5, 101.5, 50.5]


def test_a_level_shows_only_its_own_robots_and_a_followed_one_is_seen_on_any():
    sim, graph = two_floors()
    (rider,) = put_fleet(sim, graph, "a")
    for height in (0, 4):
        sim.add_object("box", at(0, -2, height - 0.1), size=(8, 12, 0.2))
    (trip,) = send_to([rider], "C")
    render(sim, "a.webp", follow="r0", until=60, speed=20, fps=1, size=500)
    for frame, _ in frames_of("a.webp"):
        middle = np.asarray(frame)[frame.height // 2 - 25 : frame.height // 2 + 25, 240:290]
        assert any((middle == rgb(color)).all(axis=2).any() for color in ("robot", "waiting"))
    wait(sim, lambda: trip.done)
    for level, there in (("L1", False), ("L2", True)):
        render(sim, "p.png", level=level, size=700)
        picture = Picture(floor=(-4, -8, 4, 4))
        assert [picture.shows("robot", 3, 0.15), picture.shows("lift", 0.5, 3)] == [there, there]
        assert picture.shows("lane", -2, 0) != there


def test_a_scenario_a_world_and_an_empty_simulation_can_be_drawn(tmp_path):
    include = r"<include><uri>model://diff_robot</uri><name>$\bad{$ 倉庫</name></include>"
    (tmp_path / "w.world").write_text(f"<sdf version='1.9'><world name='w'>{include}</world></sdf>", "utf-8")
    for arguments, color in [(["warehouse", "--robots", "10", "--at", "40"], "cargo"), (["w.world"], "robot")]:
        assert main(["render", arguments[0], "p.png", *arguments[1:]]) == 0
        with Image.open("p.png") as image:
            assert (np.asarray(image)[:-40] == rgb(color)).all(axis=2).sum() > 200
    render(Simulation(), "p.png", size=(240, 240))
    with Image.open("p.png") as image:
        assert image.size == (240, 240)


def test_bad_requests_are_refused_with_their_cause_and_keep_the_old_file(recording, tmp_path, capsys):
    (tmp_path / "cut.snapshot").write_bytes((tmp_path / "end").read_bytes()[:-1])
    os.mkfifo(tmp_path / "pipe.snapshot")
    for name in ("p.png", "a.gif"):
        (tmp_path / name).write_text("old")
    before = sorted(tmp_path.iterdir())
    for arguments, cause in [
        ("run.mcap p.jpg", "must end in one of"),
        ("run.mcap absent/p.png", "no folder"),
        ("run.mcap p.png --at 61", "ends at 60 s"),
        ("run.mcap p.png --speed 2", "shows one time"),
        ("run.mcap p.png --until 2", "shows one time"),
        ("pipe.snapshot p.png", "not a file"),
        ("run.mcap a.gif --at 9 --until 3", "before its start"),
        ("run.mcap a.gif --speed 0.001", "frames"),
        ("run.mcap a.gif --fps 0", "fps must be"),
        ("run.mcap p.png --level L9", "no level called 'L9'"),
        ("run.mcap p.png --follow runer", "runner"),
        ("run.mcap p.png --follow runner --region 0 0 1 1", "neither"),
        ("run.mcap p.png --region 0 0 0 1", "opposite corners"),
        ("run.mcap p.png --size 99999", "width must be"),
        ("run.mcap p.png --robots 3", "only for a scenario"),
        ("end p.png --at 3", "begins at 60 s"),
        ("end a.gif", "mine"),
        ("cut.snapshot p.png", "truncated"),
        ("absent.mcap p.png", "absent.mcap"),
        ("absent.snapshot p.png", "absent.snapshot"),
        ("absent p.png", "absent"),
    ]:
        assert main(["render", *arguments.split()]) == 1, arguments
        assert cause in capsys.readouterr().err, arguments
    assert sorted(tmp_path.iterdir()) == before
    assert {(tmp_path / name).read_text() for name in ("p.png", "a.gif")} == {"old"}


@pytest.mark.parametrize("name", ["a.gif", "a.webp", "a.mp4"])
def test_an_interrupted_animation_leaves_the_old_file_and_nothing_else(name, tmp_path):
    if name == "a.mp4" and not shutil.which("ffmpeg"):
        pytest.skip("ffmpeg is not installed")

    def interrupt(done, frames):
        if done == 3:
            raise KeyboardInterrupt

    (tmp_path / name).write_text("old")
    with pytest.raises(KeyboardInterrupt):
        render(hall(), name, size=300, progress=interrupt)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_what_is_missing_or_broken_is_named(tmp_path, monkeypatch):
    sim = hall()
    robot(sim, "cart", at(0, 0), CART)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UnsupportedError, match="needs the program ffmpeg"):
        render(sim, "a.mp4")
    (tmp_path / "ffmpeg").write_text("#!/bin/sh\necho no encoder >&2; exit 1\n")
    (tmp_path / "ffmpeg").chmod(0o755)
    with pytest.raises(InvalidValueError, match="ffmpeg failed: no encoder"):
        render(sim, "a.mp4")
    monkeypatch.setitem(sys.modules, "PIL", None)
    with pytest.raises(UnsupportedError, match="pip install 'pillow"):
        render(sim, "p.png")
    assert [path.name for path in tmp_path.iterdir()] == ["ffmpeg"]
