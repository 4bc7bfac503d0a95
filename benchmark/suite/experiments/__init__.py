"""The suite: which cases run in turns, and the tables that they give. docs/performance.md has the methods."""

from . import dynamics, grid, interfaces, scaling, work, worlds

EXPERIMENTS = {
    name: experiment
    for module in (grid, scaling, work, interfaces, dynamics, worlds)
    for name, experiment in module.EXPERIMENTS.items()
}
