"""Open-RMF's equipment: slotcars, doors, lifts and workcells. Only what is at work costs anything in a step."""

from ..._backends.scene import Scene
from ..._state.state import State
from ..._state.table import PLAIN, Ints
from . import doors, gates, lifts, readings, slotcars, workcells


def return_items(scene: Scene) -> list[int]:
    """Empty the ingestors whose time is up. Gives the rows of the items that have no place to go back to."""
    return [item for row in sorted(scene.state.site.holding) for item in workcells.send_back_if_due(scene, row)]


def prepare(scene: Scene) -> dict[int, float]:
    """Before the motion: say where leaves and cabins are to go in this step, and how far slotcars may.

    Returns the height of each cabin that is at work.
    """
    state, site = scene.state, scene.state.site
    for row in sorted(site.working_lifts):
        lifts.drive(scene, row)
    for name in sorted(site.working_doors):
        doors.drive(scene, name)
    for row in sorted(site.overridden):
        slotcars.take_back_if_idle(state, row)
    for row in sorted(site.unplanned):
        slotcars.plan_leg(scene, row)
    site.unplanned.clear()
    return {row: readings.cabin_height(state, row) for row in site.working_lifts}


def settle(scene: Scene, before: dict[int, float]) -> None:
    """After the motion: take in how far they got. `before` is from `prepare`."""
    site = scene.state.site
    for name in sorted(site.working_doors):
        doors.settle(scene, name)
    for row in sorted(site.working_lifts):
        lifts.settle(scene, row, before[row])


def displaced(state: State, rows: Ints) -> None:
    """Take note that `rows` were teleported, or changed their collision mode."""
    site = state.site
    site.unplanned.update(site.orders.keys() & rows.tolist() if site.orders else ())
    if (site.doors or site.lifts) and (fixtures := set(rows[state.table.zone_exempt[rows]].tolist())):
        site.working_doors.update(name for name, door in site.doors.items() if door.row in fixtures)
        site.working_lifts.update(fixtures & site.lifts.keys())
        gates.forget(state)


def wake_lifts(state: State, door: str) -> None:
    """Have the lifts that report on a door look at it in the next step."""
    for row, lift in state.site.lifts.items():
        if any(door in floor.doors for floor in lift.plan.floors):
            state.site.working_lifts.add(row)


def hand_over(scene: Scene, row: int) -> None:
    """Let the user move an object's joints. A door or a lift only reports them, until its next request."""
    state, site = scene.state, scene.state.site
    names = [name for name, door in site.doors.items() if door.row == row] if state.table.zone_exempt[row] else []
    if names or row in site.lifts:
        state.table.role[row] = PLAIN
        scene.wake(row)
        doors.halt_all(state, row)
        site.working_doors.update(names)
        for name in names:
            wake_lifts(state, name)
        if row in site.lifts:
            lifts.let_go(scene, row)


def forget(scene: Scene, rows: Ints) -> None:
    """Drop all that refers to objects that are about to be removed."""
    state, site, gone = scene.state, scene.state.site, set(rows.tolist())
    displaced(state, rows)
    workcells.unload(scene, rows)
    for name in [name for name, door in site.doors.items() if door.row in gone]:
        wake_lifts(state, name)
        del site.doors[name]
        site.working_doors.discard(name)
    for row in site.holding:
        if site.workcells[row].item in gone:
            site.workcells[row].item = -1
    for records in (site.orders, site.lifts, site.workcells, site.homes, site.last_levels):
        for row in gone & records.keys():
            del records[row]
    for members in (site.readonly, site.working_lifts, site.unplanned, site.overridden):
        members -= gone
    site.holding = {row for row in site.holding - gone if site.workcells[row].item >= 0}
