"""The node's process: start, run until a signal comes, and shut down."""

import sys

from .signals import StopSignal


def main() -> int:
    stop = StopSignal()
    # These take a second to import, and a Ctrl-C meanwhile should be as quiet as any other.
    import rclpy
    from rclpy.signals import SignalHandlerOptions

    from pybullet_fleet_core import FleetError

    from .node import FleetNode

    # rclpy's handlers would shut the context down at once, before open goals have their results.
    rclpy.init(args=sys.argv, signal_handler_options=SignalHandlerOptions.NO)
    try:
        stop.interrupts = True
        if stop.received:
            return 0
        fleet = FleetNode()
        stop.interrupts = False
        fleet.run(until=lambda: bool(stop.received))
        fleet.close()
    except FleetError as error:
        rclpy.logging.get_logger(FleetNode.NAME).fatal(str(error))
        return 1
    finally:
        stop.ignore_further()
        rclpy.try_shutdown()
    return 0
