"""The gRPC service and its Python client. They need the extra ``grpc``, which is imported on first use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ._rpc import require_grpc as _require_grpc

if TYPE_CHECKING:
    from ._rpc.client import Client
    from ._rpc.mirror import State
    from ._rpc.schema import EventKind, Progress
    from ._rpc.server import Server
    from ._rpc.statuses import CallError

__all__ = ["CallError", "Client", "EventKind", "Progress", "Server", "State"]

_MODULES = dict(zip(__all__, ("statuses", "client", "schema", "schema", "server", "mirror"), strict=True))


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    _require_grpc()
    return getattr(import_module(f"._rpc.{_MODULES[name]}", __package__), name)
