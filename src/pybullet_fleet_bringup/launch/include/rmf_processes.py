"""The processes of ``rmf_simulation.launch.xml``, which declares the arguments.

An included file sees every launch configuration of the including one. So this reads only those arguments, and does not
go through ``fleet.launch.py``, whose ``namespace``, ``params_file`` and ``rviz`` often mean something else there.
"""

import os
from collections.abc import Mapping
from pathlib import Path

from ament_index_python import get_package_share_directory, get_packages_with_prefixes
from launch.actions import OpaqueFunction, Shutdown
from launch.logging import get_logger
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import Action, LaunchContext, LaunchDescription

FLAGS = {"true": True, "1": True, "false": False, "0": False}


def share(package: str) -> Path | None:
    return Path(get_package_share_directory(package)) if package in get_packages_with_prefixes() else None


def find_world(world: str, map_package: str, map_name: str) -> str:
    # Beside a map's name, a bare word is the including file's own `world`, as in map_name="$(var world)".
    if world and (not map_name or os.sep in world or Path(world).suffix):
        return world
    if not map_name:
        raise ValueError("Say what to simulate, with map_name:=NAME or world:=FILE.")
    package = share(map_package)
    if package is None:
        raise ValueError(f"The map package {map_package!r} is not installed. Source it, or give world:=FILE.")
    file = package / "maps" / map_name / f"{map_name}.world"
    if not file.is_file():
        known = ", ".join(sorted(each.parent.name for each in package.glob("maps/*/*.world"))) or "none"
        raise ValueError(f"There is no {file}. The maps of {map_package} are: {known}.")
    return str(file)


def model_folders(map_package: str, map_name: str) -> list[str]:
    """In the order in which Gazebo is given them. The node goes on to the world's own and to ``~/.gazebo/models``."""
    folders = [Path(entry) for entry in os.environ.get("GZ_SIM_RESOURCE_PATH", "").split(os.pathsep) if entry]
    if assets := share("rmf_demos_assets"):
        folders.append(assets / "models")
    if map_name and (package := share(map_package)):
        folders.append(package / "maps" / map_name / "models")
    return [str(folder) for folder in dict.fromkeys(folders) if os.path.isdir(folder)]  # noqa: PTH112 (never raises)


def flag(given: Mapping[str, str], name: str) -> bool:
    if given[name].lower() not in FLAGS:
        raise ValueError(f"{name} must be true, false, 1 or 0, got {given[name]!r}.")
    return FLAGS[given[name].lower()]


def simulator(given: Mapping[str, str]) -> Node:
    try:
        factor = float(given["real_time_factor"])
    except ValueError:
        raise ValueError(f"real_time_factor must be a number, got {given['real_time_factor']!r}.") from None
    site = given["map_package"], given["map_name"]
    parameters = {
        "world": ParameterValue(find_world(given["world"], *site), value_type=str),
        "resource_paths": ParameterValue(os.pathsep.join(model_folders(*site)), value_type=str),
        "real_time_factor": factor,
        # As in Gazebo, a read-only robot keeps its speed between the key presses of a teleoperation.
        "cmd_vel_timeout": 0.0,
    }
    # An including file often has a switch called record, for a bag of its own.
    if given["record"].lower() in FLAGS:
        get_logger("rmf_simulation").warning(f"record takes a file, so {given['record']!r} has no effect here.")
    else:
        parameters["record"] = ParameterValue(given["record"], value_type=str)
    # Without a clock Open-RMF would wait for ever, so the launch ends with the node.
    return Node(
        package="pybullet_fleet_ros",
        executable="fleet_node",
        parameters=[parameters],
        output="screen",
        on_exit=Shutdown(),
    )


def rviz() -> Node:
    return Node(
        package="rviz2",
        executable="rviz2",
        arguments=["-d", str(Path(get_package_share_directory("pybullet_fleet_bringup"), "rviz", "rmf.rviz"))],
        # Open-RMF opens an RViz too. A plain `name` would also rename this one's tf2 listener.
        ros_arguments=["-r", "rviz:__node:=fleet_rviz"],
        parameters=[{"use_sim_time": True}],
    )


def processes(context: LaunchContext) -> list[Action]:
    given, logger = context.launch_configurations, get_logger("rmf_simulation")
    try:
        node, headless, crowds = simulator(given), flag(given, "headless"), flag(given, "use_crowdsim")
    except ValueError as error:
        # An exception would end the launch too, but leave running what the including file has just started.
        logger.error(str(error))
        return [Shutdown(reason=str(error))]
    if crowds:
        logger.warning("Crowds are not simulated, so use_crowdsim has no effect.")
    if not headless and share("rviz2") is None:
        logger.warning("RViz is not installed, so the simulation runs headless.")
        return [node]
    return [node] if headless else [node, rviz()]


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription([OpaqueFunction(function=processes)])
