"""A recording in place of a simulation."""

from pybullet_fleet_core.errors import InvalidValueError

from .parameters import Parameters


class Playback:
    """The recording of the parameter ``replay``.

    Attributes:
        sim: Simulates nothing, and refuses commands.
        error: Why the playback ended early, or "".
    """

    def __init__(self, parameters: Parameters) -> None:
        from pybullet_fleet_core.recording import Recording

        if 0 < parameters.replay_end < parameters.replay_start:
            raise InvalidValueError("The parameter replay_end is before replay_start.")
        self.recording = Recording(parameters.replay)
        try:
            self.sim = self.recording.playback(parameters.replay_start or None)
        except BaseException:
            self.recording.close()
            raise
        self.error = ""
        self.end = min(parameters.replay_end or self.recording.end, self.recording.end)

    @property
    def time(self) -> float:
        """That of the frame which `sim` shows. It stands between two frames, so no pose gets a later time's stamp."""
        return self.recording.time_of(self.sim)

    @property
    def over(self) -> bool:
        if self.error or self.recording.is_over(self.sim):
            return True
        return self.end < self.recording.end and self.time > self.end - self.sim.timestep / 2
