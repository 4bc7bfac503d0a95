"""What a recording is as a file: its topics, and how their payloads are wrapped for ROS 2's tools.

The libraries that this needs are an extra, so the modules that name them are imported when a file is opened.
"""

import struct
from importlib.util import find_spec
from typing import NamedTuple

from ..errors import UnsupportedError

FORMAT_VERSION = 1

SNAPSHOTS = "/fleetsim/snapshots"
DELTAS = "/fleetsim/deltas"
FRAMES = "/fleetsim/frames"
EVENTS = "/fleetsim/events"
COMMANDS = "/fleetsim/commands"
TF = "/tf"

BINARY = "std_msgs/msg/UInt8MultiArray"
TEXT = "std_msgs/msg/String"
TRANSFORMS = "tf2_msgs/msg/TFMessage"

TYPES = {SNAPSHOTS: BINARY, DELTAS: BINARY, FRAMES: BINARY, EVENTS: TEXT, COMMANDS: TEXT, TF: TRANSFORMS}
# These numbers are part of the format.
CHANNELS = {topic: number for number, topic in enumerate(TYPES, start=1)}

# Little-endian CDR. An array's layout is no dimensions and no offset; a string's length counts its final zero.
_ARRAY = struct.Struct("<4s8xI")
_STRING = struct.Struct("<4sI")
_CDR = b"\x00\x01\x00\x00"


class Message(NamedTuple):
    topic: str
    time: int
    """In nanoseconds. It never decreases within a file."""
    data: bytes
    """The payload, without its wrapping. On `TF` it is the whole ROS message."""


def wrapping(topic: str, size: int) -> tuple[bytes, bytes]:
    """What goes before and after a payload of `size` bytes to make it a message of the topic's type."""
    kind = TYPES[topic]
    if kind == BINARY:
        return _ARRAY.pack(_CDR, size), b""
    if kind == TEXT:
        return _STRING.pack(_CDR, size + 1), b"\0"
    return b"", b""


def require_libraries() -> None:
    for name in ("mcap", "zstandard"):
        if find_spec(name) is None:
            raise UnsupportedError(f"Recordings need {name}, which is not installed: pip install mcap zstandard.")
