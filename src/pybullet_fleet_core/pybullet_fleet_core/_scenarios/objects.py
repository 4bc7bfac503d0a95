"""A scenario's obstacles and loose objects: at a position, on places, or scattered by the seed."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from .._backends.parts import pose_model
from .._facade import spawning
from .._facade.simulation import Simulation
from .._models.description import Model, Vector
from .._models.yaml_files import Keys
from .._state.table import STATIC
from ..geometry import Pose
from .dynamics import require_physics, set_body
from .loads import extent
from .orders import SCATTER
from .source import Source, pose_of

_GAP, _TRIES, _STOREY = 0.1, 200, 1.0
_MOST = 100_000


def check_object(source: Source, keys: Keys, spec: Mapping[str, Any]) -> None:
    """Of one that the file itself lists."""
    if source.one_of(keys, ("model", "shape")) == "model":
        source.refuse(keys, ["size"], "a model has its own size")
        source.refuse(keys, ["color"], "a model has its own colours")
    source.one_of(keys, ("position", "at", "scatter"))
    if "scatter" in spec:
        source.one_of((*keys, "scatter"), ("count", "per_robot"))
    require_physics(source, keys, spec)
    if spec.get("dynamic") and spec.get("static"):
        raise source.error((*keys, "static"), "an object cannot be both dynamic and static.")


def add_object(
    source: Source, sim: Simulation, places: Mapping[str, Vector], keys: Keys, spec: dict[str, Any], robots: int = 0
) -> list[str]:
    """Add what one entry asks for. Returns the names of those that can move."""
    static = spec.get("static", "shape" in spec and not spec.get("dynamic"))
    with source.blame(*keys, *(["model"] if "model" in spec else [])):
        if "model" in spec:
            model = spawning.find_model(sim._engine.state, source.model(spec["model"]), [*source.folders], True)
        else:
            model = spawning.shape_model(spec["shape"], spec.get("size", 1.0), spec.get("color"))
    if "position" in spec:
        names, poses = [spec["name"]], [pose_of(spec)]
    elif "at" in spec:
        chosen, rise = source.places((*keys, "at"), places), _rise(model)
        names = [f"{spec['name']}_{place}" for place in chosen]
        poses = [Pose.from_xyz(x, y, z + rise, spec.get("yaw", 0.0)) for x, y, z in map(places.__getitem__, chosen)]
    else:
        poses = _scatter(source, sim, places, keys, spec, model, robots)
        names = [f"{spec['name']}_{number}" for number in range(len(poses))]
    with source.blame(*keys):
        spawning.add(sim._engine, model, poses, names, "static" if static else "3d")
    set_body(source, sim, keys, spec, names)
    return [] if static else names


def _rise(model: Model) -> float:
    """The height of its origin when its lowest point is on the floor."""
    boxes = pose_model(model, False, np.zeros((1, len(model.movable_joints)))).bounds()
    return -float(boxes[:, 2].min()) if len(boxes) else 0.0


def _scatter(
    source: Source,
    sim: Simulation,
    places: Mapping[str, Vector],
    keys: Keys,
    spec: dict[str, Any],
    model: Model,
    robots: int,
) -> list[Pose]:
    """Clear of each other, and of all that is there already and can move."""
    wish, state, where = spec["scatter"], sim._engine.state, (*keys, "scatter")
    count = wish.get("count") or math.ceil(round(wish["per_robot"] * robots, 9))
    if "area" not in wish and not places:
        raise source.error(where, "in a world without places, this needs an 'area'.")
    corners = np.array(wish["area"]).reshape(2, 2) if "area" in wish else np.array(list(places.values()))[:, :2]
    (west, south), (east, north) = corners.min(axis=0).tolist(), corners.max(axis=0).tolist()
    radius, height = extent(model).radius, wish["height"]
    table, z = state.table, height + _rise(model)
    others = [
        (complex(*table.position[row, :2].tolist()), radius + extent(state.model_of(row)).radius + _GAP)
        for row in state.rows.values()
        if table.collision_mode[row] != STATIC and abs(table.position[row, 2] - height) < _STOREY
    ]
    cell = max(2 * radius + _GAP, *(reach for _, reach in others), 0.0)
    cells: dict[tuple[int, int], list[tuple[complex, float]]] = {}

    def occupy(point: complex, reach: float) -> None:
        for dx, dy in np.ndindex(3, 3):
            key = int(point.real // cell) + dx - 1, int(point.imag // cell) + dy - 1
            cells.setdefault(key, []).append((point, reach))

    for other in others:
        occupy(*other)
    seed = np.random.SeedSequence(source.data["settings"]["seed"], spawn_key=(SCATTER, int(keys[-1])))
    random, poses, misses = np.random.Generator(np.random.PCG64(seed)), list[Pose](), 0
    while len(poses) < count:
        if misses >= _TRIES or count > _MOST:
            message = f"{count:,} objects are too many for this area. Make it larger, or ask for fewer."
            raise source.error(where, message)
        x, y, yaw = random.uniform((west, south, -math.pi), (east, north, math.pi)).tolist()
        near = cells.get((int(x // cell), int(y // cell)), ())
        if any(abs(complex(x, y) - point) < reach for point, reach in near):
            misses += 1
        else:
            poses.append(Pose.from_xyz(x, y, z, spec.get("yaw", yaw)))
            occupy(complex(x, y), 2 * radius + _GAP)
            misses = 0
    return poses
