"""The Gymnasium environment. Tests share their sizes where they can, since each size is compiled."""

import runpy
import warnings
from pathlib import Path

import numpy as np
import pytest
from scenes import at
from test_manual import run_examples

from pybullet_fleet_core import Simulation
from pybullet_fleet_core.errors import InvalidValueError, UnsupportedError

pytest.importorskip("jax")
gymnasium = pytest.importorskip("gymnasium")
pytestmark = pytest.mark.extras

from gymnasium.utils.env_checker import check_env  # noqa: E402

from pybullet_fleet_core.learning import World  # noqa: E402

ID, WORLDS = "FleetNavigation-v0", 256
STAND = np.zeros((WORLDS, 4, 3))
AHEAD = STAND + np.array([1, 0, 0])


@pytest.fixture(autouse=True)
def _no_warnings():
    with warnings.catch_warnings():
        warnings.filterwarnings("error", module="gymnasium")
        yield


@pytest.fixture
def envs():
    return gymnasium.make_vec(ID, WORLDS, max_episode_steps=30)


def test_one_world_passes_the_checks_of_gymnasium_and_is_a_vector_of_one():
    env, vector = gymnasium.make(ID, max_episode_steps=5), gymnasium.make_vec(ID, 1, max_episode_steps=5)
    check_env(env.unwrapped)
    np.testing.assert_array_equal(env.reset(seed=3)[0], vector.reset(seed=3)[0][0])
    for _ in range(5):
        one, many = env.step(AHEAD[0] / 9), vector.step(AHEAD[:1] / 9)
        np.testing.assert_equal(one[:4], tuple(values[0] for values in many[:4]))
    assert one[2:4] == (False, True)


def test_a_seed_repeats_a_run_and_each_world_has_its_own(envs):
    def run(seed):
        return np.array([envs.reset(seed=seed)[0], *(envs.step(AHEAD)[0] for _ in range(40))])

    first = run(1)
    np.testing.assert_array_equal(first, run(1))
    assert not np.array_equal(first[0], run(2)[0])
    assert len(np.unique(first[0], axis=0)) == WORLDS
    assert all(observations in envs.observation_space for observations in first)


def test_robots_start_clear_of_all_and_an_episode_is_truncated_on_time(envs):
    envs.reset(seed=0)
    for step in range(1, 31):
        _, rewards, terminated, truncated, _ = envs.step(STAND + np.array([0, 0, 1]))
        assert (terminated.any(), set(truncated)) == (False, {step == 30})
    assert np.median(rewards) == 0


def test_a_collision_ends_an_episode_and_the_next_step_starts_another(envs):
    assert envs.metadata["autoreset_mode"] is gymnasium.vector.AutoresetMode.NEXT_STEP
    envs.reset(seed=0)
    ended, crashes = np.zeros(WORLDS, dtype=bool), 0
    for _ in range(29):
        observations, rewards, terminated, _, info = envs.step(AHEAD)
        np.testing.assert_array_equal(terminated, info["collided"].any(axis=1))
        np.testing.assert_array_equal((observations[..., 3] == 0).all(axis=1), ended)
        assert not rewards[ended].any()
        assert not terminated[ended].any()
        assert (rewards[terminated] < -0.5).all()
        ended, crashes = terminated, crashes + terminated.sum()
    assert crashes > WORLDS / 2


