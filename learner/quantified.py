"""Features that range over entities: exists, counts, sums and reachability.

There are too many to list, so they are sought for the rows that plainer features leave mixed.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import combinations, permutations
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from drillmaster.kb import terms as t
from drillmaster.learner.evidence import code_length
from drillmaster.learner.features import COORDINATE, PLACE, Feature, Grammar
from drillmaster.learner.scope import variables
from drillmaster.learner.table import AT_LEAST, EQUAL, UNEQUAL, Table
from drillmaster.learner.timeline import Floats, Ints, Mask

MAX_CUTS = 10  # of one number
MAX_FIRST = 150  # literals that a conjunction may start with
MAX_LINKS = 30  # over which counts and sums are offered
MAX_SUMMED = 6  # attributes
MAX_RELATIONS = 5  # that a chain may mix
MAX_DEPTH = 4
BEAM = 10
KEPT = 3  # conjunctions, for each set of rows
QUANTIFIER = 0.5  # nats
AGGREGATE, PATH = 2.5, 2.6

Loss = Callable[[Ints, Ints], Floats]  # of the positives and negatives in which some entity fits


class Finding(NamedTuple):
    term: t.Exists
    cost: float
    score: float


class Domain:
    """The entities of one type. A literal is a bit for each place among them and each row."""

    def __init__(self, outer: Grammar, kind: str) -> None:
        self.variable, self.kind = outer.fresh("?some"), kind
        self.inner = outer.scope.each(self.variable, kind)
        self.grammar = outer.with_variable(self.inner, self.variable, kind, alone=True)
        table = Table(self.inner, self.grammar.features)
        places = sorted(_places(table), key=lambda place: table.costs.ravel()[place])
        self.literals = [table.literal(place) for place in places]
        self.costs = np.array([0.0, *(literal.cost for literal in self.literals)])
        parents = self.inner.parents
        rank = np.arange(len(parents)) - parents.searchsorted(parents)
        holds = np.zeros((len(self.costs), rank.max(initial=0) + 1, outer.scope.size), bool)
        holds[:, rank, parents] = [np.ones(len(parents), bool), *map(table.mask, places)]
        self.bits = _packed(holds)

    def search(self, positives: Mask, negatives: Mask, loss: Loss) -> list[Finding]:
        """A first literal seldom tells anything by itself, so every pair is tried."""
        sides, found = _packed(np.array([positives, negatives])), dict[frozenset[int], float]()
        beam, covers = [frozenset([first]) for first in range(len(self._pairs))], self._pairs
        for _ in range(MAX_DEPTH - 1):
            hits, misses = (
                np.bitwise_count(covers & side).sum(axis=-1, dtype=int) for side in sides
            )
            spent = np.array([self.costs[list(chosen)].sum() for chosen in beam])
            scores = loss(hits, misses) + spent[:, None] + self.costs
            best = np.unravel_index(
                np.argsort(scores.round(9), None, "stable")[: 4 * BEAM], scores.shape
            )
            distinct = {
                covers[i, j].tobytes(): (i, j) for i, j in reversed(list(zip(*best, strict=True)))
            }
            grown = {(beam[i] | {int(j)}) - {0}: scores[i, j] for i, j in distinct.values()}
            beam = sorted(grown, key=grown.__getitem__)[:BEAM]
            found = grown | found
            covers = np.array(list(map(self._covers, beam)))
        return [
            self._finding(chosen, found[chosen])
            for chosen in sorted(found, key=found.__getitem__)[:KEPT]
        ]

    def aggregates(self) -> Iterator[Feature]:
        """Counts and sums over the entities of a type, or those in a relation to another."""
        plain = [
            each.term
            for each in self.literals
            if isinstance(each.term, t.Fluent) or getattr(each.term, "op", "") == "="
        ]
        links = [t.TRUE, *plain[:MAX_LINKS]]
        kinds = [link for link in links if _type_in(link, self.variable)]
        links += [
            t.And((kind, link))
            for kind in kinds
            for link in plain[: MAX_LINKS // 2]
            if link not in kinds
        ]
        for link in links:
            yield from self.totals(
                *narrowed(self.variable, self.kind, link), len(t.conjuncts(link)) / 2
            )

    def totals(self, kind: str, given: t.Term, cost: float) -> Iterator[Feature]:
        own = [
            f.term
            for f in self.grammar.numbers
            if variables(f.term) == {self.variable} and f.cost < COORDINATE
        ]
        for term in (t.ONE, *own[:MAX_SUMMED]):
            total = t.Aggregate("total", self.variable, kind, given, term)
            yield Feature(
                total,
                "number",
                round(min(AGGREGATE + (term != t.ONE) / 2 + cost / 2, COORDINATE - 0.1), 1),
            )

    @cached_property
    def _pairs(self) -> Any:
        return np.array([self._covers(frozenset([at])) for at in range(len(self.bits))[:MAX_FIRST]])

    def _covers(self, chosen: frozenset[int]) -> Any:
        """For each further literal, the rows in which some entity meets it and the chosen ones."""
        return np.bitwise_or.reduce(
            self.bits & np.bitwise_and.reduce(self.bits[[0, *chosen]]), axis=1
        )

    def _finding(self, chosen: frozenset[int], score: float) -> Finding:
        body = t.conjunction(self.literals[at - 1].term for at in sorted(chosen) if at)
        term = t.Exists(self.variable, *narrowed(self.variable, self.kind, body))
        return Finding(term, QUANTIFIER + float(self.costs[list(chosen)].sum()), score)


class Quantifiers:
    def __init__(self, grammar: Grammar) -> None:
        self.grammar, self.scope = grammar, grammar.scope

    @cached_property
    def domains(self) -> list[Domain]:
        slots = (
            p.type for predicate in self.grammar.schema.predicates for p in predicate.parameters
        )
        kinds = dict.fromkeys(slots) if self.scope.timeline.watched else [t.ANY]
        return [Domain(self.grammar, kind) for kind in kinds]

    @cached_property
    def aggregates(self) -> list[Feature]:
        return [feature for domain in self.domains for feature in domain.aggregates()]

    def search(self, positives: Mask, negatives: Mask, loss: Loss) -> list[Finding]:
        found = (f for domain in self.domains for f in domain.search(positives, negatives, loss))
        return sorted(found, key=lambda finding: finding.score)[:KEPT]

    def totals(self, changed: Mask, still: Mask) -> list[Feature]:
        """The usual aggregates, and those over the entities whose presence goes with a change."""
        found = list(self.aggregates)
        for domain in self.domains if still.any() else ():
            for term, cost, _ in domain.search(
                changed, still, _split_loss(int(changed.sum()), int(still.sum()))
            ):
                found += domain.totals(term.type, term.body, cost / 4)
        return found

    def propose(self, questions: list[tuple[Mask, Mask]]) -> Iterator[Feature]:
        mixed = {p.tobytes() + n.tobytes(): (p, n) for p, n in questions if p.any() and n.any()}
        for positives, negatives in mixed.values():
            loss = _split_loss(int(positives.sum()), int(negatives.sum()))
            for finding in self.search(positives, negatives, loss):
                yield Feature(finding.term, "flag", finding.cost)
            yield from self._walks(positives, negatives, loss)
            yield from self._chains(positives, negatives, loss)
        if not self.scope.timeline.watched:
            yield from self.aggregates

    def _walks(self, positives: Mask, negatives: Mask, loss: Loss) -> Iterator[Feature]:
        """Kinds are taken out of those that can be passed, for as long as that explains more."""

        def score(walk: t.Walkable) -> float:
            holds = self.scope.holds(walk)
            return float(loss((holds & positives).sum(), (holds & negatives).sum()))

        places = [place for place in self.grammar.places if place.cost < PLACE]
        kinds = (*self.grammar.schema.terrain, *self.scope.timeline.types)
        for goal in places[1:]:
            walk, blockers = t.Walkable(places[0][:2], goal[:2], kinds), 0
            while walk.through:
                fewer = (tuple(k for k in walk.through if k != kind) for kind in walk.through)
                best = min(
                    (t.Walkable(walk.start, walk.goal, through) for through in fewer), key=score
                )
                if score(best) >= score(walk):
                    break
                walk, blockers = best, blockers + 1
            yield from [Feature(walk, "flag", PATH + blockers)] if blockers else []

    def _chains(self, positives: Mask, negatives: Mask, loss: Loss) -> Iterator[Feature]:
        """Along relations between entities of one type, perhaps only through some of them."""
        grammar, timeline = self.grammar, self.scope.timeline
        source, target = grammar.fresh("?here"), grammar.fresh("?next")
        links: dict[
            t.Reachable, list[t.Term]
        ] = {}  # by the type's entities that a command has at hand
        for predicate in grammar.schema.predicates:
            kinds = {p.type for p in predicate.parameters}
            if predicate.numeric or len(predicate.parameters) != 2 or len(kinds) > 1:
                continue
            linked = timeline.grounds.arguments[
                timeline.changes.grounds[timeline.history(predicate.name)]
            ]
            ends = [
                e.term
                for e in grammar.entities
                if np.isin(self.scope.value(e.term), linked)[positives].mean() > 0.5
            ]
            for a, b in permutations(ends[:3], 2):
                chain = t.Reachable(a, b, source, target, predicate.parameters[0].type, t.FALSE)
                links.setdefault(chain, []).append(t.Fluent(predicate.name, (source, target)))

        def score(chain: t.Term) -> float:
            holds = self.scope.holds(chain)
            return float(loss((holds & positives).sum(), (holds & negatives).sum()))

        for chain, facts in links.items():
            unions = (
                t.disjunction(some)
                for size in (1, 2, 3)
                for some in combinations(facts[:MAX_RELATIONS], size)
            )
            for link in sorted(unions, key=lambda link: score(replace(chain, link=link)))[:2]:
                gated = (
                    replace(chain, link=t.conjunction((link, gate))) for gate in self._gates(target)
                )
                yield Feature(replace(chain, link=link), "flag", PATH)
                yield from (
                    Feature(term, "flag", PATH + 2) for term in sorted(gated, key=score)[:1]
                )

    def _gates(self, variable: t.Var) -> Iterator[t.Term]:
        for domain in self.domains[:1]:
            own = (
                each.term for each in domain.literals if variables(each.term) == {domain.variable}
            )
            plain = [term for term in own if getattr(term, "op", "=") == "="]
            yield from (t.replaced(term, {domain.variable: variable}) for term in plain[:MAX_LINKS])


def narrowed(variable: t.Var, kind: str, condition: t.Term) -> tuple[str, t.Term]:
    """A condition on the variable's type, as the type that it runs over."""
    for part in t.conjuncts(condition) if kind == t.ANY else ():
        if named := _type_in(part, variable):
            return named, t.conjunction(other for other in t.conjuncts(condition) if other != part)
    return kind, condition


