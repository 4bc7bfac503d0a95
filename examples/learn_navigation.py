"""Learn to drive a fleet to its goals, in 256 worlds at once. It needs the extra `learn`.

All robots share one linear policy, which the cross-entropy method improves from zero: each world tries its own
weights, and the best of them give the next round's mean and spread.
"""

import argparse
from collections.abc import Callable
from functools import partial
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

import pybullet_fleet_core.learning  # noqa: F401 - It registers the environment.

Array = NDArray[Any]
WORLDS, ELITE, STEPS = 256, 32, 100


def go_to_goal(observations: Array) -> Array:
    """Turn toward the goal, and drive as far as it is ahead. It looks out for nothing."""
    ahead, left = observations[..., 0], observations[..., 1]
    return np.stack([np.maximum(ahead, 0) ** 4, 0 * ahead, np.clip(2 * np.arctan2(left, ahead), -1, 1)], axis=-1)


def linear(weights: Array, observations: Array) -> Array:
    """`weights` has the shape (worlds, 6, 3), for the goal and the robot's own speeds."""
    actions: Array = np.tanh(observations[..., :6] @ weights)
    return actions


def returns(envs: Any, policy: Callable[[Array], Array], seed: int) -> Array:
    """What each world earns in its first episode."""
    observations, _ = envs.reset(seed=seed)
    earned, running = np.zeros(envs.num_envs), np.ones(envs.num_envs, dtype=bool)
    while running.any():
        observations, rewards, terminated, truncated, _ = envs.step(policy(observations))
        earned += rewards * running
        running &= ~(terminated | truncated)
    return earned


def main(rounds: int) -> dict[str, float]:
    envs = gymnasium.make_vec("FleetNavigation-v0", num_envs=WORLDS, max_episode_steps=STEPS)
    random, mean, spread = np.random.default_rng(0), np.zeros((6, 3)), np.ones((6, 3))
    for number in range(1, rounds + 1):
        weights = random.normal(mean, spread, (WORLDS, 6, 3))
        earned = returns(envs, partial(linear, weights), seed=number)
        best = weights[np.argsort(earned)[-ELITE:]]
        mean, spread = best.mean(axis=0), best.std(axis=0) + 0.1
        print(f"round {number}: mean return {earned.mean():.2f}")

    policies: dict[str, Callable[[Array], Array]] = {
        "random": lambda _: random.uniform(-1, 1, envs.action_space.shape),
        "go to goal": go_to_goal,
        "learned": partial(linear, mean),
    }
    # With a seed that the training has not seen.
    scores = {name: float(returns(envs, policy, seed=0).mean()) for name, policy in policies.items()}
    for name, score in scores.items():
        print(f"{name}: mean return {score:.2f}")
    return scores


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=15)
    main(parser.parse_args().rounds)
