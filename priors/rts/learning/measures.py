"""The quantities that this prior measures, as a table for the learner's search for conditions.

A real number takes a new value in nearly every row. For the search it is rounded down to one of a
few levels, and `margins` then finds the place of a bound among the true values.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from drillmaster.kb import terms as t
from drillmaster.kb.events import Precondition, chance_above
from drillmaster.kb.relations import Expr, Value
from drillmaster.kb.schema import Schema
from drillmaster.learner.features import Feature
from drillmaster.learner.intake import timeline_of
from drillmaster.learner.scope import Scope
from drillmaster.learner.table import AT_LEAST, AT_MOST, EQUAL, UNEQUAL, Table
from drillmaster.learner.timeline import FIRST_NAME, Floats, Ints, Mask

LEVELS = 32
NAME = 1.5  # nats for each further name in a set
DISCRETE = 1.0  # nats for the value in a test that is not of a real number
NARROWEST = 0.01  # gap, as a share of the values at its ends, that makes a bound cost more


@dataclass(frozen=True)
class Measure:
    """`cost` counts against a rule that uses it, so that of two that fit, the simpler wins."""

    expr: Expr
    kind: Literal["real", "whole", "flag", "name"] = "real"
    cost: float = 0.0


class Measures:
    """A column that never varies is left out, as is one with an unknown value."""

    def __init__(
        self, schema: Schema, measures: Sequence[Measure], rows: Sequence[Sequence[Value | None]]
    ) -> None:
        self.size, self._timeline = len(rows), timeline_of(schema, ())
        self.codes = self._timeline.codes
        self.by_expr: dict[Expr, Measure] = {}
        self.columns: dict[Expr, Floats] = {}
        for measure, values in zip(measures, zip(*rows, strict=True), strict=True):
            if len(distinct := set(values)) > 1 and None not in distinct:
                coded = [self.codes[v] for v in values] if measure.kind == "name" else values
                self.by_expr[measure.expr] = measure
                self.columns[measure.expr] = np.array(coded, float)
        self.levels = {expr: np.unique(column) for expr, column in self.columns.items()}
        self.costs = {expr: measure.cost for expr, measure in self.by_expr.items()}
        self._chances: dict[Precondition, Floats] = {}
        self.variables = {t.Var(f"?{at}"): expr for at, expr in enumerate(self.columns)}

    @cached_property
    def numbers(self) -> dict[Expr, Floats]:
        return {e: column for e, column in self.columns.items() if self.by_expr[e].kind != "name"}

    def favouring(self, bonus: dict[Expr, float]) -> Measures:
        """The same, with side evidence: each column is cheaper than the others by its nats."""
        other, most = copy(self), max(bonus.values(), default=0)
        other.costs = {e: cost + most - bonus.get(e, 0) for e, cost in self.costs.items()}
        return other

    def table(self, positives: Mask, negatives: Mask) -> Table:
        """For telling these rows apart. Each column stands in it as one of the `variables`."""
        lean = positives / positives.sum() - negatives / negatives.sum()
        bindings = {v: self._coarse(expr, lean) for v, expr in self.variables.items()}
        return _Priced(Scope(self._timeline, np.zeros(self.size, np.int64), bindings), self)

    def chance(self, test: Precondition) -> Floats:
        """For each row, the chance that it holds."""
        if test not in self._chances:
            self._chances[test] = self._chance(test)
        return self._chances[test]

    def _chance(self, test: Precondition) -> Floats:
        if test.op in ("in", "not in"):
            inside = np.isin(self.columns[test.quantity], [self.codes[n] for n in test.bound])
            return np.equal(inside, test.op == "in").astype(float)
        return self.chances(test, test.bound, test.spread)

    def chances(self, test: Precondition, bound: Any, spread: Any) -> Floats:
        """The same for other bounds and spreads, which may be arrays of them."""
        above: Floats = chance_above(self.columns[test.quantity], bound, spread)
        return above if test.op == ">=" else 1 - above

    def is_real(self, expr: Expr) -> bool:
        return self.by_expr[expr].kind == "real"

    def cost(self, test: Precondition) -> float:
        """In nats, without those for choosing among the columns."""
        own, levels = self.costs[test.quantity], self.levels[test.quantity]
        if self.is_real(test.quantity):
            at = int(levels.searchsorted(test.bound))
            return own + float(_luck(levels[at - 1], levels[at], test.spread))
        names = len(test.bound) if test.op in ("in", "not in") else 1
        return own + DISCRETE + NAME * (names - 1)

    def _coarse(self, expr: Expr, lean: Floats) -> Floats:
        column, levels = self.columns[expr], self.levels[expr]
        if not self.is_real(expr):
            return column
        ranks = levels.searchsorted(column)
        # Even steps, and the cut that best parts the two sides. The least value often means "none".
        best = np.abs(np.bincount(ranks, lean).cumsum()).round(9).argmax() + 1
        steps = np.union1d(np.arange(LEVELS) * len(levels) // LEVELS, [1, best])
        coarse = levels[steps[steps.searchsorted(ranks, "right") - 1]]
        return np.asarray(np.minimum(coarse, FIRST_NAME - 1))


class _Priced(Table):
    def __init__(self, scope: Scope, measures: Measures) -> None:
        self._measures = measures
        kinds: dict[t.Var, Any] = {
            v: measures.by_expr[e].kind for v, e in measures.variables.items()
        }
        super().__init__(
            scope,
            (
                Feature(v, "name" if kinds[v] == "name" else "number", measures.costs[expr])
                for v, expr in measures.variables.items()
            ),
        )

    def sets(self, positives: Mask, negatives: Mask) -> Iterator[Feature]:
        """None, since each feature here must be one of the measures."""
        return iter(())

    def _costs(self, features: list[Feature], column: Ints, level: Floats) -> Floats:
        exprs = [self._measures.variables[feature.term] for feature in features]  # type: ignore[index]
        real = np.array(list(map(self._measures.is_real, exprs)))[column]
        named = np.array([feature.kind == "name" for feature in features])[column]
        own = np.array([f.cost for f in features])[column] + math.log(len(features))
        costs = np.full((4, len(level)), np.inf)
        costs[[EQUAL, UNEQUAL]] = np.where(named, own + DISCRETE, np.inf)
        for test, step in ((AT_LEAST, 1), (AT_MOST, -1)):
            value = np.where(real, _luck(level, np.roll(level, step), NARROWEST), DISCRETE)
            costs[test] = np.where(named, np.inf, own + value)
        return costs


def _luck(a: Any, b: Any, spread: float) -> Any:
    """A bound that fits only in a narrow gap is more likely to fit by chance."""
    return -np.log(np.maximum(abs(a - b) / (abs(a) + abs(b) + 1e-9), max(spread, NARROWEST)))
