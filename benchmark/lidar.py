"""Scans of a fleet in the airport terminal, beside ``pybullet.rayTestBatch`` on the same shapes, in one process.

Ours is all of `Group.scan`. PyBullet's is only its calls: the rays are made beforehand, and its results read
afterwards. It has one thread, and its rays start at ``range_min``, outside the robot's own body.
"""

import argparse
import json
import math
import statistics
import time
import warnings
from collections.abc import Callable

import numpy as np
import yaml

from pybullet_fleet_core import FleetWarning, Pose, SimObject, Simulation
from pybullet_fleet_core.sensors import Lidar

from . import lidar_peer
from .airport import Files, add_worlds_option

_SPACING = 2.0
_ROUNDS = 5
_SCANS_IN_A_ROUND = 10


def _poses(files: Files, taken: list[tuple[float, ...]], count: int) -> list[Pose]:
    """Seeded places on the lanes of all fleets, apart from each other and from those `taken`."""
    facts, lanes = json.loads((files.folder / "facts.json").read_text()), []
    for name in sorted({fleet["nav_graph"] for fleet in facts["fleets"]}):
        level = yaml.safe_load((files.folder / name).read_text())["levels"]["L1"]
        lanes += [[level["vertices"][end][:2] for end in lane[:2]] for lane in level["lanes"]]
    ends, random, poses = np.array(lanes), np.random.default_rng(0), list[Pose]()
    for start, end in ends[random.integers(len(ends), size=100 * count)]:
        x, y = start + (end - start) * random.random()
        if all(math.dist((x, y), other[:2]) >= _SPACING for other in taken):
            taken.append((x, y))
            poses.append(Pose.from_xyz(x, y, 0, random.uniform(-math.pi, math.pi)))
            if len(poses) == count:
                return poses
    raise SystemExit(f"The lanes have room for only {len(poses)} robots.")


def _milliseconds(work: Callable[[], object], repeats: int) -> tuple[float, float]:
    """Of wall time and of CPU time, for one call."""
    wall, cpu = time.perf_counter(), time.process_time()
    for _ in range(repeats):
        work()
    return (time.perf_counter() - wall) * 1000 / repeats, (time.process_time() - cpu) * 1000 / repeats


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--robots", type=int, default=100)
    parser.add_argument("--beams", type=int, default=360)
    parser.add_argument("--range", type=float, default=30.0, help="in metres")
    parser.add_argument("--noise", type=float, default=0.0, help="of our timed scans, in metres")
    parser.add_argument("--threads", type=int, default=1, help="ours")
    add_worlds_option(parser)
    options = parser.parse_args()

    files, sim = Files(options.rmf_worlds), Simulation(threads=options.threads)
    with warnings.catch_warnings(action="ignore", category=FleetWarning):
        SimObject.from_sdf(files.world, sim, files.resource_paths)
    poses = _poses(files, [robot.pose.position for robot in sim.robots], options.robots)
    fleet = sim.group(sim.spawn("TinyRobot", poses, resource_paths=files.resource_paths))
    mount = Pose((0, 0, 0.213))
    lidar, timed = (
        Lidar(name, pose=mount, beams=options.beams, range_min=0.4, range_max=options.range, noise=noise)
        for name, noise in (("exact", 0.0), ("timed", options.noise))
    )
    for robot in fleet:
        robot.add_lidar(lidar)
        robot.add_lidar(timed)
    sim.step()

    peer, rays = lidar_peer.Peer(sim.objects), lidar_peer.rays(lidar, [robot.pose * mount for robot in fleet])
    ours, theirs = fleet.scan(), lidar_peer.ranges(lidar, peer.cast(rays))
    rounds = [
        (*_milliseconds(lambda: fleet.scan("timed"), _SCANS_IN_A_ROUND), *_milliseconds(lambda: peer.cast(rays), 1))
        for _ in range(_ROUNDS)
    ]
    peer.close()
    scan, scan_cpu, cast, cast_cpu = map(statistics.median, zip(*rounds, strict=True))
    # PyBullet's rays say nothing of what is nearer than they start.
    compared, both = ~np.isneginf(ours), np.isfinite(ours) & np.isfinite(theirs)
    figures = {
        "scan_ms": scan,
        "scan_cpu_ms": scan_cpu,
        "pybullet_ms": cast,
        "pybullet_cpu_ms": cast_cpu,
        "speedup": cast / scan,
        "cpu_speedup": cast_cpu / scan_cpu,
        "beams": ours.size,
        "hit_share": float(np.isfinite(ours).mean()),
        "too_near_share": float(1 - compared.mean()),
        "within_1cm_share": float(np.isclose(ours, theirs, rtol=0, atol=0.01)[compared].mean()),
        "median_difference_m": float(np.median(np.abs(ours[both] - theirs[both]))),
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
