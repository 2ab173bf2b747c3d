"""Features as columns, and the literals that can be put on them: =, not =, >= and <= a value.

Each distinct value of a column is a bin, so that one count of the bins scores every literal.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from drillmaster.kb import terms as t
from drillmaster.kb.schema import TERRAIN
from drillmaster.learner.features import Feature
from drillmaster.learner.scope import Scope
from drillmaster.learner.timeline import FIRST_NAME, Floats, Ints, Mask

EQUAL, UNEQUAL, AT_LEAST, AT_MOST = range(4)
ODD_TEST = 2.0  # nats more for a test of equality on a number
NEGATION = 0.7  # and for "is not" on a name
EXCLUSION = 1.5  # and again if that is a trait, as in "any colour but green"
NONE = 1.5  # and for "there is none", which rules ask less often than "there is one"
MANY_NAMES = 4  # of one feature, from which on a set of them is one literal
MEMBER = 1.0  # nats, for each name in a set


class Literal(NamedTuple):
    term: t.Term
    cost: float  # in nats


class Table:
    """A literal is known by its place in `costs`: a row a test, a column a bin."""

    def __init__(self, scope: Scope, features: Iterable[Feature]) -> None:
        self.scope = scope
        self.features: list[Feature] = []
        self.values: Floats = np.zeros((0, scope.size))
        self.bins: Ints = np.zeros((0, scope.size), np.int64)  # unknown values are in bin 0
        self.column, self.level = np.array([-1]), np.array([np.nan])  # of each bin
        self.costs: Floats = np.full((4, 1), np.inf)
        self.overhead = 0.0
        self._first: Ints = np.zeros(1, np.int64)  # for each bin, the first of its column
        self._last = self._first
        self._seen: set[t.Term] = set()
        self.add(features)

    def add(self, features: Iterable[Feature]) -> None:
        """A column that never varies is left out."""
        fresh = [f for f in {f.term: f for f in features}.values() if f.term not in self._seen]
        self._seen.update(feature.term for feature in fresh)
        values = self.scope.values([feature.term for feature in fresh])
        values = np.where(np.abs(values) < FIRST_NAME, values.round(6), values)
        filled = np.nan_to_num(values, nan=np.inf)
        varies = (filled != filled[:, :1]).any(axis=1)
        fresh, values = [f for f, kept in zip(fresh, varies, strict=True) if kept], values[varies]
        if not fresh:
            return
        order = np.argsort(values, axis=1)
        ordered = np.take_along_axis(values, order, axis=1)
        starts = (np.diff(ordered, axis=1, prepend=-np.inf) > 0) & ~np.isnan(ordered)
        numbers = starts.cumsum().reshape(starts.shape) + len(self.level) - 1
        bins = np.zeros_like(order)
        np.put_along_axis(bins, order, np.where(np.isnan(ordered), 0, numbers), axis=1)
        column, level = np.nonzero(starts)[0], ordered[starts]
        self.costs = np.hstack([self.costs, self._costs(fresh, column, level)])
        self.column = np.concatenate([self.column, column + len(self.features)])
        self.level = np.concatenate([self.level, level])
        self.bins, self.values = np.vstack([self.bins, bins]), np.vstack([self.values, values])
        self.features += fresh
        # So that the costs are those of a code: the chances that they stand for add up to 1.
        self.overhead = max(0.0, float(np.log(np.exp(-self.costs).sum() + 1e-9)))
        self._first = self.column.searchsorted(self.column)
        self._last = self.column.searchsorted(self.column, "right") - 1

    def sets(self, positives: Mask, negatives: Mask) -> Iterator[Feature]:
        """That a feature with many names has one of those with which something occurred."""
        for feature, values in zip(self.features, self.values, strict=True):
            if feature.kind != "name" or np.isnan(values[positives]).any():
                continue
            inside = np.unique(values[positives])
            outside = np.setdiff1d(values[negatives & ~np.isnan(values)], inside)
            if min(len(inside), len(outside)) > 1 and len(inside) + len(outside) >= MANY_NAMES:
                names = sorted(map(self.scope.timeline.codes.decoded, inside), key=str)
                members = (t.Compare("=", feature.term, t.Const(name)) for name in names)
                yield Feature(t.disjunction(members), "flag", feature.cost + MEMBER * len(names))

    def counts(self, rows: Mask) -> Ints:
        """For each literal, in how many of the rows it holds."""
        equal = np.bincount(self.bins[:, rows].ravel(), minlength=len(self.level))
        running = equal.cumsum()
        at_most = running - (running - equal)[self._first]
        known = at_most[self._last]
        return np.array([equal, known - equal, known - at_most + equal, at_most])

    def mask(self, place: int) -> Mask:
        test, at = divmod(place, len(self.level))
        bins = self.bins[self.column[at]]
        holds: Mask = (bins == at, bins != at, bins >= at, bins <= at)[test] & (bins > 0)
        return holds

    def literal(self, place: int) -> Literal:
        test, at = divmod(place, len(self.level))
        feature = self.features[self.column[at]]
        value = t.Const(self.scope.timeline.codes.decoded(self.level[at]))
        return Literal(_literal(feature, test, value), float(self.costs[test, at]) + self.overhead)

    def _costs(self, features: list[Feature], column: Ints, level: Floats) -> Floats:
        """A literal costs what it takes to name it: its class, its feature among them, its value."""
        base = np.array([feature.cost for feature in features])
        _, group, sizes = np.unique(base, return_inverse=True, return_counts=True)
        cost = (base + np.log(sizes[group]))[column]
        kind = np.array([feature.kind for feature in features])[column]
        levels = np.bincount(column)[column]
        valued = cost + np.log(levels) * np.where(
            kind == "number", np.where(level == 0, 0.3, 0.7), 0.5
        )
        is_some = np.array([isinstance(feature.term, t.Exists) for feature in features])[column]
        cost = cost + NONE * (is_some & (level == 0))
        ids = (kind == "entity") & np.isin(level, self.scope.timeline.ids)
        costs = np.full((4, len(level)), np.inf)
        named = (kind == "name") | ((kind == "entity") & ~ids)
        costs[EQUAL] = np.select(
            [kind == "flag", named, kind == "number"], [cost, valued, valued + ODD_TEST], np.inf
        )
        is_trait = np.array([_is_trait(feature) for feature in features])[column]
        denied = valued + NEGATION + EXCLUSION * (is_trait & (levels > 2))
        costs[UNEQUAL] = np.select(
            [named, kind == "number"], [denied, valued + 2 * ODD_TEST], np.inf
        )
        costs[AT_LEAST:, kind == "number"] = valued[kind == "number"]
        # A count that is only compared with zero says no more than `exists` does.
        is_count = np.array([getattr(f.term, "term", None) == t.ONE for f in features])[column]
        costs[:, is_count & (level == 0)] += 2 * NONE
        costs[AT_LEAST, is_count & (level == 1)] += NONE
        return costs


def _is_trait(feature: Feature) -> bool:
    symbol = getattr(feature.term, "symbol", t.TYPE)
    return feature.kind == "name" and symbol not in (t.TYPE, TERRAIN)


def _literal(feature: Feature, test: int, value: t.Const) -> t.Term:
    term: Any = feature.term
    if feature.kind == "flag":
        return term if value.value else negated(term)
    op: Any = ("=", "=", ">=", "<=")[test]
    is_difference = isinstance(term, t.Arithmetic) and term.op == "-"
    compare = (
        t.Compare(op, *term.operands)
        if is_difference and not value.value
        else t.Compare(op, term, value)
    )
    return t.Not(compare) if test == UNEQUAL else compare


def negated(term: t.Term) -> t.Term:
    """That there is none with A and not B reads better as: all with A have B."""
    if not isinstance(term, t.Exists):
        return t.negation(term)
    parts = t.conjuncts(term.body)
    claim = next((part for part in reversed(parts) if isinstance(part, t.Not)), None)
    if claim is None:
        return t.Not(term)
    given = t.conjunction(part for part in parts if part != claim)
    return t.ForAll(term.variable, term.type, given, claim.part)
