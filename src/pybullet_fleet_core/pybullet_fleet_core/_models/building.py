"""The levels and chargers of an Open-RMF building."""

from collections.abc import Sequence

from .description import Placement
from .equipment import Charger
from .markup import Element
from .plugins import library_of


def read_chargers(world: Element) -> tuple[tuple[str, Charger], ...]:
    """Up to Jazzy a charger names its level. Later releases give its height. Names may repeat."""
    elements = [each for holder in world.all("rmf_charger_waypoints") for each in holder.all("rmf_vertex")]
    for plugin in world.all("plugin"):
        for component in plugin.all("component") if library_of(plugin) == "register_component" else ():
            elements += component.all("rmf_charger") if component.get("name") == "Chargers" else []
    return tuple((element.get("name") or "charger", _charger(element)) for element in elements)


def _charger(element: Element) -> Charger:
    (x,), (y,) = element.numbers(1, "x"), element.numbers(1, "y")
    if element.tag == "rmf_vertex":
        return Charger(x, y, element.word("level"))
    return Charger(x, y, z=element.numbers(1, "z")[0])


def read_levels(
    world: Element, placements: Sequence[Placement], chargers: Sequence[tuple[str, Charger]]
) -> tuple[tuple[str, float], ...]:
    """Open-RMF lists its levels only for the window, in the plugin that hides floors.

    A world without that still names some: in its lifts, and in its chargers, whose level ends the name of a model.
    """
    heights = {placement.name: placement.pose.position[2] for placement in placements}
    floors = [floor for gui in world.all("gui") for plugin in gui.all("plugin") for floor in plugin.all("floor")]
    levels = {floor.get("name"): heights[name] for floor in floors if (name := floor.get("model_name")) in heights}
    for floor in (floor for placement in placements if placement.lift for floor in placement.lift.floors):
        levels.setdefault(floor.name, floor.elevation)
    for level in dict.fromkeys(charger.level for _, charger in chargers if charger.level):
        for placement in placements:
            if placement.is_scenery and placement.name.endswith(f"_{level}"):
                levels.setdefault(level, heights[placement.name])
    return tuple((name, elevation) for name, elevation in levels.items() if name)
