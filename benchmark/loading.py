"""The time to load a world of many models and take its first step."""

import argparse
import json
import tempfile
from pathlib import Path
from time import perf_counter

from pybullet_fleet_core import SimObject, Simulation

# A model of its own for each instance, or one model that all include.
KINDS = {
    "inline": "<model name='m{0}'><static>{2}</static><pose>{0} 0 0 0 0 0</pose><link name='l'><collision name='c'>"
    "<geometry><box><size>0.5 0.5 {1}</size></box></geometry></collision></link></model>",
    "included": "<include><uri>model://diff_robot</uri><name>m{0}</name><pose>{0} 0 0 0 0 0</pose></include>",
}


def seconds_to_load(path: Path) -> float:
    start = perf_counter()
    sim = Simulation()
    SimObject.from_sdf(path, sim, strict=True)
    sim.step()
    return perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmark.loading", description=__doc__)
    parser.add_argument("kind", choices=KINDS)
    parser.add_argument("--models", type=int, default=1000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path, template = Path(folder) / "many.world", KINDS[options.kind]
        # The first world pays for the imports.
        for count in (2, options.models):
            models = "".join(template.format(index, 1 + index / count, index % 2) for index in range(count))
            path.write_text(f"<sdf version='1.9'><world name='w'>{models}</world></sdf>")
            seconds = seconds_to_load(path)
    print(json.dumps({"seconds": seconds}))


if __name__ == "__main__":
    main()
