"""Who stops for whom, and which contacts are no collision. Each takes rows, and answers for each one or pair."""

from ..._state.table import FIXTURE, IDLE, NO_DRIVE, PLAIN, SLOTCAR, Flags, Ints, Table


def carries(table: Table, a: Ints, b: Ints) -> Flags:
    """A lift carries the cargo of the robots in it, too."""
    carrier = table.carrier[b]
    carried: Flags = (carrier >= 0) & ((carrier == a) | (table.carrier[carrier] == a))
    return carried


def exempt(table: Table, a: Ints, b: Ints) -> Flags:
    """Whether the two belong together: one carries the other, they are one load, or both are part of the building."""
    together: Flags = (table.role[a] == FIXTURE) & (table.role[b] == FIXTURE)
    if (table.carrier >= 0).any():
        loose = (table.drive[a] == NO_DRIVE) & (table.drive[b] == NO_DRIVE)
        together |= loose & (table.carrier[a] >= 0) & (table.carrier[a] == table.carrier[b])
        together |= carries(table, a, b) | carries(table, b, a)
    return together


def heeds(table: Table, a: Ints, b: Ints) -> Flags:
    """Whether the protective stop holds `a` for `b`, which is not static. Only a plain object is held for what is."""
    # Open-RMF sends a slotcar no path until the door is open, so a door must not wait for an idle one.
    awaits_path = (table.battery[b, 0] > 0) & (table.control[b] == IDLE)
    robot = (table.drive[b] != NO_DRIVE) & ((table.role[a] == SLOTCAR) | ((table.role[b] == PLAIN) & ~awaits_path))
    heeded: Flags = ((table.role[a] == PLAIN) | robot) & ~exempt(table, a, b)
    return heeded


def drained(table: Table, rows: Ints) -> Flags:
    """Whether an empty battery stops each robot. Under Open-RMF's control it does not."""
    empty: Flags = (table.charge[rows] <= 0) & (table.battery[rows, 0] > 0) & (table.role[rows] != SLOTCAR)
    return empty
