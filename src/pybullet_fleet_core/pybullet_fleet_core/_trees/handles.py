"""Trees and blackboards as users see them. Like an object's handle, they own no data."""

from __future__ import annotations

from collections.abc import Iterator, MutableMapping
from typing import TYPE_CHECKING, Any

from py_trees.behaviour import Behaviour
from py_trees.common import Status

from .._facade import checks
from .._facade.handles import Agent
from .._facade.journal import command
from ..errors import ErrorCode, UnknownNameError
from .values import SHARED, Frozen, freeze, thaw

if TYPE_CHECKING:
    from .._facade.engine import Engine
    from .._facade.simulation import Simulation
    from .forest import Forest
    from .run import Run


class MissingKeyError(UnknownNameError, KeyError):
    """As a mapping must raise, with a message that is not quoted."""

    __str__ = Exception.__str__


class Blackboard(MutableMapping[str, Any]):
    """Values by name. Each is copied on the way in and out, so assign a list again after changing it."""

    _engine: Engine

    def _boards(self, key: str, *, writing: bool = False) -> tuple[Forest, Run | None, str]:
        """Where `key` is kept, and its full name there."""
        raise NotImplementedError

    def _find(self, key: str) -> tuple[dict[str, Frozen], str]:
        forest, run, key = self._boards(checks.label("A blackboard key", key))
        board = forest.shared if run is None else run.board(key)
        reader = forest.ticking
        if reader is not None and reader.need is not None and (reader is run or key.startswith(SHARED)):
            reader.need.values.setdefault(key, board.get(key))
        return board, key

    def __getitem__(self, key: str) -> Any:
        board, name = self._find(key)
        if name not in board:
            raise MissingKeyError.among("blackboard value", name, board)
        return thaw(board[name])

    def get(self, key: str, default: Any = None) -> Any:
        board, name = self._find(key)
        return thaw(board[name]) if name in board else default

    def __contains__(self, key: object) -> bool:
        if not isinstance(key, str):
            return False
        board, name = self._find(key)
        return name in board

    @command()
    def __setitem__(self, key: str, value: Any) -> None:
        frozen = freeze(value)
        forest, run, key = self._boards(checks.label("A blackboard key", key), writing=True)
        board = forest.shared if run is None else run.board(key)
        changed = key not in board or board[key] != frozen
        board[key] = frozen
        if changed:
            forest.written(key, run)

    @command()
    def __delitem__(self, key: str) -> None:
        self[key]
        forest, run, key = self._boards(key)
        del (forest.shared if run is None else run.board(key))[key]
        forest.written(key, run)

    def __iter__(self) -> Iterator[str]:
        forest, run, _ = self._boards(SHARED)
        return iter([*(() if run is None else run.values), *forest.shared])

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __repr__(self) -> str:
        return f"<Blackboard {dict(self)!r}>"


class _TreeBoard(Blackboard):
    def __init__(self, tree: Tree) -> None:
        self._tree, self._engine = tree, tree._engine

    def _boards(self, key: str, *, writing: bool = False) -> tuple[Forest, Run | None, str]:
        run = self._tree._live
        return run.forest, run, key


class Tree:
    """A behaviour tree on its robot. It stays valid after a restore, if the snapshot holds the tree."""

    def __init__(self, run: Run) -> None:
        self._run, self._sim = run, run.forest.sim

    @property
    def _live(self) -> Run:
        run = self._run
        if run.forest.state is not self._sim._engine.state and (forest := run.forest.of(self._sim)):
            twin = forest.runs.get(run.row)
            if twin is not None and (twin.serial, twin.name) == (run.serial, run.name):
                self._run = twin
        return self._run

    @property
    def _engine(self) -> Engine:
        return self._sim._engine

    @property
    def _is_attached(self) -> bool:
        run = self._live
        return run.forest.state is self._engine.state and run.forest.runs.get(run.row) is run

    @property
    def sim(self) -> Simulation:
        return self._sim

    @property
    def robot(self) -> Agent:
        run = self._live
        return Agent(self._sim._engine, run.row, run.generation, run.name)

    @property
    def root(self) -> Behaviour:
        """For py_trees' displays. Ask for it each time: a restore replaces the nodes."""
        return self._live.root

    @property
    def blackboard(self) -> Blackboard:
        """The tree's own values, and under keys that begin with "/" those that the whole simulation shares."""
        return _TreeBoard(self)

    @property
    def status(self) -> Status:
        """RUNNING, and then SUCCESS or FAILURE. INVALID if it was halted, or lost its robot, before that."""
        run = self._live
        if run.root.status in (Status.SUCCESS, Status.FAILURE):
            return run.root.status
        gone = run.halted or not run.has_robot or run.forest.state is not self._sim._engine.state
        return Status.INVALID if gone else Status.RUNNING

    @property
    def done(self) -> bool:
        return self.status is not Status.RUNNING

    @property
    def error_code(self) -> ErrorCode:
        """Why a leaf last failed, if one has. A condition that does not hold is no error."""
        return self._live.failure[0]

    @property
    def error_msg(self) -> str:
        return self._live.failure[1]

    @property
    def ticks(self) -> int:
        """How often it has been ticked."""
        return self._live.ticks

    @command(unless=lambda tree: not tree._is_attached)
    def halt(self) -> None:
        """Cancel its action, and take it off its robot. Does nothing if it is off already."""
        if self._is_attached:
            self._run.forest.discard(self._run)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Tree) and self._live is other._live

    def __hash__(self) -> int:
        return hash((self._run.serial, self._run.name))

    def __repr__(self) -> str:
        return f"<Tree {self.root.name!r} of {self._run.name!r}: {self.status.name}>"
