"""A worker's side of one run."""

import pickle
import zlib
from typing import Any

from .._backends.dynamics.workers import WorkerError
from .._reports.data import summary_row
from .._reports.summary import alarms
from ..errors import FleetError

Answer = dict[str, Any]
"""`figures` and `alarms`, or one of `error`, `lost` (worth another try) and `unfit` (of the worker, not the run)."""


def run_pack(pack: bytes, backend: str) -> Answer:
    try:
        results = pickle.loads(zlib.decompress(pack)).run(backend)
    except WorkerError as error:
        return {"lost": str(error)}
    except FleetError as error:
        return {"error": str(error)}
    return {"figures": summary_row(results), "alarms": alarms(results)}
