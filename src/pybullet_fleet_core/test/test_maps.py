"""Occupancy maps. The right cells come from plane geometry, and from the map that a robot made of a real world."""

import itertools
import json
import math
import re

import numpy as np
import pytest
import yaml
from scenes import load_shared
from scipy.ndimage import distance_transform_edt
from scipy.spatial import ConvexHull
from test_manual import run_examples

from pybullet_fleet_core import FleetError, Pose, SimObject, Simulation
from pybullet_fleet_core._cli import main
from pybullet_fleet_core.geometry import quat_from_euler, quat_rotate_vector
from pybullet_fleet_core.maps import OccupancyMap


def centres(made):
    rows, columns = np.indices(made.cells.shape)
    return np.stack([columns + 0.5, rows + 0.5], axis=-1) * made.resolution + made.origin[:2]


def cell(made, x, y):
    return made.cells[int((y - made.origin[1]) / made.resolution), int((x - made.origin[0]) / made.resolution)]


def box(sim, x, y, z, size, **options):
    return sim.add_object("box", Pose.from_xyz(x, y, z), size=size, **options)


def read_as_map_server(file):
    """By the rule in Nav2's documentation of the trinary mode."""
    facts = yaml.safe_load(file.read_text(encoding="utf-8"))
    data = (file.parent / facts["image"]).read_bytes()
    head = re.match(rb"P5\s+(\d+)\s+(\d+)\s+255\s", data)
    darkness = 1 - np.frombuffer(data[head.end() :], np.uint8).reshape(int(head[2]), int(head[1]))[::-1] / 255
    return facts, np.select([darkness > facts["occupied_thresh"], darkness < facts["free_thresh"]], [100, 0], -1)


@pytest.mark.parametrize("corner", [(0, 0), (-3.35, 7.15), (1000.05, -2000.1)])
def test_a_box_on_the_borders_of_cells_takes_exactly_its_own(corner):
    sim = Simulation()
    box(sim, corner[0] + 0.5, corner[1] + 0.25, 1, (1, 0.5, 2))
    made = OccupancyMap.of(sim)
    inside = (np.abs(centres(made) - corner - (0.5, 0.25)) < (0.5, 0.25)).all(axis=-1)
    assert inside.sum() == 200
    np.testing.assert_array_equal(made.cells, inside * 100)


@pytest.mark.parametrize("seed", range(20))
def test_a_tumbled_box_occupies_the_cells_that_its_part_between_the_heights_is_over(seed):
    random, sim = np.random.default_rng(seed), Simulation()
    size, turn = 10 ** random.uniform(-2.5, 0.6, 3), quat_from_euler(random.uniform(-3, 3, 3))
    place = (*random.uniform(-5, 5, 2), random.uniform(0.3, 0.6))
    sim.add_object("box", Pose(place, turn), size=size)
    made = OccupancyMap.of(sim, heights=(0.3, 0.6))

    # The corners of that part lie on the segments between the box's corners.
    corners = place + quat_rotate_vector(turn, np.array(list(itertools.product((-0.5, 0.5), repeat=3))) * size)
    points = [corner for corner in corners if 0.3 <= corner[2] <= 0.6]
    for (a, b), height in itertools.product(itertools.combinations(corners, 2), (0.3, 0.6)):
        if (a[2] - height) * (b[2] - height) < 0:
            points.append(a + (b - a) * (height - a[2]) / (b[2] - a[2]))
    # A cell meets it if its centre is in the outline grown by a cell.
    grown = np.array(points)[:, None, :2] + np.array(list(itertools.product((-0.025, 0.025), repeat=2)))
    sides = ConvexHull(grown.reshape(-1, 2)).equations
    outside = (centres(made) @ sides[:, :2].T + sides[:, 2]).max(axis=-1)
    assert (made.cells[outside < -1e-3] == 100).all()
    assert (made.cells[outside > 1e-3] != 100).all()
    assert (outside < 0).any()


@pytest.mark.parametrize(("shape", "radius"), [("cylinder", 1.0), ("sphere", math.sqrt(1 - 0.5**2))])
def test_round_things_are_as_wide_as_they_are_between_the_heights(shape, radius):
    sim = Simulation()
    sim.add_object(shape, Pose.from_xyz(0, 0, 1), size=2)
    made = OccupancyMap.of(sim, resolution=0.01, heights=(0.1, 0.5))
    distance = np.linalg.norm(centres(made), axis=-1)
    assert (made.cells[distance < radius] == 100).all()
    assert (made.cells[distance > radius + 0.01] != 100).all()


