"""Backends: the interchangeable ways to advance the arrays."""

from .._state.state import State
from ..errors import UnsupportedError
from .interface import SimBackend

_CURES = {
    "native": "Install the package with pip or colcon, which builds it",
    "numpy": "Install SciPy",
    "jax": "Install it with: pip install jax",
}
BACKENDS = tuple(_CURES)


def make_backend(name: str, state: State, threads: int) -> SimBackend:
    """The backend of that name. Each is imported here, so that its engine is needed only by those who use it."""
    try:
        if name == "native":
            from .native import NativeBackend

            return NativeBackend(state, threads)
        if name == "jax":
            from .jax import JaxBackend

            return JaxBackend(state, threads)
        from .reference import NumpyBackend

        return NumpyBackend(state, threads)
    except ImportError as error:
        raise UnsupportedError(f"The {name} backend cannot be loaded: {error}. {_CURES[name]}.") from error
