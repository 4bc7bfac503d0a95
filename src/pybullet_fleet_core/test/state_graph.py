"""All that can be reached from a simulation, as plain values, found without any help from the snapshot's own code."""

import sys
import types
import weakref
from array import array
from collections import Counter, deque
from enum import Enum

import numpy as np

from pybullet_fleet_core._models.description import Model
from pybullet_fleet_core._models.network import Network
from pybullet_fleet_core._state.ragged import Ragged
from pybullet_fleet_core._state.table import COLUMNS
from pybullet_fleet_core._trees.gauges import Panel

MAY_DIFFER = {
    "Engine": {
        "backend": "caches, which test_caches.py tests",
        "dynamics": "the physics engine and its caches, whose effect test_dynamic_snapshots.py measures",
        "timers": "wall time",
        "_stepping": "a lock",
    },
    "State": dict.fromkeys(("births", "roster_version", "static_version"), "only compared with earlier values"),
    "ActionRecord": {"handle": "the user's object"},
    "UserSystem": {"group": "the user's object"},
    "SiteState": {"gates": "worked out on first use"},
    "Plan": {"packed": "worked out on first use"},
    "Forest": {"sim": "set before use", **dict.fromkeys(("_woken", "_alarms"), "a tree that is due may be in either")},
    "Behaviour": dict.fromkeys(("id", "iterator", "logger", "feedback_message"), "py_trees' own, and never read"),
}
"""By class, the attributes that a restore need not bring back, and why. Think twice before adding one."""
_STEPPING = tuple(f"pybullet_fleet_core.{layer}" for layer in ("_systems", "_scenarios", "_trees", "_backends"))
_CODE = (type, types.FunctionType, types.MethodType, types.BuiltinFunctionType, types.ModuleType)
_CACHES = (weakref.WeakKeyDictionary, weakref.WeakValueDictionary, weakref.WeakSet)


def _attributes(thing):
    kinds = type(thing).__mro__
    names = {*getattr(thing, "__dict__", ()), *(name for kind in kinds for name in vars(kind).get("__slots__", ()))}
    names -= {"__weakref__", *(name for kind in kinds for name in MAY_DIFFER.get(kind.__name__, ()))}
    return {name: getattr(thing, name) for name in sorted(names) if hasattr(thing, name)}


def _walk(thing, path, found, above, rows):
    if thing is None or isinstance(thing, bool | int | float | str | bytes | Enum):
        found[path] = float(thing) if isinstance(thing, float) else thing
    elif isinstance(thing, np.generic | np.ndarray) and not thing.shape:
        found[path] = thing.item()
    elif isinstance(thing, Panel):
        found[path] = {owner: thing._numbers[slot].tolist() for owner, slot in thing._slots.items()}
    elif isinstance(thing, np.ndarray):
        # Rows beyond those in use are spare.
        in_use = thing[:rows] if path.rpartition(".")[2] in COLUMNS or ".components[" in path else thing
        found[path] = in_use.shape, in_use.dtype.str, in_use.tobytes()
    elif isinstance(thing, Ragged):
        found[path] = [thing.of(row).tolist() for row in range(rows)]
    elif isinstance(thing, np.random.Generator):
        found[path] = thing.bit_generator.state
    elif isinstance(thing, set | frozenset):
        found[path] = sorted(map(repr, thing))
    elif isinstance(thing, (*_CODE, *_CACHES, Model, Network)) or id(thing) in above:
        found[path] = type(thing).__name__
    else:
        if isinstance(thing, dict):
            items = {f"[{key!r}]": item for key, item in (+thing if isinstance(thing, Counter) else thing).items()}
        elif isinstance(thing, list | tuple | deque | array):
            items = {f"[{index}]": item for index, item in enumerate(thing)}
        else:
            items = {f".{name}": item for name, item in _attributes(thing).items()}
        for step, item in items.items():
            _walk(item, path + step, found, {*above, id(thing)}, rows)


def contents(sim):
    """By path, each value in a simulation: its state, the indexes of that, its services and their nodes."""
    found = {}
    _walk(sim._engine, "engine", found, set(), sim._engine.state.count)
    return found


def module_contents():
    """Likewise for each module that takes part in a step. Nothing in there may change."""
    modules = {name: {} for name in sys.modules if name.startswith(_STEPPING)}
    for name, found in modules.items():
        for key, value in vars(sys.modules[name]).items():
            if not key.startswith("__") and not type(value).__module__.startswith(("typing", "__future__")):
                _walk(value, f"{name}.{key}", found, set(), 0)
    return modules


def differences(one, other):
    """The paths at which two results of `contents` differ."""
    absent = object()
    return sorted(path for path in {*one, *other} if one.get(path, absent) != other.get(path, absent))
