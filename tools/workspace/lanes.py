"""Using a second core: work that runs in another process, beside the caller's."""

import multiprocessing
import os
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")


def side_by_side(here: Callable[[], T], beside: Callable[[], T]) -> tuple[T, T]:
    """The results of both. What `beside` prints is shown afterwards, so that the two logs do not mix."""
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log")
        log.touch()
        sys.stdout.flush()
        try:
            with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
                other = pool.submit(_logged, beside, log)
                return here(), other.result()
        finally:
            print(log.read_text(errors="replace"), end="", flush=True)


def _logged(work: Callable[[], T], log: Path) -> T:
    with log.open("ab") as file:
        for stream in (1, 2):
            os.dup2(file.fileno(), stream)
    return work()
