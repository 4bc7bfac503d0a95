"""Islands: the dynamic bodies that can affect each other within a step. Nothing else links any."""

import math
from typing import NamedTuple

import numpy as np

from ..._state.table import Flags, Ints
from ...geometry import Floats, quat_to_yaw
from .batch import PASSIVE, TRACK, Batch, Records
from .boxes import gaps, overlaps, widened
from .envelopes import Extents
from .setup import Setup
from .surroundings import Others, Surroundings

_SKIN = 0.02
"""A solver keeps contact points between shapes that are this near."""
_OVERSHOOT = 1.5
"""A motor overshoots, and the far corner of a body that is struck goes faster than what struck it."""
_SEARCH = 0.25
"""Pairs are sought this much farther than needed, so that most knocks need no second search."""


class Pairs(NamedTuple):
    first: Ints
    second: Ints
    gap: Floats
    """Between their boxes."""

    def where(self, kept: Flags) -> "Pairs":
        return Pairs(self.first[kept], self.second[kept], self.gap[kept])


class Islands(NamedTuple):
    """Bodies are named by their index in the batch, or in `others`."""

    label: Ints
    """For each dynamic body, the first of its island."""
    links: Pairs
    """Of two dynamic bodies, both ways round."""
    meetings: Pairs
    """Of a dynamic body and one of `others`."""
    others: Others
    boxes: Floats
    """Of the dynamic bodies, at the start."""
    slack: float
    """How far even a body at rest can reach."""
    searched: Floats
    """The boxes around which `others` were sought."""


def _own_travel(batch: Batch, extents: Extents, timestep: float) -> Floats:
    """How far a point of each body goes by its momentum or its motors."""
    (bodies, joints), radius = batch, extents.radius
    speeds = np.linalg.norm(bodies["velocity"].reshape(-1, 2, 3), axis=2)
    travel = (speeds[:, 0] + speeds[:, 1] * radius) * timestep
    if (steered := bodies["steering"] != PASSIVE).any():
        guide, pose = bodies["guide"], bodies["pose"]
        rates = np.hypot(guide[..., 3], guide[..., 4]) + np.abs(guide[..., 5]) * radius[:, None]
        turn = (guide[:, 1, 2] - quat_to_yaw(pose[:, 3:]) + math.pi) % math.tau - math.pi
        behind = np.linalg.norm(guide[:, 1, :2] - pose[:, :2], axis=1) + np.abs(turn) * radius
        wanted = np.maximum(rates.max(axis=1) * timestep, behind * (bodies["steering"] == TRACK))
        travel = np.maximum(travel, wanted * steered)
    swing = np.maximum(np.abs(joints["speed"]) * timestep, np.abs(joints["goal"] - joints["start"]))
    total: Floats = travel + extents.total(swing * extents.lever)
    return total


def _links(bodies: Records, boxes: Floats, reach: Floats) -> Pairs:
    first, second = overlaps(reach, reach)
    links = Pairs(first, second, gaps(boxes[first], boxes[second]))
    links = links.where((first != second) & bodies["solid"][first] & bodies["solid"][second])
    if not len(held := np.flatnonzero(bodies["holder"] >= 0)):
        return links
    held = held[np.isin(bodies["holder"][held], bodies["row"])]
    holder = np.searchsorted(bodies["row"], bodies["holder"][held])
    return Pairs(
        np.concatenate([links.first, held, holder]),
        np.concatenate([links.second, holder, held]),
        np.concatenate([links.gap, np.zeros(2 * len(held))]),
    )


def _knocked(travel: Floats, links: Pairs, meetings: Pairs, others: Others, slack: float) -> Floats:
    """What strikes a body hands on the travel that it has left."""
    lost, pushes = np.maximum(links.gap - 2 * slack, 0.0), _OVERSHOOT * others.travel[meetings.second]
    while True:
        grown, met = travel.copy(), meetings.gap <= slack + travel[meetings.first]
        np.maximum.at(grown, meetings.first[met], pushes[met])
        np.maximum.at(grown, links.second, grown[links.first] - lost)
        if not (grown > travel).any():
            return travel
        travel = grown


def components(count: int, first: Ints, second: Ints) -> Ints:
    """The lowest node that each is connected to, by edges that are given both ways round."""
    label = np.arange(count)
    while (label[first] != label[second]).any():
        np.minimum.at(label, label[first], label[second])
        while ((jumped := label[label]) != label).any():
            label = jumped
    return label


def find_islands(setup: Setup, batch: Batch, extents: Extents, surroundings: Surroundings) -> Islands:
    """It errs on the side of linking, since a link too many only costs time."""
    bodies, boxes = batch.bodies, extents.at(batch.bodies["pose"])
    # In any direction, since a slope turns a fall aside.
    slack = math.hypot(*setup.profile.gravity) * setup.timestep**2 / 2 + setup.margin + _SKIN
    travel = _OVERSHOOT * _own_travel(batch, extents, setup.timestep)
    while True:
        searched = travel + _SEARCH
        reach = widened(boxes, searched + slack)
        others, links = surroundings.describe(surroundings.around(reach)), _links(bodies, boxes, reach)
        body, other = overlaps(reach, others.boxes)
        meetings = Pairs(body, other, gaps(boxes[body], others.boxes[other])).where(bodies["solid"][body])
        travel = _knocked(travel, links, meetings, others, slack)
        if not (travel > searched).any():
            break
    links = links.where(links.gap <= 2 * slack + (travel[links.first] + travel[links.second]))
    meetings = meetings.where(meetings.gap <= slack + travel[meetings.first])
    return Islands(components(len(bodies), links.first, links.second), links, meetings, others, boxes, slack, reach)