def _type_in(condition: t.Term, variable: t.Var) -> str | None:
    match condition:
        case t.Compare("=", t.Fluent(t.TYPE, (subject,)), t.Const(str(kind))) if (
            subject == variable
        ):
            return kind
    return None


def _places(table: Table) -> Iterator[int]:
    """The literals worth trying. A difference is compared only with zero."""
    for column, feature in enumerate(table.features):
        [bins] = np.nonzero(table.column == column)
        tests = [EQUAL, UNEQUAL]
        if feature.kind == "number":
            tests, levels = [AT_LEAST, AT_LEAST + 1], table.level[bins]
            if getattr(feature.term, "op", "") == "-":
                tests, bins = [EQUAL, *tests], bins[np.abs(levels) <= 1]
            bins = (
                bins[:MAX_CUTS]
                if len(variables(feature.term)) > 1
                else bins[:: len(bins) // MAX_CUTS + 1]
            )
        places = (test * len(table.level) + int(at) for test in tests for at in bins)
        yield from (place for place in places if np.isfinite(table.costs.ravel()[place]))


def _split_loss(positives: int, negatives: int) -> Loss:
    return lambda hits, misses: (
        code_length(hits, misses) + code_length(positives - hits, negatives - misses)
    )


def _packed(masks: Mask) -> Any:
    padding = [(0, 0)] * (masks.ndim - 1) + [(0, -masks.shape[-1] % 64)]
    return np.packbits(np.pad(masks, padding), axis=-1).view(np.uint64)
