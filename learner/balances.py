"""Features that set a count or a sum against a limit that varies, such as a capacity."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from heapq import nlargest
from itertools import combinations, product
from operator import itemgetter

import numpy as np

from drillmaster.kb import terms as t
from drillmaster.learner.bases import SIFTED
from drillmaster.learner.features import COORDINATE, DIFFERENCE, Feature, Grammar
from drillmaster.learner.formulas import combination, difference
from drillmaster.learner.scope import variables
from drillmaster.learner.timeline import Mask

MAX_LOADS, MAX_NUMBERS, MAX_UNITS = 60, 16, 8
FACTORS = (1, 2, 3, 4, 5, 6, 8, 10)  # of a count, such as the places in each house
SLACK = 1  # by which a load may stay under what allows it, since one more is to be added


def balances(
    grammar: Grammar, totals: Sequence[Feature], positives: Mask, negatives: Mask
) -> Iterator[Feature]:
    """The one that held at every occurrence, was just met at two different limits, and rules out most.

    The limit may be a ceiling, as a capacity is, or a floor, as the strength to overcome is.
    """
    numbers = [feature for feature in grammar.numbers if feature.cost < COORDINATE][:MAX_NUMBERS]
    totals = sorted(totals, key=lambda feature: feature.cost)[:MAX_LOADS]
    loads = [*totals, *_with_one_more(totals, numbers)]
    rooms = [*numbers, *_multiples(totals)]
    if not (loads and rooms):
        return
    ours, theirs = (grammar.scope.values([f.term for f in each]) for each in (loads, rooms))
    costs = np.array([load.cost for load in loads]) + DIFFERENCE + SIFTED
    found: list[tuple[float, Feature]] = []
    for (room, allowed), sign in product(zip(rooms, theirs, strict=True), (1, -1)):
        tops = (sign * (ours[:, positives] - allowed[positives])).max(axis=1)
        for at in np.flatnonzero((tops >= -SLACK) & (tops <= 0)):
            gaps, cost = sign * (ours[at] - allowed), float(costs[at] + room.cost)
            if len({*allowed[positives & (gaps == tops[at]) & (allowed > 0)]}) > 1:
                balance = Feature(difference(loads[at].term, room.term), "number", cost)
                found.append(((gaps[negatives] > tops[at]).sum() / cost, balance))
    yield from (balance for gain, balance in nlargest(1, found, key=itemgetter(0)) if gain)


def thresholds(grammar: Grammar, positives: Mask, negatives: Mask) -> Iterator[Feature]:
    """A number or a sum against a multiple of another, as experience is against the level.

    It is offered only if it tells the rows apart, at two or more values of that other.
    """
    units = [feature for feature in grammar.numbers if feature.cost < COORDINATE][:MAX_UNITS]
    loads = units + [
        Feature(t.Arithmetic("+", (a.term, b.term)), "number", a.cost + b.cost)
        for a, b in combinations(units, 2)
    ]
    values, found = grammar.scope.values([load.term for load in loads]), list[Feature]()
    for unit, sizes in zip(units, values, strict=False):
        if not (sizes[positives] > 0).all() or len({*sizes[positives]}) < 2:
            continue
        factors = np.floor((values[:, positives] / sizes[positives]).min(axis=1))
        is_met = values[:, negatives] >= factors[:, None] * sizes[negatives]
        for at in np.flatnonzero((factors > 1) & ~is_met.any(axis=1)):
            gap = combination([(1, loads[at].term), (-factors[at], unit.term)])
            found.append(Feature(gap, "number", loads[at].cost + unit.cost + DIFFERENCE + SIFTED))
    yield from sorted(found, key=lambda feature: feature.cost)[:1]


def _with_one_more(totals: Sequence[Feature], numbers: Sequence[Feature]) -> Iterator[Feature]:
    """A sum of some attribute, with an argument's own."""
    for total in totals:
        symbol = getattr(getattr(total.term, "term", None), "symbol", None)
        for own in (f for f in numbers if getattr(f.term, "symbol", "") == symbol):
            if variables(own.term):
                yield total._replace(term=t.Arithmetic("+", (total.term, own.term)))


def _multiples(totals: Sequence[Feature]) -> Iterator[Feature]:
    """Of the count of a type."""
    for total in totals:
        match total.term:
            case t.Aggregate(_, _, kind, t.TRUE, t.ONE) if kind != t.ANY:
                for factor in FACTORS:
                    term = combination([(factor, total.term)])
                    yield Feature(term, "number", total.cost + np.log(factor))
