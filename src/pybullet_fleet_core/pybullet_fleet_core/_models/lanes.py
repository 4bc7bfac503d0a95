"""Lane graphs, as users give them. Snapshots store these records by field name, so none may be renamed."""

from dataclasses import KW_ONLY, dataclass


@dataclass(frozen=True, slots=True)
class Node:
    """A point of a lane graph. One with a name is a place that robots can be sent to.

    Attributes:
        level: The name of its floor, which gives its height. A graph with one level needs none.
        lift: The lift in whose cabin it is. Robots ride between the nodes of one lift.
        charger: Whether the graph marks it as a charger. What charges robots is `Site.chargers`.
        private: Robots enter it only as their goal, so nobody drives through it or is moved aside into it.
    """

    x: float
    y: float
    name: str = ""
    level: str = ""
    _: KW_ONLY
    lift: str = ""
    charger: bool = False
    private: bool = False


@dataclass(frozen=True, slots=True)
class Lane:
    """A straight one-way lane between two nodes, by index. A two-way lane is two of them.

    Attributes:
        speed_limit: In m/s.
        door: The door that has to be open before a robot sets off along it.
        reverse: For a differential robot, True to drive it backwards and False forwards.
    """

    start: int
    end: int
    speed_limit: float | None = None
    door: str = ""
    _: KW_ONLY
    reverse: bool | None = None


@dataclass(frozen=True)
class Roadmap:
    """A lane graph in a building."""

    nodes: tuple[Node, ...]
    lanes: tuple[Lane, ...]
    elevations: dict[str, float]
    """Of each level."""
    lifts: dict[str, tuple[str, ...]]
    """The levels that each lift serves. Any other lift's nodes are plain ones."""
    clearance: float
    """The least distance between the centres of two of its robots."""
