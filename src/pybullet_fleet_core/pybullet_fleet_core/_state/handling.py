"""The state of goods handling, as plain records. Snapshots store them by field name, so none may be renamed."""

from dataclasses import dataclass

from .actions import ActionRecord

HANDLING_ACTIONS: tuple[type[ActionRecord], ...] = ()


@dataclass(slots=True)
class HandlingState:
    """Conveyors."""
