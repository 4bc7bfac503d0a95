"""Child processes that do not outlive their parent."""

import ctypes
import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from typing import Self

_PR_SET_PDEATHSIG = 1


def node_command(parameters: Mapping[str, object], *ros_arguments: str) -> list[str]:
    """The command line of the node. Paths count as text."""
    values = {name: json.dumps(value, default=os.fspath, ensure_ascii=False) for name, value in parameters.items()}
    settings = [word for name, value in values.items() for word in ("-p", f"{name}:={value}")]
    return [sys.executable, "-m", "pybullet_fleet_ros", "--ros-args", *settings, *ros_arguments]


class Process:
    """Runs a command in a ROS domain and keeps its output. As a context manager, it stops the command on leaving.

    It is a process group of its own, so a Ctrl-C in the terminal reaches only the parent, which decides the order.
    """

    def __init__(self, command: Sequence[str], domain: int) -> None:
        self._log = tempfile.TemporaryFile("a+b")  # noqa: SIM115 (closed in __exit__)
        prctl = ctypes.CDLL(None).prctl
        self._child = subprocess.Popen(
            command,
            env={**os.environ, "ROS_DOMAIN_ID": str(domain)},
            stdin=subprocess.DEVNULL,
            stdout=self._log,
            stderr=subprocess.STDOUT,
            start_new_session=True,
            # Even a parent that is killed outright then leaves nothing running.
            preexec_fn=lambda: prctl(_PR_SET_PDEATHSIG, int(signal.SIGTERM)),
        )
        self.pid = self._child.pid

    @property
    def status(self) -> int | None:
        """The exit status, or None while it runs."""
        return self._child.poll()

    @property
    def output(self) -> str:
        file = self._log.fileno()
        return os.pread(file, os.fstat(file).st_size, 0).decode(errors="replace")

    def wait(self, timeout: float) -> int:
        return self._child.wait(timeout)

    def signal(self, number: int) -> None:
        """Signal the whole group, as a terminal does."""
        if self.status is None:
            os.killpg(self.pid, number)

    def stop(self, patience: float = 15.0) -> int:
        """Interrupt it, kill it if that does not help, and return its exit status."""
        self.signal(signal.SIGINT)
        try:
            return self.wait(patience)
        except subprocess.TimeoutExpired:
            self.signal(signal.SIGKILL)
            return self._child.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()
        self._log.close()
