"""The effects that this prior knows by their form: a death, a new unit, and a unit that is used up."""

from collections.abc import Iterable

from drillmaster.kb.relations import Expr, Id, Relation
from drillmaster.kb.schema import Schema


def death_of(entity: Expr, schema: Schema) -> Relation:
    return ("not", (schema.role["existence"], entity))


def victims(effects: Iterable[Relation], schema: Schema) -> list[Id]:
    return [e[1][1] for e in effects if e[0] == "not" and e[1][0] == schema.role["existence"]]


def is_making(effect: Relation) -> bool:
    return bool(effect[0] == "increase" and effect[1][0] == "count")


def is_using_up(effect: Relation) -> bool:
    return bool(effect[0] == "decrease" and effect[1][0] == "count")
