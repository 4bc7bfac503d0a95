"""Finding the files that URIs name. Nothing is downloaded."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from pathlib import Path
from urllib.parse import quote, unquote

from ..errors import ModelError
from .builtin import DATA, MODELS, RESERVED, STOCK
from .catalog import Entry, Pack, children, entries, find_world, installed_packs, is_model, ros_share, world_names
from .limits import MAX_XML_BYTES
from .markup import Element
from .text import quoted, read_bytes

# Open-RMF and the AWS warehouse keep `models` two folders above the world's own.
_LEVELS_UP = 2
_SCHEME = re.compile(r"([a-zA-Z][a-zA-Z0-9+.-]*)://(.*)", re.DOTALL)
_FUEL = re.compile(r"([^/]+)/[\d.]+/([^/]+)/models/([^/]+)(?:/(\d+|tip))?(?:/files/(.+))?/?")

# pathlib's own tests raise for a name that is too long and for a folder that may not be entered.
is_file = os.path.isfile
is_dir = os.path.isdir


def absolute(path: str | os.PathLike[str]) -> Path:
    """`path` from the root and without ``..``. Links stay, so that a linked file keeps its neighbours."""
    return Path(os.path.abspath(os.path.expanduser(path)))  # noqa: PTH100, PTH111


def _from_environment(*variables: str) -> list[Path]:
    return [absolute(entry) for name in variables for entry in os.environ.get(name, "").split(os.pathsep) if entry]


def _beside(file: Path | None) -> list[Path]:
    folders = list(file.parents)[: _LEVELS_UP + 1] if file else []
    return [each for folder in folders for each in (folder, folder / "models")]


_fence: "ContextVar[Finder | None]" = ContextVar("fence", default=None)


@contextmanager
def confined(folders: Iterable[str | os.PathLike[str]]) -> Iterator[None]:
    """Within it no load on this thread is trusted, whatever folders it is given. Paths inside `folders` do work."""
    token = _fence.set(Finder(folders, trusted=False))
    try:
        yield
    finally:
        _fence.reset(token)


def is_fenced_off(path: Path) -> bool:
    """Whether a `confined` load must keep away from the absolute, normalised `path`."""
    fence = _fence.get()
    return fence is not None and not fence.allows(path)


class Finder:
    """The search folders of one load. One that is not `trusted` gives out no file beyond those it was granted."""

    def __init__(self, resource_paths: Iterable[str | os.PathLike[str]], *, trusted: bool) -> None:
        if isinstance(resource_paths, str | os.PathLike):
            resource_paths = [resource_paths]
        try:
            self._given = [absolute(path) for path in resource_paths if path != ""]
        except (TypeError, ValueError):
            raise ModelError(f"resource_paths must be a list of folders, got {resource_paths!r}.") from None
        self._fence = _fence.get()
        self.trusted = trusted = trusted and self._fence is None
        self._given = [folder for folder in self._given if not is_fenced_off(folder)]
        self._prefixes = _from_environment("AMENT_PREFIX_PATH")
        self._installed: list[Path] = [] if self._fence is None else self._fence._installed
        self._near: list[Path] = []
        self._far = [MODELS]
        if trusted:
            variables = ("GZ_SIM_RESOURCE_PATH", "IGN_GAZEBO_RESOURCE_PATH", "GAZEBO_MODEL_PATH", "SDF_PATH")
            self._far[:0] = [*_from_environment(*variables, "ROS_PACKAGE_PATH"), absolute("~/.gazebo/models")]
        self._found: dict[tuple[str, Path | None, bool], Path | None] = {}

    @property
    def takes_paths(self) -> bool:
        return self.trusted or self._fence is not None

    def start_at(self, file: Path) -> None:
        """Also search around `file`, the one that the load starts with."""
        self._near = _beside(file)

    def folders(self, referrer: Path | None = None) -> list[Path]:
        """Where the URIs of `referrer` are looked up, in order."""
        return list(dict.fromkeys([*self._given, *self._near, *_beside(referrer), *self._far]))

    def searched(self, referrer: Path | None = None) -> str:
        """The search folders, for a message."""
        shown = [folder for folder in self.folders(referrer) if folder in self._given or is_dir(folder)]
        listed = ", ".join(
            f"{folder}{'' if is_dir(folder) else ' (no such folder)'}"
            for folder in shown
            if folder != MODELS and self.allows(folder)
        )
        return f"Looked in: {listed}{', ' if listed else ''}the installed ROS packages and the built-in models."

    @cached_property
    def _packs(self) -> list[Pack]:
        return installed_packs()

    def catalog(self) -> list[Entry]:
        """Every name that can be loaded or that is worth an install hint, once, with what it leads to."""
        folders = [folder for folder in self.folders() if folder != MODELS]
        known = list(entries(folders, self._prefixes, self._packs))
        on_paths = [
            Entry(name, "model", "search path", "unknown", at / name)
            for at in folders
            for name in children(at)
            if is_dir(at / name) and is_model(at / name)
        ]
        on_paths += [
            Entry(name, "world", "search path", "unknown", find_world(name, folders)) for name in world_names(folders)
        ]
        on_paths += [
            Entry(name.removesuffix(".urdf"), "model", "search path", "unknown", at / name)
            for at in folders
            for name in children(at)
            if name.endswith(".urdf")
        ]
        # What the user's paths hold wins over what is installed.
        ours = [entry for entry in known if entry.root == DATA and entry.name in RESERVED]
        installed = sorted(known, key=lambda entry: entry.root == DATA)
        described: dict[Path | None, Entry] = {entry.path: entry for entry in known if entry.path}
        ranked = [*ours, *(described.get(entry.path, entry) for entry in on_paths), *installed]
        winners = {entry.name: entry for entry in reversed(ranked)}
        listed = dict.fromkeys(entry.name for entry in (*known, *on_paths))
        return [winners[name] for name in listed]

    def has_file_called(self, name: str) -> bool:
        """Whether a search path holds a URDF or a world of that name, or the working folder holds such a model."""
        folders = [folder for folder in self.folders() if folder != MODELS and is_dir(folder)]
        has_urdf = any(is_file(folder / f"{name}.urdf") for folder in folders)
        return has_urdf or find_world(name, folders) is not None or (self.trusted and is_model(Path(name)))

    def grant(self, folder: Path) -> None:
        """Let even a request read an installed folder."""
        if folder not in self._installed:
            self._installed.append(folder)

    def allows(self, path: Path) -> bool:
        """Whether this load may read the absolute, normalised `path`."""
        if self.trusted:
            return True
        if self._fence is not None:
            return self._fence.allows(path)
        if not any(path.is_relative_to(root) for root in (*self._given, DATA, *self._installed)):
            return False
        # A colcon workspace built with --symlink-install consists of links that lead out of it.
        if any(path.is_relative_to(root) for root in (DATA, *self._prefixes, *self._installed)):
            return True
        return any(Path(os.path.realpath(path)).is_relative_to(os.path.realpath(root)) for root in self._given)

    def find(self, uri: str, referrer: Path | None, *, model: bool = False) -> Path | None:
        """The file that `uri` names, or with `model` the file or the model folder."""
        key = (uri, referrer, model)
        if key not in self._found:
            exists = is_model if model else is_file
            spellings = dict.fromkeys(text.replace("\\", "/") for text in (uri, unquote(uri)) if "\0" not in text)
            paths = (Path(os.path.normpath(path)) for text in spellings for path in self._candidates(text, referrer))
            # Permission comes first, so that an answer never tells whether a forbidden file exists.
            self._found[key] = next((path for path in paths if self.allows(path) and exists(path)), None)
        return self._found[key]

    def ros_uri(self, uri: str, referrer: Path | None) -> str | None:
        """How ROS's tools find that file: by its package if that is installed, and else by its whole path."""
        path = self.find(uri, referrer)
        if path is None:
            return None
        name = uri.partition("://")[2].partition("/")[0]
        if (share := ros_share(name, self._prefixes)) and name and path.is_relative_to(share):
            return f"package://{name}/{quote(path.relative_to(share).as_posix())}"
        return path.as_uri()

    def package(self, name: str, referrer: Path) -> Path | None:
        """The folder that ``package://name`` stands for."""
        return next(filter(is_dir, self._named(name, referrer)), None)

    def need(self, uri: str, element: Element, what: str) -> Path:
        """The file that `element` names by `uri`."""
        path = self.find(uri, element.document.path)
        if path is None:
            cause = f"the {what} {quoted(uri)} was not found. {self.searched(element.document.path)}"
            raise element.error(cause, problem="missing", uri=uri)
        return path

    def _candidates(self, uri: str, referrer: Path | None) -> Iterator[Path]:
        match = _SCHEME.fullmatch(uri)
        scheme, rest = (match[1].lower(), match[2]) if match else ("file", uri)
        if scheme in ("http", "https"):
            yield from self._fuel(rest, referrer)
        elif scheme in ("model", "package"):
            yield from self._named(rest.strip("/"), referrer)
        elif scheme == "file" and rest.startswith("/"):
            yield Path(rest)
            # PyBullet's own models start relative paths with a slash.
            if referrer and not match:
                yield referrer.parent / rest.lstrip("/")
        elif scheme == "file":
            if referrer:
                yield referrer.parent / rest
            yield from (folder / rest for folder in self.folders(referrer))

    def _named(self, relative: str, referrer: Path | None) -> Iterator[Path]:
        name, _, inside = relative.partition("/")
        if name in ("", ".", ".."):
            return
        yield from (folder / relative for folder in self.folders(referrer) if folder != MODELS or name in RESERVED)
        # A resource path may be the model or the package itself, and a file may lie deep inside its own package.
        own = [*self._given, *(referrer.parents if referrer else ())]
        yield from (folder / inside for folder in own if folder.name == name or _package_name(folder) == name)
        if share := ros_share(name, self._prefixes):
            self.grant(share)
            yield share / inside
        yield STOCK / relative.lower().replace(" ", "_")
        # Open-RMF's worlds include their robots from here.
        assets = ros_share("rmf_demos_assets", self._prefixes)
        for root in (*([assets] if assets else []), *(pack.root for pack in self._packs)):
            self.grant(root)
            yield root / "models" / relative
        yield MODELS / relative

    def _fuel(self, address: str, referrer: Path | None) -> Iterator[Path]:
        match = _FUEL.fullmatch(address)
        if match is None:
            return
        host, owner, name, version, inside = match.groups("")
        for cache in (*_from_environment("GZ_FUEL_CACHE_PATH"), absolute("~/.gz/fuel"), absolute("~/.ignition/fuel")):
            folder = cache / host / owner.lower() / "models" / name.lower()
            versions = [version] if version.isdecimal() else [each for each in children(folder) if each.isdecimal()]
            if versions:
                yield folder / max(versions, key=lambda number: (len(number), number)) / inside
        for model in (f"{owner}/{name}", name):
            yield from self._named(f"{model}/{inside}".strip("/"), referrer)


def _package_name(folder: Path) -> str:
    """The name in the folder's ``package.xml``. A checkout is often named otherwise."""
    try:
        match = re.search(rb"<name>\s*([\w-]+)\s*</name>", read_bytes(folder / "package.xml", MAX_XML_BYTES))
    except ModelError:
        return ""
    return match[1].decode() if match else ""
