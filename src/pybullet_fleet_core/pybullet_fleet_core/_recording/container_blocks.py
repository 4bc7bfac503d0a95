"""The body of a recording: chunks of messages, and attachments.

MCAP indexes these only at the end of a finished file. Here a label with its index record also stands before each. So
a file that was never finished is indexed by hopping from label to label, and a writer need not remember its index.
"""

import struct
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace

import zstandard
from mcap import records
from mcap.opcode import Opcode
from mcap.records import AttachmentIndex, ChunkIndex

from .container import CHANNELS, Message, wrapping
from .container_records import PREFIX, CutShortError, DamageError, File, label, parse, serialise, unlabel

Index = ChunkIndex | AttachmentIndex

# A message record up to its data: the prefix, the channel, a sequence number, and the times of logging and publishing.
_MESSAGE = struct.Struct("<BQHIQQ")
_MARGINS = {number: (topic, [len(part) for part in wrapping(topic, 0)]) for topic, number in CHANNELS.items()}
_LONGEST_LABEL = 1 << 16
_LEVEL = 1


class Packer:
    """Makes blocks, each for the `offset` in the file at which it will stand."""

    def __init__(self) -> None:
        self._compressor = zstandard.ZstdCompressor(level=_LEVEL, write_checksum=True)

    def chunk(self, offset: int, messages: Sequence[Message]) -> bytes:
        parts: list[bytes] = []
        places: dict[int, list[tuple[int, int]]] = {}
        size = 0
        for topic, time, data in messages:
            before, after = wrapping(topic, len(data))
            length = _MESSAGE.size + len(before) + len(data) + len(after)
            channel = CHANNELS[topic]
            parts += _MESSAGE.pack(Opcode.MESSAGE, length - PREFIX.size, channel, 0, time, time), before, data, after
            places.setdefault(channel, []).append((time, size))
            size += length
        plain = b"".join(parts)
        packed = self._compressor.compress(plain)
        first, last = messages[0].time, messages[-1].time
        chunk = serialise(records.Chunk("zstd", packed, last, first, zlib.crc32(plain), size))
        lists = {channel: serialise(records.MessageIndex(channel, entries)) for channel, entries in places.items()}
        index = ChunkIndex(
            chunk_length=len(chunk),
            chunk_start_offset=0,
            compression="zstd",
            compressed_size=len(packed),
            message_end_time=last,
            message_index_length=sum(map(len, lists.values())),
            message_index_offsets=dict.fromkeys(lists, 0),
            message_start_time=first,
            uncompressed_size=size,
        )
        index.chunk_start_offset = offset + len(label(serialise(index)))
        offset = index.chunk_start_offset + len(chunk)
        for channel, entries in lists.items():
            index.message_index_offsets[channel] = offset
            offset += len(entries)
        return b"".join((label(serialise(index)), chunk, *lists.values()))

    def attachment(self, offset: int, time: int, name: str, data: bytes) -> bytes:
        packed, kind = self._compressor.compress(data), "application/zstd"
        record = serialise(records.Attachment(0, time, name, kind, packed))
        index = AttachmentIndex(0, len(record), time, 0, len(packed), name, kind)
        return label(serialise(replace(index, offset=offset + len(label(serialise(index)))))) + record


def parse_index(record: bytes) -> Index:
    index: Index
    if record[:1] == bytes([Opcode.CHUNK_INDEX]):
        index = parse(record, Opcode.CHUNK_INDEX, ChunkIndex.read)
    else:
        index = parse(record, Opcode.ATTACHMENT_INDEX, AttachmentIndex.read)
    return index


def extent(index: Index) -> tuple[int, int]:
    """Where a block starts, after its label, and where it ends."""
    if isinstance(index, AttachmentIndex):
        return index.offset, index.offset + index.length
    return index.chunk_start_offset, index.chunk_start_offset + index.chunk_length + index.message_index_length


def message_counts(index: ChunkIndex) -> dict[int, int]:
    """By channel, from the lengths of the message indexes: 15 bytes, and 16 for each message."""
    offsets = index.message_index_offsets
    ends = [*list(offsets.values())[1:], extent(index)[1]]
    return {channel: (end - start - 15) // 16 for (channel, start), end in zip(offsets.items(), ends, strict=True)}


def walk(file: File, offset: int, end: int) -> Iterator[tuple[Index, bytes]]:
    """The index of each whole block from `offset` to `end` or the summary, and its record. Only labels are read."""
    while offset < end:
        record = file.record(offset, _LONGEST_LABEL)
        if record[0] == Opcode.DATA_END and len(record) == PREFIX.size + 4:
            return
        content = unlabel(record)
        index = parse_index(content)
        start, stop = extent(index)
        if start != offset + len(record):
            raise DamageError("a chunk is not at its place")
        if stop > end:
            raise CutShortError("the file ends within it")
        yield index, content
        offset = stop


def read_chunk(file: File, offset: int, length: int) -> list[Message]:
    chunk = parse(file.read(offset, length), Opcode.CHUNK, records.Chunk.read)
    if chunk.compression != "zstd":
        raise DamageError("its compression is unknown")
    plain = _decompress(chunk.data, chunk.uncompressed_size)
    if zlib.crc32(plain) != chunk.uncompressed_crc:
        raise DamageError("its checksum does not match")
    messages, offset = [], 0
    try:
        while offset < len(plain):
            _, length, channel, _, time, _ = _MESSAGE.unpack_from(plain, offset)
            topic, (before, after) = _MARGINS[channel]
            end = offset + PREFIX.size + length
            messages.append(Message(topic, time, plain[offset + _MESSAGE.size + before : end - after]))
            offset = end
    except (struct.error, KeyError):
        raise DamageError("a message is malformed") from None
    if not messages or (messages[0].time, messages[-1].time) != (chunk.message_start_time, chunk.message_end_time):
        raise DamageError("its times are not those of its messages")
    return messages


def read_attachment(file: File, index: AttachmentIndex) -> bytes:
    record = file.read(index.offset, index.length)
    # The library's reader passes over this checksum.
    if zlib.crc32(memoryview(record)[PREFIX.size : -4]).to_bytes(4, "little") != record[-4:]:
        raise DamageError("its checksum does not match")
    return _decompress(parse(record, Opcode.ATTACHMENT, records.Attachment.read).data, None)


def _decompress(packed: bytes, size: int | None) -> bytes:
    try:
        # The library allocates whatever the frame claims to hold.
        if size is not None and zstandard.frame_content_size(packed) != size:
            raise DamageError("its size is wrong")
        return zstandard.decompress(packed)
    except zstandard.ZstdError as error:
        raise DamageError(f"it does not decompress ({error})") from None
