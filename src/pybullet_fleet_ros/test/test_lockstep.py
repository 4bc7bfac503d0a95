"""The standard simulation_interfaces: states, steps and resets."""

import signal
import sys

import pytest
from action_msgs.msg import GoalStatus
from geometry_msgs.msg import Twist, Vector3
from nav2_msgs.action import NavigateToPose
from nav_msgs.msg import Odometry
from ros_support import FAR, REPOSITORY, at, first, nanoseconds, result
from rosgraph_msgs.msg import Clock
from simulation_interfaces import srv
from simulation_interfaces.action import SimulateSteps
from simulation_interfaces.msg import Result, SimulatorFeatures
from simulation_interfaces.msg import SimulationState as State
from standard_support import FOREVER, STEP, Standard, good, stamped
from tf2_msgs.msg import TFMessage

from pybullet_fleet_core import MoveAction, Pose, Simulation
from pybullet_fleet_msgs.msg import ErrorCode
from pybullet_fleet_ros.harness.client import Client
from pybullet_fleet_ros.harness.domain import private_domain
from pybullet_fleet_ros.harness.process import Process, node_command
from pybullet_fleet_ros.harness.running import running_node

SWITCH, RESET = srv.SetSimulationState.Response, srv.ResetSimulation.Request


def heard(standard, kind, topic):
    messages = standard.client.listen(kind, topic, 1000)
    standard.wait_for(lambda: messages)
    return messages


def under_way(standard):
    start = nanoseconds(standard.state_of("pillar").header.stamp)
    standard.wait_for(lambda: nanoseconds(standard.state_of("pillar").header.stamp) > start)


def test_every_requested_step_is_published_whatever_the_rates(standard):
    # At these rates, and with the next step requested at once, only a message sent before its answer has that stamp.
    clocks, tf = heard(standard, Clock, "/clock"), heard(standard, TFMessage, "/tf")
    odom, start = heard(standard, Odometry, "resident/odom"), standard.time()
    for steps in (1, 1, 7, 0, 1):
        standard.step(steps)
    wanted = {start + STEP * count for count in (1, 2, 9, 10)}
    standard.wait_for(lambda: wanted <= {nanoseconds(each.clock) for each in clocks})
    standard.wait_for(lambda: wanted <= {nanoseconds(each.transforms[0].header.stamp) for each in tf})
    standard.wait_for(lambda: wanted <= {nanoseconds(each.header.stamp) for each in odom})
    assert (standard.time(), standard.state()) == (start + 10 * STEP, State.STATE_PAUSED)


def test_commands_that_were_sent_before_a_step_apply_to_it_as_they_do_in_python(standard):
    standard.spawn("own", pose=at(0, 5))
    cmd_vel = standard.client.node.create_publisher(Twist, "own/cmd_vel", 10)
    standard.wait_for(cmd_vel.get_subscription_count)
    standard.client.connect()
    sim = Simulation(timestep=0.05)
    (twin,) = sim.spawn("diff_robot", [Pose.from_xyz(0, 5)])
    for index in range(20):
        for speed in (9.0, -9.0, 0.3 * (index % 3 - 0.5)):
            cmd_vel.publish(Twist(linear=Vector3(x=speed), angular=Vector3(z=-speed)))
        standard.step(2)
        twin.set_velocity((speed, 0, 0), -speed)
        sim.step(2)
    standard.client.node.destroy_publisher(cmd_vel)
    assert standard.position("own") == twin.pose.position != (0, 5, 0)


def test_requests_for_steps_that_come_at_once_are_all_served(standard):
    start = standard.time()
    for future in [standard.ask("step_simulation", steps=steps) for steps in (30, 1, 9)]:
        good(standard.answer(future))
    assert standard.time() == start + 40 * STEP


@pytest.mark.parametrize("state", [State.STATE_PAUSED, State.STATE_PLAYING, State.STATE_STOPPED])
def test_endless_steps_leave_the_node_answering_and_any_state_ends_them(standard, state):
    endless = standard.ask("step_simulation", steps=FOREVER)
    under_way(standard)
    good(standard.switch(state))
    outcome = standard.answer(endless).result
    assert (outcome.result, standard.state()) == (Result.RESULT_OPERATION_FAILED, state)
    assert f"of {FOREVER} steps" in outcome.error_message


