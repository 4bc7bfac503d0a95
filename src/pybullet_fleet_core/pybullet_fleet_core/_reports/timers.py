"""The timers of a run, for other programs: JSON and CSV."""

import json

from .._state.timers import Profile


def _rows(profile: Profile) -> list[tuple[str, str, float, float]]:
    return [
        (kind, name, seconds, 1000 * seconds / max(profile.steps, 1))
        for kind, timers in (("stage", profile.seconds), ("detail", profile.details))
        for name, seconds in timers.items()
    ]


def as_json(profile: Profile) -> str:
    content = {"steps": profile.steps, "seconds": profile.seconds, "details": profile.details}
    return json.dumps(content, indent=2) + "\n"


def as_csv(profile: Profile) -> str:
    lines = ["kind,name,seconds,ms_per_step", *(",".join(map(str, row)) for row in _rows(profile))]
    return "\n".join(lines) + "\n"
