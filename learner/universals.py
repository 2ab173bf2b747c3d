"""Universal preconditions that a recording cannot show, since few of its steps could have broken them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice

from drillmaster.kb import terms as t
from drillmaster.learner.features import fits
from drillmaster.learner.presumptions import COMPOUND, Presumptions
from drillmaster.learner.scope import variables

LEAST_STEPS = 20  # of a command, for what held of the entities that it changes to be presumed


def universals(
    own: Presumptions, presumed: Mapping[Presumptions, Sequence[t.Term]]
) -> list[t.Term]:
    """Those that held at every step, and that the other needs do not imply in the states seen."""
    found: list[t.Term] = []
    for need in chain(_borrowed(own, presumed), _of_the_affected(own)):
        for term in islice(filter(own.always, _with_exceptions(own, need)), 1):
            rest = [*own.confirmed, *presumed[own], *found]
            if not own.background.rows(rest, own.parameters).holds(term).all():
                found.append(term)
    return found


def _borrowed(
    own: Presumptions, presumed: Mapping[Presumptions, Sequence[t.Term]]
) -> Iterator[t.ForAll]:
    """Those of the other commands whose parameters have the same types."""
    ours, kinds = [v for v, _ in own.parameters], [kind for _, kind in own.parameters]
    for other, needs in presumed.items():
        if other is not own and [kind for _, kind in other.parameters] == kinds:
            names = dict(zip((v for v, _ in other.parameters), ours, strict=True))
            renamed = (_as_universal(t.replaced(need, names)) for need in needs)
            yield from (need for need in renamed if isinstance(need, t.ForAll))


def _of_the_affected(own: Presumptions) -> Iterator[t.ForAll]:
    """A command that changes all the entities in some fixed relation may ask something of them too."""
    if not COMPOUND & set(own.schema.requirements) or own.way.fired.sum() < LEAST_STEPS:
        return
    changing = own.timeline.changing
    flags = [p for p in own.schema.predicates if p.name in changing and not p.numeric]
    for each in (effect for effect in own.way.effects if isinstance(effect, t.Each)):
        conditions = (effect.condition for effect in each.effects if isinstance(effect, t.When))
        for given in (part for condition in conditions for part in t.conjuncts(condition)):
            is_fixed = isinstance(given, t.Fluent) and given.symbol not in changing
            for flag in flags if is_fixed and {each.variable} < variables(given) else ():
                if len(flag.parameters) == 1 and fits(
                    own.schema, each.type, flag.parameters[0].type
                ):
                    fact = t.Fluent(flag.name, (each.variable,))
                    for claim in (fact, t.Not(fact)):
                        yield t.ForAll(each.variable, each.type, given, claim)


def _with_exceptions(own: Presumptions, need: t.ForAll) -> Iterator[t.ForAll]:
    """As it is, and then for all but one of the parameters."""
    yield need
    for variable, kind in own.parameters:
        if own.schema.is_a(kind, need.type):
            given = t.conjunction((need.given, t.Not(t.Compare("=", need.variable, variable))))
            yield t.ForAll(need.variable, need.type, given, need.body)


def _as_universal(term: t.Term) -> t.Term:
    match term:
        case t.Not(t.Exists(variable, kind, body)):
            return t.ForAll(variable, kind, t.TRUE, t.negation(body))
    return term
