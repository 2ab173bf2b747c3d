"""Learns what a game's commands do from staged scenarios, and plans with them on new maps."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

# Python finds this folder first when it is run in a checkout, where the subpackages lie beside it.
if os.path.isdir(os.path.join(_checkout := os.path.dirname(__path__[0]), ".ci")):
    __path__.append(_checkout)

if TYPE_CHECKING:
    from drillmaster.agent_bridge.game import Game
    from drillmaster.agent_bridge.gym import GymGame
    from drillmaster.agent_bridge.launch import serve
    from drillmaster.agent_bridge.protocol import Edit, Frames, View
    from drillmaster.agent_bridge.turns import TurnGame
    from drillmaster.api import (
        check,
        check_agent,
        diff,
        do,
        evaluate,
        explain,
        explore,
        export,
        forget,
        gaps,
        learn,
        load,
        new,
        plan,
        play,
        predict,
        read_plan,
        tournament,
        watch,
        write_maps,
        write_report,
    )
    from drillmaster.kb.errors import DrillmasterError, GameError, InputError
    from drillmaster.kb.events import Event, Knowledge, Precondition
    from drillmaster.kb.relations import text
    from drillmaster.kb.scenario import Scenario
    from drillmaster.kb.schema import (
        Attribute,
        EntityType,
        Figure,
        Parameter,
        Predicate,
        Schema,
        Signature,
    )
    from drillmaster.papers import tactics
    from drillmaster.planner.plan import Link, Plan, Prediction, Step
    from drillmaster.results import Evaluation, Exploration, Lesson, Outcome, Viewing

__all__ = [
    "Attribute",
    "DrillmasterError",
    "Edit",
    "EntityType",
    "Evaluation",
    "Event",
    "Exploration",
    "Figure",
    "Frames",
    "Game",
    "GameError",
    "GymGame",
    "InputError",
    "Knowledge",
    "Lesson",
    "Link",
    "Outcome",
    "Parameter",
    "Plan",
    "Precondition",
    "Predicate",
    "Prediction",
    "Scenario",
    "Schema",
    "Signature",
    "Step",
    "TurnGame",
    "View",
    "Viewing",
    "check",
    "check_agent",
    "diff",
    "do",
    "evaluate",
    "explain",
    "explore",
    "export",
    "forget",
    "gaps",
    "learn",
    "load",
    "new",
    "plan",
    "play",
    "predict",
    "read_plan",
    "serve",
    "tactics",
    "text",
    "tournament",
    "watch",
    "write_maps",
    "write_report",
]

# Where the names above are, the lightest first. A game's process then imports only what it uses.
_HOMES = (
    *("kb.errors", "kb.relations", "kb.schema", "kb.scenario"),
    *("agent_bridge.protocol", "agent_bridge.game", "agent_bridge.turns", "agent_bridge.gym"),
    *("agent_bridge.launch", "api", "kb.events", "planner.plan", "results", "papers"),
)


def __getattr__(name: str) -> object:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    for home in (import_module(f"{__name__}.{each}") for each in _HOMES if name in __all__):
        if getattr(found := getattr(home, name, None), "__module__", None) == home.__name__:
            return globals().setdefault(name, found)
    raise AttributeError(f"module 'drillmaster' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
