"""Gruber's three searches for targets. NSGA-II and SPEA2 are pymoo's, which lacks NSPSO."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.algorithms.moo.spea2 import SPEA2
from pymoo.core.problem import Problem
from pymoo.operators.survival.rank_and_crowding.metrics import calc_crowding_distance
from pymoo.optimize import minimize
from pymoo.util.nds.non_dominated_sorting import NonDominatedSorting

from drillmaster.papers.rounds import Round
from drillmaster.priors.rts.tactics.targeting import Floats, Targets

MEMBERS, GENERATIONS = 20, 5  # his best setting
INERTIA, PULL, LEADERS = 0.6, 2.0, 3


class _Assignment(Problem):  # type: ignore[misc]
    def __init__(self, model: Round) -> None:
        super().__init__(
            n_var=len(model.ours.units), n_obj=4, xl=0, xu=len(model.theirs.units) - 1e-9
        )
        self.model = model

    def _evaluate(self, x: Floats, out: dict[str, Any], *_: Any, **__: Any) -> None:
        out["F"] = self.model.objectives(x.astype(np.intp))


def _by_pymoo(algorithm: Any, model: Round, generations: int, seed: int) -> Targets:
    with np.errstate(
        invalid="ignore"
    ):  # SPEA2 divides by the range of an objective that may not vary
        result = minimize(
            _Assignment(model), algorithm(pop_size=MEMBERS), ("n_gen", generations), seed=seed
        )
    return np.asarray(result.pop.get("X")).astype(np.intp)


def nspso(model: Round, generations: int, seed: int) -> Targets:
    """Particles and their best positions are sorted together, and fly towards uncrowded leaders."""
    rng, top = np.random.default_rng(seed), len(model.theirs.units) - 1e-9
    places = rng.uniform(0, top, (MEMBERS, len(model.ours.units)))
    speeds, best = np.zeros_like(places), places[_ranked(model, places)]
    for _ in range(generations - 1):
        leaders, (own, social) = (
            best[rng.integers(LEADERS, size=MEMBERS)],
            rng.random((2, *places.shape)),
        )
        speeds = INERTIA * speeds + PULL * (own * (best - places) + social * (leaders - places))
        places = np.clip(places + speeds, 0, top)
        pool = np.concatenate([best, places])
        best = pool[_ranked(model, pool)[:MEMBERS]]
    return best.astype(np.intp)


def _ranked(model: Round, places: Floats) -> Targets:
    scores = model.objectives(places.astype(np.intp))
    fronts = NonDominatedSorting().do(scores)
    return np.concatenate(
        [front[np.argsort(-calc_crowding_distance(scores[front]))] for front in fronts]
    )


SEARCHES: dict[str, Callable[[Round, int, int], Targets]] = {
    "NSGA-II": partial(_by_pymoo, NSGA2),
    "SPEA2": partial(_by_pymoo, SPEA2),
    "NSPSO": nspso,
}
