"""How many robots each fleet of a scenario has."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._facade import checks
from .._models.yaml_files import Keys
from .._state.table import Ints
from .source import Source


@dataclass
class Group:
    """A fleet while it is being built."""

    keys: Keys
    spec: dict[str, Any]
    count: int
    rows: Ints = field(default_factory=lambda: np.zeros(0, dtype=np.int64))
    parking: list[str] = field(default_factory=list)
    places: dict[str, None] = field(default_factory=dict)
    """Those that its robots can reach and leave."""

    @property
    def name(self) -> str:
        return str(self.spec["name"])


def size_fleets(source: Source, robots: int | None) -> list[Group]:
    """With `robots` in all, the fleets that have a count share what the others leave, in the ratio of their counts."""
    groups: list[Group] = []
    for index, spec in enumerate(source.data["fleets"]):
        keys = ("fleets", index)
        with source.blame(*keys, "name"):
            checks.label("A fleet's name", spec["name"])
        if any(group.name == spec["name"] for group in groups):
            raise source.error((*keys, "name"), f"there is a fleet called {spec['name']!r} already.")
        if source.one_of(keys, ("model", "robots")) == "robots":
            source.refuse(keys, ["count", "start"], "these robots are in the world already")
        elif "count" not in spec and "start" not in spec:
            raise source.error(keys, "a fleet with a model needs 'count' or 'start'.")
        if "tree" in spec:
            source.refuse(keys, ["parking"], "robots with a tree go only where it sends them")
        groups.append(Group(keys, spec, spec.get("count") or len(spec.get("robots") or spec["start"])))
    if robots is not None and robots != sum(group.count for group in groups):
        counted = [group for group in groups if "count" in group.spec]
        fixed = sum(group.count for group in groups if "count" not in group.spec)
        if not counted:
            message = f"{robots} robots were asked for, but no fleet has a 'count' to change: the file lists {fixed}."
            raise source.error(("fleets",), message)
        if robots < fixed + len(counted):
            raise source.error(
                ("fleets",),
                f"these fleets need at least {fixed + len(counted)} robots, not {robots}: "
                f"{fixed} that the file lists, and one for each fleet with a 'count'.",
            )
        left, weight = robots - fixed, sum(group.count for group in counted)
        for number, group in enumerate(sorted(counted, key=lambda group: group.count)):
            share = min(max(1, round(left * group.count / weight)), left - (len(counted) - 1 - number))
            left, weight, group.count = left - share, weight - group.count, share
    return groups
