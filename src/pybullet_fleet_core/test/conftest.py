from functools import partialmethod
from pathlib import Path

import pytest

from pybullet_fleet_core import Simulation


@pytest.fixture(scope="session")
def shared():
    """The folder of real worlds and loader cases that lies beside the repository."""
    folder = Path(__file__).resolve().parents[4] / "shared"
    if not (folder / "rmf").is_dir():
        pytest.skip("the folder 'shared' with the Open-RMF worlds is not beside the repository")
    return folder


_CORE_OF_CONFORMANCE = ("test_actions", "test_collisions", "test_joints", "test_motion")
"""With a physics engine, and on JAX, the other files that use `backend` are long tests."""


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        backend = str(item.callspec.params.get("backend")) if hasattr(item, "callspec") else ""
        if ("+" in backend or backend == "jax") and item.path.stem not in _CORE_OF_CONFORMANCE:
            item.add_marker(pytest.mark.long)


class _Half:
    def __init__(self, which):
        self.which = which

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items):
        items[:] = items[self.which :: 2]


def pytest_addoption(parser):
    parser.addoption("--half", type=int, choices=(0, 1), help="run every second test, from the first or the second")


def pytest_configure(config):
    if (which := config.getoption("--half", None)) is not None:
        config.pluginmanager.register(_Half(which))


_WITH_EXTRAS = [pytest.param(name, marks=pytest.mark.extras) for name in ("jax", "native+mjx")]


@pytest.fixture(params=["native", "numpy", "native+pybullet", *_WITH_EXTRAS])
def backend(request, monkeypatch):
    """The tests that use it are the conformance suite. After a plus is the `physics` that their simulations get."""
    name, _, physics = request.param.partition("+")
    if name == "jax":
        pytest.importorskip("jax")
    if physics:
        pytest.importorskip("mujoco" if physics == "mjx" else physics)
        monkeypatch.setattr(Simulation, "__init__", partialmethod(Simulation.__init__, physics=physics))
    return name


@pytest.fixture(scope="module")
def no_installed_models(tmp_path_factory):
    """Hides the models and worlds that a user of Gazebo or Open-RMF may well have."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
        for name in (
            "GZ_SIM_RESOURCE_PATH",
            "IGN_GAZEBO_RESOURCE_PATH",
            "GAZEBO_MODEL_PATH",
            "SDF_PATH",
            "AMENT_PREFIX_PATH",
        ):
            patch.delenv(name, raising=False)
        yield
