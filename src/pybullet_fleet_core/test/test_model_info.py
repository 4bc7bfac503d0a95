"""What a model is before it is added, and the box round an object."""

import math

import numpy as np
import pytest

from pybullet_fleet_core import FleetError, FleetWarning, ModelInfo, Pose, Simulation


@pytest.mark.parametrize(("name", "kind"), [("diff_robot", "robot"), ("arm", "robot"), ("tote", "movable")])
def test_a_model_can_be_asked_about_without_changing_anything(name, kind):
    sim = Simulation()
    before = sim.state_hash()
    assert (sim.model_info(name), sim.state_hash()) == (ModelInfo(name, kind), before)


def test_a_static_file_says_so_and_is_read_only_where_a_spawn_would_read_it(tmp_path):
    file = tmp_path / "wall.sdf"
    file.write_text('<sdf version="1.9"><model name="w"><static>true</static><link name="l"/></model></sdf>')
    assert Simulation().model_info(file) == ModelInfo("w", "static")
    with pytest.raises(FleetError, match="is a path"):
        Simulation().model_info(file, trusted=False)


def test_bounds_follow_the_pose_and_are_a_point_without_shapes():
    sim, reach = Simulation(), math.sqrt(2)
    box = sim.add_object("box", Pose.from_xyz(5, 0, 1, yaw=math.pi / 4), size=(2, 2, 1))
    np.testing.assert_allclose(box.bounds, [(5 - reach, -reach, 0.5), (5 + reach, reach, 1.5)])
    with pytest.warns(FleetWarning):
        (ghost,) = sim.spawn('<robot name="ghost"><link name="l"/></robot>', [Pose((1, 2, 3))])
    assert ghost.bounds.tolist() == [[1, 2, 3], [1, 2, 3]]
    assert sim.model_info("ghost") == ModelInfo("ghost", "movable")
