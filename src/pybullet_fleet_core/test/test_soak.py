import gc
import tracemalloc

import numpy as np
import pytest
from scenes import CART, DISC, at, events_of, go

from pybullet_fleet_core import Simulation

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
