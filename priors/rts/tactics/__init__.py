"""Tactics: controllers that give a game's basic commands, and are commands themselves.

They read the game through schema roles and learned events only. The learner finds out when one
works as it does for any command, and the planner picks it for that reason.
"""

from msgspec.structs import replace

from drillmaster.kb.relations import Command
from drillmaster.kb.schema import Parameter, Schema, Signature
from drillmaster.priors.rts.fights.form import TACTICS

KITE, FOCUS = NAMES = tuple(TACTICS)
ROLES = ("x", "speed", "reach", "life", "period", "loaded")


def is_for_parties(schema: Schema, command: Command) -> bool:
    """Whether it is a tactic that does nothing for a single unit."""
    return command[0] == FOCUS and schema.command[FOCUS].tactic


def with_tactics(schema: Schema) -> Schema:
    """The schema, with a command for each tactic if the game has the roles that they read."""
    if not all(role in schema.role for role in ROLES):
        return schema
    parameters = (Parameter("unit", "actor"), Parameter("target", "entity"))
    added = [
        Signature(name, parameters, tactic=True) for name in NAMES if name not in schema.command
    ]
    return replace(schema, commands=(*schema.commands, *added))
