"""The node inside a test's own process."""

import time
from contextlib import closing, contextmanager

import rclpy
from rclpy.parameter import Parameter

from pybullet_fleet_ros.bridges import BRIDGES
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
