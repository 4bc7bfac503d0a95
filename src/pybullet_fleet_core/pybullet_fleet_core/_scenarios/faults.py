"""Timed faults: from the file's list to changes in order of time, and applying one."""

from collections.abc import Mapping
from typing import Any

from .._facade.simulation import Simulation
from .._state.table import NEVER
from .plan import Change
from .source import Source

_KINDS = {
    "robot_stall": ("robot", "stalled"),
    "door_jam": ("door", "jammed"),
    "lift_offline": ("lift", "offline"),
    "conveyor_stop": ("conveyor", "stopped"),
    "battery_set": ("robot with a battery", "charge"),
}
"""What a fault befalls, and the attribute that it sets."""


def _targets(sim: Simulation, kind: str) -> Mapping[str, Any]:
    if kind == "door_jam":
        return sim.site.doors | {name: door for lift in sim.site.lifts.values() for name, door in lift.doors.items()}
    if kind == "lift_offline":
        return sim.site.lifts
    if kind == "conveyor_stop":
        return sim.site.conveyors
    return {robot.name: robot for robot in sim.robots if kind == "robot_stall" or robot.charge is not None}


def plan_faults(source: Source, sim: Simulation) -> list[Change]:
    """Faults of one target that overlap become one, so that the end of the first does not clear the second."""
    state, changes = sim._engine.state, []
    targets = {kind: _targets(sim, kind) for kind in {fault["kind"] for fault in source.data["faults"]}}
    spans: dict[tuple[str, str], list[tuple[int, int]]] = {}
    for index, fault in enumerate(source.data["faults"]):
        kind, target = fault["kind"], fault["target"]
        source.require(("faults", index, "target"), _KINDS[kind][0], target, targets[kind])
        begin = state.ticks(fault["at"]) if fault["at"] else 0
        if kind == "battery_set":
            source.refuse(("faults", index), ["duration"], "battery_set happens at once")
            if "level" not in fault:
                raise source.error(("faults", index), "battery_set needs the key 'level'.")
            changes.append(Change(begin, kind, target, fault["level"]))
        else:
            source.refuse(("faults", index), ["level"], "only battery_set has a level")
            end = begin + state.ticks(fault["duration"]) if "duration" in fault else NEVER
            spans.setdefault((kind, target), []).append((begin, end))
    for (kind, target), listed in spans.items():
        until = -1
        for begin, end in sorted(listed):
            if begin > until:
                changes += [Change(begin, kind, target, 1.0), Change(end, kind, target, 0.0)]
            until = max(until, end)
            changes[-1] = Change(until, kind, target, 0.0)
    return sorted(changes, key=lambda change: change.tick)


def apply(sim: Simulation, change: Change) -> None:
    """Nothing befalls a target that has been removed."""
    if (target := _targets(sim, change.kind).get(change.target)) is not None:
        setattr(target, _KINDS[change.kind][1], change.value if change.kind == "battery_set" else bool(change.value))
