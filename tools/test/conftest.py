import os
import shutil
import sys

import pytest

from workspace import environment
from workspace.paths import ROOT

# For the benchmark.
sys.path.append(str(ROOT))


@pytest.fixture
def checkout(tmp_path):
    """A checkout with the tools and no packages, in which nothing is set up."""
    root = tmp_path / "checkout"
    shutil.copytree(ROOT / "tools", root / "tools")
    shutil.copy(ROOT / "colcon.meta", root)
    (root / "src").mkdir()
    return root


@pytest.fixture
def plain_shell():
    """The environment of a shell in which no ROS 2 is sourced."""
    return environment.without_ros()


@pytest.fixture
def ros_shell():
    assert "AMENT_PREFIX_PATH" in os.environ, "Run these tests through tools/with-ros."
    return dict(os.environ)
