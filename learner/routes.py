"""Features that say one place can be reached from another, through cells or along links."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import combinations, permutations

import numpy as np
from msgspec.structs import replace

from drillmaster.kb import terms as t
from drillmaster.learner.evidence import split_loss
from drillmaster.learner.features import PLACE, Feature, Grammar
from drillmaster.learner.timeline import Mask

MAX_RELATIONS = 5  # that a chain may mix
ROUTE = 2.6  # nats

Gates = Callable[[t.Var], Iterator[t.Term]]  # conditions on an entity that may let one through it


def routes(grammar: Grammar, positives: Mask, negatives: Mask, gates: Gates) -> Iterator[Feature]:
    def score(route: t.Term) -> float:
        holds = grammar.scope.holds(route)
        return float(
            split_loss(
                (holds & positives).sum(),
                (holds & negatives).sum(),
                positives.sum(),
                negatives.sum(),
            )
        )

    yield from _walks(grammar, score)
    yield from _chains(grammar, positives, score, gates)


def _walks(grammar: Grammar, score: Callable[[t.Term], float]) -> Iterator[Feature]:
    """Kinds are taken out of those that can be passed, for as long as that explains more."""
    timeline = grammar.scope.timeline
    places = [place for place in grammar.places if place.cost < PLACE]
    kinds = (*grammar.schema.terrain, *timeline.types)
    groups = [*((kind,) for kind in kinds), *timeline.families]
    for goal in places[1:]:
        walk, blockers = t.Walkable(places[0][:2], goal[:2], kinds), 0
        while walk.through:
            fewer = (tuple(kind for kind in walk.through if kind not in group) for group in groups)
            best = min((replace(walk, through=through) for through in fewer), key=score)
            if score(best) >= score(walk) - 1:
                break
            walk, blockers = best, blockers + 1
        yield from [Feature(walk, "flag", ROUTE + blockers)] if blockers else []


def _chains(
    grammar: Grammar, positives: Mask, score: Callable[[t.Term], float], gates: Gates
) -> Iterator[Feature]:
    """Along relations between entities of one type, perhaps only through some of them."""
    source, target, timeline = (
        grammar.fresh("?here"),
        grammar.fresh("?next"),
        grammar.scope.timeline,
    )
    links: dict[t.Reachable, list[t.Term]] = {}
    for predicate in grammar.schema.predicates:
        kinds = {parameter.type for parameter in predicate.parameters}
        if predicate.numeric or len(predicate.parameters) != 2 or len(kinds) > 1:
            continue
        linked = timeline.grounds.arguments[
            timeline.changes.grounds[timeline.history(predicate.name)]
        ]
        ends = [
            e.term
            for e in grammar.entities
            if all(
                np.isin(grammar.scope.value(e.term)[positives], linked[:, at]).mean() > 0.5
                for at in (0, 1)
            )
        ]
        for a, b in permutations(ends[:3], 2):
            chain = t.Reachable(a, b, source, target, predicate.parameters[0].type, t.FALSE)
            links.setdefault(chain, []).append(t.Fluent(predicate.name, (source, target)))
    found = [
        replace(chain, link=t.disjunction(some))
        for chain, facts in links.items()
        for size in (1, 2, 3)
        for some in combinations(facts[:MAX_RELATIONS], size)
    ]
    for chain in sorted(found, key=score)[:2]:
        gated = (replace(chain, link=t.conjunction((chain.link, gate))) for gate in gates(target))
        yield Feature(chain, "flag", ROUTE)
        if grammar.scope.holds(chain)[positives].all():  # a gate can only take routes away
            yield from (Feature(term, "flag", ROUTE + 2) for term in sorted(gated, key=score)[:1])
