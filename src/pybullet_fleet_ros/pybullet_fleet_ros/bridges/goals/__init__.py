"""The goals that a robot takes in the forms of RViz, Nav2 and ros2_control."""

from .bridge import GoalsBridge

__all__ = ["GoalsBridge"]
