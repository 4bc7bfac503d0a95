"""The lidars of objects: those of their models, and those that were added to them."""

from typing import Any

import numpy as np

from .._models.lidar import Lidar
from .model_store import flatten, rebuild
from .state import State


def lidars_of(state: State, row: int) -> tuple[Lidar, ...]:
    return state.model_of(row).lidars + state.lidars.get(row, ())


def saved_lidars(state: State) -> dict[str, Any]:
    """Their part of a snapshot's document. It is empty without any, which leaves such a state's hash as in format 4."""
    if not state.lidars:
        return {}
    rows, kinds = sorted(state.lidars), dict[tuple[Lidar, ...], int]()
    which = [kinds.setdefault(state.lidars[row], len(kinds)) for row in rows]
    return {"lidars": [flatten(tuple(kinds)), np.array(rows, dtype="<i8"), np.array(which, dtype="<i8")]}


def restore_lidars(state: State, document: dict[str, Any]) -> None:
    """Undo `saved_lidars`, once the objects are there."""
    if "lidars" not in document:
        return
    saved, rows, which = document["lidars"]
    kinds = rebuild(saved)
    state.lidars = {row: kinds[kind] for row, kind in zip(rows.tolist(), which.tolist(), strict=True)}
    for row in state.lidars:
        if not 0 <= row < state.count or state.table.model[row] < 0:
            raise ValueError("a lidar is on no object")
        lidars, links = lidars_of(state, row), {None, *(link.name for link in state.model_of(row).links)}
        if len({each.name for each in lidars if type(each) is Lidar and each.link in links}) < len(lidars):
            raise ValueError("its lidars are inconsistent")
