"""Pinned environments beside the workspace, for what must not share its packages."""

from workspace.console import WorkspaceError
from workspace.folders import claimed
from workspace.paths import LOCKS, WORKSPACE
from workspace.venvs import Venv


def side_env(name: str, *more_locks: str) -> Venv:
    """The environment pinned in ``tools/locks/<name>.txt``, set up if it is not."""
    known = sorted(lock.stem for lock in LOCKS.glob("*.txt"))
    if name not in known:
        raise WorkspaceError(f"There is no lock file {name}.txt in {LOCKS}. There are: {', '.join(known)}.")
    folder = WORKSPACE / "side" / name
    venv = Venv(folder / "venv")
    with claimed(folder):
        venv.create()
        for lock in (name, *more_locks):
            venv.install(LOCKS / f"{lock}.txt")
    return venv


def main(arguments: list[str]) -> None:
    if len(arguments) != 1:
        raise WorkspaceError("usage: tools/side-env NAME")
    print(side_env(arguments[0]).python)
