"""The arithmetic of rates, on made-up times."""

import math

import numpy as np
import pytest

from pybullet_fleet_ros.outlets import Throttle
from pybullet_fleet_ros.pacer import Pacer


def jittery_times(seconds):
    return np.cumsum(np.random.default_rng(0).uniform(0.0, 0.004, int(seconds / 0.002))).tolist()


def test_late_wakeups_do_not_slow_the_steps():
    pacer, times = Pacer(), jittery_times(100)
    assert sum(pacer.wait(now, 0.01) == 0 for now in times) == pytest.approx(times[-1] / 0.01, abs=2)


def test_a_stall_is_not_followed_by_a_long_sprint():
    pacer = Pacer()
    pacer.wait(0.0, 0.05)
    assert 1 <= sum(pacer.wait(100.0, 0.05) == 0 for _ in range(1000)) <= 7


def test_time_spent_paused_is_not_made_up_for():
    pacer = Pacer()
    pacer.wait(0.0, 0.05)
    pacer.paused = True
    assert pacer.wait(1.0, 0.05) == math.inf
    pacer.paused = False
    assert pacer.wait(2.0, 0.05) == pytest.approx(0.05)


def test_a_throttle_keeps_its_rate_under_jitter():
    throttle, times = Throttle(), jittery_times(100)
    assert sum(throttle.allows(now, 50) for now in times) == pytest.approx(times[-1] * 50, abs=2)


def test_a_rate_of_zero_allows_everything():
    throttle = Throttle()
    assert all(throttle.allows(now, 0) for now in (1.0, 1.0, 1.001))
