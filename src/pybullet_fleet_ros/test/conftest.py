"""The tests talk to the real node, in another process, over real DDS, each node in a domain of its own.

Known pitfalls of simulator bridges, and where each is tested:

- /clock in a namespace and in a pause, stamps in simulation time: test_clock.py, test_robot_driving.py
- A pose after a reset, and answers during a pause at time zero: test_clock.py, test_lockstep.py
- Static TF for late listeners and respawned robots, and valid frame ids: test_frames.py, test_robot_frames.py
- A latched description whose meshes can be opened: test_robot_frames.py
- Awkward names: test_frames.py, test_simulation_interfaces.py
- Twist or TwistStamped, and their timeout: test_robot_driving.py, test_robot_frames.py, test_rmf_topics*.py
- Goals that are canceled or replaced: test_move_action.py, test_robot_goals.py, test_lockstep.py
- Shutdown: test_shutdown.py, test_lockstep.py
- Whole numbers in parameters: test_parameters.py. A pose as a parameter is not tested, as there is none
- Whole numbers in messages: test_snapshots.py, test_simulation_interfaces.py
"""

import pytest
from ros_support import box_urdf, ok

from pybullet_fleet_ros.harness.running import running_node


@pytest.fixture(scope="session")
def snapshots(tmp_path_factory):
    return tmp_path_factory.mktemp("snapshots")


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    (folder / "crate").mkdir()
    (folder / "crate" / "model.urdf").write_text(box_urdf("crate"))
    return folder


@pytest.fixture(scope="session")
def common_node(snapshots, models):
    # Few robots get servers of their own, because making them takes longer than most tests.
    options = {"snapshot_dir": snapshots, "resource_paths": [models], "small_fleet": 0, "robot_endpoints": ["own*"]}
    with running_node(start_paused=True, real_time_factor=20, feedback_rate=20, **options) as client:
        ok(client.call("fleet/save_snapshot", name="empty"))
        yield client


@pytest.fixture
def paused(common_node):
    """A client of a paused node that has nothing in it. The node is shared, and must come through unharmed."""
    client, before, logged = common_node, list(common_node.node.subscriptions), len(common_node.server.output)
    yield client
    for subscription in list(client.node.subscriptions):
        if subscription not in before:
            client.node.destroy_subscription(subscription)
    client.call("fleet/pause")
    ok(client.call("fleet/load_snapshot", name="empty"))
    assert "Traceback" not in client.server.output[logged:]


@pytest.fixture
def running(paused):
    """The same, at 20 times real time."""
    paused.call("fleet/resume")
    return paused


@pytest.fixture(scope="session")
def standard_node(tmp_path_factory, models, snapshots):
    """In the namespace /sim, with a pillar at x = 10 and a differential robot with a head at the origin."""
    from standard_support import Standard

    box = '<collision name="c"><geometry><box><size>{0} {0} {0}</size></box></geometry></collision>'
    world = tmp_path_factory.mktemp("standard") / "small.world"
    world.write_text(f"""<sdf version="1.9"><world name="small">
        <model name="pillar"><static>true</static><pose>10 0 0 0 0 0</pose><link name="l">{box.format(1)}</link></model>
        <model name="resident"><link name="base_link">{box.format(0.2)}</link><link name="head"/>
          <joint name="head_joint" type="continuous"><parent>base_link</parent><child>head</child></joint>
          <plugin name="slotcar" filename="libslotcar.so">
            <nominal_drive_speed>1</nominal_drive_speed><nominal_drive_acceleration>1</nominal_drive_acceleration>
          </plugin></model></world></sdf>""")
    options = {"world": world, "resource_paths": [models], "small_fleet": 0, "robot_endpoints": ["resident", "own"]}
    rates = {"clock_rate": 20, "tf_rate": 20, "odom_rate": 20, "feedback_rate": 20}
    with running_node(namespace="/sim", start_paused=True, snapshot_dir=snapshots, **options, **rates) as client:
        standard = Standard(client)
        yield standard
        standard.close()


@pytest.fixture
def standard(standard_node):
    """A client of the standard interfaces of that node, which is paused and as it started."""
    client = standard_node.client
    before, logged = list(client.node.subscriptions), len(client.server.output)
    yield standard_node
    for subscription in list(client.node.subscriptions):
        if subscription not in before:
            client.node.destroy_subscription(subscription)
    client.call("fleet/pause")
    assert standard_node.call("reset_simulation").result.error_message == ""
    assert "Traceback" not in client.server.output[logged:]
