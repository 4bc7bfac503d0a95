"""POSIX extended regular expressions, by the C library.

Python's own have no ``[[:digit:]]``, and can take hours to find that a name does not match.
"""

import ctypes
import re
from collections.abc import Iterable

from pybullet_fleet_core.errors import InvalidValueError

_EXTENDED, _NO_GROUPS = 1, 8
_LONGEST = 5000
"""The most atoms and operators once the repeats are written out, as the library does."""
_DEEPEST = 20
_TOKEN = re.compile(r"\\.|\[\^?\]?(?:\[([:.=]).*?\1\]|[^\]])*\]|\{[0-9]{0,9},?[0-9]{0,9}\}|.", re.DOTALL)


def _require_sound(pattern: str) -> None:
    """Refuse what POSIX leaves undefined and the library would misread, and what would exhaust the memory."""
    sizes, last, repeated = [0], 0, False
    for match in _TOKEN.finditer(pattern[: _LONGEST + 1]):
        token = match[0]
        repeats = token in "*+?" or (token[0] == "{" and token[-1] == "}")
        if token[0] == "\\" and token[1:].isalnum():
            raise InvalidValueError(f"The filter is POSIX extended, which has no {token}. A digit is [[:digit:]].")
        if repeats and repeated:
            raise InvalidValueError("The filter is POSIX extended, in which a repeat cannot follow a repeat.")
        if repeats:
            copies = max(map(int, re.findall("[0-9]+", token)), default=int(token == "+"))
            sizes[-1] += (last + 1) * copies
        elif token == "(":
            sizes.append(1)
        else:
            last = sizes.pop() if token == ")" and len(sizes) > 1 else 1
            sizes[-1] += last
        repeated = repeats
        if sum(sizes) > _LONGEST or len(pattern) > _LONGEST or len(sizes) > _DEEPEST:
            raise InvalidValueError("The filter is too long, or repeats or nests too much.")


def matching(pattern: str, names: Iterable[str]) -> list[str]:
    """The names in which `pattern` is found."""
    _require_sound(pattern)
    # A regex_t is opaque, and far smaller than this.
    libc, compiled = ctypes.CDLL(None), (ctypes.c_void_p * 64)()
    if code := libc.regcomp(compiled, pattern.encode(), _EXTENDED | _NO_GROUPS):
        reason = ctypes.create_string_buffer(200)
        libc.regerror(code, compiled, reason, ctypes.c_size_t(len(reason)))
        raise InvalidValueError(f"The filter is no POSIX extended expression: {reason.value.decode(errors='replace')}.")
    try:
        return [name for name in names if not libc.regexec(compiled, name.encode(), ctypes.c_size_t(0), None, 0)]
    finally:
        libc.regfree(compiled)
