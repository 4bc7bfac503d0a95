"""YAML files that are checked against a JSON schema, and read as the schema says that they are meant."""

import os
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from .._models.schema_faults import Fault, faults
from .._models.schemas import Schema, children, choices, forms, load_schema, types
from .._models.yaml_files import Document, read_yaml
from .._models.yaml_nodes import Node, as_number

__all__ = ["Document", "load_schema", "read_document"]

_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string"}


def read_document(path: str | os.PathLike[str], schema: Schema, edit: Callable[[Node], Node] | None = None) -> Document:
    """Read and check a file. Its first fault is an `InvalidValueError` with the file and the line.

    Where `schema` wants a number `data` has a float, where it wants an integer an int, and where it wants text the
    value as it is written. `edit` changes the content before it is checked.
    """
    document = read_yaml(path)
    if edit is not None:
        document = replace(document, root=edit(document.root))
    document = replace(document, data=_as_meant(document.root, [schema], schema))
    if found := faults(document.data, schema):
        # A missing key has only the line of the mapping around it, and a fault further down may be its cause.
        first = min(found, key=lambda fault: (fault.kind == "missing", document.line(fault.keys)))
        if not isinstance(first.value, dict | list):
            first = replace(first, written=document.text(first.keys))
        raise document.error(first.keys, f"{first}{_hint(first)}")
    return document


def _as_meant(node: Node, schemas: Iterable[Any], root: Schema) -> Any:
    possible = forms(schemas, root)
    if isinstance(node.value, dict):
        return {key: _as_meant(child, children(possible, key), root) for key, (_, child) in node.value.items()}
    if isinstance(node.value, list):
        return [_as_meant(child, children(possible, index), root) for index, (_, child) in enumerate(node.value)]
    return _single_value(node, possible)


def _single_value(node: Node, possible: list[Schema]) -> Any:
    value = node.value
    if isinstance(value, str):
        return value
    listed = [choice for schema in possible for choice in choices(schema)]
    wanted = {kind for schema in possible for kind in types(schema)} | {_TYPES.get(type(each)) for each in listed}
    if value is None:
        # A section whose lines are all commented out is an empty one.
        return {} if wanted == {"object"} else [] if wanted == {"array"} else None
    if node.text in listed:
        return node.text
    if _TYPES[type(value)] in wanted:
        return value
    if type(value) is int and "number" in wanted:
        return float(value)
    if type(value) is float and "integer" in wanted:
        return int(value) if value.is_integer() else value
    return node.text if "string" in wanted else value


def _hint(fault: Fault) -> str:
    if fault.kind == "key" and ":" in str(fault.keys[-1]):
        return " A colon needs a space after it."
    if isinstance(fault.value, str) and ":" in fault.value and "object" in fault.types:
        return " A colon needs a space after it."
    if fault.kind == "value" and fault.types == ("array",) and fault.value is not None:
        return " Start each entry with '- '." if isinstance(fault.value, dict) else " Put it in [ ], even if it is one."
    numeric = {"number", "integer"} & {*fault.types, *(_TYPES.get(type(name)) for name in fault.names)}
    if fault.kind != "value" or not isinstance(fault.value, str) or not numeric:
        return ""
    if not isinstance(as_number(fault.value), str):
        return " Write it without quotes."
    if not isinstance(as_number(fault.value.replace(",", "")), str):
        return " A number has a point before its decimals, and no commas."
    if percent := re.fullmatch(r"(\d+(?:\.\d+)?) ?%", fault.value):
        return f" Write {float(percent[1]) / 100:g}."
    if re.fullmatch(r"\d+(:\d\d)+", fault.value):
        return " Times are in seconds from the start."
    if re.fullmatch(r"[-+]?[\d.]+ ?[^\d\s.,].*", fault.value):
        return " Write the number alone: times are in seconds, lengths in metres and angles in radians."
    return ""
