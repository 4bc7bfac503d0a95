"""What jsonschema finds wrong with a value, in plain words and with the nearest valid name."""

import difflib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from jsonschema import Draft7Validator, ValidationError

from .schemas import Schema, children, choices, declared, forms, types

_Keys = tuple[str | int, ...]
_KINDS = {
    "string": "text",
    "number": "a number",
    "integer": "a whole number",
    "boolean": "true or false",
    "array": "a list",
    "object": "a mapping of keys to values",
    "null": "empty",
}
_BOUNDS = {
    "minimum": "be at least {}",
    "maximum": "be at most {}",
    "exclusiveMinimum": "be more than {}",
    "exclusiveMaximum": "be less than {}",
    "multipleOf": "be a multiple of {}",
    "pattern": "match the pattern {}",
}
_COUNTED = {"Items": "item", "Length": "character", "Properties": "key"}


@dataclass(frozen=True)
class Fault:
    """One thing to put right. `str()` says what and at which key."""

    keys: _Keys
    kind: str
    """One of `key` (unknown), `missing`, `value` (of the wrong type, or not among the choices) and `rule`."""
    value: Any = None
    names: tuple[Any, ...] = ()
    """The keys or the values that would do."""
    types: tuple[str, ...] = ()
    rule: str = ""
    """The rule that is broken, or where a misplaced key belongs."""
    written: str | None = None
    """How the file spells `value`."""

    def __str__(self) -> str:
        subject = _spelt(self.keys)
        if self.kind == "key":
            within = f" in {_spelt(self.keys[:-1])}" if len(self.keys) > 1 else ""
            key = str(self.keys[-1])
            return f"unknown key {_shown(key)}{within}.{self.rule or _nearest(key, self.names)}{_listed(self.names)}"
        if self.kind == "missing":
            return f"{subject} lacks the key {_either(map(repr, self.names))}."
        if self.kind == "rule":
            return f"{subject} {self.rule}."
        wanted = _either([*map(_shown, self.names), *(_KINDS[kind] for kind in self.types)])
        if self.value is None:
            return f"{subject} has no value. It must be {wanted}."
        shown = _shown(self.value) if isinstance(self.value, str) or not self.written else self.written[:80]
        hint = _nearest(self.value, self.names) if isinstance(self.value, str) else ""
        return f"{subject} must be {wanted}, not {shown}.{hint}"


def faults(data: Any, schema: Schema) -> list[Fault]:
    """All that is wrong with `data`. References in `schema` must point into itself."""
    found = _explain(Draft7Validator(schema).iter_errors(data), schema)
    return [replace(fault, rule=_home(fault.keys, schema)) if fault.kind == "key" else fault for fault in found]


def _home(keys: _Keys, root: Schema) -> str:
    """Where a key would be right that is indented one level too little or too much."""
    levels = [forms([root], root)]
    for key in keys[:-1]:
        levels.append(forms(children(levels[-1], key), root))

    def names(schemas: Iterable[Schema]) -> list[str]:
        return list(dict.fromkeys(name for schema in schemas for name in schema.get("properties", ())))

    inner = [name for name in names(levels[-1]) if keys[-1] in names(forms(children(levels[-1], name), root))]
    if 0 < len(inner) <= 3:
        return f" It belongs under {_either(map(repr, inner))}."
    outer = max((index for index, key in enumerate(keys[:-1]) if isinstance(key, str)), default=None)
    if outer is not None and keys[-1] in names(levels[outer]):
        return f" It belongs beside {_shown(keys[outer])}, not under it."
    return ""


def _explain(errors: Iterable[ValidationError], root: Schema) -> list[Fault]:
    found = [fault for error in errors for fault in _faults_of(error, root)]
    # A misspelt key is also a missing one, and a value of the wrong type breaks other rules too.
    misspelt = {fault.keys[:-1] for fault in found if fault.kind == "key"}
    explained = misspelt | {fault.keys for fault in found if fault.kind == "value"}
    found = [fault for fault in found if fault.kind in ("key", "value") or fault.keys not in explained]
    # jsonschema reports `type` and `enum` apart, and the choices say more.
    listed = {fault.keys for fault in found if fault.kind == "value" and fault.names}
    return [fault for fault in found if fault.kind != "value" or fault.names or fault.keys not in listed]


def _faults_of(error: ValidationError, root: Schema) -> list[Fault]:
    keys, keyword = tuple(error.absolute_path), str(error.validator)
    value: Any = error.instance
    schema: Any = error.schema
    limit: Any = error.validator_value
    if keyword in ("anyOf", "oneOf") and error.context:
        return _of_alternatives(error, root)
    if keyword == "additionalProperties":
        names = tuple(schema.get("properties", ()))
        return [Fault((*keys, key), "key", names=names) for key in value if not declared(schema, key)]
    if keyword == "required":
        return [Fault(keys, "missing", names=(key,)) for key in limit if key not in value]
    if keyword in ("enum", "const"):
        if list(error.absolute_schema_path)[-2:-1] == ["propertyNames"]:
            return [Fault((*keys, value), "key", names=tuple(choices(schema)))]
        return [Fault(keys, "value", value, names=tuple(choices(schema)))]
    if keyword == "type":
        return [Fault(keys, "value", value, types=tuple(types(schema)))]
    return [Fault(keys, "rule", rule=_rule(keyword, limit, value) or f"is not valid: {error.message[-200:]}")]


