"""Features that say one place can be reached from another, through cells or along links."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import combinations, permutations, product

import numpy as np
from msgspec.structs import replace

from drillmaster.kb import terms as t
from drillmaster.kb.schema import SIDES
from drillmaster.learner.evidence import split_loss
from drillmaster.learner.features import PLACE, Feature, Grammar, Place
from drillmaster.learner.scope import Scope
from drillmaster.learner.timeline import Mask, Timeline

MAX_RELATIONS = 5  # that a chain may mix
MAX_CELLS = 20_000  # a larger map is measured in points, and not walked cell by cell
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

    yield from _walks(grammar, positives, score)
    yield from _chains(grammar, positives, score, gates)


def has_cells(scope: Scope) -> bool:
    return not (scope.values([t.Fluent(side) for side in SIDES]).prod(axis=0) > MAX_CELLS).any()


def _walks(
    grammar: Grammar, positives: Mask, score: Callable[[t.Term], float]
) -> Iterator[Feature]:
    """Through as few kinds as explain as much; but an entity blocks only if that explains more."""
    timeline = grammar.scope.timeline
    if not has_cells(grammar.scope):
        return
    before, after = grammar.scope, grammar.scope.later()

    def moves(place: Place) -> int:
        shifts = np.abs(after.values(place[:2]) - before.values(place[:2]))
        return int((shifts[:, positives] > 0).any(axis=0).sum())

    places = [place for place in grammar.places if place.cost < PLACE]
    places.sort(key=moves, reverse=True)  # the walker comes first
    kinds = (*grammar.schema.terrain, *timeline.types)
    for start, goal in product(places[:1], places[1:]):

        def walk(closed: set[str], ends: tuple[Place, Place] = (start, goal)) -> t.Walkable:
            return t.Walkable(ends[0][:2], ends[1][:2], tuple(k for k in kinds if k not in closed))

        closed: set[str] = set()
        while rest := [closed | {kind} for kind in kinds if kind not in closed]:
            if score(walk(best := min(rest, key=lambda more: score(walk(more))))) > score(
                walk(closed)
            ):
                break
            closed = best
        for kind in timeline.types:
            closed -= {kind} if score(walk(closed - {kind})) < score(walk(closed)) + 1 else set()
        is_open = not {*grammar.schema.terrain} <= closed or not grammar.schema.terrain
        if is_open and score(walk(closed)) < score(walk(set())) - 1:
            yield Feature(walk(closed), "flag", ROUTE + len(closed) / 2)


def _chains(
    grammar: Grammar, positives: Mask, score: Callable[[t.Term], float], gates: Gates
) -> Iterator[Feature]:
    """Along relations between entities of one type, perhaps only through some of them."""
    source, target, timeline = (
        grammar.fresh("?here"),
        grammar.fresh("?next"),
        grammar.scope.timeline,
    )
    relations: dict[str, list[str]] = {}
    for predicate in grammar.schema.predicates:
        kinds = [parameter.type for parameter in predicate.parameters]
        if not predicate.numeric and len(kinds) == 2 and _is_link(predicate.name, timeline):
            relations.setdefault(timeline.covering(timeline.holders(predicate.name)), []).append(
                predicate.name
            )
    links = {
        t.Reachable(a, b, source, target, kind, t.FALSE): [
            t.Fluent(name, (source, target)) for name in names
        ]
        for kind, names in relations.items()
        for a, b in permutations(_ends(grammar, kind, positives)[:3], 2)
    }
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


def _is_link(name: str, timeline: Timeline) -> bool:
    return bool({*timeline.holders(name, 0)} & {*timeline.holders(name, 1)})


def _ends(grammar: Grammar, kind: str, rows: Mask) -> list[t.Term]:
    """The terms that mostly stand for an entity of the type."""
    timeline = grammar.scope.timeline
    codes = [timeline.codes[name] for name in timeline.subtypes(kind)]
    types = grammar.scope.values([t.Fluent(t.TYPE, (e.term,)) for e in grammar.entities])
    shares = np.isin(types[:, rows], codes).sum(axis=1) / max(1, rows.sum())
    return [e.term for e, share in zip(grammar.entities, shares, strict=True) if share > 0.5]
