"""The suite: which cases run in turns, and the tables that they give. docs/performance.md has the methods."""

from . import dynamics, grid, scaling, work

EXPERIMENTS = {**grid.EXPERIMENTS, **scaling.EXPERIMENTS, **work.EXPERIMENTS, **dynamics.EXPERIMENTS}
