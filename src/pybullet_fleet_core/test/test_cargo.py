"""Cargo on links, the protective stop for cargo, and what a load and an empty battery do to a robot."""

import numpy as np
import pytest
from scenes import ARM, CART, CRANE, DISC, at, events_of, go, pace_joints, robot, run, send, slotcar, stow, wait
from scipy.spatial.transform import Rotation

from pybullet_fleet_core import Simulation
from pybullet_fleet_core.errors import ErrorCode

JOULES = 12 * 24 * 3600
"""In a slotcar's battery."""


def box(sim, name, pose, size=0.2, mode="3d"):
    return sim.add_object("box", pose, size=size, name=name, collision_mode=mode)


def crane_with_crate(sim, **options):
    """The crate hangs at x = 1, between z = 0.4 and 0.6."""
    crane = robot(sim, "crane", at(0, 0, 0), CRANE, **options)
    return crane, stow(box(sim, "crate", at(1, 0, 0.5)), crane, "hook")


def seen_from(frame, pose):
    turn = Rotation.from_quat(frame.orientation).inv()
    offset = turn.apply(np.subtract(pose.position, frame.position))
    return np.append(offset, (turn * Rotation.from_quat(pose.orientation)).as_rotvec())


def test_paced_joints_arrive_together_but_keep_to_their_limits(backend):
    sim = Simulation(backend=backend)
    arm = robot(sim, "arm", at(0, 0), ARM)
    pace_joints(arm, {"shoulder": 0.4, "elbow": -1.0, "grip": 0.1}, 10)
    sim.step(5)
    assert list(arm.joint_positions.values()) == pytest.approx([0.2, -0.5, 0.05, -0.05])
    sim.step(5)
    assert list(arm.joint_positions.values()) == [0.4, -1.0, 0.1, -0.1]
    pace_joints(arm, {"shoulder": 1.4, "elbow": 0.0}, 4)
    sim.step(4)
    assert list(arm.joint_positions.values())[:2] == pytest.approx([0.6, 0.0])
    sim.step(16)
    assert arm.joint_positions["shoulder"] == 1.4


def test_time_stands_still_for_paced_joints_that_are_held(backend):
    sim = Simulation(backend=backend)
    crane, _ = crane_with_crate(sim)
    roof = box(sim, "roof", at(1, 0, 0.925), mode="static")
    pace_joints(crane, {"hoist": 0.5}, 10)
    sim.step(30)
    assert (crane.joint_positions["hoist"], crane.blocked_by, sim.collision_count) == (pytest.approx(0.2), "roof", 0)
    roof.remove()
    sim.step(3)
    assert crane.joint_positions["hoist"] == pytest.approx(0.35)


@pytest.mark.parametrize("response", ["stop", "report"])
@pytest.mark.parametrize(
    ("model", "link", "targets"),
    [(ARM, "thumb", {"shoulder": 1, "elbow": -2, "grip": 0.1}), (CRANE, "hook", {"hoist": 1, "luff": -1.2})],
    ids=["arm", "crane"],
)
def test_cargo_keeps_its_place_on_the_link_that_holds_it(backend, response, model, link, targets):
    sim = Simulation(backend=backend, collision_response=response)
    agent = robot(sim, "agent", at(1, 2, 0, 0.7), model, drive="differential")
    held = stow(box(sim, "held", at(2, 3, 0.6, 0.3)), agent, link)
    on_deck = stow(box(sim, "on deck", at(1, 2.1, 0.6), mode="disabled"), agent)

    def places():
        return seen_from(agent.link_poses[link], held.pose), seen_from(agent.pose, on_deck.pose)

    before = places()
    agent.set_joint_targets(targets)
    go(agent, at(3, 2, 0))
    for _ in range(40):
        sim.step()
        np.testing.assert_allclose(places(), before, atol=1e-9)
    assert targets.items() <= agent.joint_positions.items()
    assert agent.distance_driven > 1


