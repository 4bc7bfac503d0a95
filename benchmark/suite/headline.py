"""The few figures that the README repeats."""

from ..workload import TIMESTEP
from .experiments.grid import NODE, PEER, STOP
from .experiments.work import peer_steps
from .results import Measured, Values, over
from .tables import middle, table


def _row(title: str, steps: Values, peers: Values) -> list[str]:
    factors, gains = [TIMESTEP * 1000 / each for each in steps], over(peers, steps)
    return [title, middle(steps), middle(factors), middle(gains)]


def headline(measured: dict[str, Measured]) -> str:
    grid, scale, warehouse = (measured.get(name, Measured(0)) for name in ("grid", "scale", "warehouse"))
    rows = [
        _row("1,000 cubes", grid.of("`native`"), grid.of(PEER)),
        _row("The same, braking for each other, as they do by default", grid.of(STOP), grid.of(PEER)),
        _row("1,000 in the node, with all poses and TF on every step", grid.of(NODE), grid.of(PEER)),
        _row("A warehouse with 1,000 robots at work", warehouse.of("ours"), peer_steps(warehouse)),
        _row("10,000 cubes", scale.of("10k"), []),
        _row("100,000 cubes", scale.of("100k"), []),
    ]
    return table(["", "ms per step", "Times real time", "Times faster than 1,000 cubes in pybullet-fleet 0.8.0"], rows)
