"""One fleet step of one layout, as a pure function of arrays."""

from __future__ import annotations

import threading
from functools import cache
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from mujoco import mjx

from ..dynamics.gains import PERIOD
from ..dynamics.setup import Setup
from . import motors, touching
from .inputs import Array, Bodies, Inputs
from .layout import Layout
from .touching import Touches

_LINE_SEARCH = 12
"""Its most rounds. Worlds that are stepped together pay for all of them."""
_KEPT = 64
# JAX remembers what it has converted an array to, so one that serves both precisions must need no converting.
_TO_MUJOCO, _FROM_MUJOCO = np.array([[0, 1, 2, 6, 3, 4, 5], [0, 1, 2, 4, 5, 6, 3]], dtype=np.int32)


@cache
def _options() -> dict[str, bool]:
    """On a CPU, XLA's older code generator takes half the time for a step, and to compile it. Not every XLA has it."""
    options = {"xla_cpu_use_fusion_emitters": False}
    try:
        jax.jit(lambda: 0).lower().compile(options)
    except jax.errors.JaxRuntimeError:
        return {}
    return options


def _rotated(pose: Array, vectors: Array, sense: float = 1.0) -> Array:
    twice = 2 * jnp.cross(pose[:, 3:6], vectors)
    return vectors + sense * pose[:, 6:] * twice + jnp.cross(pose[:, 3:6], twice)


