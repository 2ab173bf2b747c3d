"""Linear effects: the simplest exact formula for how a number changes."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from drillmaster.kb.relations import Expr, Relation

Floats = NDArray[np.float64]

MAX_ROWS = 2000  # on which a formula is sought; it is then checked on all
MAX_TERMS = 3
MAX_COLUMNS = 24


def short(number: float) -> float:
    rounded = round(float(number), 6)
    return int(rounded) if rounded.is_integer() else rounded


def combination(terms: list[tuple[float, Expr]], constant: float = 0) -> Expr:
    """Nested sums and differences of two, as PDDL has them."""
    signed = [
        (c > 0, term if abs(c) == 1 else ("*", abs(short(c)), term)) for c, term in terms if c
    ]
    signed += [(constant > 0, abs(short(constant)))] if short(constant) else []
    signed.sort(key=lambda part: not part[0])
    total: Expr = signed.pop(0)[1] if signed and signed[0][0] else 0
    for positive, term in signed:
        total = ("+" if positive else "-", total, term)
    return total


def linear_effect(
    at: int, fluents: list[Relation], before: Floats, after: Floats
) -> Relation | None:
    """How one fluent changes; None if no formula fits."""
    columns: list[tuple[Expr, Floats]] = list(zip(fluents, before.T, strict=True))[:MAX_COLUMNS]
    change = after[:, at] - before[:, at]
    for chosen in _choices(columns):
        for way, target in (("increase", change), ("assign", after[:, at])):
            if (weights := _exact([values for _, values in chosen], target)) is None:
                continue
            if way == "increase" and (weights <= 0).all():
                way, weights = "decrease", -weights
            terms = [(weight, term) for weight, (term, _) in zip(weights[1:], chosen, strict=True)]
            return (way, fluents[at], combination(terms, weights[0]))
    return None


def _choices(columns: list[tuple[Expr, Floats]]) -> Iterator[tuple[tuple[Expr, Floats], ...]]:
    yield ()
    yield from combinations(columns, 1)
    for (a, x), (b, y) in combinations(columns, 2):
        yield ((("*", a, b), x * y),)
    for size in range(2, MAX_TERMS + 1):
        yield from combinations(columns, size)
    yield tuple(columns)


def _exact(columns: list[Floats], target: Floats) -> Floats | None:
    """The constant and the weights, if they fit exactly and the rows could have refuted them."""
    matrix = np.column_stack([np.ones(len(target)), *columns])
    some = slice(None, None, 1 + len(target) // MAX_ROWS)
    for start in (1, 0) if columns else (0,):  # first without a constant
        part = matrix[some, start:]
        weights, _, rank, _ = np.linalg.lstsq(part, target[some], rcond=None)
        weights = np.concatenate([np.zeros(start), weights.round(6)])
        fits = np.allclose(matrix @ weights, target, rtol=1e-5, atol=1e-4)
        if fits and (
            not columns or (rank == part.shape[1] and len(np.unique(matrix[some], axis=0)) > rank)
        ):
            return weights
    return None
