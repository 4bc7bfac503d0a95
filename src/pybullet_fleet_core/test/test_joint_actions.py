"""Joint positions, trajectories and inverse kinematics as actions."""

import math
from pathlib import Path

import numpy as np
import pytest
from handling_scenes import assert_continues_from_every_tick, at, do, failure, finish
from scenes import ARM

from pybullet_fleet_core import (
    ActionStatus,
    ErrorCode,
    JointAction,
    MoveAction,
    Pose,
    ReachAction,
    Simulation,
    TrajectoryAction,
    resolve_urdf,
)
from pybullet_fleet_core.errors import InvalidValueError, UnknownNameError, UnsupportedError
from pybullet_fleet_core.geometry import quat_to_rotvec
from pybullet_fleet_core.traffic import LaneGraph


def scene(model=ARM, backend="native", **options):
    sim = Simulation(backend=backend, **options)
    return sim, sim.spawn(model, [at(0)], names=["robot"])[0]


def test_joints_arrive_together_as_soon_as_the_slowest_can(backend):
    sim, robot = scene(backend=backend)
    action = robot.add_action(JointAction({"shoulder": 1.0, "elbow": -2.0, "grip": 0.1}))
    sim.step(10)
    assert robot.joint_positions == pytest.approx({"shoulder": 0.5, "elbow": -1.0, "grip": 0.05, "grip_back": -0.05})
    assert finish(sim, action) == 10
    assert robot.joint_positions == {"shoulder": 1.0, "elbow": -2.0, "grip": 0.1, "grip_back": -0.1}
    assert action.status is ActionStatus.SUCCEEDED


@pytest.mark.parametrize("spacing", [0.013, 0.1, 0.37, 1.5])
@pytest.mark.parametrize("first", [0.0, 0.25])
def test_a_trajectory_is_on_time_at_every_tick(spacing, first, backend):
    sim, robot = scene(backend=backend)
    times, random = first + np.arange(0, 3.01, spacing), np.random.default_rng(1)
    # One stretch in three is a pause.
    moves = random.uniform(-1, 1, (len(times), 2)) * (0.5, 1.0) * spacing * (np.arange(len(times)) % 3 != 0)[:, None]
    points = moves.cumsum(axis=0) + np.multiply((0.4, -1.0), first)
    action, steps = robot.add_action(TrajectoryAction(["shoulder", "elbow"], times, points)), 0
    while not action.done:
        sim.step()
        steps += 1
        wanted = [np.interp(sim.time, [-1e-12, *times], [0, *column]) for column in points.T]
        assert list(robot.joint_positions.values())[:2] == pytest.approx(wanted, abs=1e-9)
    assert (action.status, steps) == (ActionStatus.SUCCEEDED, math.ceil(times[-1] / 0.1 - 1e-9))
    assert list(robot.joint_positions.values())[:2] == points[-1].tolist()


def test_a_trajectory_at_the_very_speed_limit_is_taken():
    sim, robot = scene()
    times = np.linspace(0, 3, 3001)
    assert do(sim, robot, TrajectoryAction(["shoulder"], times, 0.5 * times[:, None])) == 30


def test_a_trajectory_that_starts_too_far_from_the_joints_fails_before_it_moves():
    sim, robot = scene()
    for times in ([0, 9], [1, 9]):
        assert failure(sim, robot, TrajectoryAction(["shoulder"], times, [[0.6], [1]])) == "UNREACHABLE"
    assert not any(robot.joint_positions.values())


