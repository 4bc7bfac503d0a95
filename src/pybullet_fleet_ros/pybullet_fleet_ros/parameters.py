"""The node's parameters. `Parameters` is the one table of their names, defaults and descriptions."""

import dataclasses
import difflib
import math
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from pybullet_fleet_core.errors import InvalidValueError

_FRAME = re.compile(r"[A-Za-z0-9_.-]+(/[A-Za-z0-9_.-]+)*")


def _at_start(default: Any, description: str) -> Any:
    return field(default=default, metadata={"description": description, "live": False})


def _live(default: Any, description: str) -> Any:
    return field(default=default, metadata={"description": description, "live": True})


def _rate(default: float, what: str) -> Any:
    return _live(default, f"The most {what} per second of wall time. 0: after every step.")


@dataclass
class Parameters:
    """The current values. Those that can be set while the node runs change in place."""

    world: str = _at_start("", "An SDF or URDF file, or a name from `fleetsim list`. Empty: start with nothing.")
    resource_paths: tuple[str, ...] = _at_start((), "Folders that hold models, for the world and for spawn requests.")
    nav_graphs: tuple[str, ...] = _at_start((), "Open-RMF's navigation graph files, whose places moves can name.")
    lane_clearance: float = _at_start(0.0, "The least metres between robots on those graphs. 0: by their size.")
    scenario: str = _at_start("", "A scenario's file, or a name from `fleetsim list`, to run in place of a world.")
    robots: int = _at_start(0, "The number of robots in the scenario. 0: as in its file.")
    duration: float = _at_start(0.0, "Simulated seconds for which the scenario runs. 0: as in its file.")
    results_files: tuple[str, ...] = _at_start((), "Files for the scenario's results, ending in .json, .csv or .html.")
    record: str = _at_start("", "An MCAP file to record the run to. Empty: none.")
    record_rate: float = _at_start(10.0, "The most frames per simulated second in that recording.")
    resume: str = _at_start("", "A recording or a snapshot file to go on from, in place of a world.")
    resume_at: float = _at_start(0.0, "If set, the second of that recording to go on from, and not its end.")
    replay: str = _at_start("", "A recording to play back onto the topics. Nothing is simulated.")
    replay_start: float = _at_start(0.0, "The second of that recording at which to start. 0: its start.")
    replay_end: float = _at_start(0.0, "The second of that recording at which to pause for good. 0: its end.")
    snapshot_dir: str = _at_start("", "The folder of the snapshots. Empty: pybullet_fleet/snapshots in ROS_HOME.")
    timestep: float = _at_start(0.05, "Seconds of simulation time in one step.")
    real_time_factor: float = _live(1.0, "Seconds of simulation time per second of wall time. 0: as fast as it can.")
    start_paused: bool = _at_start(False, "Whether to wait for a call of fleet/resume before the first step.")
    backend: str = _at_start("native", "native for the C++ kernel, numpy for its reference, or jax.")
    threads: int = _at_start(1, "How many threads the native backend may use.")
    seed: int = _at_start(0, "The seed of the simulation's random stream. If set, also a scenario's.")
    collision_response: str = _at_start("stop", "stop: robots brake for obstacles. report: they drive through them.")
    collision_margin: float = _at_start(0.0, "Objects this close, in metres, count as touching.")
    collision_frequency: float = _at_start(0.0, "Collision reports per simulated second. 0: after every step.")
    blocked_timeout: float = _at_start(30.0, "Simulated seconds spent blocked after which a move fails. 0: never.")
    physics: str = _at_start("", "pybullet or mjx, to let objects be dynamic. Empty: all are kinematic.")
    physics_profile: str = _at_start("", "The name of a <physics> element of the world. Empty: its default one.")
    island_threads: int = _at_start(0, "How many processes share the dynamic bodies. 0: as in the profile.")
    collision_method: str = _at_start("", "hybrid, closest_points or contact_points. Empty: hybrid, or the file's.")
    dynamic: tuple[str, ...] = _at_start((), "Names or glob patterns of the robots and objects that are dynamic.")
    physics_window: bool = _at_start(False, "Whether to open PyBullet's own window.")
    grpc_address: str = _at_start("", "HOST:PORT for the gRPC service, such as 127.0.0.1:50051. Empty: none.")
    grpc_tls_cert: str = _at_start("", "A PEM file with its certificate chain. Beyond loopback it needs one.")
    grpc_tls_key: str = _at_start("", "The file with that certificate's key.")
    grpc_token_file: str = _at_start("", "A file with the token that calls must bring. Empty: FLEETSIM_TOKEN, if set.")
    grpc_state_rate: float = _at_start(20.0, "The most states per second of wall time on its streams. 0: every step.")
    world_frame: str = _at_start("map", "The frame of all poses.")
    root_frame: str = _at_start("world", "A frame above the world frame, and identical to it. Empty: none.")
    small_fleet: int = _at_start(20, "While there are at most this many robots, each gets endpoints of its own.")
    robot_endpoints: tuple[str, ...] = _live((), "Names or glob patterns of robots that get endpoints in any fleet.")
    cmd_vel_stamped: bool = _at_start(False, "Whether cmd_vel topics take a TwistStamped rather than a Twist.")
    cmd_vel_timeout: float = _live(0.5, "Simulated seconds for which a cmd_vel message holds. 0: until the next one.")
    always_odom: bool = _at_start(False, "Whether TF has <robot>/odom even before that topic has had a subscriber.")
    external_localization: tuple[str, ...] = _at_start(
        (), "Names or glob patterns of the robots whose transform from the world frame to odom a localiser publishes."
    )
    namespaced_tf: bool = _at_start(False, "Whether robots also have their frames, unprefixed, on <robot>/tf.")
    nav2_goals: bool = _at_start(True, "Whether robots have navigate_to_pose and goal_pose. Nav2 brings its own.")
    simulation_interfaces: bool = _at_start(True, "Whether to offer that standard's services, if it is installed.")
    map_level: str = _live("", "The level that fleet/map shows. Empty: the lowest.")
    map_resolution: float = _live(0.05, "The side of a cell of that map, in metres.")
    map_min_height: float = _live(0.05, "What reaches above this many metres over the level is an obstacle in it.")
    map_max_height: float = _live(1.0, "What is wholly above this many metres is none.")
    clock_rate: float = _rate(1000.0, "messages on /clock")
    tf_rate: float = _rate(50.0, "messages on each tf topic")
    pose_rate: float = _rate(50.0, "messages on fleet/poses")
    joint_state_rate: float = _rate(50.0, "messages on each joint_states topic")
    odom_rate: float = _rate(50.0, "messages on each odom topic")
    battery_rate: float = _rate(1.0, "messages on each battery_state topic")
    contact_rate: float = _rate(50.0, "messages on fleet/contacts")
    marker_rate: float = _rate(10.0, "messages on each marker topic")
    feedback_rate: float = _rate(5.0, "feedback messages for each goal")
    diagnostics_rate: float = _rate(1.0, "messages on /diagnostics")


