"""Compare the working tree's core with a commit's, in turns. The exit status is 1 if it is slower or larger."""

import argparse
import shlex
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from . import builds
from .noise import Change, change
from .rounds import BenchmarkError, Result, run_case
from .suite.tables import middle, table

_TIME, _MEMORY = 0.05, 0.03
"""The shares by which a figure may grow. Where the compiler happens to put the code is worth a few percent."""
CASES = {
    "grid": ("core --robots 1000 --steps 150", {"step_cpu_ms": _TIME}),
    "large": ("core --robots 20000", {"step_cpu_ms": _TIME, "spawn_ms": _TIME, "bytes_per_robot": _MEMORY}),
    "stop": (
        "core --collision-response stop --model diff_robot --drive differential --spread 3",
        {"step_cpu_ms": _TIME},
    ),
    "numpy": ("core --backend numpy", {"step_cpu_ms": _TIME}),
    "warehouse": ("warehouse --robots 200 --warm-up 60 --duration 120", {"step_ms": _TIME}),
}
"""The command of each, and the figures that are judged."""
_FIRST_LOOK, _MORE, _LAST_LOOK = 10, 10, 40
"""In pairs of runs. A case goes on only while one of its figures is unsure."""

_HARM = """
def _harm(step=Simulation.step, spawn=Simulation.spawn, kept=[]):
    from time import perf_counter

    def slower_step(self, count=1):
        began = perf_counter()
        step(self, count)
        end = began + 1.25 * (perf_counter() - began)
        while perf_counter() < end:
            pass

    def larger_spawn(self, *arguments, **options):
        robots = spawn(self, *arguments, **options)
        kept.append(b"x" * 200 * len(robots))
        return robots

    Simulation.step, Simulation.spawn = slower_step, larger_spawn

_harm()
"""
"""For ``--prove``: a quarter more time for each step, and 200 bytes more for each robot."""

_Finding = tuple[str, list[str], str]
"""The figure, the table's row and the verdict."""


def compare(python: str, base: Path, new: Path, name: str) -> Iterator[_Finding]:
    """Both sides run the working tree's workloads, in the same environment."""
    command, tolerances = CASES[name]
    runs: dict[Path, list[Result]] = {base: [], new: []}
    while True:
        for number in range(_MORE if runs[base] else _FIRST_LOOK):
            # Each goes first as often, since a process runs differently after another.
            for site in (base, new) if number % 2 else (new, base):
                runs[site].append(
                    run_case(python, shlex.split(f"benchmark.{command}"), builds.environment(python, site))
                )
        values = {key: [[run[key] for run in runs[site]] for site in (base, new)] for key in tolerances}
        changes: dict[str, Change] = {key: change(*both) for key, both in values.items()}
        verdicts = {key: changes[key].verdict(tolerance) for key, tolerance in tolerances.items()}
        print(f"{name}: {len(runs[base])} pairs", file=sys.stderr)
        if "unsure" not in verdicts.values() or len(runs[base]) >= _LAST_LOOK:
            break
    for key, (low, ratio, high) in changes.items():
        ratios = f"{ratio:.3f} ({low:.3f} to {high:.3f})"
        yield key, [name, key, *map(middle, values[key]), ratios, str(len(runs[base])), verdicts[key]], verdicts[key]


def _report(python: str, base: Path, new: Path, names: list[str]) -> set[str]:
    """Returns the figures that are worse."""
    findings = [finding for name in names for finding in compare(python, base, new, name)]
    heads = ["Case", "Figure", "Base", "Now", "Now over base (99% interval)", "Pairs", "Verdict"]
    print(table(heads, [row for _, row, _ in findings]))
    if any(verdict == "unsure" for _, _, verdict in findings):
        print("\nWhere it is unsure, the machine's noise could hide a change as large as the interval's upper end.")
    return {key for key, _, verdict in findings if verdict == "worse"}


def _prove(python: str, tree: Path) -> int:
    with tempfile.TemporaryDirectory() as folder:
        harmed = shutil.copytree(tree, Path(folder, "site"))
        with (harmed / "pybullet_fleet_core" / "__init__.py").open("a") as file:
            file.write(_HARM)
        missed = {"step_cpu_ms", "bytes_per_robot"} - _report(python, tree, harmed, ["large"])
    print(f"\nThe check has missed: {', '.join(sorted(missed))}." if missed else "\nThe check has caught both.")
    return int(bool(missed))


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmark.check", description=__doc__)
    parser.add_argument("--base", default="HEAD", metavar="COMMIT", help="HEAD unless given")
    parser.add_argument("--case", action="append", choices=CASES, help="all unless given")
    about = "instead, slow a copy of the working tree down and make it larger, and fail unless the check sees both"
    parser.add_argument("--prove", action="store_true", help=about)
    options = parser.parse_args()
    try:
        commit = builds.output_of(["git", "rev-parse", "--verify", "--end-of-options", f"{options.base}^{{commit}}"])
        tree = builds.build_working_tree(sys.executable, "working-tree")
        if options.prove:
            return _prove(sys.executable, tree)
        worse = _report(sys.executable, builds.build_commit(sys.executable, commit), tree, options.case or list(CASES))
    except BenchmarkError as error:
        print(error, file=sys.stderr)
        return 2
    print(f"\nWorse than {commit[:12]}: {', '.join(sorted(worse))}." if worse else f"\nNo worse than {commit[:12]}.")
    return int(bool(worse))


if __name__ == "__main__":
    sys.exit(main())
