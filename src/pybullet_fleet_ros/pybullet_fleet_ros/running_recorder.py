"""The recording that the node writes."""

from typing import TYPE_CHECKING

from rclpy.node import Node

from pybullet_fleet_core import Simulation
from pybullet_fleet_core.errors import RecordingError

from .logs import sendable, warnings_logged
from .parameters import Parameters

if TYPE_CHECKING:
    from pybullet_fleet_core.recording import Recorder


class RunningRecorder:
    """Does nothing without the parameter ``record``.

    Attributes:
        error: Why the recording ended early, or "".
    """

    def __init__(self, node: Node, sim: Simulation, parameters: Parameters) -> None:
        self._logger, self._sim = node.get_logger(), sim
        self._recorder: Recorder | None = None
        self.error = ""
        if parameters.record:
            from pybullet_fleet_core import recording

            with warnings_logged(node):
                self._recorder = recording.Recorder(sim, parameters.record, rate=parameters.record_rate)

    def fail(self, error: RecordingError) -> None:
        """Robots that others depend on are worth more than the recording of them, so the node goes on."""
        self.error = sendable(str(error))
        self._logger.error(self.error)

    def close(self) -> None:
        if self._recorder is None or self.error:
            return
        try:
            self._recorder.close()
        except RecordingError as error:
            self.fail(error)
        else:
            self._logger.info(sendable(f"Recorded {self._recorder.path}, up to state hash {self._sim.state_hash()}."))
