"""The gRPC front end. Its modules import the extra, so call `require_grpc` first."""

from importlib import import_module

from ..errors import UnsupportedError

ADDRESS = "127.0.0.1:50051"
STATE_RATE = 20.0


def require_grpc() -> None:
    for name in ("grpc", "grpc_health.v1.health", "grpc_reflection.v1alpha.reflection", "grpc_status.rpc_status"):
        try:
            import_module(name)
        except ImportError as error:
            hint = "pip install grpcio grpcio-health-checking grpcio-reflection grpcio-status"
            raise UnsupportedError(f"gRPC needs the extra grpc: {hint}. ({error})") from None
