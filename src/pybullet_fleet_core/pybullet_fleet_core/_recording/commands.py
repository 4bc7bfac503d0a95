"""Commands as entries of a recording: describing one that is about to run, and running an entry again."""

import inspect
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

from .._facade.engine import Command
from .._facade.journal import COMMANDS
from .._facade.simulation import Simulation
from .._models.description import Model
from . import loose, values

_TARGET = "target"
"""What an entry calls ``self``."""


class Call(NamedTuple):
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    """These two are to be passed on in place of the given ones, whose iterators are used up."""
    arguments: dict[str, Any]
    repeatable: bool


@cache
def _parameters(command: Command) -> list[str]:
    return [_TARGET if name == "self" else name for name in inspect.signature(command.function).parameters]


def describe(command: Command, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Call:
    """It comes before the call, which may remove what its arguments stand for."""
    names, given = [*_parameters(command)[: len(args)], *kwargs], [*args, *kwargs.values()]
    arguments, repeatable = {}, command.repeatable
    for index, (name, value) in enumerate(zip(names, given, strict=False)):
        if isinstance(value, Iterator):
            value = list(value)
            given[index] = iter(value)
        try:
            arguments[name] = values.encode(value)
        except values.UnrecordableError:
            arguments[name], repeatable = {values.TAG: "unrecorded", "type": type(value).__name__}, False
    return Call(tuple(given[: len(args)]), dict(zip(kwargs, given[len(args) :], strict=True)), arguments, repeatable)


def repeat(sim: Simulation, entry: dict[str, Any], model_of: Callable[[str], Model]) -> None:
    """Give a recorded command again. It reads no file: its models come from `model_of`, by their digest."""
    if entry["command"] in loose.COMMANDS:
        loose.COMMANDS[entry["command"]](sim._engine.state, **entry["arguments"])
        return
    engine, command = sim._engine, COMMANDS[entry["command"]]
    if not command.repeatable:
        raise ValueError(f"{command.name} cannot be given again")
    kwargs = {name: values.decode(sim, value) for name, value in entry["arguments"].items()}
    args = (kwargs.pop(_TARGET),) if _parameters(command)[0] == _TARGET else ()
    models, usual = [model_of(digest) for digest in entry.get("models", ())], engine.find_model
    engine.find_model = lambda load: models.pop(0)
    try:
        engine.obey(command, args, kwargs)
    finally:
        engine.find_model = usual