_FIELDS = {entry.name: entry for entry in dataclasses.fields(Parameters)}
_EXPECTED = {
    bool: "true or false",
    int: "a whole number of at least 0",
    float: "a finite number of at least 0",
    str: "text",
    tuple: "a list of text",
}


def declare_parameters(node: Node) -> Parameters:
    """Declare them all on `node`. A bad value raises an `InvalidValueError` that names its parameter."""
    parameters = Parameters()
    for name, entry in _FIELDS.items():
        descriptor = ParameterDescriptor(
            description=entry.metadata["description"],
            additional_constraints=_EXPECTED[type(entry.default)],
            read_only=not entry.metadata["live"],
            # With a fixed type, rclpy refuses 50 where 50.0 is expected.
            dynamic_typing=True,
        )
        default = list(entry.default) if isinstance(entry.default, tuple) else entry.default
        given = node.declare_parameter(name, default, descriptor).value
        # An empty list in a parameters file arrives as no value.
        setattr(parameters, name, _checked(name, [] if given is None else given))

    # rclpy drops an override that nothing declares.
    for name in given_parameters(node) - _FIELDS.keys():
        for meant in difflib.get_close_matches(name, _FIELDS, n=1, cutoff=0.75):
            node.get_logger().warning(f"There is no parameter {name!r}; {meant!r} may be meant.")
    for folder in parameters.resource_paths:
        if not Path(folder).expanduser().is_dir():
            node.get_logger().warning(f"The resource path {folder!r} is no folder.")
    _require_outputs(parameters)

    def check(changes: Sequence[Parameter]) -> SetParametersResult:
        try:
            _values(changes)
        except InvalidValueError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    node.add_on_set_parameters_callback(check)
    node.add_post_set_parameters_callback(lambda changes: vars(parameters).update(_values(changes)))
    return parameters


