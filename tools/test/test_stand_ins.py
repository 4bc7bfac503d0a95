import json

import pytest
import yaml

from workspace.console import WorkspaceError
from workspace.overlay import Overlay
from workspace.paths import ROOT, WIRE_FACTS
from workspace.stand_ins import read_table, write_packages
from workspace.underlay import find_package


def built_hash(interface, env):
    prefix = find_package(interface.package, env)
    description = json.loads((prefix / "share" / interface.package / interface.file).with_suffix(".json").read_text())
    hashes = {entry["type_name"]: entry["hash_string"] for entry in description["type_hashes"]}
    return hashes[f"{interface.package}/{interface.kind}/{interface.name}"]


@pytest.fixture
def table(tmp_path):
    def read(text):
        (tmp_path / "table.toml").write_text(text)
        return read_table(tmp_path / "table.toml")

    return read


@pytest.fixture
def upstream(table):
    """Every interface for which the shared folder records the upstream facts."""
    path = ROOT.parent / "shared" / "wire_types.yaml"
    if not path.exists():
        pytest.skip(f"{path} is absent")
    lines = []
    for package, rows in yaml.safe_load(path.read_text()).items():
        for name, row in rows.items():
            lines += [f'["{package}/{name}"]', *(f"{key} = {json.dumps(value)}" for key, value in row.items())]
    return table("\n".join(lines))


@pytest.mark.parametrize("interface", read_table(WIRE_FACTS), ids=lambda interface: interface.name)
def test_the_type_in_the_workspace_has_the_upstream_hash(interface, ros_shell):
    assert built_hash(interface, ros_shell) == interface.hash


def test_the_table_agrees_with_upstream(upstream):
    assert set(read_table(WIRE_FACTS)) <= set(upstream)


@pytest.mark.long
def test_messages_services_and_actions_all_build_to_their_upstream_hashes(upstream, tmp_path, ros_shell):
    overlay = Overlay(tmp_path / "src", tmp_path / "out")
    write_packages(upstream, overlay.sources)
    overlay.build(ros_shell, "")
    env = overlay.activated(ros_shell)
    assert [row.name for row in upstream if built_hash(row, env) != row.hash] == []


def test_sections_are_written_in_the_order_of_ros_whatever_the_table_s(table, tmp_path):
    interfaces = table("""
        ["demo/action/Go"]
        hash = ""
        feedback = ["float32 left"]
        result = []
        goal = ["geometry_msgs/Pose to", "demo/Mode mode"]
    """)
    write_packages(interfaces, tmp_path / "src")
    package = tmp_path / "src" / "demo"
    assert (
        package / "action/Go.action"
    ).read_text() == "geometry_msgs/Pose to\ndemo/Mode mode\n---\n---\nfloat32 left\n"
    assert (package / "package.xml").read_text().count("<depend>") == 1


def test_a_stand_in_goes_once_it_is_not_needed(tmp_path):
    write_packages(read_table(WIRE_FACTS), tmp_path)
    assert (tmp_path / "tf2_msgs").exists()
    write_packages([], tmp_path)
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("text", "message"),
    [('["demo/Go"]', "package/msg/Name"), ('["demo/srv/Go"]\nhash = ""\nrequest = []', "hash, request, response")],
)
def test_a_wrong_row_is_explained(table, text, message):
    with pytest.raises(WorkspaceError, match=message):
        table(text)
