"""What games nearly always demand of a command, and so is presumed if it held at every success."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from drillmaster.kb import terms as t
from drillmaster.kb.schema import SIDES, Schema
from drillmaster.learner.features import FACT, RELATION, Grammar, has_edges
from drillmaster.learner.formulas import combination
from drillmaster.learner.scope import variables
from drillmaster.learner.timeline import Mask


def usual_needs(grammar: Grammar, effects: tuple[t.Effect, ...], fired: Mask) -> list[t.Term]:
    """Its prices, the facts and flags of what it names, their types, and how they are related."""
    scope, timeline, role = grammar.scope, grammar.scope.timeline, grammar.schema.role
    found = [
        *_prices(effects, grammar),
        *(fact.term for fact in grammar.facts if fact.cost == FACT),
    ]
    if not timeline.watched:
        standing = {role.get("existence"), role.get("ready")} & timeline.changing
        ended = {
            e.fluent for e in t.nodes(effects) if isinstance(e, t.Assign) and e.value == t.ZERO
        }
        flags = (f.term for f in grammar.attributes if f.kind == "flag" and f.cost == FACT)
        found += [
            flag for flag in flags if flag in ended or getattr(flag, "symbol", "") in standing
        ]
        player = {t.Const(grammar.schema.player)}
        found += [
            f.term
            for f in grammar.relations
            if f.cost <= RELATION + 0.5
            and len(variables(f.term) | player.intersection(t.nodes(f.term))) > 1
        ]
        found += [*_types(grammar, fired), *edges(effects, grammar.schema)]
    holds = (scope.values(found)[:, fired] == 1).all(axis=1)
    return list(dict.fromkeys(found[at] for at in np.flatnonzero(holds)))


def edges(effects: tuple[t.Effect, ...], schema: Schema) -> Iterator[t.Term]:
    """A step must end on the map."""
    sides = dict(zip(schema.position, SIDES, strict=True)) if has_edges(schema) else {}
    for effect in effects:
        match effect:
            case t.Increase(axis, t.Const() as step, sign, None) if axis.symbol in sides:
                end, side = combination([(1, axis), (1, step)]), t.Fluent(sides[axis.symbol])
                yield t.Compare("<", end, side) if sign > 0 else t.Compare(">=", axis, step)


def _prices(
    effects: tuple[t.Effect, ...], grammar: Grammar, given: t.Term = t.TRUE
) -> Iterator[t.Term]:
    """What is taken must be there, if it has never been below zero. A life is not a price."""
    timeline = grammar.scope.timeline
    for effect in effects:
        match effect:
            case t.When(condition, inner):
                yield from _prices(inner, grammar, t.conjunction((given, condition)))
            case t.Chance(branches):
                yield from (price for b in branches for price in _prices(b.effects, grammar, given))
            case t.Increase(fluent, amount, -1, None) if not isinstance(amount, t.About):
                if not timeline.is_signed(fluent.symbol) and _is_spent(fluent, grammar):
                    price = t.disjunction((t.negation(given), t.Compare(">=", fluent, amount)))
                    if given == t.TRUE or not grammar.scope.holds(price).all():
                        yield price


def _is_spent(fluent: t.Fluent, grammar: Grammar) -> bool:
    """Another entity's number is worn down, and not paid, if it is known as its life or it dies of it."""
    schema = grammar.schema
    if fluent.symbol in schema.lives or fluent.symbol in schema.position:
        return False
    is_own = not variables(fluent) or fluent.args[:1] == (grammar.roots[0].term,)
    return (
        is_own
        or schema.role.get("existence") not in grammar.scope.timeline.changing
        or fluent.symbol in schema.stocks
    )


def _types(grammar: Grammar, fired: Mask) -> Iterator[t.Term]:
    """A parameter of no declared type that was always of one, or of one family."""
    timeline = grammar.scope.timeline
    for variable, kind, _ in (root for root in grammar.roots if isinstance(root.term, t.Var)):
        seen = types_seen(variable, grammar, fired)
        family = min((f for f in timeline.families if {*seen} <= {*f}), key=len, default=())
        names = seen if len(seen) == 1 else family
        if names and kind == t.ANY and not timeline.subtypes(kind) <= {*names}:
            yield is_one_of(variable, names)


def types_seen(entity: t.Term, grammar: Grammar, rows: Mask) -> tuple[str, ...]:
    codes = np.unique(grammar.scope.value(t.Fluent(t.TYPE, (entity,)))[rows])
    return (
        ()
        if np.isnan(codes).any()
        else tuple(str(grammar.scope.timeline.codes.decoded(code)) for code in codes)
    )


def is_one_of(entity: t.Term, kinds: tuple[str, ...]) -> t.Term:
    return t.disjunction(
        t.Compare("=", t.Fluent(t.TYPE, (entity,)), t.Const(kind)) for kind in sorted(kinds)
    )
