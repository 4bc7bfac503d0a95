"""Small recordings of made-up messages."""

import random

from pybullet_fleet_core._recording.container import COMMANDS, EVENTS, FRAMES, SNAPSHOTS, Message
from pybullet_fleet_core._recording.writer import Writer

SECOND = 10**9
TOPICS = (SNAPSHOTS, FRAMES, EVENTS, COMMANDS)


def made_up_chunks(count, seed=0, size=40):
    """Lists of messages. Some times repeat, also from one list to the next."""
    rng, time, chunks = random.Random(seed), SECOND, []
    for _ in range(count):
        chunks.append([])
        for _ in range(rng.randint(1, 6)):
            time += rng.choice((0, SECOND))
            topic, data = rng.choices(TOPICS, (1, 6, 3, 1))[0], rng.randbytes(rng.randint(0, size))
            chunks[-1].append(Message(topic, time, data.hex().encode() if topic in (EVENTS, COMMANDS) else data))
    return chunks


def flat(chunks):
    return [message for chunk in chunks for message in chunk]


def write(path, chunks, *, close=True):
    """Returns the file's size before and after each chunk. Without `close` it is left as a killed writer leaves it."""
    writer = Writer(path, {"backend": "näive"})
    writer.attach("model", b"a mesh " * 9)
    sizes = [path.stat().st_size]
    for chunk in chunks:
        for message in chunk:
            writer.write(*message)
        writer.flush()
        sizes.append(path.stat().st_size)
    writer.close()
    if not close:
        with path.open("r+b") as file:
            file.truncate(sizes[-1])
    return sizes


def flip(path, offset, bit=0):
    with path.open("r+b") as file:
        file.seek(offset)
        changed = file.read(1)[0] ^ (1 << bit)
        file.seek(offset)
        file.write(bytes([changed]))
