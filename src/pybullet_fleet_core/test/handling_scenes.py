"""What the tests of actions and conveyors share."""

import numpy as np

from pybullet_fleet_core import ActionStatus, Pose, Simulation


def at(x, y=0.0, z=0.0, yaw=0.0):
    return Pose.from_xyz(x, y, z, yaw)


def finish(sim, *actions, limit=1000):
    """Step until the actions have ended. Returns the number of steps."""
    for steps in range(limit):
        if all(action.done for action in actions):
            return steps
        sim.step()
    raise AssertionError(f"{actions} have not all ended")


def do(sim, robot, *actions):
    """Run actions that have to succeed. Returns the number of steps."""
    steps = finish(sim, *map(robot.add_action, actions))
    assert [(action.status, action.error_msg) for action in actions] == [(ActionStatus.SUCCEEDED, "")] * len(actions)
    return steps


def failure(sim, robot, action):
    """Run an action that has to fail. Returns the name of its code."""
    finish(sim, robot.add_action(action))
    assert action.status is ActionStatus.FAILED
    return action.error_code.name


def is_at(thing, *position, within=1e-6):
    return np.abs(np.subtract(thing.pose.position, position)).max() <= within


def assert_continues_from_every_tick(sim, steps, *, every=1):
    """Each snapshot has the hash of the original, and one step later still has. So do longer runs from a few."""
    followers = []
    for step in range(steps):
        copy = sim.fork() if step % every == 0 else None
        followers += [sim.fork()] if step % (steps // 3 + 1) == 1 else []
        for each in (sim, *followers, *([copy] if copy else [])):
            each.step()
        assert copy is None or copy.state_hash() == sim.state_hash(), f"at tick {sim.tick}"
    assert {each.state_hash() for each in followers} == {sim.state_hash()}
    assert Simulation.from_snapshot(sim.snapshot()).state_hash() == sim.state_hash()
