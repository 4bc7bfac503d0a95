"""What each call does, on the simulation's thread. All that changes the simulation goes through its public commands."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from .._facade import checks
from .._facade.actions import Action
from .._facade.driving import GoToAction, MoveAction
from .._facade.handles import Agent
from .._facade.simulation import Simulation
from .._facade.snapshot_folder import SnapshotFolder
from .._scenarios.requests import OrderRequest
from .._scenarios.running import Run
from ..errors import FleetError, InvalidValueError, UnknownNameError, UnsupportedError
from ..geometry import Pose
from . import limits
from .capture import run_of
from .event_feed import EventFeed
from .outcomes import Commands, order_status
from .schema import FILE, field, given, pb, sendable
from .state_feed import StateFeed

T = TypeVar("T")
_LIMITS = ("max_speed", "max_accel", "max_angular_speed", "max_angular_accel")


def _named(kind: str, name: str, known: Mapping[str, T]) -> T:
    if name not in known:
        raise UnknownNameError.among(kind, name[:200], known)
    return known[name]


def _distinct(names: Iterable[str]) -> list[str]:
    """The simulation's own refusal would be ALREADY_EXISTS, which tells a client that its work is done."""
    counts = Counter(names)
    for name, count in counts.items():
        if count > 1:
            raise InvalidValueError(f"{checks.brief(name)} is given twice.")
    return list(counts)


def _action(goal: Any, height: float) -> Action:
    if bool(goal.path) == bool(goal.place):
        raise InvalidValueError("it needs either a path or a place.")
    options = given(goal, "yaw", "max_speed", "blocked_timeout", "reverse")
    if goal.place:
        if "reverse" in options:
            raise InvalidValueError("reverse goes with a path: on the way to a place, the lanes decide.")
        return GoToAction(goal.place, **options)
    path = [Pose((point.x, point.y, point.z if point.HasField("z") else height)) for point in goal.path]
    if (yaw := options.pop("yaw", None)) is not None:
        path[-1] = Pose.from_xyz(*path[-1].position, yaw)
    return MoveAction(path, yaw is not None, **options)


