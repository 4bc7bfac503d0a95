"""The node inside the test's own process, where what it computes can be seen and a bridge can be added."""

import cProfile
import pstats
import time
from contextlib import closing, contextmanager

import rclpy
from rclpy.parameter import Parameter
from ros_support import FAR

from pybullet_fleet_core import MoveAction, Pose
from pybullet_fleet_msgs.msg import ErrorCode, FleetPoses
from pybullet_fleet_msgs.srv import Remove
from pybullet_fleet_ros.bridges import BRIDGES, Bridge
from pybullet_fleet_ros.harness.domain import private_domain
from pybullet_fleet_ros.node import FleetNode


@contextmanager
def embedded(bridges=BRIDGES, **parameters):
    with private_domain() as domain:
        context = rclpy.Context()
        rclpy.init(args=[], context=context, domain_id=domain)
        overrides = [Parameter(name, value=value) for name, value in parameters.items()]
        try:
            with closing(FleetNode(bridges, context=context, parameter_overrides=overrides)) as fleet:
                yield fleet
        finally:
            context.shutdown()


def run_until(fleet, condition):
    deadline = time.monotonic() + 120
    fleet.run(until=lambda: condition() or time.monotonic() > deadline)
    assert condition()


def test_nothing_is_computed_for_topics_without_subscribers():
    rates = {f"{name}_rate": 0 for name in ("clock", "tf", "pose", "joint_state", "marker", "diagnostics")}
    work = {"publish", "fill", "positions", "collisions", "named", "shapes", "fixed_links", "joint_positions"}
    work |= {"slotcars", "level"}
    # With use_sim_time taken at its word, the node would subscribe to its own clock.
    with embedded(real_time_factor=0, collision_response="report", use_sim_time=True, **rates) as fleet:

        def work_during(steps):
            end = fleet.sim.tick + steps
            with cProfile.Profile() as profile:
                run_until(fleet, lambda: fleet.sim.tick >= end)
            return work & {function for _, _, function in pstats.Stats(profile).stats}

        robots = fleet.sim.spawn("diff_robot", [Pose(), Pose()])
        robots[0].add_action(MoveAction([Pose((FAR, 0, 0))]))
        # The first slotcars switch Open-RMF's topics on.
        assert work_during(50) <= {"slotcars"}
        assert fleet.sim.collision_count == 1
        fleet.sim.spawn("diff_robot", [Pose((0, 5, 0))])
        assert work_during(50) == set()

        poses = []
        fleet.node.create_subscription(FleetPoses, "fleet/poses", poses.append, 1, raw=True)
        run_until(fleet, lambda: poses)
        assert work_during(50) == {"publish", "fill", "positions"}


def test_a_faulty_bridge_stops_neither_time_nor_the_answers():
    class Faulty(Bridge):
        def __init__(self, context):
            super().__init__(context)
            self.serve(Remove, "faulty", lambda request, response: 1 / 0)

        def update(self, now):
            raise RuntimeError("On purpose.")

    with embedded([Faulty, *BRIDGES], real_time_factor=20) as fleet:
        client = fleet.node.create_client(Remove, "faulty")
        run_until(fleet, lambda: client.service_is_ready() and fleet.sim.tick > 10)
        future = client.call_async(Remove.Request())
        run_until(fleet, future.done)
        assert future.result().error_code == ErrorCode.INTERNAL
        assert "ZeroDivisionError" in future.result().error_msg


def test_a_node_that_is_closed_leaves_the_graph_while_its_program_goes_on():
    with embedded() as fleet:
        watcher = fleet.node
        other = FleetNode(context=fleet.node.context, namespace="other")
        run_until(fleet, lambda: ("fleet_node", "/other") in watcher.get_node_names_and_namespaces())
        other.close()
        run_until(fleet, lambda: ("fleet_node", "/other") not in watcher.get_node_names_and_namespaces())
        assert not watcher.count_publishers("/other/fleet/move/_action/status")
