"""The command tools/check."""

import os
import sys
import time
from collections.abc import Callable

from workspace import core_alone, linters, suites
from workspace.assembly import Workspace
from workspace.console import WorkspaceError, say
from workspace.domain import private_domain
from workspace.results import Tally

_CHECKS: dict[str, Callable[[], None]] = {
    "ruff": linters.ruff,
    "mypy": linters.mypy,
    "imports": linters.imports,
    "git-install": core_alone.git_install,
}
_SUITES: dict[str, Callable[[Tally], None]] = {
    "colcon": suites.colcon,
    "tools": suites.tools,
    "minimal": core_alone.minimal,
    "long": suites.long,
    "sanitizers": core_alone.sanitizers,
}


def main(stages: list[str]) -> None:
    """Run every stage even after one fails, so that one run shows all that is wrong."""
    known = [*_CHECKS, *_SUITES]
    if not stages or not set(stages) <= set(known):
        raise WorkspaceError(f"usage: tools/check STAGE...\nThe stages are: {', '.join(known)}")
    # Otherwise each stage would report the same missing compiler.
    Workspace().install()

    total, lines, failed = Tally(), [], False
    with private_domain() as domain:
        os.environ.update(domain)
        for stage in stages:
            say(f"Stage {stage}")
            start, tally, verdict = time.monotonic(), Tally(), "ok"
            try:
                _run(stage, tally)
            except WorkspaceError as error:
                verdict, failed = f"FAILED: {error}", True
                say(verdict)
            total += tally
            counts = f" ({tally})" if stage in _SUITES else ""
            lines.append(f"{stage:<12}{time.monotonic() - start:5.0f} s  {verdict}{counts}")

    print("", *lines, sep="\n")
    if set(stages) & set(_SUITES):
        print(total)
    if failed:
        sys.exit(1)


def _run(stage: str, tally: Tally) -> None:
    if stage in _CHECKS:
        _CHECKS[stage]()
    else:
        _SUITES[stage](tally)
        tally.require_success()
