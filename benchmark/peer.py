"""The grid workload on pybullet-fleet, with its batch controller. It runs in that package's own environment."""

import argparse
from time import perf_counter

import pybullet_fleet as peer
from pybullet_fleet.agent_manager import AgentManager
from pybullet_fleet.robot_models import resolve_model

from .timing import report, time_steps
from .workload import MAX_ACCEL, MAX_SPEED, TIMESTEP, grid_workload


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--robots", type=int, default=1000)
    starts, movers, goals = grid_workload(parser.parse_args().robots)

    # Like ours it gets no window, floor, margin or pacing.
    quiet = {"gui": False, "monitor": False, "enable_monitor_gui": False, "log_level": "error"}
    bare = {"physics": False, "enable_floor": False, "collision_margin": 0.0, "target_rtf": 0}
    sim = peer.MultiRobotSimulationCore(peer.SimulationParams(timestep=TIMESTEP, **quiet, **bare))
    manager = AgentManager(sim_core=sim, fleet_controller={"type": "batch_omni"})
    limits = {"type": "omni", "max_linear_vel": MAX_SPEED, "max_linear_accel": MAX_ACCEL}
    began = perf_counter()
    cube = resolve_model("simple_cube")
    robots = manager.spawn_objects_batch(
        [
            peer.AgentSpawnParams(urdf_path=cube, initial_pose=peer.Pose.from_xyz(*start), mass=0.0, controller=limits)
            for start in starts.tolist()
        ]
    )
    spawn_ms = (perf_counter() - began) * 1000
    sim.initialize_simulation()
    for mover, goal in zip(movers, goals.tolist(), strict=True):
        robots[mover].set_path([peer.Pose.from_xyz(*goal)], auto_approach=False, final_orientation_align=False)
    step_ms = time_steps(sim.step_once)
    report(spawn_ms, step_ms, starts, [robot.get_pose().position for robot in robots], sim.collision_count)


if __name__ == "__main__":
    main()
