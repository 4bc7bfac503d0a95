"""The airport workload on the core, without ROS."""

import argparse
import json
import sys
from time import perf_counter

from pybullet_fleet_core import Event, SimObject, Simulation
from pybullet_fleet_core.site import DoorState, Waypoint
from pybullet_fleet_ros.harness.nav_graph import Lane

from .airport import DURATION, TIMESTEP, WARM_UP_STEPS, Dispatcher, Files, Odometer, add_worlds_option


def keep_driving(sim: Simulation, files: Files) -> Dispatcher:
    slotcars, doors = sim.site.slotcars, sim.site.doors

    def drive(robot: str, task_id: str, lane: Lane) -> None:
        slotcars[robot].request_path(task_id, [Waypoint(end.x, end.y, lane.heading) for end in (lane.start, lane.end)])

    def set_door(door: str, opened: bool) -> None:
        (doors[door].open if opened else doors[door].close)()

    def on_door(event: Event) -> None:
        if doors[event.names[0]].state == DoorState.OPEN:
            dispatcher.door_is_open(event.names[0])

    dispatcher = Dispatcher(files, drive, set_door)
    sim.on_event("path_finished", lambda event: dispatcher.advance(event.names[0]))
    sim.on_event("door_changed", on_door)
    for robot in dispatcher.robots:
        dispatcher.advance(robot)
    return dispatcher


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_worlds_option(parser)
    parser.add_argument("--duration", type=float, default=DURATION, help="seconds of simulation time to measure")
    parser.add_argument("--profile", action="store_true", help="print the stage timers on standard error")
    options = parser.parse_args()

    files, sim = Files(options.rmf_worlds), Simulation(TIMESTEP)
    SimObject.from_sdf(files.world, sim, resource_paths=files.resource_paths)
    dispatcher = keep_driving(sim, files)
    sim.step(WARM_UP_STEPS)
    sim.profile(reset=True)
    odometer, steps = Odometer(sim), round(options.duration / TIMESTEP)
    start = perf_counter()
    for _ in range(steps):
        sim.step()
    factor = steps * TIMESTEP / (perf_counter() - start)
    work = {"commands": dispatcher.commands, "doors_opened": dispatcher.doors_opened}
    print(json.dumps({"real_time_factor": factor, **odometer.figures(), **work}))
    if options.profile:
        print(sim.profile(), file=sys.stderr)


if __name__ == "__main__":
    main()
