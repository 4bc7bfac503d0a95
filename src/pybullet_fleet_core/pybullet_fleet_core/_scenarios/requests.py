"""Orders from outside: what is asked, what is answered, and the two commands. A replay needs no more than this."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, cast

from .._facade import checks
from .._facade.journal import command
from .._facade.simulation import Simulation
from ..errors import InvalidValueError

if TYPE_CHECKING:
    from .service import ScenarioService

KINDS = ("goods_to_person", "delivery", "push")


@dataclass(frozen=True, slots=True)
class OrderRequest:
    """An order for `Run.submit_orders`. The rest of its fields are as for a stream in a scenario's file.

    Attributes:
        origin: The place of its rack or item.
        destination: The station or place that this goes to.
        name: Yours for it, of up to 200 characters. By default ``order_0``, ``order_1`` and so on.
        kind: By default "goods_to_person" if `origin` has a rack, and otherwise "delivery".
        item: For a delivery "tote", or an item of one of the scenario's streams. For a push, a pattern.
    """

    origin: str
    destination: str
    _: KW_ONLY
    name: str | None = None
    kind: str | None = None
    fleet: str | None = None
    item: str | None = None
    load_time: float = 0.0
    unload_time: float = 0.0

    def __post_init__(self) -> None:
        for key in ("origin", "destination", "name", "kind", "fleet", "item"):
            if (value := getattr(self, key)) is not None or key in ("origin", "destination"):
                object.__setattr__(self, key, checks.label(key, value))
                if key in ("name", "item") and len(checks.text(key, value)) > 200:
                    raise InvalidValueError(f"An order's {key} has at most 200 characters, got {checks.brief(value)}.")
        if self.kind is not None:
            checks.choice("kind", self.kind, KINDS)
        for key in ("load_time", "unload_time"):
            object.__setattr__(self, key, checks.number(key, getattr(self, key), 0))


@dataclass(frozen=True, slots=True)
class OrderStatus:
    """Where a submitted order is. Snapshots store it by field name, so none may be renamed.

    Attributes:
        state: "waiting", "in_progress", "done", "failed" or "canceled".
        created: In seconds of simulation time, as is `ended`.
        robot: The one that has it, or had it at the end. Otherwise empty.
        cause: Why it failed.
    """

    name: str
    state: str
    created: float
    ended: float | None = None
    robot: str = ""
    cause: str = ""


def _service(sim: Simulation) -> ScenarioService:
    return cast("ScenarioService", sim._engine.state.services["scenario"])


@command("Run.submit_orders")
def submit_orders(sim: Simulation, orders: Iterable[OrderRequest]) -> list[str]:
    return _service(sim).intake.submit(sim, checks.listed("orders", orders))


@command("Run.cancel_orders")
def cancel_orders(sim: Simulation, names: Iterable[str]) -> None:
    _service(sim).intake.cancel(sim, checks.listed("names", names))
