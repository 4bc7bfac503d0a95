"""Doors. Times come from the trapezoid, and the real worlds' from the contract's own calculation."""

import math

import numpy as np
import pytest
from scenes import at, events_of, go, load_shared, robot, run, send, slotcar, wait

from pybullet_fleet_core import Simulation
from pybullet_fleet_core.errors import DuplicateNameError, InvalidValueError, RemovedObjectError
from pybullet_fleet_core.site import DoorState, SlotcarMode

KINDS = ("swing", "double_swing", "sliding", "double_sliding")
QUICK = {"max_speed": 1.0, "max_accel": 2.0}


def doorway(kind="sliding", backend="native", side=1, **settings):
    """A door across the x axis at x = 3. With `side` 1, hinged leaves swing toward the origin."""
    sim = Simulation(0.05 if backend == "native" else 0.2, backend=backend, **settings)
    return sim, sim.site.add_door("door", at(3, 0, 0, side * math.pi / 2), kind, width=1.2, **QUICK)


def opened(sim, door):
    door.open()
    wait(sim, lambda: door.state == DoorState.OPEN)
    sim.step(10)


def leaf(door):
    return door.body.joint_positions["right_joint"]


@pytest.mark.parametrize(
    ("kind", "width", "seconds"), [("swing", 1, 6.1), ("sliding", 1.5, 9.8), ("double_sliding", 3, 9.8)]
)
def test_a_door_opens_in_the_time_that_open_rmfs_limits_give(kind, width, seconds):
    sim = Simulation(0.05)
    door, changes = sim.site.add_door("door", at(0, 0, 0), kind, width=width), events_of(sim, "door_changed")
    assert door.state == DoorState.CLOSED
    door.open()
    assert wait(sim, lambda: door.state == DoorState.OPEN) == pytest.approx(seconds, abs=0.08)
    assert ([event.names for event in changes], changes[-1].tick) == ([("door",)] * 2, sim.tick)


@pytest.mark.usefixtures("no_installed_models")
def test_the_real_doors_open_in_the_contracts_times(shared):
    sim, _ = load_shared(shared, "hotel", timestep=0.05)
    door, lift = sim.site.doors["L1_door1"], sim.site.lifts["Lift2"]
    door.open()
    assert wait(sim, lambda: door.state == DoorState.OPEN) == pytest.approx(6.1, abs=0.08)
    lift.request("L1")
    assert wait(sim, lambda: lift.state.doors == DoorState.OPEN) == pytest.approx(5.8, abs=0.08)


def test_repeats_neither_restart_the_motion_nor_cause_events():
    (sim, door), (twin, once) = doorway(), doorway()
    changes = events_of(sim, "door_changed")
    once.open()
    for _ in range(80):
        door.open()
        sim.step()
        twin.step()
        assert sim.state_hash() == twin.state_hash()
    assert (len(changes), leaf(door)) == (2, 1.2)


def test_the_latest_command_wins_on_the_way_within_the_limits():
    sim = Simulation(0.05)
    door = sim.site.add_door("door", at(0, 0, 0), width=2)
    door.open()
    sim.step(100)
    start = leaf(door)
    door.close()
    track = np.array([leaf(door) for _ in range(200) if sim.step() is None])
    # From 0.2 m/s, at no more than 0.2 m/s².
    assert track.max() - start == pytest.approx(0.1, abs=1e-3)
    assert np.abs(np.diff(track, 2)).max() / 0.05**2 <= 0.2 + 1e-9
    assert (track.min(), door.state) == (0, DoorState.CLOSED)


