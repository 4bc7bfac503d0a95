"""Many worlds at once. One scene, compiled twice, serves all tests."""

import math

import numpy as np
import pytest
from body_scenes import add
from dynamic_scenes import G, crate, dynamic, wall
from handling_scenes import at
from mjx_scenes import NEEDS_MJX, TONGS, world
from test_dynamic_mechanics import MASS, PUSH, SPIN

from pybullet_fleet_core import FleetError, Simulation
from pybullet_fleet_core.physics import Worlds

pytestmark = NEEDS_MJX

AWAY, PUSHING, TURNING, AT_THE_WALL, TOO_FAST = range(5)
VELOCITIES = np.array([[[-1, 0, 0]], [[0.4, 0, 0]], [[0, 0, 1]], [[0.5, 0, 0]], [[-9, 9, 0]]])
TARGETS = np.array([[0.05], [-0.03], [0.0], [7.0], [-7.0]])


def quickly_compiled(function):
    return pytest.importorskip("jax").jit(function, compiler_options={"xla_backend_optimization_level": 0})


@pytest.fixture(scope="module")
def worlds():
    sim = world()
    dynamic(sim).friction = 2
    crate(sim, 0.55, size=0.3, mass=3).friction = 0.4
    add(sim, TONGS, y=5, names=["tongs"])
    wall(sim, 3).friction = 0
    before = sim.state_hash()
    worlds = Worlds(sim)
    assert sim.state_hash() == before
    return worlds


@pytest.fixture(scope="module")
def run(worlds):
    """The states of five worlds over a second."""
    jax, start = pytest.importorskip("jax"), worlds.initial_state(5)
    states = [start._replace(positions=start.positions.at[AT_THE_WALL, 0, 0].set(2.6))]
    step = quickly_compiled(jax.vmap(worlds.step))
    for _ in range(10):
        states.append(step(states[-1], VELOCITIES, TARGETS))
    return jax.device_get(states)


def test_each_world_of_a_batch_equals_that_world_alone(worlds, run):
    step = quickly_compiled(worlds.step)
    for number in range(5):
        state = type(run[0])(*(each[number] for each in run[0]))
        for together in run[1:]:
            state = step(state, VELOCITIES[number], TARGETS[number])
            for name, within in ("positions", 1e-3), ("orientations", 1e-3), ("joint_positions", 0.01):
                assert getattr(state, name) == pytest.approx(getattr(together, name)[number], abs=within), name
    assert len({each.tobytes() for each in run[-1].positions}) == 5
    assert not run[-1].overflowed.any()


def test_robots_follow_their_velocities_within_their_torque_and_top_speed(worlds, run):
    assert (worlds.bodies, worlds.robots) == (("robot", "box", "tongs"), ("robot",))
    assert run[2].velocities[AWAY, 0, 0] == pytest.approx(-0.2 * PUSH / (MASS + SPIN), rel=0.02)
    assert run[-1].velocities[[AWAY, TOO_FAST], 0] == pytest.approx(np.array([[-1, 0, 0]] * 2), abs=0.01)
    assert run[-1].velocities[PUSHING, :2, 0] == pytest.approx([0.4, 0.4], abs=0.01)
    assert 2 * math.asin(run[-1].orientations[TURNING, 0, 2]) == pytest.approx(1, abs=0.05)


def test_forces_tell_a_collision_from_standing_on_the_floor(run):
    assert run[-1].forces[AT_THE_WALL, 0] == pytest.approx([-PUSH, 0, MASS * G], rel=0.03, abs=0.5)
    assert run[-1].forces[AWAY, :2] == pytest.approx(np.outer([MASS, 3], [0, 0, G]), rel=0.01, abs=0.1)


def test_joints_go_to_their_targets_at_their_speed_within_their_limits_and_mimics_follow(worlds, run):
    assert worlds.servos == (("tongs", "left_joint"),)
    fingers = [worlds.joints.index(("tongs", f"{side}_joint")) for side in ("left", "right")]
    assert run[2].joint_positions[AWAY, fingers] == pytest.approx([0.04, -0.04], abs=1e-3)
    assert run[-1].joint_positions[:, fingers] == pytest.approx(TARGETS.clip(-0.1, 0.1) * [1, -1], abs=1e-3)


@pytest.mark.long
def test_a_world_with_too_little_room_for_its_contacts_says_so_from_then_on():
    crate(sim := world(), 0)
    worlds = Worlds(sim, contacts=2)
    step, start = quickly_compiled(worlds.step), worlds.initial_state()
    assert not step(start._replace(positions=start.positions + 1)).overflowed
    landed = step(start)
    assert step(landed._replace(positions=start.positions + 1)).overflowed


@pytest.mark.long
def test_an_omni_robot_goes_in_its_own_frame_in_a_rollout_that_is_scanned():
    jax = pytest.importorskip("jax")
    dynamic(sim := world(), "cube", at(0, 0, 0.05, yaw=math.pi / 2))
    worlds = Worlds(sim)
    commands = np.tile([[0.3, 0.4, 0.0]], (5, 1, 1))
    end, _ = jax.lax.scan(lambda state, each: (worlds.step(state, each), None), worlds.initial_state(), commands)
    assert end.velocities[0] == pytest.approx([-0.4, 0.3, 0], abs=1e-3)


def test_what_does_not_fit_is_refused_by_name(worlds):
    one, bolted = worlds.initial_state(), world()
    dynamic(bolted, "arm").dynamic = False
    for call, words in [
        (lambda: worlds.step(worlds.initial_state(4)), r"state.positions .* \(3, 3\), got \(4, 3, 3\).* jax.vmap"),
        (lambda: worlds.step(one, [1, 0, 0]), r"velocities must have the shape \(1, 3\)"),
        (lambda: worlds.step(one, None, "open"), "joint_targets must be an array of numbers"),
        (lambda: worlds.step(None), "WorldState"),
        (lambda: worlds.initial_state(0), "count"),
        (lambda: Worlds(Simulation()), "physics='mjx'"),
        (lambda: Worlds(bolted), "a dynamic object that can move"),
        (lambda: Worlds(bolted, contacts=0), "contacts"),
    ]:
        with pytest.raises(FleetError, match=words):
            call()
