"""How Rerun's window is laid out at first."""

from typing import Any

import numpy as np
import rerun.blueprint as rrb

from .._state.state import State
from .census import Levels
from .entities import EVENTS, LEVELS, LIFTS, TIMELINE, Entities
from .instances import OVERHEAD
from .outlines import extent_of


def blueprint(state: State, levels: Levels, entities: Entities) -> Any:
    """A tab for each level and one for all, above the log. Roofs are there, and hidden."""
    low, high = extent_of(state, levels)
    paths = [entities.level(name) for name in levels.names]

    def view(name: str, shown: str, bottom: float, top: float) -> Any:
        target = np.append((low + high) / 2, (bottom + top) / 2)
        width, depth = high - low
        distance = max(0.55 * width, 0.95 * depth) + 1.5 * (top - bottom) + 2
        return rrb.Spatial3DView(
            name=name,
            contents=[f"{shown}/**", f"{LIFTS}/**"],
            overrides={f"{path}/{OVERHEAD}": rrb.EntityBehavior(visible=False) for path in paths},
            background=(28, 31, 36),
            line_grid=False,
            eye_controls=rrb.EyeControls3D(
                position=target + distance * np.array([0.0, -0.65, 0.85]), look_target=target, eye_up=(0, 0, 1)
            ),
        )

    views = [view(name, path, z, z) for name, path, z in zip(levels.names, paths, levels.elevations, strict=True)]
    if len(views) > 1:
        views.append(view("All levels", LEVELS, levels.elevations[0], levels.elevations[-1]))
    scene = rrb.Tabs(*views, active_tab=0) if len(views) > 1 else views[0]
    return rrb.Blueprint(
        rrb.Vertical(scene, rrb.TextLogView(origin=EVENTS, name="Events"), row_shares=[5, 1]),
        rrb.BlueprintPanel(state="collapsed"),
        rrb.SelectionPanel(state="collapsed"),
        rrb.TimePanel(state="collapsed", timeline=TIMELINE),
    )
