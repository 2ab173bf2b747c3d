"""How well outcomes are explained, as the nats that it takes to tell them."""

from functools import cache
from math import lgamma
from typing import Any

import numpy as np

from drillmaster.learner.timeline import Floats

PRIOR = 0.05  # of a Beta(PRIOR, PRIOR): most rules hold always or never


def code_length(positives: Any, negatives: Any) -> Any:
    """The negative log of the marginal likelihood. Works on arrays of counts too."""
    single, double = _log_gammas(1 << int(np.max(positives + negatives, initial=1)).bit_length())
    return double[positives + negatives] - single[positives] - single[negatives]


def probability(matched: float, tried: float, outcomes: int = 2) -> float:
    return (matched + PRIOR) / (tried + outcomes * PRIOR)


@cache
def _log_gammas(size: int) -> Floats:
    return np.array([[lgamma(n + a) - lgamma(a) for n in range(size)] for a in (PRIOR, 2 * PRIOR)])
