"""Our collisions against PyBullet's closest points."""

import itertools

import numpy as np
import pytest
from scenes import ARM, at, go, robot
from scipy.spatial.transform import Rotation

from pybullet_fleet_core import Pose, Simulation

pybullet = pytest.importorskip("pybullet")

# Bullet rounds its shapes by a millimetre, so the two may differ about pairs this near to the margin.
DOUBT = 0.004


@pytest.fixture
def client():
    number = pybullet.connect(pybullet.DIRECT)
    yield number
    pybullet.disconnect(number)


def distance(a, b):
    return min((point[8] for point in pybullet.getClosestPoints(a, b, 1.0)), default=1.0)


def place(body, pose):
    pybullet.resetBasePositionAndOrientation(body, pose.position, pose.orientation)


def write_mesh(path, vertices, faces):
    lines = [f"v {x} {y} {z}" for x, y, z in vertices] + [f"f {a + 1} {b + 1} {c + 1}" for a, b, c in faces]
    path.write_text("\n".join(lines) + "\n")
    return path


def random_shape(random, kind, folder):
    """The arguments of `add_object`, and the same shape in PyBullet."""
    x, y, z = random.uniform(0.2, 0.9, 3)
    if kind == "hull":
        points = random.uniform(-0.4, 0.4, (9, 3))
        path = write_mesh(folder / f"{x}.obj", points, [(0, 1, 2), (3, 4, 5), (6, 7, 8)])
        return path, 1.0, pybullet.createCollisionShape(pybullet.GEOM_MESH, vertices=points.tolist())
    size, options = {
        "box": ((x, y, z), {"shapeType": pybullet.GEOM_BOX, "halfExtents": (x / 2, y / 2, z / 2)}),
        "sphere": (x, {"shapeType": pybullet.GEOM_SPHERE, "radius": x / 2}),
        "cylinder": ((x, x, z), {"shapeType": pybullet.GEOM_CYLINDER, "radius": x / 2, "height": z}),
        "capsule": ((x, x, x + z), {"shapeType": pybullet.GEOM_CAPSULE, "radius": x / 2, "height": z}),
    }[kind]
    return kind, size, pybullet.createCollisionShape(**options)


def as_robot(shape, size):
    """Robots are never floor to each other, so every contact between them is a collision."""
    x, y, z = np.broadcast_to(size, 3)
    geometry = {
        "box": f"<box><size>{x} {y} {z}</size></box>",
        "sphere": f"<sphere><radius>{x / 2}</radius></sphere>",
        "cylinder": f"<cylinder><radius>{x / 2}</radius><length>{z}</length></cylinder>",
        "capsule": f"<capsule><radius>{x / 2}</radius><length>{z - x}</length></capsule>",
    }.get(shape, f"<mesh><uri>{shape}</uri></mesh>")
    link = f'<link name="l"><collision name="c"><geometry>{geometry}</geometry></collision></link>'
    return f'<sdf version="1.9"><model name="m">{link}</model></sdf>'


def random_robots(sim, random, folder, count, side):
    bodies = {}
    for index, kind in zip(range(count), itertools.cycle(["box", "sphere", "cylinder", "capsule", "hull"])):
        shape, size, twin = random_shape(random, kind, folder)
        pose = Pose(random.uniform(0, side, 3), Rotation.from_rotvec(random.normal(size=3) * 2).as_quat())
        agent = robot(sim, f"{index:02}", pose, as_robot(shape, size), max_accel=20, max_angular_accel=20)
        bodies[agent] = pybullet.createMultiBody(0, twin)
        place(bodies[agent], pose)
    return bodies


def assert_agree(sim, distances, margin, least):
    touching = {pair for pair, gap in distances.items() if gap < margin - DOUBT}
    possible = {pair for pair, gap in distances.items() if gap < margin + DOUBT}
    assert touching <= set(sim.collisions) <= possible
    assert least <= len(touching) < len(distances)


@pytest.mark.parametrize("margin", [0.0, 0.15])
@pytest.mark.parametrize("seed", range(3))
def test_every_pair_of_shapes_at_rest(backend, client, tmp_path, seed, margin):
    sim = Simulation(backend=backend, collision_margin=margin)
    bodies = random_robots(sim, np.random.default_rng(seed), tmp_path, 60, 3.0)
    sim.step()
    distances = {(a.name, b.name): distance(bodies[a], bodies[b]) for a, b in itertools.combinations(bodies, 2)}
    assert_agree(sim, distances, margin, least=30)


