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
