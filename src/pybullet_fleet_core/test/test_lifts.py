"""Lifts. Times come from the trapezoid: at 2 m/s and 1 m/s², 8 m take 6 s and 16 m take 10 s."""

import math

import pytest
from scenes import at, events_of, go, robot, send, slotcar, wait

from pybullet_fleet_core import ErrorCode, Simulation
from pybullet_fleet_core.errors import DuplicateNameError, InvalidValueError, UnknownNameError, UnsupportedError
from pybullet_fleet_core.site import DoorState, LiftMotion, SlotcarMode

FLOORS = {"L1": 0.0, "L2": 8.0, "L3": 16.0}
CLOSED, MOVING, OPEN = DoorState
STOPPED, UP, DOWN = LiftMotion


def tower(door_width=1.7, timestep=0.1, **settings):
    """A lift at (5, 0) whose doors face the origin."""
    sim = Simulation(timestep, **settings)
    return sim, sim.site.add_lift("lift", at(5, 0, 0, -math.pi / 2), FLOORS, door_width=door_width)


def call(sim, lift, floor, session="robot"):
    assert lift.request(floor, session)
    return wait(sim, lambda: (lift.state.floor, lift.state.doors) == (floor, OPEN))


def height(item):
    return item.pose.position[2]


def test_it_reports_each_phase_of_a_trip_once():
    sim, lift = tower(timestep=0.05)
    call(sim, lift, "L1")
    states, start = [], sim.time
    sim.on_event("lift_changed", lambda event: states.append((sim.time - start, lift.state[:4])))
    call(sim, lift, "L3")
    times, reports = zip(*states, strict=True)
    assert reports == (
        ("L1", "L3", OPEN, UP),
        ("L1", "L3", MOVING, UP),
        ("L1", "L3", CLOSED, UP),
        ("L2", "L3", CLOSED, UP),
        ("L3", "L3", CLOSED, UP),
        ("L3", "L3", CLOSED, STOPPED),
        ("L3", "L3", MOVING, STOPPED),
        ("L3", "L3", OPEN, STOPPED),
    )
    assert times == pytest.approx([0, 0.05, 5.8, 8.8, 12.8, 15.8, 15.85, 21.6], abs=0.21)


def test_requests_are_dropped_while_one_is_served_and_repeats_change_nothing():
    sim, lift = tower()
    changes = events_of(sim, "lift_changed")
    assert not lift.request("L1", "anybody", kind="end_session", doors_open=False)
    assert lift.request("L2", "a")
    assert (lift.state.session, lift.state.motion, len(changes)) == ("a", UP, 1)
    assert not lift.request("L3", "b")
    wait(sim, lambda: lift.state.doors == OPEN)
    sim.step(5)
    before, count = sim.state_hash(), len(changes)
    assert not lift.request("L2", "a", doors_open=False)
    assert (sim.state_hash(), len(changes)) == (before, count)
    assert lift.request("L2", "a", kind="human")
    sim.step()
    assert lift.request("L2", "a", kind="end_session", doors_open=False)
    wait(sim, lambda: lift.state == ("L2", "L2", CLOSED, STOPPED, "", False))
    assert lift.request("L1", "b")
    assert lift.state.motion == DOWN


def test_it_carries_robots_their_cargo_and_loose_items_and_nothing_else(backend):
    sim, lift = tower(timestep=0.1 if backend == "native" else 0.5, backend=backend)
    car, plain = slotcar(sim, pose=at(5, 0, 0)), robot(sim, "plain", at(5, 0.8, 0.05))
    crate = sim.add_object("box", at(5.8, -0.8, 0.15), size=0.3, collision_mode="3d")
    parcel = sim.add_object("box", at(0, 5, 1), size=0.1, collision_mode="3d")
    waiting = robot(sim, "waiting", at(3, 0, 0.05))
    assert sim.site.add_dispenser("dispenser", at(0, 5, 1)).request("a", [car.body])
    riders, levels = (car.body, plain, crate, parcel), []
    heights = [height(item) for item in riders]
    sim.on_step(lambda sim: levels.append(car.level))
    lift.request("L3")
    while lift.state.motion != STOPPED:
        sim.step()
        assert [height(item) - lift.elevation for item in riders] == pytest.approx(heights, abs=1e-9)
        assert car.mode == SlotcarMode.IDLE
    assert (height(car.body), height(waiting), sim.collision_count) == (16, 0.05, 0)
    assert [item.carrier for item in riders] == [None, None, None, car.body]
    assert (levels[0], levels[-1], None in levels) == ("L1", "L3", False)


@pytest.mark.parametrize("door_width", [1.7, None])
@pytest.mark.parametrize("response", ["stop", "report"])
def test_nobody_leaves_a_moving_lift(response, door_width):
    sim, lift = tower(door_width, collision_response=response)
    car = slotcar(sim, pose=at(5, 0, 0))
    driven, sent = (robot(sim, name, at(5, y, 0.05), ground=True) for name, y in (("a", 1), ("b", -1)))
    riders = sim.group([car.body, driven, sent])
    lift.request("L3")
    wait(sim, lambda: lift.elevation > 0.1)
    inside = riders.positions[:, :2]
    send(car, (0, 0))
    driven.set_velocity((-1, 0, 0), timeout=5)
    move = go(sent, at(0, -1, lift.elevation))
    while lift.state.motion != STOPPED:
        sim.step()
        assert (riders.positions[:, :2] == inside).all()
        assert (car.mode, car.body.blocked_by) == (SlotcarMode.WAITING, "lift")
    assert move.error_code == ErrorCode.UNREACHABLE
    wait(sim, lambda: car.body.velocity != (0, 0, 0) and car.body.pose.position[0] < 4)
    assert lift.state.doors == OPEN
    wait(sim, lambda: car.finished)
    assert (car.body.pose.position, car.level, sim.collision_count) == ((0, 0, 16), "L3", 0)


