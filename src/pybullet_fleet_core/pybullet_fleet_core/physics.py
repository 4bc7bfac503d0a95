"""Dynamic bodies: their settings, their contacts, and many worlds of them at once."""

from ._facade.physics import Contact, Physics
from ._facade.worlds import Worlds, WorldState
from ._models.profiles import PhysicsProfile

__all__ = ["Contact", "Physics", "PhysicsProfile", "WorldState", "Worlds"]
