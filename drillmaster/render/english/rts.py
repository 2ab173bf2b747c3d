"""The events of the RTS prior in plain words."""

import re

from drillmaster.kb.events import Precondition
from drillmaster.kb.relations import Expr, Relation, is_variable, text
from drillmaster.kb.schema import Schema

GROUPS = {
    "enemies": "all enemies",
    "near_path": "the enemies near the straight path",
    "near_end": "the enemies near the path's end",
}
ENDS = {"arriving": "gets there", "killing": "has made the kill"}
NAMES = {"?aim": "the enemy at the point", "?e": "an enemy"}
MEASURES = {
    "path_gap": "{0}'s distance from the path",
    "end_gap": "{0}'s distance from the path's end",
    "path_length": "the length of the path",
    "distance": "the distance from {0} to {1}",
    "nearest": "the gap from {1} to our nearest {0}",
    "-": "{0} less {1}",
    "/": "{0} over {1}",
    "+": "{0} plus {1}",
}


def condition(precondition: Precondition, schema: Schema) -> str:
    quantity, bound = precondition.quantity, precondition.bound
    if precondition.flag:
        return _flag(quantity, precondition.op == ">=")
    match quantity, precondition.op:
        case ("harm", end), ">=" | "<=":
            limit = "at least" if precondition.op == ">=" else "at most"
            return f"it would lose {limit} {bound:.0%} of its life before it {ENDS[end]}"
        case ("count", kind, schema.player), ">=" if bound == 1:
            return f"we have a {kind}"
        case ("type", entity), "in":
            return f"{phrase(entity, schema)} is a {' or '.join(map(str, bound))}"
    if precondition.op in (">=", "<="):
        limit = "at least" if precondition.op == ">=" else "at most"
        about = "about " if precondition.spread else ""
        return f"{phrase(quantity, schema)} is {limit} {about}{phrase(bound, schema)}"
    names = " or ".join(map(str, bound))
    return f"{phrase(quantity, schema)} is {'' if precondition.op == 'in' else 'not '}{names}"


def effect(relation: Relation, schema: Schema) -> str:
    match relation:
        case ("=", (axis, unit), value) if axis in schema.position and is_variable(value):
            return f"{phrase(unit, schema)} gets to the point"
        case ("=" | "assign", term, value):
            return f"{phrase(term, schema)} becomes {phrase(value, schema)}"
        case ("increase", ("count", kind, _), 1):
            return f"a {kind} is made"
        case ("increase" | "decrease" as way, term, amount):
            verb = "rises" if way == "increase" else "falls"
            return f"{phrase(term, schema)} {verb} by {phrase(amount, schema)}"
        case ("yields", term, amount):
            return f"{phrase(term, schema)} rises by {amount} in each round"
        case ("not", (name, unit)) if name == schema.role.get("existence"):
            return f"{phrase(unit, schema)} is killed"
        case ("near", unit, other):
            return f"{phrase(unit, schema)} ends up near {phrase(other, schema)}"
        case ("not", fact):
            return f"{text(fact)} ends"
    return f"{text(relation)} comes to hold"


def phrase(expr: Expr, schema: Schema) -> str:
    if not isinstance(expr, tuple):
        return NAMES.get(expr, f"the {expr[1:]}") if is_variable(expr) else text(expr)
    head, *parts = expr
    words = [phrase(part, schema) for part in parts]
    if expr[:2] == ("least", "enemies") and parts[1] in (("end_gap", "?e"), ("path_gap", "?e")):
        return words[1].replace(NAMES["?e"], "the nearest enemy")
    if head in ("sum", "least"):
        group = GROUPS[parts[0]]
        if parts[1] == 1:
            return f"the number of {group.removeprefix('the ')}"
        return f"{words[1]}, {'added up over' if head == 'sum' else 'at its least among'} {group},"
    if head == "harm":
        return f"the share of its life that the unit would lose before it {ENDS[parts[0]]}"
    if head == "frames":
        return f"the time until the unit {ENDS[parts[0]]}"
    if head == "count":
        return f"the number of {parts[0]}" + ("" if parts[1] == schema.player else f" ({parts[1]})")
    if head in schema.figure and (meaning := schema.figure[head].meaning):
        slots = dict(zip(("?a", "?b", "?t frames"), words, strict=False))
        return re.sub(r"\?[ab]|\?t frames", lambda slot: slots.get(slot[0], slot[0]), meaning)
    if head in MEASURES and len(words) <= 2:
        return MEASURES[head].format(*words)
    if len(parts) == 1:
        return f"the stock of {head}" if parts[0] == schema.player else f"{words[0]}'s {head}"
    return text(expr)


def _flag(quantity: Expr, holds: bool) -> str:
    if quantity[0] == "possible":
        where = "there" if quantity[1] == "arriving" else "at the target"
        return f"the unit {'can' if holds else 'cannot'} get {where}"
    return f"{text(quantity)} {'holds' if holds else 'does not hold'}"
