"""Drawing each level of a world from above."""

import itertools
import warnings
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from .._backends.parts import pose_model
from .._models.description import World
from .._viewing.census import BELOW, HEADROOM
from .._viewing.outlines import on_level, outlines
from .._viewing.palette import COLORS
from ..errors import InvalidValueError, UnsupportedError
from ..geometry import Floats

_NAMED = ("robot", "lift", "dispenser", "ingestor")
_MOST_NAMES = 40
_WIDTH_INCHES, _DPI = 12, 130


def level_outlines(world: World, elevation: float) -> dict[str, list[Floats]]:
    """The collision shapes on one level, as polygons by kind."""
    polygons: dict[str, list[Floats]] = defaultdict(list)
    for placement in world.placements:
        pose = placement.pose
        parts = pose_model(placement.model, placement.is_scenery, np.array([placement.joint_values]))
        parts = parts.moved(np.array(pose.position), np.array(pose.orientation))
        for kind, found in zip(("floor", placement.kind), on_level(parts, elevation), strict=True):
            if len(found.shape):
                polygons[kind] += itertools.chain(*outlines(found))
    return dict(polygons)


def _draw_level(axes: Any, world: World, elevation: float) -> set[str]:
    from matplotlib.collections import PolyCollection

    polygons = level_outlines(world, elevation)
    for kind, color in COLORS.items():
        # Edges too, since a wall's faces are upright and have no area from above.
        axes.add_collection(PolyCollection(polygons.get(kind, []), facecolors=color, edgecolors=color, linewidths=0.7))
    named = [each for each in world.placements if each.kind in _NAMED]
    here = [each for each in named if each.device == "lift" or BELOW < each.pose.position[2] - elevation < HEADROOM]
    for placement in here:
        place, color = placement.pose.position[:2], COLORS[placement.kind]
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
        keys = [Patch(color=color, label=kind) for kind, color in COLORS.items() if kind in kinds]
        panels[0].legend(handles=keys, loc="upper left", bbox_to_anchor=(1, 1))
    height = (_WIDTH_INCHES - 2) * min(max(panels[0].get_data_ratio(), 0.2), 1.0) + 1
    figure.set_size_inches(_WIDTH_INCHES, min(len(levels) * height + 0.8, 200))
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing from")
            figure.savefig(path, format="png", dpi=_DPI)
    except OSError as error:
        raise InvalidValueError(f"Cannot write {path}: {error.strerror}.") from error
