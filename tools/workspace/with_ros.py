"""The command tools/with-ros."""

import os
import signal
import sys

from workspace.assembly import Workspace
from workspace.console import WorkspaceError

_USAGE = """usage: tools/with-ros [--no-build | --physics] COMMAND [ARGUMENT]...

Runs COMMAND in the built workspace, building what is out of date first.
  --no-build  use the workspace as it was last built
  --physics   also install PyBullet, which a Python newer than 3.11 has to compile"""


def main(arguments: list[str]) -> None:
    if arguments[:1] in (["-h"], ["--help"]):
        print(_USAGE)
        return
    build, physics = arguments[:1] != ["--no-build"], arguments[:1] == ["--physics"]
    command = arguments if build and not physics else arguments[1:]
    if not command or command[0].startswith("-"):
        raise WorkspaceError(_USAGE)

    workspace = Workspace()
    if build:
        workspace.update(*(["oracle"] if physics else []))
    elif not workspace.venv.python.exists():
        raise WorkspaceError("Nothing is built yet. Run once without --no-build.")

    # Python ignores these two, and the command would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    try:
        os.execvpe(command[0], command, workspace.environment())
    except OSError as error:
        print(f"error: Cannot run {command[0]}: {error.strerror}", file=sys.stderr)
        sys.exit(127 if isinstance(error, FileNotFoundError) else 126)
