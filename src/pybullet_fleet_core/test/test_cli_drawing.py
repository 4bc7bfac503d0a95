"""fleetsim inspect --png."""

import json

import numpy as np
import pytest

from pybullet_fleet_core._cli import main
from pybullet_fleet_core._cli.plan_view import level_outlines
from pybullet_fleet_core._models import load_world


def test_a_level_shows_its_own_floor_and_what_stands_on_it(tmp_path):
    def model(name, pose, geometry, static=True):
        link = f"<link name='l'><collision name='c'><geometry>{geometry}</geometry></collision></link>"
        return f"<model name='{name}'><static>{static}</static><pose>{pose}</pose>{link}</model>"

    slab = "<box><size>8 6 0.2</size></box>"
    models = model("ground", "0 0 -0.1 0 0 0", slab) + model("upper", "9 0 2.9 0 0 0", slab)
    models += model("ball", "1 2 0.5 0 0 0", "<sphere><radius>0.5</radius></sphere>", static=False)
    models += model("beam", "0 0 3.5 0 1.5707963 0", "<cylinder><radius>0.1</radius><length>4</length></cylinder>")
    (tmp_path / "w.world").write_text(f"<sdf version='1.9'><world name='w'>{models}</world></sdf>")
    world = load_world(tmp_path / "w.world")

    def boxes(elevation):
        return {
            kind: [*np.vstack(found).min(axis=0), *np.vstack(found).max(axis=0)]
            for kind, found in level_outlines(world, elevation).items()
        }

    assert boxes(0) == {
        "floor": pytest.approx([-4, -3, 4, 3]),
        "movable": pytest.approx([0.5, 1.5, 1.5, 2.5], abs=0.01),
    }
    assert boxes(3) == {"floor": pytest.approx([5, -3, 13, 3]), "static": pytest.approx([-2, -0.1, 2, 0.1], abs=0.01)}


@pytest.mark.filterwarnings("ignore::pybullet_fleet_core.FleetWarning")
def test_the_hotel_gets_a_panel_for_each_level_with_its_robots_on_the_lowest(shared, tmp_path, capsys):
    image = pytest.importorskip("matplotlib.image")
    folder = shared / "rmf/worlds/hotel"
    levels = json.loads((folder / "facts.json").read_text())["levels"]
    assert load_world(folder / "hotel.world").levels == tuple((level["name"], level["elevation"]) for level in levels)
    assert main(["inspect", str(folder / "hotel.world"), "--json", "--png", str(tmp_path / "hotel.png")]) == 0
    assert len(json.loads(capsys.readouterr().out)["robots"]) == 4
    pixels = np.round(image.imread(tmp_path / "hotel.png")[..., :3] * 255)
    for color, expected in [((0xE8, 0xE8, 0xE8), [True] * 3), ((0x00, 0x72, 0xB2), [False, False, True])]:
        assert [(third == color).all(axis=2).sum() > 1000 for third in np.array_split(pixels, 3)] == expected


def test_odd_names_an_empty_level_and_a_bad_folder(tmp_path, capsys):
    pytest.importorskip("matplotlib")
    include = r"<include><uri>model://diff_robot</uri><name>$\bad{$ 倉庫</name><pose>0 0 {} 0 0 0</pose></include>"
    for height in ("0", "50"):
        (tmp_path / "w.world").write_text(
            f"<sdf version='1.9'><world name='w'>{include.replace('{}', height)}</world></sdf>", "utf-8"
        )
        assert main(["inspect", str(tmp_path / "w.world"), "--png", str(tmp_path / "w.png")]) == 0
        assert (tmp_path / "w.png").read_bytes().startswith(b"\x89PNG")
    assert main(["inspect", "cube", "--png", str(tmp_path / "absent" / "w.png")]) == 1
    assert "Cannot write" in capsys.readouterr().err
