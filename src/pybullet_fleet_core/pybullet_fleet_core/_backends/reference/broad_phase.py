"""Finding the boxes that overlap."""

import numpy as np
from scipy.spatial import cKDTree

from ..._state.table import Flags, Ints
from ...geometry import Floats
from ..constants import TOLERANCE
from ..scene import Scene
from .arrays import norm, within

# Boxes over this many times the median size are searched one by one, or they would widen every search.
_LARGE = 4.0


def overlapping(scene: Scene, boxes: Floats, flagged: Flags) -> tuple[Ints, Ints]:
    """The lower and the higher index of each pair of boxes that are within the margin, with at least one flagged."""
    gap = scene.state.settings.collision_margin + TOLERANCE
    centres = (boxes[:, :2] + boxes[:, 3:5]) / 2
    radii = norm(boxes[:, 3:5] - boxes[:, :2]) / 2 + gap
    found, rest = [np.zeros((0, 2), dtype=np.int64)], np.arange(len(boxes))
    while len(rest) > 1:
        is_small = radii[rest] <= _LARGE * np.partition(radii[rest], len(rest) // 2)[len(rest) // 2]
        small, rest = rest[is_small], rest[~is_small]
        tree, widest = cKDTree(centres[small], balanced_tree=False, compact_nodes=False), radii[small].max()
        found.append(small[tree.query_pairs(2 * widest, output_type="ndarray")])
        if len(rest):
            near = tree.query_ball_point(centres[rest], radii[rest] + widest)
            indices = np.concatenate([np.array(each, dtype=np.int64) for each in near])
            found.append(np.column_stack([np.repeat(rest, [len(each) for each in near]), small[indices]]))
    one, other = np.concatenate(found).T
    low, high = np.minimum(one, other), np.maximum(one, other)
    keep = (flagged[low] | flagged[high]) & within(boxes[low], boxes[high], gap)
    return low[keep], high[keep]


def statics_near(scene: Scene, boxes: Floats, ground: Floats) -> tuple[Ints, Ints]:
    """Pairs of an index into `boxes` and a static part that is within the margin of it and rises above its ground."""
    gap, leaves = scene.state.settings.collision_margin + TOLERANCE, len(scene.tree) // 2
    query, node = np.arange(len(boxes)), np.ones(len(boxes), dtype=np.int64)
    while True:
        keep = (scene.tree[node, 5] > ground[query]) & within(boxes[query], scene.tree[node], gap)
        query, node = query[keep], node[keep]
        if not len(node) or node[0] >= leaves:
            return query, node - leaves
        query, node = np.repeat(query, 2), (2 * node[:, None] + (0, 1)).ravel()
