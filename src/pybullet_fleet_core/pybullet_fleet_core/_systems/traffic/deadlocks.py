"""Reporting robots that the rules cannot get moving."""

from dataclasses import dataclass

from ..._state.state import State
from ..._state.traffic import DeadlockRecord
from ...errors import ErrorCode
from .. import actions
from .reservations import last_held


@dataclass(frozen=True, slots=True)
class Wait:
    """One robot's part in a deadlock.

    Attributes:
        place: The name of the node that it stands at, if that has one.
        since: The simulation time, in seconds, from which it has wanted its next node.
    """

    robot: str
    waits_for: str
    position: tuple[float, float, float]
    place: str
    since: float

    def __str__(self) -> str:
        x, y, z = self.position
        where = f"{f'{self.place!r} ' if self.place else ''}({x:.2f}, {y:.2f}, {z:.2f})"
        return f"{self.robot!r} at {where} has waited for {self.waits_for!r} since {self.since:g} s"


@dataclass(frozen=True, slots=True)
class Deadlock:
    """Robots that wait for each other in a ring, or one that waits for an idle robot that has nowhere to go."""

    waits: tuple[Wait, ...]

    def __str__(self) -> str:
        return f"Deadlock: {'; '.join(map(str, self.waits))}."


def describe(state: State, record: DeadlockRecord) -> Deadlock:
    waits = []
    for row in record.rows:
        if (rider := state.traffic.riders[row]).waits_for >= 0:
            x, y, z = state.table.position[row].tolist()
            place = state.traffic.network.nodes[last_held(rider)].name if rider.end >= 0 else ""
            since = rider.since * state.settings.timestep
            waits.append(Wait(state.names[row], state.names[rider.waits_for], (x, y, z), place, since))
    return Deadlock(tuple(waits))


def report(state: State, rows: list[int]) -> None:
    """It counts once, and is over when one of the robots stops waiting for the next."""
    traffic = state.traffic
    if all(set(rows) != set(known.rows) for known in traffic.deadlocks):
        traffic.deadlocks.append(DeadlockRecord(rows, state.tick))
        traffic.deadlock_count += 1
        state.emit("deadlock", tuple(state.names[row] for row in rows))


def give_up(state: State) -> None:
    """Fail the trips that have been in a deadlock for their timeout."""
    traffic = state.traffic
    for record in list(traffic.deadlocks):
        waited = state.tick - record.tick
        # A robot without a trip is on the move only for the sake of others.
        idle = [traffic.riders[row] for row in record.rows if traffic.riders[row].goal < 0]
        caught = dict.fromkeys([*record.rows, *(debt.row for rider in idle for debt in rider.debts)])
        late = [row for row in caught if traffic.riders[row].goal >= 0 and waited >= state.table.patience[row]]
        message = str(describe(state, record)) if late else ""
        for row in late:
            actions.fail(state, state.queues[row][0], ErrorCode.DEADLOCK, message)
        for row in record.rows if late else ():
            # Whatever kept it from making way may be gone by the next time that it is asked to.
            traffic.riders[row].setbacks = 0
