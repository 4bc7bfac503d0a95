"""Taking calls from the network's thread to the simulation's, each request id once. It lives on the former."""

import asyncio
import math
import threading
import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import Any, TypeAlias

from .._facade.simulation import Simulation
from ..errors import ErrorCode
from . import limits
from .statuses import CLOSING, Refusal, refusal_of

_LATE = Refusal("DEADLINE_EXCEEDED", "The deadline passed before the call's turn, so it was not applied.")
_BUSY = Refusal("RESOURCE_EXHAUSTED", "Too many calls are waiting for the simulation. This one was not applied.")
_LAST_ANSWERS = 0.1
"""Seconds at shutdown for the answers of calls that were just applied."""


class _UnwantedError(Exception):
    """Nobody waits for the call any more."""


class Job:
    """One request, and all calls that wait for its answer."""

    def __init__(self, digest: bytes) -> None:
        self.digest = digest
        # Replaced and never edited, since other threads read it.
        self.deadlines: tuple[float, ...] = ()
        self.task: asyncio.Task[Any]

    def require_wanted(self) -> None:
        if max(self.deadlines, default=0.0) <= time.monotonic():
            raise _UnwantedError


Work: TypeAlias = Callable[[Job], Awaitable[Any]]


class Calls:
    def __init__(self, sim: Simulation) -> None:
        self._sim = sim
        self.arrived = threading.Event()
        self.closed = False
        self._tasks: set[asyncio.Task[Any]] = set()
        self._waiting_bytes = self._answer_bytes = 0
        self._open: dict[str, Job] = {}
        self._answers: OrderedDict[str, tuple[bytes, bytes | Refusal]] = OrderedDict()

    async def between_steps(self, job: Job, command: Callable[[], Any]) -> Any:
        """What `command` returns on the simulation's thread, or what the future that it returns comes to."""

        def apply(sim: Simulation) -> Any:
            if self.closed:
                raise _UnwantedError
            job.require_wanted()
            return command()

        submitted = self._sim.submit(apply)
        self.arrived.set()
        result = await asyncio.wrap_future(submitted)
        # Shielded, so that the simulation's thread never finds its future canceled.
        return await asyncio.shield(asyncio.wrap_future(result)) if isinstance(result, Future) else result

    async def answer(self, work: Work, seconds: float | None, key: str = "", digest: bytes = b"", size: int = 0) -> Any:
        """The result of `work` or a `Refusal`. For a `key` that is known, that of its first request."""
        deadline = math.inf if seconds is None else time.monotonic() + seconds
        while not self.closed:
            job, known = self._open.get(key), self._answers.get(key)
            if (job.digest if job else known[0] if known else digest) != digest:
                message = f"The request id {key!r} was used for another request."
                return Refusal("INVALID_ARGUMENT", message, ErrorCode.INVALID_VALUE)
            if known:
                return known[1]
            if job is None:
                if len(self._tasks) >= limits.WAITING_CALLS or self._waiting_bytes + size > limits.WAITING_BYTES:
                    return _BUSY
                job = self._start(work, key, digest, size)
            job.deadlines += (deadline,)
            try:
                # Unlike a plain await, this leaves the task alone when the client goes.
                await asyncio.wait([job.task])
            finally:
                index = job.deadlines.index(deadline)
                job.deadlines = job.deadlines[:index] + job.deadlines[index + 1 :]
            if job.task.cancelled():
                break
            # A retry can join a job in the very moment in which that is dropped.
            if job.task.result() is not _LATE or time.monotonic() >= deadline:
                return job.task.result()
        return CLOSING

    def _start(self, work: Work, key: str, digest: bytes, size: int) -> Job:
        job = Job(digest)
        job.task = asyncio.create_task(self._perform(work, job, key, size))
        self._tasks.add(job.task)
        self._waiting_bytes += size
        if key:
            self._open[key] = job
        return job

    async def _perform(self, work: Work, job: Job, key: str, size: int) -> Any:
        try:
            result = await work(job)
        except _UnwantedError:
            return _LATE
        except Exception as error:
            result = refusal_of(error)
        finally:
            self._tasks.discard(job.task)
            self._waiting_bytes -= size
            self._open.pop(key, None)
        if key:
            self._answers[key] = job.digest, result
            self._answer_bytes += _size(result)
            while len(self._answers) > limits.ANSWERS or self._answer_bytes > limits.ANSWER_BYTES:
                self._answer_bytes -= _size(self._answers.popitem(last=False)[1][1])
        return result

    async def abandon(self) -> None:
        """After `closed` is set."""
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=_LAST_ANSWERS)
        for task in list(self._tasks):
            task.cancel()


def _size(answer: bytes | Refusal) -> int:
    return len(answer.message if isinstance(answer, Refusal) else answer)
