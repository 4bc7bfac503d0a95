from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared():
    """The folder of real worlds and loader cases that lies beside the repository."""
    folder = Path(__file__).resolve().parents[4] / "shared"
    if not (folder / "rmf").is_dir():
        pytest.skip("the folder 'shared' with the Open-RMF worlds is not beside the repository")
    return folder


@pytest.fixture(params=["native", "numpy"])
def backend(request):
    return request.param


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
