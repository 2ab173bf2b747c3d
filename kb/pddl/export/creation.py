"""PDDL has no new objects, so a problem brings spare ones, and an action takes the next of them."""

from collections.abc import Iterator
from itertools import pairwise

from drillmaster.kb import terms as t
from drillmaster.kb.pddl.export.logic import (
    THING,
    Draft,
    Simple,
    Unsayable,
    all_of,
    literal,
    mapped,
    when,
    writes,
)
from drillmaster.kb.pddl.export.plain import ENTITY
from drillmaster.kb.schema import Schema

UNUSED, NEXT = "first unused", "next unused"
AFTER = t.Var("?after-new")


def creations(tree: object) -> list[t.Create]:
    return [node for node in t.nodes(tree) if isinstance(node, t.Create)]


def with_spare_objects(draft: Draft, schema: Schema) -> Draft:
    if not (created := creations(draft.effects)):
        return draft
    chain = [*dict.fromkeys(each.variable for each in created), AFTER]
    repeated = any(creations(node) for node in t.nodes(draft.effects) if isinstance(node, t.Each))
    if repeated or (len(chain) > 2 and not set(created) <= set(draft.effects)):
        raise Unsayable("the number of entities that it creates is not fixed")
    first, given = t.Fluent(UNUSED, (chain[0],)), {e.fluent for e in writes(draft.effects)}

    def taken(effect: Simple | t.Create) -> Iterator[t.Effect]:
        if not isinstance(effect, t.Create):
            yield effect
            return
        yield from (t.Assign(first, t.ZERO), t.Assign(t.Fluent(UNUSED, (AFTER,)), t.ONE))
        yield from mapped(_attributes(effect, schema), lambda e: [] if _target(e) in given else [e])

    needs = [draft.condition, first, *(t.Fluent(NEXT, pair) for pair in pairwise(chain))]
    parameters = draft.parameters | dict.fromkeys(chain, THING)
    return Draft(draft.name, parameters, all_of(needs), mapped(draft.effects, taken))


def _target(effect: Simple | t.Create) -> t.Fluent | None:
    return None if isinstance(effect, t.Create) else effect.fluent


def _attributes(creation: t.Create, schema: Schema) -> Iterator[t.Effect]:
    """What an entity has by being there, and by its type."""
    new = (creation.variable,)
    yield t.Assign(t.Fluent(t.TYPE, new), creation.type)
    for flag in filter(None, (ENTITY, schema.role.get("existence"))):
        yield t.Assign(t.Fluent(flag, new), t.ONE)
    for kind, values in schema.type_values.items():
        shared = (t.Assign(t.Fluent(name, new), t.Const(value)) for name, value in values.items())
        yield from when(literal(t.Compare("=", creation.type, t.Const(kind)), True), shared)
