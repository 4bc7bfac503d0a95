"""The arguments of commands as JSON values, and back. A handle is stored as the name of what it stands for."""

import base64
import dataclasses
from collections import deque
from collections.abc import Callable, KeysView, ValuesView
from functools import cache
from pathlib import Path, PurePath
from typing import Any

import numpy as np

from .._facade.actions import Action, action_of, new_action, record_kinds
from .._facade.conveyors import Conveyor
from .._facade.equipment import Door, Equipment, Lift, ReadOnlyRobot, Workcell
from .._facade.group import Group
from .._facade.handles import SimObject
from .._facade.physics import Physics
from .._facade.simulation import Simulation
from .._facade.site import Site
from .._facade.slotcar import Slotcar
from .._facade.traffic import Traffic
from .._models.equipment import ReadOnlySettings
from .._models.lidar import Lidar
from .._models.profiles import PhysicsProfile
from .._scenarios.requests import OrderRequest
from .._state import typed
from .._state.actions import ActionRecord
from .._state.site import Waypoint
from .._trees import attaching
from .._trees.handles import Blackboard, Tree
from ..errors import UnknownNameError
from ..geometry import Pose

TAG = "$"
_DEEPEST = 40
_READABLE = 64
"""An array with more values is stored in base64, which is many times quicker."""
_EQUIPMENT: dict[str, type[Equipment]] = {
    "slotcar": Slotcar,
    "door": Door,
    "lift": Lift,
    "workcell": Workcell,
    "readonly_robot": ReadOnlyRobot,
    "conveyor": Conveyor,
}
_TAGS: dict[type, str] = {kind: tag for tag, kind in _EQUIPMENT.items()}


class UnrecordableError(Exception):
    """A value, such as a function, that would not come back the same."""


def encode(value: Any, depth: int = 0) -> Any:
    kind = type(value)
    if value is None or kind in (bool, int, str):
        return value
    if kind in (float, np.float64):
        return float(value) if value - value == 0 else {TAG: "float", "value": str(value)}
    if depth > _DEEPEST:
        raise UnrecordableError
    if kind in (list, tuple, set, frozenset, range, deque) or isinstance(value, KeysView | ValuesView):
        return [encode(item, depth + 1) for item in value]
    if kind is dict:
        if TAG not in value and all(type(key) is str for key in value):
            return {key: encode(item, depth + 1) for key, item in value.items()}
        return {TAG: "dict", "items": encode(list(value.items()), depth + 1)}
    if kind is np.ndarray or isinstance(value, np.generic):
        return _encode_array(value)
    if kind is Pose:
        return {TAG: "pose", "position": value.position, "orientation": value.orientation}
    if kind is Waypoint:
        return {TAG: "waypoint", **encode(value._asdict(), depth + 1)}
    if kind is ReadOnlySettings:
        return {TAG: "readonly_settings", **encode(dataclasses.asdict(value), depth + 1)}
    if kind is PhysicsProfile:
        return {TAG: "physics_profile", **encode(dataclasses.asdict(value), depth + 1)}
    if kind is Lidar:
        return {TAG: "lidar", **encode(vars(value), depth + 1)}
    if kind is OrderRequest:
        return {TAG: "order_request", **dataclasses.asdict(value)}
    if isinstance(value, PurePath):
        return {TAG: "path", "path": str(value)}
    return _encode_handle(value)


def _encode_array(value: Any) -> Any:
    if value.dtype.kind == "U" or type(value) in (np.int64, np.bool_):
        return value.tolist()
    if value.dtype.kind not in "biuf" or value.dtype.itemsize > 8:
        raise UnrecordableError
    head = {TAG: "array" if type(value) is np.ndarray else "scalar", "type": value.dtype.str, "shape": value.shape}
    if value.size <= _READABLE and np.isfinite(value).all():
        return {**head, "values": value.tolist()}
    return {**head, "base64": base64.b64encode(value.tobytes()).decode()}


def _encode_handle(value: object) -> dict[str, Any]:
    if isinstance(value, SimObject):
        return {TAG: "object", "name": value.name}
    if isinstance(value, Action):
        return _encode_action(value)
    if isinstance(value, Group):
        return {TAG: "group", "names": value.names}
    if isinstance(value, Equipment):
        return {TAG: _TAGS[type(value)], "name": value.name, "body": value.body.name}
    for tag, kind in (("simulation", Simulation), ("site", Site), ("traffic", Traffic), ("physics", Physics)):
        if isinstance(value, kind):
            return {TAG: tag}
    tree = getattr(value, "_tree", None) if isinstance(value, Blackboard) else value
    if isinstance(value, Blackboard) and tree is None:
        return {TAG: "blackboard"}
    if isinstance(tree, Tree) and tree._is_attached and tree._live.has_robot:
        return {TAG: "tree" if tree is value else "blackboard", "robot": tree.robot.name}
    raise UnrecordableError


