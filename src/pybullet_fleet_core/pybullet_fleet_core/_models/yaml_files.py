"""YAML files as plain data, with the line of every value for errors to name."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import InvalidValueError, ModelError
from .text import decode, read_bytes

if TYPE_CHECKING:
    import yaml

    from .yaml_nodes import Node

MAX_YAML_BYTES = 32 << 20
_NOT_TEXT = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")

Keys = Sequence[str | int]
"""The way from the top of a document to a value: keys of mappings, and indices into lists."""


@dataclass(frozen=True)
class Document:
    """The content of a file. In `data` every key is text, and every number is finite."""

    data: Any
    path: Path
    root: "Node" = field(repr=False)

    def line(self, keys: Keys) -> int:
        """The line of a value. For one that the file lacks, that of the nearest value around it."""
        return self._find(keys)[0]

    def where(self, keys: Keys = ()) -> str:
        """``file:line`` of a value."""
        return f"{self.path}:{self.line(keys)}"

    def error(self, keys: Keys, message: str) -> InvalidValueError:
        """The error to raise about a value."""
        return InvalidValueError(f"{self.where(keys)}: {message}")

    def text(self, keys: Keys) -> str | None:
        """A value as it is written, for a name such as `007` or `no`. None for all but a single value."""
        node = self._find(keys)[1]
        return None if node is None or node.value is None else node.text

    def _find(self, keys: Keys) -> "tuple[int, Node | None]":
        line, node = self.root.line, self.root
        for key in keys:
            if not isinstance(node.value, dict | list):
                return line, None
            try:
                line, node = node.value[key]  # type: ignore[index]
            except (LookupError, TypeError):
                return line, None
        return line, node


def read_yaml(path: str | os.PathLike[str]) -> Document:
    """Read a file with one YAML document. Any fault is an `InvalidValueError` that names the file and the line."""
    # Importing the core must not cost what only files need.
    import yaml

    from .yaml_nodes import LineError, parse

    file = Path(path)
    text = _read_text(file)
    try:
        root = parse(text)
    except LineError as error:
        raise InvalidValueError(f"{file}:{error.line}: {error}") from None
    except yaml.MarkedYAMLError as error:
        raise InvalidValueError(f"{file}:{_syntax_fault(error, text)}") from None
    if root is None:
        raise InvalidValueError(f"{file}: the file is empty, or has only comments.")
    return Document(root.plain(), file, root)


def _read_text(file: Path) -> str:
    if os.path.isdir(file):  # noqa: PTH112 - `Path.is_dir` raises on a name that is too long.
        raise InvalidValueError(f"{file}: this is a folder, not a YAML file.")
    try:
        data = read_bytes(file, MAX_YAML_BYTES)
        # UTF-16 without its mark shows in the zero beside the first letter.
        if data[:2].count(0) == 1 and data[2:4] != b"\0\0":
            data = (b"\xff\xfe" if data[0] else b"\xfe\xff") + data
        text = decode(data, str(file))
    except ModelError as error:
        raise InvalidValueError(str(error)) from None
    # Files that were joined together have a mark at the start of each.
    text = re.sub("(?m)^\ufeff+", "", text.replace("\r\n", "\n").replace("\r", "\n"))
    if "\xa0" in text:
        # Text that was copied from a web page is indented with spaces that do not break, and nobody can see that.
        text = re.sub("(?m)^[- \xa0]+|[:,]\xa0+", lambda spaces: spaces[0].replace("\xa0", " "), text)
    if found := _NOT_TEXT.search(text):
        line = text.count("\n", 0, found.start()) + 1
        raise InvalidValueError(f"{file}:{line}: the character U+{ord(found[0]):04X} cannot stand in a YAML file.")
    return text


def _syntax_fault(error: "yaml.MarkedYAMLError", text: str) -> str:
    lines = text.removesuffix("\n").split("\n")
    line, start = (min(mark.line + 1, len(lines)) if mark else 0 for mark in (error.problem_mark, error.context_mark))
    line = line or start or 1
    if re.match(r"[ -]*\t", lines[line - 1]):
        return f"{line}: this line is indented with a tab. YAML takes only spaces there."
    if "expected ':'" in str(error.problem) and start:
        return f"{start}: this is not valid YAML: a key needs a colon and a space after it."
    context = f" ({error.context} that starts on line {start})" if error.context and 0 < start != line else ""
    hint = ""
    if "mapping values are not allowed" in str(error.problem):
        hint = " Check the indentation and the colons of this line and the one before, and quote text that has ': '."
    elif "cannot start any token" in str(error.problem):
        hint = " Text that starts with `, @ or % goes in quotes, and a Markdown fence is no part of the file."
    elif "scanning an alias" in str(error.context):
        hint = " Text that starts with * goes in quotes."
    elif "escape" in str(error.problem) or "hexdecimal" in str(error.problem):
        hint = " Text with a backslash goes in single quotes."
    return f"{line}: this is not valid YAML: {error.problem}{context}.{hint}"
