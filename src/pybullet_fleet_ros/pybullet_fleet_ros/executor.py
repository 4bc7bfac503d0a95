"""Answering requests between steps, on the thread that steps."""

import time
import traceback

from rclpy.executors import SingleThreadedExecutor, TimeoutException
from rclpy.node import Node


class Dispatcher:
    """Runs a node's callbacks in bounded bursts. With one thread, a command always finds a whole step.

    Attributes:
        worked_at: The monotonic time at which it last had something to do.
    """

    def __init__(self, node: Node) -> None:
        self.worked_at = 0.0
        self._logger = node.get_logger()
        self._executor = SingleThreadedExecutor(context=node.context)
        self._executor.add_node(node)

    def serve(self, wait: float, budget: float) -> bool:
        """Wait up to `wait` seconds for work, and then work for up to `budget` seconds. Returns whether all is done."""
        if wait > 0 and not self._run_one(wait):
            return True
        deadline = time.monotonic() + budget
        while self._run_round():
            if time.monotonic() >= deadline:
                return False
        return True

    def _run_round(self) -> bool:
        # rclpy takes one request from each ready entity, and then reports a timeout even if more are queued.
        worked = False
        for _ in range(10_000):
            if not self._run_one(0.0):
                break
            worked = True
        return worked

    def _run_one(self, wait: float) -> bool:
        try:
            task, _, _ = self._executor.wait_for_ready_callbacks(timeout_sec=wait)
        except TimeoutException:
            return False
        task()
        self.worked_at = time.monotonic()
        if (error := task.exception()) is not None:
            self._logger.error("A callback failed:\n" + "".join(traceback.format_exception(error)))
        return True

    def close(self) -> None:
        self._executor.shutdown()
