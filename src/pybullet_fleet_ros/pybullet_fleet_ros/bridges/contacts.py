"""``fleet/contacts``: where dynamic bodies meet others, and with what force."""

from geometry_msgs.msg import Point, Vector3
from std_msgs.msg import Header

from pybullet_fleet_msgs.msg import Contact, Contacts

from ..context import Context
from ..outlets import StateOutlet
from .base import Bridge


class ContactsBridge(Bridge):
    """Silent without physics, and in a playback, whose frames hold no forces."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._outlet = StateOutlet(context.node, Contacts, "fleet/contacts")

    def update(self, now: float) -> None:
        context = self.context
        if (physics := context.sim.physics) is None or context.playback is not None:
            return
        if self._outlet.due(now, context.parameters.contact_rate, context.version):
            header = Header(stamp=context.clock.stamp, frame_id=context.parameters.world_frame)
            contacts = [
                Contact(
                    first=each.first,
                    second=each.second or "",
                    position=Point(x=each.position[0], y=each.position[1], z=each.position[2]),
                    normal=Vector3(x=each.normal[0], y=each.normal[1], z=each.normal[2]),
                    force=each.force,
                    distance=each.distance,
                    support=each.support,
                )
                for each in physics.contacts
            ]
            self._outlet.publish(Contacts(header=header, contacts=contacts))