@pytest.mark.parametrize("doors", ["closed", "forced open", "none"])
def test_an_empty_shaft_stops_a_slotcar_until_the_cabin_has_come(doors):
    sim, lift = tower(None if doors == "none" else 1.7)
    if doors == "forced open":
        sim["lift_L2_door"].set_joint_positions({"left_joint": -0.85, "right_joint": 0.85})
    car = slotcar(sim, pose=at(0, 0, 8))
    send(car, (5, 0))
    sim.step(100)
    # The cabin begins at x = 3.65, and the nose is 0.3 m ahead of the origin.
    assert 3.2 < car.body.pose.position[0] < 3.35
    assert (car.mode, car.body.blocked_by) == (SlotcarMode.WAITING, "lift_L2_door" if doors == "closed" else "lift")
    call(sim, lift, "L3")
    assert car.mode == SlotcarMode.WAITING
    call(sim, lift, "L2")
    wait(sim, lambda: car.finished)
    assert sim.collision_count == 0


@pytest.mark.parametrize("door_width", [1.7, None])
def test_whenever_it_is_called_away_a_boarding_robot_either_rides_or_stays(door_width):
    outcomes = set()
    for steps in range(5, 65, 8):
        sim, lift = tower(door_width, timestep=0.1)
        call(sim, lift, "L1")
        car = slotcar(sim)
        send(car, (5, 0))
        sim.step(steps)
        call(sim, lift, "L2")
        sim.step(40)
        outcomes.add((car.level, car.mode))
        assert sim.collision_count == 0, steps
    assert outcomes == {("L1", SlotcarMode.WAITING), ("L2", SlotcarMode.IDLE)}


def test_it_does_not_leave_while_a_robot_stands_in_its_doors_or_one_is_jammed():
    sim, lift = tower()
    call(sim, lift, "L1")
    agent, door = robot(sim, "in the way", at(3.65, 0, 0.05)), lift.doors["lift_L1_door"]
    lift.request("L2")
    sim.step(150)
    assert (lift.elevation, lift.state.doors) == (0, OPEN)
    door.jammed = True
    agent.remove()
    sim.step(150)
    assert (lift.elevation, lift.state.doors) == (0, MOVING)
    door.jammed = False
    wait(sim, lambda: lift.elevation == 8)
    with pytest.raises(UnsupportedError, match="worked by its lift"):
        door.open()


def test_a_robot_that_is_left_in_the_doors_can_get_a_new_session():
    sim, lift = tower()
    call(sim, lift, "L1")
    slotcar(sim, pose=at(3.65, 0, 0))
    assert lift.request("L1", kind="end_session", doors_open=False)
    sim.step(100)
    assert lift.request("L1", "again")
    sim.step()
    assert lift.state == ("L1", "L1", OPEN, STOPPED, "again", False)


def test_an_offline_lift_brakes_holds_its_riders_drops_requests_and_later_goes_on():
    sim, lift = tower()
    car = slotcar(sim, pose=at(5, 0, 0))
    lift.request("L3", "a")
    wait(sim, lambda: lift.elevation > 3)
    lift.offline, start = True, lift.elevation
    send(car, (0, 0))
    sim.step(100)
    assert lift.elevation - start == pytest.approx(2**2 / (2 * 1.2))
    assert (lift.state.motion, lift.state.offline, car.body.carrier) == (STOPPED, True, lift.body)
    assert not lift.request("L1", "b")
    lift.offline = False
    wait(sim, lambda: car.finished)
    assert (car.level, lift.state.session) == ("L3", "a")


def test_a_robot_that_is_teleported_out_of_a_moving_lift_or_loses_it_is_free():
    sim, lift = tower()
    first, second = slotcar(sim, "a", at(5, 0.6, 0)), slotcar(sim, "b", at(5, -0.6, 0))
    lift.request("L3")
    wait(sim, lambda: lift.elevation > 3)
    first.body.set_pose(at(0, 5, 0))
    sim.step(5)
    lift.body.remove()
    for car in (first, second):
        send(car, (9, car.body.pose.position[1]))
    wait(sim, lambda: first.finished and second.finished)
    assert (height(first.body), sim.site.lifts) == (0, {})


def test_its_cabin_can_still_be_moved_directly_until_the_next_request():
    sim, lift = tower()
    call(sim, lift, "L1")
    changes = events_of(sim, "lift_changed")
    lift.body.set_joint_positions({"cabin_joint": 16})
    sim.step(20)
    assert (lift.elevation, lift.state.floor, len(changes)) == (16, "L3", 1)
    call(sim, lift, "L1")
    assert lift.elevation == 0


def test_a_bad_lift_or_request_is_refused():
    sim, lift = tower()
    sim.add_object("box", name="other_L3_door")
    before = sim.state_hash()
    with pytest.raises(UnknownNameError, match="L1, L2, L3"):
        lift.request("L9")
    with pytest.raises(InvalidValueError, match="kind"):
        lift.request("L2", kind="fire")
    with pytest.raises(DuplicateNameError, match="other_L3_door"):
        sim.site.add_lift("other", at(9, 9), FLOORS | {"roof": 20})
    for options in ({"floors": {}}, {"floors": {"L1": math.inf}}, {"door_width": 3}, {"size": (1, 1)}):
        with pytest.raises(InvalidValueError, match=next(iter(options))):
            sim.site.add_lift("third", at(9, 9), **{"floors": FLOORS, **options})
    assert sim.state_hash() == before
