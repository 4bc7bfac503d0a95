"""The topics through which Open-RMF talks to a simulator. Only `RmfBridge` works without its message packages."""

from .bridge import RmfBridge

__all__ = ["RmfBridge"]
