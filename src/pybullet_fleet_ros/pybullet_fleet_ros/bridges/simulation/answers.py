"""Services that answer with the standard's result codes, and not before the topics show what they did."""

import traceback
from collections.abc import Callable
from typing import Any

from simulation_interfaces.msg import Result

from pybullet_fleet_core import ErrorCode, FleetError

from ... import qos
from ...context import Context
from ...logs import sendable, warnings_logged

_CODES = {ErrorCode.UNKNOWN_NAME: Result.RESULT_NOT_FOUND, ErrorCode.REMOVED: Result.RESULT_NOT_FOUND}


class RefusedError(Exception):
    """Ends a request with one of the standard's codes."""

    def __init__(self, code: int, message: object) -> None:
        super().__init__(str(message))
        self.result = Result(result=code, error_message=sendable(str(message)))


def unsupported(message: str) -> RefusedError:
    return RefusedError(Result.RESULT_FEATURE_UNSUPPORTED, message)


def require_live(context: Context) -> None:
    if context.playback is not None:
        raise unsupported("A playback only shows what was recorded, and takes no changes.")


def serve_later(context: Context, kind: Any, name: str, handle: Callable[[Any, Callable[[Any], None]], None]) -> None:
    """Offer a service for which ``handle(request, reply)``, or something later, calls ``reply(response)``.

    The usual way, a callback that awaits a future, has rclpy poll it without rest, which leaves no time for steps. So
    the callback hands the request on, to where rclpy would send a response and gives the header that one needs.
    """
    service = context.node.create_service(kind, name, lambda request, _: request, qos_profile=qos.REQUESTS)
    send = service.send_response
    service.send_response = lambda request, header: handle(request, lambda response: send(response, header))


def serve(context: Context, kind: Any, name: str, handle: Callable[[Any, Any], None], *, changes: bool = False) -> None:
    """Offer a service. ``handle(request, response)`` fills the response in, or raises."""

    def answer(request: Any, reply: Callable[[Any], None]) -> None:
        response = kind.Response(result=Result(result=Result.RESULT_OK))
        try:
            with warnings_logged(context.node):
                handle(request, response)
        except Exception as error:
            reply(kind.Response(result=_result_of(context, error)))
            return
        if changes:
            context.pacer.ended.append(lambda: reply(response))
        else:
            reply(response)

    serve_later(context, kind, name, answer)


def _result_of(context: Context, error: Exception) -> Result:
    if isinstance(error, RefusedError):
        return error.result
    if isinstance(error, FleetError):
        return RefusedError(_CODES.get(error.code, Result.RESULT_OPERATION_FAILED), error).result
    context.node.get_logger().error(f"A request failed unexpectedly:\n{traceback.format_exc()}")
    return RefusedError(Result.RESULT_OPERATION_FAILED, repr(error)).result
