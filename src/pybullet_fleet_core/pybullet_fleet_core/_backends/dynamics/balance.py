"""Which worker gets which island. It goes by estimates, since measured times would make no two runs alike."""

import numpy as np

from ..._state.table import Ints

_WORTH_MOVING = 0.04
"""A body is built anew where it goes, so a move has to take this share off the busiest worker."""


def share_out(label: Ints, cost: Ints, home: Ints, workers: int) -> Ints:
    """The worker of each body, given its island and the worker that had it last, or -1."""
    island = np.unique(label, return_inverse=True)[1]
    weight = np.bincount(island, cost)
    votes, known = np.zeros((len(weight), workers)), (home >= 0) & (home < workers)
    np.add.at(votes, (island[known], home[known]), cost[known])
    chosen, placed = votes.argmax(axis=1), votes.any(axis=1)
    load = np.bincount(chosen[placed], weight[placed], workers).astype(np.float64)
    new = np.flatnonzero(~placed)
    for each in new[np.argsort(-weight[new], kind="stable")].tolist():
        chosen[each] = load.argmin()
        load[chosen[each]] += weight[each]
    while True:
        busiest, idlest = load.argmax(), load.argmin()
        excess = load[busiest] - load[idlest]
        # Small islands move one after another, so it is what they could gain together that counts.
        if excess / 2 < _WORTH_MOVING * load[busiest]:
            break
        gain = np.minimum(weight, excess - weight) * (chosen == busiest)
        if gain[best := gain.argmax()] <= 0:
            break
        chosen[best] = idlest
        load[busiest] -= weight[best]
        load[idlest] += weight[best]
    result: Ints = chosen[island]
    return result
