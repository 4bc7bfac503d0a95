"""The gRPC service, on the node's simulation."""

from pybullet_fleet_core import rpc
from pybullet_fleet_core.errors import InvalidValueError

from ..context import Context
from ..snapshot_folder import snapshot_folder
from .base import Bridge


class RpcBridge(Bridge):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        parameters = context.parameters
        self._server: rpc.Server | None = None
        if not parameters.grpc_address:
            for name in ("grpc_tls_cert", "grpc_tls_key", "grpc_token_file"):
                if getattr(parameters, name):
                    raise InvalidValueError(f"The parameter {name} has no effect, since grpc_address is not set.")
            return
        self._server = rpc.Server(
            context.sim,
            parameters.grpc_address,
            resource_paths=parameters.resource_paths,
            snapshot_dir=snapshot_folder(parameters.snapshot_dir).path,
            state_rate=parameters.grpc_state_rate,
            tls_cert=parameters.grpc_tls_cert or None,
            tls_key=parameters.grpc_tls_key or None,
            token_file=parameters.grpc_token_file or None,
            pacer=context.pacer,
        )
        context.node.get_logger().info(f"Serving gRPC on {self._server.address}")

    def update(self, now: float) -> None:
        if self._server is not None:
            self._server.update()

    def close(self) -> None:
        if self._server is not None:
            self._server.close()
