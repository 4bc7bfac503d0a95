"""What a model's plugins say it is. No plugin is ever run."""

import dataclasses
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from .description import Device, Drive
from .equipment import POSITIVE_SETTINGS, ReadOnlySettings, SlotcarSettings
from .markup import Element
from .text import quoted

SLOTCAR_DRIVE = Drive("differential", 0.5, 0.05, math.pi / 8, math.pi / 10, auto_reverse=True)
DRIVE_PARAMETERS = {
    "nominal_drive_speed": "max_speed",
    "nominal_drive_acceleration": "max_accel",
    "nominal_turn_speed": "max_angular_speed",
    "nominal_turn_acceleration": "max_angular_accel",
}
"""The slotcar plugin's name for each limit of a `Drive`."""

_WORKCELLS: dict[str, Device] = {"teleport_dispenser": "dispenser", "teleport_ingestor": "ingestor"}
# Gazebo's own machinery, and plugins that only report, move nothing that we would have to move.
_HARMLESS = re.compile(
    r"(gz_sim|ignition_gazebo)_(physics|user_commands|scene_broadcaster|sensors|contact|imu|\w+_publisher)_system"
    r"|toggle_\w+|gazebo_ros_(state|properties|joint_state_publisher|p3d)"
)
_IDLE_SLOTCAR_TAGS = "tire_radius base_width lookahead_distance min_turning_radius turning_right_angle_mul_offset"
_SLOTCAR_TAGS = " ".join(
    [*DRIVE_PARAMETERS, *dataclasses.asdict(SlotcarSettings()), "reversible", "steering", _IDLE_SLOTCAR_TAGS]
)


@dataclass(frozen=True)
class Mechanism:
    """A door's or a lift's plugin. It names joints, which can be looked up only in the outermost model."""

    settings: Element
    scope: str = ""
    """The nested models that hold it, each followed by ``::``."""


@dataclass(frozen=True)
class Roles:
    """The meaning of one model's plugins."""

    drive: Drive | None = None
    device: Device | None = None
    slotcar: SlotcarSettings | None = None
    readonly: ReadOnlySettings | None = None
    doors: tuple[Mechanism, ...] = ()
    lift: Mechanism | None = None


def library_of(plugin: Element) -> str:
    """What a plugin is, whichever Gazebo its file name was written for."""
    filename = plugin.get("filename") or plugin.get("name")
    return filename.rpartition("/")[2].removeprefix("lib").removesuffix(".so").replace("-", "_")


def read_plugins(plugins: Iterable[Element], roles: Roles) -> Roles:
    """`roles`, with what `plugins` add. Those that mean nothing to us are noted."""
    others = []
    for plugin in plugins:
        library = library_of(plugin)
        if library == "slotcar":
            roles = replace(roles, drive=_drive(plugin), slotcar=_slotcar(plugin))
        elif library == "readonly":
            roles = replace(roles, readonly=_readonly(plugin))
        elif library in _WORKCELLS:
            roles = replace(roles, device=_WORKCELLS[library])
        elif library in ("door", "lift"):
            roles = _mechanism(roles, library, plugin, on_ros=True)
        elif library == "register_component":
            for component in plugin.all("component"):
                kind = component.get("name").lower()
                roles = _mechanism(roles, kind, component, on_ros=component.flag("ros_interface", False))
        elif library == "crowd_simulator":
            plugin.note("crowds are not simulated")
        elif not _HARMLESS.fullmatch(library):
            others.append(plugin)
    for plugin in others:
        # A read-only robot takes velocity commands, which is all that such a plugin is there for.
        if not (roles.readonly and "diff_drive" in library_of(plugin)):
            plugin.note(f"the plugin {quoted(plugin.get('filename') or plugin.get('name'))} is not run")
    return roles


def _mechanism(roles: Roles, kind: str, settings: Element, on_ros: bool) -> Roles:
    if kind == "lift":
        return replace(roles, device="lift", lift=Mechanism(settings))
    if kind == "door":
        # In Humble's worlds for Ignition, a cabin's door plugins stand in the lift's own model.
        device = "door" if on_ros and roles.device != "lift" else roles.device
        return replace(roles, device=device, doors=(*roles.doors, Mechanism(settings)))
    return roles


def amount(settings: Element, tag: str, default: float, *, positive: bool = True) -> float:
    """An optional parameter that cannot be negative, nor zero if it is `positive`."""
    child = settings.find(tag)
    if child is None:
        return default
    (value,) = child.sizes(1) if positive else child.numbers(1)
    if value < 0:
        raise child.error(f"the value cannot be negative, got {quoted(child.text)}.")
    return value


def _drive(plugin: Element) -> Drive:
    """The steering ``omni`` is our own addition."""
    steering = plugin.text_of("steering") or "diff_drive"
    if steering not in ("diff_drive", "omni"):
        plugin.note(f"the steering {quoted(steering)} is not simulated, so the robot turns on the spot instead")
    speed, accel, turn_speed, turn_accel = (
        amount(plugin, tag, getattr(SLOTCAR_DRIVE, name)) for tag, name in DRIVE_PARAMETERS.items()
    )
    reverses = steering != "omni" and plugin.flag("reversible", True)
    return Drive("omni" if steering == "omni" else "differential", speed, accel, turn_speed, turn_accel, reverses)


def _slotcar(plugin: Element) -> SlotcarSettings:
    plugin.note_typos(_SLOTCAR_TAGS)
    defaults = dataclasses.asdict(SlotcarSettings())
    return SlotcarSettings(
        **{tag: amount(plugin, tag, default, positive=tag in POSITIVE_SETTINGS) for tag, default in defaults.items()}
    )


def _readonly(plugin: Element) -> ReadOnlySettings:
    def count(tag: str, default: int) -> int:
        value = amount(plugin, tag, default, positive=False)
        if value != int(value):
            raise plugin.need(tag).error(f"the value must be a whole number, got {value:g}.")
        return int(value)

    default = ReadOnlySettings()
    return ReadOnlySettings(
        plugin.text_of("level_name") or default.level,
        count("graph_index", default.graph_index),
        plugin.text_of("spawn_waypoint") or default.spawn_waypoint,
        count("look_ahead", default.look_ahead),
        amount(plugin, "update_rate", default.update_rate),
        amount(plugin, "waypoint_threshold", default.waypoint_threshold, positive=False),
        plugin.flag("merge_lane", default.merge_lane),
        amount(plugin, "lane_threshold", default.lane_threshold, positive=False),
    )
