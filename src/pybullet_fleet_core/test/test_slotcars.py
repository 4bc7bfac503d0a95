"""Robots under Open-RMF's path requests. Right values come from the contract's rules and from mechanics."""

import math

import numpy as np
import pytest
from scenes import at, events_of, go, peaks, record, robot, run, send, slotcar, wait

from pybullet_fleet_core import ErrorCode, FleetError, Simulation
from pybullet_fleet_core.errors import InvalidValueError, RemovedObjectError, UnknownNameError, UnsupportedError
from pybullet_fleet_core.site import SlotcarMode as Mode
from pybullet_fleet_core.site import Waypoint

HOUR = 3600


@pytest.fixture
def sim():
    return Simulation(0.05)


def looks_done(car):
    """The fleet manager's rule."""
    return not car.path and car.mode in (Mode.IDLE, Mode.CHARGING)


def x_of(car):
    return car.body.pose.position[0]


def test_it_rests_at_every_waypoint_and_then_turns_to_the_last_yaw(backend):
    sim = Simulation(0.05, backend=backend)
    car, finished = slotcar(sim), events_of(sim, "path_finished")
    path = [Waypoint(2, 0, 3, index=1, level="elsewhere", time_ns=10**15), Waypoint(4, 0, 1.5, index=2)]
    send(car, *path)
    assert car.path == path
    # Each 2 m takes 3 s at 1 m/s and 1 m/s², and 1.5 rad takes 2 s at 1 rad/s and 2 rad/s².
    assert wait(sim, lambda: car.path == path[1:]) == pytest.approx(3, abs=0.051)
    assert (x_of(car), car.body.velocity, car.body.pose.yaw) == (2, (0, 0, 0), 0)
    assert wait(sim, lambda: not car.path) == pytest.approx(3, abs=0.051)
    assert wait(sim, lambda: looks_done(car)) == pytest.approx(2, abs=0.051)
    assert (car.body.pose.yaw, car.finished) == (pytest.approx(1.5), True)
    assert [(event.names, event.tick) for event in finished] == [(("car",), sim.tick)]


@pytest.mark.parametrize("seed", range(5))
def test_it_never_looks_finished_before_it_is(sim, seed):
    random, car = np.random.default_rng(seed), slotcar(sim)
    sim.site.add_charger("dock", (0, 0, 0))
    for _ in range(30):
        x, y, _ = car.body.pose.position
        # Turns on the spot, legs, and the way back to the charger; some cut short by the next request.
        goal = [(x + 0.01, y), random.uniform(-2, 2, 2), (0, 0)][random.integers(3)]
        yaw = random.uniform(-3, 3)
        send(car, (*goal, yaw))
        for _ in range([400, random.integers(40)][random.integers(2)]):
            if looks_done(car):
                assert math.dist(car.body.pose.position[:2], goal) <= 0.02
                assert (car.body.pose.yaw, car.body.velocity) == (pytest.approx(yaw), (0, 0, 0))
                break
            sim.step()


def test_a_turn_on_the_spot_does_not_chase_a_centimetre(sim):
    car = slotcar(sim)
    send(car, (0, 0.015, -1))
    track = record(sim, 60, car.body)
    assert (track[:, 3].max(), np.ptp(track[:, :2]), track[-1, 3]) == (0, 0, pytest.approx(-1))


@pytest.mark.parametrize(("reversible", "turned"), [(True, 0), (False, math.pi)])
def test_it_backs_up_to_what_is_behind_it_only_if_it_is_reversible(sim, reversible, turned):
    car = slotcar(sim, reversible=reversible)
    send(car, (-2, 0))
    wait(sim, lambda: not car.path)
    assert abs(car.body.pose.yaw) == pytest.approx(turned)


@pytest.mark.parametrize(
    ("limit", "obey", "top"), [(0.3, True, 0.3), (0.3, False, 1), (0, True, 1), (math.inf, True, 1)]
)
def test_a_speed_limit_caps_the_leg_into_its_waypoint_alone(sim, limit, obey, top):
    car = slotcar(sim)
    send(car, Waypoint(3, 0, speed_limit=limit, obey_speed_limit=obey), Waypoint(6, 0, speed_limit=5))
    track = record(sim, 400, car.body)
    assert [peaks(track[leg], 0.05)[0] for leg in (track[:, 0] <= 3, track[:, 0] >= 3)] == pytest.approx([top, 1])


def test_repeats_and_empty_paths_change_nothing(sim):
    car = slotcar(sim)
    assert not car.request_path("", [Waypoint(0, 0), Waypoint(1, 0)])
    send(car, (5, 0))
    sim.step(40)
    before = sim.state_hash()
    assert not car.request_path("1", [Waypoint(1.5, 0), Waypoint(1.5, 0)])
    assert not car.request_path("2", [])
    assert sim.state_hash() == before


