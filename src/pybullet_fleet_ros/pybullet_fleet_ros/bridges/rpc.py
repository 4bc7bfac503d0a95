"""The gRPC service, on the node's simulation."""

from collections.abc import Callable

from pybullet_fleet_core import rpc
from pybullet_fleet_core.errors import InvalidValueError, UnsupportedError

from ..context import Context
from ..snapshot_folder import snapshot_folder
from .base import Bridge


class _Pacer:
    """Makes a Pause and a Resume do just what ``fleet/pause`` and ``fleet/resume`` do."""

    def __init__(self, context: Context) -> None:
        self._context = context

    @property
    def paused(self) -> bool:
        return self._context.pacer.paused

    @paused.setter
    def paused(self, paused: bool) -> None:
        pacer, playback = self._context.pacer, self._context.playback
        if not paused and playback is not None and playback.over:
            raise UnsupportedError(f"The playback is over at {playback.time:g} s.")
        pacer.paused = paused
        pacer.end_requests()

    def request_steps(self, count: int, done: Callable[[int], None]) -> Callable[[], None]:
        return self._context.pacer.request_steps(count, done)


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
            pacer=_Pacer(context),
        )
        context.node.get_logger().info(f"Serving gRPC on {self._server.address}")

    def update(self, now: float) -> None:
        if self._server is not None:
            self._server.update()

    def close(self) -> None:
        if self._server is not None:
            self._server.close()
