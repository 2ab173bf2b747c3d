"""What is built in about games on a grid: cells, their neighbours, a facing, and unseen ground.

It offers walking as one step. Which commands walk, what can be entered or dug through, and what is
worth walking to all follow from the events.
"""

from drillmaster.kb import terms as t
from drillmaster.kb.events import Knowledge
from drillmaster.kb.notation import term_of
from drillmaster.kb.relations import MOST, Relation
from drillmaster.kb.schema import TERRAIN
from drillmaster.kb.state import State
from drillmaster.priors.genres import Unaided


def is_grid(state: State, goal: Relation, knowledge: Knowledge) -> bool:
    """The player stands in a cell, faces one and can walk, and the goal speaks of no place or time."""
    schema = state.schema
    if isinstance(schema, Unaided):
        return False
    if not (schema.terrain and state.position(schema.player) and state.size):
        return False
    if not state.by_role(schema.player, "facing") or any(c.parameters for c in schema.commands):
        return False
    from drillmaster.priors.grid.rules import Rules  # loads numba

    rules = Rules(knowledge)
    barred = {*rules.spatial, TERRAIN, "frame"}
    parts = tuple(term_of(part, schema) for part in (goal[1:] if goal[0] == MOST else [goal]))
    return rules.can_walk and not any(
        isinstance(node, t.Exists | t.ForAll | t.Aggregate) or getattr(node, "symbol", "") in barred
        for node in t.nodes(parts)
    )
