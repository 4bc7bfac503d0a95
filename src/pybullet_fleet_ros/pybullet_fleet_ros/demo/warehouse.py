"""The plan for the built-in warehouse: robots follow each other round its one-way loops."""

import json
import math
from importlib.resources import files

from pybullet_fleet_core import Pose

from .plan import Plan, Route

WORLD = "warehouse"
_MODELS = ("diff_robot", "omni_robot")
_LANES_PER_GOAL = 2


def plan_warehouse(robots: int, goals: int) -> Plan:
    """All robots advance by as many lanes, so none ends up parked in another's way."""
    graph = files("pybullet_fleet_core") / "data" / "worlds" / WORLD / "nav_graphs" / "0.yaml"
    (level,) = json.loads(graph.read_text())["levels"].values()
    following = {start: end for start, end, _ in level["lanes"]}

    def pose(vertex: int) -> Pose:
        (x, y, _), (next_x, next_y, _) = level["vertices"][vertex], level["vertices"][following[vertex]]
        return Pose.from_xyz(x, y, yaw=math.atan2(next_y - y, next_x - x))

    routes = []
    for number, vertex in enumerate(sorted(following)[:robots]):
        start, stops = pose(vertex), []
        for _ in range(goals * _LANES_PER_GOAL):
            vertex = following[vertex]
            stops.append(pose(vertex))
        paths = [stops[first : first + _LANES_PER_GOAL] for first in range(0, len(stops), _LANES_PER_GOAL)]
        routes.append(Route(f"robot_{number}", _MODELS[number % len(_MODELS)], start, paths))
    return Plan(routes, f"{len(routes)} robots drive round the shelves of the built-in warehouse.")
