"""MCAP's records, to and from their place in a file."""

import errno
import os
import stat
import struct
import zlib
from collections.abc import Callable
from io import BytesIO, FileIO
from pathlib import Path
from typing import TypeVar

from mcap.data_stream import ReadDataStream, RecordBuilder
from mcap.exceptions import McapError
from mcap.records import McapRecord

from ..errors import RecordingError

MAGIC = b"\x89MCAP0\r\n"
PREFIX = struct.Struct("<BQ")
"""Every record starts with its opcode and the length of the rest."""
# The first of the opcodes that MCAP leaves to applications, and that other readers pass over.
_LABEL = 0x80
_CRC = struct.Struct("<I")

_Record = TypeVar("_Record")


class DamageError(Exception):
    """Bytes are not as they were written. The text says how, as a clause."""


class CutShortError(DamageError):
    """The file ends before something in it does."""


class File:
    """An open file that has no position, so that any number of readers and threads can share it."""

    def __init__(self, path: Path, flags: int) -> None:
        # Opening a pipe would wait for its other end.
        descriptor = os.open(path, flags | os.O_NONBLOCK, 0o666)
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            os.close(descriptor)
            raise OSError(0, "It is a folder" if stat.S_ISDIR(status.st_mode) else "It is not an ordinary file")
        self._file = FileIO(descriptor)
        self.path = path
        self.size = status.st_size
        """As it was when opened, and with what was appended here. What another process adds is not seen."""

    def read(self, offset: int, size: int) -> bytes:
        if offset + size > self.size:
            raise CutShortError("the file ends within it")
        data = b""
        while len(data) < size:
            more = os.pread(self._descriptor(), size - len(data), offset + len(data))
            if not more:
                raise CutShortError("the file has become shorter")
            data += more
        return data

    def record(self, offset: int, limit: int = 1 << 26) -> bytes:
        """The record at `offset`. `limit` keeps a damaged length from loading the rest of the file."""
        _, length = PREFIX.unpack(self.read(offset, PREFIX.size))
        if length > limit:
            raise DamageError("a record has an impossible length")
        return self.read(offset, PREFIX.size + length)

    def append(self, data: bytes) -> None:
        done = 0
        while done < len(data):
            done += os.pwrite(self._descriptor(), memoryview(data)[done:], self.size + done)
        self.size += done

    def cut(self, size: int) -> None:
        self.size = size
        os.ftruncate(self._descriptor(), size)

    def sync(self) -> None:
        try:
            os.fsync(self._descriptor())
        except OSError as error:
            # Some file systems do not offer it.
            if error.errno not in (errno.EINVAL, errno.ENOTSUP):
                raise

    def close(self) -> None:
        self._file.close()

    def _descriptor(self) -> int:
        if self._file.closed:
            raise RecordingError(f"The recording {self.path} is closed.")
        return self._file.fileno()


def serialise(*records: McapRecord) -> bytes:
    builder = RecordBuilder()
    for record in records:
        record.write(builder)
    return bytes(builder.end())  # type: ignore[no-untyped-call]


def parse(record: bytes, opcode: int, read: Callable[[ReadDataStream], _Record]) -> _Record:
    """Read a whole record, which must be of this `opcode`, with the `read` of its class."""
    stream = ReadDataStream(BytesIO(record))
    try:
        if stream.read1() == opcode and stream.read8() == len(record) - PREFIX.size:
            result = read(stream)
            if stream.count == len(record):
                return result
    except (McapError, struct.error, UnicodeDecodeError, OverflowError):
        pass
    raise DamageError("a record is malformed")


def label(content: bytes, seed: int = 0) -> bytes:
    """A record of our own: `content`, and a CRC-32 of it that continues from `seed`."""
    return PREFIX.pack(_LABEL, len(content) + _CRC.size) + content + _CRC.pack(zlib.crc32(content, seed))


def unlabel(record: bytes, seed: int = 0) -> bytes:
    content = record[PREFIX.size : -_CRC.size]
    if record != label(content, seed):
        raise DamageError("a checksum does not match")
    return content
