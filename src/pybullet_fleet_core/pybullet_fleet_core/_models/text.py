"""Files as bytes and as text, in the encodings that editors save them in."""

import codecs
import re
from pathlib import Path

from ..errors import ModelError

# The UTF-32 marks go first, since the little-endian one starts with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (b"<\0", "utf-16-le"),
    (b"\0<", "utf-16-be"),
)
_DECLARED = re.compile(rb"""<\?xml[^>]*encoding\s*=\s*["']([\w.-]+)""")


def read_bytes(path: Path, limit: int) -> bytes:
    """The content of a regular file of at most `limit` bytes."""
    try:
        if not path.is_file():
            special = path.exists() and not path.is_dir()
            reason = "it is a pipe or a device, not a file" if special else "there is no such file"
            raise ModelError(f"{path}: {reason}.", problem="missing", uri=str(path))
        if path.stat().st_size > limit:
            raise ModelError(f"{path}: the file is larger than the limit of {limit >> 20} MiB.")
        return path.read_bytes()
    except (OSError, ValueError) as error:
        raise ModelError(f"{path}: cannot be read: {getattr(error, 'strerror', error)}.") from None


def decode(data: bytes, label: str) -> str:
    """`data` as text: by its byte order mark, else as UTF-8, else as it declares, else as Windows-1252."""
    encodings = [encoding for mark, encoding in _MARKS if data.startswith(mark)][:1]
    if not encodings:
        # Editors change the encoding and leave the declaration, and other text is next to never valid UTF-8.
        declared = [name.decode() for name in _DECLARED.findall(data[:200]) if not name.lower().startswith(b"utf")]
        encodings = ["utf-8", *declared, "cp1252", "latin-1"]
    for encoding in encodings:
        try:
            return data.decode(encoding)
        except (ValueError, LookupError):
            continue
    raise ModelError(f"{label}: the file starts as {encodings[0]} text, but does not go on so.")


def quoted(text: str) -> str:
    """`text` for an error message: in quotes, on one line and short."""
    line = " ".join(text[:400].split())
    return repr(line if len(line) <= 200 else line[:197] + "...")
