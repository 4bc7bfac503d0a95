"""Progress and errors. All of it goes to standard error, since standard output belongs to the user's command."""

import shlex
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NoReturn


class WorkspaceError(Exception):
    """A failure that the user can act on, shown without a traceback."""


def say(text: str) -> None:
    print(f"[workspace] {text}", file=sys.stderr, flush=True)


def run(command: Sequence[str | Path], env: Mapping[str, str], cwd: Path | None = None) -> None:
    """Run one step, keeping it away from standard input and output. Raises WorkspaceError when it fails."""
    # The open descriptors are the locks of `folders.claimed`.
    step = subprocess.run(command, env=env, cwd=cwd, stdin=subprocess.DEVNULL, stdout=sys.stderr, close_fds=False)
    if step.returncode != 0:
        raise WorkspaceError(f"This step ended with status {step.returncode}: {shlex.join(map(str, command))}")


def run_main(main: Callable[[list[str]], None]) -> NoReturn:
    try:
        main(sys.argv[1:])
    except WorkspaceError as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        say("Interrupted. The same command continues from here.")
        sys.exit(128 + signal.SIGINT)
    sys.exit(0)
