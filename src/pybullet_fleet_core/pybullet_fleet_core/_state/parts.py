"""The large parts of a state that never change: models, roadmaps and a scenario's plan.

Each is packed once. A snapshot's document names it by its SHA-256, so a hash never reads it, a recording holds it once,
and a restore keeps what this process has already made of it.
"""

import hashlib
from collections.abc import Callable
from functools import cached_property

from ..errors import SnapshotError


class Part:
    """Bytes that are known by their SHA-256, and are read only if they are needed."""

    def __init__(self, digest: str, read: Callable[[], bytes]) -> None:
        self.digest, self._read = digest, read

    @classmethod
    def of(cls, data: bytes) -> "Part":
        part = cls(hashlib.sha256(data).hexdigest(), bytes)
        part.data = data
        return part

    @cached_property
    def data(self) -> bytes:
        data = bytes(self._read())
        if hashlib.sha256(data).hexdigest() != self.digest:
            raise SnapshotError(f"The snapshot's part {self.digest[:12]} does not match its checksum: it was altered.")
        # Whatever keeps this part must not keep the whole snapshot or an open file.
        self._read = bytes
        return data

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Part) and other.digest == self.digest

    def __hash__(self) -> int:
        return hash(self.digest)

    def __repr__(self) -> str:
        return f"Part({self.digest[:12]})"


def find_part(digest: str, held: dict[str, bytes], fetch: Callable[[str], bytes] | None) -> Part:
    """One of those that a snapshot holds, or else from `fetch`."""
    if not isinstance(digest, str):
        raise TypeError(f"{digest!r:.40} stands where a checksum belongs")
    if digest in held:
        if not isinstance(data := held[digest], bytes):
            raise TypeError(f"{data!r:.40} stands where a part belongs")
        return Part(digest, lambda: data)
    if fetch is None:
        raise SnapshotError(
            f"The snapshot lacks its part {digest[:12]}. One that is taken out of a recording leaves its models there."
        )
    return Part(digest, lambda: fetch(digest))
