"""The two ways in: a whole world, or one model."""

import os
import re
import warnings
from collections import Counter
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from ..errors import FleetWarning, ModelError, UnknownNameError
from .builtin import DATA, MODELS, RESERVED, builtin_names, builtin_world_path
from .callers import callers_level
from .catalog import Kind, is_model
from .description import Model, Placement, World
from .documents import model_file, open_file, open_text
from .markup import Element
from .mechanisms import equip
from .reading import Reading
from .resources import Finder, absolute, is_file
from .sdf_world import read_sdf
from .text import quoted
from .urdf import read_urdf

Source = str | os.PathLike[str]

_FILE_ENDINGS = (".sdf", ".world", ".urdf", ".xacro", ".xml", ".config")
# What no file name can hold. The other lone surrogates are how Python keeps bytes that are not UTF-8.
_NO_PATH = re.compile(r"[\0\ud800-\udc7f\udd00-\udfff]")
_NOTES_SHOWN = 20
_BUILDING = 5.0
"""A mesh this many metres across is more likely a building that lacks ``<static>`` than a vehicle."""


def load_world(source: Source, resource_paths: Iterable[Source] = (), strict: bool = False) -> World:
    """Read an SDF world, an SDF model, a model folder or a URDF, by path, URI or name.

    One `FleetWarning` lists the includes that were not found and all else that was skipped. With `strict`, a missing
    include is an error. Raises `ModelError`, or `UnknownNameError` for a name that nothing has.
    """
    reading = Reading(Finder(resource_paths, trusted=True))
    return _read(_open(_locate(source, reading.finder, "world"), reading), reading, strict)


def load_model(source: Source, resource_paths: Iterable[Source] = (), *, trusted: bool = True) -> Model:
    """Read one model: by name, URI or path, or from URDF or SDF text.

    The model's own ``<pose>`` and ``<static>`` are not part of the result, and a missing include is an error.
    Unless `trusted`, `source` may not be a path, xacro is refused, and no file is read outside the resource paths,
    the built-in data and what is installed. Raises `ModelError` or `UnknownNameError`.
    """
    return load_placement(source, resource_paths, trusted=trusted).model


def load_placement(source: Source, resource_paths: Iterable[Source] = (), *, trusted: bool = True) -> Placement:
    """As `load_model`, with what the file says of this instance."""
    reading = Reading(Finder(resource_paths, trusted=trusted))
    is_ours = isinstance(source, str) and source in builtin_names("model")
    if is_ours and _named(str(source), reading.finder, "model") == MODELS / source:
        return Placement(str(source), builtin_model(str(source)))
    if isinstance(source, str) and source.lstrip("\ufeff \t\r\n").startswith("<"):
        root = open_text(source, reading)
    else:
        root = _open(_locate(source, reading.finder, "model"), reading)
    placements = _read(root, reading, strict=True).placements
    if len(placements) != 1:
        raise root.error(f"one model is needed, but this holds {len(placements)}. Load it as a world.")
    return placements[0]


def resolve_urdf(name: Source, resource_paths: Iterable[Source] = ()) -> Path:
    """The file of the robot or other model that has this name. It is URDF, or SDF for a model that has no URDF.

    Raises `UnknownNameError` with the closest names, or with an install hint for a known model that is absent.
    ``fleetsim list`` shows all names. A path or a URI is resolved too.
    """
    return _resolve(name, resource_paths, "model")


def resolve_environment(name: Source, resource_paths: Iterable[Source] = ()) -> Path:
    """The file of the world that has this name. Otherwise as `resolve_urdf`."""
    return _resolve(name, resource_paths, "world")


def _resolve(name: Source, resource_paths: Iterable[Source], kind: Kind) -> Path:
    reading = Reading(Finder(resource_paths, trusted=True))
    file = model_file(_locate(name, reading.finder, kind), reading)
    if not is_file(file):
        raise _missing(os.fspath(name), f"{file}: there is no such file.")
    return file


@cache
def builtin_model(name: str) -> Model:
    """Our model of that name, whatever else has it."""
    return load_model(MODELS / name)


def is_last_resort(model: Model) -> bool:
    """Whether it is one of ours whose name gives way to any other model's."""
    return model.name in builtin_names("model") and model.name not in RESERVED and model is builtin_model(model.name)


def _as_text(source: Source) -> str:
    text = os.fspath(source) if isinstance(source, str | os.PathLike) else None
    if not isinstance(text, str) or not text.strip() or _NO_PATH.search(text):
        raise ModelError(f"Expected the name or path of a model or world, got {repr(source)[:80]}.")
    return text


