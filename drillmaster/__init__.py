"""Learns what a game's commands do from staged scenarios, and plans with them on new maps."""

from drillmaster import notebook
from drillmaster.api import (
    diff,
    do,
    evaluate,
    explain,
    export,
    forget,
    gaps,
    learn,
    load,
    plan,
    play,
    read_plan,
    watch,
    write_maps,
    write_report,
)
from drillmaster.results import Evaluation, Lesson, Outcome, Viewing
from kb.errors import DrillmasterError, GameError, InputError
from kb.events import Event, Knowledge, Precondition
from kb.relations import text
from planner.plan import Link, Plan, Step

__all__ = [
    "DrillmasterError",
    "Evaluation",
    "Event",
    "GameError",
    "InputError",
    "Knowledge",
    "Lesson",
    "Link",
    "Outcome",
    "Plan",
    "Precondition",
    "Step",
    "Viewing",
    "diff",
    "do",
    "evaluate",
    "explain",
    "export",
    "forget",
    "gaps",
    "learn",
    "load",
    "plan",
    "play",
    "read_plan",
    "text",
    "watch",
    "write_maps",
    "write_report",
]

notebook.install()
