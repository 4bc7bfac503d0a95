import numpy as np
import pytest
from scenes import events_of, random_scene

from pybullet_fleet_core import MoveAction, Pose, Simulation


def outcomes(events):
    return [(event.tick, event.names, event.action.status, event.action.error_code) for event in events]


@pytest.mark.parametrize("seed", range(4))
def test_both_backends_drive_and_report_the_same(seed):
    native, reference = (
        random_scene(seed, backend=backend, collision_response="report", collision_margin=0.03 * (seed % 2))
        for backend in ("native", "numpy")
    )
    ended = [events_of(sim, "action_ended") for sim in (native, reference)]
    for _ in range(120):
        native.step()
        reference.step()
        assert native.collisions == reference.collisions
    for name in ("positions", "orientations", "velocities", "joint_positions"):
        np.testing.assert_allclose(getattr(native.group(), name), getattr(reference.group(), name), atol=1e-9)
    for ours, theirs in zip(native.objects, reference.objects, strict=True):
        np.testing.assert_allclose(ours.pose.position, theirs.pose.position, atol=1e-9)
        np.testing.assert_allclose(ours.pose.orientation, theirs.pose.orientation, atol=1e-9)
    assert native["car"].charge == reference["car"].charge == 0
    assert outcomes(ended[0]) == outcomes(ended[1]) != []
    assert native.collision_count > 10


def compare_protective_stops(seed, steps):
    """One step at a time from the same state, since a crowd magnifies the 0.1 mm to which a contact is defined."""
    native, blocked = random_scene(seed), 0
    for _ in range(steps):
        native.step(2)
        reference = Simulation.from_snapshot(native.snapshot(), backend="numpy")
        native.step()
        reference.step()
        np.testing.assert_allclose(native.group().positions, reference.group().positions, atol=1e-3)
        np.testing.assert_allclose(native.group().orientations, reference.group().orientations, atol=1e-3)
        np.testing.assert_array_equal(native.group().joint_positions, reference.group().joint_positions)
        assert [agent.blocked_by for agent in native.robots] == [agent.blocked_by for agent in reference.robots]
        assert native.collisions == reference.collisions
        blocked += sum(agent.blocked_by is not None for agent in native.robots)
    assert blocked > steps


@pytest.mark.parametrize("seed", range(3))
def test_both_backends_stop_for_the_same_things(seed):
    compare_protective_stops(seed, 30)


@pytest.mark.long
@pytest.mark.parametrize("seed", range(3, 30))
def test_both_backends_stop_for_the_same_things_in_many_scenes(seed):
    compare_protective_stops(seed, 60)


def crowd_hash(threads, response):
    """Large enough for every loop of the kernel to be split."""
    random, sim = np.random.default_rng(0), Simulation(threads=threads, collision_response=response)
    sim.add_object("box", Pose.from_xyz(10, 10, 0), size=(5, 0.1, 1))
    sim.spawn_grid("cube", 6400, 0.25, drive="differential", max_accel=5, max_angular_speed=9, max_angular_accel=50)
    group = sim.group()
    group.add_actions(
        MoveAction([Pose(goal)]) for goal in group.positions + random.uniform(-1, 1, (6400, 3)) * (1, 1, 0)
    )
    sim.step(8)
    assert sim.collision_count > 0
    return sim.state_hash()


@pytest.mark.parametrize("response", ["stop", "report"])
def test_the_thread_count_does_not_change_the_state_hash(response):
    assert len({crowd_hash(threads, response) for threads in (1, 2, 3, 8)}) == 1


@pytest.mark.parametrize("timestep", [1e-6, 0.02, 0.1, 0.11, 0.4, 1.0])
def test_both_backends_sweep_an_arm_alike_by_small_and_large_angles(timestep):
    frames = []
    for name in ("native", "numpy"):
        sim = Simulation(timestep, name)
        (arm,) = sim.spawn("arm", [Pose()])
        arm.set_joint_targets({"waist": 3.0, "shoulder": 1.9, "elbow": 2.7, "wrist": 2.4})
        sim.step()
        sim._engine.backend.propose_joints()
        frames.append(sim._engine.backend.scene.parts.frame)
    assert frames[0][:, 13:].any()
    np.testing.assert_allclose(*frames, rtol=0, atol=1e-14)
