"""A worker process, as the main one sees it."""

import contextlib
import json
import math
import os
import signal
import socket
import subprocess
import sys
import weakref
from collections.abc import Mapping
from typing import IO

import numpy as np

from ..._models.description import Model
from ...errors import ErrorCode, FleetError
from .batch import Batch, Records
from .channel import Channel, nameless_file
from .serving import Order, serve
from .setup import Setup

PATIENCE = 60.0
"""The seconds that any step may take, the start of the process and the building of its bodies included."""
PATIENCE_EACH = 0.01
"""And those for each body and substep, which is about a hundred times what a robot needs."""
_GLANCE = 0.25
# It imports neither the user's main module nor anything from a folder that the main process does not look in.
_PROGRAM = (
    "import json, sys; sys.path[:] = json.loads(sys.argv[1]); "
    f"from {serve.__module__} import serve; serve(int(sys.argv[2]), int(sys.argv[3]))"
)


class WorkerError(FleetError):
    """A physics worker cannot be started, has died or does not answer."""

    code = ErrorCode.INTERNAL


def _end(process: subprocess.Popen[bytes], channel: Channel, log: IO[bytes]) -> None:
    # It holds nothing that is not also here, and this works on one that is busy or stopped as well.
    process.kill()
    process.wait()
    channel.close()
    log.close()


class Worker:
    """It ends with this object, or with the main process."""

    def __init__(self, number: int) -> None:
        self.number = number
        self.fresh = False
        """Whether it is to forget its bodies before the next step."""
        self._models: dict[int, Model] = {}
        self._patience = PATIENCE
        try:
            self._start()
        except OSError as error:
            raise WorkerError(f"Physics worker {number} could not be started: {error}. Lower island_threads.") from None
        self.close = weakref.finalize(self, _end, self._process, self._channel, self._log)
        _LIVING.add(self)

    def _start(self) -> None:
        with contextlib.ExitStack() as opened:
            memory, self._log = opened.enter_context(nameless_file()), opened.enter_context(nameless_file())
            ours, theirs = map(opened.enter_context, socket.socketpair())
            ours.settimeout(_GLANCE)
            self._channel, shared = Channel(ours, memory), (theirs.fileno(), memory.fileno())
            # Ctrl-C does not reach a group of its own. In our session it gets SIGHUP if we die while it is stopped.
            self._process = subprocess.Popen(
                [sys.executable or "", "-P", "-c", _PROGRAM, json.dumps(list(map(str, sys.path))), *map(str, shared)],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=self._log,
                pass_fds=shared,
                process_group=0,
                env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
            )
            theirs.close()
            opened.pop_all()

    def begin(self, setup: Setup, batch: Batch, models: Mapping[int, Model]) -> None:
        """Have it start on a copy of `batch`."""
        used = {key: models[key] for key in np.unique(batch.bodies["model"]).tolist()}
        news: dict[int, Model | None] = dict.fromkeys(sorted(self._models.keys() - models.keys()))
        news |= {key: model for key, model in used.items() if self._models.get(key) is not model}
        if news:
            self._models = {key: model for key, model in (self._models | news).items() if model is not None}
        substeps = math.ceil(setup.timestep / setup.profile.step_size)
        self._patience = PATIENCE + PATIENCE_EACH * len(batch.bodies) * substeps
        try:
            self._channel.send(batch, Order(setup, self.fresh, news))
        except OSError as error:
            raise self._lost(error) from None
        self.fresh = False

    def finish(self) -> tuple[Batch, Records, dict[str, float]]:
        """Wait for the batch as it ends the step, the contacts and the times."""
        # Glances are counted and no clock is read, so that it does not matter if this process is suspended.
        for _ in range(math.ceil(self._patience / _GLANCE)):
            try:
                batch, answer = self._channel.receive()
            except TimeoutError:
                continue
            except OSError as error:
                raise self._lost(error) from None
            if isinstance(answer, FleetError):
                raise answer
            contacts, times = answer
            return batch, contacts, times
        raise self._failure(f"did not answer within {self._patience:.0f} s")

    def _lost(self, error: OSError) -> WorkerError:
        try:
            code = self._process.wait(5)
        except subprocess.TimeoutExpired:
            return self._failure(f"cannot be reached: {error}")
        if code < 0:
            return self._failure(f"died of signal {-code} ({signal.strsignal(-code)})")
        self._log.seek(0)
        last_words = self._log.read().decode(errors="replace").strip().splitlines()[-1:]
        return self._failure(": ".join([f"died with exit code {code}", *last_words]))

    def _failure(self, what: str) -> WorkerError:
        return WorkerError(
            f"Physics worker {self.number} (process {self._process.pid}) {what}. No dynamic body has moved in this "
            "step, and the next one starts new workers."
        )

    def disown(self) -> None:
        """In a forked child: leave the process to the parent, and keep nothing open that would keep it alive."""
        if self.close.detach():
            self._process.returncode = 0
            self._channel.close()
            self._log.close()


def _after_fork() -> None:
    for worker in _LIVING:
        worker.disown()


_LIVING: weakref.WeakSet[Worker] = weakref.WeakSet()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
