"""The robots' poses as ROS 2's `/tf`, in the frames that the node publishes."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .cdr import transforms
from .tf_names import BASE_LINK, robot_names


class Transforms:
    """Makes messages with ``map`` to ``<robot>/base_link`` for each of `names`.

    Args:
        previous: What this one replaces. The robots that stay keep their frames.
    """

    def __init__(self, names: Sequence[str], previous: "Transforms | None" = None) -> None:
        self._tokens: dict[str, str] = robot_names(names, previous._tokens if previous else {})
        self._template = transforms([("map", f"{token}/{BASE_LINK}") for token in self._tokens.values()])

    def message(self, time_ns: int, positions: NDArray[np.float64], orientations: NDArray[np.float64]) -> bytes:
        """A ``tf2_msgs/TFMessage`` of positions (n, 3) and quaternions (n, 4)."""
        return self._template.fill(time_ns, positions, orientations)