def test_a_new_goal_straight_ahead_costs_no_speed_and_one_behind_is_braked_for_hard(sim):
    car = slotcar(sim)
    send(car, (5, 0))
    sim.step(40)
    send(car, (9, 0))
    sim.step(20)
    assert (x_of(car), car.body.velocity[0]) == pytest.approx((2.5, 1))
    send(car, (2.5, 0))
    # From 1 m/s at 2 m/s².
    assert record(sim, 80, car.body)[:, 0].max() == pytest.approx(2.75)
    assert (x_of(car), car.finished) == (pytest.approx(2.5), True)


def test_a_start_that_is_too_far_off_stops_it_until_a_good_request(sim):
    car = slotcar(sim)
    send(car, (5, 0), (5, 5))
    sim.step(40)
    assert car.request_path("7", [Waypoint(x_of(car), 1.01), Waypoint(0, 0)])
    sim.step(200)
    assert (car.task_id, car.mode, car.path, car.finished) == ("7", Mode.ADAPTER_ERROR, [Waypoint(5, 5)], False)
    assert x_of(car) == pytest.approx(1.75)
    assert car.request_path("8", [Waypoint(x_of(car), 0.99), Waypoint(3, 0)])
    wait(sim, lambda: looks_done(car))
    assert x_of(car) == 3


def test_a_pause_brakes_hard_outlasts_new_paths_and_still_lets_it_turn(backend):
    sim = Simulation(0.05, backend=backend)
    car = slotcar(sim)
    car.pause(request_id=4)
    assert (car.mode, car.mode_request_id) == (Mode.IDLE, 4)
    car.resume()
    send(car, (9, 0))
    sim.step(40)
    car.pause(request_id=2**64 - 1)
    sim.step(20)
    assert (x_of(car), car.mode, car.mode_request_id) == (pytest.approx(1.75), Mode.PAUSED, 2**64 - 1)
    send(car, (2.75, 1))
    sim.step(40)
    assert (x_of(car), car.body.pose.yaw, car.mode) == (pytest.approx(1.75), pytest.approx(math.pi / 4), Mode.PAUSED)
    car.resume()
    wait(sim, lambda: looks_done(car))


def test_a_checkpoint_holds_it_with_that_waypoint_still_in_the_path(sim):
    car, path = slotcar(sim), [Waypoint(x, 0, index=2 * x) for x in (1, 2, 3)]
    car.pause(at_checkpoint=3)
    send(car, *path)
    sim.step(20)
    assert car.mode == Mode.MOVING
    sim.step(400)
    assert (x_of(car), car.mode, car.path) == (2, Mode.PAUSED, path[1:])
    car.pause(at_checkpoint=6)
    sim.step(400)
    assert (x_of(car), car.mode, car.path) == (3, Mode.PAUSED, path[2:])
    car.resume()
    wait(sim, lambda: looks_done(car))


def test_docking_shows_in_place_of_idle_and_moving_but_not_of_charging(sim):
    car = slotcar(sim)
    sim.site.add_charger("dock", (2, 0, 0))
    car.docking = True
    send(car, (2, 0))
    modes = [car.mode for _ in range(80) if sim.step() is None]
    assert list(dict.fromkeys(modes)) == [Mode.DOCKING, Mode.CHARGING]


@pytest.mark.parametrize("response", ["stop", "report"])
def test_it_waits_for_ever_for_what_is_in_its_stop_zone_and_goes_on_by_itself(backend, response):
    sim = Simulation(0.1, backend=backend, collision_response=response, blocked_timeout=1.0)
    car = slotcar(sim)
    crate = sim.add_object("box", at(5, 0.6, 0), size=0.1, name="crate", collision_mode="3d")
    send(car, (9, 0))
    sim.step(80)
    # The zone, 1 m ahead and of radius 1 m, meets the crate at x = 3.2. A step later at most, it brakes for 0.25 m.
    assert 3.45 <= x_of(car) <= 3.55 + 1e-9
    assert (car.mode, car.body.blocked_by, car.path) == (Mode.WAITING, "crate", [Waypoint(9, 0)])
    crate.set_pose(at(5, 1.01, 0))
    sim.step()
    assert car.mode == Mode.MOVING
    wait(sim, lambda: looks_done(car))


