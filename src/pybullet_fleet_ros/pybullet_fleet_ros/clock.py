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
        self._offset = 0
        self.nanoseconds = self._simulated()
        sim.on_step(self._on_step)
        sim.on_event("restored", self._on_restore)

    def _simulated(self) -> int:
        return self._sim.tick * round(self._sim.timestep * _SECOND)

    def _on_step(self, sim: Simulation) -> None:
        self.nanoseconds = self._simulated() + self._offset

    def _on_restore(self, event: Event) -> None:
        # A step later, even while paused: a tf2 buffer may drop a new pose that has the stamp of an old one.
        self.nanoseconds = min(self.nanoseconds + round(self._sim.timestep * _SECOND), _LAST)
        self._offset = self.nanoseconds - self._simulated()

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
    def nanoseconds(self) -> int:
        return round(self._playback.time * _SECOND)

    @property
    def stamp(self) -> Time:
        return to_stamp(self.nanoseconds)


def to_stamp(nanoseconds: int) -> Time:
    seconds, rest = divmod(nanoseconds, _SECOND)
    return Time(sec=seconds, nanosec=rest)
