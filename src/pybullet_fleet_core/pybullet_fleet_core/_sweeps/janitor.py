"""A program that clears up after a local Ray when its sweep has ended, even by SIGKILL.

Ray's agents would stay for a minute or more, and its folder for good. This takes that folder and the one that psutil is
in, and reads the ids of processes until its standard input ends. It imports nothing of ours, so that it stays small.
"""

import importlib
import shutil
import signal
import sys
from contextlib import suppress


def _main(folder: str, library: str) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    sys.path.append(library)
    psutil = importlib.import_module("psutil")
    # psutil notes when each began, and so never takes a later process with the same id for it.
    processes = []
    for line in sys.stdin:
        with suppress(psutil.Error):
            processes.append(psutil.Process(int(line)))
    for process in processes:
        with suppress(psutil.Error):
            process.kill()
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    _main(*sys.argv[1:])
