"""What a backend does."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from .._models.description import Model
from .._state.state import State
from .._state.table import Ints
from .._state.timers import Timers
from ..geometry import Floats
from .parts import Parts, compile_model
from .scene import Scene


class SimBackend(ABC):
    """Advances the arrays of one state. Whatever it keeps besides is a cache, which it can build again from them."""

    name: ClassVar[str]

    def __init__(self, state: State, threads: int) -> None:
        self.state = state
        self.threads = threads
        self.scene = Scene(state, self.pose_kits)
        self.signals: NDArray[np.uint8] = np.zeros(0, dtype=np.uint8)
        """For each row, the bits that its drive signalled in the last step."""

    def refresh(self, timers: Timers) -> None:
        """Bring the scene up to date with the state."""
        if self.scene.stale:
            self.scene.refresh()
            self.signals = np.zeros(self.state.count, dtype=np.uint8)
            timers.lap("scene")

    def advance(self, timers: Timers) -> tuple[int, Ints]:
        """Compute one step. Returns how many rows signalled, and the sorted `pair_keys` of all that touched."""
        self.refresh(timers)
        if bending := bool(self.scene.bending):
            self.propose_joints()
            timers.lap("joints")
        signalled = self.step_physics()
        timers.lap("motion")
        touching = self.detect_collisions()
        timers.lap("collisions")
        if bending:
            self.commit_joints()
            timers.lap("joints")
        return signalled, touching

    def load_model(self, model: Model, *, static: bool) -> None:
        """Prepare a model's collision geometry, so that a fault in it shows before anything is added."""
        compile_model(model, static)

    def set_positions_batch(self, rows: Ints, positions: Floats, orientations: Floats) -> None:
        """Put objects at new poses without sweeping them there."""
        self.scene.teleport(rows, positions, orientations)

    @staticmethod
    @abstractmethod
    def pose_kits(model: Model, joint_positions: Floats) -> tuple[Parts, Floats]:
        """A kit and its bounds for each row of positions.

        It must give just what `commit_joints` leaves, to the bit, or a restored run would not continue exactly.
        """

    @abstractmethod
    def propose_joints(self) -> None:
        """Move each joint toward its target, and tell the scene how that sweeps the parts and drags the cargo."""

    @abstractmethod
    def commit_joints(self) -> None:
        """Make the proposed positions true, except on the rows that signalled `HELD`."""

    @abstractmethod
    def step_physics(self) -> int:
        """Plan, protect and apply the motion of every drive; fill `signals` and return how many are set."""

    @abstractmethod
    def detect_collisions(self) -> Ints:
        """The pairs that touched at any moment of the motion that `step_physics` has just applied."""
