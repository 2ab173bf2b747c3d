"""Features that range over entities: exists, counts and sums.

There are too many to list, so they are sought for the rows that plainer features leave mixed.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from itertools import chain, combinations, product
from typing import Any, NamedTuple

import numpy as np

from drillmaster.kb import terms as t
from drillmaster.kb.definitions import METRICS
from drillmaster.learner.balances import balances, thresholds
from drillmaster.learner.charts import charts
from drillmaster.learner.evidence import split_loss
from drillmaster.learner.features import COORDINATE, Feature, Grammar, has_window
from drillmaster.learner.routes import routes
from drillmaster.learner.scope import variables
from drillmaster.learner.table import AT_LEAST, EQUAL, UNEQUAL, Literal, Table
from drillmaster.learner.timeline import Floats, Ints, Mask, packed, ranks

MAX_CUTS = 10  # of one number
MAX_FIRST = 150  # literals that a conjunction may start with
MAX_LINKS = 30  # over which counts and sums are offered
MAX_KINDS, MAX_COUNT = 10, 4
MAX_SUMMED, MAX_MULTIPLIED = 6, 4  # attributes
MAX_INSTANCES, LEAST_ROWS = 6000, 200
MAX_DEPTH = 4
BEAM = 10
EXCEPTION = 5.0  # nats
KEPT = 3  # conjunctions, for each set of rows
EAGER, FEW_ROWS = 4, 100
QUANTIFIER = -1.5  # nats, since a table charges for choosing any of its features once more
REGION = 4.0  # more for a count over a part of the map, which mostly just tells where one is
UNRELATED = 2.5  # more for a literal by which the entity is not in some relation
AGGREGATE, SUM, EXTREME = 1.0, 1.5, 5.0
EVERYTHING = 4.0  # more for a total over all entities, which mostly just tells the maps apart

# Of the positives and negatives in which something holds, and how many of each there are.
Loss = Callable[[Ints, Ints, int, int], Floats]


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
        places = [at for at in _places(table) if not _names(table.literal(at).term, self.variable)]
        places.sort(key=lambda place: table.costs.ravel()[place])
        places = list({table.mask(place).tobytes(): place for place in reversed(places)}.values())
        places.sort(key=lambda place: (table.costs.ravel()[place], place))
        self.literals = [_priced(table.literal(place)) for place in places]
        self.costs = np.array([0.0, *(literal.cost for literal in self.literals)])
        parents = self.inner.parents
        rank = ranks(parents)
        holds = np.zeros((len(self.costs), rank.max(initial=0) + 1, outer.scope.size), bool)
        holds[:, rank, parents] = [np.ones(len(parents), bool), *map(table.mask, places)]
        self.bits = packed(holds)
        self._by_place = self.bits.transpose(1, 0, 2).copy()
        self._tally: tuple[bytes, Any] = b"", None
        self._covered: dict[frozenset[int], Any] = {}

    def search(self, positives: Mask, negatives: Mask, loss: Loss) -> list[Finding]:
        """A first literal seldom tells anything by itself, so every pair is tried."""
        sides, found = packed(np.array([positives, negatives])), dict[frozenset[int], float]()
        beam, covers = [frozenset([first]) for first in range(len(self._pairs))], self._pairs
        if self._tally[0] != sides.tobytes():  # the same rows are searched by several losses
            self._tally = sides.tobytes(), _tallies(covers, sides)
        tallies, sizes = self._tally[1], (int(positives.sum()), int(negatives.sum()))
        for depth in range(2, MAX_DEPTH + 1):
            spent = np.array([self.costs[list(chosen)].sum() for chosen in beam])
            scores = _losses(loss, tallies, *sizes) + spent[:, None] + self.costs
            best = np.unravel_index(_least(scores.ravel().round(9), 4 * BEAM), scores.shape)
            distinct = {
                covers[i, j].tobytes(): (i, j) for i, j in reversed(list(zip(*best, strict=True)))
            }
            grown = {(beam[i] | {int(j)}) - {0}: scores[i, j] for i, j in distinct.values()}
            beam = sorted(grown, key=grown.__getitem__)[:BEAM]
            found = grown | found
            if depth < MAX_DEPTH:
                covers = np.array(list(map(self._covers, beam)))
                tallies = _tallies(covers, sides)
        return [
            self._finding(chosen, found[chosen])
            for chosen in sorted(found, key=found.__getitem__)[:KEPT]
        ]

    def counts(self, positives: Mask, negatives: Mask) -> Iterator[Feature]:
        """The count, of those that meet a literal and may be of one kind, that tells most beyond one."""
        kinds = [at for at, each in enumerate(self.literals, 1) if self._is_kind(each.term)]
        firsts = [0, *kinds[:MAX_KINDS]]
        least = np.zeros((MAX_COUNT, len(firsts), *self.bits[:, 0].shape), np.uint64)
        for place in self._by_place:
            meets = place[firsts, None] & place
            least[1:] |= least[:-1] & meets
            least[0] |= meets
        hits, misses = _tallies(least[1:], packed(np.array([positives, negatives])))
        costs = self.costs[firsts, None] + self.costs + REGION * self._is_spatial
        scores = split_loss(hits, misses, int(positives.sum()), int(negatives.sum())) + costs
        _, first, second = np.unravel_index(scores.argmin(), scores.shape)
        given = t.conjunction(self.literals[at - 1].term for at in (firsts[first], second) if at)
        total = t.Aggregate(
            "total", self.variable, *narrowed(self.variable, self.kind, given), t.ONE
        )
        yield Feature(total, "number", QUANTIFIER + float(costs[first, second]))

    @cached_property
    def _is_spatial(self) -> Mask:
        spatial = {*self.grammar.schema.position, *METRICS}
        symbols = ({getattr(n, "symbol", "") for n in t.nodes(each.term)} for each in self.literals)
        return np.array([False, *(not spatial.isdisjoint(each) for each in symbols)])

    def _is_kind(self, term: t.Term) -> bool:
        return bool(_type_in(term.parts[0] if isinstance(term, t.Or) else term, self.variable))

    def aggregates(self) -> Iterator[Feature]:
        """Counts and sums over the entities of a type, or those in a relation to another."""
        plain = [
            each.term
            for each in self.literals
            if isinstance(each.term, t.Fluent | t.Or) or getattr(each.term, "op", "") == "="
        ]
        costs = dict(self.literals)
        links = [t.TRUE, *plain[:MAX_LINKS]]
        kinds = list(filter(self._is_kind, links))
        links += [
            t.And((kind, link))
            for kind in kinds
            for link in plain[: MAX_LINKS // 2]
            if link not in kinds
        ]
        for link in links:
            yield from self.totals(
                *narrowed(self.variable, self.kind, link),
                sum(costs.get(part, 0) for part in t.conjuncts(link)) / 3,
            )

    def totals(
        self, kind: str, given: t.Term, cost: float, outer: Sequence[t.Term] = ()
    ) -> Iterator[Feature]:
        own, is_all = self._numbers, (kind, given) == (t.ANY, t.TRUE)
        pairs = combinations(own[:MAX_MULTIPLIED] if given == t.TRUE else (), 2)
        products = (t.Arithmetic("*", pair) for pair in pairs)
        for term in (t.ONE, *own[:MAX_SUMMED], *outer[:MAX_SUMMED], *products):
            total = t.Aggregate("total", self.variable, kind, given, term)
            yield Feature(
                total,
                "number",
                round(2 * (AGGREGATE + SUM * (term != t.ONE) + EVERYTHING * is_all + cost)) / 2,
            )

    def extremes(self) -> Iterator[Feature]:
        """The least and the greatest of each number, among the entities that have it."""
        for term in self._numbers[:MAX_SUMMED]:
            for op in ("minimum", "maximum"):
                yield Feature(
                    t.Aggregate(op, self.variable, self.kind, t.TRUE, term), "number", EXTREME
                )

    @cached_property
    def _numbers(self) -> list[t.Term]:
        numbers = (f.term for f in self.grammar.numbers if f.cost < COORDINATE)
        return [term for term in numbers if variables(term) == {self.variable}]

    @cached_property
    def _pairs(self) -> Any:
        return np.array([self._covers(frozenset([at])) for at in range(len(self.bits))[:MAX_FIRST]])

    def _covers(self, chosen: frozenset[int]) -> Any:
        """For each further literal, the rows in which some entity meets it and the chosen ones."""
        if chosen not in self._covered:
            meets = self._by_place & np.bitwise_and.reduce(self.bits[[0, *chosen]])[:, None]
            self._covered[chosen] = np.bitwise_or.reduce(meets)
        return self._covered[chosen]

    def _finding(self, chosen: frozenset[int], score: float) -> Finding:
        body = t.conjunction(self.literals[at - 1].term for at in sorted(chosen) if at)
        term = t.Exists(self.variable, *narrowed(self.variable, self.kind, body))
        return Finding(term, QUANTIFIER + float(self.costs[list(chosen)].sum()), score)


class Quantifiers:
    def __init__(self, grammar: Grammar) -> None:
        self.grammar, self.scope = grammar, grammar.scope
        self._rows: Ints = np.zeros(0, int)
        self._domains: list[Domain] = []
        self._sample = grammar  # on those rows

    @cached_property
    def _room(self) -> int:
        timeline = self.scope.timeline
        return max(LEAST_ROWS, int(MAX_INSTANCES / timeline.crowd)) * (4 if timeline.watched else 1)

    @cached_property
    def aggregates(self) -> list[Feature]:
        everywhere = np.ones(self.scope.size, bool)
        domains = self._domains or self._sampled(everywhere, ~everywhere)
        return [feature for domain in domains for feature in domain.aggregates()]

    def search(self, positives: Mask, negatives: Mask, loss: Loss) -> list[Finding]:
        """`loss` is given the rows that it is to judge, which may be only some of these."""
        sides = (positives, negatives)
        if (
            any(side[self._rows].sum() < min(side.sum(), self._room / 8) for side in sides)
            or not self._domains
        ):
            self._sampled(positives, negatives)
        sides = (positives[self._rows], negatives[self._rows])
        found = (f for domain in self._domains for f in domain.search(*sides, loss))
        return sorted(found, key=lambda finding: finding.score)[:KEPT]

    def totals(self, fluent: t.Fluent, changed: Mask, still: Mask) -> list[Feature]:
        """The usual aggregates, and those over the entities whose presence goes with a change."""
        outer = [f.term for f in self.grammar.numbers if f.cost < COORDINATE and f.term != fluent]
        findings = self.search(changed, still, split_loss) if still.any() else []
        found = (
            self._domains[0].totals(f.term.type, f.term.body, f.cost / 6, outer) for f in findings
        )
        return [*self.aggregates, *chain(*found), *self._domains[0].extremes()]

    def _sampled(self, positives: Mask, negatives: Mask) -> list[Domain]:
        """Every row costs as much as it has entities, so a large table is searched on a sample."""
        timeline, order = self.scope.timeline, np.random.default_rng(0).permutation(self.scope.size)
        groups = (positives, negatives, ~positives & ~negatives)
        rank = sum(
            np.cumsum(group[order]) * group[order] * weight
            for group, weight in zip(groups, (1, 1, 4), strict=True)
        )
        self._rows = np.sort(order[np.argsort(rank, kind="stable")[: self._room]])
        self._sample = (
            self.grammar
            if len(self._rows) == self.scope.size
            else self.grammar.on(self.scope.take(self._rows))
        )
        slots = (p.type for predicate in timeline.schema.predicates for p in predicate.parameters)
        self._domains = [
            Domain(self._sample, kind)
            for kind in (dict.fromkeys(slots) if timeline.watched else [t.ANY])
        ]
        return self._domains

    def propose(self, questions: list[tuple[Mask, Mask]]) -> Iterator[Feature]:
        # What is out of sight cannot be counted, and who acts on what it faces needs no route.
        is_blinkered = has_window(self.scope.timeline.schema)
        is_local = is_blinkered or self.grammar.is_facing
        mixed = {p.tobytes() + n.tobytes(): (p, n) for p, n in questions if p.any() and n.any()}
        for positives, negatives in mixed.values():
            yield from charts(self.grammar, positives, negatives)
            # Among few rows, what is exact may gain less than it costs, and yet be the rule.
            for weight in (1, EAGER) if (positives | negatives).sum() < FEW_ROWS else (1,):
                for finding in self.search(positives, negatives, partial(_weighted, weight)):
                    yield Feature(finding.term, "flag", finding.cost)
            if not (self.scope.timeline.watched or is_local):
                for finding in self.search(positives, negatives, _as_need):
                    yield Feature(finding.term, "flag", finding.cost)
            if is_blinkered:
                continue
            sides = positives[self._rows], negatives[self._rows]
            yield from (count for domain in self._domains for count in domain.counts(*sides))
            if not (self.scope.timeline.watched or is_local):
                yield from routes(self._sample, *sides, self._gates)
        if not (self.scope.timeline.watched or is_local) and self.scope.size <= MAX_INSTANCES / 2:
            yield from self.aggregates
            for sides in mixed.values():
                yield from balances(self.grammar, self.aggregates, *sides)
                yield from thresholds(self.grammar, *sides)

    def _gates(self, variable: t.Var) -> Iterator[t.Term]:
        for domain in self._domains[:1]:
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


def _tallies(covers: Any, sides: Any) -> list[Ints]:
    """How many of each side's rows are covered. numpy is slow to sum along a short last axis."""
    words = np.moveaxis(covers, -1, 0)
    return [
        sum((np.bitwise_count(a & b) for a, b in zip(words, side, strict=True) if b), start=none)
        for none in [np.zeros(covers.shape[:-1], int)]
        for side in sides
    ]


