"""``fleet/contacts``: where dynamic bodies meet others, and with what force."""

from geometry_msgs.msg import Point, Vector3
from std_msgs.msg import Header

import pybullet_fleet_core as core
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
            self._outlet.publish(Contacts(header=header, contacts=list(map(_message, physics.contacts))))


def _message(contact: core.Contact) -> Contact:
    return Contact(
        first=contact.first,
        second=contact.second or "",
        position=Point(**dict(zip("xyz", contact.position, strict=True))),
        normal=Vector3(**dict(zip("xyz", contact.normal, strict=True))),
        force=contact.force,
        distance=contact.distance,
        support=contact.support,
    )
