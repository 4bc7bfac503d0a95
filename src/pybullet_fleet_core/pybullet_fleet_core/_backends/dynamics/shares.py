"""Cutting batches apart for the workers, and putting their results together."""

import numpy as np

from ..._state.ragged import spread
from ..._state.table import Flags, Ints
from .batch import KINEMATIC, Batch, Records
from .islands import Islands
from .surroundings import Surroundings


def _joints_of(bodies: Records) -> Ints:
    return spread(bodies["first_joint"].astype(np.int64), bodies["joint_count"])[0]


def chained(arrays: list[Records]) -> Records:
    # As bytes, since NumPy would first compare the records' types field by field.
    return np.concatenate([np.ascontiguousarray(each).view(np.uint8) for each in arrays]).view(arrays[0].dtype)


def joined(*picks: tuple[Batch, Ints]) -> Batch:
    """A copy of some bodies of each batch, with their joints in the same order."""
    parts = [(batch.bodies.take(picked), batch.joints) for batch, picked in picks]
    bodies = chained([each for each, _ in parts])
    joints = chained([joints.take(_joints_of(each)) for each, joints in parts])
    bodies["first_joint"] = np.cumsum(bodies["joint_count"]) - bodies["joint_count"]
    return Batch(bodies, joints)


def take_results(target: Batch, picked: Ints, source: Batch) -> None:
    """From the first bodies of `source`."""
    for name in ("pose", "velocity", "bounds"):
        target.bodies[name][picked] = source.bodies[name][: len(picked)]
    joints = _joints_of(target.bodies.take(picked))
    for name in ("position", "speed"):
        target.joints[name][joints] = source.joints[name][: len(joints)]


def share_of(batch: Batch, picked: Ints, islands: Islands) -> Batch:
    """Some islands, and after them all else that they can meet."""
    mine = np.zeros(len(batch.bodies), dtype=np.bool_)
    mine[picked] = True
    met = np.unique(islands.meetings.second[mine[islands.meetings.first]])
    return joined((batch, picked), (islands.others.batch, met))


def whole_scene(batch: Batch, awake: Flags, surroundings: Surroundings) -> Batch:
    """For a window. Bodies that sleep stand in it as kinematic ones."""
    others, sleepers = surroundings.everything(), joined((batch, np.flatnonzero(~awake)))
    sleepers.bodies["kind"], sleepers.bodies["goal"], sleepers.bodies["holder"] = KINEMATIC, sleepers.bodies["pose"], -1
    sleepers.joints["start"] = sleepers.joints["goal"] = sleepers.joints["position"]
    rest = [(each, np.arange(len(each.bodies))) for each in (sleepers, others)]
    return joined((batch, np.flatnonzero(awake)), *rest)
