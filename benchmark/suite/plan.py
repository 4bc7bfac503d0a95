"""What an experiment is."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

from .results import Measured


@dataclass(frozen=True)
class Case:
    command: str
    """A module of `benchmark` and its options. ``{round}`` counts from 0, and ``{folder}`` is the experiment's own."""
    python: Literal["workspace", "peer", "extras"] = "workspace"
    needs: Callable[[], str] = str
    """Gives the reason why it cannot run here, if there is one."""
    copies: int = 1
    """Of so many processes at once, the slowest counts."""
    rounds: int | None = None
    """The most, for a case that takes long."""


@dataclass(frozen=True)
class Experiment:
    title: str
    cases: dict[str, Case]
    """Each round runs them all, in this order."""
    tables: Callable[[Measured], Iterable[str]]
    rounds: int = 3

    def report(self, measured: Measured) -> str:
        """In Markdown."""
        reasons: dict[str, list[str]] = {}
        for case, reason in measured.not_run.items():
            reasons.setdefault(reason, []).append(case)
        notes = [f"Not run, as {reason}: {'; '.join(cases)}." for reason, cases in reasons.items()]
        return "\n\n".join([*self.tables(measured), *notes])
