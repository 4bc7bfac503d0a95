"""A map in the files that Nav2's map_server reads."""

from pathlib import Path

import numpy as np
import yaml
from numpy.typing import NDArray

from .._facade import checks
from .._facade.files import replacing
from .._reports.files import writable
from ..errors import InvalidValueError

_FREE, _OCCUPIED, _UNKNOWN = 254, 0, 205
# Unknown has a darkness of 50/255, which must lie between the thresholds.
_READING = {"mode": "trinary", "negate": 0, "occupied_thresh": 0.65, "free_thresh": 0.196}


def files_of(path: checks.PathLike) -> tuple[Path, Path]:
    """The description and the image. Raises unless both can be written."""
    given = checks.file("path", path)
    if given.suffix.lower() not in (".yaml", ".yml"):
        raise InvalidValueError(f"A map's file must end in .yaml, got {str(path)!r}. The .pgm is written beside it.")
    return writable(given), writable(given.with_suffix(".pgm"))


def write_map(path: checks.PathLike, cells: NDArray[np.int8], resolution: float, origin: tuple[float, ...]) -> None:
    description, image = files_of(path)
    pixels = np.full(cells.shape, _UNKNOWN, dtype=np.uint8)
    pixels[cells == 0], pixels[cells > 0] = _FREE, _OCCUPIED
    name = checks.file("path", path).with_suffix(".pgm").name
    # The third number of this origin is a yaw.
    facts = {"image": name, "resolution": resolution, "origin": [*origin[:2], 0.0], **_READING}
    try:
        with replacing(description) as new_description, replacing(image) as new_image:
            new_image.write_bytes(b"P5\n%d %d\n255\n" % cells.shape[::-1] + pixels[::-1].tobytes())
            text = yaml.safe_dump(facts, sort_keys=False, default_flow_style=None, allow_unicode=True)
            new_description.write_text(text, encoding="utf-8")
    except OSError as error:
        raise InvalidValueError(f"Cannot write {path}: {error.strerror}.") from None
