"""Running an experiment."""

import shlex
import sys
import tempfile
from time import monotonic

from .. import builds
from ..rounds import BenchmarkError, Result, run_case, run_together
from .plan import Case, Experiment
from .results import Measured


class Runner:
    """Sets each environment up when it is first needed. A case that fails does not end the others."""

    def __init__(self) -> None:
        self.failed = False
        self._pythons: dict[str, tuple[str, dict[str, str] | None] | BenchmarkError] = {}

    def _python(self, name: str) -> tuple[str, dict[str, str] | None]:
        if name == "workspace":
            return sys.executable, None
        if name not in self._pythons:
            print(f"Setting up the environment {name}", file=sys.stderr)
            try:
                python = builds.side_python(name)
                site = builds.build_working_tree(python, name) if name == "extras" else None
                self._pythons[name] = python, builds.environment(python, site)
            except BenchmarkError as error:
                self._pythons[name] = error
        if isinstance(found := self._pythons[name], BenchmarkError):
            raise found
        return found

    def _run(self, case: Case, number: int, folder: str) -> Result:
        arguments = [word.format(round=number, folder=folder) for word in shlex.split(f"benchmark.{case.command}")]
        python, env = self._python(case.python)
        if case.copies == 1:
            return run_case(python, arguments, env)
        return max(run_together(python, arguments, case.copies), key=lambda result: result["step_ms"])

    def run(self, experiment: Experiment, rounds: int) -> Measured:
        measured = Measured(rounds, commands={name: case.command for name, case in experiment.cases.items()})
        measured.not_run = {name: reason for name, case in experiment.cases.items() if (reason := case.needs())}
        with tempfile.TemporaryDirectory() as folder:
            for number in range(rounds):
                began = monotonic()
                for name, case in experiment.cases.items():
                    if name in measured.not_run or number >= (case.rounds or rounds):
                        continue
                    try:
                        result = self._run(case, number, folder)
                    except BenchmarkError as error:
                        print(error, file=sys.stderr)
                        self.failed, measured.not_run[name] = True, "it failed"
                        measured.figures.pop(name, None)
                        continue
                    for figure, value in result.items():
                        measured.figures.setdefault(name, {}).setdefault(figure, []).append(float(f"{value:.5g}"))
                print(
                    f"{experiment.title}: round {number + 1} of {rounds}, {monotonic() - began:.0f} s", file=sys.stderr
                )
        return measured
