"""Recording a run to an MCAP file, and seeking in it, playing it back and verifying it."""

from ._recording.recorder import Recorder
from ._recording.recording import Recording, Verdict
from ._recording.replay import Difference

__all__ = ["Difference", "Recorder", "Recording", "Verdict"]
