"""The C++ backend. The kernel works on the state's own arrays, with the GIL released."""

from weakref import WeakKeyDictionary

import numpy as np

from .._kernel import Kernel, Linkage, move_joints
from .._models.description import Model
from .._state.state import State
from .._state.table import Ints
from ..geometry import Floats
from .constants import joint_speed
from .interface import SimBackend
from .parts import Parts, compile_model, pose_model

_JOINT_KINDS = {"fixed": 0, "revolute": 1, "continuous": 1, "prismatic": 2}
_linkages: WeakKeyDictionary[Model, Linkage] = WeakKeyDictionary()


def _linkage(model: Model) -> Linkage:
    if model not in _linkages:
        columns = {joint.name: column for column, joint in enumerate(model.movable_joints)}
        links, frames = np.zeros((len(model.joints), 4), dtype=np.int64), np.zeros((len(model.joints), 9))
        for index, joint in enumerate(model.joints):
            leader, multiplier, offset = joint.mimic or ("", 0.0, 0.0)
            links[index] = _JOINT_KINDS[joint.kind], joint.parent, joint.child, columns.get(leader, -1)
            frames[index] = *joint.origin, *joint.axis, joint_speed(joint.velocity), multiplier, offset
        rest = pose_model(model, False, np.zeros((1, len(columns))))
        _linkages[model] = Linkage(len(model.links), links, frames, vars(rest), compile_model(model, False)[1])
    return _linkages[model]


class _Linkages(dict[int, Linkage]):
    """By the key of their model, made on first use."""

    def __init__(self, state: State) -> None:
        self._models = state.models
        self.roster_version = state.roster_version

    def __missing__(self, key: int) -> Linkage:
        return self.setdefault(key, _linkage(self._models[key]))


class NativeBackend(SimBackend):
    name = "native"

    def __init__(self, state: State, threads: int) -> None:
        super().__init__(state, threads)
        settings = state.settings
        stop = settings.collision_response == "stop"
        self._kernel = Kernel(settings.timestep, settings.collision_margin, stop, threads)
        self._linkages = _Linkages(state)
        self._ends = np.zeros((0, 16))
        """Where the proposed joint positions put the scene's parts."""

    @staticmethod
    def pose_kits(model: Model, joint_positions: Floats) -> tuple[Parts, Floats]:
        parts, count = compile_model(model, False)[0], len(joint_positions)
        frames, bounds = np.zeros((count * len(parts.shape), 16)), np.zeros((count, 9))
        _linkage(model).pose(np.ascontiguousarray(joint_positions), frames, bounds)
        return Parts(np.tile(parts.shape, (count, 1)), frames, parts.vertices), bounds

    def propose_joints(self) -> None:
        # The key of a model that has left can pass to another.
        if self._linkages.roster_version != self.state.roster_version:
            self._linkages = _Linkages(self.state)
        if len(self._ends) != len(self.scene.parts.frame):
            self._ends = np.zeros_like(self.scene.parts.frame)
        self._move_joints(commit=False)

    def commit_joints(self) -> None:
        self.scene.bending.difference_update(self._move_joints(commit=True))

    def _move_joints(self, *, commit: bool) -> list[int]:
        state, scene = self.state, self.scene
        tables = vars(state.table), vars(state.joints), vars(scene), vars(scene.parts)
        timestep = state.settings.timestep
        return move_joints(scene.bending, self._linkages, *tables, self.signals, self._ends, timestep, commit)

    def step_physics(self) -> int:
        state, scene = self.state, self.scene
        # Passed anew each step, because any of these arrays is replaced when it grows.
        tables = vars(state.table), vars(state.waypoints), vars(scene), vars(scene.parts), vars(scene.statics)
        return self._kernel.move(*tables, self.signals, state.tick)

    def detect_collisions(self) -> Ints:
        return self._kernel.collide()
