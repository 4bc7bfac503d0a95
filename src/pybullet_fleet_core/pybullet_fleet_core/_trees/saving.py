"""Nodes to plain data and back. py_trees' own are made by their constructors, which are the same from 2.3 to 2.6."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Any

from py_trees import composites, decorators
from py_trees.behaviour import Behaviour
from py_trees.common import OneShotPolicy, ParallelPolicy, Status

from .._facade import services
from .._state.packing import from_plain, to_plain
from ..errors import SnapshotError
from . import acting, handling, keeping  # noqa: F401 (importing them adds their kinds)
from .base import KINDS, Leaf, Node
from .conditions import Check
from .values import Frozen, thaw
from .waiting import CONSTANTS, MIRRORS

_COUNTS = ("total_tick_count", "failure_count", "success_count", "running_count", "interrupt_count")
_FIELDS: dict[type[Behaviour], tuple[str, ...]] = {
    **dict.fromkeys((*CONSTANTS, *MIRRORS), ()),
    composites.Sequence: ("memory",),
    composites.Selector: ("memory",),
    composites.Parallel: (),
    decorators.Repeat: ("num_success", "success"),
    decorators.Retry: ("num_failures", "failures"),
    decorators.Count: _COUNTS,
    decorators.OneShot: (),
    decorators.Condition: (),
}
"""The classes of py_trees that a snapshot holds, each with its whole numbers and flags."""
_THEIRS: dict[str, Any] = {kind.__name__: kind for kind in _FIELDS}
_POLICIES: dict[str, Any] = {
    kind.__name__: kind
    for kind in (ParallelPolicy.SuccessOnAll, ParallelPolicy.SuccessOnOne, ParallelPolicy.SuccessOnSelected)
}


def _kind(node: Behaviour) -> str:
    """Empty for a class of the user's."""
    return type(node).__name__ if type(node) in _FIELDS else node._kind if isinstance(node, Node) else ""


def is_ours(node: Behaviour) -> bool:
    return bool(_kind(node)) and not isinstance(node, Check)


def _users_code(node: Behaviour) -> tuple[str, Callable[..., Any]]:
    return (node.name, node.predicate) if type(node) is Check else (type(node).__name__, type(node))


def code_of(roots: Iterable[Behaviour]) -> dict[str, Callable[..., Any]]:
    return dict(_users_code(node) for root in roots for node in root.iterate() if not is_ours(node))


@cache
def _usual_attributes() -> set[str]:
    return {*vars(CONSTANTS[0]("")), "state", "_run"}


def require_savable(roots: Iterable[tuple[str, Behaviour]]) -> None:
    """Refuse what would not come back exactly, and name it."""
    known: dict[str, Any] = {}
    for robot, root in roots:
        for node in root.iterate():
            if is_ours(node):
                continue
            name, code = _users_code(node)
            if why := _fault(node) or (not _same(known.setdefault(name, code), code) and f"is not the only {name!r}"):
                raise SnapshotError(
                    f"The behaviour {node.name!r} ({type(node).__name__}) in the tree of {robot!r} {why}, so a "
                    "snapshot could not continue exactly. Derive it from trees.Leaf, keep all that it needs in "
                    "state={...}, and give each class and each predicate a name of its own."
                )


def _fault(node: Behaviour) -> str:
    if type(node) is Check:
        return ""
    if not isinstance(node, Leaf) or node.state is None:
        return "has not declared its state"
    if node.blackboards or node.children:
        return "has children, or uses py_trees' blackboard"
    to_plain(node.state, f"The state of the behaviour {node.name!r}")
    others = sorted(vars(node).keys() - _usual_attributes())
    return f"keeps {', '.join(map(repr, others))} outside its state" if others else ""


def _same(one: Any, other: Any) -> bool:
    """A function that builds a tree for each robot makes a new predicate each time, from the same code."""
    if one is other or not (hasattr(one, "__closure__") and hasattr(other, "__closure__")):
        return bool(one == other)
    return _parts(one) == _parts(other)


