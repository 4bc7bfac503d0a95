"""Starting a Ray of our own, or joining a cluster.

Left to itself Ray listens on every interface, finds its address by way of a public one, and asks the clouds' metadata
servers where it is. A sweep on one machine has no use for any of that.
"""

import importlib
import logging
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any
from unittest.mock import patch
from urllib.parse import urlsplit

from ..errors import InvalidValueError, UnsupportedError

_OLDEST = (2, 61)
_HINT = "pip install 'ray>={}.{}'".format(*_OLDEST)
_QUIET = {
    # With this at 0, on any system, Ray takes 127.0.0.1 for its address and binds its servers to that.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    # Under `uv run` it would send the working folder to the workers, and install packages there.
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
}
_UNWANTED = ("start_api_server", "start_monitor", "start_log_monitor")
"""No option keeps the first from starting. With the dashboard and the usage statistics off, it still asks the metadata
servers and reports that the statistics are off."""
NO_ACCELERATORS: dict[str, Any] = {"num_gpus": 0, "resources": {"TPU": 0}}
"""What is given is not detected, and Ray asks a metadata server about a TPU that it finds."""
_STORE_BYTES = 256 << 20
_LONGEST_TEMP = 20
"""Ray's sockets lie 85 characters further down, and their paths may have 107."""
_PATIENCE_S = 10


def _imported() -> Any:
    try:
        ray = importlib.import_module("ray")
    except ImportError as error:
        raise UnsupportedError(f"Sweeps need Ray ({error}). Install it with: {_HINT}") from None
    if tuple(map(int, ray.__version__.split(".")[:2])) < _OLDEST:
        raise UnsupportedError(f"Sweeps need a newer Ray than {ray.__version__}: {_HINT}")
    return ray


@contextmanager
def _quiet(**variables: str) -> Iterator[Any]:
    with patch.dict(os.environ, _QUIET | variables):
        ray = _imported()
        # It was read on import, which may have been earlier.
        with patch.object(ray._private.ray_constants, "ENABLE_RAY_CLUSTER", False):
            yield ray


@contextmanager
def on_loopback(token: str) -> Iterator[Any]:
    """Ray, set so that the nodes which this process starts keep to this machine, and serve only those with `token`."""
    variables = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": token, "RAY_enable_metrics_collection": "0"}
    # Ray's workers would yield to every other program, and crawl on a busy machine.
    variables["RAY_worker_niceness"] = "0"
    with _quiet(**variables) as ray, ExitStack() as stack:
        os.environ.pop("RAY_REDIS_ADDRESS", None)
        node = importlib.import_module("ray._private.node").Node
        if not all(hasattr(node, name) for name in _UNWANTED):
            raise UnsupportedError(
                f"Ray {ray.__version__} starts in a way that this release cannot keep off the network. "
                "Install 'ray=={}.{}.*', or start a cluster and give its --address.".format(*_OLDEST)
            )
        for name in _UNWANTED:
            stack.enter_context(patch.object(node, name, lambda *_, **__: None))
        yield ray


@contextmanager
def local(cpus: int | None, runs: int) -> Iterator[Any]:
    """A Ray of which no process and no file is left afterwards. By default it has this machine's cores."""
    with on_loopback(secrets.token_hex(32)) as ray, ExitStack() as stack:
        short = len(tempfile.gettempdir()) <= _LONGEST_TEMP
        folder = tempfile.mkdtemp(prefix="sweep", dir=None if short else "/tmp")
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        # Ray brings psutil along.
        psutil = importlib.import_module("psutil")
        program = [sys.executable, "-I", "-S", str(Path(__file__).with_name("janitor.py"))]
        library = str(Path(psutil.__path__[0]).parent)
        janitor = subprocess.Popen([*program, folder, library], stdin=subprocess.PIPE, bufsize=0, process_group=0)
        stack.enter_context(janitor)
        others = psutil.Process().children(recursive=True)

        def ours() -> list[Any]:
            return [process for process in psutil.Process().children(recursive=True) if process not in others]

        stack.callback(lambda: _end(ray, psutil, ours()))
        cpus = min(cpus or max(1, ray._private.utils.get_num_cpus()), runs)
        options = {"num_cpus": cpus, "object_store_memory": _STORE_BYTES, "_temp_dir": folder, **NO_ACCELERATORS}
        _init(ray, "local", "Ray did not start", include_dashboard=False, **options)
        if janitor.stdin is not None:
            with suppress(BrokenPipeError):
                janitor.stdin.write("".join(f"{process.pid}\n" for process in ours()).encode())
        yield ray


def _end(ray: Any, psutil: Any, ours: list[Any]) -> None:
    """Ray leaves its workers and agents to notice that their node is gone, which takes them a while."""
    try:
        ray.shutdown()
    finally:
        for process in ours:
            with suppress(psutil.Error):
                process.kill()
        psutil.wait_procs(ours, timeout=2)


@contextmanager
def cluster(address: str) -> Iterator[Any]:
    """Leaving it ends the runs that we have on it, and nothing else."""
    failure = f"Cannot join the Ray cluster at {address}"
    with _quiet() as ray:
        if address != "auto":
            # Ray would keep trying for many minutes.
            try:
                socket.create_connection(host_and_port(address), _PATIENCE_S).close()
            except (OSError, UnicodeError) as error:
                raise InvalidValueError(f"{failure}: {getattr(error, 'strerror', None) or error}.") from None
        try:
            _init(ray, address, failure)
            yield ray
        finally:
            ray.shutdown()


def host_and_port(address: str) -> tuple[str, int]:
    with suppress(ValueError):
        parts = urlsplit(address if "://" in address else f"ray://{address}")
        if parts.scheme == "ray" and parts.hostname and parts.port and not parts.path:
            return parts.hostname, parts.port
    raise InvalidValueError(f"--address is HOST:PORT, ray://HOST:PORT or auto, and not {address!r}.")


def _init(ray: Any, address: str, failure: str, **options: Any) -> None:
    handler = signal.getsignal(signal.SIGTERM)
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **options)
    except Exception as error:
        cause = str(error.__cause__ or error).strip()
        if "No node info found" in cause:
            cause = "this machine is not one of its nodes. Sweep from one that is, or give ray://HOST:PORT."
        raise UnsupportedError(f"{failure}: {cause}") from None
    finally:
        # Ray's own would end the process before the results so far are written.
        signal.signal(signal.SIGTERM, handler)
