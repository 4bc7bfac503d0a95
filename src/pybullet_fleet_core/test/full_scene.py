"""One simulation in which every system is at work. A new system, service or kind of action belongs in here."""

import math
import tempfile
from pathlib import Path

import numpy as np
from lane_scenes import graph_of
from py_trees.common import Status
from py_trees.composites import Sequence
from py_trees.decorators import Repeat
from scenario_files import write
from scenes import CART, at, robot, send, slotcar

from pybullet_fleet_core import GoToAction, MoveAction, trees
from pybullet_fleet_core.scenario import Scenario
from pybullet_fleet_core.sensors import Lidar
from pybullet_fleet_core.site import Waypoint

STEPS = 300
"""Within so many, everything has happened at least once."""
_FLOORS = {"L1": 0.0, "L2": 3.0}
_QUICK = {"max_speed": 2.0, "max_accel": 2.0, "max_angular_speed": 3.0, "max_angular_accel": 6.0}
_SCENARIO = {
    "world": {"grid": {"columns": 8, "rows": 5, "spacing": 1.5}},
    "fleets": [
        {
            "name": "lifter",
            "model": "rack_lifter",
            "count": 3,
            "limits": _QUICK,
            "battery": {"capacity": 50, "charge_power": 5000, "initial": [0.5, 0.9]},
        },
        {"name": "courier", "model": "diff_robot", "start": ["4_0", "5_0"], "limits": _QUICK},
    ],
    "equipment": {
        "chargers": ["7_0"],
        "racks": ["0_0", "0_2", "0_4"],
        "stations": [{"place": "2_4", "queue": 2, "conveyor": "first"}],
        "conveyors": [
            {"name": "second", "start": [3, 8.5, 0.7], "end": [3, 10, 0.7]},
            {"name": "first", "start": [3, 7.1, 0.7], "end": [3, 8.5, 0.7], "feeds": "second"},
        ],
    },
    "orders": [
        {"kind": "goods_to_person", "always_waiting": 3, "fleet": "lifter", "unload_time": 1},
        {"kind": "delivery", "per_hour": 900, "fleet": "courier", "from": "5_[1-2]", "to": "6_[3-4]", "load_time": 1},
    ],
    "faults": [
        {"kind": "robot_stall", "target": "courier_0", "at": 10, "duration": 6},
        {"kind": "conveyor_stop", "target": "second", "at": 20, "duration": 10},
        {"kind": "battery_set", "target": "lifter_1", "at": 0, "level": 0.1},
    ],
}


def wear_out(sim, state):
    robots = sim.group()
    state["total"] += float(sim.random.random())
    robots.set("wear", robots.get("wear") + np.abs(robots.velocities).sum(axis=1) * state["total"])


def weave(agent, state):
    state["calls"] += 1
    return 0.4, 0.0, 0.0, math.sin(state["calls"] / 7)


def circle(robots, state):
    state["rates"] = np.roll(state["rates"], 1)
    return np.tile([0.3, 0.0, 0.0, state["rates"][0]], (len(robots), 1))


def planner(request, state):
    """Leaves the routes to the built-in search."""
    state["asked"][request.robot.name] = state["asked"].get(request.robot.name, 0) + 1


def dispatcher(orders, robots, state):
    state["rounds"] += 1
    return zip(orders, list(robots)[:: 1 if state["rounds"] % 2 else -1], strict=False)


class Dawdle(trees.Leaf):
    def __init__(self):
        super().__init__(state={"tries": 0})

    def update(self):
        self.state["tries"] += 1
        self.sleep(0.5)
        return Status.SUCCESS if self.tree.sim.random.random() < 0.3 else Status.RUNNING


SYSTEMS = {each.__name__: each for each in (wear_out, weave, circle, planner, dispatcher, Dawdle)}
"""What opens a snapshot of the scene with the user's code, as ``systems=``."""


