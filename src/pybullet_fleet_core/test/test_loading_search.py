"""Where files are looked for, and what a request that is not trusted can reach."""

import pytest

from pybullet_fleet_core._models import load_model, load_world
from pybullet_fleet_core.errors import FleetError, ModelError, UnknownNameError

TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"


@pytest.fixture(autouse=True)
def empty_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    for name in ("GZ_SIM_RESOURCE_PATH", "GAZEBO_MODEL_PATH", "GZ_FUEL_CACHE_PATH", "AMENT_PREFIX_PATH"):
        monkeypatch.delenv(name, raising=False)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def sdf(name, body="<link name='a'/>"):
    return f"<sdf version='1.7'><model name='{name}'>{body}</model></sdf>"


def including(uri):
    return f"<sdf version='1.7'><world name='w'><include><uri>{uri}</uri></include></world></sdf>"


def with_mesh(uri):
    collision = f"<collision><geometry><mesh filename='{uri}'/></geometry></collision>"
    return f"<robot name='r'><link name='a'>{collision}</link></robot>"


def install_package(prefix, name, monkeypatch):
    write(prefix / "share/ament_index/resource_index/packages" / name, "")
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(prefix))
    return prefix / "share" / name


def test_the_search_order(tmp_path, monkeypatch):
    world = write(tmp_path / "maps/worlds/site/site.world", including("model://crate"))
    monkeypatch.setenv("GZ_SIM_RESOURCE_PATH", f"{tmp_path / 'absent'}:{tmp_path / 'gz'}")
    monkeypatch.setenv("GAZEBO_MODEL_PATH", str(tmp_path / "classic"))
    for folder in reversed(["given", "maps/worlds/site/models", "maps/models", "gz", "classic", "home/.gazebo/models"]):
        write(tmp_path / folder / "crate/model.sdf", sdf(folder))
        assert load_world(world, [tmp_path / "given"], strict=True).placements[0].name == folder


def test_a_fuel_url_finds_the_newest_cached_version_or_a_folder_of_that_name(tmp_path):
    world = write(tmp_path / "w.world", including("https://fuel.example/1.0/Owner/models/Big%20Crate"))
    write(tmp_path / "models/Big Crate/model.sdf", sdf("local"))
    assert load_world(world).placements[0].name == "local"
    for version in ("9", "10"):
        write(tmp_path / "home/.gz/fuel/fuel.example/owner/models/big crate" / version / "model.sdf", sdf(version))
    assert load_world(world).placements[0].name == "10"


@pytest.mark.parametrize(
    ("uri", "names"),
    [("model://sun", []), ("https://fuel.example/1.0/Owner/models/Ground Plane", ["ground_plane"])],
)
def test_the_sun_and_the_ground_plane_are_never_missing(tmp_path, uri, names):
    world = load_world(write(tmp_path / "w.world", including(uri)), strict=True)
    assert [placement.name for placement in world.placements] == names


def test_a_package_is_found_around_its_own_file_whatever_its_folder_is_called(tmp_path):
    write(tmp_path / "checkout/package.xml", "<package><name>parts</name></package>")
    write(tmp_path / "checkout/meshes/m.obj", TRIANGLE)
    robot = write(tmp_path / "checkout/a/b/c/d/r.urdf", with_mesh("package://parts/meshes/m.obj"))
    assert len(load_model(robot).links[0].shapes[0].mesh.faces) == 1


def test_a_model_is_loaded_by_folder_config_file_or_uri(tmp_path):
    write(tmp_path / "m/model.config", "<model><sdf version='1.7'>new.sdf</sdf><sdf version='9.0'>no</sdf></model>")
    file = write(tmp_path / "m/new.sdf", sdf("crate"))
    for source in (file.parent, str(file.parent / "model.config"), f"file://{file}", "m", "model://m/new.sdf"):
        assert load_model(source, tmp_path).name == "crate"


def test_a_model_with_a_missing_include_is_refused():
    with pytest.raises(ModelError, match="model://no_arm"):
        load_model(sdf("m", "<link name='a'/><include><uri>model://no_arm</uri></include>"))


