"""Model descriptions as bytes, named by the hash of those bytes."""

import dataclasses
from typing import Any
from weakref import WeakKeyDictionary, WeakValueDictionary

import numpy as np

from .._models.description import Drive, Joint, Link, Mesh, Model, Shape
from .._models.equipment import ReadOnlySettings, SlotcarSettings
from .._models.lidar import Lidar
from ..geometry import Pose
from .packing import pack, unpack
from .parts import Part

_RECORDS = {
    record.__name__: record
    for record in (Drive, Joint, Lidar, Link, Mesh, Model, Pose, ReadOnlySettings, Shape, SlotcarSettings)
}
# Left out while they have their defaults, so that a model from a snapshot that lacks them keeps its hash.
_OPTIONAL: dict[type, tuple[str, ...]] = {
    Shape: ("friction",),
    Link: ("centre", "inertia", "lidars"),
    Joint: ("effort", "damping", "friction"),
}
_encoded: WeakKeyDictionary[Model, Part] = WeakKeyDictionary()
# A restore mostly meets the models that are loaded already, and keeps what was computed from them.
_loaded: WeakValueDictionary[str, Model] = WeakValueDictionary()


def flatten(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        optional = _OPTIONAL.get(type(value), ())
        fields = {
            field.name: flatten(getattr(value, field.name))
            for field in dataclasses.fields(value)
            if field.compare and (field.name not in optional or getattr(value, field.name) != field.default)
        }
        return {"record": type(value).__name__, **fields}
    if isinstance(value, tuple):
        return [flatten(item) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def rebuild(value: Any) -> Any:
    if isinstance(value, dict):
        return _RECORDS[value["record"]](**{key: rebuild(item) for key, item in value.items() if key != "record"})
    return tuple(map(rebuild, value)) if isinstance(value, list) else value


def encode_model(model: Model) -> Part:
    if model not in _encoded:
        _encoded[model] = Part.of(pack(flatten(model)))
    # An equal model that was there before may have gone since.
    _loaded.setdefault((part := _encoded[model]).digest, model)
    return part


def digest_of(model: Model) -> str:
    """The content hash: equal for equal descriptions, wherever their files were."""
    return encode_model(model).digest


def decode_model(part: Part) -> Model:
    model: Model = _loaded.get(part.digest) or rebuild(unpack(part.data))
    return model