def full_scene(seed=0, *, user_code=True, backend="native"):
    """It runs by itself, and `command` adds what comes from outside. Without `user_code` it needs no `SYSTEMS`."""
    with tempfile.TemporaryDirectory() as folder:
        scenario = Scenario.load(write(Path(folder), _SCENARIO, settings={"timestep": 0.2, "seed": seed}))
        own = {"dispatcher": dispatcher, "dispatcher_state": {"rounds": 0}} if user_code else {}
        sim = scenario.build(backend=backend, **own)
    _add_building(sim)
    _add_handling(sim)
    _add_troubles(sim)
    robot(sim, "remote", at(60, 0), CART, drive="differential").set_velocity((1, 0, 0), 0.3, timeout=20)
    sim["remote"].add_lidar(Lidar(pose=at(0.1, 0, yaw=0.3), noise=0.01))
    if user_code:
        sim.add_component("wear", 0.0)
        sim.add_system("wear_out", wear_out, state={"total": 0.0})
        sim.add_controller("weave", weave, [robot(sim, "weaver", at(70, 0))], state={"calls": 0})
        pair = [robot(sim, f"circler_{index}", at(70, 5 + index)) for index in range(2)]
        sim.add_controller("circle", circle, pair, batched=True, state={"rates": np.linspace(-1, 2, 9)})
        sim.traffic.set_planner(planner, state={"asked": {}})
        job = Sequence("job", True, [Dawdle(), trees.Move([(75, 2)]), trees.Move([(75, 0)])])
        trees.attach(robot(sim, "dawdler", at(75, 0)), Repeat("again", job, -1))
    return sim


def _for_ever(agent, *steps):
    trees.attach(agent, {"repeat": {"do": {"optional": list(steps)}}})


def _add_building(sim):
    """Two floors with a lift and a door on a lane graph, and beside them slotcars among Open-RMF's equipment."""
    site, quick = sim.site, {"max_speed": 1, "max_accel": 1}
    site.add_lift("lift", at(30, 3, 0), _FLOORS)
    site.add_door("door", at(30, -1.5, 0), width=1.5, **quick)
    places = {"a": (30, -3, "L1"), "b": (30, 0, "L1"), "c": (33, 0, "L1"), "d": (30, 3, "L1"), "e": (27, 0, "L1")}
    places |= {"B": (30, 0, "L2"), "D": (30, 3, "L2")}
    cabin, doorway = {"lift": "lift"}, {"door": "door"}
    graph = graph_of(places, "a-b-d", "e-b-c", "B-D", d=cabin, D=cabin, ab=doorway)
    starts = [at(*places[name][:2], 0) for name in "bae"]
    riders = sim.spawn("diff_robot", starts, names=["rider", "porter", "guest"], **_QUICK)
    sim.traffic.add_graph(graph, riders)
    _for_ever(riders[0], {"go_to": "B"}, {"increase": "/rides"}, {"go_to": "c"})
    _for_ever(riders[1], {"go_to": "c"}, {"timer": 1}, {"go_to": "a"})

    site.add_door("gate", at(43, 0, 0, math.pi / 2), "double_swing", width=1.6, **quick).open()
    site.add_lift("hoist", at(40, 8, 0), _FLOORS).request("L2", "start")
    site.add_charger("dock", (46, 0, 0))
    sim.add_object("box", at(48, 0, 1), size=0.2, collision_mode="3d", name="parcel")
    site.add_dispenser("shelf", at(48, 0, 1))
    site.add_ingestor("counter", at(48, 3, 1))
    site.add_readonly_robot("buggy", CART, at(40, -6))
    for index in range(2):
        car = slotcar(sim, f"car_{index}", at(40, 3 * index, 0), stop_distance=0.5, stop_radius=0.5)
        car.body.charge = 0.5
        send(car, (46, 3 * index), (40, 3 * index, 1.0))


