"""``fleet/pause`` and ``fleet/resume``"""

from functools import partial

from std_srvs.srv import Trigger

from .. import qos
from ..context import Context
from .base import Bridge


class PauseBridge(Bridge):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        for name, paused in (("fleet/pause", True), ("fleet/resume", False)):
            context.node.create_service(Trigger, name, partial(self._set, paused), qos_profile=qos.REQUESTS)

    def _set(self, paused: bool, request: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        seconds, playback = self.context.clock.nanoseconds / 1e9, self.context.playback
        if not paused and playback is not None and playback.over:
            return Trigger.Response(success=False, message=f"The playback is over at {seconds:.3f} s.")
        self.context.pacer.paused = paused
        self.context.pacer.end_requests()
        return Trigger.Response(success=True, message=f"{'Paused' if paused else 'Running'} at {seconds:.3f} s.")
