"""The end of a finished recording: MCAP's summary, which indexes all that comes before."""

import struct
import zlib
from collections import Counter
from collections.abc import Iterator

from mcap import records
from mcap.opcode import Opcode

from .container_blocks import Index, message_counts, parse_index, walk
from .container_head import CHANNEL_RECORDS, SCHEMA_RECORDS, Head
from .container_records import MAGIC, PREFIX, DamageError, File, serialise

# The footer record, whose checksum covers the summary and the footer up to it, and then the magic once more.
_FOOTER = struct.Struct("<BQQQ")
_TAIL = _FOOTER.size + 4 + len(MAGIC)
_BATCH = 1 << 16


def finish(file: File, head: Head) -> None:
    """Append the summary of the blocks in `file`. It is made from their labels, a few at a time."""
    end = file.size
    file.append(serialise(records.DataEnd(0)))
    start, checksum = file.size, 0
    groups: dict[int, records.SummaryOffset] = {}
    batch = bytearray()
    for record in _summary(file, head, end):
        group = groups.setdefault(record[0], records.SummaryOffset(record[0], file.size + len(batch), 0))
        group.group_length += len(record)
        batch += record
        if len(batch) > _BATCH:
            checksum = zlib.crc32(batch, checksum)
            file.append(bytes(batch))
            batch.clear()
    offsets = file.size + len(batch)
    batch += serialise(*groups.values()) + _FOOTER.pack(Opcode.FOOTER, 20, start, offsets)
    file.append(bytes(batch) + zlib.crc32(batch, checksum).to_bytes(4, "little") + MAGIC)
    file.sync()


def _summary(file: File, head: Head, end: int) -> Iterator[bytes]:
    yield from map(serialise, [*SCHEMA_RECORDS, *CHANNEL_RECORDS])
    attachments: list[bytes] = []
    counts: Counter[int] = Counter()
    chunks = first = last = 0
    for index, record in walk(file, head.end, end):
        if isinstance(index, records.AttachmentIndex):
            attachments.append(record)
            continue
        first, last = first if chunks else index.message_start_time, index.message_end_time
        chunks += 1
        counts.update(message_counts(index))
        yield record
    yield from attachments
    yield serialise(head.entry)
    yield serialise(
        records.Statistics(
            attachment_count=len(attachments),
            channel_count=len(CHANNEL_RECORDS),
            channel_message_counts=dict(sorted(counts.items())),
            chunk_count=chunks,
            message_count=counts.total(),
            message_end_time=last,
            message_start_time=first,
            metadata_count=1,
            schema_count=len(SCHEMA_RECORDS),
        )
    )


def read_summary(file: File, head: Head) -> Iterator[Index] | None:
    """The index of each block, or None if the file has no footer. Raises `DamageError` before it gives any."""
    footer = file.size - _TAIL
    tail = file.read(footer, _TAIL)
    opcode, length, start, _ = _FOOTER.unpack_from(tail)
    if (opcode, length) != (Opcode.FOOTER, 20) or not tail.endswith(MAGIC):
        return None
    if not head.end <= start <= footer:
        raise DamageError("the footer points outside the file")
    checksum, end = 0, footer + _FOOTER.size
    # In pieces, since a damaged footer may claim most of the file.
    for offset in range(start, end, _BATCH):
        checksum = zlib.crc32(file.read(offset, min(_BATCH, end - offset)), checksum)
    if checksum.to_bytes(4, "little") != tail[_FOOTER.size : -len(MAGIC)]:
        raise DamageError("a checksum does not match")
    return _indexes(file.read(start, footer - start))


def _indexes(summary: bytes) -> Iterator[Index]:
    offset = 0
    while offset + PREFIX.size <= len(summary):
        opcode, length = PREFIX.unpack_from(summary, offset)
        end = offset + PREFIX.size + length
        if opcode in (Opcode.CHUNK_INDEX, Opcode.ATTACHMENT_INDEX):
            yield parse_index(summary[offset:end])
        offset = end