def _add_handling(sim):
    """An arm and a cart that move things round, a robot that charges, and two objects that touch."""
    (arm,) = sim.spawn("arm", [at(50, 20, 0)], names=["arm"])
    sim.add_object("box", at(50.6, 20, 0.3), size=0.1, collision_mode="3d", name="block")
    _for_ever(
        arm,
        {"pick": "block"},
        {"drop": {"at": [50.6, 20, 0.3]}},
        {"joints": {"shoulder": 0.2}},
        {"trajectory": {"names": ["waist"], "times": [1, 2], "positions": [[0.5], [0.0]]}},
        {"reach": [50.6, 20.3, 0.8]},
    )
    belt = sim.site.add_conveyor("belt", (55, 20, 0.6), (57, 20, 0.6))
    belt.put(sim.add_objects("tote", [at(55, 25, 0)])[0])
    (cart,) = sim.spawn("omni_robot", [at(57, 20.8, 0)], names=["cart"])
    _for_ever(cart, {"pick": "belt"}, {"move": [[55, 20.8]]}, {"drop": {"at": "belt"}}, {"move": [[57, 20.8]]})
    (idler,) = sim.spawn("rack_lifter", [at(60, 20, 0)], names=["idler"])
    sim.site.add_charger("socket", (60, 20, 0))
    idler.charge = 0.2
    _for_ever(idler, {"wait": 2}, {"charge": 0.21}, {"move": [[61, 20], [60, 20]]})
    for x in (65, 65.1):
        sim.add_object("box", at(x, 20), size=0.2, collision_mode="3d")


def _add_troubles(sim):
    """A deadlock in a dead end, a lane with a box on it, and a robot that leaves its lanes."""
    places = {"x": (80, 0), "y": (81, 0), "p": (80, 5), "q": (84, 5), "r": (82, 8), "s": (80, 12), "t": (82, 12)}
    graph = graph_of({name: (*place, "L1") for name, place in places.items()}, "x-y", "p-q-r-p", "s-t")
    starts, names = [at(*places[name], 0) for name in "xyps"], ["pusher", "sleeper", "hindered", "stray"]
    pusher, _, hindered, stray = robots = sim.spawn("diff_robot", starts, names=names, **_QUICK)
    sim.traffic.add_graph(graph, robots)
    sim.add_object("box", at(82.3, 5, 0.2), size=0.4, name="obstacle")
    _for_ever(pusher, {"timer": 5}, {"go_to": {"place": "y", "blocked_timeout": 5}})
    _for_ever(hindered, {"go_to": {"place": "q", "blocked_timeout": 2}}, {"go_to": "p"})
    _for_ever(stray, {"move": [[80, 14]]}, {"move": [[80, 12]]}, {"go_to": "t"})
    _for_ever(sim["car_1"], {"timer": 8}, {"wait": 1})


def command(sim, seed=0):
    """Sometimes one command from outside. It follows from `seed` and the tick, and draws nothing from `sim.random`."""
    random, site = np.random.default_rng([seed, sim.tick]), sim.site
    dice, flag = random.integers(36), bool(random.integers(3) == 0)
    car = site.slotcars[f"car_{random.integers(2)}"]
    if dice < 2 and car.finished:
        send(car, Waypoint(*random.uniform((40, 0), (46, 3)), index=1), Waypoint(46, 0, random.uniform(-3, 3), index=2))
    elif dice == 2:
        site.doors["gate"].close() if flag else site.doors["gate"].open()
    elif dice == 3:
        site.lifts["hoist"].request("L1" if flag else "L2", "visitor")
    elif dice in (4, 5):
        (site.dispensers["shelf"] if dice == 4 else site.ingestors["counter"]).request(str(sim.tick), [car.body])
    elif dice == 6:
        car.pause() if flag else car.resume()
    elif dice == 7:
        site.doors["gate"].jammed = site.lifts["hoist"].offline = flag
    elif dice == 8:
        sim["remote"].set_velocity((random.uniform(-1, 1), 0, 0), random.uniform(-1, 1), timeout=3)
    elif dice == 9:
        sim["remote"].add_action(MoveAction([at(*random.uniform((58, -2), (62, 2)))]), preempt=True)
    elif dice == 10:
        site.readonly_robots["buggy"].set_velocity(*random.uniform(-1, 1, 2), timeout=2)
    elif dice == 11:
        sim["guest"].add_action(GoToAction("ace"[random.integers(3)]), preempt=flag)
    elif dice == 12:
        sim["litter"].remove() if "litter" in sim else sim.add_object("box", at(61, 1), size=0.3, name="litter")
    elif dice == 13:
        sim["remote"].set_pose(at(60, 0, yaw=random.uniform(-3, 3)))


def drive(sim, steps, seed=0):
    for _ in range(steps):
        command(sim, seed)
        sim.step()
