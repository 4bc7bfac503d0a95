"""Some objects as a model of MuJoCo: its structure, for which a program is compiled, and its numbers."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from functools import lru_cache

import mujoco
import numpy as np

from ..._state.table import Ints
from ...errors import UnsupportedError
from ..dynamics.specs import Spec
from .mjcf import Mjcf
from .shapes import Form

_STRUCTURE = (
    *("body_parentid", "body_mocapid", "jnt_type", "jnt_bodyid", "jnt_limited", "eq_obj1id", "eq_obj2id"),
    *("geom_type", "geom_bodyid", "geom_dataid", "pair_geom1", "pair_geom2", "mesh_vert", "mesh_vertadr"),
    "numeric_data",
)
_NUMBERS = (
    *("body_pos", "body_quat", "body_ipos", "body_iquat", "body_mass", "body_subtreemass", "body_inertia"),
    *("body_invweight0", "jnt_axis", "jnt_range", "dof_damping", "dof_frictionloss", "dof_invweight0", "eq_data"),
    *("geom_pos", "geom_quat", "geom_size", "qpos0"),
)
"""All else that `Mjcf` writes differently from one model to the next, and that a step reads."""


class Layout:
    """Joints are in the order of the members, and each member's in that of its model.

    Attributes:
        roots: The first body of each tree.
        bodies: That of each member.
        geoms: MuJoCo's number for each collider, and then for each prop.
        structure: Equal for two layouts if one program steps both.
    """

    def __init__(self, trees: Sequence[Spec], props: Sequence[Form], contacts: int) -> None:
        mjcf = Mjcf(trees, props)
        try:
            self.model = model = mujoco.MjModel.from_xml_string(mjcf.text(contacts))
        except ValueError as error:
            names = ", ".join(repr(spec.model.name) for spec in mjcf.members if spec.model.name)
            raise UnsupportedError(f"MuJoCo cannot take {names} with what is near: {error}") from error
        self.colliders, self.contacts = mjcf.colliders, contacts
        self.bodies = _ints([model.body(f"{member}.0").id for member in range(len(mjcf.members))])
        self.roots = self.bodies[model.body_parentid[self.bodies] == 0]
        self.geoms = _ints([model.geom(str(number)).id for number in range(model.ngeom)])
        self.joints = _ints(
            [
                model.joint(f"{member}.{column + 1}").id
                for member, spec in enumerate(mjcf.members)
                for column in range(len(spec.model.movable_joints))
            ]
        )
        self.numbers = {name: getattr(model, name) for name in _NUMBERS}
        arrays = (*(getattr(model, name) for name in _STRUCTURE), self.roots, self.joints, self.geoms)
        self.structure = hashlib.sha256(repr([each.tolist() for each in arrays]).encode()).digest()


def _ints(values: list[int]) -> Ints:
    return np.array(values, dtype=np.int64)


def members_of(trees: Sequence[Spec]) -> list[Spec]:
    """In the order of a layout."""
    return [member for spec in trees for member in (spec, *members_of(spec.cargo))]


def _anonymous(spec: Spec) -> Spec:
    return spec._replace(row=0, generation=0, friction=-1.0, cargo=tuple(map(_anonymous, spec.cargo)))


_layout = lru_cache(maxsize=256)(Layout)


def layout_of(trees: Sequence[Spec], props: Sequence[Form], contacts: int) -> Layout:
    return _layout(tuple(map(_anonymous, trees)), tuple(props), contacts)
