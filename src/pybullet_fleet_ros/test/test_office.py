"""The whole product at once: a real Open-RMF world, the native kernel, the node, and a client of plain rclpy."""

import time

import pytest
import rclpy
from action_msgs.msg import GoalStatus
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.action import ActionClient
from rclpy.executors import SingleThreadedExecutor
from ros_support import at, nanoseconds, ok, shared, xyz
from tf2_msgs.msg import TFMessage

from pybullet_fleet_msgs.action import MoveAction
from pybullet_fleet_msgs.srv import LoadSnapshot, SaveSnapshot, Spawn
from pybullet_fleet_ros.harness.domain import private_domain
from pybullet_fleet_ros.harness.process import Process, node_command

# Places on the office's navigation graph.
CHARGER, JUNCTION, CORRIDOR = (10.433, -5.575, 0), (10.086, -6.979, 0), (15.299, -6.929, 0)


@pytest.fixture
def office(tmp_path):
    """An rclpy node in the domain of the simulator, and a function that spins it until something is true."""
    parameters = {"world": shared("rmf/worlds/office/office.world"), "real_time_factor": 10, "snapshot_dir": tmp_path}
    with private_domain() as domain, Process(node_command(parameters), domain) as simulator:
        context = rclpy.Context()
        rclpy.init(args=[], context=context, domain_id=domain)
        node, executor = rclpy.create_node("user", context=context), SingleThreadedExecutor(context=context)
        executor.add_node(node)

        def spin_until(condition):
            deadline = time.monotonic() + 120
            while not condition():
                assert simulator.status is None, simulator.output
                assert time.monotonic() < deadline, simulator.output
                executor.spin_once(timeout_sec=0.02)

        yield node, spin_until
        executor.shutdown()
        node.destroy_node()
        context.shutdown()
        assert simulator.stop() == 0
        assert "Traceback" not in simulator.output


def test_a_client_drives_a_robot_in_the_office_spawns_100_more_and_restores_a_snapshot(office):
    node, spin_until = office
    move = ActionClient(node, MoveAction, "/fleet/move")
    spawn = node.create_client(Spawn, "/fleet/spawn")
    save = node.create_client(SaveSnapshot, "/fleet/save_snapshot")
    load = node.create_client(LoadSnapshot, "/fleet/load_snapshot")
    diagnostics, stamps, track, frames = [], [], [], {}

    def on_tf(message):
        frames.clear()
        bases = [each for each in message.transforms if each.child_frame_id.endswith("/base_link")]
        frames.update({each.child_frame_id: xyz(each.transform.translation) for each in bases})
        assert {each.header.frame_id for each in bases} == {"map"}
        stamps.append(nanoseconds(message.transforms[0].header.stamp))
        track.append(frames["tinyRobot1/base_link"])

    def answer(future):
        spin_until(future.done)
        return future.result()

    def drive(*places):
        handle = answer(move.send_goal_async(MoveAction.Goal(robot="tinyRobot1", path=[at(*xy) for xy in places])))
        outcome = answer(handle.get_result_async())
        ok(outcome.result)
        assert outcome.status == GoalStatus.STATUS_SUCCEEDED
        spin_until(lambda: track[-1] == pytest.approx(places[-1], abs=1e-6))

    node.create_subscription(DiagnosticArray, "/diagnostics", diagnostics.append, 1)
    node.create_subscription(TFMessage, "/tf", on_tf, 200)
    spin_until(lambda: track and diagnostics and move.server_is_ready())
    spin_until(lambda: all(service.service_is_ready() for service in (spawn, save, load)))
    assert {pair.key: pair.value for pair in diagnostics[0].status[0].values}["backend"] == "native"
    assert sorted(frames) == ["tinyRobot1/base_link", "tinyRobot2/base_link"]
    assert track[-1] == pytest.approx(CHARGER, abs=1e-3)

    drive(JUNCTION, CORRIDOR)
    assert any(11 < x < 15 and -7 < y < -6.9 for x, y, _ in track)

    outside = [at(30 + index % 10, index // 10) for index in range(100)]
    spawned = ok(answer(spawn.call_async(Spawn.Request(model="diff_robot", poses=outside))))
    spin_until(lambda: len(frames) == 102)
    assert [frames[f"{name}/base_link"] for name in spawned.ros_names] == [xyz(pose.position) for pose in outside]

    ok(answer(save.call_async(SaveSnapshot.Request(name="office"))))
    saved = dict(frames)
    drive(JUNCTION)
    ok(answer(spawn.call_async(Spawn.Request(model="cube", poses=[at(50, 50)]))))
    spin_until(lambda: len(frames) == 103)

    ok(answer(load.call_async(LoadSnapshot.Request(name="office"))))
    spin_until(lambda: frames == saved)
    drive(JUNCTION)
    assert stamps == sorted(stamps)
    move.destroy()
