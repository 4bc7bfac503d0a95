"""Moves bodies that were put into something out of it, where PyBullet would throw them out.

Its split impulse covers only contacts between two rigid bodies. At any other it adds a velocity for the overlap, which
the body then keeps: a robot that starts 4 cm deep in the floor would jump.
"""

import numpy as np

from .assembly import Assembly
from .client import Client

_SLIGHT = 5e-4
"""An overlap of less than this, in metres, gives less than 1 cm/s."""
_LEFT = 2e-5
"""So much of it stays, so that the contact is reported."""
_ROUNDS = 12
_UPWARD = 0.7


def separate(client: Client, placed: list[Assembly], dynamic: dict[int, Assembly], multibodies: set[int]) -> None:
    """A body may come from another worker in the middle of a crash or a landing, and must then be left as it is.

    So one that drives or slides is only lifted out of the floor, and one that rises or falls is not moved.
    """
    velocities = {body.number: client.getBaseVelocity(body.number) for body in placed if not body.fixed}
    loose = {number: not np.any(velocity) for number, velocity in velocities.items() if not velocity[0][2]}
    for _ in range(_ROUNDS if loose else 0):
        client.performCollisionDetection()
        deepest: dict[int, tuple[float, ...]] = {}
        for _, a, b, _, _, _, _, normal, distance, *_ in client.getContactPoints():
            if distance > -_SLIGHT or not (a in multibodies or b in multibodies):
                continue
            for own, other, sign in (a, b, 1.0), (b, a, -1.0):
                lifted = other not in dynamic and sign * normal[2] > _UPWARD
                if own in loose and (loose[own] or lifted):
                    way = (-distance - _LEFT, sign * (0.5 if loose.get(other) else 1.0), *normal)
                    deepest[own] = max(deepest.get(own, way), way)
        if not deepest:
            return
        for number, (depth, share, *normal) in deepest.items():
            position, turn = client.getBasePositionAndOrientation(number)
            shifted = np.add(position, np.multiply(normal, depth * share))
            client.resetBasePositionAndOrientation(number, shifted.tolist(), turn)
            client.resetBaseVelocity(number, *velocities[number])
