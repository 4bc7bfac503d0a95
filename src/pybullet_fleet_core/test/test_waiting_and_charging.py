"""The actions in which a robot stands, and what the built-in lifter's battery is good for."""

import math

import pytest
from handling_scenes import assert_continues_from_every_tick, at, do, failure, finish

from pybullet_fleet_core import ActionStatus, ChargeAction, DropAction, MoveAction, PickAction, Simulation, WaitAction
from pybullet_fleet_core.errors import InvalidValueError, UnsupportedError

# 30 Ah at 60 A.
FULL_CHARGE = 1800


def at_a_charger(charge, **options):
    sim = Simulation(**options)
    sim.site.add_charger("dock", (0, 0, 0))
    (robot,) = sim.spawn("rack_lifter", [at(0)])
    robot.charge = charge
    return sim, robot


@pytest.mark.parametrize(("seconds", "steps"), [(0.01, 1), (0.3, 3), (0.31, 4), (1.1, 11)])
def test_a_wait_lasts_its_time_rounded_up_to_steps(seconds, steps, backend):
    sim, robot = at_a_charger(1, backend=backend)
    assert do(sim, robot, WaitAction(seconds)) == steps


def test_a_wait_of_no_time_does_not_delay_the_next_action():
    sim, robot = at_a_charger(1)
    assert do(sim, robot, WaitAction(0), WaitAction(0), WaitAction(0.5)) == 5


def test_a_canceled_wait_does_not_end_the_next_action_when_its_time_is_up():
    sim, robot = at_a_charger(1)
    first, second = robot.add_action(WaitAction(1)), robot.add_action(WaitAction(2))
    sim.step(5)
    first.cancel()
    assert (finish(sim, second), first.status) == (20, ActionStatus.CANCELED)


def test_charging_lasts_as_long_as_the_current_needs(backend):
    sim, robot = at_a_charger(0.2, backend=backend, timestep=10)
    assert do(sim, robot, ChargeAction(0.7)) * 10 == 0.5 * FULL_CHARGE
    assert robot.charge == pytest.approx(0.7)
    assert do(sim, robot, ChargeAction(0.5), ChargeAction()) * 10 == 0.3 * FULL_CHARGE


def test_an_empty_battery_can_be_charged():
    sim, robot = at_a_charger(0)
    do(sim, robot, ChargeAction(0.01), MoveAction([at(1)]))


def test_charging_fails_away_from_a_charger_and_when_the_robot_is_taken_from_it():
    sim, robot = at_a_charger(0.5)
    action = robot.add_action(ChargeAction())
    sim.step(5)
    robot.set_pose(at(0.31))
    assert action.error_code.name == failure(sim, robot, ChargeAction()) == "OUT_OF_REACH"


def test_a_robot_that_is_braking_charges_where_it_comes_to_rest():
    sim, robot = at_a_charger(0.5)
    robot.set_pose(at(-1))
    robot.set_velocity((1, 0, 0), timeout=None)
    sim.step(10)
    do(sim, robot, ChargeAction(0.501))


@pytest.mark.parametrize(("charge", "seconds"), [(0.6, 0), (0.1, 0.5 * FULL_CHARGE)])
def test_charging_follows_a_charge_that_is_set_meanwhile(charge, seconds):
    sim, robot = at_a_charger(0.5, timestep=10)
    action = robot.add_action(ChargeAction(0.6))
    sim.step()
    robot.charge = charge
    assert finish(sim, action) * 10 == seconds


def test_a_snapshot_at_any_tick_of_waiting_and_charging_continues_exactly(backend):
    sim, robot = at_a_charger(0.99, backend=backend, timestep=2)
    actions = [robot.add_action(action) for action in (WaitAction(5), ChargeAction())]
    assert_continues_from_every_tick(sim, 10)
    assert {action.status for action in actions} == {ActionStatus.SUCCEEDED}


def test_bad_waits_and_charges_are_refused():
    for action in (lambda: WaitAction(-1), lambda: WaitAction(math.inf), lambda: ChargeAction(80)):
        with pytest.raises(InvalidValueError):
            action()
    with pytest.raises(UnsupportedError, match="battery"):
        Simulation().spawn("cube", [at(0)])[0].add_action(ChargeAction())


def hours_of_work(mass=None):
    """A lifter takes a rack 10 m and round a corner, waits, brings it back, and drives a round without it."""
    sim = Simulation()
    (robot,), (rack,) = sim.spawn("rack_lifter", [at(0)]), sim.add_objects("rack", [at(0)])
    rack.mass = rack.mass if mass is None else mass
    out, back = [at(6), at(6, 4)], [at(6), at(0)]
    do(
        sim,
        robot,
        PickAction(rack),
        MoveAction(out),
        WaitAction(8),
        MoveAction(back),
        DropAction(),
        MoveAction(out + back),
    )
    return sim.time / 3600 / (1 - robot.charge)


def test_the_lifter_works_for_four_to_six_hours_and_less_with_heavier_racks():
    assert hours_of_work(600) < 4 < hours_of_work() < 6
