"""What a model's plugins say it is. No plugin is ever run."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from .description import Device, Drive
from .markup import Element
from .text import quoted

_DEVICES: dict[str, Device] = {
    "door": "door",
    "lift": "lift",
    "teleport_dispenser": "dispenser",
    "teleport_ingestor": "ingestor",
}
# Gazebo's own machinery, and plugins that only report, move nothing that we would have to move.
_HARMLESS = re.compile(
    r"(gz_sim|ignition_gazebo)_(physics|user_commands|scene_broadcaster|sensors|contact|imu|\w+_publisher)_system"
    r"|readonly|crowd_simulator|toggle_\w+|gazebo_ros_(state|properties|joint_state_publisher|p3d)"
)


@dataclass(frozen=True)
class Roles:
    """The meaning of one model's plugins."""

    drive: Drive | None = None
    device: Device | None = None
    lift_doors: tuple[str, ...] = ()
    """The door models that this lift opens, and that therefore take no commands of their own."""


def read_plugins(plugins: Iterable[Element], roles: Roles) -> Roles:
    """`roles`, with what `plugins` add. Those that mean nothing to us are noted."""
    for plugin in plugins:
        filename = plugin.get("filename") or plugin.get("name")
        library = filename.rpartition("/")[2].removeprefix("lib").removesuffix(".so").replace("-", "_")
        if library == "slotcar":
            roles = replace(roles, drive=_slotcar(plugin))
        elif library in _DEVICES:
            roles = _device(roles, _DEVICES[library], plugin)
        elif library == "register_component":
            for component in plugin.all("component"):
                name = component.get("name")
                if name == "Lift" or (name == "Door" and component.flag("ros_interface", False)):
                    roles = _device(roles, _DEVICES[name.lower()], component)
        elif not _HARMLESS.fullmatch(library):
            plugin.note(f"the plugin {quoted(filename)} is not run")
    return roles


def _device(roles: Roles, device: Device, settings: Element) -> Roles:
    pairs = [pair for floor in settings.all("floor") for pair in floor.all("door_pair")]
    doors = tuple(pair.get(key) for pair in pairs for key in ("cabin_door", "shaft_door"))
    return replace(roles, device=device, lift_doors=doors)


def _slotcar(plugin: Element) -> Drive:
    """Open-RMF's robot, with its defaults. The steering ``omni`` is our own addition."""

    def limit(tag: str, default: float) -> float:
        child = plugin.find(tag)
        return child.sizes(1)[0] if child else default

    steering = plugin.text_of("steering") or "diff_drive"
    if steering not in ("diff_drive", "omni"):
        plugin.note(f"the steering {quoted(steering)} is driven as a differential drive")
    return Drive(
        kind="omni" if steering == "omni" else "differential",
        max_speed=limit("nominal_drive_speed", 0.5),
        max_accel=limit("nominal_drive_acceleration", 0.05),
        max_angular_speed=limit("nominal_turn_speed", math.pi / 8),
        max_angular_accel=limit("nominal_turn_acceleration", math.pi / 10),
        auto_reverse=steering != "omni" and plugin.flag("reversible", True),
    )
