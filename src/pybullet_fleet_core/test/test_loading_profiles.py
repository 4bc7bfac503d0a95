"""The ``<physics>`` elements of a world."""

import json

import pytest

from pybullet_fleet_core._cli import main
from pybullet_fleet_core._models import load_world
from pybullet_fleet_core._models.profiles import PhysicsProfile

pytestmark = pytest.mark.filterwarnings("error::pybullet_fleet_core.errors.FleetWarning")

SDF_DEFAULT = PhysicsProfile("default_physics", 0.001, 1, 50, 1, False, (0, 0, -9.8))
TWO = """<gravity>0 0 -1.6</gravity>
<physics name="plain" type="ode"><ode><solver><island_threads>0</island_threads></solver></ode></physics>
<physics name="split" type="ode" default="true">
  <max_step_size>0.004</max_step_size><real_time_factor>2</real_time_factor>
  <ode><solver>
    <iters>30</iters><island_threads>3</island_threads><thread_position_correction>1</thread_position_correction>
    <sor>1.4</sor>
  </solver></ode>
</physics>"""


@pytest.fixture
def file(tmp_path):
    def write(body):
        (tmp_path / "w.world").write_text(f"<sdf version='1.6'><world name='w'>{body}</world></sdf>")
        return tmp_path / "w.world"

    return write


def test_the_marked_profile_comes_first_and_each_has_its_settings(file):
    world = load_world(path := file(TWO))
    assert world.profiles == (
        PhysicsProfile("split", 0.004, 2, 30, 3, True, (0, 0, -1.6)),
        PhysicsProfile("plain", 0.001, 1, 50, 1, False, (0, 0, -1.6)),
    )
    ignored = f"{path}:7: <sor>: ode/solver/sor is not simulated, and is ignored."
    assert world.profile_warnings == {"split": (ignored,), "plain": ()}


@pytest.mark.parametrize(("marks", "default"), [("000", "a"), ("011", "b")])
def test_the_default_is_the_first_that_is_marked_or_else_the_first(file, marks, default):
    body = "".join(f"<physics name='{name}' default='{mark}'/>" for name, mark in zip("abc", marks, strict=True))
    assert load_world(file(body)).profiles[0].name == default


def test_gravity_is_read_wherever_it_stands(file):
    assert load_world(file("")).profiles == ()
    assert load_world(file("<gravity>1 0 -3</gravity>")).profiles == (PhysicsProfile(gravity=(1, 0, -3)),)
    assert load_world(file("<physics><gravity>0 0 -3</gravity></physics>")).profiles[0].gravity == (0, 0, -3)


@pytest.mark.parametrize(("engine", "iterations"), [("ode", 10), ("bullet", 20), ("simbody", 10)])
def test_the_iterations_of_the_profiles_own_engine_count(file, engine, iterations):
    solvers = "<bullet><solver><iters>20</iters></solver></bullet><ode><solver><iters>10</iters></solver></ode>"
    world = load_world(file(f"<physics type='{engine}'>{solvers}</physics>"))
    assert world.profiles[0].solver_iterations == iterations
    assert len(world.profile_warnings["default_physics"]) == 1


@pytest.mark.parametrize(
    ("rate", "factor", "pace", "warned"), [(0, None, 0, 0), (500, None, 0.5, 0), (1000, 1, 1, 0), (0, 1, 1, 1)]
)
def test_the_update_rate_sets_the_pace_unless_the_factor_does(file, rate, factor, pace, warned):
    body = f"<real_time_update_rate>{rate}</real_time_update_rate>"
    body += f"<real_time_factor>{factor}</real_time_factor>" if factor else ""
    world = load_world(file(f"<physics>{body}</physics>"))
    assert (world.profiles[0].real_time_factor, len(world.profile_warnings["default_physics"])) == (pace, warned)


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ("<max_step_size>0</max_step_size>", "<max_step_size>"),
        ("<max_step_size>0,01</max_step_size>", "'0,01'"),
        ("<max_step_sise>0.01</max_step_sise>", "max_step_sise"),
        ("<real_time_factor>-1</real_time_factor>", "<real_time_factor>"),
        ("<real_time_update_rate>inf</real_time_update_rate>", "<real_time_update_rate>"),
        ("<gravity>0 -9.8</gravity>", "3 numbers"),
        ("<ode><solver><iters>2.5</iters></solver></ode>", "whole number"),
        ("<ode><solver><island_threads>-2</island_threads></solver></ode>", "<island_threads>"),
        ("<ode><solver><thread_position_correction>yes</thread_position_correction></solver></ode>", "'yes'"),
        ("</physics><physics><max_step_size>0.01</max_step_size>", "another profile"),
    ],
)
def test_a_bad_setting_loads_with_its_default_and_is_kept_as_a_warning(file, body, named):
    world = load_world(path := file(f"\n<physics>{body}</physics>"))
    assert world.profiles == (SDF_DEFAULT,)
    (warning,) = world.profile_warnings["default_physics"]
    assert warning.startswith(f"{path}:2: ")
    assert named in warning


def test_inspect_lists_the_profiles(file, capsys):
    assert main(["inspect", str(file(TWO))]) == 0
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert {"split (default) 0.004 2 30 3 0 0 -1.6", "plain 0.001 1 50 1 0 0 -1.6"} <= set(lines)
    assert any(line.startswith("split: ") and "ode/solver/sor" in line for line in lines)
    assert main(["inspect", str(file(TWO)), "--json"]) == 0
    listed = json.loads(capsys.readouterr().out)["physics_profiles"]
    assert [(each["name"], each["island_threads"], len(each["warnings"])) for each in listed] == [
        ("split", 3, 1),
        ("plain", 1, 0),
    ]