def test_a_resource_path_that_does_not_exist_is_pointed_out(tmp_path):
    with pytest.raises(ModelError, match=r"modles \(no such folder\)"):
        load_model(with_mesh("m.obj"), [tmp_path / "modles"])


@pytest.mark.parametrize("uri", ["m.obj", "model://crate/m.obj", "file://{granted}/m.obj", "package://parts/m.obj"])
def test_a_request_reaches_the_resource_paths_and_installed_packages(tmp_path, monkeypatch, uri):
    write(tmp_path / "granted/m.obj", TRIANGLE)
    write(tmp_path / "granted/crate/m.obj", TRIANGLE)
    share = install_package(tmp_path / "install", "parts", monkeypatch)
    share.mkdir()
    # As colcon's --symlink-install leaves it.
    (share / "m.obj").symlink_to(write(tmp_path / "src/m.obj", TRIANGLE))
    model = load_model(with_mesh(uri.format(granted=tmp_path / "granted")), [tmp_path / "granted"], trusted=False)
    assert len(model.links[0].shapes[0].mesh.faces) == 1


@pytest.mark.parametrize(
    "uri",
    [
        "{private}",
        "file://{private}",
        "../granted_not/{name}",
        "%2e%2e/granted_not/{name}",
        "..\\granted_not\\{name}",
        "model://crate/../../granted_not/{name}",
        "package://parts/../../../granted_not/{name}",
        "link/{name}",
        "model://{name}",
    ],
)
@pytest.mark.parametrize(("name", "text"), [("m.obj", with_mesh), ("m.sdf", including)])
def test_a_request_reaches_nothing_else_and_cannot_tell_what_exists(tmp_path, monkeypatch, uri, name, text):
    private = write(tmp_path / "granted_not" / name, TRIANGLE if name == "m.obj" else sdf("private"))
    write(tmp_path / "granted/crate/model.sdf", sdf("crate"))
    (tmp_path / "granted/link").symlink_to(private.parent)
    install_package(tmp_path / "install", "parts", monkeypatch)
    monkeypatch.setenv("GZ_SIM_RESOURCE_PATH", str(private.parent))
    arguments = (text(uri.format(private=private, name=name)), [tmp_path / "granted"])
    assert load_model(*arguments).links
    with pytest.raises(ModelError) as present:
        load_model(*arguments, trusted=False)
    private.unlink()
    with pytest.raises(ModelError) as absent:
        load_model(*arguments, trusted=False)
    assert str(present.value) == str(absent.value)


def test_a_request_cannot_give_a_path(tmp_path, monkeypatch):
    file = write(tmp_path / "crate/model.sdf", sdf("crate"))
    for source in (file, str(file), f"file://{file}", "crate/model.sdf", "..", "model.sdf"):
        with pytest.raises(ModelError, match="is a path"):
            load_model(source, [tmp_path], trusted=False)
    monkeypatch.chdir(tmp_path)
    assert load_model("crate").name == "crate"
    with pytest.raises(UnknownNameError):
        load_model("crate", trusted=False)


def test_a_model_config_cannot_lead_a_request_outside(tmp_path):
    write(tmp_path / "private.sdf", sdf("private"))
    write(tmp_path / "granted/m/model.config", "<model><sdf version='1.7'>../../private.sdf</sdf></model>")
    with pytest.raises(ModelError, match="not found"):
        load_model("m", [tmp_path / "granted"], trusted=False)


@pytest.mark.parametrize("trusted", [True, False])
@pytest.mark.parametrize(
    "source",
    [None, 5, b"cube", "", " ", "a\0b", "\ud800", "<a\ud800/>", "x" * 5000, "/", "model://", "~none/m"],
    ids=lambda source: ascii(source)[:12],
)
def test_a_source_that_is_nothing_raises_our_own_error(tmp_path, source, trusted):
    with pytest.raises(FleetError):
        load_model(source, [tmp_path], trusted=trusted)
