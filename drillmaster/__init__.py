"""Learns what a game's commands do from staged scenarios, and plans with them on new maps."""

from agent_bridge.game import Game
from agent_bridge.protocol import Edit, Frames, View
from drillmaster import notebook
from drillmaster.api import (
    check,
    check_agent,
    diff,
    do,
    evaluate,
    explain,
    export,
    forget,
    gaps,
    learn,
    load,
    new,
    plan,
    play,
    read_plan,
    tactics,
    watch,
    write_maps,
    write_report,
)
from drillmaster.results import Evaluation, Lesson, Outcome, Viewing
from kb.errors import DrillmasterError, GameError, InputError
from kb.events import Event, Knowledge, Precondition
from kb.relations import text
from kb.scenario import Scenario
from kb.schema import Attribute, EntityType, Figure, Parameter, Schema, Signature
from planner.plan import Link, Plan, Step

__all__ = [
    "Attribute",
    "DrillmasterError",
    "Edit",
    "EntityType",
    "Evaluation",
    "Event",
    "Figure",
    "Frames",
    "Game",
    "GameError",
    "InputError",
    "Knowledge",
    "Lesson",
    "Link",
    "Outcome",
    "Parameter",
    "Plan",
    "Precondition",
    "Scenario",
    "Schema",
    "Signature",
    "Step",
    "View",
    "Viewing",
    "check",
    "check_agent",
    "diff",
    "do",
    "evaluate",
    "explain",
    "export",
    "forget",
    "gaps",
    "learn",
    "load",
    "new",
    "plan",
    "play",
    "read_plan",
    "tactics",
    "text",
    "watch",
    "write_maps",
    "write_report",
]

notebook.install()
