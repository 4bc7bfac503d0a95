"""How the time to load a world and take its first step grows with the number of its models."""

import tempfile
from pathlib import Path
from time import perf_counter

from pybullet_fleet_core import SimObject, Simulation

COUNTS = (100, 1000, 10_000)
ROUNDS = 3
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
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "many.world"
        for kind, template in KINDS.items():
            seconds = []
            for count in COUNTS:
                models = "".join(template.format(index, 1 + index / count, index % 2) for index in range(count))
                path.write_text(f"<sdf version='1.9'><world name='w'>{models}</world></sdf>")
                seconds.append(min(seconds_to_load(path) for _ in range(ROUNDS)))
                growth = f", {seconds[-1] / seconds[-2]:.1f} times the last" if len(seconds) > 1 else ""
                print(f"{count:>6} {kind} models: {seconds[-1]:.3f} s{growth}")


if __name__ == "__main__":
    main()
