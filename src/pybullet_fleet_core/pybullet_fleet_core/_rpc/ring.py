"""The latest encoded items of a stream, which all its clients share. A client is only a position in it."""

import asyncio


class Ring:
    """The simulation's thread adds, and never waits. The network's thread reads."""

    def __init__(self, loop: asyncio.AbstractEventLoop, most: int, most_bytes: int) -> None:
        self._loop, self._most, self._most_bytes = loop, most, most_bytes
        self._items: dict[int, tuple[int, bytes]] = {}
        self._first = self._bytes = self._announced = 0
        self._news, self._ringing = asyncio.Event(), False
        self.end = 0
        """The number of the next item."""
        self._closed = False

    def add(self, data: bytes, kind: int = 0) -> None:
        self._items[self.end] = kind, data
        self._bytes += len(data)
        self.end += 1
        while len(self._items) > self._most or (self._bytes > self._most_bytes and len(self._items) > 1):
            self._bytes -= len(self._items.pop(self._first)[1])
            self._first += 1

    def clear(self) -> None:
        self._items, self._first, self._bytes = {}, self.end, 0

    def announce(self) -> None:
        """Wake the readers, if anything was added."""
        if self._announced != self.end:
            self._announced = self.end
            if not self._ringing:
                self._ringing = True
                self._loop.call_soon_threadsafe(self._wake)

    def _wake(self) -> None:
        self._ringing = False
        self._news.set()
        self._news.clear()

    def close(self) -> None:
        """On the network's thread."""
        self._closed = True
        self._wake()

    async def reaches(self, number: int) -> bool:
        """Wait for that item to be added. False if it never will be."""
        while number >= self.end and not self._closed:
            await self._news.wait()
        return number < self.end

    def get(self, number: int) -> tuple[int, bytes] | None:
        """Its kind and its bytes, or None if it has been dropped."""
        return self._items.get(number)
