"""What must hold after any scenario, judged from the messages that a client recorded."""

import itertools
from collections import defaultdict

from rmf_door_msgs.msg import DoorMode
from rmf_lift_msgs.msg import LiftState

from .link import seconds
from .tasks import until

_SLACK = 3
"""Messages at the two ends of a recording, and for a subscriber that has just joined."""
_QUIET = 15.0
"""Seconds of simulation time for which a site at rest is watched."""
_REQUESTS = ("/robot_path_requests", "door_requests", "lift_requests", "/dispenser_requests", "/ingestor_requests")


def changes(values):
    """The values without their immediate repeats."""
    return [value for value, _ in itertools.groupby(values)]


def touched(rmf):
    """The pairs of robots, doors and lifts that have been in contact. Walls are left out: real lanes graze them."""
    moving = {each["name"] for kind in ("robots", "doors", "lifts", "lift_doors") for each in rmf.facts[kind]}
    pairs = {
        (pair.first, pair.second)
        for message in rmf.link.heard["fleet/collisions"]
        for pair in (*message.began, *message.touching)
    }
    return {pair for pair in pairs if set(pair) <= moving and not rmf.robots.keys().isdisjoint(pair)}


def _robot(state):
    return state.name, state.location.t, (state.task_id, state.mode.mode, len(state.path))


def _door(state):
    return state.door_name, state.door_time, state.current_mode.value


def _lift(state):
    values = state.current_floor, state.destination_floor, state.door_state, state.motion_state, state.session_id
    return state.lift_name, state.lift_time, values


def _workcell(state):
    return state.guid, state.time, (state.mode, list(state.request_guid_queue))


# The seconds between periodic states, and how to read a state's source, stamp and content.
_STATES = {
    "/robot_state": (0.5, _robot),
    "door_states": (1.0, _door),
    "lift_states": (1.0, _lift),
    "/dispenser_states": (2.0, _workcell),
    "/ingestor_states": (2.0, _workcell),
}


def check_states_are_bounded(rmf):
    """Each source sends its periodic states and at most one for each change, so none is a reply to a request."""
    for topic, (period, read) in _STATES.items():
        sources = defaultdict(list)
        for source, stamp, content in map(read, rmf.link.heard[topic]):
            sources[source].append((seconds(stamp), content))
        for source, states in sources.items():
            stamps, contents = zip(*states, strict=True)
            assert list(stamps) == sorted(stamps), f"The stamps of {source} on {topic} go back."
            allowed = (stamps[-1] - stamps[0]) / period + len(changes(contents)) + _SLACK
            assert len(states) <= allowed, f"{source} sent {len(states)} messages on {topic}, not {allowed:.0f}."


def check_requests_die_down(rmf):
    """Once the work is done, all closes, and the only requests left are the answers to the lifts' periodic states."""

    def at_rest():
        doors, lifts = rmf.doors.states.values(), rmf.lifts.states.values()
        return all(door.current_mode.value == DoorMode.MODE_CLOSED for door in doors) and all(
            (lift.session_id, lift.door_state) == ("", LiftState.DOOR_CLOSED) for lift in lifts
        )

    rmf.run(until(at_rest))
    sent, lift_states = rmf.link.sent, rmf.link.heard["lift_states"]
    before, first = {topic: len(sent[topic]) for topic in _REQUESTS}, len(lift_states)
    rmf.wait(_QUIET)
    added = {topic: len(sent[topic]) - before[topic] for topic in _REQUESTS}
    # A client that lags answers older states too, so the time that counts is that of the states.
    stamps = [seconds(state.lift_time) for state in lift_states[first:]] or [0.0]
    allowed = {"lift_requests": len(rmf.lifts.states) * (stamps[-1] - stamps[0] + _SLACK)}
    for topic, count in added.items():
        assert count <= allowed.get(topic, 0), f"At rest, the states still caused {count} messages on {topic}."
