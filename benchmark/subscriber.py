"""The other process of the node's benchmark: it counts the steps whose poses and TF arrive, without parsing them."""

import argparse
import json
import struct
import time
from functools import partial

import rclpy
from rclpy.signals import SignalHandlerOptions
from tf2_msgs.msg import TFMessage

from pybullet_fleet_msgs.msg import FleetPoses
from pybullet_fleet_ros.signals import StopSignal

READY = "ready"
# The type of each topic, and where the first stamp is in a serialised message.
_TOPICS = {"/fleet/poses": (FleetPoses, 4), "/tf": (TFMessage, 8)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("after", type=int, help="count the stamps after this one, in nanoseconds")
    parser.add_argument("last", type=int, help="end once both topics have reached this stamp")
    options = parser.parse_args()
    arrivals: dict[str, dict[int, float]] = {topic: {} for topic in _TOPICS}

    def note(topic: str, offset: int, data: bytes) -> None:
        seconds, nanoseconds = struct.unpack_from("<iI", data, offset)
        arrivals[topic].setdefault(seconds * 10**9 + nanoseconds, time.monotonic())

    stop = StopSignal()
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    node = rclpy.create_node("subscriber", start_parameter_services=False)
    executor = rclpy.executors.SingleThreadedExecutor()
    executor.add_node(node)
    for topic, (kind, offset) in _TOPICS.items():
        # The depth that tf2's listeners use.
        node.create_subscription(kind, topic, partial(note, topic, offset), 100, raw=True)
    while not stop.received and not all(arrivals.values()):
        executor.spin_once(timeout_sec=0.1)
    print(READY, flush=True)
    while not stop.received and not all(options.last in stamps for stamps in arrivals.values()):
        executor.spin_once(timeout_sec=0.1)
    counted = [[at for stamp, at in stamps.items() if stamp > options.after] for stamps in arrivals.values()]
    latest = max((at for times in counted for at in times), default=time.monotonic())
    print(json.dumps({"received": min(map(len, counted)), "latest": latest}), flush=True)
    stop.ignore_further()
    executor.shutdown()
    node.destroy_node()
    rclpy.shutdown()


if __name__ == "__main__":
    main()
