"""The client's endpoints, which record all that passes through them."""

from collections import defaultdict
from functools import partial

from rclpy.qos import QoSProfile, ReliabilityPolicy
from ros_support import nanoseconds
from rosgraph_msgs.msg import Clock


def seconds(stamp):
    return nanoseconds(stamp) / 1e9


class Link:
    """`heard` and `sent` hold the messages by topic. `now` is the latest stamp of /clock."""

    def __init__(self, node):
        self.heard, self.sent = defaultdict(list), defaultdict(list)
        self.now = None
        self._node, self._publishers, self._readers = node, [], {}
        self._callbacks = defaultdict(list)
        # The profile of ROS's own time source.
        latest = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
        self._readers["/clock"] = node.create_subscription(Clock, "/clock", self._on_clock, latest)

    def _on_clock(self, message):
        self.now = message.clock

    def subscribe(self, kind, topic, callback=None, depth=100):
        """Parts that listen to one topic share a reader, because Python pays for each message that it takes."""
        if topic not in self._readers:
            self._readers[topic] = self._node.create_subscription(kind, topic, partial(self._drain, topic), depth)
        if callback:
            self._callbacks[topic].append(callback)

    def _drain(self, topic, message):
        """rclpy's executor takes one message a round, too few for the hotel's 1,500 states a second at factor 50."""
        reader, messages = self._readers[topic], [message]
        with reader.handle:
            for _ in range(reader.qos_profile.depth):
                if (taken := reader.handle.take_message(reader.msg_type, False)) is None:
                    break
                messages.append(taken[0])
        for message in messages:
            self.heard[topic].append(message)
            for callback in self._callbacks[topic]:
                callback(message)

    def publisher(self, kind, topic, profile):
        """A function that publishes a message."""
        publisher = self._node.create_publisher(kind, topic, profile)
        self._publishers.append(publisher)

        def publish(message):
            self.sent[topic].append(message)
            publisher.publish(message)

        return publish

    def close(self):
        for reader in self._readers.values():
            self._node.destroy_subscription(reader)
        for publisher in self._publishers:
            self._node.destroy_publisher(publisher)
