"""XML elements that know their file and line, and read their own values strictly.

This drives expat directly. ElementTree keeps no line numbers, and refuses the undeclared ``gz:`` prefixes that
Gazebo's files are full of.
"""

from __future__ import annotations

import difflib
import re
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any
from xml.parsers import expat

from ..errors import ModelError
from .limits import MAX_ELEMENTS, MAX_VALUE, MAX_XML_BYTES, MAX_XML_DEPTH, MIN_SIZE
from .text import quoted

# Stricter than float(), which takes "1_0", "nan" and the digits of any script.
_NUMBER = re.compile(r"[+-]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?|inf|infinity)", re.ASCII | re.IGNORECASE)
# Gazebo's parser takes "--" inside a comment and anything before the declaration, so real files have both.
_IGNORED = re.compile(
    r"<!\[CDATA\[.*?(?:\]\]>|\Z)|<!--.*?(?:(-->)|\Z)|(<\?xml\s[^<>]*\?>|<!DOCTYPE[^<>\[]*>)", re.DOTALL
)
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}


@dataclass(frozen=True)
class Document:
    """Where elements come from."""

    label: str
    """What messages call it."""
    path: Path | None
    """None for text."""
    notes: dict[str, str]
    """What the load has skipped so far, each with the first place where it did."""


@dataclass(eq=False, slots=True)
class Element:
    """One XML element. The readers of values take its text, or the attribute `key` if that is given."""

    tag: str
    attributes: dict[str, str]
    document: Document
    line: int
    text: str = ""
    children: list[Element] = field(default_factory=list)

    @property
    def place(self) -> str:
        """The file, the line and the element."""
        name = f" name={quoted(self.attributes['name'])}" if "name" in self.attributes else ""
        return f"{self.document.label}:{self.line}: <{self.tag}{name}>"

    def error(self, cause: str, **details: Any) -> ModelError:
        """The error to raise for a fault here."""
        return ModelError(f"{self.place}: {cause}", **details)

    def note(self, skipped: str) -> None:
        """Record, for the load's warning, how the simulation will differ from the file."""
        self.document.notes.setdefault(skipped, self.place)

    def note_typos(self, tags: str, attributes: str = "") -> None:
        """Note children and attributes that are almost among the given ones. Unknown ones pass, as formats grow."""
        for child in self.children:
            if meant := _misspelt(child.tag, tags):
                child.note(f"<{child.tag}> is ignored; <{meant}> may be meant")
        for key in self.attributes:
            if meant := _misspelt(key, attributes):
                self.note(f"the attribute {key!r} is ignored; {meant!r} may be meant")

    def note_misplaced(self, *tags: str) -> None:
        """Note children that mean something elsewhere in the format, but not here."""
        for child in self.all(*tags):
            child.note(f"a <{child.tag}> directly inside <{self.tag}> is ignored")

    def all(self, *tags: str) -> list[Element]:
        """The direct children with one of these tags."""
        return [child for child in self.children if child.tag in tags]

    def find(self, *path: str) -> Element | None:
        """The descendant at `path`, where each step should occur once. As in Gazebo and ROS, the first counts."""
        element = self
        for tag in path:
            found = element.all(tag)
            if not found:
                return None
            for other in found[1:]:
                if other.children or (other.text, other.attributes) != (found[0].text, found[0].attributes):
                    other.note(f"a second <{tag}> in one <{element.tag}> is ignored")
            element = found[0]
        return element

    def first(self, *path: str) -> Element | None:
        """As `find`, but a second one is not noted."""
        if not path:
            return self
        return next((child.first(*path[1:]) for child in self.children if child.tag == path[0]), None)

    def need(self, tag: str) -> Element:
        """The child that must be there."""
        child = self.find(tag)
        if child is None:
            raise self.error(f"<{tag}> is missing.")
        return child

    def get(self, key: str) -> str:
        """An attribute, or nothing."""
        return self.attributes.get(key, "")

    def text_of(self, *path: str) -> str:
        """The text of a descendant, or nothing."""
        child = self.find(*path)
        return child.text if child else ""

    def word(self, key: str = "") -> str:
        """A value that must not be empty."""
        value = self.get(key) if key else self.text
        if not value:
            raise self.error(f"the attribute {key!r} is missing or empty." if key else "it is empty.")
        return value

    def numbers(self, count: int, key: str = "", *, bounded: bool = True) -> tuple[float, ...]:
        """Exactly `count` numbers, none of them NaN. Only where not `bounded` may they be huge or infinite."""
        text = self.word(key)
        words = text.split()
        if len(words) != count or not all(map(_NUMBER.fullmatch, words)):
            wanted = "a number" if count == 1 else f"{count} numbers"
            hint = " Decimals take a point, and spaces separate numbers." if "," in text else ""
            raise self.error(f"{key or 'the value'} must be {wanted}, got {quoted(text)}.{hint}")
        values = tuple(map(float, words))
        if bounded and max(map(abs, values)) > MAX_VALUE:
            raise self.error(f"{key or 'the value'} must be within {MAX_VALUE:g} of zero, got {quoted(text)}.")
        return values

    def sizes(self, count: int, key: str = "") -> tuple[float, ...]:
        """Exactly `count` positive numbers."""
        values = self.numbers(count, key)
        if min(values) < MIN_SIZE:
            raise self.error(f"{key or 'the value'} must be positive, got {quoted(self.word(key))}.")
        return values

    def boolean(self, key: str = "") -> bool:
        """True or false, in any case, or 1 or 0."""
        value = _BOOLEANS.get(self.word(key).lower())
        if value is None:
            raise self.error(f"{key or 'the value'} must be true, false, 1 or 0, got {quoted(self.word(key))}.")
        return value

    def flag(self, tag: str, default: bool) -> bool:
        """The truth value of an optional child."""
        child = self.find(tag)
        return child.boolean() if child and child.text else default

    def number(self, tag: str, default: float, *, bounded: bool = True) -> float:
        """The number in an optional child."""
        child = self.find(tag)
        return child.numbers(1, bounded=bounded)[0] if child else default


