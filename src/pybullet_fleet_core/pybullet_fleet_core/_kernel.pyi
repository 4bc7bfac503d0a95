from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

def call_uninterrupted(work: Callable[[], object], /) -> None: ...
def join_ints(sequences: list[Any], items: NDArray[np.int64], /) -> bool: ...
def join_floats(sequences: list[Any], items: NDArray[np.float64], /) -> bool: ...
def split_ints(counts: NDArray[np.int64], items: NDArray[np.int64], /) -> list[list[int]]: ...
def split_floats(counts: NDArray[np.int64], items: NDArray[np.float64], /) -> list[list[float]]: ...
def absent_keys(keys: NDArray[np.int64], among: NDArray[np.int64], /) -> NDArray[np.int64]: ...
def fill_slot(slot: object, records: list[Any], values: list[Any], /) -> None: ...
def follow_lanes(
    counts: NDArray[np.int64], nodes: NDArray[np.intc], lanes: NDArray[np.intc], ends: NDArray[np.intc], /
) -> bool: ...
def scan(
    table: dict[str, Any],
    scene: dict[str, Any],
    parts: dict[str, Any],
    statics: dict[str, Any],
    hulls: dict[str, Any],
    lidars: dict[str, Any],
    threads: int,
    /,
) -> NDArray[np.float64]: ...
def move_joints(
    rows: Iterable[int],
    linkages: dict[int, Linkage],
    table: dict[str, Any],
    joints: dict[str, Any],
    scene: dict[str, Any],
    parts: dict[str, Any],
    signals: NDArray[np.uint8],
    ends: NDArray[np.float64],
    timestep: float,
    commit: bool,
    /,
) -> list[int]: ...

class Linkage:
    def __init__(
        self,
        links: int,
        joints: NDArray[np.int64],
        frames: NDArray[np.float64],
        parts: dict[str, Any],
        part_links: NDArray[np.int64],
        /,
    ) -> None: ...
    def pose(
        self, positions: NDArray[np.float64], frames: NDArray[np.float64], bounds: NDArray[np.float64], /
    ) -> None: ...

class Router:
    def __init__(
        self, nodes: NDArray[np.float64], links: NDArray[np.int64], shapes: NDArray[np.float64], /
    ) -> None: ...
    def route(
        self,
        start: int,
        goal: int,
        heading: float,
        speed: float,
        corner: float,
        per_radian: float,
        reversible: bool,
        with_flow: float,
        against_flow: float,
        haste: float,
        square: bool,
        load: NDArray[np.int64],
        tolls: NDArray[np.float64],
        /,
    ) -> list[int]: ...

class Kernel:
    def __init__(self, timestep: float, margin: float, stop: bool, threads: int) -> None: ...
    def move(
        self,
        table: dict[str, Any],
        waypoints: dict[str, Any],
        scene: dict[str, Any],
        parts: dict[str, Any],
        statics: dict[str, Any],
        signals: NDArray[np.uint8],
        tick: int,
    ) -> int: ...
    def collide(self) -> NDArray[np.int64]: ...
