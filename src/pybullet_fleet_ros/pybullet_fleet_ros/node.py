"""The node: a simulation, its bridges, and the loop that runs them."""

import math
import time
import traceback
from collections.abc import Callable, Sequence
from typing import Any

from rclpy.action import ActionServer
from rclpy.node import Node
from rclpy.parameter import Parameter

from pybullet_fleet_core import ErrorCode, FleetError
from pybullet_fleet_core.errors import RecordingError

from .bridges import BRIDGES, Bridge
from .context import Context
from .executor import Dispatcher
from .logs import sendable, warnings_logged
from .outlets import unthrottled
from .parameters import declare_parameters, given_parameters
from .physics import take_pace
from .world import make_simulation

# All in seconds of wall time.
_SHORTEST_POLL, _LONGEST_POLL = 0.002, 0.02
"""How often requests are looked for when steps leave no time to wait for them. A look costs as much as several steps,
so it is frequent only just after a request, when the next one is likely."""
_BURST = 0.02
"""How long a flood of requests may hold up a step, unless steps take longer themselves."""
_CATCHING_UP = 1.0
"""The same for the first of some requested steps, which is to find every command that was sent before."""
_LONGEST_WAIT = 0.02
"""Bounds the delay of throttled messages, of submitted commands and of the reaction to a signal."""
_FAREWELL = 0.2
"""For the last results to reach their clients."""

_MOST_FAILURES = 3


class FleetNode:
    """A simulation on ROS 2. Call `run`, and then `close`.

    Args:
        bridges: What to connect. Add your own to `BRIDGES`.
        options: Passed to `rclpy.node.Node`, such as ``context`` and ``parameter_overrides``.

    Raises:
        FleetError: A parameter is wrong, or a file that one names cannot be read or written.
    """

    NAME = "fleet_node"

    def __init__(self, bridges: Sequence[type[Bridge]] = BRIDGES, **options: Any) -> None:
        # Launch files often set use_sim_time for every node. Here it would make results expire in simulation time.
        overrides = [*options.pop("parameter_overrides", ()), Parameter("use_sim_time", value=False)]
        self.node = Node(self.NAME, parameter_overrides=overrides, **options)
        try:
            parameters = declare_parameters(self.node)
            with warnings_logged(self.node):
                self.sim, playback = make_simulation(parameters, given_parameters(self.node))
            if playback is None:
                take_pace(self.node, self.sim, given_parameters(self.node))
            self.context = Context(self.node, self.sim, parameters, playback)
        except BaseException:
            self.node.destroy_node()
            raise
        self._dispatcher = Dispatcher(self.node)
        self._bridges = [bridge(self.context) for bridge in bridges]
        self._next_poll = 0.0
        self.node.get_logger().info(
            f"Ready{', and paused' if parameters.start_paused else ''}: {len(self.sim.objects)} objects, "
            f"{len(self.sim.robots)} of them robots, on the {self.sim.backend} backend."
        )

    def run(self, until: Callable[[], bool]) -> None:
        """Step, publish and answer requests until `until`, which is asked between any two steps, returns true.

        It also returns when a client asks the simulator to quit.
        """
        pacer = self.context.pacer
        while not until() and not pacer.quitting:
            start = time.monotonic()
            wait = self._step_if_due(start)
            if pacer.ended:
                self._answer_waiting(start)
            else:
                self._update_bridges(start)
            self._serve(start, wait)

    def _answer_waiting(self, now: float) -> None:
        with unthrottled():
            self._update_bridges(now)
        self._send_answers()

    def _send_answers(self) -> None:
        pacer = self.context.pacer
        while pacer.ended:
            try:
                pacer.ended.pop(0)()
            except Exception:
                self.node.get_logger().error(f"An answer could not be sent:\n{traceback.format_exc()}")

    def _update_bridges(self, now: float) -> None:
        for bridge in self._bridges:
            try:
                bridge.update(now)
            except Exception:
                # A topic that cannot show some odd model is no reason to end everybody's simulation.
                message = f"{type(bridge).__name__} failed:\n{traceback.format_exc()}"
                self.node.get_logger().error(message, throttle_duration_sec=5.0)

    def _step_if_due(self, now: float) -> float:
        """Returns the wall seconds that are free until the next step."""
        context = self.context
        factor = context.parameters.real_time_factor
        wait = context.pacer.wait(now, self.sim.timestep / factor if factor else 0.0)
        if not wait and context.clock.exhausted:
            self.node.get_logger().error("Paused: simulation time has reached the largest stamp that ROS can hold.")
            context.pacer.halt()
            wait = math.inf
        elif not wait and context.playback is not None and context.playback.over:
            context.pacer.halt()
            wait = math.inf
        try:
            # Without a step this still applies submitted commands, and puts the recording on disk.
            self.sim.step(0 if wait else 1)
        except RecordingError as error:
            if context.playback is None:
                context.recorder.fail(error)
            else:
                context.playback.error = str(error)
        except FleetError as error:
            if self.sim.physics is None:
                raise
            self._survive(error)
        else:
            if not wait:
                context.physics_failures.in_a_row = 0
        if not wait:
            context.pacer.stepped()
        return wait

    def _survive(self, error: FleetError) -> None:
        """The next step starts new workers. If that keeps failing, time must not run on with the bodies frozen."""
        failures = self.context.physics_failures
        failures.count, failures.in_a_row, failures.last = (
            failures.count + 1,
            failures.in_a_row + 1,
            sendable(str(error)),
        )
        self.node.get_logger().error(failures.last)
        if failures.in_a_row >= _MOST_FAILURES:
            self.node.get_logger().error(f"Paused: physics has failed in {failures.in_a_row} steps in a row.")
            self.context.pacer.halt()

    def _serve(self, start: float, wait: float) -> None:
        now = time.monotonic()
        busy = now - start
        pacer = self.context.pacer
        if wait - busy > 0 or now >= self._next_poll or pacer.starting:
            longest = 0.0 if pacer.stepping else _LONGEST_WAIT
            if not self._dispatcher.serve(min(wait - busy, longest), max(busy, _BURST)) and pacer.starting:
                self._dispatcher.serve(0.0, _CATCHING_UP)
            now = time.monotonic()
            self._next_poll = now + min(max(now - self._dispatcher.worked_at, _SHORTEST_POLL), _LONGEST_POLL)

    def close(self) -> None:
        """End the open moves, send what is left to send, finish the recording, and destroy the node."""
        self.context.moves.end_all(ErrorCode.CANCELED, "The simulator is shutting down.")
        pacer = self.context.pacer
        pacer.quitting = True
        pacer.end_requests()
        if pacer.ended:
            self._answer_waiting(time.monotonic())
        for bridge in self._bridges:
            bridge.close()
        deadline = time.monotonic() + _FAREWELL
        while (left := deadline - time.monotonic()) > 0:
            self._dispatcher.serve(left, _FAREWELL)
            self._send_answers()
        self._dispatcher.close()
        # Last, since a request could be applied up to here.
        self.context.recorder.close()
        if self.sim.physics is not None:
            self.sim.physics.close()
        # `destroy_node` leaves action servers alone, and they would keep the node in the graph until it is collected.
        for waitable in list(self.node.waitables):
            if isinstance(waitable, ActionServer):
                waitable.destroy()
        self.node.destroy_node()
