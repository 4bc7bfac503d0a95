"""A scenario's streams of orders, checked against the world and the fleets that are to serve them."""

import warnings
from collections.abc import Mapping

from .._facade import spawning
from .._facade.simulation import Simulation
from .._models.builtin import MODELS
from .._models.description import Model
from .._models.yaml_files import Keys
from .._state.actions import HUGE
from ..errors import FleetWarning
from .loads import lifts
from .orders import WINDOW
from .plan import QUEUE, Stream
from .pushing import pushable
from .roster import Group
from .source import Source
from .stock import TOTE
from .worlds import RACK, World

_BACKLOG, _PLACES_PER_ORDER = 100, 30
"""Orders for racks that are away stay in the backlog, so a large floor needs more of it to keep its robots busy."""


def plan_streams(
    source: Source, sim: Simulation, world: World, groups: list[Group], index_of: Mapping[str, int]
) -> tuple[list[Stream], list[Model | None]]:
    """The streams, and the model that each has robots carry, if any."""
    streams, models = [], []
    for number, spec in enumerate(source.data["orders"]):
        keys, racks = ("orders", number), spec["kind"] == "goods_to_person"
        if source.one_of(keys, ("per_hour", "always_waiting", "at")) == "at":
            source.refuse(keys, ["start", "end"], "'at' gives the times")
        start, end = spec.get("start", 0.0), spec.get("end", HUGE)
        if end <= start:
            raise source.error((*keys, "end"), f"the stream must end after its start at {start:g} s.")
        if racks:
            source.refuse(keys, ["item"], "goods_to_person moves racks")
            source.refuse(keys, ["queue"], "each station has its own")
            if not (world.racks and world.stations):
                message = "goods_to_person needs racks and stations: in 'equipment', or from such a generated world."
                raise source.error((*keys, "kind"), message)
        if spec["kind"] == "push":
            item, model = _pushed(source, sim, keys), None
        else:
            item = RACK if racks else spec.get("item", TOTE)
            with source.blame(*keys, "item"):
                name = MODELS / RACK if racks else source.model(item)
                model = spawning.find_model(sim._engine.state, name, [*source.folders], True)
        able = _able_fleets(source, sim, keys, groups, model)
        origins, destinations = _ends(source, world, keys, able)
        lacking = [next((each for each in (*origins, *destinations) if each not in group.places), "") for group in able]
        if all(lacking):
            reasons = (f"{group.name!r} to {place!r}" for group, place in zip(able, lacking, strict=True))
            where = (*keys, "from" if lacking[0] in origins else "to")
            raise source.error(where, f"no fleet can serve this: no lanes take {', or '.join(reasons)} and back.")
        serving = {group.name for group, place in zip(able, lacking, strict=True) if not place}
        backlog, times = spec.get("always_waiting", 0), spec.get("at", [])
        streams.append(
            Stream(
                spec["kind"],
                spec.get("per_hour", 0.0),
                min(_BACKLOG + len(origins) // _PLACES_PER_ORDER, WINDOW) if backlog is True else backlog,
                sorted(times) if isinstance(times, list) else [times],
                start,
                end,
                sorted(index_of[place] for place in origins),
                sorted(index_of[place] for place in destinations),
                [index for index, group in enumerate(groups) if group.name in serving],
                item,
                spec["load_time"],
                spec["unload_time"],
                spec.get("queue", QUEUE) + 1,
            )
        )
        models.append(model)
    return streams, models


def _pushed(source: Source, sim: Simulation, keys: Keys) -> str:
    """The pattern of the names of what a stream has robots push."""
    state, pattern = sim._engine.state, str(source.data["orders"][keys[1]].get("item", "*"))
    source.refuse(keys, ["load_time", "unload_time"], "nothing is loaded to be pushed")
    if not (loose := pushable(state, "*")):
        raise source.error((*keys, "kind"), "push needs loose objects with 'dynamic: true', and there is none.")
    if not pushable(state, pattern):
        source.require((*keys, "item"), "loose dynamic object", pattern, [state.names[row] for row in loose])
    if state.settings.collision_response == "stop":
        message = "with the collision response 'stop', robots brake for what they are to push. Use 'report'."
        warnings.warn(str(source.error((*keys, "kind"), message)), FleetWarning, stacklevel=5)
    return pattern


def _able_fleets(source: Source, sim: Simulation, keys: Keys, groups: list[Group], load: Model | None) -> list[Group]:
    spec, state = source.data["orders"][keys[1]], sim._engine.state
    if "fleet" in spec:
        source.require((*keys, "fleet"), "fleet", spec["fleet"], [group.name for group in groups])
        groups = [group for group in groups if group.name == spec["fleet"]]
    reasons = []
    for group in groups:
        models = [state.models[key] for key in dict.fromkeys(state.table.model[group.rows].tolist())]
        unfit = spec["kind"] == "goods_to_person" and not all(load and lifts(model, load) for model in models)
        reasons.append("runs a tree" if "tree" in group.spec else "cannot lift a rack" if unfit else "")
    if all(reasons):
        listed = "; ".join(f"{group.name!r} {reason}" for group, reason in zip(groups, reasons, strict=True))
        raise source.error((*keys, "fleet"), f"no fleet can serve this: {listed}.")
    return [group for group, reason in zip(groups, reasons, strict=True) if not reason]


def _ends(source: Source, world: World, keys: Keys, fleets: list[Group]) -> tuple[list[str], list[str]]:
    spec = source.data["orders"][keys[1]]
    if spec["kind"] == "goods_to_person":
        return (
            source.places((*keys, "from"), world.racks, "place with a rack") if "from" in spec else [*world.racks],
            source.places((*keys, "to"), world.stations, "station") if "to" in spec else [*world.stations],
        )
    equipped = {*world.racks, *world.chargers}
    plain = [each for each in world.places if each not in equipped and all(each in fleet.places for fleet in fleets)]
    origins, destinations = (
        source.places((*keys, key), world.places) if key in spec else plain for key in ("from", "to")
    )
    for key, places in (("from", origins), ("to", destinations)):
        if racked := [place for place in places if place in world.racks]:
            raise source.error((*keys, key), f"a rack stands on {racked[0]!r}, so no item can be handed over there.")
    if len(destinations) == 1:
        origins = [place for place in origins if place not in destinations]
    if not (origins and destinations):
        raise source.error(
            keys, f"a {spec['kind']} needs two different places that its fleets can reach, in 'from' and 'to'."
        )
    return origins, destinations
