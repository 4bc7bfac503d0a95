"""The bounding-box tree over static parts."""

import numpy as np

from .._state.table import Ints
from ..geometry import Floats


def build_tree(boxes: Floats) -> tuple[Ints, Floats]:
    """An order for `boxes`, shape (n, 6), and a complete binary tree over them in that order.

    Node 1 is the root and node k has the children 2k and 2k + 1. The second half of the nodes are the leaves: the
    boxes, and then empty ones that nothing overlaps.
    """
    count = len(boxes)
    leaves = 1 << max(count - 1, 0).bit_length()
    order, centres = np.arange(count), boxes[:, :3] + boxes[:, 3:]
    span = leaves
    while span > 2:
        # Each node of this level sorts its parts along the axis on which they are spread most.
        starts, node, points = np.arange(0, count, span), np.arange(count) // span, centres[order]
        axis = np.argmax(np.maximum.reduceat(points, starts) - np.minimum.reduceat(points, starts), axis=1)
        order = order[np.lexsort((points[np.arange(count), axis[node]], node))]
        span //= 2
    tree = np.tile(np.repeat([np.inf, -np.inf], 3), (2 * leaves, 1))
    tree[leaves : leaves + count] = boxes[order]
    while leaves > 1:
        children = tree[leaves : 2 * leaves].reshape(-1, 2, 6)
        tree[leaves // 2 : leaves] = np.hstack([children[:, :, :3].min(axis=1), children[:, :, 3:].max(axis=1)])
        leaves //= 2
    return order, tree
