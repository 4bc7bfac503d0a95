"""A small world in several files, and single runs to compare a sweep with."""

import yaml
from scenario_files import write

from pybullet_fleet_core.scenario import Scenario

HALL = """<sdf version="1.7"><world name="hall">
<include><name>pillar</name><uri>model://pillar</uri><pose>{x} -3 0 0 0 0</pose></include>
</world></sdf>"""
PILLAR = """<sdf version="1.7"><model name="pillar"><static>true</static><link name="body"><collision name="c">
<geometry><mesh><uri>model://pillar/pillar.obj</uri></mesh></geometry></collision></link></model></sdf>"""
MESH = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 2 3 4\nf 1 4 3\n"


def hall(folder, count=1, speed=1.0):
    """A scenario that names a world, which includes a model with a mesh, and a navigation graph."""
    (folder / "models/pillar").mkdir(parents=True, exist_ok=True)
    (folder / "models/pillar/model.sdf").write_text(PILLAR)
    (folder / "models/pillar/pillar.obj").write_text(MESH)
    (folder / "hall.world").write_text(HALL.format(x=1))
    vertices = [[2.0 * x, 2.0 * y, {"name": f"{x}_{y}"}] for y in range(3) for x in range(3)]
    pairs = [(at, at + 1) for at in range(9) if at % 3 < 2] + [(at, at + 3) for at in range(6)]
    lanes = [[*way, {}] for pair in pairs for way in (pair, pair[::-1])]
    graph = {"building_name": "hall", "levels": {"L1": {"vertices": vertices, "lanes": lanes}}}
    (folder / "graph.yaml").write_text(yaml.safe_dump(graph))
    content = {
        "settings": {"duration": 40},
        "world": {"file": "hall.world", "nav_graphs": ["graph.yaml"]},
        "fleets": [{"name": "courier", "model": "diff_robot", "count": count, "limits": {"max_speed": speed}}],
        "orders": [{"kind": "delivery", "always_waiting": 5}],
    }
    return write(folder, content)


def single_hash(scenario, **options):
    return Scenario.load(scenario, **options).run().state_hash
