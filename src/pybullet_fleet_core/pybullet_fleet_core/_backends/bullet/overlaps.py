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
    """One that is under way is only lifted out of the floor: it may come from another worker, in a crash."""
    loose = {body.number: not np.any(client.getBaseVelocity(body.number)) for body in placed if not body.fixed}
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
            velocity = client.getBaseVelocity(number)
            shifted = np.add(position, np.multiply(normal, depth * share))
            client.resetBasePositionAndOrientation(number, shifted.tolist(), turn)
            client.resetBaseVelocity(number, *velocity)
