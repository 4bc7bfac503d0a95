"""Behaviour trees on py_trees, ticked only when that can make a difference."""
