"""Chooses among the readings of a change: a parameter, an amount or a literal.

The reading that explains the most observations wins. One observation cannot tell "x becomes ?x"
from "x becomes 700"; `retry` in `retests` asks for the execution that can.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable

from drillmaster.kb.relations import Expr, Relation, is_variable, subject
from drillmaster.kb.schema import Schema
from drillmaster.priors.rts.learning.generate import Observation

CONSTANT_SHARE = 0.8  # of the changes to a number, that a fixed amount or value must explain


def chosen_effects(schema: Schema, observations: Iterable[Observation]) -> list[Relation]:
    support: dict[Expr, Counter[Relation]] = defaultdict(Counter)
    changed: Counter[Expr] = Counter()
    for observation in observations:
        for effect, _ in observation.effects:
            support[subject(effect)][effect] += 1
        changed.update({subject(effect) for effect, _ in observation.effects})
    return [
        effect
        for term, readings in support.items()
        for effect in _choose(schema, term, readings, changed[term])
    ]


def _choose(
    schema: Schema, term: Expr, readings: Counter[Relation], changes: int
) -> list[Relation]:
    lifted = [r for r in readings if is_variable(r[-1]) and r[0] == "="]
    best = max(lifted + list(readings), key=readings.__getitem__)
    attribute = schema.attribute.get(term[0])
    if attribute and attribute.kind != "number":
        return [best] if best in lifted else [r for r in readings if r not in lifted]
    # Walks end all over the map, so a few that agree are chance.
    needed = max(CONSTANT_SHARE * changes, 2 if lifted else 3 if term[0] in schema.position else 1)
    if best in lifted or readings[best] >= needed:
        return [best]
    return [max(lifted, key=readings.__getitem__)] if lifted else []
