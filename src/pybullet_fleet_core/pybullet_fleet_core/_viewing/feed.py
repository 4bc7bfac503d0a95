"""The frames that Rerun is sent."""

from functools import partial

import numpy as np
import rerun as rr

from .._facade import checks
from .._facade.engine import Engine
from .._state.table import Ints
from .._systems.routes import RouteSampler
from ..errors import UnsupportedError
from .blueprint import blueprint
from .census import Levels, heights, kinds_of, routes_of
from .entities import TIMELINE, Entities
from .event_log import EventLog
from .instances import Instances
from .outlets import open_outlet
from .overlays import Overlays


class Feed:
    """One recording of Rerun's. Each frame holds what has changed since the last."""

    def __init__(self, engine: Engine, file: checks.PathLike | None) -> None:
        self._engine, self._stream = engine, rr.RecordingStream("fleetsim")
        if not rr.is_enabled(self._stream):
            raise UnsupportedError("Rerun is switched off by the environment variable RERUN.")
        self.outlet = open_outlet(self._stream, file)
        self._stream.set_log_time_enabled(False)
        self._stream.log("/", rr.ViewCoordinates.RIGHT_HAND_Z_UP, static=True)
        self._entities, self._sampler, self._log = Entities(self._stream), RouteSampler(), EventLog(engine)
        self._use(Levels(engine.state))

    def _use(self, levels: Levels) -> None:
        self._entities.clear_all()
        self._levels, self._laid_out = levels, False
        self._instances, self._overlays = Instances(self._entities, levels), Overlays(self._entities, levels)

    def send(self, nanoseconds: int, contacts: Ints, *, last: bool = False) -> None:
        """Log the state as it is, with the pairs that have touched since the last frame."""
        state, stream, time = self._engine.state, self._stream, nanoseconds / 1e9
        # Rerun keeps a time for each thread, and any thread may step.
        stream.set_time(TIMELINE, duration=np.timedelta64(nanoseconds, "ns"))
        if vars(levels := Levels(state)) != vars(self._levels):
            self._use(levels)
        if not self._laid_out and (state.rows or last):
            stream.send_blueprint(blueprint(state, levels, self._entities))
            self._laid_out = True
        kinds, spans = kinds_of(state), state.table.position[: state.count, 2:] + heights(state)
        self._instances.send(state, kinds, spans[:, 0], time)
        self._overlays.send_plan(state)
        self._overlays.send_routes(state, partial(routes_of, self._engine, self._sampler), time, last=last)
        self._overlays.send_marks(state, kinds, spans, contacts)
        self._log.send(stream)

    def close(self) -> str:
        """Returns what went wrong, or an empty string."""
        self._log.close()
        return self.outlet.close()