@pytest.mark.parametrize(("angle", "hits"), [(0.5, [("crate", "wire")]), (1.3, [])])
def test_cargo_that_a_link_swings_is_swept(backend, angle, hits):
    sim = Simulation(1.0, backend, collision_response="report")
    crane, _ = crane_with_crate(sim)
    box(sim, "wire", at(0.9 * np.cos(angle), 0, 0.5 + 0.9 * np.sin(angle)), (0.01, 1, 0.01), "static")
    crane.set_joint_targets({"luff": -1.0})
    sim.step()
    assert sim.collisions == hits
    sim.step()
    assert sim.collisions == []


@pytest.mark.parametrize("mode", ["static", "3d"])
def test_a_robot_brakes_for_what_only_its_cargo_would_hit(backend, mode):
    sim = Simulation(backend=backend)
    (crane, crate), hard_stops = crane_with_crate(sim), events_of(sim, "hard_stop")
    box(sim, "beam", at(6, 0, 0.55), (0.2, 3, 0.1), mode)
    move = go(crane, at(9, 0, 0), blocked_timeout=0.5)
    run(sim, move)
    assert (move.error_code, sim.collision_count, hard_stops) == (ErrorCode.BLOCKED, 0, [])
    assert "beam" in move.error_msg
    assert crate.pose.position[0] == pytest.approx(5.9 - 0.1 - 0.05, abs=2e-3)


def test_a_robot_does_not_turn_its_cargo_into_a_pole(backend):
    sim = Simulation(backend=backend)
    crane, _ = crane_with_crate(sim, drive="differential")
    box(sim, "pole", at(0, 1, 0.5), (0.05, 0.05, 1), "static")
    crane.set_velocity((0, 0, 0), 1.0, timeout=None)
    sim.step(40)
    assert (crane.blocked_by, sim.collision_count) == ("pole", 0)
    assert 1.3 < crane.pose.yaw < np.pi / 2 - 0.125


@pytest.mark.parametrize(("response", "collisions"), [("stop", 0), ("report", 1)])
def test_robots_give_way_to_each_others_cargo(backend, response, collisions):
    sim = Simulation(backend=backend, collision_response=response)
    hard_stops = events_of(sim, "hard_stop")
    east, north = robot(sim, "east", at(-4, 0), DISC), robot(sim, "north", at(0, -5.5), DISC)
    for agent in (east, north):
        x, y, _ = agent.pose.position
        stow(box(sim, f"on {agent.name}", at(x, y, 0.31), (1.4, 1.4, 0.2)), agent)
    moves = go(east, at(5, 0)), go(north, at(0, 5))
    run(sim, *moves)
    assert [move.status.name for move in moves] == ["SUCCEEDED"] * 2
    assert (sim.collision_count, hard_stops) == (collisions, [])


def test_a_robot_passes_under_the_cargo_of_another(backend):
    sim = Simulation(backend=backend)
    crane_with_crate(sim)
    low, high = robot(sim, "low", at(1, -2), DISC), robot(sim, "high", at(1, 2, 0.5), DISC)
    moves = go(low, at(1, 2)), go(high, at(1, -2, 0.5), blocked_timeout=1)
    run(sim, *moves)
    assert [move.status.name for move in moves] == ["SUCCEEDED", "FAILED"]
    assert "crane" in moves[1].error_msg


@pytest.mark.parametrize("mode", ["static", "3d"])
def test_cargo_can_be_lifted_off_a_table_set_down_on_it_and_slid_off(backend, mode):
    sim = Simulation(backend=backend)
    crane, crate = crane_with_crate(sim)
    box(sim, "table", at(1, 0, 0.2), (0.6, 0.6, 0.4), mode)
    for targets in ({"hoist": 0.3, "luff": -0.3}, {"hoist": 0.0, "luff": 0.0}):
        crane.set_joint_targets(targets)
        sim.step(3)
        assert crane.joint_positions == targets
    assert crate.pose.position == pytest.approx((1, 0, 0.5))
    move = go(crane, at(-2, 0, 0))
    run(sim, move)
    assert (move.status.name, sim.collision_count) == ("SUCCEEDED", 0)


