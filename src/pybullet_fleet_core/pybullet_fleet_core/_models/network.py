"""The lane graphs of a simulation as one network, cut into pieces that robots can reserve. It never changes."""

import bisect
import itertools
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..geometry import Floats
from .lanes import Lane, Node, Roadmap
from .proximity import SAME_LEVEL, conflicts, strong_components

SLACK, SQUARE_SLACK = 0.1, 2e-3
"""How far a robot may pass from a node, so that it need not stop where a lane bends a little. Where all lanes run
along the axes, only rounding is forgiven."""
_MOST_PIECES = 1000


def _is_square(roadmap: Roadmap) -> bool:
    ends = ((roadmap.nodes[lane.start], roadmap.nodes[lane.end]) for lane in roadmap.lanes)
    return all(min(abs(a.x - b.x), abs(a.y - b.y)) < 1e-9 for a, b in ends)


def _cut(roadmap: Roadmap, spacing: float) -> tuple[list[Node], list[Lane]]:
    """Add nodes along lanes that have room for several robots, and lanes for the rides of lifts."""
    nodes = [
        node if node.level in roadmap.lifts.get(node.lift, ()) else replace(node, lift="") for node in roadmap.nodes
    ]
    lanes: list[Lane] = []
    doorways = {frozenset((lane.start, lane.end)) for lane in roadmap.lanes if lane.door}
    between: dict[tuple[int, int], list[int]] = {}
    for lane in {(lane.start, lane.end): lane for lane in roadmap.lanes}.values():
        low, high = sorted((lane.start, lane.end))
        if (low, high) not in between:
            a, b = nodes[low], nodes[high]
            whole = a.lift or b.lift or a.private or b.private or frozenset((low, high)) in doorways
            pieces = 1 if whole else min(int(math.dist((a.x, a.y), (b.x, b.y)) / (spacing * 1.01)), _MOST_PIECES)
            between[low, high] = list(range(len(nodes), len(nodes) + pieces - 1))
            shares = (index / pieces for index in range(1, pieces))
            nodes += [Node(a.x + (b.x - a.x) * share, a.y + (b.y - a.y) * share, "", a.level) for share in shares]
        if inner := between[low, high][:: 1 if lane.start == low else -1]:
            lanes += [replace(lane, start=u, end=v) for u, v in itertools.pairwise([lane.start, *inner, lane.end])]
        else:
            lanes.append(lane)
    cabins = [(index, node) for index, node in enumerate(nodes) if node.lift]
    rides = ((u, v) for (u, a), (v, b) in itertools.permutations(cabins, 2) if a.lift == b.lift and a.level != b.level)
    return nodes, lanes + list(itertools.starmap(Lane, rides))