@pytest.mark.parametrize("seed", range(3))
def test_a_step_of_driving_and_turning_against_many_samples_of_it(backend, client, tmp_path, seed):
    random, sim = np.random.default_rng(seed), Simulation(0.5, backend, collision_response="report")
    bodies = random_robots(sim, random, tmp_path, 25, 2.5)
    before = {agent: agent.pose for agent in bodies}
    sim.group().set_velocities(random.uniform(-1.5, 1.5, (len(bodies), 4)))
    sim.step()
    distances = dict.fromkeys(((a.name, b.name) for a, b in itertools.combinations(bodies, 2)), 1.0)
    for share in np.linspace(0, 1, 200):
        for agent, start in before.items():
            turn = (
                Rotation.from_quat(agent.pose.orientation) * Rotation.from_quat(start.orientation).inv()
            ).as_rotvec()
            position = np.multiply(start.position, 1 - share) + np.multiply(agent.pose.position, share)
            place(
                bodies[agent],
                Pose(position, (Rotation.from_rotvec(turn * share) * Rotation.from_quat(start.orientation)).as_quat()),
            )
        for a, b in itertools.combinations(bodies, 2):
            distances[a.name, b.name] = min(distances[a.name, b.name], distance(bodies[a], bodies[b]))
    assert_agree(sim, distances, 0.0, least=10)


def test_shapes_against_a_concave_mesh(backend, client, tmp_path):
    random, sim = np.random.default_rng(5), Simulation(backend=backend)
    # Tall shards, so that none of them is floor.
    corners = random.uniform(0, 5, (14, 1, 3)) + random.uniform(-1, 1, (14, 3, 3))
    corners[:, 0, 2] = 9
    vertices, faces = corners.reshape(-1, 3), np.arange(42).reshape(-1, 3)
    sim.add_object(write_mesh(tmp_path / "shards.obj", vertices, faces), name="shards")
    shape = pybullet.createCollisionShape(
        pybullet.GEOM_MESH, vertices=vertices.tolist(), indices=faces.ravel().tolist()
    )
    shards, bodies = pybullet.createMultiBody(0, shape), random_robots(sim, random, tmp_path, 80, 5.0)
    sim.step()
    distances = {(a.name, b.name): distance(bodies[a], bodies[b]) for a, b in itertools.combinations(bodies, 2)}
    distances |= {(agent.name, "shards"): distance(body, shards) for agent, body in bodies.items()}
    assert_agree(sim, distances, 0.0, least=20)
    assert sum(pair[1] == "shards" for pair in sim.collisions) >= 10


def test_every_link_of_an_arm_at_random_joint_positions(backend, client, tmp_path):
    (tmp_path / "arm.urdf").write_text(ARM)
    random, sim, bodies = np.random.default_rng(0), Simulation(backend=backend), {}
    for index in range(16):
        pose, angles = at(*random.uniform(0, 5, 2), 0, random.uniform(-3, 3)), random.uniform(-2, 2, 2)
        agent = robot(sim, f"{index:02}", pose, ARM)
        agent.set_joint_positions({"shoulder": angles[0], "elbow": angles[1]})
        bodies[agent] = pybullet.loadURDF(str(tmp_path / "arm.urdf"), pose.position, pose.orientation)
        for joint, angle in enumerate(angles):
            pybullet.resetJointState(bodies[agent], joint, angle)
        tip = pybullet.getLinkState(bodies[agent], 2, computeForwardKinematics=True)[4]
        assert agent.link_poses["finger"].position == pytest.approx(tip, abs=1e-5)
    sim.step()
    distances = {(a.name, b.name): distance(bodies[a], bodies[b]) for a, b in itertools.combinations(bodies, 2)}
    assert_agree(sim, distances, 0.0, least=8)


@pytest.mark.parametrize("seed", range(2))
def test_under_the_protective_stop_pybullet_sees_no_overlap(client, tmp_path, seed):
    random, sim, bodies = np.random.default_rng(seed), Simulation(blocked_timeout=1), {}
    for index, kind in zip(range(16), itertools.cycle(["box", "cylinder", "hull", "sphere"])):
        shape, size, twin = random_shape(random, kind, tmp_path)
        drive = ("omni", "differential")[index % 2]
        agent = robot(sim, f"{index}", at(1.6 * (index % 4), 1.6 * (index // 4)), as_robot(shape, size), drive=drive)
        bodies[agent] = pybullet.createMultiBody(0, twin)
        for _ in range(12):
            go(agent, at(*random.uniform(-1, 6, 2)))
    nearest = 1.0
    for _ in range(300):
        sim.step()
        for agent, body in bodies.items():
            place(body, agent.pose)
        nearest = min(nearest, *itertools.starmap(distance, itertools.combinations(bodies.values(), 2)))
    assert -DOUBT < nearest < 0.06
    assert sum(agent.distance_driven for agent in bodies) > 50
