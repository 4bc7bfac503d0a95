"""Drawing each level of a world from above."""

import math
import warnings
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from .._backends.constants import HULL
from .._backends.parts import CENTRE, COUNT, FIRST, HALF, KIND, ROTATION, Parts, pose_model
from .._backends.reference.convex import Convex
from .._models.description import World
from ..errors import InvalidValueError, UnsupportedError
from ..geometry import Floats, quat_rotate_vector, quat_to_matrix

# Heights above a level, in metres: what ends between the first two is its floor, and what reaches between the last
# two is in a robot's way. Roofs and the floor above are beyond.
_BELOW, _FLOOR, _HEADROOM = -0.5, 0.05, 2.0
_COLORS = {
    "floor": "#e8e8e8",
    "static": "#404040",
    "movable": "#e69f00",
    "lift": "#cc79a7",
    "door": "#009e73",
    "dispenser": "#d55e00",
    "ingestor": "#56b4e9",
    "robot": "#0072b2",
}
_NAMED = ("robot", "lift", "dispenser", "ingestor")
_MOST_NAMES = 40
_ANGLES = (np.arange(32) + 0.5) * math.tau / 32
_AROUND = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES), np.zeros(32)])
_WIDTH_INCHES, _DPI = 12, 130
# Wider than this, a part is a ground plane, and would shrink the rest to a dot.
_ENDLESS = 1e4


def _outlines(parts: Parts) -> list[Floats]:
    """The polygon of each part, seen from above."""
    triangle = (parts.shape[:, KIND] == HULL) & (parts.shape[:, COUNT] == 3)
    frame = parts.frame[triangle, None]
    corners = parts.vertices[parts.shape[triangle, FIRST, None] + np.arange(3)]
    triangles = frame[..., CENTRE] + quat_rotate_vector(frame[..., ROTATION], corners)

    shape, frame = (np.repeat(table[~triangle], len(_AROUND), axis=0) for table in (parts.shape, parts.frame))
    rotation, directions = quat_to_matrix(frame[:, ROTATION]), np.tile(_AROUND, (int(np.count_nonzero(~triangle)), 1))
    solids = Convex(
        shape[:, KIND], frame[:, HALF], frame[:, CENTRE], rotation, 0 * directions, shape[:, [FIRST, COUNT]]
    )
    rims = solids.support(parts.vertices, directions) + directions * solids.rounding[:, None]
    return [*triangles[..., :2], *rims[:, :2].reshape(-1, len(_AROUND), 2)]


def level_outlines(world: World, elevation: float) -> dict[str, list[Floats]]:
    """The collision shapes on one level, as polygons by kind."""
    polygons: dict[str, list[Floats]] = defaultdict(list)
    for placement in world.placements:
        pose = placement.pose
        parts = pose_model(placement.model, placement.is_scenery, np.array([placement.joint_values]))
        parts = parts.moved(np.array(pose.position), np.array(pose.orientation))
        low, high = (parts.bounds()[:, 2::3] - elevation).T
        bounded = parts.frame[:, HALF].max(axis=1) < _ENDLESS
        floor, standing = (high > _BELOW) & (high <= _FLOOR), (high > _FLOOR) & (low < _HEADROOM)
        for kind, which in (("floor", floor & bounded), (placement.kind, standing & bounded)):
            if which.any():
                polygons[kind] += _outlines(Parts(parts.shape[which], parts.frame[which], parts.vertices))
    return dict(polygons)


def _draw_level(axes: Any, world: World, elevation: float) -> set[str]:
    from matplotlib.collections import PolyCollection

    polygons = level_outlines(world, elevation)
    for kind, color in _COLORS.items():
        # Edges too, since a wall's faces are upright and have no area from above.
        axes.add_collection(PolyCollection(polygons.get(kind, []), facecolors=color, edgecolors=color, linewidths=0.7))
    named = [each for each in world.placements if each.kind in _NAMED]
    here = [each for each in named if each.device == "lift" or _BELOW < each.pose.position[2] - elevation < _HEADROOM]
    for placement in here:
        place, color = placement.pose.position[:2], _COLORS[placement.kind]
        axes.plot(*place, marker=".", color=color)
        if len(here) <= _MOST_NAMES:
            style = {"fontsize": 8, "color": color, "parse_math": False, "textcoords": "offset points"}
            axes.annotate(placement.name, place, xytext=(5, 6), **style)
    return {*polygons, *(each.kind for each in here)}


def draw(world: World, title: str, path: Path) -> None:
    """Write one PNG with a panel for each level, the highest first. A world that names no levels has one at z = 0."""
    try:
        from matplotlib.figure import Figure
        from matplotlib.patches import Patch
    except ImportError:
        raise UnsupportedError("Drawing needs Matplotlib: pip install matplotlib.") from None

    levels = sorted(world.levels or [("ground", 0.0)], key=lambda level: -level[1])
    figure = Figure(layout="constrained")
    panels = figure.subplots(len(levels), squeeze=False, sharex=True, sharey=True)[:, 0]
    kinds: set[str] = set()
    for axes, (name, elevation) in zip(panels, levels, strict=True):
        kinds |= _draw_level(axes, world, elevation)
        axes.set_title(f"{name}, at z = {elevation:g} m", parse_math=False)
        axes.set(xlabel="x (m)", ylabel="y (m)", aspect="equal")
        axes.autoscale_view()
    missing = f" ({len(world.missing)} included models are missing)" if world.missing else ""
    figure.suptitle(title + missing, parse_math=False)
    if kinds:
        keys = [Patch(color=color, label=kind) for kind, color in _COLORS.items() if kind in kinds]
        panels[0].legend(handles=keys, loc="upper left", bbox_to_anchor=(1, 1))
    height = (_WIDTH_INCHES - 2) * min(max(panels[0].get_data_ratio(), 0.2), 1.0) + 1
    figure.set_size_inches(_WIDTH_INCHES, min(len(levels) * height + 0.8, 200))
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing from")
            figure.savefig(path, format="png", dpi=_DPI)
    except OSError as error:
        raise InvalidValueError(f"Cannot write {path}: {error.strerror}.") from error
