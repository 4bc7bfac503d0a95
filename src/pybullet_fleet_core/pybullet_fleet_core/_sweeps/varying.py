"""The values that a sweep varies, and putting them into a scenario's file as it was read."""

import difflib
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import yaml

from .._models.schemas import Schema, children, forms, types
from .._models.yaml_nodes import LineError, Node, parse
from .._scenarios.source import schema
from ..errors import InvalidValueError, UnknownNameError

ROBOTS = "robots"
"""No key of the file: the number in all fleets together, as for ``--robots``."""

Keys = tuple[str | int, ...]


@dataclass(frozen=True)
class Axis:
    """One ``--vary``."""

    name: str
    """As the user wrote it."""
    keys: Keys
    values: tuple[Node, ...]


def read_axes(texts: Sequence[str], root: Node) -> list[Axis]:
    """Each of `texts` is ``KEY=VALUE,VALUE``. `root` is the file, in which the keys must have a place."""
    axes = []
    for text in texts:
        name, equals, values = (part.strip() for part in text.partition("="))
        if not (name and equals):
            raise InvalidValueError(f"--vary takes KEY=VALUE,VALUE, such as robots=50,100, and not {text!r}.")
        axes.append(Axis(name, _keys(name, root), _values(name, values)))
    for first, second in combinations(axes, 2):
        if overlap(first.keys, second.keys):
            raise InvalidValueError(f"--vary {first.name} and --vary {second.name} set the same value.")
    return axes


def overlap(first: Keys, second: Keys) -> bool:
    """Whether they lead to one value, or one leads into the other's."""
    return first[: len(second)] == second[: len(first)]


def spelt(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def with_value(node: Node, keys: Keys, value: Node) -> Node:
    """A copy along `keys`, since an alias can put one node in several places."""
    if not keys:
        return _on_line(value, node.line)
    parts: Any = node.value.copy() if isinstance(node.value, dict | list) else {}
    absent = isinstance(parts, dict) and keys[0] not in parts
    line, child = (node.line, Node(None, node.line)) if absent else parts[keys[0]]
    parts[keys[0]] = (line, with_value(child, keys[1:], value))
    return replace(node, value=parts, text=None)


def _on_line(node: Node, line: int) -> Node:
    """So that an error points to the place in the file which the value takes."""
    value = node.value
    if isinstance(value, dict):
        value = {key: (line, _on_line(child, line)) for key, (_, child) in value.items()}
    elif isinstance(value, list):
        value = [(line, _on_line(child, line)) for _, child in value]
    return replace(node, value=value, line=line)


def _values(name: str, text: str) -> tuple[Node, ...]:
    try:
        listed = parse(f"[{text}]")
    except (LineError, yaml.YAMLError, UnicodeError) as error:
        raise InvalidValueError(
            f"--vary {name}: cannot read {text!r} as YAML values with commas between them: "
            f"{str(getattr(error, 'problem', error)).rstrip('.')}."
        ) from None
    if listed is None or not isinstance(listed.value, list) or not listed.value:
        raise InvalidValueError(f"--vary {name} has no values.")
    nodes = tuple(node for _, node in listed.value)
    plain = [node.plain() for node in nodes]
    for index, value in enumerate(plain):
        if value in plain[:index]:
            raise InvalidValueError(f"--vary {name} has the value {spelt(value)} twice.")
    return nodes


def _keys(name: str, root: Node) -> Keys:
    if name == ROBOTS:
        return (ROBOTS,)
    if name in ("seed", "settings.seed"):
        raise InvalidValueError(f"--vary {name}: give the number of seeds with --seeds, and the first with --seed.")
    if name in ("backend", "settings.backend"):
        raise InvalidValueError(f"--vary {name}: a sweep has one backend. Sweep once for each, with --backend.")
    keys: Keys = ()
    data, possible = root.plain(), forms([schema()], schema())
    # Errors about a file spell an index as `fleets[0]`.
    for part in re.sub(r"\[(\w+)\]", r".\1", name).split("."):
        key: str | int = part
        if isinstance(data, list):
            key = _index(name, part, data)
        elif data is None and {kind for form in possible for kind in types(form)} == {"array"}:
            raise InvalidValueError(f"--vary {name}: the scenario has no {'.'.join(map(str, keys))}. Give all of it.")
        elif part not in _names(possible) and not _takes_any_key(possible):
            raise _unknown(name, root)
        data = data[int(key)] if isinstance(data, list) else data.get(key) if isinstance(data, dict) else None
        keys, possible = (*keys, key), forms(children(possible, key), schema())
    return keys


def _names(possible: list[Schema]) -> list[str]:
    return list(dict.fromkeys(name for form in possible for name in form.get("properties", ())))


def _takes_any_key(possible: list[Schema]) -> bool:
    """Also where the schema says nothing. What is wrong there shows when the whole file is checked."""
    closed = any(form.get("additionalProperties") is False for form in possible)
    return not possible or (not closed and any("object" in types(form) for form in possible))


def _labels(entries: list[Any]) -> list[str]:
    return [str(each.get("name", at) if isinstance(each, dict) else at) for at, each in enumerate(entries)]


def _index(name: str, part: str, entries: list[Any]) -> int:
    labels = _labels(entries)
    if part.isdecimal() and int(part) < len(entries):
        return int(part)
    if part in labels:
        return labels.index(part)
    raise UnknownNameError(f"--vary {name}: {UnknownNameError.among('entry of that list', part, labels)}")


def _paths(data: Any, possible: list[Schema], spare: int = 3) -> Iterator[tuple[str, ...]]:
    """All that could be varied. A tree's schema has no end, so it goes only `spare` levels beyond the file."""
    parts: list[tuple[str, str | int, Any]]
    if isinstance(data, list):
        parts = [(label, at, data[at]) for at, label in enumerate(_labels(data[:20]))]
    else:
        parts = [(key, key, data.get(key) if isinstance(data, dict) else None) for key in _names(possible)]
    for label, key, child in parts:
        yield (label,)
        if (child is not None or spare > 1) and key != "tree":
            inner = _paths(child, forms(children(possible, key), schema()), spare - (child is None))
            yield from ((label, *rest) for rest in inner)


def _unknown(name: str, root: Node) -> UnknownNameError:
    def likeness(path: tuple[str, ...]) -> float:
        pairs = ((name, ".".join(path)), (name.rpartition(".")[2], path[-1]))
        whole, last = (difflib.SequenceMatcher(None, *pair).ratio() for pair in pairs)
        return whole + 2 * last

    known = [(ROBOTS,), *_paths(root.plain(), forms([schema()], schema()))]
    closest = ", ".join(".".join(path) for path in sorted(known, key=likeness, reverse=True)[:3])
    return UnknownNameError(f"--vary {name}: a scenario has no such key. Closest: {closest}.")
