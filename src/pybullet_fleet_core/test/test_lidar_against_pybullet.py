"""Scans agree with ``pybullet.rayTestBatch`` within 1 cm.

PyBullet rounds the edges of convex shapes, and stops its search about a millimetre short of them. So for a beam that
grazes one, its answer has only to lie among those that our lidar gives within 4 mm of its place.
"""

import runpy
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from lidar_scenes import clutter, mount_at, viewpoints
from scenes import at, load_shared

from pybullet_fleet_core import Pose
from pybullet_fleet_core.sensors import Lidar

pytest.importorskip("pybullet")
pytestmark = pytest.mark.usefixtures("no_installed_models")

LIDAR = Lidar(range_min=0, range_max=20)
_NUDGES = [np.zeros(3), *(size * axis for size in (-0.004, -0.001, 0.001, 0.004) for axis in np.eye(3))]


@pytest.fixture(scope="module")
def bullet():
    file = Path(__file__).resolve().parents[3] / "benchmark" / "lidar_peer.py"
    if not file.exists():
        pytest.skip("the tests are not in a checkout of the repository")
    return SimpleNamespace(**runpy.run_path(str(file)))


def assert_agrees(bullet, sim, poses):
    """Returns our scans."""
    with closing(bullet.Peer(sim.objects)) as peer:
        theirs = bullet.ranges(LIDAR, peer.cast(bullet.rays(LIDAR, poses)))
    holders = mount_at(sim, [pose * Pose(nudge) for nudge in _NUDGES for pose in poses], LIDAR)
    around = holders.scan().reshape(len(_NUDGES), *theirs.shape)
    # From within a sphere or a capsule, and no other shape, half of PyBullet's rays end at once.
    outside = theirs.all(axis=1)
    around, theirs = around[:, outside], theirs[outside]
    assert outside.mean() > 0.9
    assert np.isfinite(theirs).mean() > 0.5
    assert np.isclose(around[0], theirs, rtol=0, atol=0.01).mean() > 0.99
    assert np.argwhere((theirs < around.min(axis=0) - 0.01) | (theirs > around.max(axis=0) + 0.01)).tolist() == []
    return around[0]


@pytest.mark.parametrize("kind", ["box", "sphere", "cylinder", "capsule", "mesh"])
def test_on_primitives_hulls_and_concave_meshes(bullet, kind, tmp_path):
    assert_agrees(bullet, clutter(tmp_path, 0, [kind] * 3), viewpoints(0, 12))


@pytest.mark.parametrize(
    "world", ["office", *(pytest.param(name, marks=pytest.mark.long) for name in ("hotel", "airport_terminal"))]
)
def test_in_the_worlds_of_open_rmf_with_doors_shut_and_on_their_way(bullet, shared, world):
    sim, _ = load_shared(shared, world)
    doors = list(sim.site.doors.values())
    beside = [*(door.body for door in doors), *sim.robots]
    poses = [each.pose * at(0.83, 0.91, 0.213, yaw=0.1) for each in beside]
    shut = assert_agrees(bullet, sim, poses)
    for door in doors:
        door.open()
    sim.step(25)
    assert (assert_agrees(bullet, sim, poses) != shut).any()
