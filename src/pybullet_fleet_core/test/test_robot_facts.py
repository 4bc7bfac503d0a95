"""What a robot tells of its drive and battery, and of its jumps."""

import pytest

from pybullet_fleet_core import MoveAction, Pose, Simulation


@pytest.mark.parametrize(
    ("options", "facts"),
    [({}, ("omni", False)), ({"ground": True}, ("omni", True)), ({"drive": "differential"}, ("differential", True))],
)
def test_a_robot_tells_which_ways_it_can_move(options, facts):
    (robot,) = Simulation().spawn("cube", [Pose()], **options)
    assert (robot.drive, robot.ground) == facts


def test_a_battery_says_that_it_charges_just_when_it_gains_at_its_current():
    sim = Simulation(timestep=0.5)
    cube, robot = sim.spawn("cube", [Pose((9, 9, 0))])[0], sim.spawn("diff_robot", [Pose()])[0]
    assert cube.battery is None
    assert robot.battery == pytest.approx((12, 24, 2, False, False))
    sim.site.add_charger("dock", (0, 0, 0))
    assert robot.battery[3:] == (True, False)
    robot.charge = 0.5
    assert robot.battery[3:] == (True, True)
    sim.step(72)
    assert (robot.charge - 0.5) * 24 == pytest.approx(2 * 36 / 3600)


def test_only_a_jump_is_told_as_a_teleport():
    sim, heard = Simulation(), []
    a, b = sim.spawn("diff_robot", [Pose(), Pose((0, 5, 0))], names=["a", "b"])
    sim.on_event("teleported", lambda event: heard.append(event.names))
    a.add_action(MoveAction([Pose((1, 0, 0))]))
    b.set_joint_targets({"left_wheel_joint": 1.0})
    sim.step(30)
    a.set_pose(Pose())
    b.set_joint_positions({"left_wheel_joint": 0.0})
    sim.group().set_poses([Pose((2, 0, 0)), Pose((4, 0, 0))])
    assert heard == [("a",), ("b",), ("a", "b")]
