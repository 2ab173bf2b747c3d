"""The chance that a command works, if all that it needs is a conjunction over its features.

A success shows that its values are allowed. A failure shows that one of its values which no success
had is not. So a row is the less likely to work, the more such values it has, and cannot work if it
has all those of some failure.
"""

from __future__ import annotations

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from drillmaster.learner.timeline import MIXER, Floats, Ints, Mask, keys, packed, positions

NEEDS = 6.0  # that a command is expected to have at most, among all that held at its successes
RICHNESS = 0.5  # how much it tells, before a success, that many likely needs are met
MAX_PICKED = 4  # needs
SIMULATED, DRAWS = 100, 128  # rows, and sets of needs for each


class Weights(NamedTuple):
    """For each feature, the prior odds that a command bounds it from above, and from below."""

    upper: Floats
    lower: Floats
    is_flag: Mask
    is_name: Mask

    def take(self, columns: Any) -> Weights:
        return Weights(*(each[columns] for each in self))


class Hull:
    """A row is an execution, and a column a feature."""

    def __init__(self, worked: Floats, failed: Floats, weights: Weights) -> None:
        self.size, self._is_name = len(worked), weights.is_name
        if self.size:
            self._low, self._high = worked.min(0), worked.max(0)
            variety = 1 + (np.diff(np.sort(worked, axis=0), axis=0) != 0).sum(axis=0)
        else:  # any value may be the needed one
            self._low, self._high = np.full((2, len(weights.upper)), 0.5)
            variety = np.ones(len(weights.upper), int)
        self._allowed = pairs(worked[:, self._is_name])
        self._upper = weights.upper / variety * ~(weights.is_flag & (self._high == 1))
        self._lower = weights.lower / variety * ~(weights.is_flag & (self._low <= 0))
        if self.size:
            scale = min(1, NEEDS / (np.maximum(self._upper, self._lower).clip(max=1).sum() + 1e-9))
            self._upper, self._lower = scale * self._upper, scale * self._lower
        self._blame(self._excess(failed))

    def chance(self, rows: Floats, known: Mask | bool = True) -> Floats:
        """By the failure that is most like each row. Only `known` features count."""
        excess = self._excess(rows) * known
        left = np.maximum(0, self._totals - self._covers(excess) @ self._shares).round(9)
        whole = -np.expm1(-self._totals) if self.size else 1
        return np.asarray(self._prior(excess) * (-np.expm1(-left) / whole).min(axis=1, initial=1))

    def first_chance(self, rows: Floats, factors: Floats, fitness: Floats) -> Floats:
        """Without a success, it takes all the failures together to tell the likeliest rows apart.

        Sets of needs that a row meets are drawn, and count if they explain every failure.
        The `fitness` only helps to pick the rows for that.
        """
        bound = self.chance(rows) * factors
        best = np.argsort(-bound * fitness, kind="stable")[:SIMULATED]
        excess, odds = self._excess(rows[best]), self._shares.max(axis=1, initial=0)
        met, chances = ~self._covers(excess), bound / DRAWS
        shares = self._explaining(met, _draws(rows.shape[1])[:, self._features] < odds)
        if not shares.all() and len(odds):
            shares = np.maximum(shares, self._simplest(met, odds))
        chances[best] += factors[best] * self._prior(excess) * shares
        return chances

    def _explaining(self, met: Mask, drawn: Mask) -> Floats:
        """For each row, the share of the draws in which the needs that it meets explain every failure."""
        draws, needs = np.nonzero(drawn)
        if not len(needs):
            return np.full(len(met), float(not len(self._totals)))
        blamed, failures = packed(self._shares > 0), packed(self._totals > 0)
        starts = np.flatnonzero(np.diff(draws, prepend=-1))
        explained = np.bitwise_or.reduceat(blamed[needs, :, None] * met.T[needs, None], starts)
        return np.asarray((explained == failures[:, None]).all(axis=1).sum(axis=0) / DRAWS)

    def _simplest(self, met: Mask, odds: Floats) -> Floats:
        """The chance of a few needs that explain every failure. The draws would miss a rare set."""
        blamed, costs = (self._shares > 0).astype(np.float32), -np.log(-np.expm1(-odds))
        left, spent = np.ones((len(met), blamed.shape[1]), np.float32), np.zeros(len(met))
        for _ in range(MAX_PICKED):
            picked = ((left @ blamed.T) * met / costs).argmax(axis=1)
            spent += costs[picked] * left.any(axis=1)
            left *= 1 - blamed[picked] * met[np.arange(len(met)), picked, None]
        return np.asarray(np.exp(-spent) * ~left.any(axis=1))

    def richness(self, rows: Floats) -> Floats:
        """How many likely needs each row meets, as against the best failure. At most 1."""
        against = self._weighed(self._excess(rows)).sum(axis=1)
        return np.asarray(np.exp(np.minimum(0, self._totals.min(initial=np.inf) - against)))

    def _prior(self, excess: Floats) -> Floats:
        """Without a success, it is relative to the usual failure."""
        against = self._weighed(excess).sum(axis=1)
        if self.size:
            return np.asarray(np.exp(-against))
        usual = np.median(self._totals if len(self._totals) else against)
        return np.asarray(np.exp(RICHNESS * (usual - against)))

    def _covers(self, excess: Floats) -> Mask:
        """For each row, and each value that a failure is blamed on, whether the row has it too."""
        own, is_name = excess[:, self._features], self._is_name[self._features]
        return np.where(is_name, own == self._levels, own / self._levels >= 1)

    def _blame(self, excess: Floats) -> None:
        """A failure with no value to blame has a cause that no feature shows."""
        weights = self._weighed(excess)
        excess, weights = excess[weights.any(axis=1)], weights[weights.any(axis=1)]
        failures, features = np.nonzero(weights)
        _, first, literal = np.unique(pairs(excess)[failures, features], True, True)
        self._features, self._levels = features[first], excess[failures, features][first]
        self._shares = np.zeros((len(first), len(excess)))
        self._shares[literal, failures] = weights[failures, features]
        self._totals = weights.sum(axis=1)

    def _excess(self, rows: Floats) -> Floats:
        """How far each value is beyond those of the successes; for a new name, its code."""
        excess = rows - rows.clip(self._low, self._high)
        is_new = ~among(pairs(rows[:, self._is_name]), self._allowed)
        excess[:, self._is_name] = is_new * (rows[:, self._is_name] - 0.5)
        return np.asarray(excess)

    def _weighed(self, excess: Floats) -> Floats:
        return np.asarray((excess > 0) * self._upper + (excess < 0) * self._lower)


@lru_cache(maxsize=64)
def _draws(features: int) -> Floats:
    return np.random.default_rng(0).exponential(size=(DRAWS, features))


def among(wanted: Any, seen: Any) -> Mask:
    """As `np.isin`, which is slow on small arrays."""
    return positions(np.sort(seen, axis=None), wanted)[1]


def counts(wanted: Ints, seen: Ints) -> Ints:
    ordered = np.sort(seen)
    return ordered.searchsorted(wanted, "right") - ordered.searchsorted(wanted)


def pairs(rows: Floats) -> Ints:
    """A hash of each value with its feature."""
    columns = keys("", [np.arange(rows.shape[1], dtype=float)], rows.shape[1])
    bits = (rows + 0.0).view(np.int64)  # no negative zero
    return np.asarray((bits ^ bits >> 32) + columns * MIXER)
