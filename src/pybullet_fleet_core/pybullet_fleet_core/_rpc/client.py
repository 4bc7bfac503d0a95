"""The `Client` class."""

import itertools
import time
import uuid
from collections.abc import Generator
from contextlib import closing
from typing import Any, Self

import grpc

from .._facade import checks
from ..errors import InvalidValueError, UnknownNameError
from . import ADDRESS
from .access import Address, read_file, read_token
from .mirror import Mirror, State
from .schema import SERVICE, STREAMS, EventKind, pb
from .statuses import error_of

_ATTEMPTS, _FIRST_PAUSE, _LONGEST_PAUSE = 10, 0.05, 1.0
_OPTIONS = (
    ("grpc.max_receive_message_length", -1),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
    ("grpc.keepalive_time_ms", 30_000),
    ("grpc.http2.max_pings_without_data", 0),
    # Otherwise a new client would take over an old one's connection, and wait out that one's backoff.
    ("grpc.use_local_subchannel_pool", 1),
)


class Client:
    """Calls a `Server`. Any thread can use it. A refusal raises the simulation's own error, and the rest `CallError`.

    Args:
        tls_ca: A PEM file with the certificates to trust. Beyond loopback TLS is always used, by default with gRPC's.
        token_file: Holds the server's token. By default that is in FLEETSIM_TOKEN, if anywhere.
        timeout: Wall seconds for a call with all its retries. None: no limit.
    """

    def __init__(
        self,
        address: str = ADDRESS,
        *,
        tls_ca: checks.PathLike | None = None,
        token_file: checks.PathLike | None = None,
        timeout: float | None = 60.0,
    ) -> None:
        where, token = Address.of(address), read_token(token_file)
        self._address, self._timeout = address, None if timeout is None else checks.number("timeout", timeout)
        self._metadata = [("authorization", f"Bearer {token}")] if token else []
        options = [*_OPTIONS, ("grpc.enable_http_proxy", int(not where.is_loopback))]
        if tls_ca is None and where.is_loopback:
            self._channel = grpc.insecure_channel(str(where.pinned), options)
        else:
            roots = None if tls_ca is None else read_file("tls_ca", tls_ca)
            self._channel = grpc.secure_channel(address, grpc.ssl_channel_credentials(roots), options)

    def call(self, method: str, /, **fields: Any) -> Any:
        """Make a call of ``fleet.proto``, such as ``call("Step", steps=5)``, and return its response message.

        A message among the `fields` is a dict. If the connection fails, the call is sent again with the same
        ``request_id``, which is a random one unless you give it.
        """
        if method not in SERVICE.methods_by_name or method in STREAMS:
            raise UnknownNameError.among(
                "call", method, (name for name in SERVICE.methods_by_name if name not in STREAMS)
            )
        request = _request(method, fields)
        if hasattr(request, "request_id") and not request.request_id:
            request.request_id = uuid.uuid4().hex
        data, start = request.SerializeToString(), time.monotonic()
        send = self._channel.unary_unary(f"/{SERVICE.full_name}/{method}")
        for attempt in itertools.count(1):
            left = None if self._timeout is None else self._timeout - (time.monotonic() - start)
            try:
                return getattr(pb, f"{method}Response").FromString(send(data, left, self._metadata))
            except grpc.RpcError as failure:
                pause = min(_FIRST_PAUSE * 2**attempt, _LONGEST_PAUSE)
                late = self._timeout is not None and time.monotonic() + pause >= start + self._timeout
                if failure.code() is not grpc.StatusCode.UNAVAILABLE or attempt == _ATTEMPTS or late:
                    raise error_of(failure, self._address, getattr(request, "request_id", "")) from None
                time.sleep(pause)

    def states(self) -> Generator[State, None, None]:
        """The state now, and again whenever the server sends a change. It ends only by `close` or with an error."""
        mirror = Mirror()
        with closing(self._stream("StreamState")) as responses:
            for response in responses:
                yield mirror.take(response.state, response.fell_behind)

    def events(self, *kinds: EventKind) -> Generator[Any, None, None]:
        """Each ``StreamEventsResponse`` for these kinds, or for all. Nothing that happens after this call is missed."""
        responses = self._stream("StreamEvents", kinds=kinds)
        next(responses)
        return responses

    def _stream(self, method: str, **fields: Any) -> Generator[Any, None, None]:
        data = _request(method, fields).SerializeToString()
        call = self._channel.unary_stream(f"/{SERVICE.full_name}/{method}")(data, None, self._metadata)
        try:
            yield from map(getattr(pb, f"{method}Response").FromString, call)
        except grpc.RpcError as failure:
            raise error_of(failure, self._address) from None
        finally:
            call.cancel()

    def close(self) -> None:
        self._channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _request(method: str, fields: dict[str, Any]) -> Any:
    kind = getattr(pb, f"{method}Request")
    for name, value in fields.items():
        # Protobuf would take a text for a list of its letters.
        if isinstance(value, str) and not isinstance(getattr(kind(), name, ""), str | int):
            raise InvalidValueError(f"{name} of {method} is not a text, got {checks.brief(value)}.")
    try:
        return kind(**fields)
    except (TypeError, ValueError) as error:
        raise InvalidValueError(f"These fields make no {method}Request: {error}") from None
