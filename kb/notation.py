"""Typed terms and effects as the nested tuples that users see, and back. The forms are PDDL's.

A symbol of the schema comes before a word of the language, since a domain may well call a
predicate `in` or a function `total`.
"""

from collections.abc import Iterable
from typing import Any

from drillmaster.kb import terms as t
from drillmaster.kb.relations import COMPARISONS, Expr, Relation, is_variable
from drillmaster.kb.schema import Schema

ARITHMETIC = ("+", "-", "*", "/", "min", "max", "abs", "sqrt", "round_down")
WORDS = (
    *ARITHMETIC,
    *("exists", "forall", "imply", "total", "minimum", "maximum", "one"),
    *("about", "reachable", "walkable", "clearance"),
    *("when", "probabilistic", "assign", "increase", "decrease", "changes", "create"),
)


def expression(term: t.Term) -> Expr:
    match term:
        case t.Var(name):
            return name
        case t.Const(value):
            return value
        case t.Fluent(head, parts) | t.Arithmetic(head, parts):
            return (head, *map(expression, parts))
        case t.About(inner, tolerance):
            return ("about", expression(inner), tolerance)
        case t.Compare(op, left, right):
            return (op, expression(left), expression(right))
        case t.Not(part):
            return ("not", expression(part))
        case t.And(parts):
            return ("and", *map(expression, parts))
        case t.Or(parts):
            return ("or", *map(expression, parts))
        case t.Exists(variable, kind, body):
            return ("exists", (variable.name, "-", kind), expression(body))
        case t.ForAll(variable, kind, given, body):
            claim = expression(body)
            claim = claim if given == t.TRUE else ("imply", expression(given), claim)
            return ("forall", (variable.name, "-", kind), claim)
        case t.Aggregate(op, variable, kind, given, inner):
            return (op, (variable.name, "-", kind), expression(given), expression(inner))
        case t.Reachable(start, goal, source, target, kind, link):
            pair = (source.name, target.name, "-", kind)
            return ("reachable", expression(start), expression(goal), pair, expression(link))
        case t.Walkable(start, goal, through):
            return ("walkable", *map(expression, (*start, *goal)), ("through", *through))
        case t.Clearance(start, heading, through):
            return ("clearance", *map(expression, start), heading, ("through", *through))


def effect_expression(effect: t.Effect, schema: Schema) -> Relation:
    def block(effects: tuple[t.Effect, ...]) -> Relation:
        parts = [effect_expression(each, schema) for each in effects]
        return parts[0] if len(parts) == 1 else ("and", *parts)

    match effect:
        case t.Assign(fluent, value):
            subject: Relation = expression(fluent)
            if schema.kinds.get(fluent.symbol) == "flag":
                return subject if value == t.ONE else ("not", subject)
            word = "=" if fluent.symbol in schema.attribute else "assign"
            return (word, subject, expression(value))
        case t.Increase(fluent, amount, sign, limit):
            way, bound = ("increase", "up_to") if sign > 0 else ("decrease", "down_to")
            stop = () if limit is None else ((bound, expression(limit)),)
            return (way, expression(fluent), expression(amount), *stop)
        case t.Vary(fluent):
            return ("changes", expression(fluent))
        case t.Create(variable, kind):
            return ("create", variable.name, expression(kind))
        case t.When(condition, effects):
            return ("when", expression(condition), block(effects))
        case t.Each(variable, kind, effects):
            return ("forall", (variable.name, "-", kind), block(effects))
        case t.Chance(branches):
            pairs = [(expression(each.probability), block(each.effects)) for each in branches]
            return ("probabilistic", *(part for pair in pairs for part in pair))


