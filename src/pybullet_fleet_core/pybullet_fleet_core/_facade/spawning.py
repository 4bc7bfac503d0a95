"""The commands that add and remove objects. Like all commands they check everything, and only then change anything."""

import dataclasses
import itertools
import math
import os
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .._models import load_mesh, load_model, load_world
from .._models.builtin import builtin_names
from .._models.callers import callers_level
from .._models.description import Drive, Link, Model, Placement, Shape
from .._models.equipment import Charger
from .._models.loading import is_last_resort
from .._state.state import State
from .._state.table import COLLISION_MODES, DIFFERENTIAL, DISABLED, OMNI, SOLID, STATIC, Ints
from .._systems.physics import bodies
from .._systems.site import installing
from ..errors import DuplicateNameError, FleetWarning, InvalidValueError, UnknownNameError
from ..geometry import Floats, Pose
from . import checks
from .engine import Engine
from .physics import profile_of, take_profiles
from .physics_checks import require_buildable, require_meetable, require_physics, warn_if_buried, warn_of_footing

STEP_HEIGHT = 0.05
_PRIMITIVES = ("box", "sphere", "cylinder", "capsule", "ellipsoid")


def find_model(state: State, source: checks.PathLike, resource_paths: list[checks.PathLike], trusted: bool) -> Model:
    """The model that `source` names or holds. The name of a model that is in the simulation also works."""
    if not isinstance(source, str | os.PathLike):
        raise InvalidValueError(f"model must be a name, a path, or URDF or SDF text, got {checks.brief(source)}.")
    present = [model for model in state.models.values() if model.name == source]
    try:
        found = load_model(source, resource_paths, trusted=trusted)
        if not present or not is_last_resort(found):
            return found
    except UnknownNameError:
        if not present:
            raise
    if len(present) == 1:
        return present[0]
    if source in builtin_names("model"):
        return found
    message = f"{len(present)} models in the simulation are called {source!r}. Give its file or text instead."
    raise DuplicateNameError(message)


def given_model(engine: Engine, source: checks.PathLike, resource_paths: list[checks.PathLike], trusted: bool) -> Model:
    """`find_model` for the argument of a command."""
    return engine.find_model(lambda: find_model(engine.state, source, resource_paths, trusted))


def drive_of(model: Model, kind: str | None, auto_reverse: bool | None, limits: dict[str, float | None]) -> Drive:
    """The model's own drive, or the default one, with what the caller gave in place of its values."""
    given: dict[str, Any] = {name: checks.number(name, value) for name, value in limits.items() if value is not None}
    if kind is not None:
        given["kind"] = checks.choice("drive", kind, ("omni", "differential"))
    if auto_reverse is not None:
        given["auto_reverse"] = checks.flag("auto_reverse", auto_reverse)
    return dataclasses.replace(model.drive or Drive(), **given)


def shape_model(shape: checks.PathLike, size: object, color: object) -> Model:
    """A model of one link with one primitive or mesh. For a mesh, `size` is its scale."""
    extents = checks.array("size", size)
    if extents.shape not in ((), (3,)):
        raise InvalidValueError(f"size must be one number or three, got {checks.brief(size)}.")
    x, y, z = np.broadcast_to(extents, 3).tolist()
    rgba = None if color is None else checks.array("color", color, (4,))
    if rgba is not None and not ((rgba >= 0) & (rgba <= 1)).all():
        raise InvalidValueError(f"color must be red, green, blue and alpha from 0 to 1, got {checks.brief(color)}.")
    paint: Any = None if rgba is None else tuple(rgba.tolist())
    if shape in _PRIMITIVES:
        kind: Any = shape
        for extent in (x, y, z):
            checks.number("size", extent)
        if not {"sphere": x == y == z, "cylinder": x == y, "capsule": x == y <= z}.get(kind, True):
            raise InvalidValueError(f"No {kind} has the extents {(x, y, z)}: x and y are its diameter, z its height.")
        return Model(kind, (Link("link", shapes=(Shape(kind, (x, y, z), color=paint),)),))
    if not isinstance(shape, str | os.PathLike) or not Path(shape).suffix:
        raise InvalidValueError(f"shape must be a mesh file or one of {', '.join(_PRIMITIVES)}, got {shape!r}.")
    for factor in (x, y, z):
        checks.number("The magnitude of size", abs(factor))
    mesh = load_mesh(Path(shape), (x, y, z))
    return Model(Path(shape).stem, (Link("link", shapes=(Shape("mesh", mesh=mesh, color=paint),)),))


