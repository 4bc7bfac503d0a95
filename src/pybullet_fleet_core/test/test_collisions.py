import numpy as np
import pytest
from scenes import CART, at, events_of, go, robot, run, urdf, write_walls

from pybullet_fleet_core import FleetError, MoveAction, Simulation


@pytest.fixture
def sim(backend):
    return Simulation(backend=backend, collision_response="report")


@pytest.mark.parametrize("phase", np.linspace(0, 0.4, 9))
def test_cubes_that_meet_head_on_are_never_missed(sim, phase):
    a, b = robot(sim, "a", at(0, 0), max_accel=100), robot(sim, "b", at(3 + phase, 0), max_accel=100)
    moves = go(a, at(4, 0)), go(b, at(-1, 0))
    began = events_of(sim, "collision_began")
    run(sim, *moves)
    assert [event.names for event in began] == [("a", "b")]
    assert [move.status.name for move in moves] == ["SUCCEEDED"] * 2


def test_paths_that_cross_at_different_moments_of_a_step_do_not_collide(backend):
    sim = Simulation(1.0, backend, collision_response="report")
    a, b = robot(sim, "a", at(-1.3, 0), max_accel=100), robot(sim, "b", at(0, -2.7), max_accel=100)
    run(sim, go(a, at(9, 0)), go(b, at(0, 9)))
    assert sim.collision_count == 0


def test_a_fast_robot_does_not_tunnel_through_a_sheet(sim, tmp_path):
    sim.add_object(write_walls(tmp_path / "wall.obj", (30, -1, 30, 1)), name="wall")
    run(sim, go(robot(sim, "a", at(0, 0), max_speed=100, max_accel=1000), at(100, 0)))
    assert sim.collision_count == 1


@pytest.mark.parametrize(("distance", "count"), [(1.04, 1), (1.06, 0)])
def test_a_turn_is_swept(backend, distance, count):
    sim = Simulation(1.0, backend, collision_response="report")
    stick = robot(sim, "stick", at(0, 0), urdf(("0.5 0 0", '<box size="1 0.01 0.1"/>')), max_angular_accel=9)
    sim.add_object("sphere", at(distance * np.cos(0.3), distance * np.sin(0.3)), size=0.1)
    run(sim, stick.add_action(MoveAction([at(0, 0, yaw=1.5)])))
    assert sim.collision_count == count


def test_a_contact_begins_once_lasts_and_ends_once(sim):
    sim.add_object("box", at(2, 0), size=(1, 1, 1), name="crate")
    agent, began, ended = (
        robot(sim, "a", at(0, 0)),
        events_of(sim, "collision_began"),
        events_of(sim, "collision_ended"),
    )
    run(sim, go(agent, at(2, 0)))
    sim.step(10)
    # x = 2 - (2.83 - t)^2 / 2 reaches 1.45 at t = 1.78.
    assert ([event.tick for event in began], ended, sim.collisions) == ([18], [], [("a", "crate")])
    run(sim, go(agent, at(4, 0)))
    assert (len(began), [event.names for event in ended], sim.collisions) == (1, [("a", "crate")], [])


def test_a_contact_on_the_last_stretch_does_not_linger(backend):
    sim = Simulation(1.0, backend, collision_response="report")
    robot(sim, "post", at(0.7, 0))
    run(sim, go(robot(sim, "a", at(0, 0)), at(1, 0)))
    assert sim.collisions == [("a", "post")]
    sim.step()
    assert sim.collisions == []


def test_teleports_and_removals_are_seen_but_not_swept(sim):
    a, b = robot(sim, "a", at(0, 0)), robot(sim, "b", at(1, 0))
    crate, ended = sim.add_object("box", at(9, 9), size=0.5, name="crate"), events_of(sim, "collision_ended")
    sim.step(3)
    for thing, pose, expected in [
        (a, at(2, 0), []),
        (a, at(1.05, 0), [("a", "b")]),
        (crate, at(0.72, 0), [("a", "b"), ("b", "crate")]),
    ]:
        thing.set_pose(pose)
        sim.step(3)
        assert sim.collisions == expected
    b.remove()
    assert (sim.collisions, [event.names for event in ended]) == ([], [("a", "b"), ("b", "crate")])
    robot(sim, "c", at(5, 5))
    sim.step()
    assert sim.collisions == []


@pytest.mark.parametrize(("gap", "count"), [(0.099, 1), (0.101, 0)])
def test_the_margin_is_a_true_distance_also_between_corners(backend, gap, count):
    sim = Simulation(backend=backend, collision_margin=0.1)
    offset = 0.1 + gap / np.sqrt(2)
    sim.spawn("cube", [at(0, 0), at(offset, offset)])
    sim.step()
    assert len(sim.collisions) == count


def test_a_report_covers_its_whole_interval(backend):
    sim = Simulation(backend=backend, collision_response="report", collision_frequency=0.2)
    robot(sim, "post", at(0.9, 0))
    # The post is on neither end of the interval, nor on the line between them.
    go(robot(sim, "a", at(0, 0)), at(1.2, 0), at(0, 1))
    reports = []
    sim.on_step(lambda _: reports.append(sim.collisions))
    sim.step(100)
    assert reports == [[]] * 49 + [[("a", "post")]] * 50 + [[]]
    assert sim.collision_count == 1


