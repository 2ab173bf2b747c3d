"""Observations as a matrix of quantities, and the conditions that can be put on its columns."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from drillmaster.kb.events import Precondition, chance_above
from drillmaster.kb.relations import Value
from drillmaster.priors.rts.learning.features import Feature

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

SPREADS = np.array([0.05, 0.08, 0.12, 0.18, 0.25, 0.35, 0.5, 0.7])
NEIGHBOURS = np.array([0, -1, 1, -2, 2, -4, 4, -8, 8, -16, 16, -32, 32, -64, 64])
COST_OF_A_NAME = 1.5
LUCK_OF_A_COUNT = 1.0


@dataclass(frozen=True)
class Condition:
    """A column is above or below a bound or, for names, one of `members`."""

    column: int
    above: bool = True
    bound: float = 0.0
    spread: float = 0.0
    members: tuple[int, ...] = ()


class Table:
    """Columns that never vary are garbage from the start, as are those with unknown values."""

    def __init__(self, quantities: list[Feature], rows: Sequence[Sequence[Value | None]]) -> None:
        self.size = len(rows)
        self.quantities: list[Feature] = []
        self.names: dict[int, list[Any]] = {}
        columns: list[Sequence[Any]] = []
        for quantity, values in zip(quantities, zip(*rows, strict=True), strict=True):
            distinct = dict.fromkeys(values)
            if len(distinct) < 2 or None in distinct:
                continue
            if quantity.kind == "name":
                self.names[len(columns)] = list(distinct)
                codes = {name: code for code, name in enumerate(distinct)}
                values = tuple(codes[name] for name in values)
            self.quantities.append(quantity)
            columns.append(values)
        self.values: Floats = np.array(columns, np.float64).reshape(len(columns), self.size)
        self._order = np.argsort(self.values, axis=1, kind="stable")
        self._sorted = np.take_along_axis(self.values, self._order, axis=1)
        self._cuttable = self._sorted[:, 1:] > self._sorted[:, :-1]
        self._cuttable[list(self.names)] = False
        self.costs = np.array([quantity.cost for quantity in self.quantities])
        self._cuts: dict[int, Floats] = {}

    def favouring(self, bonus: Floats) -> Table:
        """The same table, with each column made cheaper by its bonus over the others'."""
        table = copy(self)
        table.costs = self.costs + bonus.max(initial=0) - bonus
        return table

    def chance(self, condition: Condition) -> Floats:
        """For each row, the chance that the condition holds."""
        if condition.members:
            return np.isin(self.values[condition.column], condition.members).astype(np.float64)
        return self.chances(condition, condition.bound, condition.spread)

    def chances(self, condition: Condition, bound: Any, spread: Any) -> Floats:
        """The same for other bounds and spreads, which may be arrays of them."""
        above: Floats = chance_above(self.values[condition.column], bound, spread)
        return above if condition.above else 1 - above

    def is_sharp(self, condition: Condition) -> bool:
        return self.quantities[condition.column].kind != "real"

    def cost(self, condition: Condition) -> float:
        others = len(self.names.get(condition.column, ())) - len(condition.members)
        names = max(0, min(len(condition.members), others) - 1)
        return float(self.costs[condition.column]) + COST_OF_A_NAME * names + self._luck(condition)

    def _luck(self, condition: Condition) -> float:
        """A bound that fits only in a narrow gap is more likely to fit by chance."""
        if self.is_sharp(condition):
            return LUCK_OF_A_COUNT
        values = self._sorted[condition.column]
        at = int(np.searchsorted(values, condition.bound))
        low, high = values[at - 1 : at + 1].tolist()
        return -math.log(max((high - low) / (abs(high) + abs(low)), condition.spread, 0.01))

    def best_conditions(self, gains: Floats, limit: int) -> Iterator[tuple[float, Condition]]:
        """Sharp conditions that select rows of much gain, with that gain less their cost."""
        for column, names in self.names.items():
            by_name = np.bincount(self.values[column].astype(int), gains, len(names))
            members = tuple(np.flatnonzero(by_name > 1e-9).tolist())
            if 0 < len(members) < len(names):
                condition = Condition(column, members=members)
                yield by_name[list(members)].sum() - self.cost(condition), condition
        if not self._cuttable.any():
            return
        running = np.cumsum(gains[self._order], axis=1)
        below = running[:, :-1]
        for above, gain in ((True, running[:, -1:] - below), (False, below)):
            gain = np.where(self._cuttable, gain, -np.inf)
            cuts, best = gain.argmax(axis=1), (gain.max(axis=1) - self.costs).round(6)
            for column in np.argsort(-best, kind="stable")[:limit].tolist():
                if np.isfinite(best[column]):
                    bound = _between(*self._sorted[column, cuts[column] : cuts[column] + 2])
                    yield best[column], Condition(column, above, bound)

    def variations(self, condition: Condition, evidence: int) -> tuple[Floats, Floats]:
        """Nearby bounds to try, and spreads: the less evidence, the less sharp a bound may be."""
        if condition.column not in self._cuts:
            distinct = np.unique(self._sorted[condition.column])
            self._cuts[condition.column] = np.array(list(map(_between, distinct, distinct[1:])))
        cuts = self._cuts[condition.column]
        near = np.searchsorted(cuts, condition.bound) + NEIGHBOURS
        bounds = cuts[near[(near >= 0) & (near < len(cuts))]]
        if self.is_sharp(condition):
            return bounds, np.zeros(1)
        return bounds, SPREADS[min(0.5, 0.8 / evidence**0.6) <= SPREADS]

    def opposite(self, condition: Condition) -> Condition:
        if not condition.members:
            return replace(condition, above=not condition.above)
        codes = range(len(self.names[condition.column]))
        return replace(condition, members=tuple(c for c in codes if c not in condition.members))

    def precondition(self, condition: Condition) -> Precondition:
        quantity, values = self.quantities[condition.column], self.values[condition.column]
        if condition.members:
            names = self.names[condition.column]
            inside = tuple(names[code] for code in condition.members)
            outside = tuple(name for name in names if name not in inside)
            if len(inside) <= len(outside):
                return Precondition(quantity.expr, "in", inside)
            return Precondition(quantity.expr, "not in", outside)
        bound = condition.bound
        if quantity.kind != "real":  # claim no more than was seen
            bound = int(
                values[values > bound].min() if condition.above else values[values < bound].max()
            )
        seen = (float(values.min()), float(values.max()))
        op: Any = ">=" if condition.above else "<="
        return Precondition(
            quantity.expr, op, bound, condition.spread, seen, quantity.kind == "flag"
        )


def _between(low: float, high: float) -> float:
    """A short number in the middle of a gap."""
    middle = math.sqrt(low * high) if low > 0 else (low + high) / 2
    short = (float(f"{middle:.{digits}g}") for digits in range(3, 12))
    return next((number for number in short if low < number < high), middle)
