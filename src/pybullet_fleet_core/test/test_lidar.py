"""What a lidar sees. Right values come from geometry."""

import math

import numpy as np
import pytest
from lidar_scenes import clutter, mount_at, room, viewpoints, watcher, write_obj
from scenes import ARM, CRANE, at, go, run

from pybullet_fleet_core import PickAction, Pose, Simulation
from pybullet_fleet_core.errors import (
    DuplicateNameError,
    InvalidValueError,
    RemovedObjectError,
    UnknownNameError,
    UnsupportedError,
)
from pybullet_fleet_core.sensors import Lidar

INF = math.inf


def near(*ranges, within=1e-6):
    return pytest.approx(list(ranges), abs=within)


@pytest.fixture(params=["native", "numpy"])
def sim(request):
    return Simulation(backend=request.param)


@pytest.mark.parametrize("mode", ["static", "3d", "2d"])
@pytest.mark.parametrize(
    ("kind", "size", "depth"),
    [
        ("box", (2, 1, 3), 1),
        ("sphere", 2, 0.8),
        ("cylinder", (2, 2, 3), 1),
        ("capsule", (1, 1, 1.6), 0.4),
        ("ellipsoid", (4, 1, 2), 1.6),
    ],
)
def test_it_sees_each_shape_as_it_is_at_the_height_of_its_beams(sim, mode, kind, size, depth):
    sim.add_object(kind, at(5, 0, 0.4), size=size, collision_mode=mode)
    assert watcher(sim).scan() == near(5 - depth, INF, INF, INF)


@pytest.mark.parametrize("height", [0.5, 1.0])
def test_no_beam_slips_through_a_corner_or_between_two_triangles(sim, tmp_path, height):
    sim.add_object(room(tmp_path), at(100, 7, 0), size=(3, 3, 1))
    robot = watcher(sim, at(100, 7, height), beams=720, angle_min=-math.pi)
    angles = robot.lidars["lidar"].angles
    assert robot.scan() == near(*3 / np.maximum(np.abs(np.cos(angles)), np.abs(np.sin(angles))))


@pytest.mark.parametrize("far", [0, 5e6])
def test_lidars_that_scan_together_see_all_but_their_own_static_object(sim, tmp_path, far):
    rooms = [sim.add_object(room(tmp_path), at(far, far, 0), size=(size, size, 1)) for size in (1, 3)]
    for each in rooms:
        each.add_lidar(Lidar(pose=at(0, 0, 1), beams=8))
    assert sim.group(rooms).scan() == pytest.approx(np.outer([3, 1], [1, math.sqrt(2)] * 4), abs=1e-6)


def test_a_mesh_that_can_move_is_its_hull_and_a_flat_one_has_two_sides(sim, tmp_path):
    walls = sim.add_object(room(tmp_path), at(0, 0, 0))
    inside, outside = watcher(sim), watcher(sim, at(0, -4, 0.5), "outside")
    assert inside.scan() == near(1, 1, 1, 1)
    walls.collision_mode = "3d"
    sheet = write_obj(tmp_path / "sheet.obj", [(0, -1, 0), (0, 1, 0), (0, 0, 2)], [(0, 1, 2)])
    for x in (2, -3):
        sim.add_object(sheet, at(x, -4, 0), collision_mode="3d")
    assert (inside.scan(), outside.scan()) == (near(INF, INF, INF, INF), near(2, 3, 3, INF))


def test_too_near_is_minus_infinity_and_too_far_infinity_whatever_the_noise(sim):
    for x, y in ((1.4, 0), (0, 1.6), (-5.4, 0), (0, -5.6)):
        sim.add_object("box", at(x, y, 1), size=1)
    robot = watcher(sim, range_min=1, range_max=5)
    robot.add_lidar(Lidar("biased", beams=4, angle_min=0, range_min=1, range_max=5, bias=0.5))
    assert (robot.scan(), robot.scan("biased")) == (near(-INF, 1.1, 4.9, INF), near(-INF, 1.6, 5, INF))


@pytest.mark.parametrize("kind", ["box", "sphere", "cylinder", "capsule", "ellipsoid"])
def test_it_looks_through_what_it_is_inside_and_what_is_disabled(sim, kind):
    sim.add_object(kind, at(0.2, 0, 1), size=2)
    sim.add_object(kind, at(3, 0, 1), size=1, collision_mode="disabled")
    sim.add_object("box", at(6, 0, 1), size=1)
    assert watcher(sim).scan() == near(5.5, INF, INF, INF)


