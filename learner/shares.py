"""Amounts that are a share of a number, rounded down, as games of whole numbers have them."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product

import numpy as np

from drillmaster.kb import terms as t
from drillmaster.learner.bases import CONSTANT
from drillmaster.learner.features import COORDINATE, Feature
from drillmaster.learner.formulas import number
from drillmaster.learner.subjects import Subject
from drillmaster.learner.timeline import Mask

DIVISORS = (2, 3, 4, 5, 10)
MAX_NUMBERS = 16
LEAST_LEVELS = 3  # of the share; with fewer, a condition says as much
MOST = 0.7  # of the changes; a limit may have cut the others short


def shares(subject: Subject, changed: Mask) -> Iterator[Feature]:
    """Those by which the number mostly changed, or that it became."""
    numbers = [f for f in subject.site.grammar.numbers if f.cost < COORDINATE][:MAX_NUMBERS]
    results = np.array([np.abs(subject.new - subject.old), subject.new])[:, changed]
    for whole, divisor in product(numbers, DIVISORS):
        share = t.Arithmetic("round_down", (t.Arithmetic("/", (whole.term, number(divisor))),))
        values = subject.site.scope.value(share)[changed]
        if (results == values).mean(axis=1).max() > MOST and len({*values}) >= LEAST_LEVELS:
            yield Feature(share, "number", CONSTANT)