@pytest.mark.parametrize(
    ("action", "error", "words"),
    [
        (lambda: JointAction({"sholder": 1}), UnknownNameError, "shoulder"),
        (lambda: JointAction({"elbow": 2.1}), InvalidValueError, "from -2 to 2"),
        (lambda: JointAction({"elbow": math.nan}), InvalidValueError, "elbow"),
        (lambda: JointAction({"grip_back": 0}), UnsupportedError, "mimics"),
        (lambda: JointAction({}), InvalidValueError, "at least one"),
        (lambda: JointAction([1]), InvalidValueError, "dict"),
        (lambda: TrajectoryAction(["elbow"], [1, 2], [[0], [3]]), InvalidValueError, "from -2 to 2"),
        (lambda: TrajectoryAction(["shoulder"], [1, 2], [[0], [0.51]]), InvalidValueError, "top speed is 0.5"),
        (lambda: TrajectoryAction(["elbow"], [1, 1], [[0], [0]]), InvalidValueError, "rises"),
        (lambda: TrajectoryAction(["elbow"], [-1], [[0]]), InvalidValueError, "rises"),
        (lambda: TrajectoryAction(["elbow"], [], []), InvalidValueError, "rises"),
        (lambda: TrajectoryAction(["elbow"], [1, 2], [0, 0]), InvalidValueError, "shape"),
        (lambda: TrajectoryAction(["elbow"] * 2, [1], [[0, 0]]), InvalidValueError, "each once"),
        (lambda: ReachAction((1, 0, 0)), UnsupportedError, "link="),
        (lambda: ReachAction((1, 0, 0), "base"), UnsupportedError, "No joint"),
        (lambda: ReachAction((1, 0, 0), "fingre"), UnknownNameError, "finger"),
        (lambda: ReachAction((1, 0)), InvalidValueError, "shape"),
    ],
)
def test_what_the_joints_could_never_do_is_refused(action, error, words):
    _, robot = scene()
    with pytest.raises(error, match=words):
        robot.add_action(action())
    assert robot.actions == []


SWINGS = {
    "joints": lambda: JointAction({"shoulder": 1.5}),
    "trajectory": lambda: TrajectoryAction(["shoulder"], [0.2, 0.75, 3.5], [[0.1], [0.1], [1.4]]),
    "reach": lambda: ReachAction((0.2, 1.98, 0.5), "finger"),
}


@pytest.mark.parametrize("kind", SWINGS)
def test_a_cancel_stops_the_joints_where_they_are(kind, backend):
    sim, robot = scene(backend=backend)
    action = robot.add_action(SWINGS[kind]())
    sim.step(12)
    action.cancel()
    joints = robot.joint_positions
    sim.step(3)
    assert robot.joint_positions == joints
    assert joints["shoulder"] > 0
    robot.set_joint_targets({"shoulder": joints["shoulder"] + 1})
    sim.step(2)
    assert robot.joint_positions["shoulder"] == pytest.approx(joints["shoulder"] + 0.1)


@pytest.mark.parametrize("command", ["set_joint_targets", "set_joint_positions"])
def test_a_joint_command_replaces_a_joint_action_but_not_a_move(command):
    (sim, robot), ended = scene(), []
    sim.on_event("action_ended", lambda event: ended.append(event.action.error_code))
    robot.add_action(JointAction({"shoulder": 1.5}))
    move = robot.add_action(MoveAction([at(1)]))
    sim.step(4)
    getattr(robot, command)({"elbow": 1})
    assert ended == [ErrorCode.PREEMPTED]
    sim.step(4)
    assert list(robot.joint_positions.values())[:2] == pytest.approx([0.2, 1])
    getattr(robot, command)({"elbow": 0})
    assert move.status is ActionStatus.RUNNING


@pytest.mark.parametrize("kind", SWINGS)
def test_joints_that_are_blocked_fail_after_the_timeout_and_name_the_obstacle(kind, backend):
    sim, robot = scene(backend=backend, blocked_timeout=0.5)
    sim.add_object("box", at(0.8, 0.4, 0.5), size=0.2, name="post")
    assert failure(sim, robot, action := SWINGS[kind]()) == "BLOCKED"
    assert "'post' for 0.5 s" in action.error_msg
    assert sim.collision_count == 0


@pytest.mark.parametrize("kind", SWINGS)
@pytest.mark.parametrize("when", [4, 12])
def test_a_stall_delays_the_joints_by_its_length(kind, when):
    sim, robot = scene()
    action, undisturbed = robot.add_action(SWINGS[kind]()), sim.fork()
    sim.step(when)
    robot.stalled, joints = True, robot.joint_positions
    assert_continues_from_every_tick(sim, 6)
    assert robot.joint_positions == joints
    robot.stalled = False
    finish(sim, action)
    # It takes one more step to notice.
    assert sim.tick == finish(undisturbed, *undisturbed["robot"].actions) + 7
    assert (action.status, robot.joint_positions) == (ActionStatus.SUCCEEDED, undisturbed["robot"].joint_positions)


