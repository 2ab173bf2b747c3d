"""Estimates a number that varies, such as a duration, as a constant or from one quantity."""

import numpy as np

from drillmaster.kb.relations import HUGE, Expr
from drillmaster.learner.estimates import best_line
from drillmaster.learner.measures import Measures
from drillmaster.learner.timeline import Floats, Mask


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


def _matrix(measures: Measures) -> Floats:
    return np.array(list(measures.numbers.values())).reshape(-1, measures.size)


def _short(number: float, digits: int = 3) -> float:
    rounded = float(f"{number:.{digits}g}")
    return int(rounded) if rounded.is_integer() else rounded
