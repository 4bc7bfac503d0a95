"""Wall time by stage of the step. It is measured about the state, and is no part of it."""

from dataclasses import dataclass, field
from time import perf_counter

STAGES = (
    "commands",
    "recording",
    "work",
    "systems",
    "actions",
    "traffic",
    "scene",
    "site",
    "joints",
    "motion",
    "collisions",
    "physics",
    "contacts",
    "callbacks",
)


@dataclass(frozen=True)
class Profile:
    """Where the wall time of the steps went. ``print`` it for a table."""

    steps: int
    seconds: dict[str, float]
    """The total of each stage, in the order in which they run."""
    details: dict[str, float] = field(default_factory=dict)
    """Parts of the stage "physics", such as "physics/solve", and each worker's share, such as "worker 1/solve". Workers
    run side by side, so these can add up to more than the stage."""

    def __str__(self) -> str:
        total = sum(self.seconds.values())
        lines = [f"{'stage':<12}{'ms/step':>10}{'share':>8}"]
        for stage, seconds in (*self.seconds.items(), (f"{self.steps} steps", total)):
            lines.append(f"{stage:<12}{1000 * seconds / max(self.steps, 1):>10.4f}{seconds / (total or 1):>8.1%}")
        if self.details:
            width = max(map(len, self.details)) + 2
            lines += ["", f"{'detail':<{width}}{'ms/step':>10}"]
            for name, seconds in self.details.items():
                lines.append(f"{name:<{width}}{1000 * seconds / max(self.steps, 1):>10.4f}")
        return "\n".join(lines)


class Timers:
    """A stopwatch whose laps are added up by stage."""

    def __init__(self) -> None:
        self.steps = 0
        self.seconds = dict.fromkeys(STAGES, 0.0)
        self.details: dict[str, float] = {}
        self._mark = 0.0

    def start(self) -> None:
        self._mark = perf_counter()

    def lap(self, stage: str) -> None:
        """Charge the time since the last lap to `stage`."""
        now = perf_counter()
        self.seconds[stage] += now - self._mark
        self._mark = now

    def add(self, detail: str, seconds: float) -> None:
        """Count time that is also part of a lap."""
        self.details[detail] = self.details.get(detail, 0.0) + seconds

    def profile(self) -> Profile:
        # By worker, and within each in the order in which they run.
        details = sorted(self.details.items(), key=lambda item: (item[0].index("/"), item[0].partition("/")[0]))
        return Profile(self.steps, dict(self.seconds), dict(details))
