"""What the tests of MJX share. Each new kind of island costs seconds of compiling, so the tests keep to a few."""

from importlib.util import find_spec

import pytest
from body_scenes import box, joint, link, sdf
from scipy.spatial import ConvexHull

from pybullet_fleet_core import Simulation

NEEDS_MJX = [pytest.mark.extras, pytest.mark.skipif(not find_spec("mujoco"), reason="mujoco-mjx is not installed")]

_INERTIA = "<inertia><ixx>0.002</ixx><iyy>0.002</iyy><izz>0.002</izz></inertia>"
_SLIDES = "<limit><lower>-0.1</lower><upper>0.1</upper><effort>50</effort><velocity>0.2</velocity></limit>"
_MIMIC = "<mimic joint='left_joint'><multiplier>-1</multiplier><offset>0</offset><reference>0</reference></mimic>"
TONGS = sdf(
    link("palm", box("0.1 0.4 0.1"), mass=2, inertial=_INERTIA),
    link("left", box("0.2 0.02 0.05"), at="0.15 0.12 0", mass=0.2, inertial=_INERTIA),
    link("right", box("0.2 0.02 0.05"), at="0.15 -0.12 0", mass=0.2, inertial=_INERTIA),
    "<joint name='bolt' type='fixed'><parent>world</parent><child>palm</child></joint>",
    joint("prismatic", "palm", "left", "0 1 0", _SLIDES),
    joint("prismatic", "palm", "right", "0 1 0", _SLIDES + _MIMIC),
)
"""Bolted to the world, with two fingers of which one mimics the other."""


def world(engine="mjx", **settings):
    if engine == "pybullet":
        pytest.importorskip(engine)
    return Simulation(physics=engine, **{"collision_response": "report", "blocked_timeout": 1, **settings})


def mesh_file(path, points):
    faces = [f"f {a} {b} {c}" for a, b, c in ConvexHull(points).simplices + 1]
    path.write_text("\n".join([*(f"v {x} {y} {z}" for x, y, z in points), *faces]) + "\n")
    return path


def both():
    return world("mjx"), world("pybullet")
