"""The distance between two convex shapes, by the Gilbert-Johnson-Keerthi method, as in `reference.convex`."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import lax

from ..constants import CAPSULE, CYLINDER, ELLIPSOID, HULL, SPHERE
from .vectors import Array, choose, dot, level_norm, norm, rotate, unit, vector

_CONVERGED, _MAX_ITERATIONS = 1e-7, 64
# For each candidate of `_nearest`, the two corners that it keeps beside the new one. 3 is the new one again.
_KEPT = ((3, 3), (0, 3), (1, 3), (2, 3), (0, 1), (1, 2), (2, 0))


class Convex(NamedTuple):
    kind: Array
    first: Array
    """The first vertex of a hull, which has `corners` of them."""
    corners: Array
    half: Array
    centre: Array
    rotation: Array

    def rounding(self) -> Array:
        """Spheres and capsules are a point and a segment with this much around them, which keeps distances exact."""
        return jnp.where((self.kind == SPHERE) | (self.kind == CAPSULE), self.half[0], 0.0)

    def support(self, vertices: Array, direction: Array) -> Array:
        """The point that is farthest along `direction`, without the rounding."""
        toward, half = rotate(self.rotation.T, direction), self.half

        def farther(index: Array, best: Array) -> Array:
            vertex = vertices[self.first + index]
            return jnp.where(dot(vertex - best, toward) > 0, vertex, best)

        corner, level = jnp.copysign(half, toward), jnp.arange(3) < 2
        point = lax.fori_loop(1, self.corners, farther, vertices[self.first])
        point = jnp.where(self.kind == HULL, point, corner)
        point = jnp.where(self.kind == SPHERE, 0.0, point)
        point = jnp.where(self.kind == CAPSULE, jnp.copysign(half - half[0], toward), point)
        point = jnp.where((self.kind == CYLINDER) & level, unit(toward * level) * half[0], point)
        point = jnp.where(self.kind == ELLIPSOID, half * unit(half * toward), point)
        return self.centre + rotate(self.rotation, point)


class Closing(NamedTuple):
    """How far two shapes can close a slab between them in the rest of their sweep."""

    shift: Array
    swing: Array
    """From turning about z, so only horizontal."""
    flex: Array
    """From joints, in any direction."""

    def along(self, normal: Array) -> Array:
        return dot(normal, self.shift) + self.swing * level_norm(normal) + self.flex


class _Search(NamedTuple):
    going: Array
    iteration: Array
    toward: Array
    """The normal to try next."""
    simplex: Array
    nearest: Array
    width: Array
    normal: Array


def _nearest(new: Array, old: Array) -> tuple[Array, Array]:
    """The point of a simplex that is nearest to the origin, and the corners that span it.

    `old` has three corners, padded with repeats. The new corner always takes part, or it would be no progress.
    """
    sliver = 1e-24 if new.dtype == jnp.float64 else 1e-9
    edges = old - new
    others = jnp.roll(edges, -1, axis=0)
    normals = jnp.cross(edges, others)
    lengths, areas = dot(edges, edges), dot(normals, normals)
    along = -dot(new, edges) / lengths
    on_edges = new + edges * along[:, None]
    # Squared to the edge once more, or single precision would lose the direction beside a long wall.
    on_edges -= edges * (dot(on_edges, edges) / lengths)[:, None]
    u, v = dot(jnp.cross(others, new), normals) / areas, dot(jnp.cross(new, edges), normals) / areas
    on_face = (areas > sliver * lengths * jnp.roll(lengths, -1)) & (u >= 0) & (v >= 0) & (u + v <= 1)
    points = jnp.concatenate([new[None], on_edges, normals * (dot(new, normals) / areas)[:, None]])
    valid = jnp.concatenate([jnp.ones(1, dtype=bool), (along > 0) & (along < 1), on_face])
    best = jnp.argmin(jnp.where(valid, dot(points, points), jnp.inf))
    volume = dot(edges[0], normals[1])
    weights = -dot(new, normals) / volume
    inside = (volume**2 > sliver * lengths.prod()) & (weights >= 0).all() & (weights.sum() <= 1)
    kept = jnp.concatenate([old, new[None]])[jnp.array(_KEPT)[best]]
    return jnp.where(inside, 0.0, points[best]), jnp.concatenate([new[None], kept])


def separation(
    a: Convex, b: Convex, vertices: Array, flat: Array, touch: Array, closing: Closing, guess: Array, wanted: Array
) -> tuple[Array, Array]:
    """The width of an empty slab between two shapes, or at most `touch` if they are that close, and its normal.

    It is the widest slab, or any that stays wider than `touch` in spite of `closing`. The normal points from `a` to
    `b`, and `guess` is a first one to try. A `flat` pair is seen from above. One that is not `wanted` takes no turn
    of the loop, which under `jax.vmap` goes on for as long as any pair needs it.
    """
    seen, rounding = (jnp.arange(3) < 2) | ~flat, a.rounding() + b.rounding()

    def improve(search: _Search) -> _Search:
        toward = search.toward
        corner = (b.support(vertices, -toward) - a.support(vertices, toward)) * seen
        width = dot(corner, toward) - rounding
        clear = (width > touch) & (width - closing.along(toward) > touch)
        width, normal = choose(clear | (width > search.width), (width, toward), (search.width, search.normal))
        going = ~clear & (search.nearest - rounding - width > _CONVERGED)
        point, simplex = _nearest(corner, jnp.where(search.iteration == 0, corner, search.simplex))
        distance = norm(point)
        touching = going & (distance - rounding <= touch)
        going &= ~touching & (distance < search.nearest) & (search.iteration + 1 < _MAX_ITERATIONS)
        width = jnp.where(touching, distance - rounding, width)
        return _Search(going, search.iteration + 1, unit(point), simplex, distance, width, normal)

    toward, far = unit(guess * seen), jnp.full_like(rounding, jnp.inf)
    toward = jnp.where(dot(toward, toward) > 0, toward, vector(1.0, 0.0, 0.0))
    start = _Search(wanted, jnp.int32(0), toward, jnp.zeros_like(a.rotation), far, -far, toward)
    found = lax.while_loop(lambda search: search.going, improve, start)
    return found.width, found.normal
