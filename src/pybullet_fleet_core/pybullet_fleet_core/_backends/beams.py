"""What a backend is told of the lidars that are to scan."""

from dataclasses import dataclass

from .._state.table import Ints
from ..geometry import Floats


@dataclass(frozen=True)
class Beams:
    """Lidars that differ only in where they are. Each fan lies in the x-y plane of its frame, and begins along x."""

    origin: Floats
    orientation: Floats
    owner: Ints
    """The row that each cannot see."""
    count: int
    step: float
    """The angle from one beam to the next, which is positive."""
    reach: float
