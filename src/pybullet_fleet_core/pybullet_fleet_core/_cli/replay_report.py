"""What ``fleetsim replay`` finds out about a recording."""

import argparse
import math
from collections import Counter
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from .._facade.services import CodeNeededError
from .._facade.simulation import Simulation
from ..errors import RecordingError
from ..recording import Difference, Recording
from ..scenario import Run
from .common import complain
from .progress import bar
from .saved import without_user_code

_LISTED = 3
"""The most incidents of each kind. Each takes a seek, for its position."""
_MINUTE = 60


@dataclass
class Incident:
    time_s: float
    names: list[str]
    description: str = ""
    position: tuple[float, float, float] | None = None
    """That of the first of `names` that can move. None if all were gone by the next frame."""


@dataclass
class Trouble:
    """All incidents of one kind."""

    count: int = 0
    first: list[Incident] = field(default_factory=list)
    worst_minute_s: float | None = None
    """The start of the whole minute that has the most."""
    worst_minute_count: int = 0


@dataclass
class Survey:
    """What happened in a stretch of a recording."""

    start_s: float
    end_s: float
    commands: int = 0
    events: dict[str, int] = field(default_factory=dict)
    collisions: Trouble = field(default_factory=Trouble)
    deadlocks: Trouble = field(default_factory=Trouble)
    failed_actions: Trouble = field(default_factory=Trouble)


@dataclass
class Report:
    """Its fields are the keys of the JSON. Those of the state are None where that could not be reached."""

    start_s: float
    end_s: float
    backend: str
    complete: bool
    time_s: float
    damage: str = ""
    tick: int | None = None
    state_hash: str | None = None
    scenario: str | None = None
    robots: int | None = None
    objects: int | None = None
    standstills: list[Incident] = field(default_factory=list)
    verified: bool | None = None
    difference: Difference | None = None
    survey: Survey | None = None
    errors: list[str] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def examine(recording: Recording, start: float | None, end: float | None, arguments: argparse.Namespace) -> Report:
    """A part that is damaged costs only what needs it."""
    time = next(each for each in (start, end, recording.end) if each is not None)
    report = Report(recording.start, recording.end, recording.backend, recording.complete, time)
    try:
        if arguments.verify:
            _verify(recording, report, arguments)
        if report.difference is None:
            _reach(recording, report, arguments)
    except RecordingError as error:
        report.errors.append(str(error))
    except CodeNeededError as error:
        if arguments.verify or arguments.save_snapshot is not None:
            raise
        complain("warning", f"There is no state hash. {error}")
    # A jump to one moment reads nothing else.
    if end is not None or (start is None and arguments.save_snapshot is None):
        report.survey = Survey(recording.start if start is None else start, recording.end if end is None else end)
        try:
            _survey(recording, report.survey)
        except RecordingError as error:
            report.errors += [str(error)] * (str(error) not in report.errors)
    report.damage = recording.damage
    return report


def _verify(recording: Recording, report: Report, arguments: argparse.Namespace) -> None:
    report.verified = False
    with bar(Path(arguments.file).name, recording.start, recording.end) as reach, without_user_code("Recording.verify"):
        verdict = recording.verify(backend=arguments.backend, threads=arguments.threads, progress=reach)
    report.tick, report.state_hash = verdict.tick, verdict.state_hash
    report.verified, report.difference = verdict.difference is None, verdict.difference
    if (found := verdict.difference) is not None:
        report.time_s = found.time
        other = arguments.backend not in (None, recording.backend)
        hint = f" Only the {recording.backend} backend, which it was made on, can be exact." * other
        report.errors.append(f"The replay differs from the recording. {found}{hint}")


def _reach(recording: Recording, report: Report, arguments: argparse.Namespace) -> None:
    with without_user_code("Recording.simulation"):
        sim = recording.simulation(report.time_s, backend=arguments.backend, threads=arguments.threads)
    if arguments.save_snapshot is not None:
        sim.save_snapshot(arguments.save_snapshot)
    if not arguments.verify:
        report.tick, report.state_hash = sim.tick, sim.state_hash()
    report.robots, report.objects = len(sim.robots), len(sim.objects)
    if (run := Run.of(sim)) is not None:
        # A scenario counts in the simulation's time, which a restore sets apart from the recording's.
        offset = math.floor((report.time_s - sim.time) / sim.timestep + 1e-6) * sim.timestep
        report.scenario = run.name
        report.standstills = [
            Incident(max(each.time_s + offset, recording.start), list(each.names), each.description, each.position)
            for each in run.results().standstills
        ]


def _survey(recording: Recording, survey: Survey) -> None:
    troubles = {"collision_began": survey.collisions, "deadlock": survey.deadlocks, "failed": survey.failed_actions}
    minutes = {kind: Counter[int]() for kind in troubles}
    with bar("events", survey.start_s, survey.end_s) as reach:
        for event in recording.events(survey.start_s, survey.end_s):
            kind, action, time = event["kind"], event.get("action") or {}, event["time"]
            survey.events[kind] = survey.events.get(kind, 0) + 1
            kind = "failed" if action.get("status") == "FAILED" else kind
            if (trouble := troubles.get(kind)) is not None:
                trouble.count += 1
                if len(trouble.first) < _LISTED:
                    trouble.first.append(Incident(time, event["names"], action.get("error_msg", "")))
                minutes[kind][minute := int(time // _MINUTE)] += 1
                if minutes[kind][minute] > trouble.worst_minute_count:
                    trouble.worst_minute_s, trouble.worst_minute_count = float(minute * _MINUTE), minutes[kind][minute]
            reach(time)
    survey.commands = sum(1 for _ in recording.commands(survey.start_s, survey.end_s))
    for trouble in troubles.values():
        for incident in trouble.first:
            sim = _first_frame_from(recording, incident.time_s)
            if present := [sim[name] for name in incident.names if name in sim]:
                # The origin of a building says nothing of where it was hit.
                incident.position = min(present, key=lambda each: each.collision_mode == "static").pose.position
            if trouble is survey.deadlocks:
                theirs = (each for each in sim.traffic.deadlocks if any(w.robot in incident.names for w in each.waits))
                incident.description = str(next(theirs, ""))


def _first_frame_from(recording: Recording, time: float) -> Simulation:
    sim = recording.playback(time)
    while recording.time_of(sim) < time - sim.timestep / 2 and not recording.is_over(sim):
        sim.step()
    return sim