@pytest.mark.parametrize(
    "options",
    [
        {"name": "aDispensableBox"},
        {"collision_mode": "static"},
        {"collision_mode": "disabled"},
        {"pose": at(3, 0, 1.01)},
    ],
)
def test_what_the_stop_zone_overlooks_does_not_stop_it(sim, options):
    car = slotcar(sim)
    sim.add_object("box", **{"pose": at(3, 0, 0), "size": 0.3, "collision_mode": "3d", **options})
    send(car, (6, 0))
    assert wait(sim, lambda: car.finished) == pytest.approx(7, abs=0.11)


def test_the_zone_stays_ahead_when_it_backs_up_but_it_does_not_drive_through_a_robot(backend):
    sim = Simulation(0.1, backend=backend)
    car, behind = slotcar(sim), robot(sim, "behind", at(-3, 0))
    send(car, (-6, 0))
    sim.step(60)
    # The cube's half, its own tail, and the standoff with room to turn round.
    assert x_of(car) == pytest.approx(-3 + 0.05 + 0.4 + 0.05 + (math.hypot(0.4, 0.2) - 0.2), abs=1e-3)
    assert (car.mode, car.body.blocked_by, sim.collision_count) == (Mode.WAITING, "behind", 0)
    behind.set_pose(at(-1.5, 0))
    sim.step(5)
    assert (car.mode, car.body.velocity) == (Mode.WAITING, (0, 0, 0))


def test_scenery_is_reported_and_does_not_stop_it_as_it_stops_an_action(backend):
    sim = Simulation(0.1, backend=backend, blocked_timeout=1.0)
    car, began = slotcar(sim), events_of(sim, "collision_began")
    sim.add_object("box", at(2, 0, 1), size=(0.1, 9, 2), name="wall")
    send(car, (4, 0))
    assert wait(sim, lambda: car.finished) == pytest.approx(5, abs=0.21)
    back = go(car.body, at(0, 0, 0))
    run(sim, back)
    assert (back.error_code, [event.names for event in began]) == (ErrorCode.BLOCKED, [("car", "wall")])


@pytest.mark.parametrize("command", ["move", "velocity", "stop"])
def test_another_command_takes_it_over_and_then_the_path_goes_on(sim, command):
    car = slotcar(sim)
    send(car, (6, 0, 1))
    sim.step(40)
    if command == "move":
        move = go(car.body, at(2, 2, 0))
        wait(sim, lambda: move.done or looks_done(car))
        assert (move.status.name, car.mode) == ("SUCCEEDED", Mode.WAITING)
    elif command == "velocity":
        car.body.set_velocity((-1, 0, 0), timeout=4)
        wait(sim, lambda: x_of(car) < 0)
    else:
        car.body.stop()
        sim.step(200)
        assert (x_of(car), car.mode, len(car.path)) == (pytest.approx(2), Mode.WAITING, 1)
        car.resume()
    wait(sim, lambda: looks_done(car))
    assert (*car.body.pose.position[:2], car.body.pose.yaw) == pytest.approx((6, 0, 1))


@pytest.mark.parametrize("how", ["move", "teleport"])
def test_taken_away_during_its_final_turn_it_comes_back_before_it_finishes(sim, how):
    car = slotcar(sim)
    send(car, (2, 0, 3))
    wait(sim, lambda: not car.path)
    sim.step(5)
    go(car.body, at(4, 1, 0)) if how == "move" else car.body.set_pose(at(4, 1, 0))
    wait(sim, lambda: looks_done(car))
    assert (*car.body.pose.position[:2], car.body.pose.yaw) == pytest.approx((2, 0, 3))


def test_a_path_request_preempts_actions_and_is_refused_under_a_controller(sim):
    car = slotcar(sim)
    move = go(car.body, at(5, 0, 0))
    sim.step(5)
    send(car, (1, 0))
    assert move.error_code == ErrorCode.PREEMPTED
    sim.add_controller("joystick", lambda *_: (0, 0, 0, 0), [car.body])
    with pytest.raises(UnsupportedError, match="joystick"):
        send(car, (2, 0))


def test_a_stalled_robot_waits_under_a_path_request_and_times_out_under_an_action(backend):
    sim = Simulation(0.1, backend=backend, blocked_timeout=1.0)
    car, plain = slotcar(sim), robot(sim, "plain", at(0, 5))
    send(car, (4, 0))
    move = go(plain, at(9, 5))
    sim.step(20)
    car.body.stalled = plain.stalled = True
    sim.step(40)
    assert (x_of(car), car.mode, car.path) == (pytest.approx(1.75), Mode.WAITING, [Waypoint(4, 0)])
    assert (move.error_code, move.error_msg) == (ErrorCode.BLOCKED, "'plain' was stalled for 1 s.")
    car.body.stalled = False
    wait(sim, lambda: looks_done(car))


