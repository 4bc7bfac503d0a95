"""Models: SDF, URDF and meshes, read into one immutable description."""

from .builtin import builtin_names, builtin_world_path
from .hull import hull_vertices
from .loading import load_model, load_world, resolve_environment, resolve_urdf
from .meshes import load_mesh

__all__ = [
    "builtin_names",
    "builtin_world_path",
    "hull_vertices",
    "load_mesh",
    "load_model",
    "load_world",
    "resolve_environment",
    "resolve_urdf",
]