def test_only_what_a_robot_would_hit_and_that_stays_put_is_an_obstacle():
    sim = Simulation()
    box(sim, 5, 0, -0.05, (14, 4, 0.1))
    box(sim, 0, 0, 0.025, (0.5, 0.5, 0.05), name="mat")
    box(sim, 1, 0, 2.0, 0.5, name="lamp")
    box(sim, 2, 0, 0.75, (0.5, 0.5, 0.02), name="table")
    box(sim, 3, 0, 0.25, 0.5, name="tote", collision_mode="3d")
    box(sim, 4, 0, 0.25, 0.5, name="ghost", collision_mode="disabled")
    sim.spawn("diff_robot", [Pose.from_xyz(5, 0, 0)])
    sim.site.add_door("door", Pose.from_xyz(7, 0, 0))

    def obstacles(**options):
        made = OccupancyMap.of(sim, **options)
        assert (cell(made, 5, 2.5), cell(made, 5, 1.5)) == (-1, 0)
        return [x for x in range(9) if cell(made, x, 0.01)]

    before = sim.state_hash()
    assert obstacles() == [2]
    assert obstacles(movable=True) == [2, 3]
    assert obstacles(heights=(0.2, 0.2), movable=True) == [3]
    assert obstacles(heights=(0.01, 2.0)) == [0, 1, 2]
    assert sim.state_hash() == before


def test_a_world_without_a_floor_is_free_also_beside_a_mat():
    sim = Simulation()
    box(sim, 0, 0, 0.5, 1), box(sim, 9, 9, 0.5, 1), box(sim, 4, 4, 0, (1, 1, 0.02))
    assert np.unique(OccupancyMap.of(sim).cells, return_counts=True)[1].tolist() == [240**2 - 800, 800]


def test_each_level_has_its_own_walls_and_the_cabin_of_a_lift_that_stops_there():
    sim = Simulation()
    for x, name, elevation in ((4, "top", 8.0), (0, "cellar", -4.0), (2, "hall", 0.0)):
        sim.site.add_level(name, elevation)
        box(sim, 2, -4.4, elevation - 0.05, (8, 6, 0.1))
        box(sim, x, -4, elevation + 1, (0.5, 0.5, 2))
    sim.site.add_lift("lift", Pose(), {"hall": 0, "top": 8}, size=(2.7, 2.7, 2.5))
    for level, x, cabin, wall in ((None, 0, -1, -1), ("hall", 2, 0, 100), ("top", 4, 0, 100)):
        made = OccupancyMap.of(sim, level, region=(6, 3, -3, -8))
        assert (made.level, made.origin[2]) == (level or "cellar", sim.site.levels[level or "cellar"])
        assert [each for each in (0, 2, 4) if cell(made, each, -4)] == [x]
        assert cell(made, 0, 0) == cabin
        assert max(cell(made, 0, y) for y in np.arange(1.2, 1.5, 0.02)) == wall
        assert max(cell(made, 0, y) for y in np.arange(-1.8, 0, 0.02)) == 0


def write_cube(path, faces):
    corners = "".join(f"v {x} {y} {z}\n" for z in (-0.5, 3) for x, y in ((-2, -2), (2, -2), (2, 2), (-2, 2)))
    sides = {"south": "1 2 6 5", "east": "2 3 7 6", "north": "3 4 8 7", "west": "4 1 5 8", "top": "5 6 7 8"}
    path.write_text(corners + "".join(f"f {sides[name]}\n" for name in faces.split()))
    return path


@pytest.mark.parametrize(
    ("faces", "robot", "middle"),
    [
        ("south east north west top", False, 100),
        ("south east north west top", True, 0),
        ("south east north west", False, 0),
        ("south east north top", False, 0),
    ],
)
def test_a_mesh_is_solid_only_where_it_is_shut_and_no_robot_lives(tmp_path, faces, robot, middle):
    sim = Simulation()
    sim.add_object(write_cube(tmp_path / "hut.obj", faces))
    if robot:
        sim.spawn("cube", [Pose.from_xyz(1, 1, 0.05)])
    made = OccupancyMap.of(sim)
    assert (cell(made, 0, 0), cell(made, 1.99, 0), cell(made, 2.5, 0)) == (middle, 100, 0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"level": "roof"}, "no level called 'roof'"),
        ({"resolution": 0}, "resolution"),
        ({"resolution": 1e-5}, "coarser resolution"),
        ({"heights": (1, 0.5)}, "lower one and then"),
        ({"heights": (-3, -2)}, "nothing to map"),
        ({"heights": (0, math.nan)}, "heights"),
        ({"region": (0, 0, 0, 5)}, "a width and a height"),
        ({"region": (0, 0, 5)}, "region"),
    ],
)
def test_a_bad_option_is_named(options, message):
    sim = Simulation()
    box(sim, 0, 0, 0.5, 1)
    with pytest.raises(FleetError, match=message):
        OccupancyMap.of(sim, **options)


