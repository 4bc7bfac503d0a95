"""Open-RMF's own worlds in the simulation. Right values come from their facts.json."""

import numpy as np
import pytest
from scenes import at, go, load_shared, peaks, run

from pybullet_fleet_core import Agent, ErrorCode

pytestmark = pytest.mark.usefixtures("no_installed_models")


@pytest.mark.parametrize("name", ["office", "hotel", "airport_terminal"])
def test_the_robots_stand_where_the_file_says_and_touch_nothing(shared, backend, name):
    sim, facts = load_shared(shared, name, backend=backend)
    robots = {item.name: item.pose.position for item in sim.objects if isinstance(item, Agent)}
    assert robots == {
        one["name"]: pytest.approx([one["pose"][axis] for axis in "xyz"], abs=1e-6) for one in facts["robots"]
    }
    assert len(sim.missing_models) == facts["counts"]["includes_unresolved"]
    sim.step()
    assert sim.collisions == []


def test_a_slotcar_drives_at_its_own_limits_and_backs_up(shared):
    sim, facts = load_shared(shared, "office")
    agent, limits = sim["tinyRobot1"], facts["robots"][0]["slotcar"]
    # It stands in its bay with its back to the corridor.
    move = go(agent, at(10.087, -6.976, 0), at(8.912, -6.181, 0))
    track = run(sim, move, watch=[agent])[:, 0]
    names = ["nominal_drive_speed", "nominal_drive_acceleration", "nominal_turn_speed", "nominal_turn_acceleration"]
    assert peaks(track, 0.1) == pytest.approx([limits[name] for name in names])
    assert (move.status.name, sim.collision_count) == ("SUCCEEDED", 0)
    assert np.ptp(np.unwrap(track[:, 3])) < np.pi / 2


@pytest.mark.parametrize(
    ("response", "code", "collisions"), [("stop", ErrorCode.BLOCKED, False), ("report", ErrorCode.NONE, True)]
)
def test_the_outer_wall_is_solid(shared, response, code, collisions):
    sim, facts = load_shared(shared, "office", collision_response=response)
    agent = sim["tinyRobot1"]
    move = go(agent, at(10.3, facts["wall_bbox"]["max"][1] + 2, 0))
    run(sim, move)
    assert (move.error_code, sim.collision_count > 0) == (code, collisions)
    assert ("'building_L1'" in move.error_msg) == (response == "stop")