def _losses(loss: Loss, tallies: list[Ints], positives: int, negatives: int) -> Floats:
    """From a table, if there are fewer pairs of counts than tallies."""
    hits, misses = tallies
    if (positives + 1) * (negatives + 1) > hits.size:
        return loss(hits, misses, positives, negatives)
    every = np.indices((positives + 1, negatives + 1))
    return loss(every[0], every[1], positives, negatives).take(hits * (negatives + 1) + misses)


def _least(scores: Floats, count: int) -> Ints:
    """As the start of a stable `argsort`."""
    [near] = np.nonzero(scores <= np.partition(scores, min(count, len(scores)) - 1)[:count].max())
    return near[np.argsort(scores[near], kind="stable")[:count]]


def _priced(literal: Literal) -> Literal:
    """With one door on a map, "some door is elsewhere" would pass for "no door is there"."""
    parts = literal.term.parts if isinstance(literal.term, t.Or) else (literal.term,)
    differs = all(isinstance(p, t.Not) and isinstance(p.part, t.Compare) for p in parts)
    is_apart = differs and len(variables(literal.term)) > 1
    return literal._replace(cost=literal.cost + UNRELATED * is_apart)


def _names(literal: t.Term, variable: t.Var) -> bool:
    """Whether it says which entity the variable is, so that a quantifier adds nothing."""
    return isinstance(literal, t.Compare) and variable in (literal.left, literal.right)


