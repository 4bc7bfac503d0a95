"""The performance page's plot."""

from pathlib import Path
from statistics import median

from ..workload import TIMESTEP
from .experiments.scaling import CONTENDERS, FLOOR, SIZES, at
from .results import Measured

_PANELS = {"step_ms": "Milliseconds per step", "spawn_ms": "Milliseconds to spawn"}


def draw_sizes(run: Measured, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 4.2), layout="constrained")
    panels = figure.subplots(1, len(_PANELS))
    for axes, (key, title) in zip(panels, _PANELS.items(), strict=True):
        for index, name in enumerate(CONTENDERS):
            if points := {n: values for n in SIZES if (values := run.of(at(name, n), key))}:
                middles = [median(values) for values in points.values()]
                bars = [[abs(end(v) - median(v)) for v in points.values()] for end in (min, max)]
                color, line = ("0.4", ":") if name == FLOOR else (f"C{index - 1}", "-")
                axes.errorbar(
                    list(points), middles, bars, color=color, ls=line, marker="o", ms=4, label=name.strip("`")
                )
        axes.set(xscale="log", yscale="log", xlabel="Robots", title=title)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter("{x:,g}")
        axes.grid(alpha=0.3)
    panels[0].axhline(TIMESTEP * 1000, color="black", lw=0.8, ls="--", label="Real time")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right upper", frameon=False)
    figure.savefig(path, dpi=100, metadata={"Software": None})
