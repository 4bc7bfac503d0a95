"""Every run of a sweep, checked and packed before the first one starts.

A loaded scenario holds its whole world and needs no file, so it is what a worker is sent. Its content also names the
run, and a result that was kept can then belong to no other scenario, world or build.
"""

import hashlib
import json
import math
import pickle
import warnings
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import IO, Any

from .._facade import checks
from .._models.yaml_files import read_yaml
from .._models.yaml_nodes import Node
from .._scenarios.building import compile_scenario
from .._scenarios.roster import size_fleets
from .._scenarios.running import Scenario
from .._scenarios.source import Source
from ..errors import FleetError, FleetWarning, InvalidValueError
from .builds import Build, this_build
from .varying import ROBOTS, Axis, overlap, read_axes, spelt, with_value

_MOST_RUNS = 100_000


@dataclass(frozen=True)
class Request:
    scenario: str
    vary: Sequence[str] = ()
    seeds: int = 1
    seed: int | None = None
    """The first. By default the scenario's."""
    robots: int | None = None
    duration: float | None = None
    backend: str = "native"
    resource_paths: Sequence[str] = ()


@dataclass(frozen=True)
class Case:
    """One run."""

    point: int
    """The number of its combination."""
    values: dict[str, Any]
    seed: int
    robots: int
    key: str
    """A digest of all that its result depends on."""
    build: Build
    place: tuple[int, int]
    """The offset and the size of its pack."""

    def __str__(self) -> str:
        return ", ".join(filter(None, (described(self.values), f"seed {self.seed}")))


@dataclass(frozen=True)
class Sweep:
    name: str
    backend: str
    varied: list[str]
    cases: list[Case]
    """By seed, then by combination, so that a sweep which ends early has something of each."""
    packs: IO[bytes]

    def pack(self, case: Case) -> bytes:
        self.packs.seek(case.place[0])
        return self.packs.read(case.place[1])


def described(values: dict[str, Any]) -> str:
    return ", ".join(f"{name}={spelt(value)}" for name, value in values.items())


def plan(request: Request, packs: IO[bytes], progress: Callable[[int, int], None] = lambda *_: None) -> Sweep:
    """`packs` is an empty file, since many runs of a large world would not fit in memory."""
    base = Source(request.scenario, request.resource_paths)
    axes = read_axes(request.vary, read_yaml(base.path).root)
    _check(request, axes)
    total = request.seeds * math.prod(len(axis.values) for axis in axes)
    if total > _MOST_RUNS:
        raise InvalidValueError(f"These are {total:,} runs, and a sweep has {_MOST_RUNS:,} at most.")
    first = base.data["settings"]["seed"] if request.seed is None else request.seed
    points = [list(zip(axes, nodes, strict=True)) for nodes in product(*(axis.values for axis in axes))]
    cases: list[Case] = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", FleetWarning)
        for seed, (number, point) in product(range(first, first + request.seeds), enumerate(points)):
            progress(len(cases), total)
            cases.append(_case(request, number, point, checks.whole("--seed", seed, 0, 2**64 - 1), packs))
    for message in dict.fromkeys([*(str(each.message) for each in caught), *_twins(cases[: len(points)])]):
        warnings.warn(message, FleetWarning, stacklevel=2)
    return Sweep(base.data.get("name", base.path.stem), request.backend, [axis.name for axis in axes], cases, packs)


def _check(request: Request, axes: list[Axis]) -> None:
    checks.whole("--seeds", request.seeds, 1, _MOST_RUNS)
    for flag, keys in (("robots", (ROBOTS,)), ("duration", ("settings", "duration"))):
        for axis in axes:
            if getattr(request, flag) is not None and overlap(axis.keys, keys):
                raise InvalidValueError(f"--{flag} and --vary {axis.name} set the same value.")


def _case(request: Request, number: int, point: list[tuple[Axis, Node]], seed: int, packs: IO[bytes]) -> Case:
    def edit(root: Node) -> Node:
        for axis, node in point:
            root = root if axis.name == ROBOTS else with_value(root, axis.keys, node)
        return root

    values = {axis.name: node.plain() for axis, node in point}
    try:
        robots = request.robots
        if ROBOTS in values or robots is not None:
            robots = checks.whole(ROBOTS, values.get(ROBOTS, robots), 1, 100_000)
        source = Source(request.scenario, request.resource_paths, edit)
        settings = source.data["settings"]
        settings["seed"] = seed
        if request.duration is not None:
            settings["duration"] = checks.number("--duration", request.duration)
        compiled, start = compile_scenario(source, robots)
    except FleetError as error:
        if not values and request.seeds == 1:
            raise
        raise type(error)(f"With {described({**values, 'seed': seed})}: {error}") from None
    build = this_build((request.backend, source.data.get("physics", {}).get("engine", "")))
    key = hashlib.sha256(json.dumps([request.backend, build]).encode() + start).hexdigest()
    pack = zlib.compress(pickle.dumps(Scenario(compiled, start, settings["timestep"])), 1)
    try:
        place = (packs.tell(), packs.write(pack))
        packs.flush()
    except OSError as error:
        raise InvalidValueError(f"Cannot keep the runs in a temporary file: {error.strerror}. Set TMPDIR.") from None
    return Case(number, values, seed, sum(group.count for group in size_fleets(source, robots)), key, build, place)


def _twins(cases: list[Case]) -> list[str]:
    """A value without effect would otherwise pass for one that makes no difference to the fleet."""
    seen: dict[str, Case] = {}
    for case in cases:
        if (other := seen.setdefault(case.key, case)) is not case:
            return [f"{described(other.values)} and {described(case.values)} are the very same run."]
    return []
