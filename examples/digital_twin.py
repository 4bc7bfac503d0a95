"""Another program mirrors a simulation and drives a forklift in it. Only lines of JSON pass between the two."""

import json
from typing import Any

from pybullet_fleet_core import MoveAction, Pose, Simulation, snapshots


def merge(target: Any, patch: Any) -> Any:
    """Apply a JSON merge patch."""
    if not isinstance(patch, dict):
        return patch
    target = target if isinstance(target, dict) else {}
    for key, value in patch.items():
        if value is None:
            target.pop(key, None)
        else:
            target[key] = merge(target.get(key), value)
    return target


class Twin:
    """The other program. It uses nothing of the simulator."""

    def __init__(self, line: str) -> None:
        document = json.loads(line)
        self.id, self.state = document["id"], document["state"]
        self.waited = 0.0

    def receive(self, line: str) -> None:
        document = json.loads(line)
        if document["base"] != self.id:
            raise RuntimeError("A delta was lost. Ask for a full document.")
        self.id, self.state = document["id"], merge(self.state, document["state"])
        if self.state["objects"]["robot"].get("blocked_by") == "forklift":
            self.waited += self.state["timestep"]

    def measure(self) -> str:
        """Where the real forklift is: it stands in the aisle for 6 s, and then leaves sideways."""
        y = 0.5 * max(self.state["time"] - 6, 0)
        return json.dumps({"objects": {"forklift": {"position": [4, y, 0.5]}}})


sim = Simulation()
(robot,) = sim.spawn("diff_robot", [Pose()], names=["robot"])
sim.add_object("box", Pose.from_xyz(4, 0, 0.5), name="forklift", collision_mode="3d")
robot.add_action(MoveAction([Pose.from_xyz(8, 0, 0)]))

feed = snapshots.JsonFeed(sim)
twin = Twin(feed.full())
for _ in range(200):
    snapshots.drive(sim, twin.measure())
    sim.step()
    twin.receive(feed.delta())
print(f"The robot gave way to the forklift for {twin.waited:.1f} s." if twin.waited else "The way was clear.")
print(f"The twin has it at {twin.state['objects']['robot']['position']}.")
