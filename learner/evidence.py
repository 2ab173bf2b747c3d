"""How well outcomes are explained, as the nats that it takes to tell them."""

from functools import cache
from math import lgamma
from typing import Any

import numpy as np

from drillmaster.learner.timeline import Floats

ROUNDS = 40  # of expectation maximisation
PRIOR = 0.05  # of a Beta(PRIOR, PRIOR): most rules hold always or never


def code_length(positives: Any, negatives: Any) -> Any:
    """The negative log of the marginal likelihood. Works on arrays of counts too."""
    single, double = _log_gammas(1 << int(np.max(positives + negatives, initial=1)).bit_length())
    return double[positives + negatives] - single[positives] - single[negatives]


def split_loss(hits: Any, misses: Any, positives: int, negatives: int) -> Any:
    """The code length of all rows, once those with so many hits and misses are set apart."""
    return code_length(hits, misses) + code_length(positives - hits, negatives - misses)


def mixture(fits: Floats) -> Floats:
    """The likeliest shares of some outcomes, from the likelihood of each execution under each."""
    fits, counts = np.unique(fits[:, fits.any(axis=0)], axis=1, return_counts=True)
    shares = np.full(len(fits), 1 / len(fits))
    for _ in range(ROUNDS if len(counts) else 0):
        joint = shares[:, None] * fits
        shares = (joint / joint.sum(axis=0)) @ counts / counts.sum()
    return shares


def probability(matched: float, tried: float, outcomes: int = 2) -> float:
    return (matched + PRIOR) / (tried + outcomes * PRIOR)


@cache
def _log_gammas(size: int) -> Floats:
    return np.array([[lgamma(n + a) - lgamma(a) for n in range(size)] for a in (PRIOR, 2 * PRIOR)])
