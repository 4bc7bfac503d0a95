"""A run that gives every command that there is, with arguments of every kind."""

import dataclasses

import numpy as np
from lane_scenes import graph_of
from py_trees.composites import Sequence
from scenario_files import YARD, write
from scenes import CART, at

from pybullet_fleet_core import (
    ChargeAction,
    DropAction,
    GoToAction,
    JointAction,
    MoveAction,
    PickAction,
    ReachAction,
    SimObject,
    TrajectoryAction,
    WaitAction,
    trees,
)
from pybullet_fleet_core.scenario import OrderRequest, Run, Scenario
from pybullet_fleet_core.sensors import Lidar
from pybullet_fleet_core.site import ReadOnlySettings, Waypoint

_WORLD = """<sdf version="1.9"><world name="w"><model name="pillar"><static>true</static><pose>0 -9 1 0 0 0</pose>
<link name="l"><collision name="c"><geometry><box><size>1 1 2</size></box></geometry></collision>
</link></model></world></sdf>"""
_MESH = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"


def count(sim, state):
    state["steps"] += state["by"]


def creep(robot, state):
    return 0.1, 0.0, 0.0, 0.0


def planner(request, state):
    return None


SYSTEMS = {"count": count, "creep": creep, "planner": planner}


def give_every_command(sim, folder):
    """A generator: step `sim` at each pause."""
    for part in (_objects, _equipment, _handling, _trees, _own_code, _orders):
        yield from part(sim, folder)


def give_physics_commands(sim):
    """Likewise, for the commands that need a physics engine."""
    (robot,) = sim.spawn("physics_robot", [at(0, 0, 0)])
    box = sim.add_object("box", at(0.6, 0), size=0.2, dynamic=True, mass=2)
    robot.dynamic, box.friction = True, 0.4
    robot.add_action(MoveAction([at(2, 0, 0)]))
    yield
    sim.physics.use_profile(solver_iterations=40)
    sim.physics.collision_method, sim.physics.ground = "closest_points", -0.001
    yield
    sim.physics.use_profile(dataclasses.replace(sim.physics.profile, name="own", gravity=(0, 0.1, -9)))
    yield
    box.friction = None
    yield


def _objects(sim, folder):
    (folder / "w.world").write_text(_WORLD)
    (folder / "wedge.obj").write_text(_MESH)
    (folder / "cart.urdf").write_text(CART)
    one, two = sim.spawn(
        "cube", (at(x, 0) for x in range(2)), names=np.array(["one", "twö"]), max_speed=np.float32(1.1)
    )
    crowd = sim.spawn_grid(folder / "cart.urdf", 20, 2.0, origin=at(0, 40), drive="differential")
    wedge = sim.add_object(folder / "wedge.obj", at(5, 5), color=(1, 0, 0, 1))
    yield
    move = one.add_action(MoveAction([at(0, 3), at(3, 3, yaw=0.3)]))
    two.set_velocity((0.3, 0, 0), 0.1, timeout=None)
    group = sim.group(crowd)
    group.set_velocities(np.tile([0.5, 0, 0, 0.2], (20, 1)))
    sim.add_component("load", np.zeros(2, dtype=np.int16))
    sim.add_component("wear", np.float32(0.1))
    group.set("load", np.arange(40).reshape(20, 2))
    yield
    SimObject.from_sdf(folder / "w.world", sim)
    saved = sim.snapshot()
    yield
    move.cancel()
    move.cancel()
    two.stop()
    group.add_actions([WaitAction(0.3) for _ in crowd], preempt=True)
    wedge.collision_mode, wedge.mass = "3d", 2
    wedge.set_pose(at(1, 0, 0))
    two.add_lidar(Lidar("eye", pose=at(0.1, 0, yaw=0.3), beams=np.int32(9), angle_max=1, noise=0.01))
    yield
    sim.restore(saved)
    yield
    group.stop()
    group.set_poses(group.positions + np.array([0, 1, 0]))
    one.stalled = True
    yield
    sim.group(robot for robot in crowd[2:]).remove()
    wedge.remove()
    sim.random.spawn(1)
    two.set_velocity(sim.random.uniform(-1, 1, 3))
    yield


