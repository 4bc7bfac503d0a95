"""The arms workload on pybullet-fleet, kinematic. It runs in that package's own environment."""

import argparse

import pybullet_fleet as peer
from pybullet_fleet.agent_manager import AgentManager

from .arms_workload import JOINTS, MODEL, arm_places, time_swings
from .workload import TIMESTEP


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--arms", type=int, default=50)
    parser.add_argument("--swings", type=int, default=10)
    options = parser.parse_args()

    quiet = {"gui": False, "monitor": False, "enable_monitor_gui": False, "log_level": "error"}
    bare = {"physics": False, "enable_floor": False, "collision_margin": 0.0, "target_rtf": 0}
    sim = peer.MultiRobotSimulationCore(peer.SimulationParams(timestep=TIMESTEP, **quiet, **bare))
    kind = {"urdf_path": str(MODEL), "mass": 0.0, "use_fixed_base": True}
    arms = AgentManager(sim_core=sim).spawn_objects_batch(
        [peer.AgentSpawnParams(initial_pose=peer.Pose.from_xyz(*place), **kind) for place in arm_places(options.arms)]
    )
    sim.initialize_simulation()
    time_swings(
        options.swings,
        lambda targets: [arm.set_joints_targets_by_name(targets) for arm in arms],
        sim.step_once,
        lambda: [arm.get_joint_state_by_name(name)[0] for arm in arms for name in JOINTS],
    )


if __name__ == "__main__":
    main()