def test_a_beam_at_the_height_of_a_top_passes_and_at_that_of_a_bottom_does_not(sim):
    sim.add_object("box", at(3, 0, 0.15), size=0.3)
    sim.add_object("box", at(0, 3, 0.45), size=0.3)
    assert watcher(sim, at(0, 0, 0.3)).scan() == near(INF, 2.85, INF, INF)


def test_it_rides_on_its_link_and_sees_other_robots_links_but_not_its_own(sim):
    (arm,) = sim.spawn(ARM, [at(0, 0, 0)])
    arm.add_lidar(Lidar(link="upper", pose=at(-0.5, 0, 0), beams=1, angle_min=0))
    other = watcher(sim, at(0, 3, 0.5))
    assert (arm.scan(), other.scan()) == (near(INF), near(INF, INF, INF, 2.95))
    arm.set_joint_targets({"shoulder": math.pi / 2})
    sim.step(32)
    assert (arm.scan(), other.scan()) == (near(3.45), near(INF, INF, INF, 1))


def test_a_tilted_lidar_sees_the_floor(sim):
    sim.add_object("box", at(0, 0, -0.5), size=(50, 50, 1))
    (crane,) = sim.spawn(CRANE, [at(0, 0, 0, yaw=1)])
    crane.add_lidar(Lidar(link="hook", beams=3, angle_min=-0.5, angle_max=0.5))
    crane.set_joint_positions({"hoist": 1.5, "luff": 0.4})
    ahead = 2 / math.sin(0.4) - 1
    assert crane.scan() == near(ahead / math.cos(0.5), ahead, ahead / math.cos(0.5))


def test_it_sees_a_door_slide_open(sim):
    door = sim.site.add_door("door", at(0, 3, 0), width=2)
    robot = watcher(sim, beams=200, angle_min=1.3, angle_max=math.pi - 1.3)
    door.open()
    blocked = []
    for _ in range(8):
        blocked.append(np.isfinite(robot.scan()).sum())
        sim.step(15)
    assert (blocked[0], blocked[-1]) == (200, 0)
    assert blocked == sorted(blocked, reverse=True)
    assert len(set(blocked)) > 2


def test_it_sees_cargo_where_it_is_carried_also_its_own(sim):
    (cart,) = sim.spawn("omni_robot", [at(0, 0, 0)])
    load = sim.add_object("box", at(0.7, 0, 0.2), size=0.4, collision_mode="3d")
    run(sim, cart.add_action(PickAction(load)))
    run(sim, go(cart, at(0, 0.3, 0)))
    x, y, z = load.pose.position
    cart.add_lidar(Lidar(pose=cart.pose.inverse() * at(x - 1, y, z), beams=1, angle_min=0))
    assert (cart.cargo, cart.scan(), watcher(sim, at(x, y - 2, z)).scan()[1]) == ([load], near(0.8), pytest.approx(1.8))


def test_each_change_between_two_steps_shows_at_once(sim):
    robot, box = watcher(sim), sim.add_object("box", at(3, 0, 1), size=1)
    for stepping in (0, 1):
        (arm,) = sim.spawn(ARM, [at(0, -3, 0.5)])
        changes = [
            (lambda: box.set_pose(at(4, 0, 1)), (3.5, INF, INF, 2.95)),
            (lambda arm=arm: arm.set_joint_positions({"shoulder": math.pi / 2}), (3.5, INF, INF, 1)),
            (lambda: box.set_pose(at(0, 4, 1)), (INF, 3.5, INF, 1)),
            (arm.remove, (INF, 3.5, INF, INF)),
        ]
        for change, expected in changes:
            sim.step(stepping)
            change()
            assert robot.scan() == near(*expected)


def test_dynamic_bodies_scan_and_are_seen_where_they_truly_are():
    pytest.importorskip("pybullet")
    sim = Simulation(physics="pybullet")
    sim.add_object("box", at(10.5, 0, 0), size=(1, 99, 99))
    (robot,) = sim.spawn("physics_robot", [at(0, 0, 0)], dynamic=True)
    (arm,) = sim.spawn("arm", [at(0, 9, 0)], dynamic=True)
    robot.add_lidar(Lidar(pose=at(0, 0, 0.3), beams=1, angle_min=0))
    upright = Pose.from_euler((0, 9, 2), (math.pi / 2, 0, 0))
    above = mount_at(sim, [upright], Lidar(beams=500))
    robot.set_velocity((1, 0, 0), 0.3, timeout=None)
    arm.set_joint_targets({"shoulder": 0.6})
    sim.step(5)
    pose = robot.pose * at(0, 0, 0.3)
    ahead = (pose * at(1, 0, 0)).position[0] - pose.position[0]
    assert robot.scan() == near((10 - pose.position[0]) / ahead)

    still = Simulation()
    still.add_object("box", at(10.5, 0, 0), size=(1, 99, 99))
    still.spawn("arm", [arm.pose])[0].set_joint_positions(arm.joint_positions)
    assert (above.scan() < 3).any()
    np.testing.assert_allclose(above.scan(), mount_at(still, [upright], Lidar(beams=500)).scan(), atol=1e-6)