def _encode_action(action: Action) -> dict[str, Any]:
    record = action._record
    if action._engine is not None and not action.done:
        return {TAG: "open_action", "id": record.id, "robot": action._engine.state.names[record.row]}
    # Its name may be another object's by now.
    if any(isinstance(subject, SimObject) and not subject.exists for subject in action._subjects):
        raise UnrecordableError
    return {TAG: "action", **request_of(record)}


@cache
def _asked(kind: str) -> list[str]:
    return [field.name for field in dataclasses.fields(record_kinds()[kind]) if not field.kw_only]


def request_of(record: ActionRecord) -> dict[str, Any]:
    """The kind of an action, and what it was asked to do."""
    fields = typed.encode(type(record), record)
    return {"kind": record.kind, **{name: fields[name] for name in _asked(record.kind)}}


def record_from(saved: dict[str, Any]) -> ActionRecord:
    """Undo `request_of`."""
    kind = record_kinds()[saved["kind"]]
    record: ActionRecord = typed.decode(kind, {name: saved[name] for name in _asked(saved["kind"]) if name in saved})
    if not record.is_sound():
        raise ValueError(f"an action of the kind {record.kind} has a value that is out of range")
    return record


def decode(sim: Simulation, value: Any) -> Any:
    """Undo `encode`. A name that `sim` lacks raises a `FleetError`, and nonsense any other exception."""
    if isinstance(value, list):
        return [decode(sim, item) for item in value]
    if not isinstance(value, dict):
        return value
    if TAG not in value:
        return {key: decode(sim, item) for key, item in value.items()}
    if value[TAG] in _EQUIPMENT:
        return _EQUIPMENT[value[TAG]](sim._engine, sim[value["body"]]._row, value["name"])
    return _DECODERS[value[TAG]](sim, {key: item for key, item in value.items() if key != TAG})


def _decode_array(sim: Simulation, saved: dict[str, Any]) -> Any:
    dtype = np.dtype(saved["type"])
    if dtype.kind not in "biuf":
        raise ValueError(f"arrays of type {dtype} are not allowed")
    values = saved["values"] if "values" in saved else np.frombuffer(base64.b64decode(saved["base64"]), dtype)
    return np.array(values, dtype).reshape(saved["shape"])


def _open_action(sim: Simulation, saved: dict[str, Any]) -> Action:
    for record in sim._engine.state.queues.get(sim[saved["robot"]]._row, ()):
        if record.id == saved["id"]:
            return action_of(sim._engine, record)
    raise UnknownNameError(f"{saved['robot']!r} has no open action with the id {saved['id']}.")


def _tree(sim: Simulation, saved: dict[str, Any]) -> Tree:
    robot: Any = sim[saved["robot"]]
    if (tree := attaching.of(robot)) is None:
        raise UnknownNameError(f"{robot.name!r} has no tree.")
    return tree


_DECODERS: dict[str, Callable[[Simulation, dict[str, Any]], Any]] = {
    "float": lambda sim, saved: float(saved["value"]),
    "dict": lambda sim, saved: dict(decode(sim, saved["items"])),
    "array": _decode_array,
    "scalar": lambda sim, saved: _decode_array(sim, saved)[()],
    "pose": lambda sim, saved: Pose(**saved),
    "waypoint": lambda sim, saved: Waypoint(**decode(sim, saved)),
    "readonly_settings": lambda sim, saved: ReadOnlySettings(**decode(sim, saved)),
    "lidar": lambda sim, saved: Lidar(**decode(sim, saved)),
    "order_request": lambda sim, saved: OrderRequest(**saved),
    "path": lambda sim, saved: Path(saved["path"]),
    "object": lambda sim, saved: sim[saved["name"]],
    "group": lambda sim, saved: sim.group(saved["names"]),
    "action": lambda sim, saved: new_action(record_from(saved)),
    "open_action": _open_action,
    "simulation": lambda sim, saved: sim,
    "site": lambda sim, saved: sim.site,
    "traffic": lambda sim, saved: sim.traffic,
    "physics": lambda sim, saved: sim._physics,
    "physics_profile": lambda sim, saved: PhysicsProfile(**decode(sim, saved)),
    "tree": _tree,
    "blackboard": lambda sim, saved: _tree(sim, saved).blackboard if saved else attaching.blackboard(sim),
}