def test_the_command_writes_what_map_server_reads_back_as_the_same_map(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my site.world").write_text("""<sdf version="1.8"><world name="w"><model name="m"><static>1</static>
      <link name="l"><collision name="floor"><geometry><box><size>6 4 0.02</size></box></geometry></collision>
      <collision name="c"><pose>2 1 0.5 0 0 0</pose><geometry><box><size>1 1 1</size></box></geometry></collision>
      </link></model></world></sdf>""")
    assert main(["map", "my site.world", "--resolution", "0.1", "--json"]) == 0
    said = json.loads(capsys.readouterr().out)
    assert [said[key] for key in ("width", "height", "occupied", "free", "unknown")] == [80, 60, 100, 2300, 2400]
    facts, cells = read_as_map_server(tmp_path / "my_site_map.yaml")
    assert (facts["origin"], facts["resolution"], facts["negate"]) == ([-4, -3, 0], 0.1, 0)
    assert (cells[35:45, 55:65] == 100).all()
    assert [(cells == value).sum() for value in (100, 0, -1)] == [100, 2300, 2400]


@pytest.mark.parametrize(
    ("out", "message"),
    [("map.pgm", "end in .yaml"), ("no/map.yaml", "no folder"), ("site.yaml", "overwrite the world")],
)
def test_the_command_refuses_a_file_that_it_cannot_or_must_not_write(tmp_path, monkeypatch, capsys, out, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "site.yaml").write_text("version: 1")
    assert main(["map", "site.yaml", out]) == 1
    assert message in capsys.readouterr().err
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("site.yaml", "version: 1")]


def test_a_scenario_is_mapped_whatever_the_case_of_its_suffix(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fleets = "[{name: lifter, model: rack_lifter, count: 1}]"
    for name in ("small.yaml", "LARGE.YAML"):
        (tmp_path / name).write_text(f"version: 1\nworld: {{goods_to_person: {{}}}}\nfleets: {fleets}\n")
        assert main(["map", name, "--resolution", "0.5", "--movable"]) == 0
    assert (tmp_path / "LARGE_map.pgm").read_bytes() == (tmp_path / "small_map.pgm").read_bytes()


@pytest.mark.parametrize("world", ["office", "hotel"])
def test_the_lanes_of_a_real_site_are_free_on_its_maps(shared, world):
    sim, _ = load_shared(shared, world)
    maps = {level: OccupancyMap.of(sim, level) for level in sim.site.levels}
    values = []
    for file in (shared / "rmf" / "worlds" / world).glob("nav_graphs/*.yaml"):
        for name, level in yaml.safe_load(file.read_text())["levels"].items():
            for start, end, _ in level["lanes"]:
                points = np.linspace(level["vertices"][start][:2], level["vertices"][end][:2], 200)
                values += [cell(maps[name], *point) for point in points]
    assert len(values) > 1000
    assert 100 not in values
    assert values.count(0) > 0.995 * len(values)


def test_the_map_of_the_aws_warehouse_agrees_with_the_one_that_ships_with_it(shared):
    """Prints the figures of docs/maps.md."""
    image = pytest.importorskip("PIL.Image")
    folder, sim = shared / "aws_warehouse", Simulation()
    SimObject.from_sdf(folder / "worlds/small_warehouse/small_warehouse.world", sim, [folder / "models"], strict=True)
    facts = yaml.safe_load((folder / "maps/005/map.yaml").read_text())
    with image.open(folder / "maps/005" / facts["image"]) as picture:
        darkness = 1 - np.asarray(picture.convert("L"))[::-1] / 255
    occupied, free = darkness > facts["occupied_thresh"], darkness < facts["free_thresh"]

    def agreement(shift, heights):
        corner = np.add(facts["origin"][:2], shift)
        region = (*corner, *(corner + np.multiply(darkness.shape[::-1], 0.05)))
        cells = OccupancyMap.of(sim, heights=heights, region=region).cells
        same = (occupied & (cells == 100)) | (free & (cells == 0))
        gaps = distance_transform_edt(cells != 100)[occupied] * 0.05
        figures = same.sum() / (occupied | free).sum(), (gaps < 0.051).mean(), (gaps < 0.251).mean()
        print(shift, heights, *(f"{each:.1%}" for each in figures))
        return np.array(figures)

    assert (agreement((0, 0), (0.05, 1.0)) > (0.8, 0.5, 0.98)).all()
    assert (agreement((0, 0), (0.2, 0.2)) > (0.9, 0.5, 0.98)).all()
    assert (agreement((0.1, 0.15), (0.2, 0.2)) > (0.95, 0.9, 0.98)).all()


def test_the_example_of_the_page_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    made = run_examples("maps.md")["grid"]
    np.testing.assert_array_equal(read_as_map_server(tmp_path / "site.yaml")[1], made.cells)