def given_parameters(node: Node) -> set[str]:
    """The names that the node's arguments and parameters files set."""
    # rclpy has no public list of them.
    return set(getattr(node, "_parameter_overrides", ()))


def _require_outputs(parameters: Parameters) -> None:
    """So that a long run does not end with nowhere to put its results, or with its own input gone."""
    for name in parameters.results_files:
        if Path(name).suffix.lower() not in (".json", ".csv", ".html"):
            raise InvalidValueError(f"Each of results_files must end in .json, .csv or .html, got {name!r}.")
    taken = {_real(parameters.world): "the world", _real(parameters.scenario): "the scenario"}
    taken[_real(parameters.resume)] = "the file of resume"
    for parameter, names in (
        ("record", filter(None, [parameters.record])),
        ("results_files", parameters.results_files),
    ):
        for name in names:
            file = _real(name)
            if not (os.access(file.parent, os.W_OK | os.X_OK) and file.parent.is_dir()) or os.path.isdir(file):  # noqa: PTH112
                raise InvalidValueError(
                    f"Cannot write {name!r} of {parameter}: it must be a file in a writable folder."
                )
            if file in taken:
                raise InvalidValueError(f"{parameter} would overwrite {taken[file]}: {name!r}.")
            if parameter == "record":
                taken[file] = "the recording"


def _real(name: str) -> Path:
    return Path(os.path.realpath(os.path.expanduser(name)))  # noqa: PTH111 (`Path` raises for an unknown user)


def _values(changes: Sequence[Parameter]) -> dict[str, Any]:
    return {change.name: _checked(change.name, change.value) for change in changes if change.name in _FIELDS}


def _checked(name: str, value: Any) -> Any:
    kind = type(_FIELDS[name].default)
    if kind is tuple:
        # A launch argument is one string, so a list may be written as in PATH.
        items = value
        if isinstance(value, str):
            of_names = name in ("robot_endpoints", "external_localization", "dynamic")
            items = [item.strip() for item in value.split(",")] if of_names else value.split(os.pathsep)
        if isinstance(items, list | tuple) and all(isinstance(item, str) for item in items):
            return tuple(item for item in items if item)
    elif name == "map_resolution" and value == 0:
        raise InvalidValueError("The parameter map_resolution must be above 0.")
    elif kind in (int, float):
        if type(value) in (int, float) and 0 <= value < math.inf and (kind is float or value == int(value)):
            return kind(value)
    elif name == "world_frame" or (name == "root_frame" and value != ""):
        if isinstance(value, str) and _FRAME.fullmatch(value):
            return value
        raise InvalidValueError(f"The parameter {name} must be a frame id such as map or site/map, got {value!r}.")
    elif type(value) is kind:
        return value
    raise InvalidValueError(f"The parameter {name} must be {_EXPECTED[kind]}, got {value!r}.")
