"""A simulation's collision shapes in PyBullet, and a lidar's beams as rays for ``rayTestBatch``.

The lidar's tests use it too, so it imports nothing of the other benchmarks.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pybullet

from pybullet_fleet_core import Pose, SimObject
from pybullet_fleet_core.geometry import Floats, quat_rotate_vector
from pybullet_fleet_core.sensors import Lidar

# PyBullet's limits for one call.
_RAYS = 16_000
_FACES = 40_000

Batches = list[tuple[list[Any], list[Any]]]


def _geometries(shape: Any, static: bool) -> Iterator[dict[str, Any]]:
    x, y, z = (extent / 2 for extent in shape.size)
    if shape.mesh is None:
        yield {
            "box": {"shapeType": pybullet.GEOM_BOX, "halfExtents": (x, y, z)},
            "sphere": {"shapeType": pybullet.GEOM_SPHERE, "radius": x},
            "cylinder": {"shapeType": pybullet.GEOM_CYLINDER, "radius": x, "height": 2 * z},
            "capsule": {"shapeType": pybullet.GEOM_CAPSULE, "radius": x, "height": 2 * (z - x)},
            "plane": {"shapeType": pybullet.GEOM_PLANE},
        }[shape.kind]
    elif not static:
        from scipy.spatial import ConvexHull

        corners = shape.mesh.vertices[ConvexHull(shape.mesh.vertices, qhull_options="QJ").vertices]
        yield {"shapeType": pybullet.GEOM_MESH, "vertices": corners.tolist()}
    else:
        for start in range(0, len(shape.mesh.faces), _FACES):
            used, indices = np.unique(shape.mesh.faces[start : start + _FACES].ravel(), return_inverse=True)
            vertices = shape.mesh.vertices[used].tolist()
            yield {"shapeType": pybullet.GEOM_MESH, "vertices": vertices, "indices": indices.tolist()}


class Peer:
    """The objects as they are now: a static mesh is concave, and any other is its hull. Close it after use."""

    def __init__(self, objects: Iterable[SimObject]) -> None:
        self._client = pybullet.connect(pybullet.DIRECT)
        made: dict[object, list[int]] = {}
        for each in objects:
            static = each.collision_mode == "static"
            for shape in each.shapes if each.collision_mode != "disabled" else ():
                if (key := (shape.kind, shape.size, shape.mesh, static)) not in made:
                    made[key] = [
                        pybullet.createCollisionShape(**geometry, physicsClientId=self._client)
                        for geometry in _geometries(shape, static)
                    ]
                pose = each.pose * shape.pose
                for number in made[key]:
                    # Plain rigid bodies are the quicker kind to cast rays at.
                    placed = {"basePosition": pose.position, "baseOrientation": pose.orientation}
                    pybullet.createMultiBody(
                        0, number, **placed, useMaximalCoordinates=True, physicsClientId=self._client
                    )

    def cast(self, batches: Batches) -> list[Any]:
        return [pybullet.rayTestBatch(*each, numThreads=1, physicsClientId=self._client) for each in batches]

    def close(self) -> None:
        pybullet.disconnect(self._client)


def rays(lidar: Lidar, poses: Iterable[Pose]) -> Batches:
    """For the lidar at each of these poses in the world. They start at ``range_min``."""
    fan = np.column_stack([np.cos(lidar.angles), np.sin(lidar.angles), np.zeros(lidar.beams)])
    placed = [(pose.position, quat_rotate_vector(pose.orientation, fan)) for pose in poses]
    starts, ends = (
        np.vstack([origin + directions * distance for origin, directions in placed]).tolist()
        for distance in (lidar.range_min, lidar.range_max)
    )
    return [(starts[at : at + _RAYS], ends[at : at + _RAYS]) for at in range(0, len(starts), _RAYS)]


def ranges(lidar: Lidar, results: list[Any]) -> Floats:
    """What `Peer.cast` gave, as scans."""
    shares: Floats = np.array([hit[2] if hit[0] >= 0 else np.inf for batch in results for hit in batch])
    return (lidar.range_min + shares * (lidar.range_max - lidar.range_min)).reshape(-1, lidar.beams)