def _places(table: Table) -> Iterator[int]:
    """The literals worth trying. A difference is compared only with zero."""
    for column, feature in enumerate(table.features):
        [bins] = np.nonzero(table.column == column)
        tests, ends = [EQUAL, UNEQUAL], bins.tolist()
        if feature.kind == "number":
            tests, levels = [AT_LEAST, AT_LEAST + 1], table.level[bins]
            if getattr(feature.term, "op", "") == "-":
                tests, bins = [EQUAL, *tests], bins[np.abs(levels) <= 1]
            bins = (
                bins[:MAX_CUTS]
                if len(variables(feature.term)) > 1
                else np.union1d(bins[:MAX_CUTS], bins[:: len(bins) // MAX_CUTS + 1])
            )
        # A bound that every value meets would only stand for the types that have the number.
        idle = {(AT_LEAST, ends[0]), (AT_LEAST + 1, ends[-1])}
        kept = (pair for pair in product(tests, bins.tolist()) if pair not in idle)
        places = (test * len(table.level) + at for test, at in kept)
        yield from (place for place in places if np.isfinite(table.costs.ravel()[place]))


def _as_need(hits: Ints, misses: Ints, positives: int, negatives: int) -> Floats:
    """One of several needs may split the rows worse than a coincidence, but it has no exception."""
    exceptions = np.minimum(hits, positives - hits)
    return np.asarray(split_loss(hits, misses, positives, negatives) + EXCEPTION * exceptions)


def _weighted(weight: float, hits: Ints, misses: Ints, positives: int, negatives: int) -> Floats:
    return np.asarray(weight * split_loss(hits, misses, positives, negatives))