def grid(count: int, spacing: float, columns: int | None, origin: Pose) -> Floats:
    """Rows of position and quaternion, laid out along the x axis of `origin` first."""
    count, spacing = checks.whole("count", count, 0, 10_000_000), checks.number("spacing", spacing)
    width = max(1, math.ceil(math.sqrt(count))) if columns is None else checks.whole("columns", columns, 1)
    (origin,) = checks.pose_list("origin", [origin])
    row, column = np.divmod(np.arange(count), width)
    cos, sin = math.cos(origin.yaw) * spacing, math.sin(origin.yaw) * spacing
    poses = np.tile(origin.position + origin.orientation, (count, 1))
    poses[:, 0] += column * cos - row * sin
    poses[:, 1] += column * sin + row * cos
    return poses


def _check_free(state: State, names: Sequence[str]) -> None:
    seen: set[str] = set()
    for name in names:
        if checks.label("A name", name) in state.rows:
            raise DuplicateNameError(f"The name {name!r} is taken by another object.")
        if name in seen:
            raise DuplicateNameError(f"The name {name!r} is given twice.")
        seen.add(name)


def _fresh_names(state: State, prefix: str, count: int) -> list[str]:
    names: list[str] = []
    number = state.name_counters.get(prefix, 0)
    while len(names) < count:
        if (name := f"{prefix}_{number}") not in state.rows:
            names.append(name)
        number += 1
    state.name_counters[prefix] = number
    return names


def _place(
    engine: Engine, like: Placement, names: Sequence[str], poses: tuple[Floats, Floats], mode: int, drive: Drive | None
) -> Ints:
    state, model = engine.state, like.model
    rows = state.occupy(names, model, mode)
    engine.backend.set_positions_batch(rows, *poses)
    if joints := len(model.movable_joints):
        start = np.tile(like.joint_values, len(rows))
        state.joints.assign(rows, np.full(len(rows), joints), np.column_stack([start, start]))
    table = state.table
    table.step_height[rows], table.mass[rows] = STEP_HEIGHT, model.mass
    if drive is not None:
        table.drive[rows] = DIFFERENTIAL if drive.kind == "differential" else OMNI
        table.grounded[rows] = drive.kind == "differential"
        table.auto_reverse[rows] = drive.auto_reverse
        table.limits[rows] = drive.max_speed, drive.max_accel, drive.max_angular_speed, drive.max_angular_accel
        if model.slotcar:
            installing.install_slotcars(state, rows, drive, model.slotcar)
    return rows


