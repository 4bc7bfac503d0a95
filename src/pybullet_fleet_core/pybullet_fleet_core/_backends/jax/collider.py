"""The contacts of one step, in any number of worlds that have the same objects."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import lax

from ..._state.table import FIXTURE, FLAT, NO_DRIVE
from ..constants import TOLERANCE
from ..parts import FIRST
from .broad_phase import Neighbours, build_tree, search, within
from .pieces import Body, cut, envelope, still_piece, touches
from .vectors import Array, choose, each


class Traits(NamedTuple):
    """The columns of the table that decide what is a collision."""

    collision_mode: Array
    step_height: Array
    drive: Array
    role: Array
    carrier: Array


class Kits(NamedTuple):
    """As in `Scene`."""

    kit: Array
    bounds: Array
    shape: Array
    frame: Array
    owner: Array
    """For each piece of any body its row, or -1 for padding; `part` is where it is in `shape` and `frame`."""
    part: Array


class Statics(NamedTuple):
    shape: Array
    frame: Array
    owner: Array
    tree: Array
    leaves: Array
    vertices: Array
    """Those of the static parts, and from `kit_vertices` on those of the kits."""
    kit_vertices: Array


class Geometry(NamedTuple):
    traits: Traits
    kits: Kits
    statics: Statics
    margin: Array


class Touching(NamedTuple):
    """A pair of rows for each entry of the neighbour list, so a pair may repeat."""

    hit: Array
    world: Array
    first: Array
    second: Array
    needed: Array
    """By world, the room that its neighbours need. With less than that, contacts may be missing."""


def _exempt(traits: Traits, a: Array, b: Array) -> Array:
    """As `reference.roles.exempt`."""
    carrier = traits.carrier

    def carries(one: Array, other: Array) -> Array:
        return (carrier[other] >= 0) & ((carrier[other] == one) | (carrier[carrier[other]] == one))

    loose = (traits.drive[a] == NO_DRIVE) & (traits.drive[b] == NO_DRIVE)
    one_load = loose & (carrier[a] >= 0) & (carrier[a] == carrier[b])
    return ((traits.role[a] == FIXTURE) & (traits.role[b] == FIXTURE)) | one_load | carries(a, b) | carries(b, a)


def _widths(pieces: int) -> tuple[int, int]:
    """How many nodes and how many pairs one turn of a loop takes. A GPU needs far more to keep it busy."""
    most = 1024 if jax.default_backend() == "cpu" else 65536
    width = min(max(pieces // 2, 32), most)
    return width, width // 4


def find_contacts(geometry: Geometry, bodies: Body, awake: Array, room: int) -> Touching:
    """What touches during the motion of `bodies`, whose arrays have the shape (worlds, rows, ...).

    Pairs of which neither row is `awake` are left out. Each world can have `room` pairs of pieces that are near.
    """
    traits, kits, statics, margin = geometry
    worlds, size, gap = len(bodies.turn), len(kits.owner), margin + TOLERANCE
    real, (nodes_at_once, pairs_at_once) = kits.owner >= 0, _widths(worlds * size)

    def prepare(bodies: Body) -> tuple[Array, ...]:
        swept, ground = jax.vmap(envelope)(bodies, kits.bounds[kits.kit], traits.step_height)
        owners = each(lambda column: column[kits.owner], (bodies, swept, traits.collision_mode == FLAT))
        shape = kits.shape[kits.part].at[:, FIRST].add(statics.kit_vertices)
        pieces, boxes, top = jax.vmap(cut)(*owners, shape, kits.frame[kits.part])
        return pieces, boxes, top, ground[kits.owner], *build_tree(boxes, real)

    prepared = each(lambda array: array.reshape(-1, *array.shape[2:]), jax.vmap(prepare)(bodies))
    pieces, boxes, top, ground, order, trees = prepared
    owner, asking, leaves = (
        jnp.tile(kits.owner, worlds),
        jnp.tile(awake[kits.owner] & real, worlds),
        len(order) // worlds,
    )

    def meets_piece(query: Array, box: Array, node: Array) -> Array:
        return within(box, trees[query // size * (2 * leaves) + node], gap)

    def piece_at(query: Array, leaf: Array) -> tuple[Array, Array]:
        other = query // size * size + order[query // size * leaves + leaf]
        # Two that are awake find each other, and one of them lists the pair.
        return other, (owner[other] != owner[query]) & ((query < other) | ~asking[other])

    def meets_static(query: Array, box: Array, node: Array) -> Array:
        return within(box, statics.tree[node], gap) & (statics.tree[node, 5] > ground[query])

    found = search(Neighbours.empty(worlds, room), boxes, asking, leaves, meets_piece, piece_at, nodes_at_once)
    loose = asking & (traits.role[owner] != FIXTURE)
    found = search(found, boxes, loose, statics.leaves, meets_static, lambda _, leaf: (~leaf, True), nodes_at_once)

    def counts(piece: Array, other: Array) -> Array:
        """Whether it is more than floor to the other. Every part of a robot is."""
        return (traits.drive[owner[piece]] != NO_DRIVE) | (top[piece] > ground[other])

    def test(first: Array, second: Array, listed: Array) -> Array:
        static, (ours, theirs) = second < 0, (each(lambda array, at=at: array[at], pieces) for at in (first, second))
        theirs = choose(static, still_piece(statics.shape[~second], statics.frame[~second]), theirs)
        apart = ~_exempt(traits, owner[first], owner[second]) & counts(first, second) & counts(second, first)
        wanted = listed & (static | apart) & (ours.mask & theirs.mask != 0)
        return touches(ours, theirs, wanted, statics.vertices, margin)

    def test_some(turn: Array, hit: Array) -> Array:
        at = turn * pairs_at_once + jnp.arange(pairs_at_once)
        return hit.at[at].set(jax.vmap(test)(found.first[at], found.second[at], at < found.length), mode="drop")

    hit = lax.fori_loop(0, -(-found.length // pairs_at_once), test_some, jnp.zeros(len(found.first), dtype=bool))
    second = jnp.where(found.second < 0, statics.owner[~found.second], owner[found.second])
    return Touching(hit, found.first // size, owner[found.first], second, found.needed)
