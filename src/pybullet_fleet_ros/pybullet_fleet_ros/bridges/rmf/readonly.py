"""``/robot_state`` of the robots that only report."""

import cmath
import time
from dataclasses import dataclass, field

from rmf_fleet_msgs.msg import RobotState

from pybullet_fleet_core import Event
from pybullet_fleet_core.site import ReadOnlyRobot, ReadOnlySettings

from ...context import Context
from ...inventory import Things
from ...outlets import Throttle
from .building_map import BuildingMapPart
from .part import Part
from .prediction import Lanes, Predictor
from .robot_state import ReadOnlyReport
from .rota import Rota
from .topics import Sender

_MOST_STATES = 200.0
"""For each robot and wall second. Every fleet manager has to read them, and Open-RMF's caddy asks for 15 Hz."""


@dataclass
class _Reporter:
    robot: ReadOnlyRobot
    settings: ReadOnlySettings
    rota: Rota
    report: ReadOnlyReport
    throttle: Throttle = field(default_factory=Throttle)
    graphs: dict[str, list[Lanes]] | None = None
    """Those that `predictor` was made from."""
    predictor: Predictor | None = None


class ReadOnlyPart(Part):
    def __init__(self, context: Context, building: BuildingMapPart) -> None:
        super().__init__(context)
        self._building = building
        self._states = Sender(context.node, RobotState, "/robot_state")
        self._reporters: dict[str, _Reporter] = {}
        self._restored = False
        context.sim.on_event("restored", self._on_restore)

    def _on_restore(self, event: Event) -> None:
        self._restored = True

    def follow(self, things: Things) -> None:
        self._states.fit(len(things.readonly_robots))
        known, self._reporters = self._reporters, {}
        for name, robot in things.readonly_robots.items():
            reporter, settings = known.get(name), robot.settings
            if reporter is None or reporter.settings != settings:
                rota = Rota(1 / settings.update_rate, [name])
                reporter = _Reporter(robot, settings, rota, ReadOnlyReport(name, settings.level))
            elif self._restored and reporter.predictor:
                reporter.predictor.relocate(complex(*robot.body.pose.position[:2]))
            reporter.robot, self._reporters[name] = robot, reporter
        self._restored = False

    def update(self, beat: int) -> None:
        for reporter in self._reporters.values():
            if reporter.rota.due(beat):
                self._report(reporter)

    def _report(self, reporter: _Reporter) -> None:
        robot, graphs = reporter.robot, self._building.graphs
        if graphs is not None and graphs is not reporter.graphs:
            reporter.graphs, reporter.predictor = graphs, self._predictor(robot, graphs)
        wanted = self._states.subscribed() and reporter.throttle.allows(time.monotonic(), _MOST_STATES)
        # A predictor that was not shown the way would lose the robot.
        if wanted or reporter.predictor:
            pose = robot.body.pose
            position, heading = complex(*pose.position[:2]), cmath.rect(1, pose.yaw)
            path = reporter.predictor.path(position, heading) if reporter.predictor else []
            if wanted:
                self._states.publish(reporter.report.next(pose, path, self.context.clock.nanoseconds))

    def _predictor(self, robot: ReadOnlyRobot, graphs: dict[str, list[Lanes]]) -> Predictor | None:
        settings = robot.settings
        on_level = graphs.get(settings.level, [])
        if settings.graph_index < len(on_level):
            lanes = on_level[settings.graph_index]
            if (spawn := lanes.named.get(settings.spawn_waypoint)) is not None:
                stray = settings.lane_threshold if settings.merge_lane else None
                return Predictor(lanes, spawn, settings.look_ahead, settings.waypoint_threshold, stray)
        self.context.node.get_logger().warning(
            f"The path of {robot.name!r} is not predicted: /map has no waypoint {settings.spawn_waypoint!r} "
            f"in graph {settings.graph_index} of the level {settings.level!r}."
        )
        return None