def test_a_removal_between_reports_loses_no_collision(backend):
    sim = Simulation(backend=backend, collision_frequency=0.1)
    a, _ = sim.spawn("cube", [at(0, 0), at(0, 0)], names=["a", "b"])
    began, ended = events_of(sim, "collision_began"), events_of(sim, "collision_ended")
    sim.step(5)
    a.remove()
    sim.step(100)
    assert [event.names for event in began + ended] == [("a", "b")] * 2


def test_a_concave_mesh_is_hollow_when_static_and_a_hull_when_not(sim, tmp_path):
    room = sim.add_object(
        write_walls(tmp_path / "room.obj", (-2, -2, 2, -2), (2, -2, 2, 2), (2, 2, -2, 2)), name="room"
    )
    agent = robot(sim, "a", at(-3, 0))
    run(sim, go(agent, at(1.9, 0)))
    assert sim.collision_count == 0
    room.collision_mode = "3d"
    sim.step()
    assert sim.collisions == [("a", "room")]


def test_static_objects_ignore_each_other_and_disabled_ones_everything(sim):
    for name in ("one", "two"):
        sim.add_object("box", at(0, 0), name=name)
    agent = robot(sim, "a", at(0, 0), collision_mode="disabled")
    sim.step()
    assert sim.collisions == []
    agent.collision_mode = "3d"
    sim.step()
    assert sorted(sim.collisions) == [("a", "one"), ("a", "two")]
    with pytest.raises(FleetError, match="cannot be static"):
        agent.collision_mode = "static"


@pytest.mark.parametrize(("mode", "count"), [("3d", 0), ("2d", 1)])
def test_in_2d_an_overhang_counts_down_to_the_floor(sim, mode, count):
    mushroom = urdf(("0 0 0.5", '<box size="0.1 0.1 1"/>'), ("0 0 1", '<cylinder radius="1" length="0.1"/>'))
    robot(sim, "mushroom", at(0, 0, 0), mushroom, collision_mode=mode)
    robot(sim, "under", at(0.6, 0.6))
    robot(sim, "beside", at(-0.8, 0.8))
    sim.step()
    assert sim.collisions == [("mushroom", "under")] * count


@pytest.mark.parametrize("mode", ["2d", "3d"])
def test_robots_on_different_floors_do_not_collide(sim, mode):
    sim.add_object("box", at(0, 0, 2.95), size=(9, 9, 0.1))
    below, above = (robot(sim, f"z{z}", at(0, 0, z), CART, collision_mode=mode) for z in (0.1, 3.1))
    run(sim, go(below, at(2, 0)), go(above, at(2, 0, 3.1)))
    assert sim.collision_count == 0


@pytest.mark.parametrize("mode", ["static", "3d"])
@pytest.mark.parametrize(("top", "step_height", "count"), [(0.04, 0.05, 0), (0.06, 0.05, 1), (0.06, 0.08, 0)])
def test_what_is_below_the_step_height_is_floor(sim, mode, top, step_height, count):
    sim.add_object("box", at(2, 0, top - 0.05), size=(1, 1, 0.1), collision_mode=mode)
    run(sim, go(robot(sim, "a", at(0, 0), CART, step_height=step_height), at(4, 0)))
    assert sim.collision_count == count


def test_a_flat_robot_is_not_floor_to_a_tall_one(sim):
    robot(sim, "flat", at(1, 0, 0.01), urdf(("0 0 0", '<box size="0.3 0.3 0.02"/>')))
    run(sim, go(robot(sim, "a", at(0, 0), CART), at(2, 0)))
    assert sim.collision_count == 1


def test_landing_on_a_floor_is_support_and_diving_through_it_a_collision(sim):
    sim.add_object("box", at(0, 0, -0.005), size=(9, 9, 0.01))
    drone = robot(sim, "drone", at(0, 0, 5))
    run(sim, go(drone, at(0, 0, 0.05)), go(drone, at(0, 0, 5)))
    assert sim.collision_count == 0
    run(sim, go(drone, at(0, 0, -5)))
    assert sim.collision_count == 1


def test_all_pairs_are_found_among_tiny_huge_and_distant_bodies(sim):
    random = np.random.default_rng(0)
    centres = np.vstack([random.uniform(-8, 8, (400, 2)), random.uniform(-1, 1, (20, 2)) + 5e6])
    radii = random.choice([0.05, 0.2], len(centres))
    radii[[7, 150, 300]] = 6.0
    for index, (centre, radius) in enumerate(zip(centres, radii, strict=True)):
        sim.add_object("sphere", at(*centre), size=2 * radius, name=f"{index:03}", collision_mode="3d")
    sim.step()
    gaps = np.linalg.norm(centres[:, None] - centres, axis=2) - radii[:, None] - radii
    expected = [(f"{a:03}", f"{b:03}") for a, b in np.argwhere(np.triu(gaps <= 1e-4, 1))]
    assert len(expected) > 300
    assert sim.collisions == expected
