"""A small world with one of everything that Open-RMF knows, and a client that speaks each of its topics."""

import re
from collections import defaultdict
from contextlib import contextmanager

from rmf_building_map_msgs.msg import BuildingMap, Graph, GraphEdge, GraphNode, Level
from rmf_dispenser_msgs.msg import DispenserRequest, DispenserResult, DispenserState
from rmf_door_msgs.msg import DoorRequest, DoorState
from rmf_fleet_msgs.msg import FleetState, Location, ModeRequest, PathRequest, PauseRequest, RobotState
from rmf_ingestor_msgs.msg import IngestorRequest, IngestorResult, IngestorState
from rmf_lift_msgs.msg import LiftRequest, LiftState
from rmf_world import WORLD
from ros_support import nanoseconds, ok

from pybullet_fleet_ros import qos
from pybullet_fleet_ros.harness.running import running_node

REQUESTS = {
    PathRequest: "/robot_path_requests",
    PauseRequest: "/robot_pause_requests",
    ModeRequest: "/robot_mode_requests",
    DoorRequest: "door_requests",
    LiftRequest: "lift_requests",
    DispenserRequest: "/dispenser_requests",
    IngestorRequest: "/ingestor_requests",
    FleetState: "/fleet_states",
}
# Results are first. Readers are discovered in order, so a state shows that the node knows of theirs too.
REPORTS = {
    DispenserResult: ("/dispenser_results", "source_guid", "time"),
    IngestorResult: ("/ingestor_results", "source_guid", "time"),
    RobotState: ("/robot_state", "name", None),
    DoorState: ("door_states", "door_name", "door_time"),
    LiftState: ("lift_states", "lift_name", "lift_time"),
    DispenserState: ("/dispenser_states", "guid", "time"),
    IngestorState: ("/ingestor_states", "guid", "time"),
}


def seconds(message):
    field = REPORTS[type(message)][2]
    return nanoseconds(getattr(message, field) if field else message.location.t) / 1e9


def path(robot, task_id, *places):
    """A request for places that are Locations, or x, y and optionally a yaw."""
    locations = [
        place
        if isinstance(place, Location)
        else Location(**dict(zip(("x", "y", "yaw"), map(float, place), strict=False)))
        for place in places
    ]
    return PathRequest(robot_name=robot, task_id=task_id, path=locations)


def building_map(**elevations):
    """The cart's graph is a straight way from `depot` that forks after 8 m, with a branch to the left after 4."""
    places = [(0, 40), (4, 40), (8, 40), (12, 41), (8, 44), (4, 44)]
    vertices = [GraphNode(x=float(x), y=float(y), name="" if x else "depot") for x, y in places]
    edges = [GraphEdge(v1_idx=a, v2_idx=b) for a, b in [(0, 1), (2, 1), (2, 4), (2, 3), (1, 5)]]
    graphs = [Graph(), Graph(vertices=vertices, edges=edges)]
    levels = {"L1": 0, "L2": 3, **elevations}
    return BuildingMap(levels=[Level(name=name, elevation=float(z), nav_graphs=graphs) for name, z in levels.items()])


class Wire:
    """Sends and records. It has none of Open-RMF's behaviour but what a test puts into `answer`."""

    def __init__(self, client, depth=4000):
        self.client, self.wait_for = client, client.wait_for
        self.answer = lambda message: None
        self._ever, self._heard, self._since, self._services = defaultdict(list), defaultdict(list), 0.0, {}
        self._publishers = {kind: client.node.create_publisher(kind, topic, depth) for kind, topic in REQUESTS.items()}
        self._publishers[BuildingMap] = client.node.create_publisher(BuildingMap, "/map", qos.LATCHED)
        for kind, (topic, _, _) in REPORTS.items():
            client.node.create_subscription(kind, topic, self._hear, depth)

    def _hear(self, message):
        key = type(message), getattr(message, REPORTS[type(message)][1])
        self._ever[key].append(message)
        if seconds(message) >= self._since:
            self._heard[key].append(message)
            self.answer(message)

    def heard(self, kind, name, *, ever=False):
        return (self._ever if ever else self._heard)[kind, name]

    def forget_before(self, time):
        self._since = time
        for messages in self._heard.values():
            messages[:] = [each for each in messages if seconds(each) >= time]

    def send(self, *messages):
        for message in messages:
            self.wait_for(self._publishers[type(message)].get_subscription_count)
            self.post(message)

    def post(self, message):
        """Without waiting for a subscriber, so also from `answer`."""
        self._publishers[type(message)].publish(message)

    def settle(self):
        """Wait until the node has read all that was sent. Different topics come in no order."""
        # Samples share one channel to the node, which takes a message of each topic in every round of requests.
        for _ in range(5):
            self.client.call("fleet_node/set_parameters")

    def call(self, kind, name, /, **fields):
        if name not in self._services:
            self._services[name] = self.client.node.create_client(kind, name)
            self.wait_for(self._services[name].service_is_ready)
            self.client.connect()
        future = self._services[name].call_async(kind.Request(**fields))
        self.wait_for(future.done)
        return future.result()

    def pause(self):
        """Returns the time."""
        return float(re.search(r"[\d.]+", self.client.call("fleet/pause").message)[0])

    def resume(self):
        """Returns the time, also of a node that is running."""
        return float(re.search(r"[\d.]+", self.client.call("fleet/resume").message)[0])

    def first(self, kind, name, where=lambda message: True, since=0.0):
        def found():
            return next((each for each in self.heard(kind, name) if seconds(each) >= since and where(each)), None)

        return self.wait_for(found)

    def during(self, kind, name, start, span):
        """The messages with stamps after `start`, for `span` seconds of simulation time."""
        self.first(kind, name, since=start + span + 0.02)
        return [each for each in self.heard(kind, name) if start + 0.01 < seconds(each) < start + span + 0.01]

    def logged(self, text):
        self.wait_for(lambda: text in self.client.server.output)


@contextmanager
def running_site(folder, *ros_arguments, **parameters):
    """A paused node with `WORLD`, whose start is saved as the snapshot `start`."""
    (folder / "site.world").write_text(WORLD)
    options = {"world": folder / "site.world", "real_time_factor": 25, "small_fleet": 0, **parameters}
    with running_node(*ros_arguments, start_paused=True, snapshot_dir=folder, **options) as client:
        ok(client.call("fleet/save_snapshot", name="start"))
        yield Wire(client)
        assert "Traceback" not in client.server.output
