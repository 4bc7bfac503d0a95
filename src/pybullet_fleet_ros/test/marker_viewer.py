"""A subscriber that keeps markers and places them by their frames, as a display of them has to."""

from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import Marker, MarkerArray

from pybullet_fleet_core import Pose


def to_pose(position, rotation):
    return Pose((position.x, position.y, position.z), (rotation.x, rotation.y, rotation.z, rotation.w))


class Viewer:
    def __init__(self, client, topic, profile):
        self.messages, self.markers, self.frames = [], {}, {}
        self.subscription = client.node.create_subscription(MarkerArray, topic, self._on_markers, profile)
        client.node.create_subscription(TFMessage, "/tf", self._on_frames, 100)

    def _on_markers(self, message):
        assert len({(marker.ns, marker.id) for marker in message.markers}) == len(message.markers)
        self.messages.append(message)
        for marker in message.markers:
            if marker.action == Marker.DELETEALL:
                self.markers.clear()
            elif marker.action == Marker.DELETE:
                self.markers.pop((marker.ns, marker.id), None)
            else:
                self.markers[marker.ns, marker.id] = marker

    def _on_frames(self, message):
        for each in message.transforms:
            self.frames[each.child_frame_id] = each

    def place(self, marker):
        """Its pose in the world, or None while a frame is missing."""
        frame, pose = marker.header.frame_id, to_pose(marker.pose.position, marker.pose.orientation)
        assert marker.frame_locked or frame == "map"
        while frame != "map":
            if frame not in self.frames:
                return None
            transform, frame = self.frames[frame].transform, self.frames[frame].header.frame_id
            pose = to_pose(transform.translation, transform.rotation) * pose
        return pose

    def namespaces_showing(self, item):
        """Those of the markers that lie where the shapes of `item` do. Empty unless every shape has one."""
        placed = [(self.place(marker), marker.ns) for marker in self.markers.values()]
        found = []
        for shape in item.shapes:
            wanted = item.pose * shape.pose
            found.append({namespace for pose, namespace in placed if pose and _close(pose, wanted)})
        return set.union(*found) if all(found) else set()

    def names(self):
        """The namespace of each text."""
        texts = [marker for marker in self.markers.values() if marker.type == Marker.TEXT_VIEW_FACING]
        assert len({marker.text for marker in texts}) == len(texts)
        return {marker.text: marker.ns for marker in texts}


def _close(one, other):
    alignment = abs(sum(a * b for a, b in zip(one.orientation, other.orientation, strict=True)))
    return max(abs(a - b) for a, b in zip(one.position, other.position, strict=True)) < 1e-4 and alignment > 1 - 1e-8
