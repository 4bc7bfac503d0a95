"""The two pieces of the Open-RMF bridge that compute something: whose turn it is, and where a robot is going."""

import math
from collections import Counter

import pytest

from pybullet_fleet_ros.bridges.rmf.prediction import Lanes, Predictor
from pybullet_fleet_ros.bridges.rmf.rota import Rota

EAST, NORTH = 1 + 0j, 1j
# A road from 0 east to 20, with a one-way turning north at 10 that ends there.
ROAD = Lanes([0j, 10 + 0j, 20 + 0j, 10 + 10j], [[1], [0, 2, 3], [1], []], {})


@pytest.mark.parametrize(("count", "step", "turns"), [(1, 0.05, 20), (11, 0.05, 20), (1000, 0.03, 20), (3, 2, 5)])
def test_every_name_gets_one_turn_in_each_period_or_step(count, step, turns):
    rota = Rota(0.5, map(str, range(count)))
    rounds = [rota.due(min(round(tick * step * 1e9), 10**10)) for tick in range(math.ceil(10 / step) + 1)]
    assert Counter(name for names in rounds for name in names) == dict.fromkeys(rota.names, turns)
    assert max(map(len, rounds)) <= math.ceil(count * step / 0.5)


def started(look_ahead=2, stray=None):
    predictor = Predictor(ROAD, spawn=0, look_ahead=look_ahead, reach=2, stray=stray)
    predictor.path(0j, EAST)
    return predictor


def test_there_is_no_path_until_the_robot_has_been_at_its_spawn_waypoint():
    predictor = Predictor(ROAD, spawn=0, look_ahead=2, reach=2, stray=None)
    assert predictor.path(0.11 + 0j, EAST) == []
    predictor.relocate(10 + 0j)
    assert predictor.path(10 + 0j, EAST) == []
    assert predictor.path(0.09 + 0j, EAST) == predictor.path(5 + 0j, EAST) == [10, 20]


def test_near_a_vertex_the_heading_chooses_the_next_lane():
    predictor = started()
    assert predictor.path(7.9 + 0j, NORTH + 0.1) == [10, 20]
    assert predictor.path(8.1 + 0j, EAST) == [20, 10]
    assert predictor.path(10 + 0j, NORTH + 0.9) == [10 + 10j]


def test_a_robot_that_turns_round_is_going_back():
    assert started().path(5 + 0j, -EAST) == [0, 10]


def test_a_robot_that_strays_is_led_back_to_its_lane_if_the_model_asks_for_that():
    assert started().path(6 + 3j, EAST) == started(stray=3.1).path(6 + 3j, EAST) == [10, 20]
    assert started(stray=2.9).path(6 + 3j, EAST) == [5, 10, 20]
