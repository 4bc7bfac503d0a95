"""The description of a 2D lidar. Snapshots and recordings store it by the names of its fields."""

import math
import numbers
from dataclasses import KW_ONLY, dataclass, field

import numpy as np

from ..errors import InvalidValueError
from ..geometry import Floats, Pose

MAX_BEAMS = 100_000
_FARTHEST = 1e7
_LEAST = 1e-6
# Files round a full turn up, as in 6.2832 or 6.29.
_WIDEST = 2 * math.pi + 0.01


def _is_name(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip()) and value.isprintable()


@dataclass(frozen=True)
class Lidar:
    """A fan of beams in the x-y plane of its own frame. Angles go anticlockwise about z, from x.

    Attributes:
        link: The link that it rides on, or None for the object's own frame.
        pose: In that frame.
        angle_min: The angle of the first beam.
        angle_max: That of the last. With None the beams are spread evenly over a full turn.
        rate: The scans that the ROS node publishes in a second of simulation time. With 0, one in each step.
        noise: The standard deviation of the Gaussian noise on each range, in metres.
        bias: The mean of that noise.
    """

    name: str = "lidar"
    _: KW_ONLY
    link: str | None = None
    pose: Pose = field(default_factory=Pose)
    beams: int = 360
    angle_min: float = -math.pi
    angle_max: float | None = None
    range_min: float = 0.05
    range_max: float = 30.0
    rate: float = 10.0
    noise: float = 0.0
    bias: float = 0.0

    def __post_init__(self) -> None:
        self._require("name", _is_name(self.name), "printable text and not blank")
        self._require("link", self.link is None or isinstance(self.link, str), "a link's name or None")
        placed = isinstance(self.pose, Pose) and max(map(abs, self.pose.position)) <= _FARTHEST
        self._require("pose", placed, f"a Pose within {_FARTHEST:g} m")
        whole = isinstance(self.beams, numbers.Integral) and not isinstance(self.beams, bool)
        self._require("beams", whole and 1 <= self.beams <= MAX_BEAMS, f"a whole number from 1 to {MAX_BEAMS:,}")
        object.__setattr__(self, "beams", int(self.beams))
        self._number("angle_min", -_WIDEST, _WIDEST)
        if self.angle_max is not None:
            self._number("angle_max", self.angle_min + _LEAST * (self.beams > 1), self.angle_min + _WIDEST)
        self._number("range_min", 0, _FARTHEST)
        self._number("range_max", self.range_min + _LEAST, _FARTHEST)
        self._number("rate", 0, _FARTHEST)
        self._number("noise", 0, _FARTHEST)
        self._number("bias", -_FARTHEST, _FARTHEST)

    def _require(self, name: str, holds: bool, what: str) -> None:
        if not holds:
            raise InvalidValueError(f"A lidar's {name} must be {what}, got {getattr(self, name)!r:.80}.")

    def _number(self, name: str, low: float, high: float) -> None:
        value = getattr(self, name)
        fits = not isinstance(value, bool) and isinstance(value, int | float | np.integer | np.floating)
        self._require(name, fits and low <= value <= high, f"a number from {low:.7g} to {high:.7g}")
        object.__setattr__(self, name, float(value))

    @property
    def angle_increment(self) -> float:
        """From one beam to the next. It is 0 for a single beam."""
        if self.beams == 1:
            return 0.0
        if self.angle_max is None:
            return 2 * math.pi / self.beams
        return (self.angle_max - self.angle_min) / (self.beams - 1)

    @property
    def angles(self) -> Floats:
        """The angle of each beam."""
        return self.angle_min + self.angle_increment * np.arange(self.beams, dtype=np.float64)
