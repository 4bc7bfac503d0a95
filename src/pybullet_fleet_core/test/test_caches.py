"""What a backend keeps from step to step never changes a result. A fork starts without any of it."""

import numpy as np
import pytest
from scenes import ARM, at, go, random_scene, robot, stow


def meddle(sim, random):
    """Do one thing of those that outdate a cache."""

    def somewhere():
        return at(*random.uniform(0, 9, 2), 0.1, random.uniform(-3, 3))

    objects = [item for item in sim.objects if item.name != "floor"]
    item, agent = objects[random.integers(len(objects))], sim.robots[random.integers(len(sim.robots))]
    arms = [each for each in sim.robots if "elbow" in each.joint_positions]
    dice = random.integers(10)
    if dice == 0:
        sim.add_objects(("tote", "rack")[random.integers(2)], [somewhere()])
    elif dice == 1:
        robot(sim, f"arm_{sim.tick}_{random.integers(10**9)}", somewhere(), ARM)
    elif dice == 2:
        item.remove()
    elif dice == 3:
        item.set_pose(somewhere())
    elif dice == 4:
        modes = ["disabled", "2d", "3d"] + ["static"] * (item not in sim.robots)
        item.collision_mode = modes[random.integers(len(modes))]
    elif dice == 5 and arms:
        arm = arms[random.integers(len(arms))]
        (arm.set_joint_targets, arm.set_joint_positions)[random.integers(2)]({"elbow": random.uniform(-2, 2)})
    elif dice == 6:
        # Two that overlap, which is no collision for just as long as they are one load.
        for tote in sim.add_objects("tote", [at(*agent.pose.position[:2], 2.5)] * 2):
            stow(tote, agent)
    elif dice == 7:
        go(agent, at(*random.uniform(0, 9, 2), agent.pose.position[2]))
    elif dice == 8 and (laden := [each for each in sim.robots if len(each.cargo) > 1]):
        laden[0].remove()


def compare_with_forks(seed, steps, **settings):
    random, sim = np.random.default_rng(seed), random_scene(seed, robots=12, **settings)
    sim.add_objects("tote", [at(*random.uniform(0, 9, 2), 0, random.uniform(-3, 3)) for _ in range(60)])
    sim.add_object("box", at(4, 4, 0.3), size=(30, 0.05, 0.1), collision_mode="3d")
    for _ in range(steps):
        for _ in range(random.choice([0, 0, 1, 4])):
            meddle(sim, random)
        fresh = sim.fork()
        sim.step()
        fresh.step()
        assert sim.collisions == fresh.collisions
        assert sim.state_hash() == fresh.state_hash()
    assert sim.collision_count > 20


@pytest.mark.parametrize(
    ("backend", "response", "steps"), [("native", "stop", 120), ("native", "report", 120), ("numpy", "report", 40)]
)
def test_a_run_that_is_meddled_with_steps_as_a_fresh_copy_does(backend, response, steps):
    compare_with_forks(0, steps, backend=backend, collision_response=response)


@pytest.mark.long
@pytest.mark.parametrize("seed", range(1, 13))
def test_many_runs_that_are_meddled_with_step_as_fresh_copies_do(seed):
    compare_with_forks(seed, 200, collision_response=("stop", "report")[seed % 2])
