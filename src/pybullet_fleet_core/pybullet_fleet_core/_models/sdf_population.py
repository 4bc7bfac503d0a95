"""SDF populations: where the clones of one model stand. The rules are Gazebo Classic's, which alone reads them."""

import math
import zlib

import numpy as np

from ..geometry import Floats
from .limits import MAX_PLACEMENTS
from .markup import Element
from .text import quoted

_LINES = ("linear-x", "linear-y", "linear-z")
_KINDS = ("grid", "random", "uniform", *_LINES)
_GOLDEN = (math.sqrt(5) - 1) / 2


def clone_offsets(population: Element) -> Floats:
    """Each clone's position in the population's frame, shape (n, 3)."""
    distribution = population.need("distribution")
    kind = distribution.text_of("type") or "random"
    if kind not in _KINDS:
        raise distribution.error(f"the type must be one of {', '.join(_KINDS)}, got {quoted(kind)}.")
    if kind == "grid":
        return _grid(distribution)
    (count,) = _counts(population, "model_count")
    if kind in _LINES:
        size = np.array(population.need("box").need("size").sizes(3))
        return np.outer(np.arange(count) / count - 0.5, size * np.eye(3)[_LINES.index(kind)])

    population.note(f"a {kind} population is laid out the same at every load, and not as Gazebo would draw it")
    if kind == "random":
        shares = np.random.default_rng(zlib.crc32(population.get("name").encode())).random((count, 3))
    else:
        # A lattice by the golden ratio covers a box or a disc evenly with any number of points.
        index = np.arange(count) + 0.5
        shares = np.column_stack([index / count, index * _GOLDEN % 1, np.full(count, 0.5)])
    if box := population.find("box"):
        return (shares - 0.5) * box.need("size").sizes(3)
    cylinder = population.find("cylinder")
    if cylinder is None:
        raise population.error("it needs a <box> or a <cylinder> to fill.")
    radius, angle = cylinder.need("radius").sizes(1)[0] * np.sqrt(shares[:, 0]), math.tau * shares[:, 1]
    # A box is centred on the pose, but a cylinder stands on it.
    height = cylinder.need("length").sizes(1)[0] * shares[:, 2]
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle), height])


def _counts(element: Element, *tags: str) -> list[int]:
    counts = [element.number(tag, 1) for tag in tags]
    if any(count < 1 or count % 1 for count in counts) or math.prod(counts) > MAX_PLACEMENTS:
        raise element.error(f"{' and '.join(tags)} must be whole and give 1 to {MAX_PLACEMENTS:,} models.")
    return list(map(int, counts))


def _grid(distribution: Element) -> Floats:
    rows, columns = _counts(distribution, "rows", "cols")
    step = distribution.find("step")
    dx, dy, _ = step.numbers(3) if step else (0.5, 0.5, 0.0)
    row, column = np.divmod(np.arange(rows * columns), columns)
    return np.column_stack([(column - (columns - 1) / 2) * dx, (row - (rows - 1) / 2) * dy, np.zeros(len(row))])
