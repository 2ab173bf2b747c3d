"""Which parts of an event this prior offered. Whether they matter, and their numbers, are learned."""

from drillmaster.kb.events import Event
from drillmaster.kb.relations import Expr, Relation, atoms, subject
from drillmaster.kb.schema import Schema
from drillmaster.priors.genres import is_rts
from drillmaster.priors.rts import is_order
from drillmaster.priors.rts.names import AIM, QUANTITIES

WORDS = QUANTITIES | {"sum", "least", AIM}
EFFECTS = ("near", "yields")


def offers_quantity(expr: Expr, schema: Schema) -> bool:
    return is_rts(schema) and not WORDS.isdisjoint(atoms(expr))


def detects_effect(effect: Relation, event: Event, schema: Schema) -> bool:
    """An arrival, a death, wear or repair, a new unit, or a round of gathering."""
    if not is_order(event.command, schema):
        return False
    detected = (*schema.position, *schema.lives, schema.role["existence"], "count")
    return effect[0] in EFFECTS or subject(effect)[0] in detected or offers_quantity(effect, schema)
