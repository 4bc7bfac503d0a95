"""The messages of ``fleet.proto``, made from its compiled descriptor.

Generated Python code loads only with a protobuf as new as its generator, and a descriptor loads with any. The pool is
our own, so that a user's code generated from the same file can live in the same process.
"""

from enum import IntEnum
from types import SimpleNamespace
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.rpc import error_details_pb2
from grpc_health.v1 import health_pb2
from grpc_reflection.v1alpha import reflection_pb2
from numpy.typing import NDArray

from .._models.builtin import DATA

POOL = descriptor_pool.DescriptorPool()


def _share(file: Any) -> None:
    """Let reflection describe another file too."""
    for dependency in file.dependencies:
        _share(dependency)
    POOL.AddSerializedFile(file.serialized_pb)


def _class_of(message: Any) -> Any:
    if hasattr(message_factory, "GetMessageClass"):
        return message_factory.GetMessageClass(message)
    return message_factory.MessageFactory(POOL).GetPrototype(message)


for _module in (health_pb2, reflection_pb2, error_details_pb2):
    _share(_module.DESCRIPTOR)
(_compiled,) = descriptor_pb2.FileDescriptorSet.FromString((DATA / "proto" / "fleet.binpb").read_bytes()).file
POOL.AddSerializedFile(_compiled.SerializeToString())
FILE = POOL.FindFileByName(_compiled.name)
SERVICE = FILE.services_by_name["FleetService"]
STREAMS = [method.name for method in _compiled.service[0].method if method.server_streaming]
pb = SimpleNamespace(**{name: _class_of(message) for name, message in FILE.message_types_by_name.items()})


class Progress(IntEnum):
    """How far a command or an order has come. SUCCEEDED, FAILED and CANCELED are final."""

    WAITING = 1
    RUNNING = 2
    SUCCEEDED = 3
    FAILED = 4
    CANCELED = 5


class EventKind(IntEnum):
    """The first two are for what came through the service. The others are the simulation's own kinds."""

    COMMAND_ENDED = 1
    ORDER_ENDED = 2
    ACTION_ENDED = 3
    SPAWNED = 4
    REMOVED = 5
    COLLISION_BEGAN = 6
    COLLISION_ENDED = 7
    HARD_STOP = 8
    RESTORED = 9
    PATH_FINISHED = 10
    DOOR_CHANGED = 11
    LIFT_CHANGED = 12
    ITEM_ARRIVED = 13
    DEADLOCK = 14
    TELEPORTED = 15


def field(message: Any, name: str, content: bytes) -> bytes:
    """A field of a message class that holds a message or a packed list. Fields that lie end to end are a message."""
    head, size = bytearray([message.DESCRIPTOR.fields_by_name[name].number << 3 | 2]), len(content)
    while size > 0x7F:
        head.append(size & 0x7F | 0x80)
        size >>= 7
    return b"".join((head, bytes([size]), content))


def packed(message: Any, name: str, values: NDArray[Any], dtype: str) -> bytes:
    """A list of fixed width is its array's own bytes on the wire, which spares a Python object for each number."""
    return field(message, name, values.astype(dtype, copy=False).tobytes()) if len(values) else b""


def sendable(text: str, most: int = 1000) -> str:
    """At most so many bytes of valid UTF-8. A file's name need not be that, and clients limit a status's size."""
    data = text.encode(errors="backslashreplace")
    return data.decode() if len(data) <= most else data[: most - 3].decode(errors="ignore") + "..."


def given(message: Any, *names: str) -> dict[str, Any]:
    """Those of its optional fields that are set."""
    return {name: getattr(message, name) for name in names if message.HasField(name)}
