"""What passes between the main process and a worker: a batch and a note in shared memory, and their sizes by socket.

The socket carries only a few bytes, so sending never blocks, and it tells each side when the other has gone. The memory
has no name, so it goes with the last process that holds it, however that ends.
"""

import mmap
import os
import pickle
import socket
import struct
import tempfile
from typing import IO, Any

import numpy as np

from .batch import BODY, JOINT, Batch

_SIZES = struct.Struct("<3q")


def nameless_file() -> IO[bytes]:
    if hasattr(os, "memfd_create"):
        return os.fdopen(os.memfd_create("fleetsim-islands"), "r+b", buffering=0)
    return tempfile.TemporaryFile(buffering=0)


class Channel:
    """One end. The two take turns, so neither writes while the other reads."""

    def __init__(self, line: socket.socket, memory: IO[bytes]) -> None:
        self.line, self._file = line, memory
        self._memory = memoryview(bytearray())

    def _views(self, bodies: int, joints: int, note: int) -> tuple[Batch, memoryview]:
        middle = bodies * BODY.itemsize
        end = middle + joints * JOINT.itemsize
        if len(self._memory) < end + note:
            if os.fstat(self._file.fileno()).st_size < end + note:
                self._file.truncate(2 * (end + note))
            self._memory = memoryview(mmap.mmap(self._file.fileno(), 0))
        batch = Batch(np.frombuffer(self._memory, BODY, bodies), np.frombuffer(self._memory, JOINT, joints, middle))
        return batch, self._memory[end : end + note]

    def send(self, batch: Batch, note: object) -> None:
        """Raises `OSError` if the other side has gone."""
        data = pickle.dumps(note, pickle.HIGHEST_PROTOCOL)
        sizes = len(batch.bodies), len(batch.joints), len(data)
        shared, place = self._views(*sizes)
        shared.bodies[:], shared.joints[:], place[:] = batch.bodies, batch.joints, data
        self.line.sendall(_SIZES.pack(*sizes), getattr(socket, "MSG_NOSIGNAL", 0))

    def receive(self) -> tuple[Batch, Any]:
        """The batch is a view of the shared memory. Raises `OSError` if the other side has gone."""
        if len(sizes := self.line.recv(_SIZES.size, socket.MSG_WAITALL)) < _SIZES.size:
            raise ConnectionResetError("The other side has gone.")
        batch, note = self._views(*_SIZES.unpack(sizes))
        return batch, pickle.loads(note)

    def close(self) -> None:
        self._memory = memoryview(bytearray())
        self.line.close()
        self._file.close()
