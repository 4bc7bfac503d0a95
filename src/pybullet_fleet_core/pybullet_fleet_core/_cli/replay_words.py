"""A recording's report, events and commands for a person at a terminal."""

import json
import shlex
from collections.abc import Iterable, Iterator
from typing import Any

from .._reports.words import counted, point, printable, some
from .common import show
from .replay_report import Incident, Report, Survey
from .saved import clock

_LEAD = 10.0
"""Seconds before an incident at which to start watching."""
_STANDSTILLS = 3
_LONGEST_ARGUMENT = 100


def print_report(file: str, report: Report) -> None:
    """The facts, and last, where the eye rests, whatever went wrong."""
    rows = {"Span": f"{clock(report.start_s)} to {clock(report.end_s)}, on the {report.backend} backend"}
    rows["File"] = report.damage or ("complete" if report.complete else "not finished")
    if (survey := report.survey) is not None:
        if (survey.start_s, survey.end_s) != (report.start_s, report.end_s):
            rows["Counted"] = f"{clock(survey.start_s)} to {clock(survey.end_s)}"
        rows["Commands"] = f"{survey.commands:,}"
        rows["Events"] = ", ".join(f"{count:,} {kind}" for kind, count in sorted(survey.events.items())) or "0"
    if report.robots is not None and report.objects is not None:
        of = f", in the scenario {report.scenario}" if report.scenario else ""
        among = f"{counted(report.robots, 'robot')} among {counted(report.objects, 'object')}"
        rows["State"] = f"at {clock(report.time_s)}, tick {report.tick}: {among}{of}"
    if report.state_hash is not None:
        rows["State hash"] = report.state_hash
    if report.verified is not None:
        rows["Verified"] = "yes: simulated again, it went as recorded" if report.verified else "NO"
    lines = [file, "", *(f"{name:<16}{value}" for name, value in rows.items())]
    if troubles := list(_troubles(survey, report.standstills)):
        firsts = [*report.standstills]
        if survey is not None:
            firsts += [*survey.collisions.first, *survey.deadlocks.first, *survey.failed_actions.first]
        since = clock(max(min(each.time_s for each in firsts) - _LEAD, report.start_s))
        lines += ["", *troubles, "", f"To watch the first: fleetsim replay {shlex.quote(file)} --at {since} --view"]
    show("\n".join(map(printable, lines)))


def _troubles(survey: Survey | None, standstills: list[Incident]) -> Iterator[str]:
    if survey is not None:
        kinds = {"collision": survey.collisions, "deadlock": survey.deadlocks, "failed action": survey.failed_actions}
        for noun, trouble in kinds.items():
            if trouble.worst_minute_s is not None:
                worst = (
                    f" The minute from {clock(trouble.worst_minute_s)} has the most: {trouble.worst_minute_count:,}."
                )
                yield f"{counted(trouble.count, noun).upper()}.{worst * (trouble.count > len(trouble.first))}"
                yield from (_incident(each, each.description or some(tuple(each.names))) for each in trouble.first)
    if standstills:
        yield f"{counted(len(standstills), 'standstill').upper()}."
        for each in standstills[:_STANDSTILLS]:
            behind = f" It holds up {some(tuple(each.names[1:]), 3)}." * (len(each.names) > 1)
            yield _incident(each, f"{each.names[0]} {each.description}.{behind}")


def _incident(incident: Incident, words: str) -> str:
    return f"  {clock(incident.time_s)}{f', near {point(*incident.position)}' if incident.position else ''}: {words}"


def print_entries(entries: Iterable[dict[str, Any]], as_json: bool) -> None:
    """A line for each, as it is read. The JSON is one array, which is closed even if the reading fails."""
    if not as_json:
        for entry in entries:
            show(printable(f"{clock(entry['time']):<13}tick {entry['tick']:<8} {_words(entry)}"))
        return
    show("[")
    held = ""
    try:
        for entry in entries:
            if held:
                show(f"{held},")
            held = json.dumps(entry)
    finally:
        show(f"{held}\n]".lstrip())


def _words(entry: dict[str, Any]) -> str:
    if "command" in entry:
        arguments = (f"{name}={_brief(value)}" for name, value in entry["arguments"].items())
        return f"{entry['command']}({', '.join(arguments)})"
    words = f"{entry['kind']} {some(tuple(entry['names']))}"
    if action := entry.get("action"):
        words += f": {action['kind']} {action['status']} {action['error_msg']}"
    return words.rstrip()


def _brief(value: Any) -> str:
    """A handle is its name."""
    is_handle = isinstance(value, dict) and "$" in value and "name" in value
    text = json.dumps(value["name"] if is_handle else value, ensure_ascii=False)
    return text if len(text) <= _LONGEST_ARGUMENT else f"{text[: _LONGEST_ARGUMENT - 3]}..."
