"""The `Server` class."""

import asyncio
import re
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, Self

from .._facade import checks
from .._facade.simulation import Simulation
from .._facade.snapshot_folder import SnapshotFolder
from .._models.resources import absolute
from ..errors import InvalidValueError, UnsupportedError
from . import ADDRESS, STATE_RATE, loading
from .access import Address, read_token, server_credentials
from .calls import Calls, Job
from .capture import run_of
from .event_feed import EventFeed
from .handlers import Handlers
from .pacing import OwnPacer, Pacer, Timekeeper
from .schema import SERVICE, STREAMS, pb
from .state_feed import StateFeed
from .transport import Transport, Unary, network_loop

_LONGEST_WAIT = 0.02
"""Seconds. It bounds the delay of a state that the rate held back, and of the reaction to `until`."""


class Server:
    """Serves a simulation over gRPC until `close`. Use it on the simulation's thread, and call `run`.

    Args:
        address: HOST:PORT, where the port 0 is any free one. Beyond loopback it needs TLS and a token.
        resource_paths: The folders whose files requests can load.
        snapshot_dir: The folder of the snapshots. Without one, requests for them are refused.
        state_rate: The most states per wall second on the streams. 0: after every step.
        tls_cert: A PEM file with the certificate chain, whose key is in `tls_key`.
        token_file: Holds the token that each call must bring. By default that is in FLEETSIM_TOKEN, if anywhere.
        pacer: For a loop of your own in place of `run`, which must call `update`. It has the attribute ``paused``, and
            ``request_steps(count, done)``: take these steps during a pause, call ``done(steps taken)``, and return a
            function that ends them early.
    """

    def __init__(
        self,
        sim: Simulation,
        address: str = ADDRESS,
        *,
        resource_paths: Iterable[checks.PathLike] = (),
        snapshot_dir: checks.PathLike | None = None,
        state_rate: float = STATE_RATE,
        tls_cert: checks.PathLike | None = None,
        tls_key: checks.PathLike | None = None,
        token_file: checks.PathLike | None = None,
        pacer: Pacer | None = None,
    ) -> None:
        if not isinstance(sim, Simulation):
            raise InvalidValueError(f"sim must be a Simulation, got {checks.brief(sim)}.")
        where, token = Address.of(address), read_token(token_file)
        credentials = server_credentials(where, tls_cert, tls_key, token is not None)
        self._folders = [absolute(each) for each in checks.paths("resource_paths", resource_paths) if each != ""]
        snapshots = None if snapshot_dir is None else SnapshotFolder(snapshot_dir)
        self._sim, self._pacer, self._loop = sim, pacer or OwnPacer(), network_loop()
        self._calls = Calls(sim)
        self._states = StateFeed(sim, self._pacer, self._loop, checks.number("state_rate", state_rate, 0))
        self._events = EventFeed(sim, self._loop, self._states.capture)
        self._time = Timekeeper(sim, self._pacer, self._publish)
        self._handlers = Handlers(sim, self._folders, snapshots, self._states, self._events, self._time.clock)
        self._builder = ThreadPoolExecutor(1, "fleetsim-load")
        unary = {method.name: self._unary(method.name) for method in SERVICE.methods if method.name not in STREAMS}
        streams = {"StreamState": self._states.stream, "StreamEvents": self._events.stream}
        self._transport = Transport(self._calls, unary, streams)
        port = asyncio.run_coroutine_threadsafe(self._transport.start(where, credentials, token), self._loop).result()
        self._address = str(where.pinned._replace(port=port))

    def _unary(self, name: str) -> Unary:
        if name == "Load":
            return self._load
        method = re.sub("(?<=.)(?=[A-Z])", "_", name).lower()
        handle = getattr(self._time if name in ("Pause", "Resume", "Step") else self._handlers, method)
        return lambda request, job: self._calls.between_steps(job, partial(_respond, name, handle, request))

    async def _load(self, request: Any, job: Job) -> Any:
        def build() -> bytes:
            job.require_wanted()
            return loading.build(request, self._sim, self._folders)

        snapshot = await self._loop.run_in_executor(self._builder, build)
        return await self._calls.between_steps(job, partial(_respond, "Load", self._handlers.load, snapshot))

    @property
    def address(self) -> str:
        """With the port that it got."""
        return self._address

    @property
    def paused(self) -> bool:
        """It can be set."""
        return self._pacer.paused

    @paused.setter
    def paused(self, paused: bool) -> None:
        self._pacer.paused = checks.flag("paused", paused)

    def run(self, until: Callable[[], object] = lambda: False, real_time_factor: float = 1.0) -> None:
        """Step and answer until `until`, which is asked between any two steps, returns true.

        A factor of 0 is as fast as it can. It pauses on a scenario's last step. After an exception from a step it can
        be called again.
        """
        sim, pacer, factor = self._sim, self._pacer, checks.number("real_time_factor", real_time_factor, 0)
        if not isinstance(pacer, OwnPacer) or self._calls.closed:
            raise UnsupportedError("run() needs a server that is open, and that was made without a pacer.")
        while not until():
            self._calls.arrived.clear()
            wait = pacer.wait(start := time.monotonic(), sim.timestep / factor if factor else 0.0)
            try:
                sim.step(0 if wait else 1)
            finally:
                if not wait:
                    if (run := run_of(sim)) is not None and sim.tick == run._service.plan.steps:
                        pacer.paused = True
                    pacer.stepped()
                self.update()
            if wait and not pacer.owed:
                self._calls.arrived.wait(min(wait - (time.monotonic() - start), _LONGEST_WAIT))

    def update(self) -> None:
        """In a loop of your own, call this after each ``sim.step(1)``, and each ``sim.step(0)`` of a pause."""
        self._time.update()
        self._states.update()
        self._events.update()

    def _publish(self) -> None:
        self._states.update(at_once=True)
        self._events.update()

    def close(self) -> None:
        """Send what is left to send, end all calls and streams, and free the port. Does nothing the second time."""
        if self._calls.closed:
            return
        self._calls.closed = True
        try:
            self._time.update()
            self._time.end_steps()
            self._publish()
        finally:
            stopping = self._transport.stop(self._states.ring, self._events.ring)
            asyncio.run_coroutine_threadsafe(stopping, self._loop).result()
            self._builder.shutdown(wait=False, cancel_futures=True)
            self._events.listen(frozenset())
            self._handlers.commands.stop_listening()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Server {self._address}{', closed' * self._calls.closed}>"


def _respond(name: str, handle: Callable[[Any], Any], request: Any) -> Any:
    result = handle(request)
    if result is None or isinstance(result, dict):
        return getattr(pb, f"{name}Response")(**result or {}).SerializeToString()
    return result
