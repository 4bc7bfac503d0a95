"""Bodies in motion, the convex pieces that they are cut into, and whether two pieces touch.

The rules are those of `reference.bodies` and `reference.pieces`. Each function is for one body, piece or pair.
"""

from typing import NamedTuple

import jax.numpy as jnp
from jax import lax

from ..constants import CAPSULE, CYLINDER, SPHERE, TOLERANCE
from ..parts import CENTRE, COUNT, FIRST, HALF, KIND, MASK, ROTATION, SLIDE, SPIN
from ..scene import FLEX
from .convex import Closing, Convex, separation
from .vectors import Array, compose, level_norm, norm, rotate, spin_matrix, to_matrix, turned, vector

_MAX_ADVANCES = 256
"""Only a turn that grazes for its whole length needs this many. It then counts as touching."""


class Limbs(NamedTuple):
    """What joints and carriers add to the motion of a body."""

    bending: Array
    """Whether the motion of its own joints counts."""
    pivot: Array
    """On the vertical that it turns about. For cargo it is the carrier's origin."""
    slide: Array
    """How the link that holds it shifts its origin; `spin` is how that turns it."""
    spin: Array


class Body(NamedTuple):
    """From its pose at the start of the step, through that step."""

    position: Array
    orientation: Array
    shift: Array
    turn: Array
    limbs: Limbs | None
    """None where no body has any, which leaves their arithmetic out of the program."""


class Piece(NamedTuple):
    """A shape as it is at time 0, and its motion up to time 1."""

    shape: Convex
    mask: Array
    flat: Array
    shift: Array
    pivot: Array
    turn: Array
    swing: Array
    """The farthest that the turn moves the surface; `flex` is the same for the joints."""
    slide: Array
    spin: Array
    flex: Array

    def at(self, time: Array, origin: Array) -> Convex:
        """As seen from `origin`, near which single precision is at its best."""
        shape, yaw = self.shape, self.turn * time
        arm = turned(shape.centre - self.pivot + self.slide * time, yaw)
        rotation = turned(compose(spin_matrix(self.spin * time), shape.rotation).T, yaw).T
        return shape._replace(centre=self.pivot - origin + arm + self.shift * time, rotation=rotation)


def _box_around(centre: Array, half: Array, shift: Array) -> Array:
    return jnp.concatenate([centre - half + jnp.minimum(shift, 0), centre + half + jnp.maximum(shift, 0)])


def envelope(body: Body, bounds: Array, step_height: Array) -> tuple[Array, Array]:
    """The box around all that a body sweeps, and the height up to which things are floor to it."""
    rotation, limbs = to_matrix(body.orientation), body.limbs
    centre, half = body.position + rotate(rotation, bounds[:3]), rotate(jnp.abs(rotation), bounds[3:6])
    low, step, pivot = centre[2] - half[2], jnp.minimum(step_height, half[2]), body.position
    if limbs is not None:
        after = compose(spin_matrix(limbs.spin), rotation)
        lowered = body.position + limbs.slide + rotate(after, bounds[:3]) - rotate(jnp.abs(after), bounds[3:6])
        low, pivot, centre = jnp.minimum(low, lowered[2]), limbs.pivot, centre + limbs.slide / 2
        spun = norm(limbs.spin) * (norm(bounds[:3]) + 3 * norm(bounds[3:6]))
        half += bounds[FLEX] * limbs.bending + spun + jnp.abs(limbs.slide) / 2
    wide = jnp.minimum(jnp.abs(body.turn), 2.0) * level_norm(jnp.abs(centre - pivot) + half)
    ground = low + jnp.minimum(body.shift[2], 0) + step + TOLERANCE
    return _box_around(centre, half + vector(wide, wide, 0.0), body.shift), ground


