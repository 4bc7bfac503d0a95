"""A building with every kind of equipment, and random commands for it."""

import math

from scenes import CART, at, robot, send, slotcar

from pybullet_fleet_core import MoveAction, Simulation
from pybullet_fleet_core.site import Waypoint

FLOORS = {"L1": 0.0, "L2": 3.0}
PLACES = [(0, 0), (0, 2.5), (2, -2), (6, 0), (6, 3), (3, 0), (0, 6), (0.6, 6), (-3, 0), (-6, 0)]


def random_site(seed, **settings):
    sim = Simulation(**{"timestep": 0.2, "seed": seed, "blocked_timeout": 4.0, **settings})
    site = sim.site
    site.add_lift("lift", at(0, 6, 0), FLOORS)
    site.add_lift("hoist", at(-6, 0, 0, math.pi / 2), FLOORS, door_width=None)
    site.add_door("swing", at(3, 0, 0, math.pi / 2), "double_swing", width=1.6, max_speed=1, max_accel=1)
    site.add_door("slide", at(0, 1.5, 0), width=1.5, max_speed=1, max_accel=1)
    sim.add_object("box", at(4.5, 1.5, 1), size=(0.1, 1, 2), name="wall")
    site.add_charger("dock", (6, 0, 0))
    for index in range(2):
        sim.add_object("box", at(8, index, 1), size=0.2, collision_mode="3d")
        site.add_dispenser(f"shelf_{index}", at(8, index, 1))
    site.add_ingestor("counter", at(8, 5, 1))
    site.add_readonly_robot("buggy", CART, at(2, 4))
    for index, place in enumerate([(0, 0), (6, 0), (0, 6), (-6, 0)]):
        zone = {"stop_distance": 0.5, "stop_radius": 0.5}
        slotcar(sim, f"car_{index}", at(*place, 0), reversible=bool(index % 2), **zone).body.charge = 0.5
    robot(sim, "plain", at(2, -2), CART, drive="differential")
    return sim


def meddle(sim):
    """Sometimes one command or fault, drawn from the simulation's own stream."""
    random, site = sim.random, sim.site

    def any_of(items):
        return list(items)[random.integers(len(items))]

    dice, seldom = random.integers(60), random.integers(4) == 0
    car, lift, place = any_of(site.slotcars.values()), any_of(site.lifts.values()), any_of(PLACES)
    if dice < 6 and (car.finished or seldom):
        send(car, Waypoint(*place, index=1, speed_limit=0.7), Waypoint(*any_of(PLACES), random.uniform(-3, 3), index=2))
    elif 6 <= dice < 9:
        door = any_of(site.doors.values())
        door.close() if seldom or dice == 6 else door.open()
    elif 9 <= dice < 11:
        lift.request(any_of(FLOORS), any_of("ab"), doors_open=not seldom)
    elif 11 <= dice < 13:
        any_of((site.dispensers | site.ingestors).values()).request(str(sim.tick), [car.body])
    elif dice == 13:
        car.pause(any_of([None, 1])) if seldom else car.resume()
    elif dice == 14:
        car.body.stalled = lift.offline = any_of((site.doors | lift.doors).values()).jammed = bool(seldom)
    elif dice == 15:
        agent = any_of(sim.robots)
        agent.add_action(MoveAction([at(*place, agent.pose.position[2])]), preempt=True)
    elif dice == 16:
        site.readonly_robots["buggy"].set_velocity(*random.uniform(-1, 1, 2), timeout=2)
    elif dice == 17 and seldom:
        car.body.set_pose(at(*place, any_of(FLOORS.values())))
    elif dice == 18 and seldom:
        site.doors["slide"].body.set_joint_targets({"right_joint": random.uniform(0, 1.5)})
    elif dice == 19 and seldom:
        car.body.remove()
        slotcar(sim, car.name, at(*place, 0))
