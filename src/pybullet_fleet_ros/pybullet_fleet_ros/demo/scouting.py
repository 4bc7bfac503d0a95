"""The plan for a world of which nothing is known: each robot shuttles along a straight stretch that is free.

The stretches are found by trying them out in a private simulation. This is no navigation.
"""

import math
import warnings
from collections.abc import Sequence
from itertools import product

import numpy as np

from pybullet_fleet_core import ActionStatus, FleetWarning, Group, MoveAction, Pose, SimObject, Simulation
from pybullet_fleet_core.geometry import Floats, quat_rotate_vector

from .plan import Plan, Route

_MODEL = "diff_robot"
# All in metres.
_SPACING = 2.0
_WAIST = 0.2
"""A height within the spawned model."""
_LONGEST, _SHORTEST = 4.0, 0.4
_ROOM_TO_TURN = 0.4
"""Left free at the far end of a stretch."""
_CLEARANCE = 1.0
"""Between the stretches of two robots."""
_DIRECTIONS = 8
_REHEARSALS = 3
_PATIENCE = 120.0
"""Seconds of simulation time for one trial."""


def plan_shuttles(world: str, resource_paths: Sequence[str], robots: int, goals: int) -> Plan:
    """Uses the world's own robots, or if it has none, up to `robots` new ones on free spots at a height of zero."""
    sim = Simulation(timestep=0.05, blocked_timeout=0.3)
    with warnings.catch_warnings():
        # The node reports these.
        warnings.simplefilter("ignore", FleetWarning)
        SimObject.from_sdf(world, sim, resource_paths=resource_paths)
    own = bool(sim.robots)
    if not own:
        _spawn_on_free_spots(sim, robots)
    group = sim.group()
    starts = [robot.pose for robot in group]
    ends = _rehearsed(sim, group, _choose(group.positions, _reachable(sim, group))) if starts else {}
    routes = []
    for index, end in ends.items():
        there_and_back = [Pose(end), starts[index]]
        paths = [[there_and_back[number % 2]] for number in range(goals)]
        routes.append(Route(group.names[index], None if own else _MODEL, starts[index], paths))
    if own:
        who = f"{len(routes)} of the world's {len(starts)} robots"
    else:
        who = f"The world has no robots, so {len(routes)} are spawned on free spots. They"
    return Plan(routes, f"{who} shuttle along straight stretches that are free: the demo does not navigate.")


def _spawn_on_free_spots(sim: Simulation, count: int) -> None:
    spots = _spots(_boxes(sim), count)
    robots = sim.spawn(_MODEL, spots)
    # A full turn shows which have room for one.
    sim.group(robots).set_velocities(np.tile([0.0, 0.0, 0.0, 1.5], (len(robots), 1)), timeout=None)
    cramped: set[str] = set()
    for _ in range(100):
        sim.step()
        cramped.update(name for pair in sim.collisions for name in pair)
        cramped.update(robot.name for robot in robots if robot.blocked_by)
    free = [spot for robot, spot in zip(robots, spots, strict=True) if robot.name not in cramped]
    sim.group(robots).remove()
    sim.spawn(_MODEL, free[:count], names=[f"robot_{number}" for number in range(len(free[:count]))])


def _boxes(sim: Simulation) -> Floats:
    """The lowest and the highest corner of each shape of the world, shape (n, 2, 3)."""
    boxes = []
    for item in sim.objects:
        for shape in item.shapes:
            if shape.kind != "plane":
                pose, box = item.pose * shape.pose, np.array(list(product((-0.5, 0.5), repeat=3))) * shape.size
                points = quat_rotate_vector(pose.orientation, box if shape.mesh is None else shape.mesh.vertices)
                boxes.append(np.add([points.min(axis=0), points.max(axis=0)], pose.position))
    return np.reshape(boxes, (-1, 2, 3))


