"""Finding RViz."""

import os
import shutil
from pathlib import Path

from ament_index_python import PackageNotFoundError, get_package_share_directory


def rviz_command() -> list[str] | str:
    """The command that opens RViz on the fleet, or the reason why there is none."""
    program = shutil.which("rviz2")
    if program is None:
        return "it is not installed"
    if not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        return "there is no display"
    try:
        configuration = Path(get_package_share_directory("pybullet_fleet_bringup"), "rviz", "fleet.rviz")
    except PackageNotFoundError:
        return "pybullet_fleet_bringup, which has its configuration, is not built"
    return [program, "-d", str(configuration), "--ros-args", "-p", "use_sim_time:=true"]
