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
_LONGEST, _SHORTEST = 4.0, 0.4
_ROOM_TO_TURN = 0.4
"""Left free at the far end of a stretch."""
_CLEARANCE = 1.0
"""Between the stretches of two robots."""
_DIRECTIONS = 8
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
    ends = _choose(group.positions, _reachable(sim, group)) if starts else {}
    routes = []
    for index, end in ends.items():
        there_and_back = [Pose(end), starts[index]]
        paths = [[there_and_back[number % 2]] for number in range(goals)]
        routes.append(Route(group.names[index], None if own else _MODEL, starts[index], paths))
    routes = _rehearsed(sim, routes)
    if own:
        who = f"{len(routes)} of the world's {len(starts)} robots"
    else:
        who = f"The world has no robots, so {len(routes)} are spawned on free spots. They"
    return Plan(routes, f"{who} shuttle along straight stretches that are free: the demo does not navigate.")


def _spawn_on_free_spots(sim: Simulation, count: int) -> None:
    low, high = _extent(sim, count)
    middle = (low + high) / 2
    # A vast floor would give millions of spots.
    reach = np.minimum((high - low) / 2 - _CLEARANCE, _SPACING * 4 * math.sqrt(count)) // _SPACING
    offsets = product(*(range(-int(steps), int(steps) + 1) for steps in reach))
    spots = [Pose.from_xyz(*(middle + np.multiply(at, _SPACING))) for at in sorted(offsets, key=np.linalg.norm)]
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


def _extent(sim: Simulation, count: int) -> tuple[Floats, Floats]:
    """The corners, in x and y, of the world's shapes; or of a square for `count` robots if those enclose no room."""
    points = [np.zeros((0, 3))]
    for item in sim.objects:
        for shape in item.shapes:
            if shape.kind != "plane":
                box = np.array(list(product((-0.5, 0.5), repeat=3))) * shape.size
                pose = item.pose * shape.pose
                local = box if shape.mesh is None else shape.mesh.vertices
                points.append(quat_rotate_vector(pose.orientation, local) + pose.position)
    flat = np.concatenate(points)[:, :2]
    if len(flat) and np.ptp(flat, axis=0).min() > 2 * _SPACING:
        return flat.min(axis=0), flat.max(axis=0)
    half = np.full(2, _SPACING * (math.sqrt(count) / 2 + 1))
    return -half, half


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


def _rehearsed(sim: Simulation, routes: list[Route]) -> list[Route]:
    """The routes that work there, back and there again. Being able to pass does not mean being able to turn round."""
    moves = {
        route.robot: [sim.group([route.robot]).add_actions([MoveAction(path, False)])[0] for path in route.goals[:3]]
        for route in routes
    }
    _finish(sim, [move for own in moves.values() for move in own])
    return [route for route in routes if all(move.status is ActionStatus.SUCCEEDED for move in moves[route.robot])]


def _finish(sim: Simulation, moves: list[MoveAction]) -> None:
    deadline = sim.time + _PATIENCE
    while sim.time < deadline and not all(move.done for move in moves):
        sim.step(10)
