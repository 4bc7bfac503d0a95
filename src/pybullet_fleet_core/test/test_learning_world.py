"""The pure step, against `Simulation` on the native backend."""

import numpy as np
import pytest
from scenes import ARM, CART, DISC, at, robot, stow, write_walls

from pybullet_fleet_core import Pose, Simulation
from pybullet_fleet_core.errors import InvalidValueError, UnsupportedError

jax = pytest.importorskip("jax")
pytestmark = pytest.mark.extras

from pybullet_fleet_core.learning import World  # noqa: E402

WORLDS, STEPS = 12, 60


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    """Every kind of drive and obstacle, close together, and a vacant row before them."""
    sim = Simulation(collision_response="report")
    gone = robot(sim, "gone", at(9, 9))
    walls = (-2, -2, 2, -2), (2, -2, 2, 2), (2, 2, -2, 2), (-2, 2, -20, -30)
    sim.add_object(write_walls(tmp_path_factory.mktemp("room") / "walls.obj", *walls), name="walls")
    sim.add_object("box", at(0, 0, -0.05), size=(9, 9, 0.1), name="floor")
    sim.add_object("ellipsoid", at(0, 0, 0.2, 1.0), size=(0.8, 0.3, 0.5), collision_mode="3d")
    robot(sim, "cart", at(-1, -1, yaw=1.0), CART, drive="differential", max_speed=1.0)
    robot(sim, "disc", at(1, -1), DISC, ground=True, max_accel=3.0, collision_mode="2d")
    robot(sim, "drone", Pose.from_euler((1, 1, 0.4), (0.3, 0.2, 2.0)))
    robot(sim, "arm", at(-1, 1, 0), ARM, drive="differential").set_joint_positions({"elbow": -2.0})
    gone.remove()
    return sim


