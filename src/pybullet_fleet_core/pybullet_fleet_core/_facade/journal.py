"""The mark on each public call that changes a simulation, through which a recording hears of it."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from itertools import chain
from typing import Any, ParamSpec, TypeVar, cast

from .engine import Command, Engine

P = ParamSpec("P")
T = TypeVar("T")


COMMANDS: dict[str, Command] = {}
"""Recordings hold these names and those of the functions' parameters, so neither may change."""


def command(
    name: str = "", *, repeatable: bool = True, unless: Callable[[Any], bool] | None = None
) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Make a function a command. Its events are delivered when it has returned, or with those of its step.

    Its simulation is that of its first argument that has one. It must take a model only through `Engine.find_model`,
    and read no other file if it is `repeatable`.

    Args:
        name: By default the function's own, with its class.
        unless: Tells from the first argument that the call has nothing to do.
    """

    def mark(function: Callable[P, T]) -> Callable[P, T]:
        entry = COMMANDS[name or function.__qualname__] = Command(name or function.__qualname__, function, repeatable)

        @wraps(function)
        def run(*args: P.args, **kwargs: P.kwargs) -> T:
            for each in chain(args, kwargs.values()):
                if isinstance(engine := getattr(each, "_engine", None), Engine):
                    if engine.inside or (unless is not None and unless(each)):
                        break
                    return cast("T", engine.obey(entry, args, kwargs))
            return function(*args, **kwargs)

        return run

    return mark