@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize("response", ["stop", "report"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_slotcar_waits_clear_of_a_closed_door_and_goes_on_once_it_is_open(kind, response, side):
    sim, door = doorway(kind, side=side, collision_response=response, blocked_timeout=1.0)
    car = slotcar(sim)
    send(car, (6, 0))
    sim.step(200)
    # Its nose is 0.3 m ahead of its origin, and a corner of that is 0.4 m beside a hinge. A leaf is 3 cm thick.
    radius = {"swing": 1.2, "double_swing": 0.6}.get(kind) if side == 1 else None
    clear = math.sqrt(radius**2 - 0.4**2) if radius else 0.015
    assert car.body.pose.position[0] == pytest.approx(3 - clear - 0.05 - 0.3, abs=0.015)
    assert (car.mode, car.body.blocked_by, len(car.path)) == (SlotcarMode.WAITING, "door", 1)
    door.open()
    wait(sim, lambda: car.mode == SlotcarMode.MOVING)
    assert door.state == DoorState.OPEN
    wait(sim, lambda: car.finished)
    assert sim.collision_count == 0


def test_a_slotcar_that_backs_up_keeps_its_longer_end_out_of_the_door(backend):
    sim, _ = doorway(backend=backend)
    car = slotcar(sim, pose=at(0, 0, 0, math.pi))
    send(car, (6, 0))
    wait(sim, lambda: car.mode == SlotcarMode.WAITING and car.body.velocity == (0, 0, 0))
    assert car.body.pose.position[0] == pytest.approx(3 - 0.015 - 0.05 - 0.4, abs=1e-3)


@pytest.mark.parametrize("goal", [(2.9, 0), (3, 0)])
def test_a_waypoint_that_would_put_its_nose_through_the_door_is_waited_for_too(goal):
    sim, _ = doorway()
    car = slotcar(sim)
    send(car, goal)
    sim.step(200)
    assert (car.mode, sim.collision_count) == (SlotcarMode.WAITING, 0)


def test_a_closed_door_that_it_only_brushes_is_a_wall_like_any_other():
    sim, _ = doorway()
    car = slotcar(sim, pose=at(2.85, -3, 0, math.pi / 2))
    send(car, (2.85, 0), (2.85, 3))
    wait(sim, lambda: car.finished)
    assert sim.collision_count == 1


def test_a_door_on_another_floor_stops_nobody():
    sim, _ = doorway()
    car = slotcar(sim, pose=at(0, 0, 3))
    send(car, (6, 0))
    assert wait(sim, lambda: car.finished) == pytest.approx(7, abs=0.11)


def test_a_leg_that_is_replaced_at_speed_is_checked_from_where_the_robot_comes_to_rest():
    sim, _ = doorway()
    car = slotcar(sim, pose=at(2, -3, 0, math.pi / 2))
    send(car, (2, 5))
    wait(sim, lambda: car.body.pose.position[1] > -1)
    # From here the way passes beside the door, and from a quarter of a metre on, through it.
    send(car, (6, 0))
    sim.step(300)
    assert (car.body.blocked_by, sim.collision_count) == ("door", 0)


@pytest.mark.parametrize("response", ["stop", "report"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_door_does_not_close_on_a_robot(kind, response):
    sim, door = doorway(kind, collision_response=response)
    opened(sim, door)
    car = slotcar(sim, pose=at(3, 0, 0))
    door.close()
    sim.step(100)
    assert door.state == DoorState.OPEN
    send(car, (6, 0))
    wait(sim, lambda: door.state == DoorState.CLOSED and car.finished)
    assert sim.collision_count == 0


@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize("kind", KINDS)
def test_whenever_a_door_is_told_to_close_a_robot_either_gets_through_or_waits_untouched(kind, side):
    outcomes = set()
    for steps in range(0, 90, 9):
        sim, door = doorway(kind, side=side)
        opened(sim, door)
        car = slotcar(sim)
        send(car, (6, 0))
        sim.step(steps)
        door.close()
        sim.step(160)
        assert (door.state, sim.collision_count) == (DoorState.CLOSED, 0), steps
        outcomes.add(car.mode)
    assert outcomes == {SlotcarMode.WAITING, SlotcarMode.IDLE}


def test_a_closing_door_opens_again_for_what_enters_it():
    sim, door = doorway()
    opened(sim, door)
    door.close()
    wait(sim, lambda: leaf(door) < 0.8)
    reached = leaf(door)
    sim.add_object("box", at(3, -0.4), size=0.2, collision_mode="3d")
    assert min(leaf(door) for _ in range(60) if sim.step() is None) >= reached
    assert door.state == DoorState.OPEN


def test_an_opening_door_waits_for_a_plain_robot_but_never_locks_with_a_slotcar(backend):
    sim, door = doorway("swing", backend)
    agent = robot(sim, "plain", at(2.3, 0))
    door.open()
    sim.step(20 if backend == "numpy" else 80)
    assert (door.state, sim.collision_count) == (DoorState.MOVING, 0)
    agent.remove()
    slotcar(sim, pose=at(2.1, 0.3, 0))
    wait(sim, lambda: door.state == DoorState.OPEN)
    assert sim.collision_count == 1


def test_an_action_waits_at_a_closed_door_as_at_any_obstacle():
    sim, door = doorway()
    agent = robot(sim, "plain", at(0, 0))
    move = go(agent, at(6, 0))
    sim.step(100)
    assert agent.blocked_by == "door"
    door.open()
    run(sim, move)
    assert (move.status.name, sim.collision_count) == ("SUCCEEDED", 0)


def test_a_jammed_door_stands_and_afterwards_follows_the_last_command():
    sim, door = doorway()
    door.open()
    sim.step(15)
    door.jammed, where = True, leaf(door)
    door.close()
    door.open()
    sim.step(100)
    assert (leaf(door), door.state) == (where, DoorState.MOVING)
    door.jammed = False
    wait(sim, lambda: door.state == DoorState.OPEN)


def test_its_joints_can_still_be_moved_directly_until_the_next_command():
    sim, door = doorway()
    car, changes = slotcar(sim), events_of(sim, "door_changed")
    send(car, (6, 0))
    sim.step(100)
    door.body.set_joint_targets({"right_joint": 1.2})
    assert wait(sim, lambda: door.state == DoorState.OPEN) == pytest.approx(1.2)
    wait(sim, lambda: car.finished)
    assert (leaf(door), len(changes)) == (1.2, 2)
    door.close()
    wait(sim, lambda: door.state == DoorState.CLOSED)


@pytest.mark.parametrize("change", ["remove", "move", "disable"])
def test_a_waiting_slotcar_goes_on_when_the_door_is_out_of_its_way(change):
    sim, door = doorway()
    car = slotcar(sim)
    send(car, (6, 0))
    sim.step(100)
    if change == "remove":
        door.body.remove()
        with pytest.raises(RemovedObjectError):
            door.open()
    elif change == "move":
        door.body.set_pose(at(3, 5, 0))
    else:
        door.body.collision_mode = "disabled"
    wait(sim, lambda: car.finished)


def test_a_door_that_is_added_across_a_leg_stops_the_robot():
    sim = Simulation(0.05)
    car = slotcar(sim)
    send(car, (6, 0))
    sim.step(20)
    sim.site.add_door("late", at(3, 0, 0, math.pi / 2))
    sim.step(200)
    assert car.body.blocked_by == "late"


def test_a_bad_door_is_refused():
    sim, _ = doorway()
    before = sim.state_hash()
    with pytest.raises(DuplicateNameError):
        sim.site.add_door("door", at(9, 9, 0))
    for options in ({"kind": "revolving"}, {"width": 0}, {"max_speed": math.nan}, {"pose": (1, 2, 3)}):
        with pytest.raises(InvalidValueError, match=next(iter(options))):
            sim.site.add_door("other", **{"pose": at(9, 9, 0), **options})
    assert sim.state_hash() == before
