"""The other process of the airport's benchmark with the node: it dispatches over ROS, and takes /clock and /tf too."""

import argparse
import json
import time
from collections import Counter, defaultdict

import rclpy
from rclpy.node import Node
from rclpy.qos import QoSProfile
from rclpy.signals import SignalHandlerOptions
from rmf_door_msgs.msg import DoorMode, DoorRequest, DoorState
from rmf_fleet_msgs.msg import Location, PathRequest, RobotMode, RobotState
from rosgraph_msgs.msg import Clock
from tf2_msgs.msg import TFMessage

from pybullet_fleet_ros.harness.nav_graph import Lane
from pybullet_fleet_ros.inlets import Inlet
from pybullet_fleet_ros.signals import StopSignal

from .airport import Dispatcher, Files, add_worlds_option
from .subscriber import READY

_DEPTH = 100
"""That of Open-RMF's fleet manager and door supervisor, and of tf2's listeners."""
_POLL = 0.002
"""Wall seconds between two looks for messages."""


class Fleet:
    """Commands and repeats as Open-RMF's fleet manager and door supervisor do."""

    def __init__(self, node: Node, files: Files) -> None:
        self._dispatcher = Dispatcher(files, self._drive, self._set_door)
        self._requests: dict[str, PathRequest] = {}
        self._wishes: dict[str, int] = {}
        self._sequences: dict[str, list[int]] = defaultdict(list)
        self._received: Counter[str] = Counter()
        self._paths = node.create_publisher(PathRequest, "/robot_path_requests", _DEPTH)
        self._doors = node.create_publisher(DoorRequest, "door_requests", _DEPTH)
        queue = QoSProfile(depth=_DEPTH)
        self._inlets = [
            Inlet(node, RobotState, "/robot_state", self._on_robot, queue),
            Inlet(node, DoorState, "door_states", self._on_door, queue),
            Inlet(node, TFMessage, "/tf", lambda _: self._received.update(["tf"]), queue),
            Inlet(node, Clock, "/clock", lambda _: self._received.update(["clock"]), queue),
        ]

    def work(self) -> None:
        """Handle what has arrived. An executor would cost as much as the node does, and leave the robots waiting."""
        for inlet in self._inlets:
            inlet.drain()
        time.sleep(_POLL)

    def connected(self) -> bool:
        matched = self._paths.get_subscription_count() and self._doors.get_subscription_count()
        return bool(matched and self._received["clock"] and self._received["tf"])

    def _drive(self, robot: str, task_id: str, lane: Lane) -> None:
        path = [Location(x=end.x, y=end.y, yaw=lane.heading, level_name=end.level) for end in (lane.start, lane.end)]
        self._requests[robot] = PathRequest(robot_name=robot, task_id=task_id, path=path)
        self._paths.publish(self._requests[robot])

    def _set_door(self, door: str, opened: bool) -> None:
        self._wishes[door] = DoorMode.MODE_OPEN if opened else DoorMode.MODE_CLOSED
        self._doors.publish(DoorRequest(door_name=door, requested_mode=DoorMode(value=self._wishes[door])))

    def _on_robot(self, state: RobotState) -> None:
        if state.name not in self._dispatcher.robots:
            return
        request, sequence = self._requests.get(state.name), self._sequences[state.name]
        sequence.append(state.seq)
        if len(sequence) == 1:
            self._dispatcher.advance(state.name)
        elif request and state.task_id != request.task_id:
            self._paths.publish(request)
        elif request and not state.path and state.mode.mode in (RobotMode.MODE_IDLE, RobotMode.MODE_CHARGING):
            del self._requests[state.name]
            self._dispatcher.advance(state.name)

    def _on_door(self, state: DoorState) -> None:
        self._received["door_states"] += 1
        wish = self._wishes.get(state.door_name, DoorMode.MODE_CLOSED)
        if state.current_mode.value != wish:
            self._set_door(state.door_name, wish == DoorMode.MODE_OPEN)
        elif wish == DoorMode.MODE_OPEN:
            self._dispatcher.door_is_open(state.door_name)

    def figures(self) -> dict[str, float]:
        sequences = self._sequences.values()
        return {
            "commands": self._dispatcher.commands,
            "doors_opened": self._dispatcher.doors_opened,
            "received_share": sum(map(len, sequences)) / max(sum(each[-1] - each[0] + 1 for each in sequences), 1),
            **{f"received_{topic}": count for topic, count in self._received.items()},
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_worlds_option(parser)
    files = Files(parser.parse_args().rmf_worlds)

    stop = StopSignal()
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    node = rclpy.create_node("fleet", start_parameter_services=False)
    fleet = Fleet(node, files)
    while not stop.received and not fleet.connected():
        fleet.work()
    print(READY, flush=True)
    while not stop.received:
        fleet.work()
    print(json.dumps(fleet.figures()), flush=True)
    stop.ignore_further()
    node.destroy_node()
    rclpy.shutdown()


if __name__ == "__main__":
    main()
