"""A scenario's file: its data with the schema's defaults, and errors that name its lines."""

import copy
import fnmatch
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from .._facade import checks
from .._models.builtin import DATA
from .._models.resources import absolute, is_fenced_off, is_file
from .._models.yaml_files import Keys, read_yaml
from .._models.yaml_nodes import Node
from ..errors import FleetError, InvalidValueError, ModelError, UnknownNameError
from ..geometry import Pose
from .reading import load_schema, read_document

VERSION = 1
BUILT_IN = DATA / "scenarios"


@cache
def schema() -> dict[str, Any]:
    return load_schema(DATA / "scenario.schema.json")


def _locate(scenario: checks.PathLike) -> Path:
    if not isinstance(scenario, str | os.PathLike):
        raise InvalidValueError(f"A scenario is a path or a built-in name, got {checks.brief(scenario)}.")
    names = sorted(path.stem for path in BUILT_IN.glob("*.yaml"))
    if scenario in names:
        return BUILT_IN / f"{scenario}.yaml"
    if isinstance(scenario, str) and not (os.path.lexists(scenario) or set(scenario) & set("./\\")):
        files = sorted(path.name for suffix in ("yaml", "yml") for path in Path().glob(f"*.{suffix}"))
        raise UnknownNameError.among("file or built-in scenario", scenario, [*names, *files])
    return Path(scenario)


def _with_defaults(value: Any, form: Mapping[str, Any]) -> Any:
    """A copy, since a YAML anchor can put one mapping in several places."""
    if isinstance(value, list) and "items" in form:
        return [_with_defaults(item, form["items"]) for item in value]
    if isinstance(value, dict) and "properties" in form:
        parts = form["properties"]
        given = {key: part["default"] for key, part in parts.items() if "default" in part} | value
        return {key: _with_defaults(item, parts.get(key, {})) for key, item in given.items()}
    return copy.deepcopy(value)


def _climbs_out(path: Path) -> bool:
    return ".." in path.parts and is_fenced_off(Path(os.path.realpath(path)))


def _at(data: Any, keys: Keys) -> Any:
    for key in keys:
        data = data[key]
    return data


class Source:
    """`data` is the file's content, checked against the schema. `folders` are the resource paths."""

    def __init__(
        self,
        scenario: checks.PathLike,
        resource_paths: Iterable[checks.PathLike],
        edit: Callable[[Node], Node] | None = None,
    ) -> None:
        path = _locate(scenario)
        try:
            self._document = read_document(path, schema(), edit)
        except InvalidValueError:
            _refuse_newer(path)
            raise
        self.path, self._folder = path, absolute(path).parent
        self.data: dict[str, Any] = _with_defaults(self._document.data, schema())
        given = [absolute(each) for each in checks.paths("resource_paths", resource_paths) if each != ""]
        self.folders = [*given, *map(self.beside, self.data["resource_paths"]), self._folder]
        for index, path in enumerate(self.data["resource_paths"]):
            if is_fenced_off(self.beside(path)):
                raise self.error(("resource_paths", index), "a request cannot reach beyond the server's own folders.")

    def error(self, keys: Keys, message: str) -> InvalidValueError:
        return self._document.error(keys, message)

    @contextmanager
    def blame(self, *keys: str | int) -> Iterator[None]:
        """Give the line of a value to the errors that its use causes."""
        try:
            yield
        except FleetError as error:
            raise type(error)(f"{self._document.where(keys)}: {error}") from None

    def require(self, keys: Keys, kind: str, name: str, known: Collection[str]) -> None:
        if name not in known:
            with self.blame(*keys):
                raise UnknownNameError.among(kind, name, known)

    def refuse(self, keys: Keys, unwanted: Iterable[str], why: str) -> None:
        """Raise if the file gives one of the `unwanted` keys in the mapping at `keys`."""
        for key in unwanted:
            if key in _at(self._document.data, keys):
                raise self.error((*keys, key), f"{key!r} does not belong here: {why}.")

    def one_of(self, keys: Keys, options: Sequence[str]) -> str:
        """Which of `options` the mapping at `keys` has. It must be exactly one."""
        given = [key for key in _at(self.data, keys) if key in options]
        if len(given) != 1:
            listed = f"{', '.join(map(repr, options[:-1]))} and {options[-1]!r}"
            found = " and ".join(map(repr, given)) or "none"
            raise self.error((*keys, *given[1:2]), f"this needs exactly one of {listed}, and has {found}.")
        return str(given[0])

    def places(self, keys: Keys, known: Collection[str], kind: str = "place") -> list[str]:
        """The names that the value at `keys` stands for, each once."""
        value = _at(self.data, keys)
        found: list[str] = []
        for index, name in enumerate([value] if isinstance(value, str) else value):
            matches = [name] if name in known else [each for each in known if fnmatch.fnmatchcase(each, name)]
            if not matches:
                self.require((*keys, index), kind, name, known)
            found += matches
        return list(dict.fromkeys(found))

    def beside(self, path: str) -> Path:
        """A path that is written in the file."""
        return absolute(self._folder / os.path.expanduser(path))  # noqa: PTH111 - `Path` raises for an unknown user.

    def find(self, path: str, *first: Path) -> Path:
        """The file or folder beside the scenario, or else in `first` or on a resource path."""
        options = [self.beside(path), *(folder / path for folder in (*first, *self.folders))]
        # The system reads ``link/..`` otherwise than the fence does, so both readings have to be inside.
        options = [each for each in options if not (is_fenced_off(absolute(each)) or _climbs_out(each))]
        if not options:
            raise ModelError(f"{path!r} is outside the resource paths, so a request cannot load it.")
        return next((each for each in options if os.path.exists(each)), options[0])  # noqa: PTH110 - as `is_file`.

    def model(self, name: str) -> str | Path:
        """What to load a model or a world by: a name, a URI or text as it is, and a path from where it is found."""
        if "://" in name or name.lstrip().startswith("<"):
            return name
        return self.find(name) if "/" in name or is_file(self.find(name)) or Path(name).suffix else name


def pose_of(spec: Mapping[str, Any]) -> Pose:
    x, y, z = spec["position"]
    return Pose.from_xyz(x, y, z, spec.get("yaw", 0.0))


def _refuse_newer(path: Path) -> None:
    """A newer file has keys that this schema lacks, and its version is the cause."""
    document = read_yaml(path)
    version = document.data.get("version") if isinstance(document.data, dict) else None
    if type(version) is int and version > VERSION:
        message = f"this scenario has version {version}, and this release reads versions up to {VERSION}."
        raise document.error(("version",), message) from None
