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


def _options() -> argparse.Namespace:
    about = "Start the node, and watch it run a scenario. With --world or --goals, drive a fleet with MoveActions."
    parser = argparse.ArgumentParser(prog="python -m pybullet_fleet_ros.demo", description=about)
    count, real = _positive(int), _positive(float)
    add = parser.add_argument
    add("--resource-path", metavar="DIR", action="append", default=[], help="a folder with models; can be repeated")
    add("--robots", type=count, help="(default: the scenario's; with goals at most 100)")
    add("--real-time-factor", metavar="FACTOR", type=real, help="(default: 20; with goals 2)")
    add("--time-limit", metavar="SECONDS", type=real, help="of wall time (default: none; with goals 55)")
    add("--no-rviz", action="store_true", help="do not open RViz")
    add = parser.add_argument_group("a scenario").add_argument
    add("--scenario", metavar="FILE", help="a scenario's file or name, in place of the built-in warehouse")
    add("--duration", metavar="SECONDS", type=real, help="to simulate (default: 900; with --scenario its own)")
    add("--report", metavar="FILE", help="where to write the HTML report (default: in a new temporary folder)")
    add = parser.add_argument_group("goals").add_argument
    add("--world", metavar="PATH", help="an SDF world, in place of the built-in warehouse")
    add("--goals", type=count, help="goals for each robot (default: 6)")
    options = parser.parse_args()

    defaults: dict[str, object] = {"real_time_factor": 20.0, "time_limit": math.inf}
    if options.world is not None or options.goals:
        if options.scenario or options.duration or options.report:
            parser.error("--scenario, --duration and --report do not go with --world or --goals")
        defaults = {"robots": 100, "goals": 6, "real_time_factor": 2.0, "time_limit": 55.0}
    elif not options.scenario:
        defaults |= {"scenario": "warehouse", "duration": 900.0}
    vars(options).update({name: value for name, value in defaults.items() if not getattr(options, name)})
    return options


def main() -> int:
    options = _options()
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
