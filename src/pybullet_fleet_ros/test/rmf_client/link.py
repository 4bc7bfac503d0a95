"""The client's endpoints, which record all that passes through them."""

from collections import defaultdict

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
        self._node, self._publishers, self._subscriptions = node, [], []
        self._callbacks = defaultdict(list)
        # The profile of ROS's own time source.
        latest = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
        self._subscriptions.append(node.create_subscription(Clock, "/clock", self._on_clock, latest))

    def _on_clock(self, message):
        self.now = message.clock

    def subscribe(self, kind, topic, callback=None, depth=100):
        """Parts that listen to one topic share a reader, because Python pays for each message that it takes."""

        def deliver(message):
            self.heard[topic].append(message)
            for each in self._callbacks[topic]:
                each(message)

        if topic not in self.heard:
            self.heard[topic] = []
            self._subscriptions.append(self._node.create_subscription(kind, topic, deliver, depth))
        if callback:
            self._callbacks[topic].append(callback)

    def publisher(self, kind, topic, profile):
        """A function that publishes a message."""
        publisher = self._node.create_publisher(kind, topic, profile)
        self._publishers.append(publisher)

        def publish(message):
            self.sent[topic].append(message)
            publisher.publish(message)

        return publish

    def close(self):
        for subscription in self._subscriptions:
            self._node.destroy_subscription(subscription)
        for publisher in self._publishers:
            self._node.destroy_publisher(publisher)
