"""Features of an entity that a command does not name, but may need: a way, a tool, a thing nearby.
Also that two arguments are neighbours in some number.

The learner seeks such conditions once outcomes differ. Before a first success it cannot.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import combinations, permutations, product

import numpy as np

from drillmaster.kb import terms as t
from drillmaster.learner.features import (
    DIFFERENCE,
    FACT,
    MAX_PAIRED,
    NUMBER,
    REFERENCE,
    Feature,
    Grammar,
)
from drillmaster.learner.formulas import difference
from drillmaster.learner.scope import variables

SOME = t.Var("?witness")
MAX_COUNTED = 16


def witnesses(grammar: Grammar) -> list[Feature]:
    """Those that hold in some of the grammar's rows, or that a command could bring about."""
    links = (
        link
        for link in (*_links(grammar), *_neighbours(grammar))
        if grammar.scope.holds(link).any()
    )
    found = (*links, *_held(grammar), *_placed(grammar), *_near(grammar), *_prerequisites(grammar))
    return [Feature(term, "flag", FACT) for term in found]


def census(grammar: Grammar) -> list[Feature]:
    """Counts and sums over each type, over what refers to an argument, and over what is at a point."""
    timeline, existence = grammar.scope.timeline, grammar.schema.role.get("existence")
    changing = timeline.changing - {*grammar.schema.position, existence}
    groups: list[tuple[str, t.Term, float]] = [
        (kind, _has(reference, entity.term), NUMBER + entity.cost)
        for entity in grammar.entities
        for reference in timeline.references
        for kind in timeline.holders(reference)
        if entity.cost <= REFERENCE and reference in changing
        if grammar.scope.holds(t.Exists(SOME, kind, _has(reference, entity.term))).any()
    ]
    for point in grammar.points:
        there = t.And(tuple(map(_has, grammar.schema.position, (point.x, point.y))))
        groups += [(kind, there, FACT + point.cost) for kind in timeline.types]
    groups += [(kind, t.TRUE, DIFFERENCE) for kind in timeline.types]
    numbers = (a.name for a in grammar.schema.attributes if a.kind in ("number", "flag"))
    own = [name for name in numbers if name in changing]
    summed: dict[str, list[t.Term]] = {
        kind: [t.ONE, *(t.Fluent(a, (SOME,)) for a in own if kind in timeline.holders(a))]
        for kind in timeline.types
    }
    found = [
        Feature(t.Aggregate("total", SOME, kind, given, term), "number", cost)
        for kind, given, cost in groups
        for term in summed[kind]
    ]
    return _distinct(found, grammar)[:MAX_COUNTED]


def met(literals: Iterable[t.Term]) -> Iterator[Feature]:
    """The type of the entity that a quantified literal is about, since not all may count alike."""
    for literal in literals:
        match literal:
            case (
                t.Exists(variable, t.ANY, given)
                | t.Not(t.Exists(variable, t.ANY, given))
                | t.ForAll(variable, t.ANY, given)
            ):
                only = t.Aggregate("one", variable, t.ANY, given, variable)
                yield Feature(t.Fluent(t.TYPE, (only,)), "name", FACT)


def _distinct(features: list[Feature], grammar: Grammar) -> list[Feature]:
    """Those that vary, and otherwise than any plain feature or earlier one."""
    plain = grammar.scope.values([feature.term for feature in grammar.attributes])
    known, found = {values.tobytes() for values in plain}, []
    for feature in sorted(features, key=lambda feature: feature.cost):
        values = grammar.scope.value(feature.term)
        if (values != values[:1]).any() and values.tobytes() not in known:
            known.add(values.tobytes())
            found.append(feature)
    return found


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


def _placed(grammar: Grammar) -> Iterator[t.Term]:
    """For a command that names nothing: something is at an entity of some type, perhaps in some state."""
    timeline, scope = grammar.scope.timeline, grammar.scope
    if any(isinstance(root.term, t.Var) for root in grammar.roots):
        return
    inner = scope.each(SOME, t.ANY)
    names = [
        a.name
        for a in grammar.schema.attributes
        if a.kind == "name" and a.name in timeline.changing
    ]
    states = [
        _has(name, t.Const(timeline.codes.decoded(code)))
        for name in names
        for code in np.unique(inner.value(t.Fluent(name, (SOME,))))
        if not np.isnan(code)
    ]
    changing = (name for name in timeline.references if name in timeline.changing)
    for reference, kind in product(changing, timeline.types):
        there = t.Compare("=", t.Fluent(t.TYPE, (t.Fluent(reference, (SOME,)),)), t.Const(kind))
        for state in (t.TRUE, *states[:MAX_COUNTED]) if _ever(there, grammar) else ():
            yield t.Exists(SOME, t.ANY, t.conjunction((there, state)))


def _near(grammar: Grammar) -> Iterator[t.Term]:
    """Something of a type stands beside the first entity that has a place."""
    timeline = grammar.scope.timeline
    centres = [place.entity for place in grammar.places if place.entity]
    for centre, kind in product(centres[:1], timeline.types):
        if "chebyshev" in timeline.definitions:
            beside = t.Compare("<=", t.Fluent("chebyshev", (centre, SOME)), t.ONE)
            yield t.Exists(SOME, kind, beside)


def _prerequisites(grammar: Grammar) -> Iterator[t.Term]:
    """All that a fact ties to an argument have some flag, as the techniques that another builds on."""
    schema, timeline = grammar.schema, grammar.scope.timeline
    flags = [a.name for a in schema.attributes if a.kind == "flag" and not a.role]
    arguments = [root.term for root in grammar.roots if isinstance(root.term, t.Var)]
    ties = (p.name for p in schema.predicates if len(p.parameters) == 2 and not p.numeric)
    for tie, argument, flag in product(ties, arguments, flags):
        for pair in permutations((argument, SOME)):
            tied, has = t.Fluent(tie, pair), t.Fluent(flag, (SOME,))
            may_change = flag in timeline.changing or not _ever(has, grammar)
            if may_change and _ever(t.And((tied, t.Not(has))), grammar):
                yield t.ForAll(SOME, t.ANY, tied, has)


def _ever(condition: t.Term, grammar: Grammar) -> bool:
    return bool(grammar.scope.holds(t.Exists(SOME, t.ANY, condition)).any())


def _has(attribute: str, value: t.Term) -> t.Term:
    return t.Compare("=", t.Fluent(attribute, (SOME,)), value)
