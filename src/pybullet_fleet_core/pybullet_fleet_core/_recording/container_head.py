"""The start of a recording: what it is, its version, and the ROS 2 types of its channels."""

import zlib
from typing import NamedTuple

from mcap import records
from mcap.opcode import Opcode

from ..errors import RecordingError
from .container import BINARY, CHANNELS, FORMAT_VERSION, TEXT, TRANSFORMS, TYPES
from .container_records import MAGIC, CutShortError, DamageError, File, label, parse, serialise, unlabel

_LIBRARY = "pybullet-fleet-core"
_METADATA = "fleetsim"
_VERSION = "format_version"

_USED = f"\n{'=' * 80}\nMSG: "
_DEFINITIONS = {
    BINARY: (
        "MultiArrayLayout layout\nuint8[] data",
        "std_msgs/MultiArrayLayout\nMultiArrayDimension[] dim\nuint32 data_offset",
        "std_msgs/MultiArrayDimension\nstring label\nuint32 size\nuint32 stride",
    ),
    TEXT: ("string data",),
    TRANSFORMS: (
        "geometry_msgs/TransformStamped[] transforms",
        "geometry_msgs/TransformStamped\nstd_msgs/Header header\nstring child_frame_id\nTransform transform",
        "std_msgs/Header\nbuiltin_interfaces/Time stamp\nstring frame_id",
        "builtin_interfaces/Time\nint32 sec\nuint32 nanosec",
        "geometry_msgs/Transform\nVector3 translation\nQuaternion rotation",
        "geometry_msgs/Vector3\nfloat64 x\nfloat64 y\nfloat64 z",
        "geometry_msgs/Quaternion\nfloat64 x 0\nfloat64 y 0\nfloat64 z 0\nfloat64 w 1",
    ),
}
_SCHEMA_IDS = {name: number for number, name in enumerate(_DEFINITIONS, start=1)}

SCHEMA_RECORDS = [
    records.Schema(id=_SCHEMA_IDS[name], name=name, encoding="ros2msg", data=f"{_USED.join(parts)}\n".encode())
    for name, parts in _DEFINITIONS.items()
]
# The ros2 profile requires the key. Without a value, a player publishes with its default quality of service.
CHANNEL_RECORDS = [
    records.Channel(number, topic, "cdr", {"offered_qos_profiles": ""}, _SCHEMA_IDS[TYPES[topic]])
    for topic, number in CHANNELS.items()
]


class Head(NamedTuple):
    metadata: dict[str, str]
    entry: records.MetadataIndex
    end: int
    """The offset of the first block."""


def make_head(metadata: dict[str, str]) -> bytes:
    start = MAGIC + serialise(records.Header(profile="ros2", library=_LIBRARY))
    about = serialise(records.Metadata(_METADATA, {**metadata, _VERSION: str(FORMAT_VERSION)}))
    head = start + about + serialise(*SCHEMA_RECORDS, *CHANNEL_RECORDS)
    # The stream reader of mcap 1.2 fails on an unknown record of under nine bytes, so this label is not empty.
    return head + label(serialise(records.MetadataIndex(len(start), len(about), _METADATA)), zlib.crc32(head))


def read_head(file: File) -> Head:
    """Raises `RecordingError` unless the file starts as a recording that this release can read."""
    if not file.size:
        raise RecordingError(f"{file.path} is empty, and so no recording.")
    start = file.read(0, min(file.size, len(MAGIC)))
    if not MAGIC.startswith(start):
        hint = " It is a snapshot." if start == b"FLEETSIM" else ""
        raise RecordingError(f"{file.path} is no recording: it is not an MCAP file.{hint}")
    try:
        return _read_records(file)
    except CutShortError:
        raise RecordingError(f"{file.path} is cut short or damaged at its start: nothing in it can be read.") from None
    except DamageError as error:
        raise RecordingError(f"{file.path} is damaged at its start, so nothing in it can be read: {error}.") from None


def _read_records(file: File) -> Head:
    header = file.record(len(MAGIC))
    library = parse(header, Opcode.HEADER, records.Header.read).library
    if library != _LIBRARY:
        raise RecordingError(f"{file.path} is an MCAP file of another program ({library!r}), and no recording of ours.")
    offset = len(MAGIC) + len(header)
    about = file.record(offset)
    metadata = parse(about, Opcode.METADATA, records.Metadata.read).metadata
    # What follows may be laid out otherwise in a later version.
    version = metadata.pop(_VERSION, "")
    if not version.isdecimal() or len(version) > 9:
        raise DamageError("it has no format version")
    if int(version) > FORMAT_VERSION:
        raise RecordingError(
            f"{file.path} is a recording of format {version}, from a newer release. This one reads up to format "
            f"{FORMAT_VERSION}."
        )
    end = offset + len(about)
    while (record := file.record(end))[0] in (Opcode.SCHEMA, Opcode.CHANNEL):
        end += len(record)
    unlabel(record, zlib.crc32(file.read(0, end)))
    return Head(metadata, records.MetadataIndex(offset, len(about), _METADATA), end + len(record))
