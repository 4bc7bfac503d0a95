"""The launch files for Open-RMF, under the real ``ros2 launch``, with packages laid out like those of rmf_demos."""

import importlib.util
import os
import shutil
import signal
from contextlib import contextmanager
from pathlib import Path
from xml.etree import ElementTree

import pytest
from ament_index_python import get_package_share_directory, get_packages_with_prefixes
from diagnostic_msgs.msg import DiagnosticArray
from visualization_msgs.msg import MarkerArray

from pybullet_fleet_core.recording import Recording
from pybullet_fleet_ros import qos
from pybullet_fleet_ros.harness.client import Client
from pybullet_fleet_ros.harness.domain import private_domain
from pybullet_fleet_ros.harness.process import Process

needs_launch = pytest.mark.skipif(
    not (shutil.which("ros2") and importlib.util.find_spec("ros2launch")),
    reason="`ros2 launch` comes only with an installed ROS 2; the PyPI builds lack it.",
)

FILE = Path(get_package_share_directory("pybullet_fleet_bringup"), "launch", "rmf_simulation.launch.xml")
SIMULATION = ["pybullet_fleet_bringup", FILE.name, "headless:=true"]
DEMO = ["pybullet_fleet_bringup", "rmf_demo.launch.xml", "headless:=true"]


def write(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    return file


def write_model(folder, name, width):
    shape = f"<collision name='c'><geometry><box><size>{width} 1 1</size></box></geometry></collision>"
    model = f"<model name='{name}'><static>true</static><link name='l'>{shape}</link></model>"
    write(folder / name / "model.sdf", f"<sdf version='1.7'>{model}</sdf>")


def write_world(file, *models):
    includes = "".join(f"<include><uri>model://{name}</uri></include>" for name in models)
    return write(file, f"<sdf version='1.7'><world name='w'>{includes}</world></sdf>")


@pytest.fixture(autouse=True)
def install(tmp_path, monkeypatch):
    """Makes a package, and gives its share folder. Those of an installed rmf_demos are shadowed by it."""
    prefix = tmp_path / "my install"
    monkeypatch.setenv("ROS_HOME", str(tmp_path))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("GZ_SIM_RESOURCE_PATH", raising=False)
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(prefix), prepend=os.pathsep)

    def package(name):
        write(prefix / "share" / "ament_index" / "resource_index" / "packages" / name, "")
        (prefix / "share" / name).mkdir()
        return prefix / "share" / name

    return package


@pytest.fixture
def office(install):
    return write_world(install("rmf_demos_maps") / "maps" / "office" / "office.world")


@contextmanager
def launched(*arguments):
    with (
        private_domain() as domain,
        Process(["ros2", "launch", *map(str, arguments)], domain) as process,
        Client(domain, process) as client,
    ):
        client.connect()
        yield client


def figures(client):
    message = client.wait_for(client.listen(DiagnosticArray, "/diagnostics").copy)[-1]
    return {pair.key: pair.value for status in message.status for pair in status.values}


def test_every_argument_of_the_replaced_file_is_taken_with_its_default():
    defaults = {each.get("name"): each.get("default") for each in ElementTree.parse(FILE).iter("arg")}
    replaced = {"map_package": "rmf_demos_maps", "use_crowdsim": "0", "gazebo_version": "8", "sim_update_rate": "100"}
    ours = {"headless": "false", "world": "", "real_time_factor": "1.0", "record": ""}
    assert defaults == {**replaced, "map_name": "", **ours}


@needs_launch
def test_a_map_and_its_models_are_found_in_gazebos_order_and_ctrl_c_ends_it(install, tmp_path, monkeypatch):
    site = install("my_maps") / "maps" / "depot"
    monkeypatch.setenv("GZ_SIM_RESOURCE_PATH", f"{tmp_path}/none::{tmp_path}/mine")
    folders = [tmp_path / "mine", install("rmf_demos_assets") / "models", site / "models", tmp_path / ".gazebo/models"]
    # Model n is in the folders from the nth on, and its width tells which of them it came from.
    names = ["first", "second", "third", "fourth"]
    for rank, folder in enumerate(folders, 1):
        for name in names[:rank]:
            write_model(folder, name, rank)
    world = write_world(site / "depot.world", *names)
    unused = ["gazebo_version:=7", "sim_update_rate:=50"]
    with launched(*SIMULATION, "map_package:=my_maps", "map_name:=depot", "real_time_factor:=5", *unused) as client:
        shown = figures(client)
        assert (shown["world"], shown["requested_real_time_factor"]) == (str(world), "5.0")
        scene = client.wait_for(client.listen(MarkerArray, "fleet/markers", qos.LATCHED).copy)[-1]
        assert [marker.scale.x for marker in scene.markers[1:]] == [1, 2, 3, 4]
        client.server.signal(signal.SIGINT)
        assert client.server.wait(120) == 0
        output = client.server.output
    assert "process has finished cleanly" in output
    assert not any(word in output for word in ("Traceback", "rviz2", "no folder", "Crowds"))


