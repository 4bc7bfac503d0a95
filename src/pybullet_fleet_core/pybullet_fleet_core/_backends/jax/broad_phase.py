"""Finding the boxes that overlap, in many worlds at once, into a neighbour list of a fixed size."""

from collections.abc import Callable
from typing import NamedTuple

import jax.numpy as jnp
from jax import lax

from .vectors import Array

_DEEPEST = 32


class Neighbours(NamedTuple):
    """Pairs of pieces, of all worlds together. Each world has an equal share of the room."""

    first: Array
    second: Array
    length: Array
    needed: Array
    """By world, how many pairs it has. Those beyond its share are not in the list."""

    @staticmethod
    def empty(worlds: int, room: int) -> "Neighbours":
        pairs = jnp.zeros(worlds * room, dtype=jnp.int32)
        return Neighbours(pairs, pairs, jnp.int32(0), jnp.zeros(worlds, dtype=jnp.int32))


def _z_order(points: Array, real: Array) -> Array:
    """An order in which points that follow each other are near, as seen from above. Those not `real` come last."""
    kind, bits = (jnp.uint64, 32) if points.dtype == jnp.float64 else (jnp.uint32, 16)
    offsets = jnp.where(real[:, None], points - jnp.where(real[:, None], points, jnp.inf).min(axis=0), 0.0)
    cells = (offsets / jnp.maximum(offsets.max(), 1e-9) * 2.0 ** (bits - 1)).astype(kind)
    for gap in (bits >> level for level in range(1, bits.bit_length())):
        # Runs of `gap` ones and `gap` zeros, until there is a zero between any two bits.
        cells = (cells | cells << gap) & kind((4**bits - 1) // (2**gap + 1))
    return jnp.argsort(jnp.where(real, cells[:, 0] | cells[:, 1] << 1, kind(4**bits - 1))).astype(jnp.int32)


def build_tree(boxes: Array, real: Array) -> tuple[Array, Array]:
    """As `tree.build_tree`, for the moving boxes of one world."""
    spare = (1 << (len(boxes) - 1).bit_length()) - len(boxes)
    order = _z_order(boxes[:, :2] + boxes[:, 3:5], real)
    # With the high corner negated, one minimum joins two boxes.
    signs = jnp.repeat(jnp.array([1, -1], dtype=boxes.dtype), 3)
    leaves = jnp.where(real[:, None], boxes * signs, jnp.inf)[order]
    levels = [jnp.pad(leaves, ((0, spare), (0, 0)), constant_values=jnp.inf)]
    while len(levels[0]) > 1:
        levels.insert(0, levels[0].reshape(-1, 2, 6).min(axis=1))
    return jnp.pad(order, (0, spare)), jnp.concatenate([levels[0], *levels]) * signs


def _listed(found: Neighbours, world: Array, first: Array, second: Array, wanted: Array) -> Neighbours:
    """With the `wanted` pairs added, of which those of one world stand together."""
    size, counts = len(found.first), wanted.astype(jnp.int32)
    rank = place = jnp.cumsum(counts) - counts
    if len(found.needed) > 1:
        rank -= lax.cummax(jnp.where(world != jnp.roll(world, 1), rank, 0))
    fits = wanted & (found.needed[world] + rank < size // len(found.needed))
    if len(found.needed) > 1:
        place = jnp.cumsum(fits, dtype=jnp.int32) - 1
    at = jnp.where(fits, found.length + place, size)
    return Neighbours(
        found.first.at[at].set(first, mode="drop"),
        found.second.at[at].set(second, mode="drop"),
        found.length + fits.sum(dtype=jnp.int32),
        found.needed.at[world].add(counts),
    )


def search(
    found: Neighbours,
    boxes: Array,
    asking: Array,
    leaves: Array,
    meets: Callable[[Array, Array, Array], Array],
    partner: Callable[[Array, Array], tuple[Array, Array]],
    width: int,
) -> Neighbours:
    """Take the `asking` boxes down a tree with so many `leaves`, and list what they meet.

    ``meets(query, box, node)`` tests a node. ``partner(query, leaf)`` gives what to list, and whether to.

    All searches share one stack, of which each turn of the loop takes `width` items. So the time follows the work
    that there is, and not the longest search. The stack stays sorted by depth, with at most two turns' worth of each.
    """
    count, spare = len(boxes), 2 * width * _DEEPEST
    size, lanes = count + spare, jnp.arange(width, dtype=jnp.int32)
    queries = jnp.nonzero(asking, size=count)[0].astype(jnp.int32)
    stack = jnp.pad(jnp.column_stack([queries, jnp.ones_like(queries)]), ((0, spare), (0, 0)))

    def take(stack: Array, top: Array) -> Array:
        return lax.dynamic_slice_in_dim(stack, jnp.maximum(top - width, 0), width)

    def descend(carry: tuple[Array, Array, Array, Neighbours]) -> tuple[Array, Array, Array, Neighbours]:
        top, items, stack, found = carry
        (query, node), bottom = items.T, jnp.maximum(top - width, 0)
        met = (bottom + lanes < top) & meets(query, boxes[query], node)
        other, wanted = partner(query, jnp.maximum(node - leaves, 0))
        found = _listed(found, query // (count // len(found.needed)), query, other, met & (node >= leaves) & wanted)
        inner = met & (node < leaves)
        ends = bottom + 2 * jnp.cumsum(inner, dtype=jnp.int32)
        at = jnp.where(inner[:, None], ends[:, None] - 2 + lanes[:2], size)
        children = jnp.stack(jnp.broadcast_arrays(query[:, None], 2 * node[:, None] + lanes[:2]), axis=-1)
        stack = stack.at[at].set(children, mode="drop")
        # The next items are read here, after the write, which lets XLA change the stack in place.
        return ends[-1], take(stack, ends[-1]), stack, found

    top = asking.sum(dtype=jnp.int32)
    done: Neighbours = lax.while_loop(lambda carry: carry[0] > 0, descend, (top, take(stack, top), stack, found))[3]
    return done


def within(a: Array, b: Array, gap: Array) -> Array:
    """Whether each box of `a` is no more than `gap` from its box of `b`, along every axis."""
    near = (a[:, :3] <= b[:, 3:] + gap) & (b[:, :3] <= a[:, 3:] + gap)
    return near[:, 0] & near[:, 1] & near[:, 2]
