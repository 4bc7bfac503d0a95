"""The start and the end of a playback."""

from ..context import Context
from ..logs import sendable
from .base import Bridge


class PlaybackBridge(Bridge):
    """The node stays up when it is over, so that the last picture can still be looked at."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._reported = False
        if (playback := context.playback) is not None:
            context.pacer.paused |= playback.over
            log, file = context.node.get_logger(), context.parameters.replay
            log.info(sendable(f"Playing {file} from {playback.time:g} to {playback.end:g} s. Commands are refused."))
            if playback.recording.damage:
                log.warning(sendable(playback.recording.damage))

    def update(self, now: float) -> None:
        playback = self.context.playback
        if playback is None or self._reported or not playback.over:
            return
        self._reported = self.context.pacer.paused = True
        log = self.context.node.get_logger()
        if playback.error:
            log.error(sendable(playback.error))
        log.info(f"The playback is over at {playback.time:g} s, and the node has paused.")

    def close(self) -> None:
        if self.context.playback is not None:
            self.context.playback.recording.close()
