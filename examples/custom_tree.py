"""A robot patrols in an order of our own, and breaks off to charge whenever its battery runs low."""

from py_trees.common import Status
from py_trees.composites import Selector, Sequence
from py_trees.decorators import Repeat

from pybullet_fleet_core import Pose, Simulation, trees
from pybullet_fleet_core.traffic import LaneGraph


class ChooseStop(trees.Leaf):
    """Puts the next of its stops on the blackboard."""

    def __init__(self, stops: list[str]) -> None:
        super().__init__(state={"stops": stops})

    def update(self) -> Status:
        assert self.state is not None
        stops = self.state["stops"]
        stops.append(stops.pop(0))
        self.tree.blackboard["stop"] = stops[-1]
        return Status.SUCCESS


sim = Simulation()
(robot,) = sim.spawn("rack_lifter", [Pose()])
sim.traffic.add_graph(LaneGraph.grid(4, 4, 2.0), [robot])
sim.site.add_charger("dock", sim.traffic.places["0_0"])
robot.charge = 0.203

recharge = [trees.BatteryBelow(0.2), trees.GoTo("0_0"), trees.Charge(0.3), trees.Increase("charges")]
patrol = [ChooseStop(["3_0", "3_3", "0_3"]), trees.GoTo(trees.Key("stop")), trees.Wait(2), trees.Increase("visits")]
# Without memory, the selector goes back to its first child as soon as that has something to do.
choice = Selector("choose", False, [Sequence("recharge", True, recharge), Sequence("patrol", True, patrol)])
tree = trees.attach(robot, Repeat("for ever", choice, -1))

sim.step(3000)
copy = Simulation.from_snapshot(sim.snapshot(), systems={"ChooseStop": ChooseStop})
sim.step(3000)
copy.step(3000)
print(f"{dict(tree.blackboard)} after {sim.tick} steps and {tree.ticks} ticks of the tree.")
print(f"A copy made halfway reached the same state: {copy.state_hash() == sim.state_hash()}.")
