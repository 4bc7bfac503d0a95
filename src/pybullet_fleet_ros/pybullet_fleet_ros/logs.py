"""Getting the core's warnings and errors to ROS users."""

import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rclpy.node import Node

from pybullet_fleet_core import ErrorCode, FleetError, FleetWarning

_LONGEST_MESSAGE = 2000


@contextmanager
def warnings_logged(node: Node) -> Iterator[None]:
    """Send warnings to the node's log, where ROS users look."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", FleetWarning)
        yield
    for warning in caught:
        node.get_logger().warning(str(warning.message))


@contextmanager
def errors_answered(node: Node, answer: Any) -> Iterator[None]:
    """Put any exception into the ``error_code`` and ``error_msg`` of `answer`."""
    try:
        yield
    except FleetError as error:
        answer.error_code, answer.error_msg = int(error.code), sendable(str(error))
    except Exception as error:
        node.get_logger().error(f"A request failed unexpectedly:\n{traceback.format_exc()}")
        answer.error_code, answer.error_msg = int(ErrorCode.INTERNAL), sendable(repr(error))


def sendable(text: str) -> str:
    """`text`, fit for a message or the log whatever a client put into it."""
    # A file name can hold bytes that are not UTF-8, and rclpy cannot serialise those.
    text = text.encode(errors="replace").decode()
    return text if len(text) <= _LONGEST_MESSAGE else f"{text[:_LONGEST_MESSAGE]}..."