def _spots(boxes: Floats, count: int) -> list[Pose]:
    """A grid over the world, from the middle outwards. Where the world encloses no room, one for `count` robots."""
    middle, half = np.zeros(2), np.full(2, _SPACING * (math.sqrt(count) / 2 + 1))
    corners = boxes[..., :2].reshape(-1, 2)
    if len(corners) and np.ptp(corners, axis=0).min() > 2 * _SPACING:
        middle, half = (corners.min(axis=0) + corners.max(axis=0)) / 2, np.ptp(corners, axis=0) / 2
    # A vast floor would give millions of spots.
    reach = np.minimum(half - _CLEARANCE, _SPACING * 4 * math.sqrt(count)) // _SPACING
    offsets = sorted(product(*(range(-int(steps), int(steps) + 1) for steps in reach)), key=np.linalg.norm)
    # A mesh is hollow, so a robot inside a crate touches nothing.
    crates = boxes[(boxes[:, 1, :2] - boxes[:, 0, :2]).max(axis=1, initial=0.0) < _LONGEST]
    points = [np.append(middle + np.multiply(offset, _SPACING), _WAIST) for offset in offsets]
    inside = [((crates[:, 0] < point) & (point < crates[:, 1])).all(axis=1).any() for point in points]
    return [Pose.from_xyz(point[0], point[1]) for point, hidden in zip(points, inside, strict=True) if not hidden]


def _reachable(sim: Simulation, group: Group) -> Floats:
    """How far each robot gets in each direction, as end points of shape (robots, directions, 3)."""
    saved, starts, ends = sim.snapshot(), group.positions, []
    for angle in np.arange(_DIRECTIONS) * math.tau / _DIRECTIONS:
        direction = np.array([math.cos(angle), math.sin(angle), 0.0])
        moves = group.add_actions([MoveAction([Pose(start + direction * _LONGEST)], False) for start in starts])
        _finish(sim, moves)
        driven = (group.positions - starts) @ direction
        ends.append(starts + np.maximum(driven - _ROOM_TO_TURN, 0.0)[:, None] * direction)
        sim.restore(saved)
    return np.stack(ends, axis=1)


def _choose(starts: Floats, ends: Floats) -> dict[int, Floats]:
    """For each robot that has one, the end of its longest stretch that keeps clear of the others."""
    fractions = np.linspace(0.0, 1.0, 21)[:, None]
    claimed = np.repeat(starts[:, None], len(fractions), axis=1)
    chosen = {}
    for index, start in enumerate(starts):
        others = np.delete(claimed, index, axis=0).reshape(-1, 3)
        others = others[np.linalg.norm(others - start, axis=1) < _LONGEST + _CLEARANCE]
        best = _SHORTEST
        for end in ends[index]:
            line = start + fractions * (end - start)
            gaps = np.linalg.norm(line[:, None] - others, axis=2).min(axis=1, initial=math.inf)
            clear = line[: np.argmax(np.append(gaps, 0.0) < _CLEARANCE)]
            if len(clear) and (length := float(np.linalg.norm(clear[-1] - start))) > best:
                best, chosen[index] = length, clear[-1]
        if index in chosen:
            claimed[index] = start + fractions * (chosen[index] - start)
    return chosen


def _rehearsed(sim: Simulation, group: Group, ends: dict[int, Floats]) -> dict[int, Floats]:
    """The stretches that work there, back and there again, shortened where a robot had no room to turn round."""
    saved, names, starts = sim.snapshot(), group.names, group.positions
    for _ in range(_REHEARSALS):
        moves = {}
        for index, end in ends.items():
            robot = sim.group([names[index]])
            moves[index] = [robot.add_actions([MoveAction([Pose(to)], False)])[0] for to in (end, starts[index], end)]
        _finish(sim, [move for own in moves.values() for move in own])
        works = {i: end for i, end in ends.items() if all(move.status is ActionStatus.SUCCEEDED for move in moves[i])}
        if len(works) == len(ends):
            break
        ends = {index: works.get(index, starts[index] + 0.7 * (end - starts[index])) for index, end in ends.items()}
        sim.restore(saved)
    return works


def _finish(sim: Simulation, moves: list[MoveAction]) -> None:
    deadline = sim.time + _PATIENCE
    while sim.time < deadline and not all(move.done for move in moves):
        sim.step(10)
