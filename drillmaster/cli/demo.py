"""The thesis's results, set beside ours."""

import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from drillmaster.kb.events import Knowledge
from drillmaster.render.english.phrases import evidence
from drillmaster.render.english.sentences import headline
from drillmaster.results import Lesson

COMMANDS = ("move", "attack_move", "attack")

# The "Success?" cells of Gill 2012, tables 1.1 to 1.5, and the commands that its tests chose.
THESIS_TRIALS = {
    "Trial 1": ("go from A to B", ("Yes", "Yes", "N/A")),
    "Trial 2": ("past a weak enemy", ("No", "Yes", "N/A")),
    "Trial 3": ("past a strong tower", ("Yes", "No", "N/A")),
    "Trial 4": ("kill an enemy", ("Yes", "Yes", "Yes")),
    "Trial 5": ("kill past a weak enemy", ("No", "Yes", "No")),
}
THESIS_TESTS = {"Test 1": "attack_move", "Test 2": "attack"}


def comparison(lesson: Lesson) -> dict[str, Any]:
    results = {
        stage.name: {a.command.strip("(").split()[0]: a.achieved for a in stage.attempts}
        for stage in lesson.stages
    }
    words = {True: "Yes", False: "No", None: "N/A"}
    trials = [
        {
            "stage": name,
            "command": command,
            "ours": words[results[name].get(command)],
            "thesis": cell,
        }
        for name, (_, cells) in THESIS_TRIALS.items()
        for command, cell in zip(COMMANDS, cells, strict=True)
    ]
    tests = [
        {
            "stage": name,
            "ours": " ".join(results[name]),
            "thesis": command,
            "achieved": any(results[name].values()),
        }
        for name, command in THESIS_TESTS.items()
    ]
    return {"executions": lesson.executions, "trials": trials, "tests": tests}


def comparison_lines(compared: dict[str, Any]) -> Iterator[str]:
    yield f"{'Success? ours (thesis)':<33}" + "".join(f"{c:<13}" for c in COMMANDS).rstrip()
    for name, (title, _) in THESIS_TRIALS.items():
        cells = [f"{t['ours']} ({t['thesis']})" for t in compared["trials"] if t["stage"] == name]
        yield f"{name}: {title:<24}" + "".join(f"{cell:<13}" for cell in cells).rstrip()
    yield ""
    for test in compared["tests"]:
        result = "achieved" if test["achieved"] else "not achieved"
        yield f"{test['stage']}: picked {test['ours']} (thesis: {test['thesis']}), {result}"
    yield ""
    yield f"{compared['executions']} executions."


def learned_lines(knowledge: Knowledge) -> Iterator[str]:
    yield "Drillmaster tried commands on five small maps, learned these rules, and planned two tests."
    for event in (event for event in knowledge.events if event.effects):
        said = f"{headline(event, knowledge.schema)} ({evidence(event).rpartition(' ')[0]})"
        start = f"  {event.command:<13}"
        yield from textwrap.wrap(
            said, 100, initial_indent=start, subsequent_indent=" " * len(start)
        )


def next_lines(kb: Path, report: Path) -> Iterator[str]:
    yield f"The rules in full: drillmaster show --kb {kb}"
    yield f"The report: {report.as_uri()}"
