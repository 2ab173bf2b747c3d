"""Says conditions and effects in fewer words, given what is known to hold."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from msgspec.structs import astuple

from drillmaster.kb import terms as t
from drillmaster.kb.definitions import WRAPPED
from drillmaster.learner.formulas import combination
from drillmaster.learner.sites import guarded

Known = tuple[t.Term, ...]


def simplified(term: t.Term, known: Known = ()) -> t.Term:
    match term:
        case _ if term in known:
            return t.TRUE
        case t.And(parts) | t.Or(parts):
            return _joined(list(parts), isinstance(term, t.And), known)
        case t.Not(part):
            inner = simplified(part, known)
            return (
                t.negation(inner) if inner in (t.TRUE, t.FALSE) else _decided(t.Not(inner), known)
            )
        case t.Compare(op, left, right):
            return _decided(t.Compare(op, _value(left, known), _value(right, known)), known)
    return _decided(_value(term, known), known)


def simplified_effects(effects: Iterable[t.Effect], known: Known) -> tuple[t.Effect, ...]:
    found = [each for effect in effects for each in _effect(effect, known)]
    return tuple(_plainer(effect, found) for effect in found)


def _plainer(effect: t.Effect, others: list[t.Effect]) -> t.Effect:
    """A flag that is ended, and added where it did not hold, reads better as switched; and
    a number that falls by all of itself as set to 0, unless another effect may add to it.
    """
    match effect:
        case t.Increase(fluent, amount, -1) if amount == fluent:
            changes = (e.fluent.symbol for e in t.nodes(tuple(others)) if isinstance(e, t.Increase))
            return effect if list(changes).count(fluent.symbol) > 1 else t.Assign(fluent, t.ZERO)
        case t.Assign(flag, t.ZERO) if t.When(t.Not(flag), (t.Assign(flag, t.ONE),)) in others:
            return t.When(flag, (effect,))
    return effect


def _effect(effect: t.Effect, known: Known) -> Iterator[t.Effect]:
    match effect:
        case t.When(condition, inner):
            condition = simplified(condition, known)
            if parts := simplified_effects(inner, (*known, *t.conjuncts(condition))):
                yield from guarded(condition, parts)
        case t.Each(variable, kind, inner):
            if parts := simplified_effects(inner, known):
                yield t.Each(variable, kind, parts)
        case t.Chance(branches):
            kept = (t.Branch(b.probability, simplified_effects(b.effects, known)) for b in branches)
            if some := tuple(branch for branch in kept if branch.effects):
                yield t.Chance(some)
        case t.Assign(fluent, value):
            value = _value(value, known)
            match value:
                case t.Arithmetic("+" | "-" as op, (old, amount)) if old == fluent:
                    yield t.Increase(fluent, amount, 1 if op == "+" else -1)
                case _ if value != fluent:
                    yield t.Assign(_value(fluent, known), value)
        case _:
            yield _value(effect, known)


def _joined(parts: list[t.Term], is_and: bool, known: Known) -> t.Term:
    """Each part may take the others as given: as true in a conjunction, as false in a disjunction."""
    for at in range(len(parts)):
        others = (part if is_and else t.negation(part) for part in parts[:at] + parts[at + 1 :])
        parts[at] = simplified(parts[at], (*known, *t.conjuncts(t.conjunction(others))))
    if is_and:
        return t.FALSE if t.FALSE in parts else t.conjunction(parts)
    return t.disjunction(parts)


def _decided(literal: t.Term, known: Known) -> t.Term:
    if literal in known or t.negation(literal) in known:
        return t.TRUE if literal in known else t.FALSE
    match literal:
        case t.Compare("=", t.Const(a), t.Const(b)):
            return t.TRUE if a == b else t.FALSE
        case t.Compare(">=", left, right) if left == right:
            return t.TRUE
        case t.Compare(">=", subject, t.Const(int(bound) | float(bound))):
            floors = (
                f.right
                for f in known
                if isinstance(f, t.Compare) and f.op in (">=", ">") and f.left == subject
            )
            if any(isinstance(floor, t.Const) and float(floor.value) >= bound for floor in floors):
                return t.TRUE
        case t.Compare("=", subject, t.Const()) if _fixed(subject, known):
            return t.FALSE
    return literal


def _fixed(subject: t.Term, known: Known) -> t.Const | None:
    for fact in known:
        match fact:
            case t.Compare("=", left, t.Const() as value) if left == subject:
                return value
    return None


def _value(tree: Any, known: Known) -> Any:
    """A parameter's known value is put in, and sums with a condition in them are worked out."""
    match tree:
        case t.Var():
            return _fixed(tree, known) or tree
        case t.Arithmetic("+" | "-" as op, (left, right)) if _has_condition(tree):
            sides = (_number(side, known) for side in (left, right))
            return combination(zip((1, 1 if op == "+" else -1), sides, strict=True))
        case t.Arithmetic("*", (t.Const(int(weight) | float(weight)), t.Compare() as condition)):
            return combination([(weight, _number(condition, known))])
        case t.Fluent(symbol, (aim,)) if symbol in WRAPPED:  # an entity is on the map already
            aim = _value(aim, known)
            return aim if isinstance(aim, t.Fluent) else t.Fluent(symbol, (aim,))
        case t.Exists(variable, kind, body):
            return t.Exists(variable, kind, simplified(body, known))
        case t.Node():
            return type(tree)(*(_value(part, known) for part in astuple(tree)))
        case tuple():
            return tuple(_value(part, known) for part in tree)
    return tree


def _has_condition(term: t.Arithmetic) -> bool:
    return any(
        isinstance(part, t.Compare) or (isinstance(part, t.Arithmetic) and _has_condition(part))
        for part in term.operands
    )


def _number(term: t.Term, known: Known) -> Any:
    if not isinstance(term, t.Compare):
        return _value(term, known)
    decided = simplified(term, known)
    return {t.TRUE: t.ONE, t.FALSE: t.ZERO}.get(decided, decided)
