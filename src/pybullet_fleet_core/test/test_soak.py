import gc
import os
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from scenes import CART, DISC, at, events_of, go

from pybullet_fleet_core import DropAction, PickAction, Simulation, WaitAction

pytestmark = pytest.mark.long


def test_an_hour_of_a_thousand_wandering_robots_has_no_collision_and_replays():
    def wander(sim, agent):
        x, y, _ = np.clip(agent.pose.position + sim.random.uniform(-8, 8, 3), 0, 80)
        go(agent, at(x, y))

    def keep_busy(sim):
        sim.on_event("action_ended", lambda event: wander(sim, sim[event.names[0]]))

    sim = Simulation(blocked_timeout=3)
    for index in range(1000):
        pose, drive = at(2.5 * (index % 32), 2.5 * (index // 32)), ("omni", "differential")[index % 2]
        wander(sim, sim.spawn(("cube", DISC, CART)[index % 3], [pose], drive=drive, max_speed=2)[0])
    keep_busy(sim)
    sim.step(35_000)
    copy, ended = Simulation.from_snapshot(sim.snapshot(), threads=2), events_of(sim, "action_ended")
    keep_busy(copy)
    sim.step(1000)
    copy.step(1000)
    assert (sim.collision_count, copy.state_hash()) == (0, sim.state_hash())
    assert sum(event.action.status.name == "SUCCEEDED" for event in ended) > len(ended) / 2


def test_memory_is_flat_over_spawns_actions_and_removals():
    sim, sizes = Simulation(), []
    tracemalloc.start()
    for _ in range(4):
        for _ in range(500):
            robots, crate = sim.spawn_grid("cube", 50), sim.add_object("box", size=sim.random.uniform(0.1, 1))
            for agent in robots:
                go(agent, at(9, 9), at(0, 9))
            sim.step(2)
            sim.group([*robots, crate]).remove()
        gc.collect()
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[-1] - sizes[1] < 50_000


def test_memory_is_flat_over_100_000_robots_that_are_removed_with_cargo_and_open_actions():
    sim, readings = Simulation(), []
    starts = np.column_stack([np.zeros(50), 2.0 * np.arange(50), np.zeros(50)])
    for _ in range(4):
        for batch in range(500):
            robots, totes = sim.spawn("omni_robot", starts), sim.add_objects("tote", np.add(starts, (0.7, 0, 0)))
            picks = [agent.add_action(PickAction(tote)) for agent, tote in zip(robots, totes, strict=True)]
            for agent, y in zip(robots, starts[:, 1], strict=True):
                if batch % 3 == 0:
                    agent.add_action(WaitAction(1e5))
                go(agent, at(9, y, 0))
                last = agent.add_action(DropAction())
            sim.step(3)
            assert {pick.status.name for pick in picks} == {"SUCCEEDED"}
            for doomed in (robots, totes) if batch % 2 else (totes, robots):
                sim.group(doomed).remove()
            assert last.status.name not in ("PENDING", "RUNNING")
        snapshot = len(sim.snapshot())
        gc.collect()
        resident = int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        readings.append((sys.getallocatedblocks(), snapshot, resident))
    # Between these readings 50,000 robots came and went. Only resident memory shows what the kernel holds.
    blocks, snapshot, resident = np.subtract(readings[-1], readings[1])
    assert (sim.objects, blocks < 500, snapshot < 500, resident < 1 << 20) == ([], True, True, True), readings
