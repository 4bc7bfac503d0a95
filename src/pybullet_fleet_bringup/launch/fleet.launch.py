"""Start the fleet simulator, and RViz if asked to."""

from pathlib import Path

import yaml
from ament_index_python import get_package_share_directory, get_packages_with_prefixes
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch.conditions import IfCondition
from launch.logging import get_logger
from launch.substitutions import LaunchConfiguration
from launch.utilities.type_utils import coerce_to_type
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
    "record": (str, "An MCAP file to record the run to."),
    "record_rate": (float, "The most frames per simulated second in that recording."),
    "resume": (str, "A recording or a snapshot file to go on from, in place of a world."),
    "resume_at": (float, "The second of that recording to go on from, and not its end."),
    "replay": (str, "A recording to play back onto the topics, in place of a world."),
    "replay_start": (float, "The second of that recording at which to start."),
    "replay_end": (float, "The second of that recording at which to pause for good."),
    "real_time_factor": (float, "Seconds of simulation time per second of wall time. 0: as fast as it can."),
    "start_paused": (bool, "Whether to wait for a call of fleet/resume before the first step."),
    "snapshot_dir": (str, "The folder of the snapshots."),
    "collision_response": (str, "stop: robots brake for obstacles. report: they hit them."),
    "physics": (str, "pybullet or mjx, to let objects be dynamic."),
    "physics_profile": (str, "The name of a <physics> element of the world."),
    "island_threads": (int, "How many processes share the dynamic bodies."),
    "collision_method": (str, "hybrid, closest_points or contact_points."),
    "dynamic": (str, "Names or glob patterns of the robots and objects that are dynamic, separated by commas."),
    "physics_window": (bool, "Whether to open PyBullet's own window."),
    "robot_endpoints": (str, "Names or glob patterns of robots that get endpoints in any fleet, separated by commas."),
    "cmd_vel_stamped": (bool, "Whether cmd_vel topics take a TwistStamped rather than a Twist."),
    "cmd_vel_timeout": (float, "Simulated seconds for which a cmd_vel message holds. 0: until the next one."),
    "always_odom": (bool, "Whether TF has <robot>/odom even before that topic has had a subscriber."),
    "external_localization": (str, "Names or glob patterns of the robots that have a localiser, separated by commas."),
    "namespaced_tf": (bool, "Whether robots also have their frames, unprefixed, on <robot>/tf."),
    "nav2_goals": (bool, "Whether the node serves <robot>/navigate_to_pose and goal_pose. Beside Nav2: false."),
    "map_level": (str, "The level that fleet/map shows."),
}
OF_A_SCENARIO = ("robots", "duration")
FILES = ("record", "resume", "replay")
SWITCHES = ("true", "false", "1", "0")
GAZEBO_ENGINES = ("ode", "bullet", "dart", "simbody")
EXPECTED = {int: "a whole number", float: "a number", bool: "true or false"}


def names_a_scenario(section: object) -> bool:
    """Whether a parameters file does, under any node's name."""
    return isinstance(section, dict) and any(
        value if key == "scenario" else names_a_scenario(value) for key, value in section.items()
    )


def overrides(context: LaunchContext) -> dict[str, object]:
    texts = {name: text for name in OVERRIDES if (text := LaunchConfiguration(name).perform(context))}
    given: dict[str, object] = {}
    # An including file often has a switch called record, for a bag of its own.
    for name in FILES:
        if texts.get(name, "").lower() in SWITCHES:
            get_logger("fleet").warning(f"The argument {name} takes a file, so {texts.pop(name)!r} has no effect here.")
    # Likewise, one that also starts Gazebo may name that one's engine.
    if texts.get("physics", "").lower() in (*GAZEBO_ENGINES, *SWITCHES):
        get_logger("fleet").warning(
            f"The argument physics takes pybullet or mjx, so {texts.pop('physics')!r} has no effect."
        )
    if "resume" in texts or "replay" in texts:
        given |= {"world": "", "nav_graphs": "", "scenario": "", "robots": 0, "duration": 0.0}
    if "replay" in texts:
        given |= {"record": "", "resume": "", "results_files": ""}
        given |= {"physics": "", "physics_profile": "", "collision_method": "", "dynamic": ""}
        given |= {"island_threads": 0, "physics_window": False}
    if "scenario" in texts:
        # The parameters file has a world, which the node would refuse beside a scenario.
        given["world"] = ""
    elif strays := [name for name in OF_A_SCENARIO if name in texts]:
        # An included file sees every argument of the including one, where these names often mean something else.
        file = Path(LaunchConfiguration("params_file").perform(context))
        if not (file.is_file() and names_a_scenario(yaml.safe_load(file.read_text(encoding="utf-8")))):
            get_logger("fleet").warning(f"Without a scenario, these arguments have no effect: {', '.join(strays)}.")
            texts = {name: text for name, text in texts.items() if name not in strays}
    for name, text in texts.items():
        kind = OVERRIDES[name][0]
        try:
            given[name] = ParameterValue(coerce_to_type(text, kind), value_type=kind)
        except ValueError:
            raise ValueError(f"The argument {name} must be {EXPECTED[kind]}, got {text!r}.") from None
    return given


def simulator(given: dict[str, object]) -> Node:
    return Node(
        package="pybullet_fleet_ros",
        executable="fleet_node",
        namespace=LaunchConfiguration("namespace"),
        parameters=[LaunchConfiguration("params_file"), *([given] if given else [])],
        ros_arguments=["--log-level", LaunchConfiguration("log_level")],
        output="screen",
        on_exit=Shutdown(),
    )


def rviz() -> Node:
    return Node(
        package="rviz2",
        executable="rviz2",
        namespace=LaunchConfiguration("namespace"),
        arguments=["-d", LaunchConfiguration("rviz_config")],
        parameters=[{"use_sim_time": True}],
    )


def processes(context: LaunchContext) -> list[Node]:
    """All is checked before either starts: an exception would end the launch, and leave the first one running."""
    node = simulator(overrides(context))
    if not IfCondition(LaunchConfiguration("rviz")).evaluate(context):
        return [node]
    if "rviz2" not in get_packages_with_prefixes():
        get_logger("fleet").warning("RViz is not installed, so the simulation runs headless.")
        return [node]
    return [node, rviz()]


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
    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=text)
        for name, (default, text) in arguments.items()
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=processes)])
