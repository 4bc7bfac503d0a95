"""Models and worlds by name."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from scenes import at, go, run, urdf

from pybullet_fleet_core import ErrorCode, FleetError, SimObject, Simulation, resolve_environment, resolve_urdf
from pybullet_fleet_core._cli import main

pytestmark = pytest.mark.usefixtures("no_installed_models")

WORLD = "<sdf version='1.9'><world name='w'><include><uri>model://{}</uri></include></world></sdf>"


def write(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def test_our_own_names_are_files():
    assert (resolve_urdf("cube").name, resolve_environment("warehouse").name) == ("model.urdf", "warehouse.world")
    assert resolve_urdf(resolve_urdf("cube")).is_file()


@pytest.mark.filterwarnings("ignore::pybullet_fleet_core.FleetWarning")
@pytest.mark.parametrize("name", ["husky", "kuka", "panda", "r2d2", "racecar", "wsg50"])
def test_pybullets_robots_spawn_by_name_also_for_a_request(name):
    data = Path(pytest.importorskip("pybullet_data").getDataPath())
    assert resolve_urdf(name).is_relative_to(data)
    (robot,) = Simulation().spawn(name, [at(0, 0)], trusted=False)
    assert robot.name == f"{name}_0"
    assert robot.shapes
    assert robot.joint_positions


@pytest.mark.parametrize("name", ["kiva_shelf", "samurai", "stadium"])
def test_pybullets_scenery_is_static(name):
    pytest.importorskip("pybullet_data")
    objects = SimObject.from_sdf(name, Simulation())
    assert {item.collision_mode for item in objects} == {"static"}
    assert resolve_environment(name).is_file()


def test_a_robot_drives_in_the_samurai_temples_yard():
    """As a hull, its one mesh would fill the yard."""
    pytest.importorskip("pybullet_data")
    sim = Simulation()
    SimObject.from_sdf("samurai", sim)
    move = go(sim.spawn("cube", [at(0, 0)])[0], at(3, 3))
    run(sim, move)
    assert (move.status.name, sim.collision_count) == ("SUCCEEDED", 0)


@pytest.mark.parametrize(
    ("name", "resource_path", "file"),
    [
        ("office", "rmf", "rmf/worlds/office/office.world"),
        ("hotel", "rmf/worlds", "rmf/worlds/hotel/hotel.world"),
        ("airport_terminal", "rmf/models", "rmf/worlds/airport_terminal/airport_terminal.world"),
        ("office", "rmf/worlds/office", "rmf/worlds/office/office.world"),
        ("small_warehouse", "aws_warehouse", "aws_warehouse/worlds/small_warehouse/small_warehouse.world"),
    ],
)
def test_real_worlds_are_found_on_a_resource_path_or_gazebos(shared, monkeypatch, name, resource_path, file):
    assert resolve_environment(name, [shared / resource_path]) == shared / file
    monkeypatch.setenv("GZ_SIM_RESOURCE_PATH", str(shared / resource_path))
    assert resolve_environment(name) == shared / file


def test_rmf_demos_is_found_where_colcon_installs_it(tmp_path, monkeypatch):
    for package in ("rmf_demos_maps", "rmf_demos_assets"):
        write(tmp_path / package / "share/ament_index/resource_index/packages" / package)
    world = write(tmp_path / "rmf_demos_maps/share/rmf_demos_maps/maps/clinic/clinic.world", WORLD.format("TinyRobot"))
    robot = urdf(("0 0 0", '<sphere radius="1"/>'), name="tiny")
    write(tmp_path / "rmf_demos_assets/share/rmf_demos_assets/models/TinyRobot/model.urdf", robot)
    monkeypatch.setenv("AMENT_PREFIX_PATH", os.pathsep.join(map(str, tmp_path.iterdir())))
    sim = Simulation()
    assert resolve_environment("clinic") == world
    assert [item.name for item in SimObject.from_sdf("clinic", sim, strict=True)] == ["tiny"]
    assert sim.spawn("TinyRobot", [at(5, 0)], trusted=False)[0].model_name == "tiny"


def test_what_is_on_a_resource_path_wins_over_what_is_installed_but_not_over_ours(tmp_path):
    mine = [write(tmp_path / name / "model.urdf", urdf()) for name in ("husky", "cube")]
    assert (resolve_urdf("husky", [tmp_path]) == mine[0], resolve_urdf("cube", [tmp_path]) == mine[1]) == (True, False)
    world = write(tmp_path / "stadium.sdf", WORLD.format("cube"))
    assert resolve_environment("stadium", [tmp_path]) == world


@pytest.mark.parametrize(
    ("resolve", "name", "message"),
    [
        (resolve_environment, "office", "not installed.*github.com/open-rmf/rmf_demos"),
        (resolve_environment, "small_warehouse", "not installed.*aws-robomaker-small-warehouse-world"),
        (resolve_urdf, "TinyRobot", "not installed.*ros-jazzy-rmf-demos-assets"),
        (resolve_environment, "ofice", "no world called 'ofice'.*: office,"),
        (resolve_urdf, "Husky", "no model called 'Husky'.*: husky,"),
    ],
)
def test_an_absent_name_gets_an_install_hint_and_an_unknown_one_the_nearest(resolve, name, message):
    with pytest.raises(FleetError, match=message) as refusal:
        resolve(name)
    assert refusal.value.code is ErrorCode.UNKNOWN_NAME


def test_a_plain_urdf_on_gazebos_path_is_found_but_a_request_is_told_to_use_the_resource_paths(tmp_path, monkeypatch):
    write(tmp_path / "mybot.urdf", urdf(("0 0 0", '<sphere radius="1"/>'), name="mine"))
    monkeypatch.setenv("GZ_SIM_RESOURCE_PATH", str(tmp_path))
    assert resolve_urdf("mybot") == tmp_path / "mybot.urdf"
    with pytest.raises(FleetError, match="add such a folder to resource_paths"):
        Simulation().spawn("mybot", [at(0, 0)], trusted=False)
    assert Simulation().spawn("mybot", [at(0, 0)], resource_paths=[tmp_path], trusted=False)[0].model_name == "mine"


@pytest.mark.filterwarnings("ignore::pybullet_fleet_core.FleetWarning")
def test_a_name_never_spawns_a_stand_in_nor_one_of_two_models(tmp_path):
    sim = Simulation()
    SimObject.from_sdf(write(tmp_path / "w.world", WORLD.format("DeliveryRobot")), sim)
    with pytest.raises(FleetError, match="not installed"):
        sim.spawn("DeliveryRobot", [at(0, 0)])
    for radius in (1, 2):
        sim.spawn(urdf(("0 0 0", f'<sphere radius="{radius}"/>'), name="amr"), [at(0, 0)])
    with pytest.raises(FleetError, match=r"2 models.*called 'amr'"):
        sim.spawn("amr", [at(0, 0)])


def test_the_list_shows_licences_and_what_is_installed(tmp_path, capsys):
    write(tmp_path / "worlds/my_site.world", WORLD.format("cube"))
    assert main(["list", "--resource-path", str(tmp_path)]) == 0
    rows = [line.split()[:4] for line in capsys.readouterr().out.splitlines()]
    assert ["cube", "model", "yes", "Apache-2.0"] in rows
    assert ["small_warehouse", "world", "no", "MIT-0"] in rows
    assert ["my_site", "world", "yes", "unknown"] in rows
    main(["list", "--json"])
    records = json.loads(capsys.readouterr().out)
    assert all(Path(each["path"]).exists() if each["installed"] else each["hint"] for each in records)


def test_the_example_pack_installs_and_its_names_work(tmp_path, monkeypatch, capsys):
    source = Path(__file__).resolve().parents[3] / "examples" / "model_pack"
    if not source.is_dir():
        pytest.skip("the tests are not in a checkout of the repository")
    # Without a network, only a setuptools that makes wheels by itself can build the pack.
    pytest.importorskip("setuptools", minversion="70.1")
    # A copy, since building writes into the folder.
    options = ["--quiet", "--no-index", "--no-build-isolation", "--target", tmp_path / "site"]
    subprocess.run(
        [sys.executable, "-m", "pip", "install", *options, shutil.copytree(source, tmp_path / "p")], check=True
    )
    with pytest.raises(FleetError, match="no world called"):
        resolve_environment("loading_bay")
    monkeypatch.syspath_prepend(tmp_path / "site")

    sim = Simulation()
    SimObject.from_sdf("loading_bay", sim, strict=True)
    sim.spawn("tugger", [at(0, 2, 0)], trusted=False)
    assert [robot.name for robot in sim.robots] == ["tugger_1", "tugger_0"]
    main(["list"])
    rows = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert ["tugger", "model", "yes", "Apache-2.0", "example-fleet-pack"] in rows
    assert "example_fleet_pack" not in sys.modules


@pytest.mark.parametrize("file", ["pallet.urdf", "pallet/model.urdf"])
def test_your_model_wins_over_our_goods_and_equipment_of_that_name(tmp_path, capsys, file):
    mine = write(tmp_path / file, urdf(("0 0 0", "<sphere radius='1'/>"), name="pallet"))
    sim = Simulation()
    assert (resolve_urdf("pallet", [tmp_path]), len(sim.add_objects("pallet", [at(0, 0)])[0].shapes)) == (mine, 5)
    assert len(sim.spawn("pallet", [at(5, 0)], resource_paths=[tmp_path])[0].shapes) == 1
    main(["list", "--json", "--resource-path", str(tmp_path)])
    assert [each["source"] for each in json.loads(capsys.readouterr().out) if each["name"] == "pallet"] == [
        "search path"
    ]


def test_a_model_in_the_simulation_or_its_own_resource_path_wins_over_them_too(tmp_path):
    mine = write(tmp_path / "arm" / "model.urdf", urdf(("0 0 0", "<sphere radius='1'/>"), name="arm"))
    assert resolve_urdf("model://arm", [mine.parent]) == mine != resolve_urdf("model://arm")
    sim = Simulation()
    sim.spawn(mine.read_text(), [at(0, 0)])
    assert sim.spawn("arm", [at(5, 0)])[0].joint_positions == {}
