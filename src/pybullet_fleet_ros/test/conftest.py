"""The tests talk to the real node, in another process, over real DDS, each node in a domain of its own.

Known pitfalls of simulator bridges are tested in test_clock.py, test_frames.py, test_move_action.py,
test_parameters.py, test_rmf_topics*.py, test_robot_*.py, test_shutdown.py and test_snapshots.py. A pose as a parameter
is not, as there is none.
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
