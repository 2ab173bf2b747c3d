"""Estimates a number that varies, such as a duration, as a constant or from one quantity."""

import numpy as np

from drillmaster.kb.relations import HUGE, Expr
from drillmaster.priors.rts.learning.table import Floats, Mask, Table

MAX_WEAR_NATS = 3  # enough to break ties, not to overrule outcomes
LEAST_ROWS = 5  # with fewer, some quantity always fits by chance


def estimate(table: Table, rows: Mask, observed: Floats, scale: Expr = None) -> Expr:
    """An expression for `observed` in the given rows, perhaps as a share of `scale`."""
    if np.ptp(observed) == 0:
        return _short(observed[0], 12)
    best: Expr = _short(observed.mean())
    least = float(observed.var()) / 2  # a quantity must explain half of the variance
    exprs = [quantity.expr for quantity in table.quantities]
    values = np.clip(table.values[:, rows], -HUGE, HUGE)
    scales = [((), 1.0), *([((scale,), values[exprs.index(scale)])] if scale in exprs else [])]
    for factors, size in scales if len(observed) >= LEAST_ROWS else ():
        columns = values * size
        slopes = columns @ observed / ((columns**2).sum(axis=1) + 1e-12)
        errors = ((slopes[:, None] * columns - observed) ** 2).mean(axis=1)
        errors[list(table.names)] = np.inf
        if len(errors) and errors.min() < least:
            at, least = int(errors.round(9).argmin()), float(errors.min())
            best = ("*", _short(slopes[at]), *factors, exprs[at])
    if len(observed) >= 2 * LEAST_ROWS and least > 1e-9 and len(values):
        line, error = _best_line(table, values, observed)
        best, least = (line, error) if error < least / 4 else (best, least)
    return ("about", best) if least > 1e-9 else best


def _best_line(table: Table, values: Floats, observed: Floats) -> tuple[Expr, float]:
    centred = values - values.mean(axis=1, keepdims=True)
    slopes = centred @ observed / ((centred**2).sum(axis=1) + 1e-12)
    errors = (observed - slopes[:, None] * centred).var(axis=1)
    errors[list(table.names)] = np.inf
    at = int(errors.round(9).argmin())
    offset = _short(observed.mean() - slopes[at] * values[at].mean())
    return ("+", offset, ("*", _short(slopes[at]), table.quantities[at].expr)), float(errors[at])


def wear_fit(table: Table, wear: Floats, survived: Mask, lost: Mask) -> Floats:
    """For each quantity, the evidence (in nats) that the actor's life wears down in step with it.

    A trace says how near the actor came to being lost, not only whether it was. So a few traces
    can single out the cause of a loss among the many quantities that merely separate the outcomes.
    """
    rows = survived | lost
    values, observed = table.values[:, rows], np.where(lost, 1.0, wear)[rows]
    fitted = np.where(survived, wear, 0.0)
    slopes = table.values @ fitted / (table.values**2 @ survived + 1e-12)
    errors = ((np.clip(slopes[:, None] * values, 0, 1) - observed) ** 2).mean(axis=1)
    nats: Floats = len(observed) / 2 * np.log((observed.var() + 1e-3) / (errors + 1e-3))
    return np.clip(nats, 0, None) * min(1, MAX_WEAR_NATS / nats.max(initial=1e-9))


def _short(number: float, digits: int = 3) -> float:
    rounded = float(f"{number:.{digits}g}")
    return int(rounded) if rounded.is_integer() else rounded
