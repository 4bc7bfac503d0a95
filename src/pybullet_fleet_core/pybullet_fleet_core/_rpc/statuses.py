"""Errors as gRPC statuses, and back."""

import logging
from typing import Any, NamedTuple

import grpc
from google.rpc import error_details_pb2, status_pb2
from grpc_status import rpc_status

from ..errors import ErrorCode, FleetError, InvalidValueError
from .schema import sendable

DOMAIN = "pybullet_fleet"
_STATUSES = {
    ErrorCode.INVALID_VALUE: "INVALID_ARGUMENT",
    ErrorCode.UNKNOWN_NAME: "NOT_FOUND",
    ErrorCode.DUPLICATE_NAME: "ALREADY_EXISTS",
    ErrorCode.REMOVED: "NOT_FOUND",
    ErrorCode.UNSUPPORTED: "FAILED_PRECONDITION",
    ErrorCode.BAD_MODEL: "INVALID_ARGUMENT",
    ErrorCode.BAD_SNAPSHOT: "FAILED_PRECONDITION",
    ErrorCode.UNREACHABLE: "FAILED_PRECONDITION",
}
_ERRORS = {kind.code: kind for kind in FleetError.__subclasses__() if kind.__module__ == FleetError.__module__}


class CallError(FleetError):
    """A call failed on the way or in the server, and was not refused by the simulation. It may have been applied.

    Attributes:
        status: The name of gRPC's status code, such as "UNAVAILABLE" or "DEADLINE_EXCEEDED".
        request_id: That of the call, if it has one. With it, trying again acts once at most.
    """

    code = ErrorCode.INTERNAL

    def __init__(self, message: str, status: str = "UNKNOWN", request_id: str = "") -> None:
        super().__init__(message)
        self.status, self.request_id = status, request_id


class Refusal(NamedTuple):
    status: str
    message: str
    code: ErrorCode | None = None

    async def send(self, context: Any) -> None:
        """It raises, which ends the call."""
        status = status_pb2.Status(code=grpc.StatusCode[self.status].value[0], message=self.message)
        if self.code is not None:
            status.details.add().Pack(error_details_pb2.ErrorInfo(reason=self.code.name, domain=DOMAIN))
        sent = rpc_status.to_status(status)
        await context.abort(sent.code, sent.details, sent.trailing_metadata)


CLOSING = Refusal("UNAVAILABLE", "The simulator is shutting down.")


def refusal_of(error: Exception) -> Refusal:
    if isinstance(error, FleetError):
        return Refusal(_STATUSES.get(error.code, "INTERNAL"), sendable(str(error)), error.code)
    logging.getLogger(__package__).error("A gRPC call failed.", exc_info=error)
    return Refusal("INTERNAL", f"The simulator met a {type(error).__name__}. Its log has more.", ErrorCode.INTERNAL)


def error_of(call: Any, address: str, request_id: str = "") -> FleetError:
    """The error that the simulation raised, or else a `CallError`."""
    status, info = rpc_status.from_call(call), error_details_pb2.ErrorInfo()
    for detail in status.details if status else ():
        if detail.Unpack(info) and info.domain == DOMAIN and info.reason in ErrorCode.__members__:
            kind = _ERRORS.get(ErrorCode[info.reason])
            if kind is not None:
                return kind(call.details())
    if call.code() is grpc.StatusCode.INVALID_ARGUMENT:
        return InvalidValueError(call.details())
    return CallError(f"{address}: {call.code().name}: {call.details()}", call.code().name, request_id)
