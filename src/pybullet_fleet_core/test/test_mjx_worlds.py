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
from pybullet_fleet_core.physics import World

pytestmark = NEEDS_MJX

AWAY, PUSHING, TURNING, AT_THE_WALL, TOO_FAST = range(5)
VELOCITIES = np.array([[[-1, 0, 0, 0]], [[0.4, 0, 0, 0]], [[0, 0, 0, 1]], [[0.5, 0, 0, 0]], [[-9, 9, 9, 0]]])
TARGETS = np.array([[0.05], [-0.03], [0.0], [7.0], [-7.0]])


def quickly_compiled(function):
    return pytest.importorskip("jax").jit(function, compiler_options={"xla_backend_optimization_level": 0})


def scene():
    sim = world()
    dynamic(sim).friction = 2
    crate(sim, 0.55, size=0.3, mass=3).friction = 0.4
    add(sim, TONGS, y=5, names=["tongs"])
    wall(sim, 3).friction = 0
    before = sim.state_hash()
    worlds = World(sim)
    assert sim.state_hash() == before
    return worlds


def many(state, count):
    return type(state)(*(each[None].repeat(count, axis=0) for each in state))


def first_second(worlds):
    """The state and the contacts of five worlds, at the start and after each step of a second."""
    jax, start = pytest.importorskip("jax"), many(worlds.start, 5)
    steps = [(start._replace(position=start.position.at[AT_THE_WALL, 0, 0].set(2.6)), None)]
    step = quickly_compiled(jax.vmap(worlds.step))
    for _ in range(10):
        steps.append(step(steps[-1][0], VELOCITIES, TARGETS))
    return jax.device_get(steps)


@pytest.fixture(scope="module")
def worlds():
    return scene()


@pytest.fixture(scope="module")
def steps(worlds):
    return first_second(worlds)


@pytest.fixture(scope="module")
def run(steps):
    return [state for state, _ in steps]


def test_each_world_of_a_batch_equals_that_world_alone(worlds, run):
    step = quickly_compiled(worlds.step)
    for number in range(5):
        state = type(run[0])(*(each[number] for each in run[0]))
        for together in run[1:]:
            state, _ = step(state, VELOCITIES[number], TARGETS[number])
            for name, within in ("position", 1e-3), ("orientation", 1e-3), ("joint_position", 0.01):
                assert getattr(state, name) == pytest.approx(getattr(together, name)[number], abs=within), name
    assert len({each.tobytes() for each in run[-1].position}) == 5


def test_forces_tell_a_collision_from_standing_on_the_floor(steps):
    """At 32 bits the solver's rounding shows in the forces, and differs between processors."""
    force = steps[-1][1].force
    assert force[AT_THE_WALL, 0] == pytest.approx([-PUSH, 0, MASS * G], rel=0.03, abs=0.5)
    assert force[AWAY, :2] == pytest.approx(np.outer([MASS, 3], [0, 0, G]), rel=0.05, abs=0.1)
    assert not any(contacts.overflow.any() for _, contacts in steps[1:])


@pytest.mark.long
def test_forces_at_64_bits_are_those_of_mechanics():
    with pytest.importorskip("jax").enable_x64():
        force = first_second(scene())[-1][1].force
    assert force[AT_THE_WALL, 0, 0] == pytest.approx(-PUSH, rel=0.03)
    assert force[AWAY, :2] == pytest.approx(np.outer([MASS, 3], [0, 0, G]), rel=1e-4, abs=1e-6)


def test_robots_follow_their_velocities_within_their_torque_and_top_speed(worlds, run):
    assert (worlds.names, worlds.robots) == (("robot", "box", "tongs"), ("robot",))
    assert run[2].velocity[AWAY, 0, 0] == pytest.approx(-0.2 * PUSH / (MASS + SPIN), rel=0.02)
    assert run[-1].velocity[[AWAY, TOO_FAST], 0] == pytest.approx(np.array([[-1, 0, 0]] * 2), abs=0.01)
    assert run[-1].velocity[PUSHING, :2, 0] == pytest.approx([0.4, 0.4], abs=0.01)
    assert 2 * math.asin(run[-1].orientation[TURNING, 0, 2]) == pytest.approx(1, abs=0.05)


def test_joints_go_to_their_targets_at_their_speed_within_their_limits_and_mimics_follow(worlds, run):
    assert worlds.servos == (("tongs", "left_joint"),)
    fingers = [worlds.joints.index(("tongs", f"{side}_joint")) for side in ("left", "right")]
    assert run[2].joint_position[AWAY, fingers] == pytest.approx([0.04, -0.04], abs=1e-3)
    assert run[-1].joint_position[:, fingers] == pytest.approx(TARGETS.clip(-0.1, 0.1) * [1, -1], abs=1e-3)


@pytest.mark.long
def test_a_world_with_too_little_room_for_its_contacts_says_so():
    crate(sim := world(), 0)
    cramped = World(sim, contacts=2)
    step, start = quickly_compiled(cramped.step), cramped.start
    assert not step(start._replace(position=start.position + 1))[1].overflow
    assert step(start)[1].overflow


@pytest.mark.long
def test_an_omni_robot_goes_in_its_own_frame_in_a_rollout_that_is_scanned():
    jax = pytest.importorskip("jax")
    dynamic(sim := world(), "cube", at(0, 0, 0.05, yaw=math.pi / 2))
    omni = World(sim)
    end, _ = jax.lax.scan(omni.step, omni.start, np.tile([[0.3, 0.4, 0.0, 0.0]], (5, 1, 1)))
    assert end.velocity[0] == pytest.approx([-0.4, 0.3, 0], abs=1e-3)


def test_what_does_not_fit_is_refused_by_name(worlds):
    one, bolted = worlds.start, world()
    dynamic(bolted, "arm").dynamic = False
    for call, words in [
        (lambda: worlds.step(many(one, 4)), r"state.position .* \(3, 3\), got \(4, 3, 3\).* jax.vmap"),
        (lambda: worlds.step(one, [1, 0, 0]), r"velocities must have the shape \(1, 4\)"),
        (lambda: worlds.step(one, None, "open"), "joint_targets must be an array of numbers"),
        (lambda: worlds.step(None), "WorldState"),
        (lambda: World(Simulation()), "physics='mjx'"),
        (lambda: World(bolted), "a dynamic object that can move"),
        (lambda: World(bolted, contacts=0), "contacts"),
    ]:
        with pytest.raises(FleetError, match=words):
            call()
