import platform
import subprocess
import sysconfig
import zipfile

import pytest

from workspace import preflight, underlay
from workspace.console import WorkspaceError
from workspace.domain import private_domain
from workspace.folders import claimed
from workspace.venvs import Venv


def write_wheel(folder, name):
    with zipfile.ZipFile(folder / f"{name}-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr(f"{name}.py", "")
        wheel.writestr(f"{name}-1.dist-info/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n")
        wheel.writestr(f"{name}-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{name}-1.dist-info/RECORD", "")


def test_an_environment_follows_its_lock_and_repairs_a_half_installed_package(tmp_path):
    for name in ("kept", "dropped"):
        write_wheel(tmp_path, name)
    lock = tmp_path / "lock.txt"
    venv = Venv(tmp_path / "venv")
    venv.create()
    lock.write_text(f"--no-index\n--find-links {tmp_path}\nkept==1\ndropped==1\n")
    venv.install(lock)

    (venv.site_packages / "kept.py").unlink()
    (venv.site_packages / "kept-1.dist-info" / "INSTALLER").unlink()
    lock.write_text(lock.read_text().replace("dropped==1\n", ""))
    venv.install(lock)

    assert subprocess.run([venv.python, "-c", "import kept"]).returncode == 0
    assert subprocess.run([venv.python, "-c", "import dropped"]).returncode == 1


def test_a_folder_is_kept_until_it_moves(tmp_path):
    with claimed(tmp_path / "here"):
        (tmp_path / "here" / "built").touch()
    with claimed(tmp_path / "here"):
        assert (tmp_path / "here" / "built").exists()
    with claimed((tmp_path / "here").rename(tmp_path / "there")):
        assert not (tmp_path / "there" / "built").exists()


def test_an_unsupported_platform_is_named_and_costs_no_build(tmp_path, monkeypatch):
    with claimed(tmp_path / "folder", "before"):
        (tmp_path / "folder" / "built").touch()
    monkeypatch.setattr(platform, "machine", lambda: "riscv64")
    with (
        pytest.raises(WorkspaceError, match=r"riscv64\. Install ROS 2 Jazzy"),
        claimed(tmp_path / "folder", "after", underlay.Wheels().check),
    ):
        pass
    assert (tmp_path / "folder" / "built").exists()


def test_all_that_is_missing_is_listed_at_once(tmp_path, monkeypatch):
    monkeypatch.setenv("CXX", "nowhere -m64")
    monkeypatch.setattr(sysconfig, "get_path", lambda name: str(tmp_path))
    with pytest.raises(WorkspaceError, match=r"C\+\+ compiler: nowhere was not found.*\n.*Python's headers"):
        preflight.require_build_tools()


def test_a_sourced_ros_wins_over_the_wheels(ros_shell, plain_shell):
    assert isinstance(underlay.detect(ros_shell), underlay.Sourced)
    assert isinstance(underlay.detect(plain_shell), underlay.Wheels)


def test_two_test_runs_get_two_domains():
    with private_domain() as first, private_domain() as second:
        assert first["ROS_DOMAIN_ID"] != second["ROS_DOMAIN_ID"]
