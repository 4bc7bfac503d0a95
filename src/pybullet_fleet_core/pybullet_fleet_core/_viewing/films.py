"""Writing pictures and animations, with one frame in memory at a time."""

import itertools
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from PIL import GifImagePlugin, Image, features

from .._reports.words import printable
from ..errors import UnsupportedError
from .palette import FLEET_COLORS, rgb

Frames = Iterator[Any]
_UNCHANGED = 255
"""The colour of a GIF that lets the frame before show through."""


def _png(path: Path, frames: Frames, count: int, fps: float) -> None:
    next(frames).save(path, "PNG")


def _palette() -> Any:
    """Our colours, and the blends of them that edges have."""
    colors = np.array([rgb(key) for key in FLEET_COLORS])
    backs = np.array([rgb(key) for key in ("paper", "floor", "cargo")])
    blends = np.vstack([colors * share + back * (1 - share) for back in backs for share in (0.25, 0.5, 0.75)])
    # Pillow looks colours up coarsely, and would take a blend for a colour that it is very near.
    apart = np.abs(blends[:, None] - colors).max(axis=2).min(axis=1) > 8
    table = np.vstack([colors, blends[apart]]).round().astype(np.uint8)
    image = Image.new("P", (1, 1))
    image.putpalette(table.tobytes())
    return image


def _gif(path: Path, frames: Frames, count: int, fps: float) -> None:
    # Pillow's `save` would keep all frames until the last.
    palette, before = _palette(), None
    with path.open("wb") as file:
        for index, frame in enumerate(frames):
            image = frame.quantize(palette=palette, dither=Image.Dither.NONE)
            now = np.asarray(image)
            if before is None:
                image.putpalette(bytes(palette.getpalette()).ljust(768, b"\0"))
                file.writelines(GifImagePlugin.getheader(image, info={"loop": 0, "optimize": False})[0])
            else:
                image.frombytes(np.where(now == before, _UNCHANGED, now).astype(np.uint8).tobytes())
            # A delay is in whole hundredths of a second, so each makes up for the rounding of those before.
            delay = 10 * (round((index + 1) * 100 / fps) - round(index * 100 / fps))
            see_through: dict[str, Any] = {} if before is None else {"transparency": _UNCHANGED}
            chunks = GifImagePlugin.getdata(image, duration=delay, disposal=1, **see_through)
            file.writelines(chunks)
            # Older Pillows hold them in a class, until the next collection of garbage.
            chunks.clear()
            before = now
        file.write(b";")


def _webp(path: Path, frames: Frames, count: int, fps: float) -> None:
    # Pillow would make a list of the frames, but takes those of one image by seeking each in turn.
    first, reel = next(frames), None
    if count > 1:
        reel = first.copy()
        reel.n_frames, reel.seek = count - 1, lambda _: reel.paste(next(frames))
    delays = [round((index + 1) * 1000 / fps) - round(index * 1000 / fps) for index in range(count)]
    others = [] if reel is None else [reel]
    first.save(path, "WEBP", save_all=True, append_images=others, duration=delays, lossless=True, quality=20, method=1)


def _mp4(path: Path, frames: Frames, count: int, fps: float) -> None:
    first = next(frames)
    source = f"-f rawvideo -pix_fmt rgb24 -s {first.width}x{first.height} -r {fps} -i pipe:0"
    # Players want this form of colour, which needs even sides.
    video = "-vf pad=ceil(iw/2)*2:ceil(ih/2)*2:color=white -pix_fmt yuv420p -movflags +faststart -f mp4"
    command = ["ffmpeg", "-loglevel", "error", "-y", *source.split(), *video.split(), f"file:{path}"]
    with tempfile.TemporaryFile() as complaints:
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=complaints, stderr=complaints)
        assert process.stdin is not None
        try:
            with suppress(BrokenPipeError), process.stdin as pipe:
                for frame in itertools.chain([first], frames):
                    pipe.write(frame.tobytes())
            process.wait()
        finally:
            process.kill()
            process.wait()
        if process.returncode:
            complaints.seek(0)
            words = " ".join(complaints.read(300).decode(errors="replace").split())
            raise OSError(0, f"ffmpeg failed: {printable(words) or 'it gave no reason'}")


WRITERS: dict[str, Callable[[Path, Frames, int, float], None]] = {
    ".png": _png,
    ".gif": _gif,
    ".webp": _webp,
    ".mp4": _mp4,
}


def require_writer(suffix: str) -> None:
    if suffix == ".mp4" and not shutil.which("ffmpeg"):
        raise UnsupportedError("An MP4 needs the program ffmpeg. Install it, or write a .gif or a .webp.")
    if suffix == ".webp" and not features.check("webp"):
        raise UnsupportedError("This Pillow was built without WebP. Write a .gif.")
