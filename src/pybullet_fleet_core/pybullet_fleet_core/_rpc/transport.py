"""The network's side of the server: one thread for all calls and streams, so that no client can hold a thread."""

import asyncio
import hashlib
import threading
from collections.abc import AsyncGenerator, Awaitable, Callable, Mapping
from contextlib import aclosing
from functools import cache, partial
from typing import Any, TypeAlias

import grpc
from google.protobuf.message import DecodeError
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from ..errors import ErrorCode, FleetError, InvalidValueError
from . import limits
from .access import Address, TokenCheck
from .calls import Calls, Job
from .ring import Ring
from .schema import POOL, SERVICE, pb
from .statuses import CLOSING, Refusal, refusal_of

Unary: TypeAlias = Callable[[Any, Job], Awaitable[bytes]]
Stream: TypeAlias = Callable[[Any, Callable[[Callable[[], Any]], Awaitable[Any]]], AsyncGenerator[bytes, None]]

_GRACE = 0.5
_OPTIONS = (
    # With it, a second server on the same port would silently get half of the clients.
    ("grpc.so_reuseport", 0),
    ("grpc.max_receive_message_length", limits.REQUEST_BYTES),
    ("grpc.max_concurrent_streams", 256),
    # These find a client that has gone without a word, and let clients find that of us.
    ("grpc.keepalive_time_ms", 20_000),
    ("grpc.keepalive_timeout_ms", 20_000),
    ("grpc.keepalive_permit_without_calls", 1),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.http2.min_ping_interval_without_data_ms", 5000),
)


@cache
def network_loop() -> asyncio.AbstractEventLoop:
    """One for all servers of the process, since gRPC's poller serves several loops badly."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="fleetsim-grpc", daemon=True).start()
    return loop


class Transport:
    """Its coroutines run on `network_loop`."""

    def __init__(self, calls: Calls, unary: Mapping[str, Unary], streams: Mapping[str, Stream]) -> None:
        self._calls, self._streams = calls, 0
        self._methods = {
            **{
                name: grpc.unary_unary_rpc_method_handler(partial(self._call, name, each))
                for name, each in unary.items()
            },
            **{
                name: grpc.unary_stream_rpc_method_handler(partial(self._stream, name, each))
                for name, each in streams.items()
            },
        }

    async def start(self, address: Address, credentials: Any, token: str | None) -> int:
        """Returns the port."""
        self._server = server = grpc.aio.server(interceptors=[TokenCheck(token)] if token else [], options=_OPTIONS)
        server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(SERVICE.full_name, self._methods)])
        self._health = health.aio.HealthServicer()
        await self._health.set(SERVICE.full_name, health_pb2.HealthCheckResponse.SERVING)
        health_pb2_grpc.add_HealthServicer_to_server(self._health, server)
        names = SERVICE.full_name, health.SERVICE_NAME, reflection.SERVICE_NAME
        reflection.enable_server_reflection(names, server, POOL)
        try:
            where = str(address.pinned)
            port = server.add_secure_port(where, credentials) if credentials else server.add_insecure_port(where)
        except RuntimeError:
            raise InvalidValueError(f"Cannot listen on {address}: it is in use, or is not this machine's.") from None
        await server.start()
        return int(port)

    async def stop(self, *rings: Ring) -> None:
        await self._health.enter_graceful_shutdown()
        await self._calls.abandon()
        for ring in rings:
            ring.close()
        await self._server.stop(_GRACE)

    @staticmethod
    async def _parse(name: str, data: bytes, context: Any) -> Any:
        try:
            request = getattr(pb, f"{name}Request").FromString(data)
            if len(getattr(request, "request_id", "")) <= limits.REQUEST_ID:
                return request
            message = f"A request id has at most {limits.REQUEST_ID} characters."
        except (DecodeError, UnicodeDecodeError):
            message = f"The request is no {name}Request."
        await Refusal("INVALID_ARGUMENT", message, ErrorCode.INVALID_VALUE).send(context)

    async def _call(self, name: str, handle: Unary, data: bytes, context: Any) -> Any:
        request = await self._parse(name, data, context)
        key, digest = getattr(request, "request_id", ""), b""
        if key:
            # The same fields can be put on the wire in several ways.
            digest = hashlib.sha256(name.encode() + request.SerializeToString(deterministic=True)).digest()
        answer = await self._calls.answer(partial(handle, request), context.time_remaining(), key, digest, len(data))
        if isinstance(answer, Refusal):
            await answer.send(context)
        return answer

    async def _stream(self, name: str, stream: Stream, data: bytes, context: Any) -> None:
        async def ask(command: Callable[[], Any]) -> Any:
            answer = await self._calls.answer(lambda job: self._calls.between_steps(job, command), None)
            if isinstance(answer, Refusal):
                await answer.send(context)
            return answer

        request, ending = await self._parse(name, data, context), CLOSING
        if self._streams >= limits.STREAMS:
            await Refusal("RESOURCE_EXHAUSTED", f"At most {limits.STREAMS} streams can be open.").send(context)
        self._streams += 1
        try:
            async with aclosing(stream(request, ask)) as messages:
                async for message in messages:
                    # This waits while the client does not read, so it never has more than one message here.
                    await context.write(message)
        except FleetError as error:
            ending = refusal_of(error)
        except grpc.aio.InternalError:
            # The client went in the middle of a write.
            return
        finally:
            self._streams -= 1
        await ending.send(context)
