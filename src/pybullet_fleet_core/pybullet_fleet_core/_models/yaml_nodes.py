"""YAML text as a tree that remembers the line and the spelling of every value.

PyYAML parses. The tree is built here, from its events, because its own loader follows YAML 1.1 (`1e-2` is text, `010`
is eight, `12:30` is 750), lets a repeated key replace the first, and has no limit on nesting or on aliases.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import yaml

from .text import quoted

MAX_DEPTH = 80
MAX_REPEATED = 200_000
"""Of the values that aliases may add to a file."""

_WORDS: dict[str, bool | None] = {
    spelling: value
    for words, value in (("true yes on", True), ("false no off", False), ("null ~", None))
    for word in words.split()
    for spelling in (word, word.title(), word.upper())
} | {"": None}
_DIGITS = r"[0-9]+(?:_[0-9]+)*"
_WHOLE = re.compile(rf"[-+]?(?:{_DIGITS}|(0x[0-9a-fA-F]+|0o[0-7]+))")
_DECIMAL = re.compile(rf"[-+]?(?:{_DIGITS}(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_NOT_FINITE = re.compile(r"[-+]?\.(?:inf|nan)", re.IGNORECASE)
_LONGEST_NUMBER = 200
_TAG = "tag:yaml.org,2002:"
_TAGGED: dict[str, tuple[type, ...]] = {"int": (int,), "float": (int, float), "bool": (bool,), "null": (type(None),)}


class LineError(Exception):
    """A fault in a text whose file is not known here."""

    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line


@dataclass(slots=True)
class Node:
    """A value. That of a list is `[(line, Node)]`, and that of a mapping `{key: (line of the key, Node)}`."""

    value: Any
    line: int
    text: str | None = None
    """A single value, as it is written."""
    size: int = 1
    height: int = 0

    def plain(self) -> Any:
        """The value as dicts and lists. An alias gives a copy, so that a change in one place stays there."""
        if isinstance(self.value, dict):
            return {key: child.plain() for key, (_, child) in self.value.items()}
        if isinstance(self.value, list):
            return [child.plain() for _, child in self.value]
        return self.value


def parse(text: str) -> Node | None:
    """The one document in `text`, or None if it has no content. Raises `LineError` or `yaml.YAMLError`."""
    events = yaml.parse(text, Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    found = None
    for event in events:
        if isinstance(event, yaml.DocumentStartEvent):
            root = _Builder(events).node(next(events), 0)
            if root.text == "" and root.value is None:
                continue
            if found is not None:
                raise LineError(_line(event), "a second document starts here. A file holds only one.")
            found = root
    return found


class _Builder:
    def __init__(self, events: Iterator[Any]) -> None:
        self._events = events
        self._anchors: dict[str, Node] = {}
        self._repeated = 0

    def node(self, event: Any, depth: int) -> Node:
        line = _line(event)
        if depth > MAX_DEPTH:
            raise LineError(line, f"values are nested more than {MAX_DEPTH} deep.")
        if isinstance(event, yaml.AliasEvent):
            return self._alias(str(event.anchor), line, depth)
        if isinstance(event, yaml.ScalarEvent):
            node = Node(_scalar(event), line, event.value)
        else:
            is_list = isinstance(event, yaml.SequenceStartEvent)
            if event.tag not in (None, "!", _TAG + ("seq" if is_list else "map")):
                raise _unknown_tag(event)
            node = Node(self._list(depth) if is_list else self._mapping(depth), line)
            for _, child in node.value if is_list else node.value.values():
                node.size += child.size
                node.height = max(node.height, child.height + 1)
        if event.anchor is not None:
            self._anchors[event.anchor] = node
        return node

    def _alias(self, name: str, line: int, depth: int) -> Node:
        if name not in self._anchors:
            hint = "Text that starts with * goes in quotes."
            raise LineError(line, f"no anchor {quoted('&' + name)} is complete before this alias. {hint}")
        node = self._anchors[name]
        self._repeated += node.size
        if self._repeated > MAX_REPEATED:
            raise LineError(line, f"the aliases up to here repeat more than {MAX_REPEATED:,} values.")
        if depth + node.height > MAX_DEPTH:
            raise LineError(line, f"values are nested more than {MAX_DEPTH} deep.")
        return node

    def _list(self, depth: int) -> list[tuple[int, Node]]:
        items = []
        while not isinstance(event := next(self._events), yaml.SequenceEndEvent):
            items.append((_line(event), self.node(event, depth + 1)))
        return items

    def _mapping(self, depth: int) -> dict[str, tuple[int, Node]]:
        own: dict[str, tuple[int, Node]] = {}
        merged: dict[str, tuple[int, Node]] = {}
        while not isinstance(event := next(self._events), yaml.MappingEndEvent):
            line, key = _line(event), self.node(event, depth + 1).text
            if key is None:
                raise LineError(line, "a key must be a name, not a list or a mapping.")
            if key in own:
                raise LineError(line, f"the key {quoted(key)} stands twice. The first is on line {own[key][0]}.")
            value = self.node(next(self._events), depth + 1)
            if key == "<<" and isinstance(event, yaml.ScalarEvent) and not event.style:
                for source in [item for _, item in value.value] if isinstance(value.value, list) else [value]:
                    if not isinstance(source.value, dict):
                        raise LineError(line, "'<<' merges a mapping, or a list of mappings.")
                    merged = source.value | merged
            else:
                own[key] = (line, value)
        return merged | own


def _scalar(event: yaml.ScalarEvent) -> Any:
    text: str = event.value
    if event.tag in ("!", _TAG + "str") or (event.tag is None and event.style):
        return text
    if _NOT_FINITE.fullmatch(text):
        raise LineError(_line(event), f"{text} is not a finite number. If it is a name, put it in quotes.")
    value = _WORDS[text] if text in _WORDS else as_number(text)
    if event.tag is not None:
        kind = event.tag.removeprefix(_TAG)
        if kind not in _TAGGED:
            raise _unknown_tag(event)
        if type(value) not in _TAGGED[kind]:
            raise LineError(_line(event), f"{quoted(text)} does not fit its tag !!{kind}.")
    return value


def as_number(text: str) -> int | float | str:
    """The finite number that `text` spells, or else `text`."""
    if len(text) <= _LONGEST_NUMBER:
        if whole := _WHOLE.fullmatch(text):
            return int(text, 0 if whole[1] else 10)
        if _DECIMAL.fullmatch(text) and math.isfinite(float(text)):
            return float(text)
    return text


def _unknown_tag(event: Any) -> LineError:
    tag = quoted(event.tag.replace(_TAG, "!!"))
    return LineError(_line(event), f"the tag {tag} is not supported. If it is text, put it in quotes.")


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1
