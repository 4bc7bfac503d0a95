"""How many robots a fixed floor needs: throughput against the size of the fleet, on several seeds."""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import astuple
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from pybullet_fleet_core import FleetError
from pybullet_fleet_core.scenario import Results, Scenario

from .rounds import spread

SIZES = (10, 20, 40, 60, 80, 110, 140, 180, 220, 260)
_STATES = {
    "driving": "#2f7ec7",
    "waiting": "#e8702a",
    "working": "#1a9e77",
    "charging": "#9b6fc4",
    "idle": "#cbd2db",
    "down": "#3b4452",
}

_Study = dict[int, list[Results]]


def simulate(scenario: str, duration: float, case: tuple[int, int]) -> Results:
    results = Scenario.load(scenario, robots=case[0], duration=duration, seed=case[1]).run()
    print(f"{case[0]} robots, seed {case[1]}: {results.orders_per_hour:.0f} orders per hour", file=sys.stderr)
    return results


def shares(runs: list[Results]) -> list[float]:
    seconds = np.sum([astuple(results.time_s) for results in runs], axis=0)
    return list(seconds / seconds.sum())


def print_study(study: _Study) -> None:
    print(f"robots  {'orders per hour':<24} waiting   idle  collisions  deadlocks  failed")
    for robots, runs in study.items():
        _, waiting, _, _, idle, _ = shares(runs)
        collisions, deadlocks, failed = np.sum([(r.collisions, r.deadlocks, r.orders.failed) for r in runs], axis=0)
        rates = spread([results.orders_per_hour for results in runs], ".0f")
        print(f"{robots:>6}  {rates:<24}{waiting:>8.0%}{idle:>7.0%}{collisions:>12}{deadlocks:>11}{failed:>8}")


def draw(study: _Study, path: Path) -> None:
    sizes = np.array(list(study))
    rates = np.array([[results.orders_per_hour for results in runs] for runs in study.values()])
    medians, blue = np.median(rates, axis=1), _STATES["driving"]
    figure = Figure(figsize=(10, 3.9), layout="constrained")
    left, right = figure.add_subplot(1, 2, 1), figure.add_subplot(1, 2, 2)
    unhindered = [0, medians[0] * sizes[-1] / sizes[0]]
    left.plot([0, sizes[-1]], unhindered, "--", color="#8b95a3", label=f"{sizes[0]} robots, scaled up")
    left.plot(sizes, medians, color=blue, label=f"median of {rates.shape[1]} seeds")
    left.plot(sizes.repeat(rates.shape[1]), rates.ravel(), ".", color=blue, label="one run")
    left.set(title="Orders per hour", xlim=(0, sizes[-1] * 1.02), ylim=(0, max(rates.max(), 1) * 1.25))
    left.grid(color="#e7ebf0")
    left.legend(loc="lower right", frameon=False)
    layers = np.transpose([shares(runs) for runs in study.values()])
    right.stackplot(sizes, layers, labels=list(_STATES), colors=list(_STATES.values()))
    right.set(title="Share of the robots' time", xlim=(0, sizes[-1] * 1.02), ylim=(0, 1))
    right.yaxis.set_major_formatter(PercentFormatter(1))
    right.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, reverse=True)
    for axes in (left, right):
        axes.set_xlabel("Robots")
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmark.fleet_size", description=__doc__)
    parser.add_argument("plot", type=Path, help="the PNG or SVG file to write")
    parser.add_argument("--scenario", default="fixed_warehouse", help="a scenario whose floor is fixed")
    parser.add_argument("--robots", type=int, nargs="+", default=SIZES)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--duration", type=float, default=3600, help="simulated seconds of each run")
    parser.add_argument("--processes", type=int, default=2)
    options = parser.parse_args()
    if options.plot.suffix not in (".png", ".svg") or not options.plot.parent.is_dir():
        parser.error("The plot must be a .png or .svg file in a folder that exists.")
    if min(options.seeds, options.processes) < 1:
        parser.error("It takes at least one seed and one process.")

    study: _Study = {robots: [] for robots in sorted(options.robots)}
    cases = list(product(study, range(options.seeds)))
    try:
        # A fleet that the floor cannot hold is refused now, and not after all the smaller ones.
        Scenario.load(options.scenario, robots=max(study), duration=options.duration).build()
        with ProcessPoolExecutor(options.processes) as pool:
            for results in pool.map(partial(simulate, options.scenario, options.duration), cases):
                study[results.robots].append(results)
    except FleetError as error:
        sys.exit(str(error))
    print(f"\n{options.scenario} for {options.duration:g} s: median (least to most) of {options.seeds} seeds\n")
    print_study(study)
    draw(study, options.plot)


if __name__ == "__main__":
    main()
