"""All the parts for one of the shared worlds, and the loop that runs them."""

import json
import time

from rmf_fleet_msgs.msg import FleetState

from pybullet_fleet_msgs.msg import Collisions
from pybullet_fleet_ros.harness.nav_graph import NavGraph

from .adapter import RobotAdapter
from .fleet_manager import FleetManager
from .link import Link, seconds
from .supervisors import DoorSupervisor, LiftSupervisor
from .tasks import until
from .workcells import Workcells

_FLEET_STATE_PERIOD = 0.1
"""Wall seconds."""
_PATIENCE = 600.0
"""Wall seconds for one call of `run`."""


class Rmf:
    """Open-RMF for the world in `folder`, on the ROS node of the harness's `client`. Enter it while time runs."""

    def __init__(self, client, folder):
        self.facts = json.loads((folder / "facts.json").read_text())
        self.link = link = Link(client.node)
        self.doors, self.lifts = DoorSupervisor(link), LiftSupervisor(link)
        self.dispensers, self.ingestors = Workcells(link, "dispenser"), Workcells(link, "ingestor")
        self.robots, self._managers = {}, []
        for fleet in self.facts["fleets"]:
            manager, graph = FleetManager(link, fleet["name"], fleet["robots"]), NavGraph(folder / fleet["nav_graph"])
            self._managers.append(manager)
            for name in fleet["robots"]:
                self.robots[name] = RobotAdapter(name, link, manager, graph, self.doors, self.lifts)
        link.subscribe(Collisions, "fleet/collisions", depth=1000)
        self._publish_fleet = link.publisher(FleetState, "/fleet_states", 10)
        self._client, self._background, self._fleets_due = client, [], 0.0

    def start(self, task):
        """Have a task go on during later calls of `run`."""
        self._background.append(task)

    def finish(self):
        """Run the started tasks to their end."""
        self.run(until(lambda: not self._background))

    def run(self, *tasks):
        """Run the tasks side by side until all have ended."""
        left = list(tasks)

        def advance():
            self._report_fleets()
            for group in (self._background, left):
                group[:] = [task for task in group if next(task, "ended") != "ended"]
            return not left

        try:
            self._client.wait_for(advance, _PATIENCE)
        except TimeoutError as error:
            error.add_note(f"Robots: {[manager.states for manager in self._managers]}\nLifts: {self.lifts.states}")
            raise

    def wait(self, duration):
        """Let simulation time pass."""
        end = seconds(self.link.now) + duration
        self.run(until(lambda: seconds(self.link.now) >= end))

    def _report_fleets(self):
        if time.monotonic() >= self._fleets_due:
            self._fleets_due = time.monotonic() + _FLEET_STATE_PERIOD
            for manager in self._managers:
                self._publish_fleet(FleetState(name=manager.fleet, robots=list(manager.states.values())))

    def _knows_the_site(self):
        counts = self.facts["counts"]
        return (
            self.link.now is not None
            and self.link.heard["fleet/collisions"]
            and sum(len(manager.states) for manager in self._managers) == counts["robots"]
            and (len(self.doors.states), len(self.lifts.states)) == (counts["doors"], counts["lifts"])
        )

    def __enter__(self):
        self.run(until(self._knows_the_site))
        return self

    def __exit__(self, *exception):
        self.link.close()
