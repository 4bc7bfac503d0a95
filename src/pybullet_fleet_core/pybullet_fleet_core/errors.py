"""Every error that the simulator raises, each with a stable code for the front ends to pass on."""

import difflib
from collections.abc import Iterable
from enum import IntEnum
from typing import Literal

__all__ = [
    "DuplicateNameError",
    "ErrorCode",
    "FleetError",
    "FleetWarning",
    "InvalidValueError",
    "ModelError",
    "RecordingError",
    "RemovedObjectError",
    "SnapshotError",
    "UnknownNameError",
    "UnreachableGoalError",
    "UnsupportedError",
]


class ErrorCode(IntEnum):
    """Why a command was refused, or why an action did not succeed. The numbers never change."""

    NONE = 0
    INVALID_VALUE = 1
    UNKNOWN_NAME = 2
    DUPLICATE_NAME = 3
    REMOVED = 4
    UNSUPPORTED = 5
    BAD_MODEL = 6
    BAD_SNAPSHOT = 7
    UNREACHABLE = 8
    BLOCKED = 9
    CANCELED = 10
    PREEMPTED = 11
    RESTORED = 12
    INTERNAL = 13
    """For a front end to answer with when a request meets an exception that is no `FleetError`."""
    OUT_OF_REACH = 14
    TAKEN = 15
    NOT_HOLDING = 16
    BATTERY_EMPTY = 17
    DEADLOCK = 18
    BAD_RECORDING = 19


class FleetError(Exception):
    """The base of all our errors. A call that raises one has changed nothing."""

    code: ErrorCode = ErrorCode.INVALID_VALUE


class InvalidValueError(FleetError, ValueError):
    """An argument has the wrong type, shape or range."""


class UnknownNameError(FleetError, LookupError):
    """Nothing has the given name."""

    code = ErrorCode.UNKNOWN_NAME

    @classmethod
    def among(cls, kind: str, name: object, known: Iterable[str]) -> "UnknownNameError":
        """The error for a failed look-up of a `kind`, listing what would work: everything, or the closest few."""
        names = list(known)
        if len(names) <= 8:
            hint = f"Known: {', '.join(names) or 'none'}."
        else:
            # difflib is slow, and a fleet can have 100,000 names. One from a network can have any length.
            closest = difflib.get_close_matches(str(name)[:200], names[:5000], n=5, cutoff=0.0)
            hint = f"Closest of {len(names)}: {', '.join(closest)}."
        return cls(f"There is no {kind} called {name!r}. {hint}")


class DuplicateNameError(FleetError):
    """A name is taken, or stands twice in one batch."""

    code = ErrorCode.DUPLICATE_NAME


class RemovedObjectError(FleetError):
    """A handle is used after its object left the simulation."""

    code = ErrorCode.REMOVED


class UnsupportedError(FleetError):
    """The request is well formed, but this object, backend or installation cannot honour it."""

    code = ErrorCode.UNSUPPORTED


class ModelError(FleetError):
    """A world, model or mesh cannot be found or read.

    Attributes:
        problem: "missing" for a name or URI that leads to no file which may be read, "format" for what is neither SDF
            nor URDF, "mesh_format" for a kind of mesh that is not read, and "invalid" for all else.
        uri: The first that is missing, as it was written. Otherwise empty.
    """

    code = ErrorCode.BAD_MODEL

    def __init__(
        self,
        *args: object,
        problem: Literal["invalid", "missing", "format", "mesh_format"] = "invalid",
        uri: str = "",
    ) -> None:
        super().__init__(*args)
        self.problem, self.uri = problem, uri


class SnapshotError(FleetError):
    """A snapshot cannot be taken, written or read."""

    code = ErrorCode.BAD_SNAPSHOT


class RecordingError(FleetError):
    """A recording cannot be written or read. Out of a step it means that the recording has ended, and the run not."""

    code = ErrorCode.BAD_RECORDING


class UnreachableGoalError(FleetError):
    """A ground robot is sent to a goal well above or below itself, or no lanes lead to a place."""

    code = ErrorCode.UNREACHABLE


class FleetWarning(UserWarning):
    """Something was skipped that makes the simulation differ from the file."""
