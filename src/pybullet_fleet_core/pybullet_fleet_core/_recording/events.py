"""Events as entries of a recording."""

from typing import Any, get_args

from .._state.actions import ActionRecord, ActionStatus
from .._state.records import EventKind
from ..errors import ErrorCode
from .values import record_from, request_of

KINDS: tuple[EventKind, ...] = tuple(kind for kind in get_args(EventKind) if kind != "teleported")
"""A teleport is in the recording as its command, and a digital twin makes one for each robot in each step."""
Pending = tuple[EventKind, int, tuple[str, ...], ActionRecord | None]


def entry_of(kind: EventKind, tick: int, names: tuple[str, ...], action: ActionRecord | None) -> dict[str, Any]:
    entry: dict[str, Any] = {"tick": tick, "kind": kind, "names": list(names)}
    if action is not None:
        outcome = {"status": action.status.name, "error_code": action.code.name, "error_msg": action.message}
        entry["action"] = {"id": action.id, **request_of(action), **outcome}
    return entry


def event_of(entry: dict[str, Any]) -> Pending:
    """Undo `entry_of`."""
    action = None
    if saved := entry.get("action"):
        action = record_from(saved)
        action.id, action.message = int(saved["id"]), str(saved["error_msg"])
        action.status, action.code = ActionStatus[saved["status"]], ErrorCode[saved["error_code"]]
    return entry["kind"], int(entry["tick"]), tuple(map(str, entry["names"])), action


def gist(entry: dict[str, Any]) -> str:
    """An event in words, without the message, whose wording a later release may change."""
    words = f"{entry['kind']} of {', '.join(map(repr, entry['names'])) or 'the simulation'}"
    if action := entry.get("action"):
        words += f" ({action['kind']} {action['id']}: {action['status']}, {action['error_code']})"
    return words