def still_piece(shape: Array, frame: Array) -> Piece:
    """A row of a table of `Parts`, as it stands in that."""
    convex = Convex(shape[KIND], shape[FIRST], shape[COUNT], frame[HALF], frame[CENTRE], to_matrix(frame[ROTATION]))
    zeros, zero = jnp.zeros_like(frame[:3]), jnp.zeros_like(frame[0])
    return Piece(convex, shape[MASK], jnp.bool_(False), zeros, frame[CENTRE], zero, zero, zeros, zeros, zero)


def cut(body: Body, swept: Array, flat: Array, shape: Array, frame: Array) -> tuple[Piece, Array, Array]:
    """One part of a body whose envelope is `swept`, the box around all that it sweeps, and the highest that it gets."""
    still, rotation, limbs = still_piece(shape, frame), to_matrix(body.orientation), body.limbs
    local, offset = still.shape, rotate(rotation, frame[CENTRE])
    convex = local._replace(centre=body.position + offset, rotation=compose(rotation, local.rotation))
    pivot, slide, spin = body.position, still.slide, still.spin
    if limbs is not None:
        dragged = limbs.slide + (rotate(spin_matrix(limbs.spin), offset) - offset)
        slide = rotate(rotation, frame[SLIDE]) * limbs.bending + dragged
        pivot, spin = limbs.pivot, rotate(rotation, frame[SPIN]) * limbs.bending + limbs.spin
    radius = norm(local.half) * (local.kind != SPHERE)
    flex = norm(slide) + norm(spin) * radius
    # A round robot's surface stays where it is as it turns, and so it can turn beside a wall in one advance.
    rounded = ((local.kind == CYLINDER) | (local.kind == CAPSULE)) & (norm(spin) == 0)
    radius *= jnp.where(rounded, jnp.minimum(1.0, 2 * level_norm(convex.rotation[:, 2])), 1.0)
    swing = jnp.abs(body.turn) * (level_norm(offset + (body.position - pivot)) + norm(slide) + radius)

    half, tilt = rotate(jnp.abs(convex.rotation), local.half), level_norm(spin) * norm(local.half)
    grown = half + vector(flex + swing, flex + swing, tilt + jnp.abs(slide[2]) / 2)
    box = _box_around(convex.centre + vector(0.0, 0.0, slide[2] / 2), grown, body.shift)
    box = jnp.concatenate([jnp.maximum(box[:3], swept[:3]), jnp.minimum(box[3:], swept[3:])])
    # A body that is seen from above meets all that shares its heights.
    box = jnp.where(flat & (jnp.arange(6) % 3 == 2), swept, box)
    top = convex.centre[2] + half[2] + jnp.maximum(slide[2], 0) + tilt
    return Piece(convex, still.mask, flat, body.shift, pivot, body.turn, swing, slide, spin, flex), box, top


def touches(a: Piece, b: Piece, wanted: Array, vertices: Array, margin: Array) -> Array:
    """Whether a `wanted` pair is within `margin` at any time.

    This is conservative advancement: skip as much time as the two need at the least to close the slab between them.
    """
    touch, origin = margin + TOLERANCE, a.shape.centre

    def advance(carry: tuple[Array, ...]) -> tuple[Array, ...]:
        going, _, count, time, guess = carry
        rest = 1 - time
        closing = Closing((a.shift - b.shift) * rest, (a.swing + b.swing) * rest, (a.flex + b.flex) * rest)
        one, other = a.at(time, origin), b.at(time, origin)
        width, normal = separation(one, other, vertices, a.flat | b.flat, touch, closing, guess, going)
        closed = closing.along(normal)
        clear = (width > touch) & (width - closed > touch)
        later = jnp.minimum(1.0, time + rest * (width - margin - TOLERANCE / 2) / closed)
        return (width > touch) & ~clear & (count + 1 < _MAX_ADVANCES), ~clear, count + 1, later, normal

    start = wanted, wanted, jnp.int32(0), jnp.zeros_like(a.turn), b.shape.centre - origin
    return lax.while_loop(lambda carry: carry[0], advance, start)[1]
