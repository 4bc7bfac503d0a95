"""Which entities an ``EntityFilters`` message chooses."""

from collections.abc import Callable

import numpy as np
from simulation_interfaces.msg import Bounds, EntityCategory, EntityFilters

from pybullet_fleet_core import Agent, SimObject, Simulation
from pybullet_fleet_core.errors import InvalidValueError
from pybullet_fleet_core.geometry import Floats

from .answers import unsupported
from .posix_regex import matching


def chosen(sim: Simulation, filters: EntityFilters) -> list[SimObject]:
    if filters.tags.tags:
        raise unsupported("Entities have no tags.")
    overlaps, entities = _overlap_test(filters.bounds), sim.objects
    if filters.filter:
        names = set(matching(filters.filter, (each.name for each in entities)))
        entities = [each for each in entities if each.name in names]
    if categories := {each.category for each in filters.categories}:
        entities = [each for each in entities if _category(each) in categories]
    return entities if overlaps is None else [each for each in entities if overlaps(*each.bounds)]


def _category(entity: SimObject) -> int:
    if isinstance(entity, Agent):
        return int(EntityCategory.CATEGORY_ROBOT)
    if entity.collision_mode == "static":
        return int(EntityCategory.CATEGORY_STATIC_OBJECT)
    moves = entity.dynamic or entity.joint_positions
    return int(EntityCategory.CATEGORY_DYNAMIC_OBJECT if moves else EntityCategory.CATEGORY_OBJECT)


def _overlap_test(bounds: Bounds) -> Callable[[Floats, Floats], bool] | None:
    """Tells whether a box, given by its lowest and highest corner, overlaps `bounds`."""
    if bounds.type == Bounds.TYPE_EMPTY:
        return None
    if bounds.type not in (Bounds.TYPE_BOX, Bounds.TYPE_SPHERE):
        raise unsupported(f"Bounds must be a box (1) or a sphere (3), got the type {bounds.type}.")
    points = np.array([(point.x, point.y, point.z) for point in bounds.points])
    if len(points) != 2 or np.isnan(points).any():
        raise InvalidValueError("Bounds need two points of numbers: a box's corners, or a centre and the radius as x.")
    if bounds.type == Bounds.TYPE_BOX:
        least, most = points.min(axis=0), points.max(axis=0)
        return lambda low, high: bool((low <= most).all() and (high >= least).all())
    centre, radius = points[0], points[1, 0]
    if radius < 0:
        raise InvalidValueError(f"The radius of the bounds must not be negative, got {radius:g}.")
    return lambda low, high: bool(np.linalg.norm(np.clip(centre, low, high) - centre) <= radius)
