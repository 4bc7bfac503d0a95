"""Each fleet's robot drives every lane of its navigation graph, in each of Open-RMF's worlds."""

import math

import pytest
from scenes import at, load_shared, send, wait

from pybullet_fleet_core.site import DoorState, SlotcarMode

yaml = pytest.importorskip("yaml", reason="the navigation graphs are YAML")
pytestmark = pytest.mark.usefixtures("no_installed_models")

FLEETS = {
    "office": ["tinyRobot"],
    "hotel": ["cleanerBotA", "deliveryRobot", "tinyRobot"],
    "airport_terminal": ["cleanerBotA", "cleanerBotE", "deliveryRobot", "tinyRobot"],
}
each_fleet = pytest.mark.parametrize(
    ("world", "fleet"), [(w, fleet) for w, fleets in FLEETS.items() for fleet in fleets]
)


def alone(shared, world, fleet, timestep):
    """The world with one robot of the fleet and no other vehicle, and the levels of the fleet's graph."""
    sim, facts = load_shared(shared, world, timestep=timestep)
    assert [each["name"] for each in facts["fleets"]] == FLEETS[world]
    (entry,) = (each for each in facts["fleets"] if each["name"] == fleet)
    vehicles = sim.site.slotcars | sim.site.readonly_robots
    car = vehicles.pop(entry["robots"][0])
    sim.group(vehicles).remove()
    graph = yaml.safe_load((shared / "rmf" / "worlds" / world / entry["nav_graph"]).read_text())
    lanes = {name: len(level["lanes"]) for name, level in graph["levels"].items()}
    assert lanes == {name: level["lanes"] for name, level in facts["nav_graphs"][entry["nav_graph"]].items()}
    return sim, car, graph["levels"]


def drive(sim, car, start, end, elevation, backwards):
    """From a heading that makes it turn first, to one that makes it turn again."""
    heading = math.atan2(end[1] - start[1], end[0] - start[0])
    car.body.set_pose(at(*start[:2], elevation, heading + (2.0 if backwards else 1.0)))
    send(car, (*end[:2], heading + 3.0))
    while not car.finished:
        sim.step()
        assert car.mode != SlotcarMode.WAITING, f"blocked by {car.body.blocked_by} between {start} and {end}"
    assert math.dist(car.body.pose.position, (*end[:2], elevation)) <= 0.02


def drive_all(shared, world, fleet, timestep):
    sim, car, levels = alone(shared, world, fleet, timestep)
    lifts = sim.site.lifts.values()
    for door in sim.site.doors.values():
        door.open()
    for name, level in levels.items():
        for lift in lifts:
            lift.request(name)
        wait(sim, lambda: all(lift.state[::2] == (name, DoorState.OPEN, "") for lift in lifts))  # noqa: B023
        wait(sim, lambda: all(door.state == DoorState.OPEN for door in sim.site.doors.values()))
        for start, end, _ in level["lanes"]:
            for backwards in (False, True):
                drive(sim, car, level["vertices"][start], level["vertices"][end], sim.site.levels[name], backwards)
                assert car.level == name
        car.body.set_pose(at(-50, -50, 0))


@each_fleet
def test_with_the_doors_open_no_lane_makes_a_robot_wait(shared, world, fleet):
    drive_all(shared, world, fleet, 0.5)


@pytest.mark.long
@each_fleet
def test_the_same_holds_at_the_nodes_timestep(shared, world, fleet):
    drive_all(shared, world, fleet, 0.05)


@each_fleet
def test_with_the_doors_closed_just_the_lanes_through_doors_and_into_lifts_are_barred(shared, world, fleet):
    sim, car, levels = alone(shared, world, fleet, 0.5)
    for name, level in levels.items():
        for start, end, options in level["lanes"]:
            start, end = level["vertices"][start], level["vertices"][end]
            if "lift" in start[2]:
                continue
            if "door_name" not in options and "lift" not in end[2]:
                drive(sim, car, start, end, sim.site.levels[name], backwards=False)
                continue
            car.body.set_pose(at(*start[:2], sim.site.levels[name]))
            send(car, end[:2])
            wait(sim, lambda: car.finished or (car.mode == SlotcarMode.WAITING and car.body.velocity == (0, 0, 0)))
            assert (car.body.blocked_by or "").startswith((options.get("door_name", "ShaftDoor"), "Lift")), (start, end)
