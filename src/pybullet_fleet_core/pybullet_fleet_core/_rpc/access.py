"""Who may call: the address, TLS and the token."""

import hmac
import ipaddress
import os
import re
import ssl
from collections.abc import Callable
from typing import Any, NamedTuple

import grpc

from .._facade import checks
from .._models.text import decode, read_bytes
from ..errors import InvalidValueError, ModelError

TOKEN_VARIABLE = "FLEETSIM_TOKEN"
_ADDRESS = re.compile(r"(\[[0-9A-Fa-f:.]+\]|[A-Za-z0-9_.-]+):([0-9]{1,5})")
_TOKEN = re.compile(r"[!-~]{16,1024}")
_LARGEST_FILE = 1 << 20


class Address(NamedTuple):
    host: str
    port: int

    @classmethod
    def of(cls, text: str) -> "Address":
        match = _ADDRESS.fullmatch(checks.text("address", text))
        # gRPC would take these hosts for schemes.
        if not match or int(match[2]) > 65535 or match[1].lower() in ("unix", "unix-abstract", "external", "vsock"):
            raise InvalidValueError(f"An address is HOST:PORT, such as 127.0.0.1:50051, got {checks.brief(text)}.")
        return cls(match[1], int(match[2]))

    @property
    def pinned(self) -> "Address":
        """With a number for ``localhost``, which a hosts file could send anywhere."""
        return self._replace(host="127.0.0.1") if self.host.lower() == "localhost" else self

    @property
    def is_loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.pinned.host.strip("[]")).is_loopback
        except ValueError:
            return False

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"


def read_file(what: str, path: checks.PathLike) -> bytes:
    try:
        return read_bytes(checks.file(what, path), _LARGEST_FILE)
    except ModelError as error:
        raise InvalidValueError(f"Cannot read {what}: {error}") from None


def read_token(file: checks.PathLike | None) -> str | None:
    """From the file, or else from the environment. No message shows it."""
    if file is None and not os.environ.get(TOKEN_VARIABLE):
        return None
    text = os.environ[TOKEN_VARIABLE] if file is None else decode(read_file("the token file", file), str(file))
    if not _TOKEN.fullmatch(token := text.strip()):
        raise InvalidValueError(
            f"The token in {file or TOKEN_VARIABLE} must be 16 to 1,024 ASCII characters without spaces. "
            "Make one with: openssl rand -hex 24"
        )
    return token


def server_credentials(address: Address, cert: checks.PathLike | None, key: checks.PathLike | None, token: bool) -> Any:
    """None for no TLS. It raises unless the server may listen at `address`."""
    if (cert is None) != (key is None):
        raise InvalidValueError("TLS needs both a certificate and its key.")
    lacking = ["a TLS certificate with its key"] * (cert is None)
    lacking += [f"a token, in a file or in {TOKEN_VARIABLE}"] * (not token)
    if lacking and not address.is_loopback:
        raise InvalidValueError(f"{address} is not a loopback address, so it needs {', and '.join(lacking)}.")
    if cert is None or key is None:
        return None
    pair = read_file("the TLS key", key), read_file("the TLS certificate", cert)
    try:
        # gRPC would only say that it failed to bind.
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(checks.file("cert", cert), checks.file("key", key), password=lambda: b"")
    except OSError as error:
        raise InvalidValueError(
            f"{cert} and {key} are not a PEM certificate and its unencrypted key: {error}"
        ) from None
    return grpc.ssl_server_credentials([pair])


class TokenCheck(grpc.aio.ServerInterceptor):  # type: ignore[misc]
    """Guards every call, health checks and reflection too."""

    def __init__(self, token: str) -> None:
        self._token = token.encode()

    async def intercept_service(self, continuation: Callable[[Any], Any], details: Any) -> Any:
        scheme, _, token = dict(details.invocation_metadata or ()).get("authorization", "").partition(" ")
        if hmac.compare_digest(token.encode(errors="replace"), self._token) and scheme.lower() == "bearer":
            return await continuation(details)
        # A handler of this kind answers a call of any kind, and without reading its request.
        return grpc.stream_stream_rpc_method_handler(self._refuse)

    @staticmethod
    async def _refuse(requests: Any, context: Any) -> None:
        await context.abort(grpc.StatusCode.UNAUTHENTICATED, "Send the server's token as 'authorization: Bearer ...'.")
