"""Matches on a board of cells, played by looking ahead in a model that is made from the events."""

from drillmaster.kb.events import Knowledge
from drillmaster.kb.relations import Relation, alternatives
from drillmaster.kb.state import ANY_TYPE, State

ROLES = ("owner", "x", "y", "life", "action", "aim_x", "aim_y", "product", "begun", "paused")


def is_match(goal: Relation, state: State) -> bool:
    """Whether the goal is to leave nothing of a rival that plays too, in a game that tells enough."""
    schema, way = state.schema, next(alternatives(goal))
    return bool(
        any(way == (("=", ("count", ANY_TYPE, rival), 0),) for rival in schema.rivals)
        and state.by_role(schema.player, "contested")
        and schema.role.keys() >= {*ROLES, "load", "stock"}
    )


def knows_primitives(knowledge: Knowledge) -> bool:
    return any(c.primitive and c.name in knowledge.executions for c in knowledge.schema.commands)