class Program:
    """It serves all layouts of one structure, at the precision that JAX had when it was made.

    Attributes:
        advance: `_advance`, for use within a function that the user compiles.
        run: The same by itself, compiled on its first call.
    """

    def __init__(self, layout: Layout, substeps: int, stride: int, iterations: int) -> None:
        source, self._substeps, self._stride = layout.model, substeps, stride
        model = mjx.put_model(source, impl="jax")
        flags = model.opt.disableflags | mjx.DisableBit.EULERDAMP
        self._model = model.replace(
            opt=model.opt.replace(iterations=iterations, ls_iterations=_LINE_SEARCH, disableflags=flags)
        )
        self._data = mjx.make_data(source, impl="jax")
        self._roots, self._free = layout.roots, np.flatnonzero(source.body_dofnum[layout.roots])
        free_joints = source.body_jntadr[self._roots[self._free]]
        self._places = source.jnt_qposadr[free_joints, None] + np.arange(7)
        self._rates = source.jnt_dofadr[free_joints, None] + np.arange(6)
        self._angles, self._dofs = source.jnt_qposadr[layout.joints], source.jnt_dofadr[layout.joints]
        self._motor_rows = source.neq + self._dofs.argsort().argsort()
        self._joint_owners = self._roots[:, None] == source.body_rootid[source.jnt_bodyid[layout.joints]]
        self._geom_owners = self._roots[:, None] == source.body_rootid[source.geom_bodyid]
        self.advance = jax.jit(self._advance)
        self.run = jax.jit(self._advance, compiler_options=_options())

    def _advance(self, inputs: Inputs, start: Bodies) -> tuple[Bodies, Touches]:
        """How the bodies end the step, and the contacts of each substep."""
        poses, substep = start.pose[:, _TO_MUJOCO], inputs.timestep / self._substeps
        model = self._model.replace(**inputs.numbers)
        model = model.tree_replace(
            {
                "body_pos": model.body_pos.at[self._roots].set(poses[:, :3]),
                "body_quat": model.body_quat.at[self._roots].set(poses[:, 3:]),
                # This makes damping implicit within the solver. MuJoCo's own way redoes the accelerations from the
                # forces afterwards, and so turns what a stiff row has left unconverged into a kick.
                "dof_armature": model.dof_damping * substep,
                "opt.timestep": substep,
                "opt.gravity": inputs.gravity,
            }
        )
        slides = (self._geom_owners & (inputs.drives.glides & ~motors.is_idle(inputs.drives))[:, None]).any(axis=0)
        inputs = inputs._replace(friction=inputs.friction * ~slides)
        velocity = start.velocity.at[:, 3:].set(_rotated(start.pose, start.velocity[:, 3:], -1.0))
        qpos = self._data.qpos.at[self._places].set(poses[self._free]).at[self._angles].set(start.joint_positions)
        qvel = self._data.qvel.at[self._rates].set(velocity[self._free]).at[self._dofs].set(start.joint_speeds)

        def substep_once(carry: tuple[Array, ...], given: tuple[Array, Array]) -> tuple[tuple[Array, ...], Touches]:
            (qpos, qvel, qacc, aims), (index, props) = carry, given
            bodies, now = self._read(start, qpos, qvel), index * substep
            span = jnp.minimum(self._stride, self._substeps - index) * substep
            fresh = motors.joint_speeds(inputs, bodies, self._joint_owners, now, span, self._stride * substep)
            aims = jnp.where(index % self._stride, aims, fresh)
            data = self._data.replace(qpos=qpos, qvel=qvel, qacc_warmstart=qacc)
            data = self._push(model, self._place(model, data, props), inputs, bodies, now)
            data, touches = self._solve(model, data, inputs, props, aims)
            return (data.qpos, data.qvel, data.qacc, aims), touches

        # The solver starts cold, so that a step depends on nothing but the state.
        first = qpos, qvel, jnp.zeros_like(qvel), jnp.zeros_like(start.joint_speeds)
        # A GPU would otherwise multiply matrices with three digits.
        with jax.default_matmul_precision("highest"):
            (qpos, qvel, *_), touches = jax.lax.scan(substep_once, first, (jnp.arange(self._substeps), inputs.props))
        return self._read(start, qpos, qvel), touches

    def _read(self, start: Bodies, qpos: Array, qvel: Array) -> Bodies:
        pose = start.pose.at[self._free].set(qpos[self._places[:, _FROM_MUJOCO]])
        velocity = jnp.zeros_like(start.velocity).at[self._free].set(qvel[self._rates])
        return Bodies(
            pose, velocity.at[:, 3:].set(_rotated(pose, velocity[:, 3:])), qpos[self._angles], qvel[self._dofs]
        )

    @staticmethod
    def _place(model: Any, data: Any, props: Array) -> Any:
        data = data.replace(mocap_pos=props[:, :3], mocap_quat=props[:, _TO_MUJOCO[3:]])
        for stage in (mjx.kinematics, mjx.com_pos, mjx.crb, mjx.factor_m, mjx.fwd_velocity):
            data = stage(model, data)
        return data

    def _push(self, model: Any, data: Any, inputs: Inputs, bodies: Bodies, now: Array) -> Any:
        """Apply the forces on the robots that glide."""
        mass, centre, turning = model.body_subtreemass[self._roots], data.subtree_com[self._roots], self._rates[:, 5]
        aside = _rotated(bodies.pose, centre - bodies.pose[:, :3], -1.0)[:, :2]
        inertia = mjx.full_m(model, data)[turning, turning] - (mass * (aside**2).sum(axis=1))[self._free]
        whole = mass, centre, jnp.ones_like(mass).at[self._free].set(inertia)
        east, north, torque = motors.glide(inputs, bodies, whole, now, model.opt.timestep).T
        # A push anywhere but under the centre of the whole would turn it.
        x, y, _ = (centre - data.xipos[self._roots]).T
        wrench = jnp.stack([east, north, *jnp.zeros((3, len(mass))), torque + x * north - y * east], axis=1)
        return data.replace(xfrc_applied=data.xfrc_applied.at[self._roots].set(wrench))

    def _solve(self, model: Any, data: Any, inputs: Inputs, props: Array, aims: Array) -> tuple[Any, Touches]:
        wanted = jnp.zeros((), int)
        if places := data._impl.ncon:
            data, wanted = touching.collide(model, data, inputs.friction, inputs.mask, props[0, 2])
        data = mjx.fwd_acceleration(model, mjx.make_constraint(model, data))
        # A joint's friction, which is its motor's effort, pulls it toward the motor's speed and not toward rest.
        aref = data._impl.efc_aref.at[self._motor_rows].set((aims - data.qvel[self._dofs]) / model.opt.timestep)
        if places:
            aref = aref.at[-3 * places :].set(touching.accelerations(model, data, props))
        data = mjx.solve(model, data.tree_replace({"_impl.efc_aref": aref}))
        return mjx.euler(model, data), touching.touches_of(data, wanted)


_lock = threading.Lock()
_programs: dict[tuple[object, ...], Program] = {}
"""The one that was used last comes last."""


def program_for(layout: Layout, setup: Setup) -> Program:
    """They are shared by all simulations of the process."""
    settings = setup.substeps, max(int(PERIOD / setup.substep + 1e-9), 1), setup.profile.solver_iterations
    key = layout.structure, *settings, jnp.result_type(float)
    with _lock:
        program = _programs[key] = _programs.pop(key) if key in _programs else Program(layout, *settings)
        if len(_programs) > _KEPT:
            del _programs[next(iter(_programs))]
    return program
