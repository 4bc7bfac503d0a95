"""A mobile manipulator takes totes off a conveyor and lines them up on a table.

Run it with ``tools/with-ros python examples/manipulator_at_conveyor.py``.
"""

import math

from pybullet_fleet_core import DropAction, MoveAction, PickAction, Pose, Simulation

TABLE_TOP = 0.6


def main() -> Simulation:
    sim = Simulation()
    belt = sim.site.add_conveyor("belt", start=(5, 0, 0.6), end=(0.6, 0, 0.6))
    sim.add_object("box", Pose.from_xyz(-3.9, 0, TABLE_TOP / 2), size=(0.6, 2.4, TABLE_TOP), name="table")
    (robot,) = sim.spawn("mobile_manipulator", [Pose()])
    totes = sim.add_objects("tote", [Pose.from_xyz(6 + index, 0) for index in range(3)])

    for y in (-0.7, 0.0, 0.7):
        robot.add_action(PickAction(belt))  # Waits until a tote is at the end.
        robot.add_action(MoveAction([Pose.from_xyz(-3, y, yaw=math.pi)], reverse=False))
        robot.add_action(DropAction(at=(-3.85, y, TABLE_TOP)))
        robot.add_action(MoveAction([Pose()], reverse=False))

    sim.on_event("action_ended", lambda event: print(f"{sim.time:5.1f} s  {event.action}"))
    while robot.actions:
        if totes and belt.put(totes[0]):
            totes.pop(0)
        sim.step()
    print(f"{sim.collision_count} collisions; the battery is at {robot.charge:.1%}.")
    return sim


if __name__ == "__main__":
    main()