_FANS = [
    Lidar("round", noise=0.02),
    Lidar("narrow", beams=90, angle_min=2, angle_max=4.5, range_min=1, range_max=6),
    Lidar("overlapping", beams=50, angle_min=0, angle_max=6.29),
    Lidar("single", beams=1, angle_min=1),
]


@pytest.mark.parametrize("seed", [0, 1, 2, *(pytest.param(seed, marks=pytest.mark.long) for seed in range(3, 25))])
def test_both_backends_and_any_number_of_threads_give_the_same_scans(seed, tmp_path):
    sim = clutter(tmp_path, seed, ("box", "sphere", "cylinder", "capsule", "ellipsoid", "mesh"))
    group = mount_at(sim, viewpoints(seed, 24), *_FANS)
    reference = Simulation.from_snapshot(sim.snapshot(), backend="numpy").group(group.names)
    threaded = Simulation.from_snapshot(sim.snapshot(), threads=3).group(group.names)
    assert (group.scan() < 5).mean() > 0.2
    for lidar in _FANS:
        scans = group.scan(lidar.name)
        np.testing.assert_allclose(scans, reference.scan(lidar.name), rtol=0, atol=1e-6)
        np.testing.assert_array_equal(scans, threaded.scan(lidar.name))
        np.testing.assert_array_equal(scans, [each.scan(lidar.name) for each in group])


def test_noise_is_gaussian_and_independent_between_beams_ticks_lidars_robots_and_seeds(tmp_path):
    def errors(seed, steps=0, name="watcher", lidar="noisy"):
        sim = Simulation(seed=seed)
        sim.add_object(room(tmp_path), at(0, 0, 0))
        robot = watcher(sim, name=name, beams=20_000)
        robot.add_lidar(Lidar(lidar, beams=20_000, angle_min=0, noise=0.02, bias=0.01))
        sim.step(steps)
        return (robot.scan(lidar) - robot.scan() - 0.01) / 0.02

    first = errors(0)
    assert [first.mean(), first.std(), (np.abs(first) < 1).mean()] == near(0, 1, 0.6827, within=0.02)
    others = [np.roll(first, 1), errors(1), errors(0, steps=1), errors(0, name="other"), errors(0, lidar="other")]
    assert np.abs(np.corrcoef(first, others)[0, 1:]).max() < 0.03
    np.testing.assert_array_equal(first, errors(0))


@pytest.mark.parametrize(
    "wrong",
    [
        {"name": " "},
        {"link": 3},
        {"pose": (0, 0, 1)},
        {"beams": 0},
        {"beams": 2.5},
        {"beams": True},
        {"angle_min": -180},
        {"angle_max": -4},
        {"angle_max": 180},
        {"range_min": -1},
        {"range_max": 0.01},
        {"range_max": INF},
        {"rate": "10"},
        {"noise": -0.1},
        {"bias": math.nan},
    ],
    ids=str,
)
def test_a_value_that_makes_no_sense_is_refused_by_name(wrong):
    with pytest.raises(InvalidValueError, match=f"lidar's {next(iter(wrong))} must be"):
        Lidar(**wrong)


def test_a_wrong_call_names_its_cause_and_changes_nothing():
    sim = Simulation()
    robot, wide, blind = watcher(sim), watcher(sim, name="wide", beams=9), sim.add_object("box", at(5, 5))
    before = sim.state_hash()
    for call, error, cause in [
        (lambda: robot.add_lidar(Lidar()), DuplicateNameError, "called 'lidar' already"),
        (lambda: robot.add_lidar(Lidar("top", link="mast")), UnknownNameError, "no link called 'mast'"),
        (lambda: robot.add_lidar({"beams": 4}), InvalidValueError, "must be a sensors.Lidar"),
        (lambda: robot.scan("top"), UnknownNameError, "Known: lidar"),
        (blind.scan, UnsupportedError, "has no lidar"),
        (sim.group([robot, wide]).scan, InvalidValueError, "4 and 9 beams"),
    ]:
        with pytest.raises(error, match=cause):
            call()
    assert (sim.state_hash(), sim.group([]).scan().shape) == (before, (0, 0))
    robot.remove()
    assert sim.spawn("cube", [at(0, 0)], names=["watcher"])[0].lidars == {}
    with pytest.raises(RemovedObjectError):
        robot.scan()
