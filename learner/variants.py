"""Operators that differ from the learned ones by one part: an effect, an amount or a literal."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence, Set
from itertools import product
from typing import Any

from msgspec.structs import astuple, replace

from drillmaster.kb import terms as t
from drillmaster.kb.operators import Operator
from drillmaster.learner.features import COORDINATE, Grammar
from drillmaster.learner.formulas import combination
from drillmaster.learner.simplify import simplified, simplified_effects

MAX_FEATURES = 8  # that an amount is tried with
SHIFTS = (0, 1, -1, 2, -2)  # that are added to each
NOTHING = t.When(t.FALSE, ())

Edit = tuple[t.Node, t.Node]  # a part, and what takes its place


def edited(operators: Sequence[Operator], edit: Edit) -> list[Operator]:
    """Outcomes that have become the same are one."""
    found: dict[object, Operator] = {}
    for operator in operators:
        if edit[0] in t.nodes((*operator.preconditions, *operator.effects)):
            needs = simplified(t.conjunction(_rewritten(operator.preconditions, edit)))
            effects = simplified_effects(_rewritten(operator.effects, edit), ())
            operator = replace(operator, preconditions=t.conjuncts(needs), effects=effects)
        if operator.effects and t.FALSE not in operator.preconditions:
            found.setdefault((operator.condition, frozenset(operator.effects)), operator)
    return list(found.values())


def effect_edits(
    effects: Iterable[t.Effect], grammar: Grammar, symbols: Set[str]
) -> Iterator[Edit]:
    """For each change to one of the symbols: none at all, or one by another amount."""
    for effect in effects:
        match effect:
            case t.When(_, inner):
                yield from effect_edits(inner, grammar, symbols)
            case t.Chance(branches):
                yield from effect_edits((e for b in branches for e in b.effects), grammar, symbols)
            case t.Each(variable, kind, inner):
                each = grammar.with_variable(grammar.scope.each(variable, kind), variable, kind)
                yield from effect_edits(inner, each, symbols)
            case t.Assign(fluent) | t.Increase(fluent) if fluent.symbol in symbols:
                yield effect, NOTHING
                if isinstance(effect, t.Increase) and not isinstance(effect.amount, t.About):
                    yield from ((effect, other) for other in _with_other_amounts(effect, grammar))


def literal_edits(operators: Sequence[Operator]) -> Iterator[Edit]:
    """Each part of a condition is left out."""
    for operator in operators:
        yield from ((need, t.TRUE) for need in operator.preconditions)
        for node in t.nodes((*operator.preconditions, *operator.effects)):
            match node:
                case t.When(condition):
                    yield from ((part, t.TRUE) for part in t.conjuncts(condition))
                case t.Or(parts):
                    yield from ((part, t.FALSE) for part in parts)


def changed_symbols(operators: Sequence[Operator]) -> set[str]:
    """The symbols that they change."""
    nodes = t.nodes(tuple(effect for operator in operators for effect in operator.effects))
    return {node.fluent.symbol for node in nodes if isinstance(node, t.Assign | t.Increase)}


def _rewritten(tree: Any, edit: Edit) -> Any:
    """A flag that is left out of a condition stays in the effect that sets it."""
    match tree:
        case _ if tree == edit[0]:
            return edit[1]
        case t.Assign() | t.Increase():
            return tree
        case t.Node():
            return type(tree)(*_rewritten(astuple(tree), edit))
        case tuple():
            return tuple(_rewritten(part, edit) for part in tree)
    return tree


def _with_other_amounts(effect: t.Increase, grammar: Grammar) -> Iterator[t.Increase]:
    plain = [f.term for f in grammar.numbers if f.cost < COORDINATE and f.term != effect.fluent]
    limit = effect.limit or (t.ZERO if effect.amount == effect.fluent else None)
    for shift, term in product(SHIFTS, (effect.amount, *plain[:MAX_FEATURES])):
        amount = combination([(1, term)], shift)
        if amount not in (effect.amount, t.ZERO):
            yield replace(effect, amount=amount, limit=limit)
