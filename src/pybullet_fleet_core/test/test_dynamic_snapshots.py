"""Snapshots of dynamic bodies, and kinematic robots beside them."""

import dataclasses

import numpy as np
import pytest
from dynamic_scenes import at_work, crate, dynamic, world
from handling_scenes import at
from lane_scenes import graph_of
from scenes import hash_in_a_fresh_process, random_scene
from state_graph import contents, differences

from pybullet_fleet_core import GoToAction, MoveAction, PickAction, Pose, SimObject, Simulation
from pybullet_fleet_core._state.physics import Body, Guide, PhysicsState

WITHIN = {"driving": 1e-6, "pushing": 5e-3, "carrying": 1e-6}
"""By job, how many metres apart the two runs may be after two seconds."""
_WORLD = """<sdf version="1.9"><world name="w">
<physics name="own" type="ode"><max_step_size>0.005</max_step_size></physics></world></sdf>"""


def positions(sim):
    return np.array([pose.position for each in sim.objects for pose in each.link_poses.values()])


@pytest.mark.parametrize("job", WITHIN)
def test_a_restored_run_starts_from_the_same_state_and_goes_on_closely(job):
    sim = at_work(job)
    data = sim.snapshot()
    copy = Simulation.from_snapshot(data)
    assert differences(contents(sim), contents(copy)) == []
    sim.step(20)
    copy.step(20)
    assert np.abs(positions(sim) - positions(copy)).max() <= WITHIN[job]
    sim.restore(data)
    sim.step(20)
    assert sim.state_hash() == copy.state_hash()


def test_a_snapshot_goes_on_in_a_fresh_process_exactly_as_in_this_one(tmp_path):
    sim = at_work("carrying")
    sim.save_snapshot(tmp_path / "saved")
    copy = sim.fork()
    copy.step(10)
    assert hash_in_a_fresh_process(tmp_path / "saved", 10) == copy.state_hash()


def test_every_field_of_the_dynamic_state_is_restored_while_it_is_in_use(tmp_path):
    sim = world()
    (tmp_path / "w.world").write_text(_WORLD)
    SimObject.from_sdf(tmp_path / "w.world", sim)
    sim.physics.ground = -0.001
    carrier, slider = dynamic(sim), dynamic(sim, pose=at(0, 3), name="slider")
    flyer = dynamic(sim, "cube", at(0, 6, 0.05), name="flyer")
    flyer.set_pose(Pose((0, 6, 0.05), (1, 0, 0, 0)))
    box = crate(sim, 0.6)
    box.dynamic, slider.friction = False, 0
    carrier.add_action(PickAction(box))
    sim.traffic.add_graph(graph_of({"a": (0, 3), "b": (9, 3)}, "a-b"), [slider])
    slider.add_action(GoToAction("b"))
    carrier.add_action(MoveAction([at(0, 1)]))
    sim.step()
    bodies = sim._engine.state.physics.bodies
    bodies[slider._row].guide.y += 0.4
    idle = {(kind, field.name) for kind in (PhysicsState, Body, Guide) for field in dataclasses.fields(kind)}
    for _ in range(20):
        sim.step()
        records = [sim._engine.state.physics, *bodies.values(), *(body.guide for body in bodies.values() if body.guide)]
        used = {(kind, name) for kind, name in idle for each in records if type(each) is kind and _is_set(each, name)}
        if used:
            assert differences(contents(sim), contents(sim.fork())) == []
        idle -= used
    assert idle == set()


def _is_set(record, name):
    value = getattr(record, name)
    return any(value) if isinstance(value, tuple) else bool(value)


@pytest.mark.parametrize("response", ["stop", "report"])
def test_kinematic_robots_move_to_the_bit_as_without_physics_while_dynamic_ones_are_at_work(response):
    pytest.importorskip("pybullet")
    plain, mixed = (random_scene(3, collision_response=response, physics=each) for each in (None, "pybullet"))
    names = [each.name for each in plain.objects]
    dynamic(mixed, pose=at(-30), name="dynamic").add_action(MoveAction([at(-25)]))
    for _ in range(30):
        plain.step()
        mixed.step()
        assert [mixed[name].pose for name in names] == [plain[name].pose for name in names]
        assert (mixed.collisions, mixed["arm"].joint_positions) == (plain.collisions, plain["arm"].joint_positions)
    assert mixed["dynamic"].pose.position[0] > -28