def test_observations_and_rewards_are_what_the_manual_says(envs):
    before = envs.reset(seed=0)[0].astype(float)
    after, rewards, _, _, info = envs.step(AHEAD)
    # From rest at 2 m/s² for 0.1 s: 0.2 of the top speed, and 1 cm along the heading.
    np.testing.assert_allclose(after[..., 3:6], AHEAD * 0.2, atol=1e-6)
    goals = before[..., :2] * 2 * np.arctanh(before[..., 2:3])
    progress = np.linalg.norm(goals, axis=-1) - np.linalg.norm(goals - (0.01, 0), axis=-1)
    np.testing.assert_allclose(rewards, (progress + info["arrived"]).mean(axis=1), atol=1e-5)

    position, heading = before[..., 6] + 1j * before[..., 7], before[..., 8] + 1j * before[..., 9]
    # The outermost places are a little inside the walls, which are 2.5 m from the middle.
    metres = 1 / (1 - before[..., 6].max())
    assert 3 < metres < 3.5
    offsets = (position[:, None] - position[..., None]) * metres / heading[..., None]
    gaps = np.sort(abs(offsets), axis=-1)[..., 1:]
    np.testing.assert_allclose(before[..., 10::5], np.maximum(1 - gaps / 2, 0), atol=1e-4)
    nearest = 2 * (before[..., 11] + 1j * before[..., 12])
    assert abs(offsets - nearest[..., None]).min(axis=-1).max() < 1e-4


def test_the_vector_wrappers_of_gymnasium_work(envs):
    wrappers = gymnasium.wrappers.vector
    inner = wrappers.RecordEpisodeStatistics(wrappers.ClipAction(wrappers.FlattenObservation(envs)))
    wrapped = wrappers.DictInfoToList(wrappers.NormalizeReward(wrappers.NormalizeObservation(inner)))
    wrapped.reset(seed=0)
    for _ in range(30):
        observations, _, _, _, infos = wrapped.step(STAND)
    assert observations.shape == (WORLDS, 100)
    assert {(int(info["episode"]["l"]), info["arrived"].shape) for info in infos} == {(30, (4,))}


def test_a_policy_is_learned_that_far_outscores_a_random_one():
    example = Path(__file__).resolve().parents[3] / "examples" / "learn_navigation.py"
    if not example.exists():
        pytest.skip("the tests are not in a checkout of the repository")
    scores = runpy.run_path(str(example))["main"](rounds=6)
    assert min(scores["learned"], scores["go to goal"]) > max(scores["random"], 0) + 2


@pytest.mark.long
def test_a_full_neighbour_list_is_grown():
    sim = Simulation(collision_response="report")
    for height in np.linspace(0.1, 0.2, 3):
        sim.add_object("box", at(1, 0, height), size=(0.1, 9, 1))
    sim.spawn("cube", [at(0, 0)], drive="differential")
    runs = []
    for neighbours in (1, 4):
        envs = gymnasium.make_vec(ID, 16, world=World(sim, neighbours=neighbours), area=(0, -1, 0.8, 1))
        envs.reset(seed=0)
        runs.append([envs.step(AHEAD[:16, :1])[2] for _ in range(30)])
        assert envs._task._neighbours == 4
    np.testing.assert_array_equal(*runs)
    assert np.any(runs)


def test_bad_input_is_refused_and_changes_nothing(envs):
    with pytest.raises(UnsupportedError, match="reset"):
        envs.step(AHEAD)
    envs.reset(seed=0)
    expected = envs.step(AHEAD)
    envs.reset(seed=0)
    for actions, message in ((AHEAD * np.nan, "must be finite"), (AHEAD[0], "must have shape")):
        with pytest.raises(InvalidValueError, match=message):
            envs.step(actions)
    np.testing.assert_equal(envs.step(AHEAD), expected)
    for options, message in (
        ({"area": (0, 0, 0.1, 0.1)}, "1 free places"),
        ({"area": (1, 1, 0, 0)}, "least x and y"),
        ({"world": Simulation()}, r"World\(sim\)"),
        ({"goal_radius": -1}, "goal_radius"),
    ):
        with pytest.raises(InvalidValueError, match=message):
            gymnasium.make_vec(ID, 2, **options)


@pytest.mark.long
def test_the_examples_of_the_learning_page_do_what_they_say():
    names = run_examples("learning.md")
    assert names["contacts"].collided.shape == (1000, 4)
    assert names["observations"].shape == (256, 4, 25)
