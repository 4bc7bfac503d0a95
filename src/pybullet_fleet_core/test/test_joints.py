import numpy as np
import pytest
from scenes import ARM, at, go, robot, run

from pybullet_fleet_core import FleetError, SimObject, Simulation


def test_each_joint_moves_at_its_own_velocity_limit(backend):
    sim = Simulation(backend=backend)
    arm, idle = robot(sim, "arm", at(0, 0), ARM), robot(sim, "idle", at(9, 0), ARM)
    arm.set_joint_targets({"shoulder": -1.0, "elbow": 1.0, "grip": 0.1})
    sim.step(2)
    assert arm.joint_positions == pytest.approx({"shoulder": -0.1, "elbow": 0.8, "grip": 0.04, "grip_back": -0.04})
    sim.step(18)
    assert arm.joint_positions == {"shoulder": -1.0, "elbow": 1.0, "grip": 0.1, "grip_back": -0.1}
    assert sim.group([idle, arm]).joint_positions.tolist() == [0, 0, 0, 0, -1, 1, 0.1, -0.1]
    assert arm.link_poses["finger"].position == pytest.approx((np.cos(1) + 1, 0.1 - np.sin(1), 0.6))
    assert arm.shapes[2].pose.position == pytest.approx((np.cos(1) + 0.5, -np.sin(1), 0.5))


def swing_at_a_pole(backend, response):
    sim = Simulation(backend=backend, collision_response=response)
    # The forearm turns 0.4 rad in a step, so it is on one side of the pole before and on the other after.
    sim.add_object("cylinder", at(1 + 0.9 * np.cos(0.6), 0.9 * np.sin(0.6), 0.5), size=(0.02, 0.02, 1), name="pole")
    arm = robot(sim, "arm", at(0, 0, 0), ARM)
    arm.set_joint_targets({"elbow": 1.5})
    sim.step(10)
    return sim, arm


def test_only_links_that_no_joint_moves_are_fixed():
    assert list(robot(Simulation(), "arm", at(3, 0), ARM).fixed_links) == ["base"]


def test_a_swinging_link_is_swept(backend):
    sim, arm = swing_at_a_pole(backend, "report")
    assert (sim.collision_count, sim.collisions, arm.joint_positions["elbow"]) == (1, [], 1.5)


@pytest.mark.parametrize(("height", "collisions"), [(0.1, 0), (0.4, 1)])
def test_a_link_swings_over_a_2d_object_that_is_lower(backend, height, collisions):
    sim = Simulation(backend=backend, collision_response="report")
    sim.add_object("box", at(1.7, 0.5, height), size=0.2, collision_mode="2d")
    robot(sim, "arm", at(0, 0, 0), ARM).set_joint_targets({"elbow": 1.5})
    sim.step(4)
    assert sim.collision_count == collisions


def test_the_protective_stop_holds_a_link_until_its_way_is_clear(backend):
    sim, arm = swing_at_a_pole(backend, "stop")
    assert (sim.collision_count, arm.blocked_by, arm.joint_positions["elbow"]) == (0, "pole", pytest.approx(0.4))
    sim["pole"].remove()
    sim.step(3)
    assert (arm.blocked_by, arm.joint_positions["elbow"]) == (None, 1.5)


@pytest.mark.parametrize(("target", "reached"), [(1.5, 0.0), (-1.5, -1.5)])
def test_a_link_that_starts_in_contact_can_leave_but_not_push_through(backend, target, reached):
    sim = Simulation(backend=backend)
    sim.add_object("cylinder", at(1.9, 0.07, 0.5), size=(0.05, 0.05, 1))
    arm = robot(sim, "arm", at(0, 0, 0), ARM)
    arm.set_joint_targets({"elbow": target})
    sim.step(10)
    assert arm.joint_positions["elbow"] == reached


def test_a_robot_whose_arm_is_held_can_drive_away(backend):
    sim, arm = swing_at_a_pole(backend, "stop")
    move = go(arm, at(-3, 0, 0))
    run(sim, move)
    assert (move.status.name, arm.joint_positions["elbow"], sim.collision_count) == ("SUCCEEDED", 1.5, 0)


def test_a_platform_does_not_rise_into_what_stands_on_it(backend, tmp_path):
    deck = "<collision><origin xyz='0 0 -0.05'/><geometry><box size='2 2 0.1'/></geometry></collision>"
    rail = "<parent link='pit'/><child link='deck'/><axis xyz='0 0 1'/><limit upper='9' velocity='2'/>"
    links = f"<link name='pit'/><link name='deck'>{deck}</link><joint name='rail' type='prismatic'>{rail}</joint>"
    (tmp_path / "lift.urdf").write_text(f"<robot name='lift'>{links}</robot>")
    sim = Simulation(backend=backend)
    (lift,) = SimObject.from_sdf(tmp_path / "lift.urdf", sim)
    robot(sim, "rider", at(0, 0, 0), "diff_robot")
    lift.set_joint_targets({"rail": 8})
    sim.step(5)
    assert (lift.joint_positions["rail"], sim.collision_count) == (0, 0)


def test_joints_move_also_where_collisions_are_disabled(backend):
    sim = Simulation(backend=backend)
    arms = [robot(sim, mode, at(0, 0), ARM, collision_mode=mode) for mode in ("disabled", "3d")]
    for arm in arms:
        arm.set_joint_targets({"elbow": 1.0})
        sim.step(3)
        assert arm.joint_positions["elbow"] == 1.0


@pytest.mark.parametrize(
    ("targets", "cause"),
    [
        ({"elbow": 1, "wrist": 0}, "'wrist'.*shoulder, elbow"),
        ({"elbow": 1, "shoulder": 3.1}, "'shoulder'.*from -3 to 3"),
        ({"elbow": np.nan}, "'elbow'"),
        ({"grip_back": -0.1}, "mimics 'grip'"),
        ([1, 2], "dict"),
    ],
)
def test_bad_joint_targets_change_nothing(targets, cause):
    sim = Simulation()
    arm = robot(sim, "arm", at(0, 0), ARM)
    before = sim.state_hash()
    with pytest.raises(FleetError, match=cause):
        arm.set_joint_targets(targets)
    assert sim.state_hash() == before
