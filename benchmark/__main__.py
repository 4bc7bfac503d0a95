"""The benchmark suite. It prints its tables, and keeps every round in a JSON file."""

import argparse
import sys
from pathlib import Path

from .builds import OUTPUT
from .rounds import BenchmarkError
from .suite import results
from .suite.experiments import EXPERIMENTS
from .suite.running import Runner


def main() -> int:
    listing = "\n".join(f"  {name:<12}{each.title}" for name, each in EXPERIMENTS.items())
    parser = argparse.ArgumentParser(
        prog="python -m benchmark",
        description=__doc__,
        epilog=f"experiments:\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("names", nargs="*", metavar="EXPERIMENT", help="all unless given")
    parser.add_argument("--rounds", type=int, help="in place of each experiment's own number")
    about = "the file; the experiments that are not run stay in it (default: .workspace/benchmark/results.json)"
    parser.add_argument("--json", type=Path, default=OUTPUT / "results.json", metavar="FILE", help=about)
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in EXPERIMENTS]:
        parser.error(f"There is no experiment {unknown[0]!r}. There are: {', '.join(EXPERIMENTS)}.")
    if options.rounds is not None and options.rounds < 1:
        parser.error("It takes at least one round.")

    runner = Runner()
    try:
        kept = results.load(options.json) if options.json.exists() else {}
        results.save(options.json, kept)
        for name in options.names or EXPERIMENTS:
            experiment = EXPERIMENTS[name]
            kept[name] = runner.run(experiment, options.rounds or experiment.rounds)
            results.save(options.json, kept)
            print(f"\n## {experiment.title}\n\n{experiment.report(kept[name])}\n", flush=True)
    except BenchmarkError as error:
        print(error, file=sys.stderr)
        return 1
    print(f"The figures are in {options.json}.")
    return int(runner.failed)


if __name__ == "__main__":
    sys.exit(main())
