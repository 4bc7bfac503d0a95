"""The dynamic objects of a batch, each with what it holds."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from ..._models.description import Model, Shape
from ..._models.report import shape_bounds
from ...geometry import Pose
from .batch import DYNAMIC, Records
from .skeleton import Piece

_DEFAULT_MASS = 1.0
_SLIPPERY = 0.01
"""A robot's shapes with less friction than this are casters."""
FOOT = Piece((Shape("box", (0.02, 0.02, 0.02), Pose((0.0, 0.0, 0.01))),), 1.0, 0)
"""What a model without shapes stands on. It meets only the ground."""


class Spec(NamedTuple):
    """All that an object's form in an engine depends on."""

    row: int
    generation: int
    model: Model
    solid: bool
    mass: float
    friction: float
    """Negative for the model's own."""
    drive: int
    grip: int = -1
    grasp: tuple[float, ...] = ()
    cargo: tuple[Spec, ...] = ()

    @property
    def is_fixed(self) -> bool:
        """Whether the world holds it, unless it is cargo."""
        return self.model.is_anchored or (not self.drive and any(joint.parent < 0 for joint in self.model.joints))

    def friction_of(self, own: float) -> float:
        """Of a shape to which the model gives the coefficient `own`."""
        return own if self.friction < 0 or (self.drive and own < _SLIPPERY) else self.friction


_bottoms: WeakKeyDictionary[Model, float] = WeakKeyDictionary()


def bottom_of(model: Model) -> float:
    """The height of its lowest point in its own frame."""
    if model not in _bottoms:
        poses = [(shape, link.pose * shape.pose) for link in model.links for shape in link.shapes]
        lows = [float(shape_bounds(shape, pose)[0, 2]) for shape, pose in poses if shape.kind != "plane"]
        _bottoms[model] = min(lows, default=0.0)
    return _bottoms[model]


def specs_of(bodies: Records, models: Mapping[int, Model]) -> tuple[list[Spec], dict[int, int]]:
    """Those of the objects that nobody holds, and where each dynamic row is in the batch."""
    indices = np.flatnonzero(bodies["kind"] == DYNAMIC)
    own = bodies[indices]
    own["friction"] = np.nan_to_num(own["friction"], nan=-1.0)
    names = ("row", "generation", "model", "solid", "mass", "friction", "drive", "holder")
    index_of = dict(zip(own["row"].tolist(), indices.tolist(), strict=True))
    held: dict[int, list[Spec]] = {}
    for row, generation, number, solid, mass, friction, drive, holder in own[list(names)].tolist():
        model = models[number]
        spec = Spec(row, generation, model, solid, mass if mass > 0 else model.mass or _DEFAULT_MASS, friction, drive)
        if holder in index_of:
            record = bodies[index_of[row]]
            spec = spec._replace(grip=int(record["grip"]), grasp=tuple(record["grasp"].tolist()))
        held.setdefault(holder if holder in index_of else -1, []).append(spec)

    def loaded(spec: Spec) -> Spec:
        return spec._replace(cargo=tuple(map(loaded, held[spec.row]))) if spec.row in held else spec

    return [loaded(spec) for spec in held.get(-1, [])], index_of
