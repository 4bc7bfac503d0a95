import numpy as np
import pytest
from scenes import ARM, at, robot

from pybullet_fleet_core import FleetError, Simulation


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


def test_a_swinging_link_is_swept(backend):
    sim, arm = swing_at_a_pole(backend, "report")
    assert (sim.collision_count, sim.collisions, arm.joint_positions["elbow"]) == (1, [], 1.5)


def test_the_protective_stop_holds_a_link_until_its_way_is_clear(backend):
    sim, arm = swing_at_a_pole(backend, "stop")
    assert (sim.collision_count, arm.blocked_by, arm.joint_positions["elbow"]) == (0, "pole", pytest.approx(0.4))
    sim["pole"].remove()
    sim.step(3)
    assert (arm.blocked_by, arm.joint_positions["elbow"]) == (None, 1.5)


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
