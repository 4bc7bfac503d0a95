"""Dynamic bodies: their settings and their contacts."""

from ._facade.physics import Contact, Physics
from ._models.profiles import PhysicsProfile

__all__ = ["Contact", "Physics", "PhysicsProfile"]
