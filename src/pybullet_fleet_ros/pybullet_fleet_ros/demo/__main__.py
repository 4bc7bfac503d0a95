"""``python -m pybullet_fleet_ros.demo``"""

import argparse
import math
import sys
from collections.abc import Callable

from ..signals import StopSignal


def _positive(kind: type[int] | type[float]) -> Callable[[str], float]:
    def positive_number(text: str) -> float:
        if not 0 < (value := kind(text)) < math.inf:
            raise ValueError(text)
        return value

    return positive_number


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="python -m pybullet_fleet_ros.demo", description="Start the node, and drive a fleet with MoveActions."
    )
    add = parser.add_argument
    add("--world", metavar="PATH", help="an SDF world, in place of the built-in warehouse")
    add("--resource-path", metavar="DIR", action="append", default=[], help="a folder with models; can be repeated")
    add("--robots", type=_positive(int), default=100, help="the most robots to spawn (default: 100)")
    add("--goals", type=_positive(int), default=6, help="goals for each robot (default: 6)")
    add("--real-time-factor", metavar="FACTOR", type=_positive(float), default=2.0, help="(default: 2)")
    add("--time-limit", metavar="SECONDS", type=_positive(float), default=55.0, help="for driving (default: 55)")
    add("--no-rviz", action="store_true", help="do not open RViz")
    options = parser.parse_args()

    stop = StopSignal()
    # This takes a second to import, and a Ctrl-C meanwhile should be as quiet as any other.
    from .run import run

    try:
        return run(options, stop)
    except SystemExit:
        return 128 + stop.received
    finally:
        stop.ignore_further()


sys.exit(main())