class Handlers:
    """A method for each call, named after it. It returns the response's fields, or its bytes."""

    def __init__(
        self,
        sim: Simulation,
        folders: Sequence[Path],
        snapshots: SnapshotFolder | None,
        states: StateFeed,
        events: EventFeed,
        clock: Callable[[], Any],
    ) -> None:
        self._sim, self._folders, self._snapshots = sim, folders, snapshots
        self._states, self._events, self._clock = states, events, clock
        self.commands = Commands(sim, events.command_ended)

    def get_info(self, request: Any) -> dict[str, Any]:
        sim, run = self._sim, run_of(self._sim)
        places = sim.traffic.places if request.with_places else {}
        return {
            "clock": self._clock(),
            "timestep": sim.timestep,
            "backend": sim.backend,
            "scenario": sendable(run.name) if run else "",
            "state_hash": sim.state_hash() if request.with_state_hash else "",
            "places": [{"name": name, "position": dict(zip("xyz", at, strict=True))} for name, at in places.items()],
        }

    def get_state(self, request: Any) -> bytes:
        return field(pb.GetStateResponse, "state", self._states.capture().full)

    def load(self, snapshot: bytes) -> dict[str, Any]:
        self._sim.restore(snapshot)
        missing = map(sendable, dict.fromkeys(self._sim.missing_models))
        return {"robots": [robot.name for robot in self._sim.robots], "missing_models": list(missing)}

    def spawn(self, request: Any) -> dict[str, Any]:
        limits.check_batch("poses", request.poses)
        if len(self._sim._engine.state.rows) + len(request.poses) > limits.OBJECTS:
            raise UnsupportedError(f"A request cannot take a simulation beyond {limits.OBJECTS:,} objects.")
        if any(len(name) > limits.NAME for name in request.names):
            raise InvalidValueError(f"A name has at most {limits.NAME} characters.")
        robots = self._sim.spawn(
            request.model,
            [Pose.from_xyz(pose.x, pose.y, pose.z, pose.yaw) for pose in request.poses],
            names=_distinct(request.names) or None,
            drive=request.drive or None,
            ground=request.ground,
            collision_mode=request.collision_mode or "3d",
            dynamic=request.dynamic,
            resource_paths=list(self._folders),
            trusted=False,
            **given(request, *_LIMITS),
        )
        return {"names": [robot.name for robot in robots]}

    def remove(self, request: Any) -> None:
        limits.check_batch("names", request.names)
        self._sim.group(_distinct(request.names)).remove()

    def command(self, request: Any) -> dict[str, Any]:
        limits.check_batch("goals", goals := list(request.goals))
        if sum(len(goal.path) for goal in goals) > limits.POINTS:
            raise InvalidValueError(f"The paths of one call have at most {limits.POINTS:,} points together.")
        robots, actions = self._sim.group(_distinct(goal.robot for goal in goals)), []
        for goal, height in zip(goals, robots.positions[:, 2].tolist(), strict=True):
            try:
                actions.append(_action(goal, height))
            except FleetError as error:
                raise type(error)(f"The goal for {goal.robot!r}: {error}") from None
        return {"command_ids": self.commands.give(robots, actions, queue=request.queue)}

    def get_commands(self, request: Any) -> dict[str, Any]:
        limits.check_batch("command_ids", request.command_ids)
        return {"commands": self.commands.statuses(request.command_ids)}

    def cancel_commands(self, request: Any) -> None:
        limits.check_batch("command_ids with robots", [*request.command_ids, *request.robots])
        actions = self.commands.open_actions(request.command_ids)
        if request.robots:
            self._sim.group(dict.fromkeys(request.robots)).stop()
        for action in actions:
            action.cancel()

    def _run(self) -> Run:
        self._sim._engine.require_live("knows no orders")
        if (run := Run.of(self._sim)) is None:
            raise UnsupportedError(
                "No scenario runs, so there are no orders. Load one: it needs no streams of its own."
            )
        return run

    def submit_orders(self, request: Any) -> dict[str, Any]:
        limits.check_batch("orders", request.orders)
        _distinct(order.name for order in request.orders if order.name)
        orders = []
        for index, order in enumerate(request.orders):
            options = {key.name: value for key, value in order.ListFields()}
            try:
                orders.append(OrderRequest(**{"origin": "", "destination": "", **options}))
            except FleetError as error:
                raise type(error)(f"orders[{index}]: {error}") from None
        return {"names": self._run().submit_orders(orders)}

    def get_orders(self, request: Any) -> dict[str, Any]:
        limits.check_batch("names", request.names)
        return {"orders": list(map(order_status, self._run().order_statuses(list(request.names))))}

    def cancel_orders(self, request: Any) -> None:
        limits.check_batch("names", request.names)
        # The calls before and after this one may be restores.
        self._events.look_at_orders()
        self._run().cancel_orders(list(request.names))
        self._events.look_at_orders()

    def get_results(self, request: Any) -> dict[str, Any]:
        return {"json": self._run().results().to_json()}

    def set_door(self, request: Any) -> None:
        door = _named("door", request.door, self._sim.site.doors)
        (door.open if request.open else door.close)()

    def request_lift(self, request: Any) -> dict[str, Any]:
        lift, options = _named("lift", request.lift, self._sim.site.lifts), given(request, "doors_open")
        if len(request.session) > limits.NAME:
            raise InvalidValueError(f"A session has at most {limits.NAME} characters.")
        floor = request.floor or (lift.state.destination if request.kind == "end_session" else "")
        return {"accepted": lift.request(floor, request.session, kind=request.kind or "agv", **options)}

    def set_fault(self, request: Any) -> None:
        site, faults = self._sim.site, {each.number: each.name for each in FILE.enum_types_by_name["Fault"].values}
        fault = checks.choice("fault", faults.get(request.fault, request.fault), list(faults.values())[1:])
        if fault == "FAULT_ROBOT_STALL":
            self._robot(request.target).stalled = request.active
        elif fault == "FAULT_DOOR_JAM":
            doors = {name: door for lift in site.lifts.values() for name, door in lift.doors.items()} | site.doors
            _named("door", request.target, doors).jammed = request.active
        elif fault == "FAULT_LIFT_OFFLINE":
            _named("lift", request.target, site.lifts).offline = request.active
        else:
            _named("conveyor", request.target, site.conveyors).stopped = request.active

    def set_charge(self, request: Any) -> None:
        self._robot(request.robot).charge = request.charge

    def _robot(self, name: str) -> Agent:
        if not isinstance(robot := self._sim[name], Agent):
            raise UnsupportedError(f"{name!r} is not a robot that takes commands.")
        return robot

    def _folder(self) -> SnapshotFolder:
        if self._snapshots is None:
            raise UnsupportedError("This server has no folder for snapshots. Start it with --snapshot-dir.")
        return self._snapshots

    def save_snapshot(self, request: Any) -> dict[str, Any]:
        self._sim.save_snapshot(self._folder().path_to_write(request.name))
        return {"clock": self._clock()}

    def restore_snapshot(self, request: Any) -> dict[str, Any]:
        self._sim.restore(self._folder().read(request.name))
        return {"clock": self._clock()}