def _missing(uri: str, message: str) -> ModelError:
    return ModelError(message, problem="missing", uri=uri)


def _locate(source: Source, finder: Finder, kind: Kind) -> Path:
    text = _as_text(source)
    is_uri = isinstance(source, str) and "://" in text and not text.lower().startswith("file:")
    is_name = isinstance(source, str) and not (
        "/" in text or "\\" in text or text.startswith((".", "~")) or text.lower().endswith(_FILE_ENDINGS)
    )
    if is_uri:
        if found := finder.find(text, None, model=True):
            return found
        raise _missing(text, f"{quoted(text)} was not found. {finder.searched()}")
    if is_name:
        return _named(text, finder, kind)
    if not finder.takes_paths:
        raise _missing(text, f"{quoted(text)} is a path. A request takes a model's name, or URDF or SDF text.")
    if not finder.allows(path := absolute(text.removeprefix("file://"))):
        raise _missing(text, f"{quoted(text)} is outside the resource paths, so a request cannot load it.")
    return path


def _named(name: str, finder: Finder, kind: Kind) -> Path:
    """What a bare name stands for. A world's name may be a model's, and the other way round."""
    if name in RESERVED:
        return builtin_world_path(name) if name in builtin_names("world") else MODELS / name
    if (found := finder.find(f"model://{name}", None, model=True)) and found != MODELS / name:
        return found
    # Goods are spawned often, and making the catalog takes far longer than that.
    if name in builtin_names("model") and not finder.has_file_called(name):
        return MODELS / name
    catalog = finder.catalog()
    entry = next((entry for entry in catalog if entry.name == name), None)
    if entry and entry.path and entry.root != DATA:
        if entry.root:
            finder.grant(entry.root)
        if not finder.allows(entry.path):
            message = f"{name!r} is a {entry.kind} outside the resource paths, so a request cannot load it."
            raise _missing(name, message)
        return entry.path
    if finder.trusted and is_model(Path(name)):
        return absolute(name)
    if entry and entry.path:
        return entry.path
    if entry:
        message = f"The {entry.kind} {name!r} is not installed. {entry.hint}"
    else:
        message = str(UnknownNameError.among(kind, name[:200], (each.name for each in catalog if each.kind == kind)))
    unseen = " A request does not see Gazebo's search paths: add such a folder to resource_paths."
    raise UnknownNameError(message if finder.trusted else message + unseen)


def _open(path: Path, reading: Reading) -> Element:
    file = model_file(path, reading)
    reading.finder.start_at(file)
    root = open_file(file, reading)
    reading.including.append(Path(os.path.realpath(file)))
    return root


def _read(root: Element, reading: Reading, strict: bool) -> World:
    if root.tag == "sdf":
        world = read_sdf(root, reading)
    else:
        part = read_urdf(root, reading)
        placement = Placement(part.name, part.model, static=part.static, device=part.roles.device)
        world = World(tuple(equip([placement], [part.roles])))
    for placement in world.placements:
        if not placement.is_scenery and _widest_mesh(placement.model) > _BUILDING:
            root.note(f"{placement.model.name!r} is not static, so its large mesh collides as a solid convex hull")
    findings = []
    if world.missing:
        counts = Counter(uri for _, uri in world.missing)
        uris = ", ".join(uri if count == 1 else f"{uri} ({count} times)" for uri, count in counts.items())
        amount = "1 included model was" if len(world.missing) == 1 else f"{len(world.missing)} included models were"
        missing = f"{amount} not found: {uris}. {reading.finder.searched()}"
        if strict:
            raise _missing(next(iter(counts)), f"{root.document.label}: {missing}")
        findings.append(
            f"{missing} Static ones are left out, and the others are small boxes. "
            "Add the folder that holds them to the resource paths."
        )
    if reading.notes:
        notes = [f"\n  {place}: {note}." for note, place in reading.notes.items()]
        more = f"\n  And {len(notes) - _NOTES_SHOWN} more." if len(notes) > _NOTES_SHOWN else ""
        findings.append(f"The simulation differs from the file:{''.join(notes[:_NOTES_SHOWN])}{more}")
    if findings:
        warnings.warn(f"{root.document.label}: " + "\n".join(findings), FleetWarning, stacklevel=callers_level())
    return world


def _widest_mesh(model: Model) -> float:
    meshes = [shape.mesh for link in model.links for shape in link.shapes if shape.mesh]
    return max((mesh.width for mesh in meshes), default=0.0)
