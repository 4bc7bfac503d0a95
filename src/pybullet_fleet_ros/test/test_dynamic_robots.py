"""Dynamic robots and boxes, over ROS."""

import os
import signal
from pathlib import Path

import pytest
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from ros_support import FAR, at, first, ok, positions, result, status, xyz
from sensor_msgs.msg import JointState

from pybullet_fleet_core import FleetError
from pybullet_fleet_msgs.msg import Contacts, ErrorCode
from pybullet_fleet_ros.harness.running import running_node
from pybullet_fleet_ros.parameters import Parameters
from pybullet_fleet_ros.world import make_simulation

pytest.importorskip("pybullet")

BLOCK = """<model name="{}"><static>{}</static><pose>{} 0 0.2 0 0 0</pose><link name="link">
<inertial><mass>3</mass></inertial><collision name="c"><geometry><box><size>0.4 0.4 0.4</size></box></geometry>
<surface><friction><ode><mu>0.4</mu></ode></friction></surface></collision></link></model>"""
WORLD = f"""<sdf version="1.7"><world name="w">
<physics name="usual" default="true" type="ode"><max_step_size>0.002</max_step_size></physics>
<physics name="fast" type="ode"><max_step_size>0.005</max_step_size><real_time_factor>50</real_time_factor></physics>
{BLOCK.format("box", "false", 1)}{BLOCK.format("pillar", "true", -5)}</world></sdf>"""


@pytest.fixture
def world(tmp_path):
    (tmp_path / "site.world").write_text(WORLD)
    return str(tmp_path / "site.world")


def values(found):
    return {pair.key: pair.value for pair in found.values}


def physics_status(client, where):
    def of(message):
        return next(each for each in message.status if each.name.endswith("physics"))

    return of(first(client, DiagnosticArray, "/diagnostics", where=lambda message: where(of(message))))


def workers_of(parent):
    children = Path(f"/proc/{parent}/task/{parent}/children").read_text().split()
    return [int(child) for child in children if b"dynamics" in Path(f"/proc/{child}/cmdline").read_bytes()]


def test_a_dynamic_robot_does_a_move_and_pushes_a_box(world):
    options = {"physics": "pybullet", "physics_profile": "fast", "dynamic": "*", "collision_response": "report"}
    with running_node(world=world, start_paused=True, contact_rate=0, diagnostics_rate=20, **options) as client:
        assert values(status(client, "simulation"))["requested_real_time_factor"] == "50.0"
        ok(client.call("fleet/spawn", model="physics_robot", names=["a"], poses=[at(0)], dynamic=True))
        messages = client.listen(Contacts, "fleet/contacts", 1000)
        client.wait_for(messages.copy)
        goal = client.send(robot="a", path=[at(2.5)], max_speed=0.5)
        client.call("fleet/resume")
        ok(result(client, goal))
        assert positions(client)["a"] == pytest.approx((2.5, 0, 0), abs=0.03)

        # At rest in front of the bumper, the box bears on the ground with its weight.
        def box_rests(message):
            return any((each.first, each.second) == ("box", "") and each.position.x > 2.7 for each in message.contacts)

        contacts = first(client, Contacts, "fleet/contacts", where=box_rests).contacts
        (ground,) = (each for each in contacts if (each.first, each.second) == ("box", ""))
        assert (ground.support, ground.force) == (True, pytest.approx(3 * 9.81, rel=0.1))
        assert xyz(ground.normal) == pytest.approx((0, 0, 1), abs=0.01)

        pushes = [each for message in messages for each in message.contacts if not each.support and each.force > 1]
        assert {frozenset((each.first, each.second)) for each in pushes} == {frozenset(("a", "box"))}
        assert all(each.normal.x * (1 if each.first == "box" else -1) > 0.9 for each in pushes)

        joints = first(client, JointState, "fleet/joint_states")
        wheels = [joints.position[joints.name.index(f"a/{side}_wheel_joint")] for side in ("left", "right")]
        assert wheels == pytest.approx([2.5 / 0.1] * 2, rel=0.1)
        assert "Traceback" not in client.server.output


def test_the_node_outlives_a_worker_and_the_workers_end_with_the_node():
    with running_node(physics="pybullet", island_threads=2, real_time_factor=2, diagnostics_rate=20) as client:
        ok(client.call("fleet/spawn", model="physics_robot", names=["a", "b"], poses=[at(0), at(0, 9)], dynamic=True))
        goals = [client.send(robot=name, path=[at(FAR, y)]) for name, y in (("a", 0), ("b", 9))]
        working = physics_status(client, lambda found: float(values(found).get("step_ms.worker 1/solve", 0)) > 0)
        assert (working.level, values(working)["island_threads"]) == (DiagnosticStatus.OK, "2")
        assert values(status(client, "simulation"))["requested_real_time_factor"] == "2.0"

        (victim,) = workers_of(client.server.pid)
        os.kill(victim, signal.SIGKILL)
        recovered = physics_status(client, lambda found: found.level == DiagnosticStatus.WARN)
        assert ("worker 1" in recovered.message, values(recovered)["failed_steps"]) == (True, "1")
        assert [goal.result for goal in goals] == [None, None]

        (successor,) = workers_of(client.server.pid)
        assert client.server.stop() == 0
        assert not Path(f"/proc/{successor}").exists()
        assert "Traceback" not in client.server.output


def test_a_node_without_physics_refuses_a_dynamic_robot(paused):
    response = paused.call("fleet/spawn", model="cube", poses=[at(0)], dynamic=True)
    assert (response.error_code, "physics" in response.error_msg) == (ErrorCode.UNSUPPORTED, True)


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"physics": "ode"}, "'ode' is not available"),
        ({"island_threads": 2}, "island_threads has no effect"),
        ({"physics": "pybullet", "physics_profile": "slow"}, "fast"),
        ({"physics": "pybullet", "collision_method": "guess"}, "hybrid"),
        ({"physics": "pybullet", "dynamic": ("bx",)}, "box"),
        ({"physics": "pybullet", "dynamic": ("pil*",)}, "'pillar' is static"),
    ],
)
def test_a_bad_parameter_of_physics_is_refused_with_its_cause(world, given, words):
    with pytest.raises(FleetError, match=words):
        make_simulation(Parameters(world=world, **given), given)
