"""Estimates a number that no formula gives exactly, such as a duration, from at most one column.

The forms are tried from the simplest up. One replaces another only if it does much better on
held-out rows, for which the column is chosen anew: among many, some column always fits by chance.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from drillmaster.kb.relations import HUGE, Expr
from drillmaster.learner.timeline import Floats, Mask
from drillmaster.priors.rts.learning.measures import Measures

LEAST_ROWS = 5  # for each number that is fitted
FOLDS = 5
EXACT = 1e-9  # a mean squared error


class Line(NamedTuple):
    """`offset + slope * column`, times the scale if it is `scaled`."""

    offset: float
    slope: float = 0.0
    column: int | None = None
    scaled: bool = False

    def at(self, columns: Floats, scale: Floats) -> Floats:
        values = 0 if self.column is None else columns[self.column]
        return (self.offset + self.slope * values) * (scale if self.scaled else np.ones_like(scale))


Form = Callable[[Floats, Floats, Floats], Line]


def estimate(measures: Measures, rows: Mask, observed: Floats, scale: Expr = None) -> Expr:
    """An expression for `observed` in the given rows, perhaps as a share of `scale`."""
    if np.ptp(observed) == 0:
        return _short(observed[0], 12)
    exprs, columns = list(measures.numbers), np.clip(_matrix(measures)[:, rows], -HUGE, HUGE)
    line, exact = best_line(
        columns, observed, columns[exprs.index(scale)] if scale in exprs else None
    )
    factors = [scale] * line.scaled + ([] if line.column is None else [exprs[line.column]])
    found: Expr = _short(line.offset if line.column is None else line.slope)
    found = ("*", found, *factors) if factors else found
    if line.offset and line.column is not None:
        found = ("+", _short(line.offset), found)
    return found if exact else ("about", found)


def best_line(columns: Floats, observed: Floats, scale: Floats | None = None) -> tuple[Line, bool]:
    """The estimate, perhaps as a share of `scale`, and whether it is exact."""
    ways = (False,) if scale is None else (False, True)
    scale = np.ones(len(observed)) if scale is None else scale
    # Each form, with the share of the least error so far that it must get below.
    forms: list[tuple[Form, float]] = []
    if len(observed) >= LEAST_ROWS:
        forms += [(partial(_constant, True), 0.9)] * (True in ways)
        forms += [(partial(_proportion, scaled), 0.5) for scaled in ways if len(columns)]
    if len(observed) >= 2 * LEAST_ROWS and len(columns):
        forms.append((_straight, 0.25))
    best: Form = partial(_constant, False)
    least = _held_out_error(best, columns, observed, scale) if forms else 0.0
    for form, share in forms:
        if (
            least > EXACT
            and (error := _held_out_error(form, columns, observed, scale)) < share * least
        ):
            best, least = form, error
    line = best(columns, observed, scale)
    return line, bool(((line.at(columns, scale) - observed) ** 2).mean() <= EXACT)


def _held_out_error(form: Form, columns: Floats, observed: Floats, scale: Floats) -> float:
    total = 0.0
    for fold in range(FOLDS):
        held = np.arange(len(observed)) % FOLDS == fold
        line = form(columns[:, ~held], observed[~held], scale[~held])
        total += ((line.at(columns[:, held], scale[held]) - observed[held]) ** 2).sum()
    return total / len(observed)


def _constant(scaled: bool, _: Floats, observed: Floats, scale: Floats) -> Line:
    size = scale if scaled else np.ones_like(scale)
    return Line(_best_slope(size[None], observed)[0], scaled=scaled)


def _proportion(scaled: bool, columns: Floats, observed: Floats, scale: Floats) -> Line:
    return Line(0.0, *_best_slope(columns * scale if scaled else columns, observed), scaled)


def _straight(columns: Floats, observed: Floats, _: Floats) -> Line:
    means = columns.mean(axis=1)
    slope, at = _best_slope(columns - means[:, None], observed - observed.mean())
    return Line(observed.mean() - slope * means[at], slope, at)


def _best_slope(columns: Floats, observed: Floats) -> tuple[float, int]:
    slopes = columns @ observed / ((columns**2).sum(axis=1) + 1e-12)
    at = int(((slopes[:, None] * columns - observed) ** 2).mean(axis=1).round(9).argmin())
    return float(slopes[at]), at


def _matrix(measures: Measures) -> Floats:
    return np.array(list(measures.numbers.values())).reshape(-1, measures.size)


def _short(number: float, digits: int = 3) -> float:
    rounded = float(f"{number:.{digits}g}")
    return int(rounded) if rounded.is_integer() else rounded
