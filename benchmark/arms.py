"""The arms workload on the core: four-joint arms that swing without a pause."""

import argparse
import sys

from pybullet_fleet_core import Pose, Simulation

from .arms_workload import arm_places, time_swings
from .workload import TIMESTEP


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--arms", type=int, default=50)
    parser.add_argument("--swings", type=int, default=10, help="of 20 steps each")
    parser.add_argument("--dynamic", action="store_true")
    parser.add_argument("--profile", action="store_true", help="print the stage timers on standard error")
    options = parser.parse_args()

    sim = Simulation(TIMESTEP, physics="pybullet" if options.dynamic else None, collision_response="report")
    arms = sim.spawn("arm", list(map(Pose, arm_places(options.arms))), dynamic=options.dynamic)
    group = sim.group(arms)
    time_swings(
        options.swings,
        lambda targets: [arm.set_joint_targets(targets) for arm in arms],
        sim.step,
        lambda: group.joint_positions.tolist(),
    )
    if options.profile:
        print(sim.profile(), file=sys.stderr)


if __name__ == "__main__":
    main()
