"""The path, pause and mode requests of the robots that take commands, and their ``/robot_state``."""

from rmf_fleet_msgs.msg import ModeRequest, PathRequest, PauseRequest, RobotMode, RobotState

from pybullet_fleet_core import Event
from pybullet_fleet_core.errors import InvalidValueError
from pybullet_fleet_core.site import Slotcar

from ...context import Context
from ...inventory import Things
from .building_map import BuildingMapPart
from .part import Part, addressee
from .robot_state import SlotcarReport, to_waypoint
from .rota import Rota
from .topics import Receiver, Sender

_PERIOD = 0.5


class SlotcarsPart(Part):
    """A fleet manager sends its request again for each state that has an older task id, and waits for one that says
    finished. So a robot reports at once when it adopts an id and when it finishes, and never for a repeat.
    """

    def __init__(self, context: Context, building: BuildingMapPart) -> None:
        super().__init__(context)
        self._building = building
        node = context.node
        self._states = Sender(node, RobotState, "/robot_state")
        self._requests = [
            Receiver(node, PauseRequest, "/robot_pause_requests", self._on_pause),
            Receiver(node, ModeRequest, "/robot_mode_requests", self._on_mode),
            Receiver(node, PathRequest, "/robot_path_requests", self._on_path),
        ]
        self._open = False
        self._slotcars: dict[str, Slotcar] = {}
        self._rota = Rota(_PERIOD)
        self._urgent: list[str] = []
        self._reports: dict[str, SlotcarReport] = {}
        self._off_level: set[str] = set()
        """Those that were warned of."""
        context.sim.on_event("path_finished", self._on_finish)

    def follow(self, things: Things) -> None:
        self._open = self._open or bool(things.slotcars)
        if self._open:
            # All robots, since those are counted already.
            count = len(self.context.roster.fleet.group)
            self._states.fit(count)
            for receiver in self._requests:
                receiver.fit(count)

    def _listed(self) -> dict[str, Slotcar]:
        slotcars = self.context.inventory.things.slotcars
        if slotcars is not self._slotcars:
            self._slotcars, self._rota.names = slotcars, list(slotcars)
            self._reports = {name: report for name, report in self._reports.items() if name in slotcars}
            self._off_level = {name for name in self._off_level if name in slotcars}
        return slotcars

    def _slotcar(self, name: str) -> Slotcar:
        return addressee("robot", name, self.context.inventory.things.slotcars)

    def _on_path(self, request: PathRequest) -> None:
        slotcar = self._slotcar(request.robot_name)
        try:
            accepted = slotcar.request_path(request.task_id, [to_waypoint(place) for place in request.path])
        except InvalidValueError as error:
            raise InvalidValueError(f"Task {request.task_id!r} of {slotcar.name!r}: {error}") from None
        if accepted:
            self._urgent.append(slotcar.name)

    def _on_pause(self, request: PauseRequest) -> None:
        slotcar = self._slotcar(request.robot_name)
        if request.type == PauseRequest.TYPE_PAUSE_IMMEDIATELY:
            slotcar.pause(request_id=request.mode_request_id)
        elif request.type == PauseRequest.TYPE_PAUSE_AT_CHECKPOINT:
            slotcar.pause(request.at_checkpoint, request_id=request.mode_request_id)
        elif request.type == PauseRequest.TYPE_RESUME:
            slotcar.resume(request_id=request.mode_request_id)
        else:
            raise InvalidValueError(f"The type of pause for {slotcar.name!r} must be 0, 1 or 2, got {request.type}.")

    def _on_mode(self, request: ModeRequest) -> None:
        self._slotcar(request.robot_name).docking = request.mode.mode == RobotMode.MODE_DOCKING

    def _on_finish(self, event: Event) -> None:
        self._urgent += event.names

    def update(self, beat: int) -> None:
        if not self._states.subscribed():
            self._rota.skip(beat)
            self._urgent.clear()
            return
        self._building.listen()
        # A path starts at the last reported position, and is refused once the robot is 1 m from there. At a high
        # real-time factor it gets that far between two of the node's looks for requests.
        for receiver in self._requests:
            receiver.drain()
        slotcars = self._listed()
        due = self._rota.due(beat)
        if self._urgent:
            due, self._urgent = [name for name in dict.fromkeys(self._urgent + due) if name in slotcars], []
        for name in due:
            slotcar = slotcars[name]
            if (level := slotcar.level) is None:
                self._warn_of(name, slotcars)
                continue
            if name not in self._reports:
                self._reports[name] = SlotcarReport(name)
            self._states.publish(self._reports[name].next(slotcar, level, self.context.clock.nanoseconds))

    def _warn_of(self, name: str, slotcars: dict[str, Slotcar]) -> None:
        if name not in self._off_level:
            names = [other for other, car in slotcars.items() if other not in self._off_level and car.level is None]
            self._off_level.update(names)
            more = f" and {len(names) - 5} more" if len(names) > 5 else ""
            self.context.node.get_logger().warning(
                f"No level of the world or of /map is at the height of {', '.join(map(repr, names[:5]))}{more}. "
                "A robot is not on /robot_state until it has a level."
            )