def add(
    engine: Engine,
    model: Model,
    poses: checks.Poses,
    names: Iterable[str] | None,
    collision_mode: str,
    drive: Drive | None = None,
    ground: bool = False,
    step_height: float = STEP_HEIGHT,
    asked_for: object = None,
    dynamic: bool = False,
) -> Ints:
    """Add instances of one model: robots if there is a drive, and plain objects otherwise.

    Without `names` they are numbered after the name that the model was `asked_for` by, or else after its own.
    """
    state = engine.state
    placed = checks.poses("poses", poses)
    count = len(placed[0])
    modes = [mode for mode in COLLISION_MODES if drive is None or mode != "static"]
    mode = COLLISION_MODES.index(checks.choice("collision_mode", collision_mode, modes))
    ground, step_height = checks.flag("ground", ground), checks.number("step_height", step_height, low=0)
    if checks.flag("dynamic", dynamic):
        require_physics(state, "A dynamic object")
        if mode == STATIC:
            raise InvalidValueError("An object cannot be both dynamic and static.")
        require_buildable(state, model)
    require_meetable(state, model, model.name, mode)
    given = None if names is None else checks.listed("names", names, count)
    _check_free(state, given or ())
    if not count:
        return np.zeros(0, dtype=np.int64)
    engine.backend.load_model(model, static=mode == STATIC)
    if mode != DISABLED and not any(link.shapes for link in model.links):
        message = f"The model {model.name!r} has no collision shapes, so it will pass through everything."
        warnings.warn(message, FleetWarning, stacklevel=callers_level())
    if dynamic:
        warn_if_buried(state, model, float(placed[0][:, 2].min()))
        if drive is not None:
            warn_of_footing(model, DIFFERENTIAL if drive.kind == "differential" else OMNI)

    prefix = asked_for if isinstance(asked_for, str) and asked_for.isidentifier() else model.name
    given = list(map(str, given)) if given else _fresh_names(state, prefix, count)
    rows = _place(engine, Placement(model.name, model), given, placed, mode, drive)
    state.table.grounded[rows] |= ground
    state.table.step_height[rows] = step_height
    for row in rows.tolist() if dynamic else ():
        bodies.make_dynamic(state, row)
    state.emit("spawned", tuple(given))
    return rows


def add_placements(engine: Engine, placements: Sequence[Placement]) -> Ints:
    """Add all of `placements` with their equipment, or none."""
    state, names = engine.state, [placement.name for placement in placements]
    _check_free(state, names)
    for name, count in Counter([*state.site.doors, *(door.name for each in placements for door in each.doors)]).items():
        if count > 1:
            raise DuplicateNameError(f"Two doors would be called {name!r}.")
    positions, orientations = checks.poses("poses", [placement.pose for placement in placements])
    for placement in placements:
        require_meetable(state, placement.model, placement.name, STATIC if placement.is_scenery else SOLID)
        engine.backend.load_model(placement.model, static=placement.is_scenery)

    for index, placement in enumerate(placements):
        pose = positions[index : index + 1], orientations[index : index + 1]
        mode, drive = (STATIC, None) if placement.is_scenery else (SOLID, placement.model.drive)
        drive = installing.READONLY_DRIVE if placement.is_readonly else drive
        rows = _place(engine, placement, [str(placement.name)], pose, mode, drive)
        state.table.grounded[rows] = drive is not None
    installing.install(state, placements)
    state.emit("spawned", tuple(names))
    return np.array([state.rows[name] for name in names], dtype=np.int64)


def add_to_site(
    state: State, levels: Iterable[tuple[str, float]] = (), chargers: Iterable[tuple[str, Charger]] = ()
) -> None:
    """A level replaces the one of its name. A charger whose name is taken gets a longer one.

    The ground of dynamic bodies makes way for a level below it.
    """
    for name, elevation in levels:
        state.site.levels.pop(name, None)
        state.site.levels[name] = elevation
        if state.physics.engine and state.physics.ground is not None:
            state.physics.ground = min(state.physics.ground, elevation)
    for name, charger in chargers:
        names = (f"{name}_{number}" if number else name for number in itertools.count())
        state.site.chargers[next(each for each in names if each not in state.site.chargers)] = charger
    state.roster_version += 1


def add_world(
    engine: Engine,
    source: checks.PathLike,
    resource_paths: list[checks.PathLike],
    strict: bool,
    profile: str | None = None,
) -> Ints:
    """Add everything in a world file, or nothing."""
    if not isinstance(source, str | os.PathLike):
        raise InvalidValueError(f"The world must be a path or a name, got {checks.brief(source)}.")
    world = load_world(source, resource_paths, strict)
    chosen = profile_of(engine.state, world, profile)
    rows = add_placements(engine, world.placements)
    take_profiles(engine.state.physics, world, chosen)
    add_to_site(engine.state, world.levels, world.chargers)
    engine.state.missing_models += [uri for _, uri in world.missing]
    return rows
