"""Learning: a pure step for `jax.jit` and `jax.vmap`, and a Gymnasium environment on it.

Importing this module registers the environment ``FleetNavigation-v0``, if Gymnasium is installed.
"""

from importlib.util import find_spec

from .errors import UnsupportedError

try:
    from ._learning.world import World, WorldContacts, WorldState
except ImportError as error:
    raise UnsupportedError(f"Learning needs JAX: {error}. Install it with: pip install jax gymnasium.") from error

__all__ = ["World", "WorldContacts", "WorldState"]

if find_spec("gymnasium") is not None:
    from ._learning.envs import register

    register()