def _equipment(sim, folder):
    site = sim.site
    site.add_level("L1", 0)
    site.add_charger("dock", np.array([20.0, 0, 0]))
    car = site.add_slotcar("car", CART, at(20, 0), nominal_drive_speed=0.7, reversible=True)
    buggy = site.add_readonly_robot("buggy", CART, at(20, -5), ReadOnlySettings(level="L1"))
    door, lift = site.add_door("door", at(25, 5, 0)), site.add_lift("lift", at(30, 5, 0), {"L1": 0, "$": 3})
    sim.add_object("box", at(22, 3, 1), size=0.2, collision_mode="3d", name="parcel")
    shelf, counter = site.add_dispenser("shelf", at(22, 3, 1)), site.add_ingestor("counter", at(22, -3, 1))
    yield
    car.request_path("a", [Waypoint(20, 0), Waypoint(23, 0, 1.0, float("inf"), index=1)])
    car.docking, car.body.charge = True, 0.5
    buggy.set_velocity(0.4, 0.1)
    door.open()
    lift.request("$", "visitor")
    shelf.request("1", {"car": 0, "nobody": 0}.keys())
    yield
    car.pause(1, request_id=2**64 - 1)
    door.close()
    next(iter(lift.doors.values())).jammed = lift.offline = True
    yield
    car.resume()
    counter.request("2", [car.body])
    yield


def _handling(sim, folder):
    last = sim.site.add_conveyor("last", (42, 0, 0.6), (44, 0, 0.6))
    belt = sim.site.add_conveyor("belt", (40, 0, 0.6), (42, 0, 0.6), feeds=last)
    first, second, third = sim.add_objects("tote", np.array([[40.0, 3, 0], [41, 1.5, 0], [45, 5, 0]]))
    (cart,), (arm,) = sim.spawn("omni_robot", [at(41, 0.8, 0)]), sim.spawn("arm", [at(50, 0, 0)])
    belt.put(first)
    arm.set_joint_positions({"waist": 0.1})
    arm.set_joint_targets({"waist": 0.4})
    yield
    last.stopped = True
    cart.add_action(PickAction(second))
    cart.add_action(DropAction(second, at=(41, 1.6, 0)))
    cart.add_action(ChargeAction(0.5))
    arm.add_action(JointAction({"waist": 0.2}))
    arm.add_action(TrajectoryAction(["waist"], [0.5], [[0.1]]))
    arm.add_action(ReachAction((50.6, 0.3, 0.8)))
    yield
    third.remove()
    sim.add_objects("tote", [at(41.7, 0.8, 0)], names=[third.name])
    cart.add_action(PickAction(third))
    yield


def _trees(sim, folder):
    first, second = sim.spawn("diff_robot", [at(60, 0, 0), at(60, 5, 0)])
    sim.traffic.add_graph(graph_of({"a": (60, 0), "b": (63, 0)}, "a-b"), [first])
    yield
    first.add_action(GoToAction("b", yaw=1.0))
    tree = trees.attach(second, [{"move": [[62, 5]]}, {"timer": 9}], blackboard={"home": at(1, 2)})
    tree.blackboard["notes"] = {1: [0.5, None], "$": float("inf")}
    trees.blackboard(sim)["shift"] = "night"
    yield
    del tree.blackboard["home"]
    tree.halt()
    tree.halt()
    yield
    trees.attach(second, Sequence("job", True, [trees.Move([(60, 5)])]))
    yield


def _own_code(sim, folder):
    sim.add_system("count", count, state={"steps": 0, "by": 1})
    sim.add_controller("creep", creep, ["twö"], state={})
    sim.traffic.set_planner(planner, state={})
    yield
    sim.system_state("count")["by"] = 7
    yield
    sim.remove_system("creep")
    sim.traffic.set_planner(None)
    yield
    sim.remove_system("count")
    yield


def _orders(sim, folder):
    sim.restore(Scenario.load(write(folder, YARD, orders=[], settings={"timestep": sim.timestep})).build().snapshot())
    run = Run.of(sim)
    yield
    names = run.submit_orders(OrderRequest("1_0", to, load_time=np.float32(0.1)) for to in ("3_0", "3_3"))
    yield
    run.cancel_orders(names[:1])
    yield
