"""Features that speak of where an effect would leave a number."""

from __future__ import annotations

from collections.abc import Iterator

from drillmaster.kb import terms as t
from drillmaster.learner.amounts import aggregates
from drillmaster.learner.bases import SIFTED
from drillmaster.learner.features import NUMBER, RELATION, Feature
from drillmaster.learner.formulas import combination, difference
from drillmaster.learner.sites import Site


def results(effects: tuple[t.Effect, ...], site: Site) -> Iterator[Feature]:
    """Whether the number would be used up; and where it would end, by itself and beside the others."""
    if (spent := _used_up(effects)) != t.FALSE:
        yield Feature(spent, "flag", SIFTED * aggregates(spent))
    for effect in t.nodes(effects):
        if isinstance(effect, t.Increase) and not isinstance(effect.amount, t.About):
            cost = SIFTED * aggregates(effect)
            yield from [Feature(_used_up((effect,)), "flag", cost)] * (effect.sign < 0)
            if isinstance(effect.amount, t.Const):
                continue
            result = combination([(1, effect.fluent), (effect.sign, effect.amount)])
            yield Feature(result, "number", 3 * NUMBER + cost)
            for other in site.grammar.numbers:
                if other.term not in t.nodes(result):
                    yield Feature(
                        difference(result, other.term), "number", 3 * NUMBER + cost + other.cost
                    )
                    if effect.sign > 0 and getattr(other.term, "args", None) == effect.fluent.args:
                        yield Feature(t.Compare("<=", result, other.term), "flag", RELATION + cost)


def _used_up(effects: tuple[t.Effect, ...]) -> t.Term:
    ways: list[t.Term] = []
    for effect in effects:
        match effect:
            case t.When(condition, inner) if _used_up(inner) != t.FALSE:
                ways.append(t.conjunction((condition, _used_up(inner))))
            case t.Increase(fluent, amount, -1) if not isinstance(amount, t.About):
                ways.append(t.Compare("<=", fluent, amount))
    return t.disjunction(ways)