@pytest.fixture(scope="module")
def runs(room):
    """Random commands, some beyond the limits, and what simulations make of them: all by world, step and robot."""
    commands = np.random.default_rng(0).uniform(-2, 2, (WORLDS, STEPS // 10, 4, 4)).repeat(10, axis=1) * (1, 1, 0.1, 1)
    followed = commands * [(1, 0, 0, 1), (1, 1, 0, 1), (1, 1, 1, 1), (1, 0, 0, 1)]
    poses, collided = np.zeros((WORLDS, STEPS, 4, 4)), np.zeros((WORLDS, STEPS, 4), dtype=bool)
    for index in range(WORLDS):
        sim = room.fork()
        for step in range(STEPS):
            sim.group().set_velocities(followed[index, step])
            sim.step()
            poses[index, step] = [(*agent.pose.position, agent.pose.yaw) for agent in sim.robots]
            collided[index, step] = [any(agent.name in pair for pair in sim.collisions) for agent in sim.robots]
    return commands, poses, collided


@pytest.mark.parametrize(("double", "tolerance"), [(False, 1e-4), pytest.param(True, 1e-11, marks=pytest.mark.long)])
def test_worlds_move_and_collide_as_simulations_do(room, runs, double, tolerance):
    (commands, poses, collided), before, world = runs, room.state_hash(), World(room)

    def rollout(commands):
        def step(state, velocities):
            state, contacts = world.step(state, velocities)
            return state, (state, contacts)

        return jax.lax.scan(step, world.start, commands)[1]

    if double:
        # The same world serves in either precision.
        assert jax.eval_shape(rollout, commands[0])[0].yaw.dtype == np.float32
    with jax.enable_x64(double):
        # Twice over, as for the worlds of each member of a population.
        found = jax.jit(jax.vmap(jax.vmap(rollout)))(commands.reshape(3, -1, *commands.shape[1:]))
    states, contacts = jax.tree.map(lambda array: np.concatenate(np.asarray(array)), found)
    assert states.yaw.dtype == (np.float64 if double else np.float32)
    np.testing.assert_allclose(states.position, poses[..., :3], rtol=0, atol=tolerance)
    np.testing.assert_allclose(np.exp(1j * states.yaw), np.exp(1j * poses[..., 3]), rtol=0, atol=tolerance)
    np.testing.assert_array_equal(contacts.collided, collided)
    assert not contacts.overflow.any()
    assert ((collided.mean(axis=(0, 1)) > 0.02) & (collided.mean(axis=(0, 1)) < 0.9)).all()
    assert (world.names, room.state_hash()) == (("cart", "disc", "drone", "arm"), before)
    assert world.robots == world.names


def test_the_gradient_of_where_robots_end_is_that_of_simulations_also_at_rest_and_straight_ahead():
    sim = Simulation(collision_response="report")
    for y, drive in enumerate(("differential", "omni")):
        sim.spawn("cube", [at(0, y, yaw=0.5)], drive=drive)
    world, free = World(sim), np.array([(1, 0, 0, 1), (1, 1, 1, 1)])

    def simulated(commands):
        (fork := sim.fork()).group().set_velocities(commands * free, timeout=None)
        fork.step(5)
        return fork.group().positions.sum()

    def stepped(commands):
        end, _ = jax.lax.scan(lambda state, _: world.step(state, commands), world.start, length=5)
        return end.position.sum()

    commands = np.array([(0, 0, 0, 0), (0.05, 0, 0, 0), (0.3, 0.02, 0, 0.1), (9, 0, 0, 9)])[:, None].repeat(2, axis=1)
    nudges = 1e-6 * np.eye(8).reshape(8, 2, 4)
    wanted = [[(simulated(each + nudge) - simulated(each - nudge)) / 2e-6 for nudge in nudges] for each in commands]
    np.testing.assert_allclose(jax.jit(jax.vmap(jax.grad(stepped)))(commands).reshape(4, 8), wanted, atol=1e-4)


def test_a_full_neighbour_list_is_reported_for_its_world_alone():
    sim = Simulation(collision_response="report")
    sim.spawn_grid("cube", 6, columns=6)
    world, xs = World(sim, neighbours=1), np.zeros((4, 6))
    # A heap has 15 pairs, and a heap of four the 6 that just fit.
    xs[1], xs[3] = (0, 0, 0, 0, 1, 2), (0, 1, 2, 3, 4, 4.09)
    step = jax.jit(
        jax.vmap(lambda x: world.step(world.start._replace(position=x[:, None] * np.eye(3)[0]), np.zeros((6, 4))))
    )
    contacts = step(xs)[1]
    assert contacts.overflow.tolist() == [True, False, True, False]
    assert contacts.collided[1::2].tolist() == [[True] * 4 + [False] * 2, [False] * 4 + [True] * 2]


def test_what_a_world_cannot_hold_is_refused_by_name():
    sim = Simulation(collision_response="report")
    with pytest.raises(InvalidValueError, match="at least one robot"):
        World(sim)
    stow(sim.add_object("box", at(0, 0, 1), name="tote", collision_mode="3d"), robot(sim, "a", at(0, 0)))
    with pytest.raises(UnsupportedError, match="'tote' is being carried"):
        World(sim)
    robot(stopping := Simulation(), "a", at(0, 0))
    with pytest.raises(UnsupportedError, match="no protective stop"):
        World(stopping)
    with pytest.raises(InvalidValueError, match="made from a Simulation"):
        World("office.world")


def test_arrays_of_the_wrong_shape_are_refused(room):
    world = World(room)
    with pytest.raises(InvalidValueError, match=r"velocities must have shape \(4, 4\), got \(7, 4, 4\).*vmap"):
        world.step(world.start, np.zeros((7, 4, 4)))
    with pytest.raises(InvalidValueError, match=r"got \(4, 3\)\.$"):
        world.step(world.start, np.zeros((4, 3)))
    with pytest.raises(InvalidValueError, match=r"must be a learning\.WorldState"):
        world.step(tuple(world.start), np.zeros((4, 4)))
    with pytest.raises(InvalidValueError, match="yaw must have shape"):
        world.step(world.start._replace(yaw=0.0), np.zeros((4, 4)))
    with pytest.raises(InvalidValueError, match="velocities must be numbers"):
        world.step(world.start, "fast")