def test_the_level_is_the_last_one_that_it_was_on(sim):
    car = slotcar(sim)
    assert car.level is None
    for name, elevation in (("ground", 0), ("first", 3), ("L2", 3)):
        sim.site.add_level(name, elevation)
    levels = [car.level for z in (1.5, 2.89, 2.91, 9) if car.body.set_pose(at(0, 0, z)) is None]
    assert levels == ["ground", "ground", "L2", "L2"]


TINY = {"nominal_drive_speed": 0.5, "charging_current": 5, "friction_coefficient": 0.22, "nominal_power": 20}


def test_the_battery_drains_and_charges_at_the_contracts_rates(backend):
    sim = Simulation(100, backend=backend)
    idle, driving, charging = (slotcar(sim, name, at(0, y, 0), **TINY) for name, y in (("a", 0), ("b", 5), ("c", 10)))
    sim.site.add_charger("dock", (0.29, 10, 0))
    sim.site.add_charger("too far", (0.31, 0, 0))
    sim.site.add_charger("upstairs", (0, 0, 3))
    send(driving, (10**6, 5))
    sim.step()
    for car in (idle, driving, charging):
        car.body.charge = 0.5
    sim.step(HOUR // 100)
    rates = [100 * (car.body.charge - 0.5) for car in (idle, driving, charging)]
    assert rates == pytest.approx([-6.9, -14.4, 20.8], abs=0.05)
    assert (idle.mode, charging.mode) == (Mode.IDLE, Mode.CHARGING)
    sim.step(7 * HOUR // 100)
    assert [car.body.charge for car in (idle, driving, charging)] == [0, 0, 1]
    assert (driving.body.velocity[0], charging.mode) == (0.5, Mode.CHARGING)


def test_starting_and_stopping_each_cost_the_kinetic_energy(backend):
    sim = Simulation(0.1, backend=backend)
    car = slotcar(sim, nominal_power=0, friction_coefficient=0, mass=30, inertia=7)
    send(car, (2, 0, 1.5))
    wait(sim, lambda: car.finished)
    assert (1 - car.body.charge) * 12 * 24 * HOUR == pytest.approx(30 * 1**2 + 7 * 1**2)


def test_at_a_charger_a_robot_that_turns_neither_gains_nor_loses(sim):
    car = slotcar(sim)
    sim.site.add_charger("dock", (0, 0, 0))
    car.body.charge = 0.5
    send(car, (0, 0, 3))
    sim.step()
    before = car.body.charge
    sim.step(40)
    assert (car.body.charge, car.mode) == (before, Mode.MOVING)


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda car: car.request_path(5, [Waypoint(0, 0)]), InvalidValueError, "task_id"),
        (lambda car: car.request_path("a", [Waypoint(0, 0), (1, 0)]), InvalidValueError, r"path\[1\] must be a Way"),
        (lambda car: car.request_path("a", [Waypoint(0, math.nan)]), InvalidValueError, r"path\[0\]\.y"),
        (lambda car: car.request_path("a", [Waypoint(0, 0, index=-1)]), InvalidValueError, "index"),
        (lambda car: car.pause(at_checkpoint=1.5), InvalidValueError, "at_checkpoint"),
        (lambda car: car.resume(request_id=-1), InvalidValueError, "request_id"),
        (lambda car: setattr(car.body, "charge", 50), InvalidValueError, "from 0 to 1"),
        (lambda car: setattr(car.body, "stalled", "yes"), InvalidValueError, "stalled"),
        (lambda car: setattr(car, "docking", 7), InvalidValueError, "docking"),
    ],
)
def test_a_bad_command_is_named_and_changes_nothing(sim, call, error, cause):
    car, before = slotcar(sim), sim.state_hash()
    with pytest.raises(error, match=cause):
        call(car)
    assert sim.state_hash() == before


def test_bad_parameters_make_no_slotcar(sim):
    with pytest.raises(UnknownNameError, match="stop_radius"):
        slotcar(sim, stopradius=1)
    with pytest.raises(FleetError, match="nominal_capacity"):
        slotcar(sim, nominal_capacity=0)
    with pytest.raises(UnsupportedError, match="no battery"):
        robot(sim, "plain", at(0, 0)).charge = 0.5
    assert sim.site.slotcars == {}


def test_a_robot_in_the_place_of_a_removed_slotcar_inherits_nothing(sim):
    car = slotcar(sim)
    send(car, (5, 0))
    car.pause()
    car.body.remove()
    with pytest.raises(RemovedObjectError):
        car.resume()
    successor = slotcar(sim)
    sim.step(5)
    assert (successor.task_id, successor.mode, successor.path, x_of(successor)) == ("", Mode.IDLE, [], 0)
