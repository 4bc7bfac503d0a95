"""Advances a simulation's islands, each padded to a size that many share."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from time import perf_counter

import jax
import mujoco
import numpy as np

from ..._models.description import Link, Model, Shape
from ..._state.timers import Timers
from ...errors import FleetError
from ...geometry import Floats, quat_multiply, quat_rotate_vector
from ..dynamics.batch import CONTACT, DYNAMIC, Batch, Records
from ..dynamics.contacts import PairContacts, Points
from ..dynamics.setup import Setup
from ..dynamics.specs import Spec, bottom_of, specs_of
from .inputs import Bodies, Cast
from .layout import layout_of, members_of
from .program import program_for
from .props import Prop, ground_of, props_of, spare
from .shapes import BOX, check_shapes, geoms_of
from .touching import Touches

_LOOSE, _STANDING = 2, 4
"""For how many dynamic boxes, and how many other boxes, every island has room."""
_SPARE = Spec(-1, 0, Model("", (Link("box", shapes=(Shape("box", (1.0, 1.0, 1.0)),)),)), False, 1.0, -1.0, 0)
_ABSURD = 1e9


def solve(
    setup: Setup, islands: dict[int, Batch], models: Mapping[int, Model], timers: Timers
) -> list[tuple[Batch, Records]]:
    """For each island: how it ends the step, and its contacts."""
    # For this thread and this block only.
    with jax.enable_x64(True):
        return [(batch, _advance(setup, batch, models, timers)) for batch in islands.values()]


def places_for(trees: int) -> int:
    """How many points of contact the solver has room for at first."""
    return 8 + 4 * trees


def _advance(setup: Setup, batch: Batch, models: Mapping[int, Model], timers: Timers) -> Records:
    began, dynamic = perf_counter(), batch.bodies["kind"] == DYNAMIC
    trees, _ = specs_of(batch.bodies, models)
    for spec in members_of(trees):
        check_shapes(spec.model, spec.model.name, static=False, dynamic=True)
    trees, props = _padded(setup, trees, props_of(setup, batch, models, batch.bodies["bounds"][dynamic]))
    places, solving = places_for(len(trees)), 0.0
    while True:
        cast = Cast(layout_of(trees, [prop.form for prop in props], places), trees, props, batch)
        given, before = (cast.inputs(setup), cast.bodies()), perf_counter()
        end, touches = jax.device_get(program_for(cast.layout, setup).run(*given))
        solving += perf_counter() - before
        _check(cast, end)
        if (wanted := touches.wanted.max()) <= places:
            break
        while places < wanted:
            places *= 2
    solved, start = perf_counter(), batch.bodies["pose"][dynamic, :3]
    _write_back(cast, end, batch)
    read = perf_counter()
    bodies = batch.bodies[dynamic]
    bottoms = np.array([bottom_of(models[model]) for model in bodies["model"].tolist()])
    contacts = _contacts(cast, touches, PairContacts(bodies, start, bottoms))
    times = {"write": solved - began - solving, "solve": solving, "read": read - solved}
    for stage, seconds in (times | {"contacts": perf_counter() - read}).items():
        timers.add(f"physics/{stage}", seconds)
    return contacts


def _build_of(spec: Spec) -> tuple[object, ...]:
    forms = [(geom.segment, geom.form) for geom in geoms_of(spec.model)] or [(0, BOX)]
    return len(spec.model.movable_joints), spec.is_fixed, forms, [_build_of(each) for each in spec.cargo]


def _room(count: int, least: int) -> int:
    return max(least, 1 << (count - 1).bit_length() if count else 0)


def _padded(setup: Setup, trees: list[Spec], props: list[Prop]) -> tuple[list[Spec], list[Prop]]:
    """In an order and in numbers that depend on little. Both depend on the island alone, as its result must."""
    rounded = any(geom.form.corners for spec in members_of(trees) for geom in geoms_of(spec.model))
    moves = not trees[0].is_fixed or trees[0].model.movable_joints
    # Each hull has its own code for meeting boxes, which is too dear to compile before one is near.
    if not (rounded and moves and len(trees) == 1 and all(prop.form.kind == "plane" for prop in props)):
        loose = sum(_build_of(spec) == _build_of(_SPARE) for spec in trees)
        trees = trees + [_SPARE] * (_room(loose, _LOOSE) - loose)
        for form, count in ({BOX: 0} | Counter(prop.form for prop in props)).items():
            props = props + [spare(setup, form)] * (_room(count, _STANDING if form == BOX else 0) - count)
    return sorted(trees, key=_build_of), [ground_of(setup), *sorted(props, key=lambda prop: prop.form)]


def _check(cast: Cast, end: Bodies) -> None:
    if not all((np.abs(each) < _ABSURD).all() for each in end):
        names = ", ".join(f"a {spec.model.name!r} of {spec.mass:g} kg" for spec in cast.members if spec.row >= 0)
        raise FleetError(
            f"The dynamics of {names} blew up: a position or velocity is out of all bounds. Check the masses and "
            "inertias and the gravity, or use a smaller step_size."
        )


def _write_back(cast: Cast, end: Bodies, batch: Batch) -> None:
    poses, velocities = cast.records["pose"].copy(), cast.records["velocity"].copy()
    poses[cast.heads], velocities[cast.heads] = end.pose, end.velocity
    joints = [joint for spec in cast.members for joint in spec.model.movable_joints]
    # A limit acts only in the substep after it was passed.
    angles = np.clip(end.joint_positions, [each.lower for each in joints], [each.upper for each in joints])
    batch.joints["position"][cast.joints], batch.joints["speed"][cast.joints] = angles, end.joint_speeds
    if len(cast.members) > len(cast.trees):
        _place_cargo(cast, end._replace(joint_positions=angles), poses, velocities)
    real = cast.indices >= 0
    batch.bodies["pose"][cast.indices[real]], batch.bodies["velocity"][cast.indices[real]] = (
        poses[real],
        velocities[real],
    )


def _place_cargo(cast: Cast, end: Bodies, poses: Floats, velocities: Floats) -> None:
    """MuJoCo poses each tree at the origin and at rest, which gives the cargo's motion in its holder's frame."""
    layout, model = cast.layout, cast.layout.model
    data, twist = mujoco.MjData(model), np.zeros(6)
    data.qpos[model.jnt_qposadr[layout.joints]] = end.joint_positions
    data.qvel[model.jnt_dofadr[layout.joints]] = end.joint_speeds
    for stage in (mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_comVel):
        stage(model, data)
    for member, body in enumerate(layout.bodies.tolist()):
        if member not in cast.heads:
            tree = layout.roots.tolist().index(model.body_rootid[body])
            mujoco.mj_objectVelocity(model, data, mujoco.mjtObj.mjOBJ_XBODY, body, twist, 0)
            base, (speed, spin) = end.pose[tree], end.velocity[tree].reshape(2, 3)
            lever, own_spin, own_speed = quat_rotate_vector(base[3:], [data.xpos[body], twist[:3], twist[3:]])
            poses[member] = *(base[:3] + lever), *quat_multiply(base[3:], np.roll(data.xquat[body], -1))
            velocities[member] = *(speed + np.cross(spin, lever) + own_speed), *(spin + own_spin)


def _contacts(cast: Cast, touches: Touches, pairs: PairContacts) -> Records:
    if not (used := touches.distance < 0).any():
        return np.zeros(0, CONTACT)
    rows, times = cast.rows[touches.geoms[used][:, ::-1]], np.nonzero(used)[0] / len(used)
    position, normal, distance, force = (each[used] for each in touches[1:5])
    contacts = pairs.reduce(Points(rows, position, normal, distance, force, times))
    contacts["force"] /= len(used)
    return contacts
