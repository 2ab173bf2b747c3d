"""The formulas that an amount may follow, as a table of their values: a row a formula."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from drillmaster.kb import terms as t
from drillmaster.learner.features import Feature
from drillmaster.learner.timeline import Floats, Mask

CONSTANT = 3.0  # nats, for a number in a formula
SIFTED = 3.0  # more for a sum over entities, which was picked from many
MAX_PAIRED = 14  # features, of which sums and products are tried

Parts = tuple[tuple[float, t.Term], ...]  # weights with their terms


class Bases:
    """Nothing; each feature, added or taken once or twice; and, with `pairs`, sums and products."""

    def __init__(self, features: list[Feature], values: Floats, pairs: bool) -> None:
        self.terms, self.columns = [feature.term for feature in features], values
        self.single_costs = own = np.array(
            [
                f.cost + np.log(len(features)) + SIFTED * isinstance(f.term, t.Aggregate)
                for f in features
            ]
        )
        weights = np.vstack([np.zeros(len(own)), *(n * np.eye(len(own)) for n in (1, -1, 2, -2))])
        distinct = (
            np.unique(values, axis=0, return_index=True)[1].tolist() if pairs and len(own) else []
        )
        varied = [at for at in sorted(distinct) if np.ptp(values[at])][:MAX_PAIRED]
        self.pairs = np.array(varied, int)[np.array(np.triu_indices(len(varied), 1))]
        first, second = np.eye(len(own))[self.pairs]
        self.weights = np.vstack(
            [weights, *(a * first + b * second for a in (1, -1) for b in (1, -1))]
        )
        products, product_costs = values[self.pairs].prod(axis=0), own[self.pairs].sum(axis=0)
        used, gaps = self.weights != 0, np.isnan(values)
        sums = np.where(used @ gaps, np.nan, self.weights @ np.nan_to_num(values))
        self.values: Floats = np.vstack([sums, products, -products])
        costs = used @ own + CONSTANT * (np.abs(self.weights) > 1).sum(axis=1)
        self.costs: Floats = np.concatenate([costs, product_costs, product_costs])

    def parts(self, at: int) -> Parts:
        if at < len(self.weights):
            return self._weighted(self.weights[at])
        sign, pair = divmod(at - len(self.weights), self.pairs.shape[1])
        factors = tuple(self.terms[column] for column in self.pairs[:, pair])
        return ((1 - 2 * sign, t.Arithmetic("*", factors)),)

    def fitted(self, target: Floats, rows: Mask) -> Iterator[tuple[Parts, float, Floats]]:
        """Sums with any weights, if one fits these rows exactly and might not have."""
        values = self.columns
        known = [
            at
            for at, column in enumerate(values)
            if np.ptp(column[rows]) > 0 and not np.isnan(column).any()
        ]
        counts = [at for at in known if isinstance(self.terms[at], t.Aggregate)][:2]
        choices = [
            *([at] for at in known),
            *([a, b] for a in counts for b in known if a < b),
            known,
        ]
        for chosen in choices if known and not np.isnan(target[rows]).any() else ():
            matrix = np.column_stack([np.ones(len(target)), *values[chosen]])[rows]
            solution, _, rank, _ = np.linalg.lstsq(matrix, target[rows], rcond=None)
            solution = solution.round(6)
            fits = rank == len(solution) and np.allclose(
                matrix @ solution, target[rows], 1e-5, 1e-4
            )
            if fits and len(np.unique(matrix, axis=0)) > rank:
                weights = np.zeros(len(values))
                weights[chosen] = solution[1:]
                cost = (self.single_costs + CONSTANT * (np.abs(weights) != 1))[weights != 0].sum()
                yield self._weighted(weights), float(cost), solution[1:] @ values[chosen]
                return

    def _weighted(self, weights: Floats) -> Parts:
        return tuple((float(weights[at]), self.terms[at]) for at in np.flatnonzero(weights))