def _rule(keyword: str, limit: Any, value: Any) -> str | None:
    if keyword in _BOUNDS:
        return f"must {_BOUNDS[keyword].format(_shown(limit))}, not {_shown(value)}"
    if keyword[3:] in _COUNTED:
        if keyword.startswith("min") and limit == 1:
            return "must not be empty"
        bound = "least" if keyword.startswith("min") else "most"
        has = ", ".join(_shown(key) for key in list(value)[:8]) if isinstance(value, dict) else len(value)
        return f"must have at {bound} {limit} {_COUNTED[keyword[3:]]}{'s' * (limit != 1)}, and has {has}"
    if keyword == "uniqueItems":
        twice = next((item for index, item in enumerate(value) if item in value[:index]), None)
        return f"has {_shown(twice)} twice"
    if keyword == "dependencies":
        for key, needs in limit.items():
            if key in value and isinstance(needs, list) and (absent := [need for need in needs if need not in value]):
                return f"has {key!r}, and so needs {absent[0]!r} too"
    if keyword in ("oneOf", "not") and isinstance(value, dict):
        parts = limit if keyword == "oneOf" else limit.get("anyOf", [limit])
        present = dict.fromkeys(repr(key) for part in parts for key in part.get("required", ()) if key in value)
        if present:
            return f"cannot have {' together with '.join(present)}"
    return f"cannot be {_shown(value)} here" if keyword in ("not", "None") else None


def _of_alternatives(error: ValidationError, root: Schema) -> list[Fault]:
    """The faults of the alternative that was most likely meant, or what those that are equally likely share."""
    keys = tuple(error.absolute_path)
    value: Any = error.instance
    alternatives: Any = error.validator_value
    ranked = []
    for index, alternative in enumerate(alternatives):
        found = _explain((each for each in error.context or () if each.relative_schema_path[0] == index), root)
        # jsonschema gives no place for the refusal of a `false` schema.
        if found:
            ranked.append((_distance(keys, found, forms([alternative], root)), found))
    least = min((distance for distance, _ in ranked), default=())
    tied = [found for distance, found in ranked if distance == least]
    if not tied:
        return [Fault(keys, "rule", rule=f"cannot be {_shown(value)} here")]
    shared = []
    for fault in tied[0] if len(tied) > 1 else ():
        alike = [[other for other in found if (other.keys, other.kind) == (fault.keys, fault.kind)] for found in tied]
        if all(alike):
            shared.append(_joined([others[0] for others in alike]))
    return shared or min(tied, key=len)


def _distance(keys: _Keys, found: Sequence[Fault], schemas: Sequence[Schema]) -> tuple[int, ...]:
    """How far a value is from an alternative: another type, then another tag, then keys that do not belong."""
    if any(fault.kind == "value" and fault.keys == keys for fault in found):
        return (1,)
    below = [fault for fault in found if fault.keys[:-1] == keys and fault.keys != keys]
    fixed = {key for schema in schemas for key, child in schema.get("properties", {}).items() if _is_tag(child)}
    tags = sum(fault.kind == "value" and fault.keys[-1] in fixed for fault in below)
    unknown = sum(fault.kind == "key" for fault in below)
    missing = sum(fault.kind == "missing" and fault.keys == keys for fault in found)
    # Where the tag itself is wrong, every alternative with a tag is as likely as the next.
    return (0, tags) if tags else (0, 0, unknown, 0 if unknown else missing)


def _is_tag(schema: Any) -> bool:
    return isinstance(schema, dict) and len(choices(schema)) == 1


def _joined(alike: Sequence[Fault]) -> Fault:
    names = [name for fault in alike for name in fault.names]
    return replace(
        alike[0],
        names=tuple(name for index, name in enumerate(names) if name not in names[:index]),
        types=tuple(dict.fromkeys(kind for fault in alike for kind in fault.types)),
    )


def _nearest(word: str, names: Iterable[Any]) -> str:
    known = {name.lower(): name for name in names if isinstance(name, str)}
    word = word[:100].lower()

    def likeness(name: str) -> float:
        # Swapped letters, a name that is cut short and a word too many are all nearer than the longest match says.
        matcher = difflib.SequenceMatcher(None, word, name)
        part = (len(word) > 3 and word in name) or f"_{name}_" in f"_{word}_"
        return (matcher.ratio() + matcher.quick_ratio()) / 2 + 0.2 * part

    return f" Did you mean {known[max(known, key=likeness)]!r}?" if known else ""


def _listed(names: Sequence[str]) -> str:
    return f" Valid keys: {', '.join(names)}." if len(names) > 1 else ""


def _spelt(keys: _Keys) -> str:
    parts = [
        f"[{key}]" if isinstance(key, int) else f".{key if str(key).isidentifier() else _shown(key)}" for key in keys
    ]
    return "".join(parts).removeprefix(".") or "the top level"


def _either(words: Iterable[str]) -> str:
    *others, last = words
    return f"{', '.join(others)} or {last}" if others else last


def _shown(value: Any) -> str:
    if isinstance(value, str):
        return repr(value if len(value) <= 80 else value[:77] + "...")
    if isinstance(value, dict | list):
        return "a mapping" if isinstance(value, dict) else "a list"
    if isinstance(value, bool) or value is None:
        return {True: "true", False: "false", None: "empty"}[value]
    return str(value).removesuffix(".0")
