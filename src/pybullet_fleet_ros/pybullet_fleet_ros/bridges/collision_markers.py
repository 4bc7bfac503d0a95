"""``fleet/collision_markers``: a red ball on each robot that touches something."""

from geometry_msgs.msg import Point, Vector3
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from ..context import Context
from ..outlets import StateOutlet
from .base import Bridge

_DIAMETER = 0.8


class CollisionMarkersBridge(Bridge):
    """These change all the time, so they have a topic apart from the scene, which is large and latched."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._outlet = StateOutlet(context.node, MarkerArray, "fleet/collision_markers")

    def update(self, now: float) -> None:
        context = self.context
        if not self._outlet.due(now, context.parameters.marker_rate, context.version):
            return
        touching = {name for pair in context.sim.collisions for name in pair}
        robots = context.sim.group(sorted(touching & context.roster.fleet.ros_names.keys()))
        marker = Marker(
            header=Header(frame_id=context.parameters.world_frame),
            ns="collisions",
            type=Marker.SPHERE_LIST,
            action=Marker.ADD if len(robots) else Marker.DELETE,
            scale=Vector3(x=_DIAMETER, y=_DIAMETER, z=_DIAMETER),
            color=ColorRGBA(r=1.0, g=0.1, b=0.1, a=0.6),
            points=[Point(x=x, y=y, z=z) for x, y, z in robots.positions.tolist()],
        )
        self._outlet.publish(MarkerArray(markers=[marker]))
