"""Watching a simulation in Rerun, and pictures of it from above."""

from ._viewing.rendering import render
from ._viewing.viewer import Viewer

__all__ = ["Viewer", "render"]