def _parts(function: Any) -> list[int]:
    defaults = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
    cells = [cell.cell_contents for cell in function.__closure__ or ()]
    return [id(part) for part in (function.__code__, getattr(function, "__self__", None), *defaults, *cells)]


def save_node(node: Behaviour) -> Any:
    kept: dict[str, Any] = {name: int(getattr(node, name)) for name in _FIELDS.get(type(node), ())}
    if isinstance(node, Node):
        kept["state"] = to_plain(node.state, f"The state of the behaviour {node.name!r}")
    if isinstance(node, composites.Composite):
        kept["current"] = node.children.index(node.current_child) if node.current_child else -1
    if isinstance(node, composites.Parallel):
        chosen = [node.children.index(child) for child in getattr(node.policy, "children", ()) if child.parent is node]
        kept["policy"] = [type(node.policy).__name__, bool(node.policy.synchronise), chosen]
    if isinstance(node, decorators.OneShot):
        kept["policy"] = [node.policy.name, node.final_status and node.final_status.name]
    if isinstance(node, decorators.Condition):
        kept["awaits"] = node.succeed_status.name
    if not (kind := _kind(node)):
        kept["class"] = type(node).__name__
    return [kind, node.name, node.status.name, kept, [save_node(child) for child in node.children]]


def load_node(saved: Any, code: Mapping[str, Callable[..., Any]]) -> Behaviour:
    kind, name, status, kept, below = saved
    children = [load_node(child, code) for child in below]
    if kind in _THEIRS:
        node = _theirs(_THEIRS[kind], name, kept, children)
    else:
        node = _ours(KINDS[kind] if kind else _users_class(kept["class"], code), name, kept, children)
    if type(node) is Check:
        node.predicate = services.need(code, name, "predicate")
    node.status = Status[status]
    return node


def _users_class(name: str, code: Mapping[str, Callable[..., Any]]) -> type[Node]:
    given = services.need(code, name, "behaviour")
    if not (isinstance(given, type) and issubclass(given, Leaf)):
        raise SnapshotError(f"systems[{name!r}] must be the behaviour's class, derived from trees.Leaf.")
    return given


def _ours(kind: type[Node], name: str, kept: dict[str, Any], children: list[Behaviour]) -> Node:
    node = kind.__new__(kind)
    base: Any = decorators.Decorator if issubclass(kind, decorators.Decorator) else Behaviour
    base.__init__(node, name, *children)
    node.state = from_plain(kept["state"])
    return node


def _theirs(kind: Any, name: str, kept: dict[str, Any], children: list[Behaviour]) -> Behaviour:
    node: Behaviour
    if kind is composites.Parallel:
        policy_name, synchronise, chosen = kept["policy"]
        policy = _POLICIES[policy_name](*([[children[index] for index in chosen]] if chosen else []))
        policy.synchronise = bool(synchronise)
        node = kind(name, policy, children)
    elif issubclass(kind, composites.Composite):
        node = kind(name, bool(kept["memory"]), children)
    elif kind is decorators.OneShot:
        policy_name, final = kept["policy"]
        node = kind(name, children[0], OneShotPolicy[policy_name])
        node.final_status = Status[final] if final else None
    elif kind is decorators.Condition:
        node = kind(name, children[0], Status[kept["awaits"]])
    else:
        node = kind(name, *children, *([0] if kind in (decorators.Repeat, decorators.Retry) else []))
    if isinstance(node, composites.Composite):
        node.current_child = children[kept["current"]] if kept["current"] >= 0 else None
    else:
        for field in _FIELDS[kind]:
            setattr(node, field, int(kept[field]))
    return node


def save_values(values: dict[str, Frozen]) -> Any:
    return to_plain(values, "The blackboard")


def load_values(saved: Any) -> dict[str, Frozen]:
    values: dict[str, Frozen] = dict(from_plain(saved))
    for value in values.values():
        thaw(value)
    return values
