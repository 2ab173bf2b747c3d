"""Learns what a game's commands do from staged scenarios, and plans with them on new maps."""

from drillmaster.api import do, learn, load, plan, play
from drillmaster.results import Lesson, Outcome
from kb.errors import DrillmasterError, GameError, InputError
from kb.events import Event, Knowledge, Precondition
from kb.relations import text
from planner.plan import Link, Plan, Step

__all__ = [
    "DrillmasterError",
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
    "do",
    "learn",
    "load",
    "plan",
    "play",
    "text",
]
