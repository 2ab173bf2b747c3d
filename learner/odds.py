"""A chance that goes with a number: a straight line, cut off at 0 and 1."""

from typing import NamedTuple

import numpy as np

from drillmaster.kb import terms as t
from drillmaster.learner.formulas import combination
from drillmaster.learner.table import AT_LEAST, Table
from drillmaster.learner.timeline import Floats, Mask

LEAST_ROWS = 20
LEAST_VALUES = 3  # with two, a test says the same
TRIED = 3  # columns
DOUBT = 0.01  # that is left at either end of the line
SLOPE = 0.7  # nats, beyond those of a bound on the same number
STEEP = 0.7  # by how much a line usually rises or falls over the values seen
ENDS = np.linspace(-1, 2, 61)  # the heights to try for the line, at the least and greatest value


class Slope(NamedTuple):
    term: t.Term
    score: float  # in nats


def best_slope(table: Table, positives: Mask, negatives: Mask) -> Slope | None:
    rows = positives | negatives
    [columns] = np.nonzero([feature.kind == "number" for feature in table.features])
    if rows.sum() < LEAST_ROWS or min(positives.sum(), negatives.sum()) < LEAST_VALUES:
        return None
    values, occurred = table.values[columns][:, rows], positives[rows]
    centred = np.nan_to_num(values - values.mean(axis=1, keepdims=True))
    explained = (centred @ occurred) ** 2 / ((centred**2).sum(axis=1) + 1e-9) / occurred.var()
    costs = np.full(len(table.features) + 1, np.inf)
    np.minimum.at(costs, table.column, table.costs[AT_LEAST])
    costs += table.overhead
    gains = explained / 2 - costs[columns]
    best = [at for at in np.argsort(-gains)[:TRIED] if gains[at] > -3]
    slopes = (
        _fitted(table.features[columns[at]].term, values[at], occurred, costs[columns[at]])
        for at in best
    )
    return min(filter(None, slopes), key=lambda slope: slope.score, default=None)


def _fitted(term: t.Term, values: Floats, occurred: Mask, cost: float) -> Slope | None:
    levels, level = np.unique(values, return_inverse=True)
    if len(levels) < LEAST_VALUES:
        return None
    along = (levels - levels[0]) / (levels[-1] - levels[0])
    chances = np.clip(ENDS[:, None, None] * (1 - along) + ENDS[:, None] * along, DOUBT, 1 - DOUBT)
    lengths = -np.log(chances) @ np.bincount(level, occurred) - np.log(1 - chances) @ np.bincount(
        level, ~occurred
    )
    # The mean of the lines, each by its likelihood: the likeliest alone is too steep from few rows.
    belief = np.exp(lengths.min() - lengths - (ENDS[:, None] - ENDS) ** 2 / (2 * STEEP**2))
    low, high = (ENDS @ belief.sum(axis=axis) / belief.sum() for axis in (1, 0))
    rise = (high - low) / (levels[-1] - levels[0])
    line = combination([(float(f"{rise:.3g}"), term)], round(low - rise * levels[0], 3))
    bounded = t.Arithmetic("max", (t.ZERO, t.Arithmetic("min", (t.ONE, line))))
    return Slope(bounded, float(lengths.min() + cost + np.log(len(values)) / 2 + SLOPE))
