"""Dynamic bodies: their settings, their contacts, and many worlds of them at once."""

from ._facade.physics import Contact, Physics
from ._facade.physics_world import World, WorldContacts, WorldState
from ._models.profiles import PhysicsProfile

__all__ = ["Contact", "Physics", "PhysicsProfile", "World", "WorldContacts", "WorldState"]
