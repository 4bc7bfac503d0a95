"""Dispensers, ingestors, cargo and read-only robots."""

import math

import numpy as np
import pytest
from scenes import CART, at, events_of, go, robot, run, send, slotcar, wait

from pybullet_fleet_core import Simulation
from pybullet_fleet_core.errors import InvalidValueError, UnsupportedError
from pybullet_fleet_core.site import ReadOnlySettings

SHELF, COUNTER = at(0, 3, 1), at(6, 3, 1, 0.5)


def shop(**settings):
    sim = Simulation(**settings)
    item = sim.add_object("box", at(0.04, 3, 1), size=0.2, name="item", collision_mode="3d")
    return sim, item, sim.site.add_dispenser("shelf", SHELF), sim.site.add_ingestor("counter", COUNTER)


def test_an_item_goes_round_from_dispenser_to_ingestor_and_back(backend):
    sim, item, shelf, counter = shop(backend=backend, timestep=0.25)
    car, far, home = slotcar(sim), slotcar(sim, "far", at(0, -6, 0)), item.pose
    for task, goal in (("first", (6, 1, 2)), ("second", (0, 0, -1))):
        assert (shelf.item, shelf.outcome(task)) == (item, None)
        assert shelf.request(task, ["far", "nobody", "car"]) is True
        assert (shelf.item, car.body.cargo, far.body.cargo) == (None, [item], [])
        send(car, goal)
        while not car.finished:
            sim.step()
            # The robot is 0.2 m high.
            assert item.pose.position == pytest.approx(np.add(car.body.pose.position, (0, 0, 0.2)), abs=1e-9)
            assert item.pose.yaw == pytest.approx(car.body.pose.yaw)
        assert counter.request(task, [car.body]) is True
        assert (item.pose, item.carrier, counter.item) == (COUNTER, None, item)
        assert wait(sim, lambda: item.pose == home) == 5
    assert sim.collision_count == 0


def test_a_repeat_gets_the_same_answer_and_does_nothing():
    sim, item, shelf, counter = shop()
    slotcar(sim)
    assert [shelf.request("no fleet", []), shelf.request("a", ["car"]), shelf.request("b", ["car"])] == [0, 1, 0]
    assert counter.request("a", ["car"]) is True
    assert [counter.request("a", ["car"]), counter.request("c", ["car"]), counter.outcome("c")] == [None] * 3
    sim.step(50)
    assert [shelf.request(task, ["car"]) for task in ("no fleet", "a", "b")] == [False, True, False]
    assert (counter.request("a", ["car"]), shelf.item, counter.item) == (True, item, None)


def test_the_memory_of_outcomes_is_bounded():
    _, _, shelf, _ = shop()
    for number in range(1001):
        shelf.request(str(number), [])
    assert (shelf.outcome("0"), shelf.outcome("1")) == (None, False)


@pytest.mark.parametrize("options", [{"pose": at(0.06, 3, 1)}, {"collision_mode": "static"}])
def test_a_dispenser_with_nothing_loose_in_it_fails(options):
    sim = Simulation()
    sim.add_object("box", **{"pose": SHELF, "size": 0.1, "collision_mode": "3d", **options})
    robot(sim, "no item", SHELF)
    assert sim.site.add_dispenser("shelf", SHELF).request("a", [slotcar(sim).body]) is False


def test_an_ingestor_takes_no_robot_door_or_load_of_another():
    sim, item, shelf, counter = shop()
    slotcar(sim)
    slotcar(sim, "neighbour", at(0, 0.5, 0))
    sim.site.add_door("door", at(0, -0.5, 0))
    shelf.request("a", ["neighbour"])
    assert (counter.request("a", ["car"]), item.carrier.name) == (False, "neighbour")


def test_an_item_that_came_later_is_taken_from_beside_the_robot_and_then_removed():
    sim, _, _, counter = shop()
    slotcar(sim)
    litter, removed = sim.add_object("box", at(0, 0.9), size=0.1, collision_mode="3d"), events_of(sim, "removed")
    assert counter.request("a", ["car"])
    assert wait(sim, lambda: not litter.exists) == pytest.approx(5)
    assert ([event.names for event in removed], counter.item) == ([(litter.name,)], None)


def test_cargo_counts_in_collisions_but_not_against_its_carrier(backend):
    sim, _, shelf, _ = shop(backend=backend, timestep=0.25, collision_response="report")
    agent, began = robot(sim, "plain", at(0, 0), CART, max_speed=20, max_accel=100), events_of(sim, "collision_began")
    sim.add_object("box", at(3, 0, 0.45), size=(0.02, 2, 0.05), name="beam")
    shelf.request("a", [agent])
    run(sim, go(agent, at(9, 0)))
    assert [event.names for event in began] == [("beam", "item")]


def test_cargo_is_teleported_with_its_robot_and_goes_back_when_that_is_removed():
    sim, item, shelf, _ = shop()
    car = slotcar(sim)
    shelf.request("a", ["car"])
    car.body.set_pose(at(4, 4, 8, 1.0))
    assert (*item.pose.position, item.pose.yaw) == pytest.approx((4, 4, 8.2, 1))
    car.body.remove()
    run(sim, go(robot(sim, "successor", at(0, 0)), at(1, 0)))
    assert (shelf.item, item.carrier) == (item, None)


@pytest.mark.parametrize("gone", ["item", "counter"])
def test_removing_an_ingestor_or_what_it_holds_leaves_nothing_dangling(gone):
    sim, _, shelf, counter = shop()
    slotcar(sim)
    assert shelf.request("a", ["car"])
    assert counter.request("a", ["car"])
    sim[gone].remove()
    successor = sim.add_object("box", at(9, 9), collision_mode="3d")
    sim.step(60)
    sim.restore(sim.snapshot())
    assert successor.pose == at(9, 9)


def test_a_read_only_robot_takes_velocities_alone_and_stops_slotcars():
    sim = Simulation()
    watched = sim.site.add_readonly_robot("buggy", CART, at(3, 0, 0.1, math.pi / 2), ReadOnlySettings(look_ahead=3))
    car = slotcar(sim)
    assert (sim.robots, watched.settings.look_ahead) == ([car.body], 3)
    with pytest.raises(UnsupportedError, match="not a robot"):
        sim.group(["buggy"]).stop()
    with pytest.raises(InvalidValueError, match="forward"):
        watched.set_velocity(math.nan, 0)
    send(car, (6, 0))
    sim.step(50)
    assert car.body.blocked_by == "buggy"
    watched.set_velocity(1.0, 0.0, timeout=3)
    wait(sim, lambda: car.finished)
    assert watched.body.pose.position == pytest.approx((3, 3, 0.1))


def test_a_read_only_robot_that_is_made_static_stands_at_once():
    sim = Simulation()
    watched = sim.site.add_readonly_robot("buggy", CART, at(0, 0))
    watched.set_velocity(1.0, 1.0, timeout=None)
    sim.step(10)
    watched.body.collision_mode, pose = "static", watched.body.pose
    sim.step(10)
    assert watched.body.pose == pose
    with pytest.raises(UnsupportedError, match="static"):
        watched.set_velocity(1.0, 0.0)