class Network:
    """Nodes and lanes are numbered through all graphs, and a graph's own nodes come first in its range.

    The tables are lists, since the traffic rules read single items.
    """

    def __init__(self, roadmaps: Sequence[Roadmap]) -> None:
        self.roadmaps = tuple(roadmaps)
        self.square = [_is_square(roadmap) for roadmap in roadmaps]
        self.slack = [SQUARE_SLACK if square else SLACK for square in self.square]
        self.pieces: list[tuple[list[Node], list[Lane]]] = []
        """Each graph once it is cut, in its own numbers."""
        self.first = [0]
        self.nodes: list[Node] = []
        self.lanes: list[Lane] = []
        self.places: list[dict[str, int]] = []
        self.z: list[float] = []
        radii: list[float] = []
        for roadmap, slack in zip(roadmaps, self.slack, strict=True):
            nodes, lanes = _cut(roadmap, roadmap.clearance + 2 * slack)
            first = self.first[-1]
            self.pieces.append((nodes, lanes))
            self.first.append(first + len(nodes))
            self.nodes += nodes
            self.lanes += (
                [replace(each, start=each.start + first, end=each.end + first) for each in lanes] if first else lanes
            )
            self.places.append({node.name: first + index for index, node in enumerate(nodes) if node.name})
            self.z += [roadmap.elevations[node.level] for node in nodes]
            radii += [roadmap.clearance / 2 + slack] * len(nodes)

        self.x, self.y = [float(node.x) for node in self.nodes], [float(node.y) for node in self.nodes]
        self.points = np.column_stack([self.x, self.y, self.z]).reshape(-1, 3)
        self.ends = np.array([(lane.start, lane.end) for lane in self.lanes], dtype=np.int64).reshape(-1, 2)
        self.head: list[int] = self.ends[:, 1].tolist()
        legs = self.points[self.ends[:, 1], :2] - self.points[self.ends[:, 0], :2]
        self.length: list[float] = np.hypot(*legs.T).tolist()
        self.heading: list[float] = np.arctan2(legs[:, 1], legs[:, 0]).tolist()
        self.lane_between = {(lane.start, lane.end): index for index, lane in enumerate(self.lanes)}
        self.exits: list[list[int]] = [[] for _ in self.nodes]
        self.entries: list[list[int]] = [[] for _ in self.nodes]
        for index, lane in enumerate(self.lanes):
            self.entries[lane.end].append(index)
            self.exits[lane.start].append(index)

        self.ride = [self.nodes[lane.start].level != self.nodes[lane.end].level for lane in self.lanes]
        self.lift = [self.nodes[lane.end].lift or self.nodes[lane.start].lift for lane in self.lanes]
        self.gated = [bool(lane.door or lift) for lane, lift in zip(self.lanes, self.lift, strict=True)]
        self.gates = [index for index, gated in enumerate(self.gated) if gated]
        self.limit = [lane.speed_limit or math.inf for lane in self.lanes]
        self.limited = any(lane.speed_limit for lane in self.lanes)
        self.gear = [{None: 0, False: 1, True: -1}[lane.reverse] for lane in self.lanes]
        self.component = strong_components(len(self.nodes), self.ends)
        self.near, self.rivals = conflicts(self.points, np.array(radii), self.ends, ~np.array(self.ride, dtype=bool))
        """For each node and each lane, the pairs of nodes of which no other robot may hold both, if one is to enter."""
        self.clearway = self._clearways(2 * max(radii, default=0.0))
        """For each lane, whether a robot that enters it has to hold the next one too."""
        self._share_cabins()
        self.narrow = [self._leads_into_corridor(lane) for lane in self.lanes]
        """For each lane, whether it is two-way and robots cannot pass each other at its end."""
        mouths = [any(self.narrow[lane] for lane in self.exits[node]) for node in self.head]
        self.by_corridor = [narrow or mouth for narrow, mouth in zip(self.narrow, mouths, strict=True)]
        special = zip(self.gated, self.clearway, self.rivals, self.by_corridor, strict=True)
        self.plain = [not any(needs) for needs in special]
        """For each lane, whether a robot needs nothing for it but its end node."""

    def _leads_into_corridor(self, lane: Lane) -> bool:
        return (
            (lane.end, lane.start) in self.lane_between
            and self.ways_on(lane.end) <= 2
            and not self.nodes[lane.end].private
        )

    def _clearways(self, reach: float) -> list[bool]:
        """A robot cannot back out of a one-way lane, so on one it must not wait in the way of any but followers."""
        barring: set[int] = set()
        for lane, rivals in enumerate(self.rivals):
            if nodes := {one for one, other in rivals if one == other} - barring:
                barring |= nodes - self._ahead_of(self.head[lane], reach)
        return [lane.end in barring and (lane.end, lane.start) not in self.lane_between for lane in self.lanes]

    def _ahead_of(self, start: int, reach: float) -> set[int]:
        """The nodes that a robot gets to from `start`, while it is within `reach` of that and moving away from it."""
        found, unseen, origin = {start}, [(start, 0.0)], (self.x[start], self.y[start])
        while unseen:
            node, before = unseen.pop()
            for head in map(self.head.__getitem__, self.exits[node]):
                if (
                    head not in found
                    and before < (distance := math.dist(origin, (self.x[head], self.y[head]))) <= reach
                ):
                    found.add(head)
                    unseen.append((head, distance))
        return found

    def _share_cabins(self) -> None:
        """A lift takes one robot at a time, whatever the floor and the graph."""
        cabins = [(index, node.lift) for index, node in enumerate(self.nodes) if node.lift]
        others = {
            node: [(each, each) for each, name in cabins if name == lift and each != node] for node, lift in cabins
        }
        for node, pairs in others.items():
            self.near[node] = (*self.near[node], *pairs)
        for lane, node in enumerate(self.head):
            if node in others:
                self.rivals[lane] = (*self.rivals[lane], *others[node])

    def nearest(self, graph: int, position: Floats) -> int:
        """A graph's nearest node on the level of `position`, or -1."""
        offsets = self.points[self.first[graph] : self.first[graph + 1]] - position
        squares = np.where(np.abs(offsets[:, 2]) <= SAME_LEVEL, offsets[:, 0] ** 2 + offsets[:, 1] ** 2, np.inf)
        best = int(squares.argmin())
        return self.first[graph] + best if squares[best] < np.inf else -1

    def lanes_along(self, start: int, end: int) -> list[int] | None:
        """The lane from one node to another, or the pieces that it was cut into."""
        if (start, end) in self.lane_between:
            return [self.lane_between[start, end]]
        graph = bisect.bisect(self.first, start) - 1
        added = self.first[graph] + len(self.roadmaps[graph].nodes)
        for lane in self.exits[start]:
            pieces = [lane]
            while (node := self.head[pieces[-1]]) >= added and node != end:
                pieces += [each for each in self.exits[node] if self.head[each] != self.lanes[pieces[-1]].start]
            if node == end:
                return pieces
        return None

    def ways_on(self, node: int) -> int:
        """How many lanes leave a node for one that anybody may enter."""
        return sum(not self.nodes[self.head[lane]].private for lane in self.exits[node])

    def describe(self, node: int) -> str:
        name, level = self.nodes[node].name, self.nodes[node].level
        where = f"({self.x[node]:.2f}, {self.y[node]:.2f}){f' on {level}' if level else ''}"
        return f"{name!r} {where}" if name else where
