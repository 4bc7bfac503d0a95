"""Start the fleet simulator, and RViz if asked to."""

from pathlib import Path

from ament_index_python import get_package_share_directory
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import LaunchContext, LaunchDescription

# Arguments that are parameters of the node. An empty one leaves the parameters file in force.
OVERRIDES = {
    "world": (str, "An SDF or URDF file, or a name from `fleetsim list`."),
    "resource_paths": (str, "Folders that hold models, separated by colons."),
    "nav_graphs": (str, "Open-RMF's navigation graph files, separated by colons."),
    "scenario": (str, "A scenario's file, or a name from `fleetsim list`, to run in place of a world."),
    "robots": (int, "The number of robots in the scenario."),
    "duration": (float, "Simulated seconds for which the scenario runs."),
    "seed": (int, "The seed of the simulation, and of the scenario's orders."),
    "results_files": (str, "Files for the scenario's results, separated by colons: .json, .csv or .html."),
    "real_time_factor": (float, "Seconds of simulation time per second of wall time. 0: as fast as it can."),
    "start_paused": (bool, "Whether to wait for a call of fleet/resume before the first step."),
    "snapshot_dir": (str, "The folder of the snapshots."),
}


def simulator(context: LaunchContext) -> list[Node]:
    given: dict[str, object] = {
        name: ParameterValue(LaunchConfiguration(name), value_type=kind)
        for name, (kind, _) in OVERRIDES.items()
        if LaunchConfiguration(name).perform(context)
    }
    if "scenario" in given:
        # The parameters file has a world, which the node would refuse beside a scenario.
        given.setdefault("world", "")
    node = Node(
        package="pybullet_fleet_ros",
        executable="fleet_node",
        namespace=LaunchConfiguration("namespace"),
        parameters=[LaunchConfiguration("params_file"), *([given] if given else [])],
        ros_arguments=["--log-level", LaunchConfiguration("log_level")],
        output="screen",
        on_exit=Shutdown(),
    )
    return [node]


def generate_launch_description() -> LaunchDescription:
    share = Path(get_package_share_directory("pybullet_fleet_bringup"))
    arguments = {
        **{name: ("", f"{text} Empty: as in params_file.") for name, (_, text) in OVERRIDES.items()},
        "params_file": (str(share / "config" / "fleet.yaml"), "The parameters of the node."),
        "namespace": ("", "The namespace of the node and of RViz. /clock, /tf and /diagnostics stay as they are."),
        "log_level": ("info", "The log level of the node."),
        "rviz": ("false", "Whether to open RViz."),
        "rviz_config": (str(share / "rviz" / "fleet.rviz"), "The configuration of RViz."),
    }
    rviz = Node(
        package="rviz2",
        executable="rviz2",
        namespace=LaunchConfiguration("namespace"),
        arguments=["-d", LaunchConfiguration("rviz_config")],
        parameters=[{"use_sim_time": True}],
        condition=IfCondition(LaunchConfiguration("rviz")),
    )
    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=text)
        for name, (default, text) in arguments.items()
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=simulator), rviz])
