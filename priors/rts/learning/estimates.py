"""Estimates a number that varies, such as a duration, as a constant or from one quantity."""

import numpy as np

from drillmaster.kb.relations import HUGE, Expr
from drillmaster.learner.estimates import best_line
from drillmaster.learner.measures import Measures
from drillmaster.learner.timeline import Floats, Mask

MAX_WEAR_NATS = 3  # enough to break ties, not to overrule outcomes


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


def wear_fit(measures: Measures, wear: Floats, survived: Mask, lost: Mask) -> dict[Expr, float]:
    """For each quantity, the evidence (in nats) that the actor's life wears down in step with it.

    A trace says how near the actor came to being lost, not only whether it was. So a few traces
    can single out the cause of a loss among the many quantities that merely separate the outcomes.
    """
    rows, columns = survived | lost, _matrix(measures)
    values, observed = columns[:, rows], np.where(lost, 1.0, wear)[rows]
    fitted = np.where(survived, wear, 0.0)
    slopes = columns @ fitted / (columns**2 @ survived + 1e-12)
    errors = ((np.clip(slopes[:, None] * values, 0, 1) - observed) ** 2).mean(axis=1)
    nats: Floats = len(observed) / 2 * np.log((observed.var() + 1e-3) / (errors + 1e-3))
    nats = np.clip(nats, 0, None) * min(1, MAX_WEAR_NATS / nats.max(initial=1e-9))
    return dict(zip(measures.numbers, nats.tolist(), strict=True))


def _matrix(measures: Measures) -> Floats:
    return np.array(list(measures.numbers.values())).reshape(-1, measures.size)


def _short(number: float, digits: int = 3) -> float:
    rounded = float(f"{number:.{digits}g}")
    return int(rounded) if rounded.is_integer() else rounded
