"""The `render` function."""

import importlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from .._facade import checks
from .._facade.files import replacing
from .._reports.files import writable
from ..errors import InvalidValueError, UnsupportedError
from .sources import SLACK, Drawable, Recorded, Simulated, open_source

_LASTING = 20.0
"""In seconds: the longest that an animation lasts unless its speed is given, and its span if the source has no end."""
_MOST_FRAMES = 100_000
_SIDES = 240, 4000
_FASTEST = 50
"""Browsers slow down a GIF that has more frames to the second."""


def _size(size: int | Sequence[int]) -> tuple[int, int | None]:
    if not isinstance(size, Iterable):
        return checks.whole("The width", size, *_SIDES), None
    width, height = checks.listed("size", size, 2)
    return checks.whole("The width", width, *_SIDES), checks.whole("The height", height, *_SIDES)


def _region(region: Sequence[float]) -> list[float]:
    corners = checks.array("region", region, (4,)).reshape(2, 2)
    corners.sort(axis=0)
    if (corners[1] - corners[0]).min() < 0.1:
        raise InvalidValueError(f"A region is x and y of two opposite corners, at least 0.1 m apart, got {region}.")
    return [float(value) for value in corners.flat]


def _within(source: Simulated | Recorded, time: float | None, default: float) -> float:
    if time is None:
        return default
    if time < source.start - SLACK:
        raise InvalidValueError(f"The source begins at {source.start:.10g} s, so it has nothing at {time:.10g} s.")
    if time > source.latest + SLACK:
        raise InvalidValueError(f"The source ends at {source.latest:.10g} s, so it has nothing at {time:.10g} s.")
    return time


def _frame_times(
    source: Simulated | Recorded, start: float | None, end: float | None, speed: float | None, fps: float
) -> list[float]:
    start = _within(source, start, source.start)
    open_ended = source.end is None or start > source.end + SLACK
    end = _within(source, end, start + _LASTING if open_ended else source.end or 0.0)
    if end < start - SLACK:
        raise InvalidValueError(f"The animation would end at {end:.10g} s, before its start at {start:.10g} s.")
    period = (speed or max((end - start) / _LASTING, 1.0)) / fps
    if (count := int(max(end - start + SLACK, 0) / period) + 1) > _MOST_FRAMES:
        raise InvalidValueError(f"That makes {count:,} frames, and {_MOST_FRAMES:,} is the most. Raise the speed.")
    return [min(start + index * period, end) for index in range(count)]


def _require_pillow() -> None:
    try:
        version = importlib.import_module("PIL").__version__
    except ImportError:
        version = "0.0"
    if tuple(map(int, version.split(".")[:2])) < (10, 1):
        raise UnsupportedError("Drawing needs Pillow: pip install 'pillow>=10.1'.")


def render(
    source: Drawable,
    file: checks.PathLike,
    *,
    at: float | None = None,
    until: float | None = None,
    speed: float | None = None,
    fps: float | None = None,
    level: str | None = None,
    region: Sequence[float] | None = None,
    follow: str | None = None,
    size: int | Sequence[int] = 1200,
    robots: int | None = None,
    resource_paths: Iterable[checks.PathLike] = (),
    progress: Callable[[int, int], object] | None = None,
) -> None:
    """Draw a picture or an animation from above. If that fails or is interrupted, a file that was there is intact.

    Args:
        source: A recording, a snapshot, a scenario or a world, by path or built-in name. Or a `Recording`, a `Scenario`
            or a `Simulation`, which is left as it is. All but a recording are simulated up to the time.
        file: A .png for a picture. A .gif, a .webp or, with ffmpeg, an .mp4 for an animation.
        at: A picture's time or an animation's start, in seconds. By default where the source begins, but for a
            picture of a recording its end.
        until: An animation's end. By default that of the recording or the scenario, and otherwise 20 s after `at`.
        speed: Simulated seconds for each second of it. By default 1, or as many as make it last 20 s.
        fps: Its frames for each second, by default 10.
        level: The one level to show. By default each has a panel.
        region: x and y of two opposite corners of what to show.
        follow: The name of an object to keep in the middle, on whatever level it is, with 20 m across.
        size: The width in pixels, or the width and the height.
        robots: As for `Scenario.load`.
        progress: ``progress(done, frames)`` is called after each frame is drawn.
    """
    _require_pillow()
    from .films import WRITERS, require_writer
    from .sheet import Framing, Sheet

    given = checks.path_text("file", file)
    if (suffix := Path(given).suffix.lower()) not in WRITERS:
        raise InvalidValueError(f"The file's name must end in one of {', '.join(WRITERS)}, got {given!r}.")
    times = {"at": at, "until": until}
    at, until = (None if time is None else checks.number(name, time, 0, 9e9) for name, time in times.items())
    if suffix == ".png" and (until, speed, fps) != (None,) * 3:
        raise InvalidValueError(
            "A .png shows one time. An end, a speed and a frame rate are for a .gif, .webp or .mp4."
        )
    speed = None if speed is None else checks.number("speed", speed)
    fps = 10.0 if fps is None else checks.number("fps", fps, 0.1, _FASTEST)
    if follow is not None and (level is not None or region is not None):
        raise InvalidValueError("Following an object chooses the level and the region, so neither can be given too.")
    framing = Framing(
        None if level is None else checks.text("level", level),
        None if region is None else _region(region),
        None if follow is None else checks.text("follow", follow),
        *_size(size),
    )
    report = (lambda done, frames: None) if progress is None else checks.function("progress", progress)
    require_writer(suffix)
    path = writable(given)

    with ExitStack() as stack:
        opened = open_source(source, robots, checks.paths("resource_paths", resource_paths), stack)
        due = [_within(opened, at, opened.still)] if suffix == ".png" else _frame_times(opened, at, until, speed, fps)
        first = opened.at(due[0], gather=False)
        sheet = Sheet(first.state, framing)

        def frames() -> Iterator[Any]:
            for index, time in enumerate(due):
                image = sheet.draw(opened.at(time, gather=True) if index else first)
                report(index + 1, len(due))
                yield image

        try:
            with replacing(path) as partial:
                WRITERS[suffix](partial, frames(), len(due), fps)
        except OSError as error:
            raise InvalidValueError(f"Cannot write {given}: {error.strerror or error}.") from None
