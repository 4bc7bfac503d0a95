"""JSON schemas (draft 7): loading one, and asking what it allows at a place."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import unquote

Schema = Mapping[str, Any]


def load_schema(path: Path) -> dict[str, Any]:
    """One of our schemas, complete in itself: each file beside it that a `$ref` names becomes a definition."""
    names: list[str] = []

    def read(name: str) -> dict[str, Any]:
        def relink(part: dict[str, Any]) -> dict[str, Any]:
            if isinstance(part.get("$ref"), str):
                file, _, pointer = part["$ref"].partition("#")
                file = file or name
                if file != path.name and file not in names:
                    names.append(file)
                part["$ref"] = f"#{pointer}" if file == path.name else f"#/definitions/{file}{pointer}"
            return part

        return dict(json.loads(path.with_name(name).read_text(encoding="utf-8"), object_hook=relink))

    schema = read(path.name)
    for name in names:
        embedded = {key: value for key, value in read(name).items() if key not in ("$id", "$schema")}
        schema.setdefault("definitions", {})[name] = embedded
    return schema


def forms(schemas: Iterable[Any], root: Schema) -> list[Schema]:
    """Every schema that may apply to one value, through references, alternatives and conditions."""
    found: dict[int, Schema] = {}
    pending = list(schemas)
    for schema in pending:
        if not isinstance(schema, Mapping) or id(schema) in found:
            continue
        found[id(schema)] = schema
        if "$ref" in schema:
            pending.append(_resolve(schema["$ref"], root))
        for keyword in ("allOf", "anyOf", "oneOf"):
            pending += schema.get(keyword, ())
        pending += [schema[keyword] for keyword in ("then", "else") if keyword in schema]
    return list(found.values())


def children(parents: Iterable[Schema], key: str | int) -> Iterator[Any]:
    """The schemas that `parents` give to the value at a key of a mapping, or at an index of a list."""
    for parent in parents:
        if isinstance(key, str):
            yield from declared(parent, key) or [parent.get("additionalProperties")]
        elif isinstance(items := parent.get("items"), list):
            yield items[key] if key < len(items) else parent.get("additionalItems")
        else:
            yield items


def declared(schema: Schema, key: str) -> list[Any]:
    """The schemas of a key that `schema` names, or has a pattern for."""
    matching = [child for pattern, child in schema.get("patternProperties", {}).items() if re.search(pattern, key)]
    return [*matching, schema["properties"][key]] if key in schema.get("properties", ()) else matching


def types(schema: Schema) -> list[str]:
    """The types that the keyword `type` names."""
    named = schema.get("type", [])
    return [named] if isinstance(named, str) else list(named)


def choices(schema: Schema) -> list[Any]:
    """The values that `enum` or `const` lists."""
    return [schema["const"]] if "const" in schema else list(schema.get("enum", ()))


def _resolve(reference: str, root: Schema) -> Any:
    target: Any = root
    for part in reference.partition("#")[2].split("/")[1:]:
        key = unquote(part).replace("~1", "/").replace("~0", "~")
        target = target[int(key) if isinstance(target, list) else key]
    return target