def test_the_action_reports_each_step(standard):
    start = standard.time()
    goal = standard.send(SimulateSteps, "simulate_steps", steps=5)
    good(result(standard, goal))
    assert (goal.status, standard.time()) == (GoalStatus.STATUS_SUCCEEDED, start + 5 * STEP)
    # rclpy drops feedback that overtakes the goal's acceptance or is overtaken by its result.
    goal = standard.send(SimulateSteps, "simulate_steps", steps=FOREVER)
    standard.wait_for(lambda: len(goal.feedback) > 3)
    assert {each.completed_steps + each.remaining_steps for each in goal.feedback} == {FOREVER}
    assert goal.feedback[0].completed_steps < goal.feedback[-1].completed_steps


def test_a_replaced_goal_for_steps_is_aborted_and_a_canceled_one_stops_time(standard):
    older = standard.send(SimulateSteps, "simulate_steps", steps=FOREVER)
    newer = standard.send(SimulateSteps, "simulate_steps", steps=FOREVER)
    assert (result(standard, older).result.result, older.status) == (4, GoalStatus.STATUS_ABORTED)
    under_way(standard)
    newer.handle.cancel_goal_async()
    assert (result(standard, newer).result.result, newer.status) == (4, GoalStatus.STATUS_CANCELED)
    assert standard.switch(State.STATE_PAUSED).result.result == SWITCH.ALREADY_IN_TARGET_STATE


def test_steps_need_a_pause(standard):
    for state in (State.STATE_PLAYING, State.STATE_STOPPED):
        good(standard.switch(state))
        assert standard.switch(state).result.result == SWITCH.ALREADY_IN_TARGET_STATE
        assert standard.call("step_simulation").result.result == Result.RESULT_OPERATION_FAILED
        goal = standard.send(SimulateSteps, "simulate_steps", steps=1)
        assert "Pause it first" in result(standard, goal).result.error_message
    assert standard.switch(9).result.result == SWITCH.INCORRECT_TRANSITION
    standard.client.call("fleet/pause")
    standard.step()


@pytest.mark.parametrize("by_stopping", [False, True])
def test_a_reset_brings_the_start_back_under_a_newer_stamp(standard, by_stopping):
    tf, home = heard(standard, TFMessage, "/tf"), standard.position("resident")
    standard.spawn("visitor", pose=at(0, 5))
    good(standard.call("delete_entity", entity="pillar"))
    goal = standard.send(NavigateToPose, "resident/navigate_to_pose", pose=stamped(at(FAR)))
    standard.step(100)
    before = standard.state_of("resident")
    assert before.pose.position.x > home[0]
    good(standard.switch(State.STATE_STOPPED) if by_stopping else standard.call("reset_simulation"))
    assert (standard.names(), standard.position("resident")) == (["pillar", "resident"], home)
    assert standard.state() == (State.STATE_STOPPED if by_stopping else State.STATE_PAUSED)
    assert result(standard, goal).error_code == ErrorCode.RESTORED
    later = nanoseconds(before.header.stamp) + STEP
    standard.wait_for(lambda: nanoseconds(tf[-1].transforms[0].header.stamp) == later)
    stamps = [nanoseconds(each.transforms[0].header.stamp) for each in tf]
    assert stamps == sorted(stamps)


def test_a_reset_of_what_was_spawned_leaves_the_rest_as_it_is(standard):
    good(standard.call("delete_entity", entity="pillar"))
    standard.spawn("pillar", "cube")
    good(standard.put("resident", at(4)))
    good(standard.call("reset_simulation", scope=RESET.SCOPE_SPAWNED))
    assert (standard.names(), standard.position("resident")) == (["resident"], (4, 0, 0))


def test_a_jump_during_a_pause_has_a_stamp_of_its_own_and_steps_stay_on_their_grid(standard):
    start = standard.time()
    good(standard.put("resident", at(4)))
    assert nanoseconds(first(standard.client, TFMessage, "/tf").transforms[0].header.stamp) == start + 1
    standard.step()
    assert standard.time() == start + STEP


