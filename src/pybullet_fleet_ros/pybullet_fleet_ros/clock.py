"""The time that the node publishes."""

from builtin_interfaces.msg import Time

from pybullet_fleet_core import Event, Simulation

from .playback import Playback

_SECOND = 10**9
# A stamp holds its seconds in 32 bits. The margin is several of the longest steps.
_LAST = (2**31 - 100_000) * _SECOND


class SimClock:
    """The simulation's time plus an offset, which is no part of a snapshot and so keeps it from ever going back."""

    def __init__(self, sim: Simulation) -> None:
        self._sim = sim
        self._offset = self._nudges = 0
        self.nanoseconds = self._simulated()
        sim.on_step(self._on_step)
        sim.on_event("restored", self._on_restore)

    def _simulated(self) -> int:
        return self._sim.tick * round(self._sim.timestep * _SECOND)

    def _on_step(self, sim: Simulation) -> None:
        self.nanoseconds, self._nudges = self._simulated() + self._offset, 0

    @property
    def of_step(self) -> int:
        """The nanoseconds of the last step or restore, for working out rates."""
        return self.nanoseconds - self._nudges

    def nudge(self) -> None:
        """Move on by a nanosecond, so that a jump has a stamp of its own. The next step is back on the grid."""
        if self._nudges + 1 < round(self._sim.timestep * _SECOND):
            self.nanoseconds, self._nudges = self.nanoseconds + 1, self._nudges + 1

    def _on_restore(self, event: Event) -> None:
        # A step later, even while paused: a tf2 buffer may drop a new pose that has the stamp of an old one.
        later = self.of_step + round(self._sim.timestep * _SECOND)
        self.nanoseconds = min(max(later, self.nanoseconds + 1), _LAST)
        self._offset, self._nudges = self.nanoseconds - self._simulated(), 0

    @property
    def exhausted(self) -> bool:
        """Whether time has reached the 68 years that a stamp can hold."""
        return self.nanoseconds >= _LAST

    @property
    def stamp(self) -> Time:
        return to_stamp(self.nanoseconds)


class PlaybackClock:
    """The time of the frame that is shown, so that stamps are those in the recording."""

    exhausted = False

    def __init__(self, playback: Playback) -> None:
        self._playback = playback

    @property
    def of_step(self) -> int:
        return self.nanoseconds

    def nudge(self) -> None:
        """Nothing jumps between two frames."""

    @property
    def nanoseconds(self) -> int:
        return round(self._playback.time * _SECOND)

    @property
    def stamp(self) -> Time:
        return to_stamp(self.nanoseconds)


def to_stamp(nanoseconds: int) -> Time:
    seconds, rest = divmod(nanoseconds, _SECOND)
    return Time(sec=seconds, nanosec=rest)
