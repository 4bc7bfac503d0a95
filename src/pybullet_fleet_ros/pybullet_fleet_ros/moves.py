"""Following the moves that ROS clients are waiting for."""

from collections.abc import Callable

from pybullet_fleet_core import Action, ErrorCode, Event, Simulation

OnEnd = Callable[[ErrorCode, str], None]


class OpenMoves:
    """Reports the end of each watched move exactly once, as a code and a message."""

    def __init__(self, sim: Simulation) -> None:
        self._watched: dict[Action, OnEnd] = {}
        sim.on_event("action_ended", self._on_end)
        sim.on_event("restored", self._on_restore)

    def __len__(self) -> int:
        return len(self._watched)

    def watch(self, move: Action, on_end: OnEnd) -> None:
        if move.done:
            on_end(move.error_code, move.error_msg)
        else:
            self._watched[move] = on_end

    def end_all(self, code: ErrorCode, message: str) -> None:
        """Report every watched move as ended, whatever becomes of it in the simulation."""
        watched, self._watched = self._watched, {}
        for on_end in watched.values():
            on_end(code, message)

    def _on_end(self, event: Event) -> None:
        if event.action is not None and (on_end := self._watched.pop(event.action, None)):
            on_end(event.action.error_code, event.action.error_msg)

    def _on_restore(self, event: Event) -> None:
        # The core lets a move go on if the snapshot holds it. Its client is told all the same: the robot has jumped.
        self.end_all(ErrorCode.RESTORED, "A snapshot was loaded. The robot goes on with this move, as it was saved.")
