"""A snapshot of format 5 opens in every later release. Its files are never written again once released."""

import math
from pathlib import Path

import numpy as np
import pytest
from scenario_files import YARD, start, until
from scenes import ARM, at, go, run

from pybullet_fleet_core import Simulation
from pybullet_fleet_core.scenario import OrderRequest, Run
from pybullet_fleet_core.sensors import Lidar

FILE = Path(__file__).resolve().parent / "data" / "format_5.snapshot"
ORDERS_FILE = FILE.with_stem("format_5_orders")
_SENSOR = """<gazebo reference="fore"><sensor name="tip" type="gpu_lidar"><update_rate>4</update_rate><lidar>
<scan><horizontal><samples>1</samples></horizontal></scan><range><max>20</max></range></lidar></sensor></gazebo>"""
FRONT = Lidar("front", pose=at(0.05, 0, 0), beams=500, angle_min=-0.5, angle_max=0.5, rate=20, noise=0.01, bias=0.1)


def write(file=FILE):
    """How it was made: an arm whose model has a lidar, and a robot that was given two, before a wall, after 1 s."""
    sim = Simulation(seed=5)
    sim.add_object("box", at(10.5, 0), size=(1, 40, 4), name="wall")
    (arm,) = sim.spawn(ARM.replace("</robot>", f"{_SENSOR}</robot>"), [at(0, 5, 0)], names=["arm"])
    arm.set_joint_targets({"shoulder": 0.8})
    (scout,) = sim.spawn("cube", [at(0, 0)], names=["scout"])
    scout.add_lidar(FRONT)
    scout.add_lidar(Lidar())
    go(scout, at(4, 0))
    sim.step(10)
    sim.save_snapshot(file)


def test_it_opens_whole():
    sim = Simulation.from_snapshot(FILE.read_bytes())
    arm, scout = sim["arm"], sim["scout"]
    assert (sim.time, scout.lidars) == (1, {"front": FRONT, "lidar": Lidar()})
    assert (arm.lidars["tip"].link, arm.lidars["tip"].rate) == ("fore", 4)
    assert arm.scan() == pytest.approx([10 / math.cos(0.5) - 1])
    run(sim, *scout.actions)
    errors = scout.scan() - 5.95 / np.cos(FRONT.angles)
    assert (errors.mean(), errors.std()) == pytest.approx((0.1, 0.01), abs=0.002)


def write_orders(folder, file=ORDERS_FILE):
    """How it was made: two couriers and five submitted orders, one of them canceled, when the first was done."""
    sim, work = start(folder, YARD, orders=[])
    ways = ("1_0", "3_0"), ("1_3", "5_3"), ("2_1", "4_1"), ("2_2", "4_2"), ("1_1", "5_1")
    work.submit_orders(OrderRequest(*way, name=name, load_time=1) for way, name in zip(ways, "abcde", strict=True))
    work.cancel_orders(["e"])
    until(sim, lambda: work.orders.done)
    sim.save_snapshot(file)


def test_its_submitted_orders_are_all_there_and_get_done():
    work = Run.of(sim := Simulation.from_snapshot(ORDERS_FILE.read_bytes()))
    states = [status.state for status in work.order_statuses(["a", "b", "c", "d", "e"])]
    assert (sorted(states[:4]), states[4]) == (["done", "in_progress", "waiting", "waiting"], "canceled")
    until(sim, lambda: work.orders.done == 4)
    assert {status.state for status in work.order_statuses(["a", "b", "c", "d"])} == {"done"}
