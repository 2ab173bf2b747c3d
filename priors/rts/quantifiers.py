"""`exists` and `forall`, spelled out for the entities of a state."""

from collections.abc import Iterator

from drillmaster.kb.relations import Expr, Id, Relation
from drillmaster.kb.state import ANY_TYPE, State
from drillmaster.kb.terms import ANY, TYPE

QUANTIFIERS = ("exists", "forall")
UNSEEN = "(unseen)"  # stands for any enemy that fog may hide; no id is written so


def members(quantified: Relation, state: State) -> list[Id]:
    """As for `count`, only finished entities are meant."""
    kind, schema = quantified[1][2], state.schema
    kinds = {each for each in schema.type_values if kind == ANY or schema.is_a(each, kind)}
    return [
        entity
        for entity in state.living()
        if state.get(entity, TYPE) in kinds and state.by_role(entity, "ready", True)
    ]


def instance(quantified: Relation, entity: Id) -> Relation:
    body: Relation = _replaced(quantified[2], quantified[1][0], entity)
    return body


def instances(quantified: Relation, state: State) -> Iterator[Relation]:
    """Under fog there is one more for each rival, which is unknown while it has anything left."""
    yield from (instance(quantified, entity) for entity in members(quantified, state))
    for rival in state.schema.rivals if state.fog else ():
        body = _replaced(instance(quantified, UNSEEN), (state.schema.role["owner"], UNSEEN), rival)
        left = ("count", ANY_TYPE, rival)
        is_all = quantified[0] == "forall"
        yield ("or", body, ("=", left, 0)) if is_all else ("and", body, (">", left, 0))


def _replaced(expr: Expr, old: Expr, new: Expr) -> Expr:
    if expr == old:
        return new
    if not isinstance(expr, tuple) or (expr[0] in QUANTIFIERS and expr[1][0] == old):
        return expr
    return tuple(_replaced(part, old, new) for part in expr)