@pytest.mark.parametrize("kind", SWINGS)
def test_a_snapshot_at_any_tick_continues_exactly(kind, backend):
    sim, robot = scene(backend=backend, timestep=0.3)
    action = robot.add_action(SWINGS[kind]())
    assert_continues_from_every_tick(sim, 13)
    assert action.status is ActionStatus.SUCCEEDED


@pytest.mark.parametrize(
    ("model", "link"), [("arm", "tool"), ("kuka_iiwa", "lbr_iiwa_link_7"), ("panda", "panda_hand")]
)
@pytest.mark.parametrize("whole_pose", [False, True])
def test_a_link_reaches_any_pose_that_pybullet_says_it_can_take(model, link, whole_pose):
    pybullet = pytest.importorskip("pybullet")
    path, base, random = Path(resolve_urdf(model)), at(3, -2, 1, yaw=2), np.random.default_rng(3)
    sim = Simulation(timestep=10, collision_response="report")
    (robot,), client = sim.spawn(path, [base], collision_mode="disabled"), pybullet.connect(pybullet.DIRECT)
    try:
        body = pybullet.loadURDF(str(path), base.position, base.orientation, physicsClientId=client)
        joints = [pybullet.getJointInfo(body, index, client) for index in range(pybullet.getNumJoints(body, client))]
        limits = {info[1].decode(): info[8:10] for info in joints if info[2] != pybullet.JOINT_FIXED}

        def pose_at(values):
            for info in joints:
                pybullet.resetJointState(body, info[0], values.get(info[1].decode(), 0), physicsClientId=client)
            index = next(info[0] for info in joints if info[12].decode() == link)
            return Pose(*pybullet.getLinkState(body, index, 0, 1, client)[4:6])

        for _ in range(8):
            target = pose_at({name: random.uniform(*span) for name, span in limits.items()})
            do(sim, robot, ReachAction(target if whole_pose else target.position, link))
            error = target.inverse() * pose_at(robot.joint_positions)
            assert np.linalg.norm(error.position) < 1e-4
            assert not whole_pose or np.linalg.norm(quat_to_rotvec(error.orientation)) < 1e-3
            assert all(low <= robot.joint_positions[name] <= high for name, (low, high) in limits.items())
    finally:
        pybullet.disconnect(client)


def test_a_reach_fails_rather_than_landing_near():
    sim, robot = scene("arm")
    # The arm is 1.17 m long from its shoulder, and cannot roll its hand.
    for target in ((1.171, 0, 0.6), Pose.from_euler((0.6, 0, 0.8), (0.5, 0, 0))):
        assert failure(sim, robot, action := ReachAction(target)) == "OUT_OF_REACH"
    assert "orientation" in action.error_msg
    assert not any(robot.joint_positions.values())
    do(sim, robot, ReachAction((1.169, 0, 0.6)))


def test_a_reach_is_for_a_place_in_the_world_even_if_the_robot_is_moved():
    sim, robot = scene("mobile_manipulator")
    robot.set_velocity((0.5, 0, 0))
    sim.step(4)
    action = robot.add_action(ReachAction((0.9, 0.3, 1.0)))
    sim.step(8)
    robot.set_pose(at(0.5, -0.2, yaw=1))
    finish(sim, action)
    assert robot.link_poses["tool"].position == pytest.approx((0.9, 0.3, 1.0), abs=1e-6)


def test_the_fixed_arm_does_not_drive():
    sim, arm = scene("arm")
    for command in (
        lambda: arm.add_action(MoveAction([at(1)])),
        lambda: arm.set_velocity(angular=1),
        lambda: sim.traffic.add_graph(LaneGraph.grid(2, 2, 1.0), [arm]),
        lambda: sim.fork()[arm.name].set_velocity(angular=1),
    ):
        with pytest.raises(UnsupportedError, match="bolted down"):
            command()
    assert sim.traffic.graphs == []


def test_an_arm_that_its_file_only_fixes_to_the_world_drives():
    sim = Simulation()
    (arm,) = sim.spawn(resolve_urdf("arm").read_text().replace("fleetsim_anchor", "world_joint"), [at(0)])
    do(sim, arm, MoveAction([at(1)]))
    assert arm.pose.position == pytest.approx((1, 0, 0))
