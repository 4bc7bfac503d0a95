"""The grid workload over gRPC: one call that commands every robot, and their states streamed after every step.

The clients are other processes. The server's figures are CPU time of all its threads, so that clients that share its
cores do not count; `command_wall_ms` is the call as its client sees it.
"""

import argparse
import json
import multiprocessing
import statistics
from multiprocessing.connection import Connection
from time import perf_counter, process_time

import numpy as np

from pybullet_fleet_core import MoveAction, Pose, Simulation
from pybullet_fleet_core.rpc import Client, Server

from .workload import MAX_ACCEL, MAX_SPEED, TIMED_STEPS, TIMESTEP, WARM_UP_STEPS, grid_workload

_CALLS = 9


def _command(address: str, goals: list[dict[str, object]], pipe: Connection) -> None:
    with Client(address) as client:
        while pipe.recv():
            start = perf_counter()
            count = len(client.call("Command", goals=goals).command_ids)
            pipe.send((perf_counter() - start, count))


def _watch(address: str, last: int, pipe: Connection) -> None:
    with Client(address) as client:
        states, behind = client.states(), 0
        state, count = next(states), 0
        pipe.send(None)
        while state.tick < last:
            state = next(states)
            count, behind = count + 1, behind + state.fell_behind
        pipe.send((count, behind, state.positions))


def _step_ms(sim: Simulation, server: Server | None, period: float) -> float:
    """Steps are `period` wall seconds apart, in which the network's thread and the clients do their work."""
    for count in (WARM_UP_STEPS, TIMED_STEPS):
        start, end = process_time(), sim.tick + count
        if server is None:
            sim.step(count)
        else:
            server.run(lambda end=end: sim.tick >= end, TIMESTEP / period)  # type: ignore[misc]
    return (process_time() - start) * 1000 / TIMED_STEPS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--robots", type=int, default=1000)
    parser.add_argument("--clients", type=int, default=10)
    parser.add_argument("--rate", type=float, default=50.0, help="steps per wall second while streaming")
    options, processes = parser.parse_args(), multiprocessing.get_context("spawn")

    starts, movers, goals = grid_workload(options.robots)
    sim = Simulation(TIMESTEP, collision_response="report")
    robots = sim.group(sim.spawn("cube", starts, max_speed=MAX_SPEED, max_accel=MAX_ACCEL))
    idle, names = sim.snapshot(), robots.names
    sim.group(names[mover] for mover in movers).add_actions(MoveAction([Pose(goal)], False) for goal in goals)
    result = {"bare_step_ms": _step_ms(sim.fork(), None, 0.0)}

    with Server(sim, "127.0.0.1:0", state_rate=0) as server:
        server.paused, pipes = True, [processes.Pipe() for _ in range(options.clients)]
        for _, theirs in pipes:
            arguments = server.address, WARM_UP_STEPS + TIMED_STEPS, theirs
            processes.Process(target=_watch, args=arguments, daemon=True).start()
        for ours, _ in pipes:
            server.run(ours.poll)
            ours.recv()
        server.paused = False
        result["streaming_step_ms"] = _step_ms(sim, server, 1 / options.rate)
        counts, behind, positions = zip(*(ours.recv() for ours, _ in pipes), strict=True)
        result |= {"states_received": sum(counts), "fell_behind": sum(behind)}
        result["mirror_error_m"] = float(np.abs(np.array(positions) - robots.positions).max())

        server.paused, (ours, theirs) = True, processes.Pipe()
        ends = zip(names, (starts + np.array([30, 0, 0])).tolist(), strict=True)
        wanted = [{"robot": name, "path": [{"x": x, "y": y}]} for name, (x, y, _) in ends]
        processes.Process(target=_command, args=(server.address, wanted, theirs), daemon=True).start()
        calls = []
        for _ in range(_CALLS):
            sim.restore(idle)
            start = process_time()
            ours.send(True)
            server.run(ours.poll)
            calls.append((process_time() - start, *ours.recv()))
        ours.send(False)
    cpu, wall, commanded = map(statistics.median, zip(*calls, strict=True))
    result |= {"command_ms": cpu * 1000, "command_wall_ms": wall * 1000, "commanded": commanded}
    multiples = {f"{key}_x": result[f"{key}_ms"] / result["bare_step_ms"] for key in ("command", "streaming_step")}
    print(json.dumps(result | multiples))


if __name__ == "__main__":
    main()