@pytest.mark.parametrize("by_signal", [False, True])
def test_all_answers_at_time_zero_and_quitting_or_a_signal_ends_goals_steps_and_the_node_quietly(by_signal):
    with running_node(start_paused=True) as client:
        standard = Standard(client)
        standard.spawn("pillar")
        assert (standard.state(), standard.names(), standard.time()) == (State.STATE_PAUSED, ["pillar"], 0)
        goal = standard.send(NavigateToPose, "pillar/navigate_to_pose", pose=stamped(at(99 * FAR)))
        endless = standard.ask("step_simulation", steps=FOREVER)
        under_way(standard)
        if by_signal:
            client.server.signal(signal.SIGTERM)
        else:
            good(standard.switch(State.STATE_QUITTING))
        assert standard.answer(endless).result.result == Result.RESULT_OPERATION_FAILED
        result(standard, goal)
        assert (goal.status, client.server.wait(120)) == (GoalStatus.STATUS_ABORTED, 0)
        assert all("[INFO]" in line for line in client.server.output.splitlines()), client.server.output
        standard.close()


def test_a_playback_can_be_stepped_and_asked_but_not_changed(tmp_path):
    pytest.importorskip("mcap", reason="Recordings need the extra `record`.")
    from pybullet_fleet_core.recording import Recorder

    sim = Simulation(timestep=0.05)
    (robot,) = sim.spawn("cube", [Pose()], names=["a"])
    robot.add_action(MoveAction([Pose.from_xyz(9, 0)]))
    with Recorder(sim, tmp_path / "run.mcap", rate=20):
        sim.step(20)
    with running_node(replay=tmp_path / "run.mcap", start_paused=True) as client:
        standard = Standard(client)
        assert SimulatorFeatures.SPAWNING not in standard.call("get_simulator_features").features.features
        answers = [standard.call(name, entity="a") for name in ("delete_entity", "set_entity_state")]
        answers += [standard.call("spawn_entity", uri="cube"), standard.call("reset_simulation")]
        answers += [standard.switch(State.STATE_STOPPED)]
        assert {answer.result.result for answer in answers} == {Result.RESULT_FEATURE_UNSUPPORTED}
        goal = standard.send(NavigateToPose, "a/navigate_to_pose", pose=stamped(at(1)))
        assert result(standard, goal).error_code == ErrorCode.UNSUPPORTED
        standard.step(10)
        # Half a second at 1 m/s².
        assert standard.position("a") == pytest.approx((0.125, 0, 0), abs=1e-4)
        assert "after 10 of" in standard.call("step_simulation", steps=FOREVER).result.error_message
        assert standard.switch(State.STATE_PLAYING).result.result == SWITCH.STATE_TRANSITION_ERROR
        standard.close()


def test_the_node_runs_without_the_standards_packages():
    packages = ["simulation_interfaces", "nav2_msgs", "control_msgs", "trajectory_msgs"]
    hide = f"import sys; sys.modules.update(dict.fromkeys({packages}))"
    command = [
        sys.executable,
        "-c",
        f"{hide}; from pybullet_fleet_ros.main import main; main()",
        *node_command({"real_time_factor": 20})[3:],
    ]
    with private_domain() as domain, Process(command, domain) as node, Client(domain, node) as client:
        client.connect()
        client.call("fleet/spawn", model="diff_robot", names=["a"], poses=[at(0)])
        assert result(client, client.send("a/move", path=[at(0.1)])).error_code == 0
        assert [node.output.count(f"{package} is not installed") for package in packages[:3]] == [1, 1, 1]
        assert "Traceback" not in node.output


def test_the_lockstep_example_gives_the_same_result_each_time():
    example = [sys.executable, str(REPOSITORY / "examples" / "lockstep.py")]
    with private_domain() as domain, Process(node_command({}), domain), Process(example, domain) as run:
        assert run.wait(300) == 0, run.output
        one, other = run.output.splitlines()[-2:]
        assert one == other
        assert "x = 2.00" in one
