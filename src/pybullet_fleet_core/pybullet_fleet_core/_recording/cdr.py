"""Messages that are serialised once, and then only have their numbers overwritten.

Building 1,000 transforms as message objects takes a hundred times as long. The format is little-endian CDR: a header
of four bytes, and then the fields in order, each aligned to its own size counting from the end of that header.
"""

import struct
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

_HEADER = b"\x00\x01\x00\x00"


class Layout:
    """Writes the constant fields, and notes the offsets of the others."""

    def __init__(self) -> None:
        self.data = bytearray(_HEADER)
        self.stamps: list[int] = []
        self.blocks: list[int] = []

    def _align(self, size: int) -> None:
        self.data += bytes((len(_HEADER) - len(self.data)) % size)

    def count(self, value: int) -> None:
        self._align(4)
        self.data += struct.pack("<I", value)

    def string(self, text: str) -> None:
        encoded = text.encode()
        self.count(len(encoded) + 1)
        self.data += encoded + b"\0"

    def strings(self, texts: Sequence[str]) -> None:
        self.count(len(texts))
        for text in texts:
            self.string(text)

    def stamp(self) -> None:
        self._align(4)
        self.stamps.append(len(self.data))
        self.data += bytes(8)

    def header(self, frame_id: str) -> None:
        self.stamp()
        self.string(frame_id)

    def doubles(self, count: int) -> None:
        # An empty sequence has no padding.
        if count:
            self._align(8)
            self.blocks.append(len(self.data))
            self.data += bytes(8 * count)


class Template:
    """A serialised message whose stamps and doubles are still to be filled in.

    Args:
        widths: How many doubles of each block come from each of the arrays that `fill` is given.
    """

    def __init__(self, layout: Layout, *widths: int) -> None:
        self._data = layout.data
        self._stamps = self._slots(8), np.array(layout.stamps, dtype=np.intp)
        blocks = np.array(layout.blocks, dtype=np.intp)
        self._parts = [(self._slots(8 * width), blocks + 8 * sum(widths[:part])) for part, width in enumerate(widths)]

    def _slots(self, size: int) -> NDArray[np.void]:
        """A view whose item i is the `size` bytes from offset i, so that a row is copied whole to any place."""
        return np.ndarray(max(len(self._data) - size + 1, 0), f"V{size}", self._data, strides=(1,))

    def fill(self, nanoseconds: int, *arrays: NDArray[np.float64]) -> bytes:
        """The message with every stamp set to `nanoseconds`, and with the values of `arrays`."""
        slots, offsets = self._stamps
        slots[offsets] = np.void(struct.pack("<iI", *divmod(nanoseconds, 10**9)))
        for (slots, offsets), values in zip(self._parts, arrays, strict=True):
            if len(offsets):
                slots[offsets] = np.ascontiguousarray(values, "<f8").reshape(-1).view(slots.dtype)
        return bytes(self._data)


def transforms(frames: Sequence[tuple[str, str]]) -> Template:
    """A ``tf2_msgs/TFMessage`` for pairs of parent and child, to fill with positions (n, 3) and quaternions (n, 4)."""
    layout = Layout()
    layout.count(len(frames))
    for parent, child in frames:
        layout.header(parent)
        layout.string(child)
        layout.doubles(7)
    return Template(layout, 3, 4)