@needs_launch
def test_a_run_is_recorded_to_the_end_of_the_launch(office, tmp_path):
    pytest.importorskip("mcap", reason="Recordings need the extra `record`.")
    with launched(*SIMULATION, "map_name:=office", f"record:={tmp_path}/run.mcap") as client:
        assert client.server.stop(120) == 0
    with Recording(tmp_path / "run.mcap") as recording:
        assert recording.complete


@needs_launch
def test_a_world_needs_no_package_and_crowds_get_a_warning(tmp_path):
    write_model(tmp_path / "my site" / "models", "post", 1)
    world = write_world(tmp_path / "my site" / "a: b.world", "post")
    with launched(*SIMULATION, f"world:={world}", "map_package:=not_installed", "use_crowdsim:=1") as client:
        shown = figures(client)
        assert (shown["world"], shown["missing_models"]) == (str(world), "")
        assert "[WARNING] [rmf_simulation]: Crowds are not simulated" in client.server.output


@needs_launch
def test_the_including_file_and_ours_leave_each_others_configurations_alone(office, tmp_path):
    theirs = {"use_sim_time": "true", "namespace": "rmf", "params_file": "/no.yaml", "rviz": "x", "world": "office"}
    settings = "".join(f"<let name='{name}' value='{value}'/>" for name, value in theirs.items())
    file = write(
        tmp_path / "site.launch.xml",
        f"""<launch>{settings}<set_parameter name="use_sim_time" value="true"/>
        <include file="{FILE}"><arg name="map_name" value="$(var world)"/></include>
        <arg name="real_time_factor" default="theirs"/><log message="factor is $(var real_time_factor)"/></launch>""",
    )
    with launched(file, "headless:=True") as client:
        assert figures(client)["world"] == str(office)
        assert "factor is theirs" in client.server.output


@needs_launch
@pytest.mark.skipif("rviz2" not in get_packages_with_prefixes(), reason="RViz is not installed.")
def test_rviz_starts_unless_headless_and_the_simulator_outlives_it(office, monkeypatch):
    # No window opens without a display, and RViz ends.
    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    monkeypatch.delenv("DISPLAY", raising=False)
    with launched(*SIMULATION[:-1], "map_name:=office") as client:
        client.wait_for(lambda: "process has died" in client.server.output)
        assert f"rviz2 -d {FILE.parents[1]}/rviz/rmf.rviz" in client.server.output
        assert figures(client)["world"] == str(office)


@needs_launch
@pytest.mark.skipif("rviz2" in get_packages_with_prefixes(), reason="RViz is installed.")
def test_without_rviz_the_simulator_runs_and_says_so(office):
    with launched(*SIMULATION[:-1], "map_name:=office") as client:
        assert "RViz is not installed" in client.server.output


@needs_launch
@pytest.mark.parametrize("site", ["office", "office_mock_traffic_light"])
def test_a_demo_site_starts_on_simulation_time_with_its_map(install, office, site):
    defaults = "".join(f"<arg name='{name}' default='false'/>" for name in ("use_sim_time", "headless", "failover"))
    report = "<log message='site has $(var use_sim_time) $(var headless) $(var failover)'/>"
    write(install("rmf_demos") / f"{site}.launch.xml", f"<launch>{defaults}{report}</launch>")
    with launched(*DEMO, f"map_name:={site}", "real_time_factor:=10", "failover:=yes") as client:
        shown = figures(client)
        assert (shown["world"], shown["requested_real_time_factor"]) == (str(office), "10.0")
        assert "site has true true yes" in client.server.output


@needs_launch
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "map_name:=NAME or world:=FILE"),
        (["map_name:=ofice"], "The maps of rmf_demos_maps are: office."),
        (["map_name:=office", "map_package:=not_installed"], "'not_installed' is not installed"),
        (["map_name:=office", "world:=/no/such.world"], "/no/such.world"),
        (["map_name:=office", "real_time_factor:=-1"], "real_time_factor must be"),
        (["map_name:=office", "real_time_factor:=fast"], "real_time_factor must be a number, got 'fast'"),
        (["map_name:=office", "headless:=yes"], "headless must be true, false, 1 or 0"),
    ],
)
def test_a_bad_argument_says_why_and_ends_what_the_including_file_started(office, tmp_path, arguments, message):
    file = write(
        tmp_path / "site.launch.xml", f'<launch><executable cmd="sleep 600"/><include file="{FILE}"/></launch>'
    )
    command = ["ros2", "launch", str(file), "headless:=true", *arguments]
    with private_domain() as domain, Process(command, domain) as process:
        process.wait(120)
        assert message in process.output
        assert "Traceback" not in process.output
        with pytest.raises(ProcessLookupError):
            os.killpg(process.pid, 0)
