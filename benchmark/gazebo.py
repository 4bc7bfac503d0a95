"""The grid workload in an installed Gazebo, headless, with its default physics. It prints one line of JSON.

Gazebo has no kinematic robots. Its cubes float without gravity at a commanded velocity, and push each other aside.
"""

import argparse
import json
import os
import signal
import subprocess
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from time import monotonic
from typing import Any

import numpy as np

from .workload import MAX_SPEED, TIMED_STEPS, TIMESTEP, WARM_UP_STEPS, grid_workload

_WORLD = """<sdf version="1.9"><world name="grid"><gravity>0 0 0</gravity>
<physics name="p" type="ignored"><max_step_size>{}</max_step_size><real_time_factor>0</real_time_factor></physics>
<plugin filename="gz-sim-physics-system" name="gz::sim::systems::Physics"/>
<plugin filename="gz-sim-scene-broadcaster-system" name="gz::sim::systems::SceneBroadcaster"/>{}</world></sdf>"""
_CUBE = """<model name="cube_{}"><pose>{} {} {} 0 0 0</pose><link name="a"><collision name="c">
<geometry><box><size>0.1 0.1 0.1</size></box></geometry></collision></link>{}</model>"""
_DRIVE = """<plugin filename="gz-sim-velocity-control-system" name="gz::sim::systems::VelocityControl">
<initial_linear>{} {} {}</initial_linear></plugin>"""
_PATIENCE = 900.0


def _world(robots: int) -> str:
    starts, movers, goals = grid_workload(robots)
    ways = goals - starts[movers]
    speeds = ways / np.linalg.norm(ways, axis=1, keepdims=True) * MAX_SPEED
    drives = {mover: _DRIVE.format(*speed) for mover, speed in zip(movers.tolist(), speeds.tolist(), strict=True)}
    cubes = (_CUBE.format(index, *start, drives.get(index, "")) for index, start in enumerate(starts.tolist()))
    return _WORLD.format(TIMESTEP, "".join(cubes))


class _Server:
    def __init__(self, world: Path) -> None:
        # A partition of its own on loopback, so that no other Gazebo hears it.
        self._env = {**os.environ, "GZ_IP": "127.0.0.1", "GZ_PARTITION": world.parent.name, "HOME": str(world.parent)}
        command = ["gz", "sim", "-s", "-v", "1", str(world)]
        self._process = subprocess.Popen(command, env=self._env, stdout=subprocess.DEVNULL, start_new_session=True)

    def _gz(self, *arguments: str) -> str:
        return subprocess.run(
            ["gz", *arguments], env=self._env, capture_output=True, text=True, timeout=_PATIENCE
        ).stdout

    def _await(self, condition: Callable[[], object]) -> None:
        deadline = monotonic() + _PATIENCE
        while not condition():
            if self._process.poll() is not None or monotonic() > deadline:
                raise SystemExit("Gazebo has ended, or does not answer.")

    def message(self, topic: str) -> Any:
        self._await(lambda: f"/world/grid/{topic}" in self._gz("topic", "-l"))
        return json.loads(
            self._gz("topic", "-e", "-n", "1", "--json-output", "-t", f"/world/grid/{topic}").split("\n")[0]
        )

    def step(self, count: int) -> float:
        """Returns its own count of the wall seconds so far, which stands still during a pause."""
        goal = int(self.message("stats").get("iterations", 0)) + count
        types = "--reqtype", "gz.msgs.WorldControl", "--reptype", "gz.msgs.Boolean", "--timeout", "60000"
        self._gz("service", "-s", "/world/grid/control", *types, "--req", f"pause: true, multi_step: {count}")
        self._await(lambda: int(self.message("stats").get("iterations", 0)) >= goal)
        wall = self.message("stats")["realTime"]
        return int(wall.get("sec", 0)) + int(wall.get("nsec", 0)) / 1e9

    def close(self) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmark.gazebo", description=__doc__)
    parser.add_argument("--robots", type=int, default=1000)
    robots = parser.parse_args().robots
    with tempfile.TemporaryDirectory() as folder:
        (world := Path(folder, "grid.sdf")).write_text(_world(robots))
        server = _Server(world)
        try:
            warm = server.step(WARM_UP_STEPS)
            step_ms = (server.step(TIMED_STEPS) - warm) * 1000 / TIMED_STEPS
            places = {each["name"]: each["position"] for each in server.message("pose/info")["pose"]}
        finally:
            server.close()
    ends = [[places[f"cube_{index}"].get(axis, 0) for axis in "xyz"] for index in range(robots)]
    distance = float(np.linalg.norm(ends - grid_workload(robots)[0], axis=1).sum())
    print(json.dumps({"step_ms": step_ms, "real_time_factor": TIMESTEP * 1000 / step_ms, "distance_m": distance}))


if __name__ == "__main__":
    main()
