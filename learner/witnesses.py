"""Features of an entity that a command does not name, but may need: a way, a tool, a thing nearby.
Also that two arguments are neighbours in some number.

The learner seeks such conditions once outcomes differ. Before a first success it cannot.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations, permutations, product

from drillmaster.kb import terms as t
from drillmaster.learner.features import FACT, MAX_PAIRED, NUMBER, REFERENCE, Feature, Grammar
from drillmaster.learner.formulas import difference
from drillmaster.learner.scope import variables

SOME = t.Var("?witness")


def witnesses(grammar: Grammar) -> list[Feature]:
    """Those that hold in some of the grammar's rows, or that a command could bring about."""
    links = (
        link
        for link in (*_links(grammar), *_neighbours(grammar))
        if grammar.scope.holds(link).any()
    )
    return [Feature(term, "flag", FACT) for term in (*links, *_held(grammar), *_near(grammar))]


def _links(grammar: Grammar) -> Iterator[t.Term]:
    """Something with two references joins two entities."""
    timeline = grammar.scope.timeline
    entities = [entity.term for entity in grammar.entities if entity.cost <= REFERENCE]
    for first, second in combinations(timeline.references, 2):
        if (kinds := timeline.holders(first)) == timeline.holders(second):
            ends = [end for end in entities if getattr(end, "symbol", "") not in (first, second)]
            for pair in combinations(ends, 2):
                ways = (t.And((_has(first, a), _has(second, b))) for a, b in permutations(pair))
                yield t.Exists(SOME, timeline.covering(kinds), t.Or(tuple(ways)))


def _neighbours(grammar: Grammar) -> Iterator[t.Term]:
    """One argument's number is the next after another's, as with ranks or floors."""
    own = [f.term for f in grammar.numbers if f.cost == NUMBER and variables(f.term)]
    for a, b in permutations(own[:MAX_PAIRED], 2):
        if isinstance(a, t.Fluent) and isinstance(b, t.Fluent) and a.symbol == b.symbol:
            yield t.Compare("=", difference(a, b), t.ONE)


def _held(grammar: Grammar) -> Iterator[t.Term]:
    """Something refers to the first argument, and perhaps shares a name with another."""
    timeline = grammar.scope.timeline
    arguments = [root.term for root in grammar.roots if isinstance(root.term, t.Var)]
    names = [a.name for a in grammar.schema.attributes if a.kind == "name"]
    changing = (name for name in timeline.references if name in timeline.changing)
    for reference, holder in product(changing, arguments[:1]):
        held = _has(reference, holder)
        yield from (t.Exists(SOME, kind, held) for kind in timeline.holders(reference))
        for name, other in product(names, arguments[1:]):
            yield t.Exists(SOME, t.ANY, t.And((held, _has(name, t.Fluent(name, (other,))))))


def _near(grammar: Grammar) -> Iterator[t.Term]:
    """Something of a type stands beside the first entity that has a place."""
    timeline = grammar.scope.timeline
    centres = [place.entity for place in grammar.places if place.entity]
    for centre, kind in product(centres[:1], timeline.types):
        if "chebyshev" in timeline.definitions:
            beside = t.Compare("<=", t.Fluent("chebyshev", (centre, SOME)), t.ONE)
            yield t.Exists(SOME, kind, beside)


def _has(attribute: str, value: t.Term) -> t.Term:
    return t.Compare("=", t.Fluent(attribute, (SOME,)), value)
