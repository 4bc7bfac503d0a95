"""What a user first does with the core. Run by `tools/check git-install`, where only the core's own needs are met."""

import subprocess
import tempfile
from pathlib import Path

from pybullet_fleet_core import MoveAction, Pose, Simulation

_TETRAHEDRON = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
_MODEL = """<sdf version="1.7"><model name="rock"><link name="body"><collision name="shape">
<geometry><mesh><uri>rock.obj</uri></mesh></geometry>
</collision></link></model></sdf>"""


def main() -> None:
    for backend in ("native", "numpy"):
        sim = Simulation(timestep=0.1, backend=backend)
        robots = sim.spawn("cube", [Pose.from_xyz(0, 0, 0.1)], drive="omni", max_speed=2.0, max_accel=1.0)
        move = robots[0].add_action(MoveAction([Pose.from_xyz(3, 4, 0.1)]))
        sim.step(100)
        if move.status.name != "SUCCEEDED":
            raise SystemExit(f"On the {backend} backend the move is {move.status.name}.")

    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "rock.obj").write_text(_TETRAHEDRON)
        Path(folder, "rock.sdf").write_text(_MODEL)
        subprocess.run(["fleetsim", "inspect", Path(folder, "rock.sdf"), "--strict"], check=True)
        short = ["--robots", "4", "--duration", "30", "--html", Path(folder, "report.html")]
        subprocess.run(["fleetsim", "run", "warehouse", *map(str, short)], check=True)


if __name__ == "__main__":
    main()
