"""Where robots start and where their goals are, and the room that is used if no world is given."""

import numpy as np

from .._backends.constants import STANDOFF, TOLERANCE
from .._backends.reference.bodies import rest_boxes
from .._facade import checks
from .._facade.simulation import Simulation
from ..errors import InvalidValueError
from ..geometry import Floats, Pose, quat_to_matrix
from .world import World

_AROUND, _MOST_PLACES = 2.0, 1_000_000


def default_world() -> World:
    """Four differential robots, 0.1 m cubes, between the walls of a room of 5 m by 5 m."""
    sim = Simulation(collision_response="report")
    for x, y in ((2.55, 0), (-2.55, 0), (0, 2.55), (0, -2.55)):
        sim.add_object("box", Pose.from_xyz(x, y, 0.5), size=(0.1, 5.2, 1) if x else (5.2, 0.1, 1))
    sim.spawn_grid("cube", 4, origin=Pose.from_xyz(-0.5, -0.5, 0.05), drive="differential", max_accel=2.0)
    return World(sim)


def _obstacles(world: World) -> tuple[Floats, float]:
    """The boxes of all that any robot could meet at its height, and the radius of the largest robot."""
    layout, robots = world._layout, len(world.names)
    traits, kits, statics, margin = layout.geometry
    bounds = kits.bounds[kits.kit] * (kits.kit >= 0)[:, None]
    positions = np.concatenate([world._start.position * (0, 0, 1), layout.standing_position])
    rotations = quat_to_matrix(np.concatenate([layout.tilt, layout.standing_orientation]))
    centre, half = rest_boxes(bounds, positions, rotations)
    bodies = np.hstack([centre - half, centre + half])
    boxes = np.concatenate([statics.tree[statics.leaves : 2 * statics.leaves], bodies[robots:]])
    ground = bodies[:robots, 2] + np.minimum(traits.step_height[:robots], half[:robots, 2]) + TOLERANCE
    in_the_way = (boxes[:, 5] > ground.min()) & (boxes[:, 2] <= bodies[:robots, 5].max() + margin + TOLERANCE)
    return boxes[in_the_way], float(np.hypot(*(np.abs(centre) + half)[:robots, :2].T).max())


def free_places(world: World, area: object) -> Floats:
    """Points of a grid, shape (n, 2), at which robots of any heading touch neither each other nor anything else."""
    if area is None:
        starts = world._start.position[:, :2]
        low, high = starts.min(axis=0) - _AROUND, starts.max(axis=0) + _AROUND
    else:
        low, high = checks.array("area", area, (4,)).reshape(2, 2)
        if (low > high).any():
            raise InvalidValueError(f"area is the least x and y and then the greatest, got {checks.brief(area)}.")
    boxes, radius = _obstacles(world)
    clearance = radius + world._layout.geometry.margin + STANDOFF
    spacing = max(2 * clearance, float((high - low).max()) / _MOST_PLACES**0.5)
    counts = ((high - low) // spacing).astype(int) + 1
    xs, ys = ((low + high)[axis] / 2 + (np.arange(counts[axis]) - (counts[axis] - 1) / 2) * spacing for axis in (0, 1))
    free = np.ones(counts, dtype=np.bool_)
    firsts = xs.searchsorted(boxes[:, 0] - clearance), ys.searchsorted(boxes[:, 1] - clearance)
    lasts = xs.searchsorted(boxes[:, 3] + clearance), ys.searchsorted(boxes[:, 4] + clearance)
    for x0, y0, x1, y1 in zip(*firsts, *lasts, strict=True):
        free[x0:x1, y0:y1] = False
    x, y = np.nonzero(free)
    if len(x) <= len(world.names):
        raise InvalidValueError(
            f"The area from {low.tolist()} to {high.tolist()} has {len(x)} free places, {spacing:.2f} m apart, and "
            f"{len(world.names)} robots need at least {len(world.names) + 1}. Give a larger area."
        )
    return np.column_stack([xs[x], ys[y]])