def term_of(expr: Expr, schema: Schema) -> t.Term:
    """Takes the forms of goals too, such as (count TYPE OWNER)."""
    if not isinstance(expr, tuple):
        return t.Var(expr) if is_variable(expr) else t.Const(expr)

    def read(part: Expr) -> t.Term:
        return term_of(part, schema)

    head, *rest = expr
    match (None,) if _is_fluent(expr, schema) else expr:
        case ("not", part):
            return t.Not(read(part))
        case ("and", *_):
            return t.And(tuple(map(read, rest)))
        case ("or", *_):
            return t.Or(tuple(map(read, rest)))
        case ("imply", given, body):
            return t.Or((t.negation(read(given)), read(body)))
        case ("in", subject, tuple(values)):
            return t.disjunction(t.Compare("=", read(subject), read(each)) for each in values)
        case ("about", inner, tolerance):
            return t.About(read(inner), tolerance)
        case ("exists", (name, "-", kind), body):
            return t.Exists(t.Var(name), kind, read(body))
        case ("forall", (name, "-", kind), ("imply", given, body)):
            return t.ForAll(t.Var(name), kind, read(given), read(body))
        case ("forall", (name, "-", kind), body):
            return t.ForAll(t.Var(name), kind, t.TRUE, read(body))
        case ("total" | "minimum" | "maximum" | "one", (name, "-", kind), given, inner):
            return t.Aggregate(head, t.Var(name), kind, read(given), read(inner))
        case ("count", kind, owner):
            return _count(kind, owner, schema)
        case ("reachable", start, goal, (source, target, "-", kind), link):
            ends = t.Var(source), t.Var(target)
            return t.Reachable(read(start), read(goal), *ends, kind, read(link))
        case ("walkable", x, y, to_x, to_y, ("through", *through)):
            return t.Walkable((read(x), read(y)), (read(to_x), read(to_y)), tuple(through))
        case ("clearance", x, y, heading, ("through", *through)):
            return t.Clearance((read(x), read(y)), heading, tuple(through))
        case (op, left, right) if op in COMPARISONS:
            return t.Compare(head, read(left), read(right))
        case (op, *_) if op in ARITHMETIC:
            return t.Arithmetic(head, tuple(map(read, rest)))
    return t.Fluent(head, tuple(map(read, rest)))


def effects_of(exprs: Iterable[Relation], schema: Schema) -> tuple[t.Effect, ...]:
    return tuple(effect for expr in exprs for effect in _effects(expr, schema))


def _effects(expr: Relation, schema: Schema) -> tuple[t.Effect, ...]:
    def read(part: Expr) -> Any:
        return term_of(part, schema)

    match (None,) if _is_fluent(expr, schema) else expr:
        case ("and", *parts):
            return effects_of(parts, schema)
        case ("not", fluent):
            return (t.Assign(read(fluent), t.ZERO),)
        case ("=" | "assign", fluent, value):
            return (t.Assign(read(fluent), read(value)),)
        case ("increase" | "decrease" as way, fluent, amount, *stop):
            limit = read(stop[0][1]) if stop else None
            return (t.Increase(read(fluent), read(amount), 1 if way == "increase" else -1, limit),)
        case ("changes", fluent):
            return (t.Vary(read(fluent)),)
        case ("create", name, kind):
            return (t.Create(t.Var(name), read(kind)),)
        case ("when", condition, body):
            return (t.When(read(condition), _effects(body, schema)),)
        case ("forall", (name, "-", kind), body):
            return (t.Each(t.Var(name), kind, _effects(body, schema)),)
        case ("probabilistic", *parts):
            pairs = zip(parts[::2], parts[1::2], strict=True)
            return (t.Chance(tuple(t.Branch(read(p), _effects(e, schema)) for p, e in pairs)),)
    return (t.Assign(read(expr), t.ONE),)


def _is_fluent(expr: Relation, schema: Schema) -> bool:
    """A symbol that is also a word of the language stands for itself only in its own shape."""
    head, *arguments = expr
    if head not in schema.kinds or head not in WORDS:
        return head in schema.kinds
    arity = next((len(p.parameters) for p in schema.predicates if p.name == head), 1)
    declares = any(
        isinstance(part, tuple) and part[-2:-1] == ("-",) and is_variable(part[0])
        for part in arguments
    )
    return len(arguments) == arity and not declares


def _count(kind: str, owner: str, schema: Schema) -> t.Term:
    each, role = t.Var("?counted"), schema.role
    given: list[t.Term] = [t.Fluent(role["ready"], (each,))] if "ready" in role else []
    if "owner" in role:
        given.append(t.Compare("=", t.Fluent(role["owner"], (each,)), t.Const(owner)))
    return t.Aggregate("total", each, t.ANY if kind == "any" else kind, t.conjunction(given), t.ONE)