@lru_cache(maxsize=1024)
def _misspelt(word: str, known: str) -> str:
    words = known.split()
    return "" if word in words else "".join(difflib.get_close_matches(word.lower(), words, n=1, cutoff=0.75))


def without_comments(text: str) -> str:
    """`text` less its comments and declarations, with every line keeping its number."""
    text = text.lstrip("\ufeff").rstrip("\0\x1a").replace("\r\n", "\n").replace("\r", "\n")
    return _IGNORED.sub(lambda found: "\n" * found[0].count("\n") if found.lastindex else found[0], text)


class _TreeBuilder:
    def __init__(self, document: Document) -> None:
        self.document = document
        self.top = Element("", {}, document, 0)
        self.open: list[tuple[Element, list[str]]] = [(self.top, [])]
        self.count = 0
        self.parser = expat.ParserCreate()
        self.parser.buffer_text = True
        self.parser.StartElementHandler = self.start
        self.parser.EndElementHandler = self.end
        self.parser.CharacterDataHandler = lambda text: self.open[-1][1].append(text)
        self.parser.EntityDeclHandler = self.parser.SkippedEntityHandler = self.entity

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        stripped = {key: value.strip() for key, value in attributes.items()}
        element = Element(tag, stripped, self.document, self.parser.CurrentLineNumber)
        self.count += 1
        if self.count > MAX_ELEMENTS:
            raise element.error(f"the file has more than the limit of {MAX_ELEMENTS:,} elements.")
        if len(self.open) > MAX_XML_DEPTH:
            raise element.error(f"elements are nested deeper than the limit of {MAX_XML_DEPTH}.")
        self.open[-1][0].children.append(element)
        self.open.append((element, []))

    def end(self, _tag: str) -> None:
        element, pieces = self.open.pop()
        element.text = "".join(pieces).strip()

    def entity(self, name: str, *_details: object) -> None:
        raise ModelError(
            f"{self.document.label}:{self.parser.CurrentLineNumber}: the XML entity {quoted(name)} is refused, since "
            "entities can expand without bound and read other files. Write its value in place."
        )


def parse(text: str, document: Document) -> Element:
    """The root element of `text`."""
    if len(text) > MAX_XML_BYTES:
        raise ModelError(f"{document.label}: the text is longer than the limit of {MAX_XML_BYTES >> 20} MiB.")
    if not text.strip():
        raise ModelError(f"{document.label}: the file is empty.")
    builder = _TreeBuilder(document)
    try:
        builder.parser.Parse(without_comments(text), True)
    except expat.ExpatError as error:
        inside = builder.open[-1][0]
        within = f", inside the <{inside.tag}> of line {inside.line}" if inside.tag else ""
        cause = expat.ErrorString(error.code)
        raise ModelError(f"{document.label}:{error.lineno}: not well-formed XML: {cause}{within}.") from None
    except UnicodeError as error:
        raise ModelError(f"{document.label}: not valid text: {error}.") from None
    return builder.top.children[0]
