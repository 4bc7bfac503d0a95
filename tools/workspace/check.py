"""The command tools/check."""

import os
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from workspace import core_alone, linters, suites
from workspace.assembly import Workspace
from workspace.console import WorkspaceError, say
from workspace.domain import private_domain
from workspace.lanes import side_by_side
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
    "extras": core_alone.extras,
    "long": suites.long,
    "long-extras": core_alone.long_extras,
    "long-core": suites.long_core,
    "sanitizers": core_alone.sanitizers,
}
_WITHOUT_ROS = ("minimal", "extras", "long-core", "sanitizers", "git-install")
"""These start no node, so they can run beside the others."""


@dataclass
class _Outcome:
    stage: str
    tally: Tally
    seconds: float = 0.0
    error: str = ""

    def __str__(self) -> str:
        counts = f" ({self.tally})" if self.stage in _SUITES else ""
        return f"{self.stage:<12}{self.seconds:5.0f} s  {self.error or 'ok'}{counts}"


def main(stages: list[str]) -> None:
    """Run every stage even after one fails, so that one run shows all that is wrong."""
    known = [*_CHECKS, *_SUITES]
    if not stages or not set(stages) <= set(known):
        raise WorkspaceError(f"usage: tools/check STAGE...\nThe stages are: {', '.join(known)}")
    # Otherwise each stage would report the same missing compiler.
    Workspace().install()

    apart = [stage for stage in stages if stage in _WITHOUT_ROS]
    lanes = [partial(_run_all, lane) for lane in ([stage for stage in stages if stage not in apart], apart) if lane]
    with private_domain() as domain:
        os.environ.update(domain)
        outcomes = [each for lane in (side_by_side(*lanes) if len(lanes) > 1 else [lanes[0]()]) for each in lane]

    print("", *outcomes, sep="\n")
    if set(stages) & set(_SUITES):
        print(sum((outcome.tally for outcome in outcomes), Tally()))
    if any(outcome.error for outcome in outcomes):
        sys.exit(1)


def _run_all(stages: list[str]) -> list[_Outcome]:
    return [_run(stage) for stage in stages]


def _run(stage: str) -> _Outcome:
    say(f"Stage {stage}")
    start, outcome = time.monotonic(), _Outcome(stage, Tally())
    try:
        if stage in _CHECKS:
            _CHECKS[stage]()
        else:
            _SUITES[stage](outcome.tally)
            outcome.tally.require_success()
    except WorkspaceError as error:
        outcome.error = f"FAILED: {error}"
        say(outcome.error)
    outcome.seconds = time.monotonic() - start
    return outcome
