"""``spawn_entity``"""

import itertools
import os
import warnings
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote
from xml.sax.saxutils import escape

from simulation_interfaces.msg import Result
from simulation_interfaces.srv import SpawnEntity

from pybullet_fleet_core import ModelInfo
from pybullet_fleet_core.errors import ModelError
from pybullet_fleet_core.ros_format import robot_names

from ...context import Context
from .answers import RefusedError, require_live, serve
from .poses import frame_pose, world_pose

_CODES = SpawnEntity.Response
_PROBLEMS = {
    "invalid": _CODES.RESOURCE_PARSE_ERROR,
    "missing": _CODES.MISSING_ASSETS,
    "format": _CODES.UNSUPPORTED_FORMAT,
    "mesh_format": _CODES.UNSUPPORTED_ASSETS,
}
_FOREIGN = (".usd", ".usda", ".usdc", ".usdz", ".mjcf", ".spawnable", ".prefab", ".xacro")


class Spawning:
    def __init__(self, context: Context) -> None:
        self._context = context
        serve(context, SpawnEntity, "spawn_entity", self._spawn, changes=True)

    def _spawn(self, request: Any, response: Any) -> None:
        context, sim, start = self._context, self._context.sim, request.initial_pose
        require_live(context)
        source, token = _source(request), self._token(request.entity_namespace)
        pose = world_pose(frame_pose(context, start.header.frame_id), start.pose, _CODES.INVALID_POSE)
        model = self._read(source, request.uri)
        name = response.entity_name = self._name(request.name or model.name, request.allow_renaming)
        options: dict[str, Any] = {"names": [name], "resource_paths": context.parameters.resource_paths}
        if token or model.kind == "robot":
            with context.roster.naming(name, token):
                sim.spawn(source, [pose], trusted=False, **options)
        else:
            mode = "static" if model.kind == "static" else "3d"
            sim.add_objects(source, [pose], collision_mode=mode, trusted=False, **options)

    def _read(self, source: str, uri: str) -> ModelInfo:
        try:
            # Spawning gives the same warnings again.
            with warnings.catch_warnings(action="ignore"):
                return self._context.sim.model_info(source, self._context.parameters.resource_paths, trusted=False)
        except ModelError as error:
            raise _refusal(error, source, uri) from None

    def _name(self, wanted: str, may_differ: bool) -> str:
        sim = self._context.sim
        if not wanted.strip() or not wanted.isprintable():
            raise RefusedError(_CODES.NAME_INVALID, f"A name must be printable text and not blank, got {wanted!r}.")
        if wanted not in sim:
            return wanted
        if not may_differ:
            raise RefusedError(_CODES.NAME_NOT_UNIQUE, f"The name {wanted!r} is taken, and allow_renaming is false.")
        return next(name for number in itertools.count(1) if (name := f"{wanted}_{number}") not in sim)

    def _token(self, namespace: str) -> str:
        """The ROS name that a namespace asks for, or "" for none."""
        above = self._context.node.get_namespace().rstrip("/") + "/"
        token = namespace.removeprefix(above)
        if token and robot_names([token], {})[token] != token:
            message = f"The namespace must be one valid and unreserved ROS name below {above}, got {namespace!r}."
            raise RefusedError(_CODES.NAMESPACE_INVALID, message)
        if token in self._context.roster.fleet.ros_names.values():
            raise RefusedError(_CODES.NAMESPACE_INVALID, f"The namespace {namespace!r} is another robot's.")
        return token


def _source(request: Any) -> str:
    """The model as the core takes it from a request: a name, a URI of a package or model, or text."""
    uri, text = str(request.uri), str(request.resource_string)
    if not uri and not text.strip():
        raise RefusedError(_CODES.NO_RESOURCE, "One of uri and resource_string is needed.")
    if PurePosixPath(uri).suffix.lower() in _FOREIGN or not (uri or text.lstrip("\ufeff \t\r\n").startswith("<")):
        raise RefusedError(_CODES.UNSUPPORTED_FORMAT, "The model must be SDF or URDF, with any xacro expanded.")
    if not uri.startswith(("/", "file://")):
        return uri or text
    path = Path(os.path.normpath(unquote(uri.removeprefix("file://"))))
    for prefix in filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)):
        if path.is_relative_to(share := Path(prefix, "share")):
            return f"package://{path.relative_to(share)}"
    # The core lets a model's text name just those files that a request may read.
    return f'<sdf version="1.9"><world name="request"><include><uri>{escape(uri)}</uri></include></world></sdf>'


def _refusal(error: ModelError, source: str, uri: str) -> RefusedError:
    if uri and error.problem == "missing" and error.uri in (source, uri.strip()):
        reason = f"{uri!r} is no model in the node's resource_paths or in an installed package."
        return RefusedError(Result.RESULT_NOT_FOUND, reason)
    return RefusedError(_PROBLEMS[error.problem], error)
