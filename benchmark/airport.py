"""The airport workload: every robot roams its fleet's lanes for as long as the run lasts."""

import argparse
import json
import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pybullet_fleet_core import Simulation
from pybullet_fleet_core.geometry import Floats
from pybullet_fleet_ros.harness.nav_graph import Lane, NavGraph, Place

TIMESTEP = 0.05
WARM_UP_STEPS = 400
WORLDS = Path(__file__).resolve().parents[2] / "shared" / "rmf"
DURATION = 1000.0
"""Seconds of simulation time that are measured."""
_CLEARANCE = 3.2
"""Metres between the lanes of any two robots. The largest stop zone reaches 3 m."""


class Files(NamedTuple):
    """The airport terminal, in a folder of Open-RMF's demo worlds."""

    root: Path

    @property
    def folder(self) -> Path:
        return self.root / "worlds" / "airport_terminal"

    @property
    def world(self) -> Path:
        return self.folder / "airport_terminal.world"

    @property
    def resource_paths(self) -> list[str]:
        return [str(self.root / "models"), str(self.folder / "models")]


def add_worlds_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--rmf-worlds",
        type=lambda text: Path(text).resolve(),
        default=WORLDS,
        metavar="FOLDER",
        help="holds models/ and worlds/airport_terminal/ (default: ../shared/rmf, seen from the repository)",
    )


@dataclass
class _Robot:
    graph: NavGraph
    lane: Lane
    driven: Counter[Lane] = field(default_factory=Counter)


class Dispatcher:
    """Stands in for Open-RMF's schedule and adapters: one lane a command, and a door opened before and closed after.

    A robot takes the lane that it has driven least among those that are clear of all others. The way back is always
    clear, so it waits for nothing but doors.

    Args:
        drive: Gets a robot's name, a new task id and the lane.
        set_door: Gets a door's name and whether to open it.
    """

    def __init__(
        self, files: Files, drive: Callable[[str, str, Lane], object], set_door: Callable[[str, bool], object]
    ) -> None:
        facts = json.loads((files.folder / "facts.json").read_text())
        poses = {robot["name"]: robot["pose"] for robot in facts["robots"]}
        self._drive, self._set_door = drive, set_door
        self._robots: dict[str, _Robot] = {}
        for fleet in facts["fleets"]:
            graph = NavGraph(files.folder / fleet["nav_graph"])
            for name in fleet["robots"]:
                place = graph.nearest("L1", poses[name]["x"], poses[name]["y"])
                self._robots[name] = _Robot(graph, Lane(place, place))
        parked = [Place("L1", robot["pose"]["x"], robot["pose"]["y"]) for robot in facts["readonly_robots"]]
        self._parked = [Lane(place, place) for place in parked]
        self._at_door: dict[str, str] = {}
        self.robots = list(self._robots)
        self.commands = self.doors_opened = 0

    def advance(self, name: str) -> None:
        """Give a robot its first lane, or its next once it has finished."""
        robot = self._robots[name]
        taken = [*self._parked, *(other.lane for other in self._robots.values() if other is not robot)]
        choices = sorted(robot.graph.lanes[robot.lane.end], key=lambda lane: robot.driven[lane])
        lane = next(lane for lane in choices if all(_gap(lane, other) >= _CLEARANCE for other in taken))
        left, robot.lane = robot.lane.door, lane
        # The way back counts too, or a robot would return along each lane at once.
        robot.driven.update([lane, Lane(lane.end, lane.start, lane.door)])
        if left and left != lane.door:
            self._set_door(left, False)
        if lane.door and lane.door != left:
            self._at_door[lane.door] = name
            self._set_door(lane.door, True)
        else:
            self._command(name)

    def door_is_open(self, door: str) -> None:
        if name := self._at_door.pop(door, None):
            self.doors_opened += 1
            self._command(name)

    def _command(self, name: str) -> None:
        self.commands += 1
        self._drive(name, str(self.commands), self._robots[name].lane)


def _gap(one: Lane, other: Lane) -> float:
    def side(lane: Lane, place: Place) -> bool:
        start, end = lane.start, lane.end
        return (end.x - start.x) * (place.y - start.y) > (end.y - start.y) * (place.x - start.x)

    if side(one, other.start) != side(one, other.end) and side(other, one.start) != side(other, one.end):
        return 0.0
    return min(_distance(lane, place) for lane, ends in ((one, other), (other, one)) for place in ends[:2])


def _distance(lane: Lane, place: Place) -> float:
    start, dx, dy = lane.start, lane.end.x - lane.start.x, lane.end.y - lane.start.y
    along = ((place.x - start.x) * dx + (place.y - start.y) * dy) / (dx * dx + dy * dy or math.inf)
    along = min(max(along, 0.0), 1.0)
    return place.distance(start.x + along * dx, start.y + along * dy)


class Odometer:
    """Notes every robot's pose on every step from now on, to show that the work was done. That is in the timing."""

    def __init__(self, sim: Simulation) -> None:
        self._group = sim.group()
        self._poses: list[tuple[Floats, Floats]] = []
        self._note(sim)
        sim.on_step(self._note)

    def _note(self, sim: Simulation) -> None:
        self._poses.append((self._group.positions, self._group.orientations))

    def figures(self) -> dict[str, float]:
        shifts, turns = (np.linalg.norm(np.diff(track, axis=0), axis=2) for track in zip(*self._poses, strict=True))
        moving = (shifts > 0) | (turns > 0)
        return {
            "robots": moving.shape[1],
            "moving_share": float(moving.mean()),
            "least_moving_share": float(moving.mean(axis=0).min()),
            "distance_m": float(shifts.sum()),
        }
