"""Working the doors and lifts on a robot's way."""

from ..._backends.scene import Scene
from ..._state.site import DoorState
from ..._state.state import State
from ..._state.table import FOR_DOOR, FOR_LIFT, FOR_ROBOT, WAITS
from ..site import doors, lifts, readings


def lift_row(state: State, name: str) -> int:
    """Or -1, once the lift has been removed."""
    row = state.rows.get(name, -1)
    return row if row in state.site.lifts else -1


def _is_open(scene: Scene, row: int, name: str) -> bool:
    state, door = scene.state, scene.state.site.doors.get(name)
    if door is None or not door.plan.commandable:
        return True
    state.traffic.doors.setdefault(name, set()).add(row)
    doors.wish(scene, name, True)
    return readings.door_state(state, door) == DoorState.OPEN


def _has_come(scene: Scene, row: int, name: str, floor: str) -> bool:
    state = scene.state
    if (lift := lift_row(state, name)) < 0 or all(each.name != floor for each in state.site.lifts[lift].plan.floors):
        return False
    state.traffic.lifts[name], record = row, state.site.lifts[lift]
    # It is dropped while the lift serves another, so it is made in every step.
    lifts.request(scene, lift, floor, "agv", state.names[row], True)
    return (record.destination, record.session) == (floor, state.names[row]) and not record.serving


def ask(scene: Scene, row: int, lane: int) -> int:
    """Call for what a lane that the robot holds needs. Returns FOR_DOOR or FOR_LIFT while it must wait, or else 0."""
    network = scene.state.traffic.network
    door, lift = network.lanes[lane].door, network.lift[lane]
    shut = door and not _is_open(scene, row, door)
    leaving_nothing = lift and lift_row(scene.state, lift) < 0 and not network.nodes[network.head[lane]].lift
    if lift and not leaving_nothing and not _has_come(scene, row, lift, network.nodes[network.head[lane]].level):
        return FOR_LIFT
    return FOR_DOOR if shut else 0


def cause_of_wait(state: State, row: int) -> tuple[str, str] | None:
    if not (waiting := state.table.waiting.item(row)):
        return None
    network, rider = state.traffic.network, state.traffic.riders[row]
    if waiting == FOR_ROBOT:
        return WAITS[waiting], state.names[rider.waits_for]
    lane = rider.lanes[rider.at]
    return WAITS[waiting], network.lanes[lane].door if waiting == FOR_DOOR else network.lift[lane]


def is_gone(state: State, lane: int) -> bool:
    """Whether a lane leads into a lift that has been removed."""
    lift = state.traffic.network.nodes[state.traffic.network.head[lane]].lift
    return bool(lift) and lift_row(state, lift) < 0


def is_out_of_order(state: State, lane: int) -> bool:
    network = state.traffic.network
    door, lift = state.site.doors.get(network.lanes[lane].door), network.lift[lane]
    if lift and (row := lift_row(state, lift)) >= 0 and state.site.lifts[row].offline:
        return True
    return door is not None and door.jammed and readings.door_state(state, door) != DoorState.OPEN


def close_behind(scene: Scene) -> None:
    """Close the doors, and end the lifts' sessions, that no robot needs any more."""
    state, traffic = scene.state, scene.state.traffic
    for name in [name for name, users in traffic.doors.items() if not users]:
        del traffic.doors[name]
        if name in state.site.doors:
            doors.wish(scene, name, False)
    for name in [name for name, user in traffic.lifts.items() if user < 0]:
        if (row := lift_row(state, name)) >= 0:
            lifts.request(scene, row, state.site.lifts[row].destination, "end_session", "", False)
        if row < 0 or state.site.lifts[row].kind == "end_session":
            del traffic.lifts[name]