def test_cargo_cannot_be_pushed_through_a_table(backend):
    sim = Simulation(backend=backend)
    crane, crate = crane_with_crate(sim)
    box(sim, "table", at(1, 0, 0.3), (0.6, 0.6, 0.2), "static")
    pace_joints(crane, {"hoist": -0.4}, 20)
    sim.step(20)
    assert (crane.blocked_by, sim.collision_count) == ("table", 0)
    assert crate.pose.position[2] > 0.5 - 0.05


@pytest.mark.parametrize("requested", [False, True])
def test_a_load_costs_energy_except_under_open_rmf(backend, requested):
    sim = Simulation(backend=backend)
    car = slotcar(sim, nominal_power=0, friction_coefficient=0.1, mass=30)
    for name, mass in (("a", 15.0), ("b", 5.0)):
        stow(box(sim, name, at(0, 0, 0.3)), car.body, mass=mass)
    if requested:
        send(car, (4, 0))
        wait(sim, lambda: car.finished)
    else:
        run(sim, go(car.body, at(4, 0, 0)))
    mass = 30 if requested else 50
    assert (1 - car.body.charge) * JOULES == pytest.approx(mass * 1**2 + 0.1 * mass * 9.81 * 4)


def test_a_robot_whose_battery_runs_out_brakes_and_fails_its_move_at_once(backend):
    sim = Simulation(backend=backend)
    car = slotcar(sim, nominal_power=100, friction_coefficient=0, mass=0.001).body
    car.charge = 295 / JOULES
    move = go(car, at(9, 0, 0), blocked_timeout=60)
    run(sim, move)
    assert (move.error_code, sim.time) == (ErrorCode.BATTERY_EMPTY, pytest.approx(3 + 1))
    assert car.pose.position[0] == pytest.approx(0.5 + 2 + 0.5)
    car.set_velocity((1, 0, 0), 1.0, timeout=None)
    sim.step(5)
    assert (car.velocity, car.angular_velocity, car.blocked_by) == ((0, 0, 0), 0, "car")
    car.charge = 0.5
    sim.step()
    assert (car.velocity[0], car.blocked_by) == (pytest.approx(0.1, abs=0.01), None)


@pytest.mark.parametrize("response", ["stop", "report"])
def test_the_joints_of_a_robot_with_an_empty_battery_stand_too(backend, response):
    sim = Simulation(backend=backend, collision_response=response)
    crane = sim.site.add_slotcar("crane", CRANE, at(0, 0, 0)).body
    crate = stow(box(sim, "crate", at(1, 0, 0.5)), crane, "hook")
    crane.charge = 0
    crane.set_joint_targets({"hoist": 0.3})
    sim.step(5)
    assert (crane.joint_positions["hoist"], crate.pose.position[2], crane.blocked_by) == (0, 0.5, "crane")
    crane.charge = 1
    sim.step(5)
    assert (crane.joint_positions["hoist"], crate.pose.position[2]) == pytest.approx((0.3, 0.8))


def test_a_run_with_cargo_continues_from_any_tick(backend):
    sim = Simulation(backend=backend)
    crane, _ = crane_with_crate(sim, drive="differential")
    go(crane, at(0.5, 0.5, 0))
    go(robot(sim, "cart", at(2, 1, 0.5), CART), at(-2, 1, 0.5))
    pace_joints(crane, {"hoist": 0.0}, 3)
    for tick in range(25):
        if tick == 5:
            pace_joints(crane, {"hoist": 0.1, "luff": -0.2}, 12)
        copy = sim.fork()
        sim.step()
        copy.step()
        assert copy.state_hash() == sim.state_hash()
