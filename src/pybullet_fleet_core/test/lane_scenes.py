"""Lane graphs, and fleets on them, that several test files share."""

import itertools
from collections import Counter

import numpy as np
from scenes import DISC, at

from pybullet_fleet_core import GoToAction, Simulation
from pybullet_fleet_core.traffic import Lane, LaneGraph, Node


def graph_of(places, *ways, **options):
    """From positions by name. A way such as "a-b>c" has lanes both ways from a to b, and one way on to c."""
    names, lanes = list(places), []
    for way in ways:
        for start, link, end in zip(way[::2], way[1::2], way[2::2], strict=False):
            ends = names.index(start), names.index(end)
            for pair in (ends, ends[::-1])[: 1 + (link == "-")]:
                lanes.append(Lane(*pair, **options.get(start + end, {})))
    return LaneGraph(
        [Node(*place[:2], name, *place[2:3], **options.get(name, {})) for name, place in places.items()], lanes
    )


def put_fleet(sim, graph, starts, model=DISC, clearance=None, **options):
    """Discs 0.4 m across, with 1 m/s and 1 m/s², called r0, r1 and so on."""
    nodes = [graph.nodes[graph.places[name]] for name in starts]
    poses = [
        at(node.x, node.y, sim.site.levels.get(node.level, 0.0) + (0.1 if model is DISC else 0.0)) for node in nodes
    ]
    names = [f"r{len(sim.robots) + index}" for index in range(len(poses))]
    robots = sim.spawn(model, poses, names=names, **{"drive": "differential", **options})
    sim.traffic.add_graph(graph, robots, clearance=clearance)
    return robots


def fleet_on(graph, starts, **settings):
    """Collisions are only reported, so that nothing but the traffic rules keeps robots apart."""
    sim = Simulation(**{"collision_response": "report", **settings})
    return sim, put_fleet(sim, graph, starts)


def send_to(robots, places, **options):
    return [robot.add_action(GoToAction(place, **options)) for robot, place in zip(robots, places, strict=True)]


def roam(sim, places, steps, each_step=lambda: None):
    """Keep all robots going to random places. Returns the outcomes by robot and error code."""
    outcomes = Counter()

    def send_on(robot):
        robot.add_action(GoToAction(places[sim.random.integers(len(places))]))

    def ended(event):
        outcomes[event.names[0], event.action.error_code.name] += 1
        send_on(sim[event.names[0]])

    for robot in sim.robots:
        send_on(robot)
    unsubscribe = sim.on_event("action_ended", ended)
    for _ in range(steps):
        sim.step()
        each_step()
    unsubscribe()
    return outcomes


def tangle(seed, count=14, side=14.0):
    """Random places, joined into a tree and by a few one-way lanes. Lanes cross, and pass close to other places.

    No two meet at less than 30 degrees: robots could not pass each other in such a hairpin.
    """
    random, points, pairs = np.random.default_rng(seed), [np.full(2, side / 2)], []

    def fits(one, other, places):
        legs = (
            (a, places[b] - places[a], places[c] - places[a])
            for a, b in ((one, other), (other, one))
            for c in around(a)
        )
        return all(new @ old < 0.866 * np.linalg.norm(new) * np.linalg.norm(old) for _, new, old in legs)

    def around(node):
        return [a + b - node for a, b in pairs if node in (a, b)]

    while len(points) < count:
        distances = np.linalg.norm(points - (point := random.uniform(0, side, 2)), axis=1)
        if distances.min() > 1.5 and fits(len(points), distances.argmin(), [*points, point]):
            pairs.append((len(points), int(distances.argmin())))
            points.append(point)
    back = [pair[::-1] for pair in pairs]
    for _ in range(8):
        if fits(*(pair := random.permutation(count)[:2].tolist()), points):
            pairs.append(pair)
    lanes = itertools.starmap(Lane, pairs + back)
    return LaneGraph([Node(x, y, f"p{index}") for index, (x, y) in enumerate(points)], lanes)


def two_floors(**settings):
    """A lobby with a side bay on each floor, a lift between them, and upstairs a room behind a door."""
    sim = Simulation(**settings)
    sim.site.add_lift("lift", at(0, 3, 0), {"L1": 0.0, "L2": 4.0})
    sim.site.add_door("door", at(0, -5, 4), width=1.5, max_speed=1, max_accel=1)
    places = {"a": (0, -3, "L1"), "b": (0, 0, "L1"), "c": (3, 0, "L1"), "d": (0, 3, "L1"), "e": (-3, 0, "L1")}
    places |= {"A": (0, -3, "L2"), "B": (0, 0, "L2"), "C": (3, 0, "L2"), "D": (0, 3, "L2"), "R": (0, -7, "L2")}
    cabin = {"lift": "lift"}
    return sim, graph_of(places, "a-b-d", "e-b-c", "R-A-B-D", "B-C", d=cabin, D=cabin, RA={"door": "door"})
