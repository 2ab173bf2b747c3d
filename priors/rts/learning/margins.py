"""Makes the bounds of causes uncertain: each gets a place in a gap between values, and a spread.

    P(spared) = base * product over the causes of (1 - strength * all of its tests hold)

A sharp condition needs further tests to account for the rows near its bounds. With a spread those
tests no longer pay for themselves, and are dropped. The search for tests is the learner's.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from drillmaster.kb.events import Precondition
from drillmaster.learner.timeline import Floats, Ints, Mask
from drillmaster.priors.rts.learning.measures import Measures

SPREADS = np.array([0.02, 0.03, 0.05, 0.08, 0.12, 0.18, 0.25, 0.35, 0.5, 0.7])
NEIGHBOURS = np.array([0, -1, 1, -2, 2, -4, 4, -8, 8, -16, 16, -32, 32, -64, 64])
SHARES = 1 / (1 + np.exp(-np.linspace(-3, 7, 41)))  # the strengths and bases to choose from
SLACK = 1e-4  # keeps one freak outcome from outweighing everything
EXACT_SIZE = 6  # tests, up to which sharp causes without errors are kept whatever they cost
PRICE = 2.0  # nats for any test
LEAST_CORRECTIONS = 2  # outcomes that a test must put right, among causes that make errors


class Cause(NamedTuple):
    tests: tuple[Precondition, ...]
    strength: float = 0.97

    def activity(self, measures: Measures) -> Floats:
        """For each row, the chance that all of its tests hold."""
        return math.prod(map(measures.chance, self.tests), start=np.ones(measures.size))


Causes = tuple[Cause, ...]


class Margins:
    """`prior` is each row's chance of being spared by what is already known."""

    def __init__(self, measures: Measures, occurred: Mask, spared: Mask, prior: Any = 1.0) -> None:
        self._measures, self._spared, self._prior = measures, spared, prior
        self._weight = (occurred | spared).astype(float)
        self._rows, self._occurrences = int(self._weight.sum()), int(occurred.sum())
        self._price = PRICE + math.log(len(measures.columns) + 1)

    def fitted(self, causes: Causes, longest: int) -> Causes:
        """With their bounds placed, and only the tests that pay for themselves."""
        causes = self._placed(causes)
        for at in range(len(causes)):
            while len(causes[at].tests) > longest:
                causes = min(self._shorter(causes, at), key=self.length)
        while better := [each for each in self._smaller(causes) if self._as_good(each, causes)]:
            causes = self._placed(min(better, key=self.length))
        return causes

    def tuned(self, causes: Causes) -> tuple[Causes, float]:
        """With the strengths that fit best, and the base."""
        base = self._base(causes)
        for at, cause in enumerate(causes):
            rest = base * self.sparing(_with(causes, at, None))
            strength = self._share(rest * (1 - SHARES[:, None] * cause.activity(self._measures)))
            causes = _with(causes, at, cause._replace(strength=strength))
        return causes, self._base(causes)

    def sparing(self, causes: Causes) -> Floats:
        """For each row, the chance that none of the causes acts."""
        factors = (1 - cause.strength * cause.activity(self._measures) for cause in causes)
        return math.prod(factors, start=np.full(self._measures.size, self._prior))

    def _base(self, causes: Causes) -> float:
        return self._share(SHARES[:, None] * self.sparing(causes))

    def _share(self, chances: Floats) -> float:
        # Up to half of each outcome is added, so that little evidence claims little.
        doubt = min(0.5, 10 / self._rows) * np.log(SHARES * (1 - SHARES))
        return round(float(SHARES[(self._likelihood(chances) + doubt).argmax()]), 3)

    def _likelihood(self, chances: Floats) -> Any:
        return np.log(np.where(self._spared, chances, 1 - chances) + SLACK) @ self._weight

    def _placed(self, causes: Causes) -> Causes:
        for at in range(len(causes)):
            causes = self._refitted(causes, at)
        return self.tuned(causes)[0]

    def _refitted(self, causes: Causes, at: int) -> Causes:
        cause, base, others = causes[at], self._base(causes), self.sparing(_with(causes, at, None))
        for index, test in enumerate(cause.tests):
            if test.op in (">=", "<="):
                cause = self._moved(cause, index, base, others)
        return _with(causes, at, cause)

    def _smaller(self, causes: Causes) -> Iterator[Causes]:
        """Without one cause, or one test."""
        for at in range(len(causes)):
            yield self._placed(_with(causes, at, None))
            yield from self._shorter(causes, at)

    def _shorter(self, causes: Causes, at: int) -> Iterator[Causes]:
        cause = causes[at]
        for index in range(len(cause.tests) if len(cause.tests) > 1 else 0):
            shorter = cause._replace(tests=_with(cause.tests, index, None))
            yield self._refitted(_with(causes, at, shorter), at)

    def _moved(self, cause: Cause, index: int, base: float, others: Floats) -> Cause:
        """With the bound and the spread of one test fitted."""
        measures, test = self._measures, cause.tests[index]
        rest = Cause(_with(cause.tests, index, None)).activity(measures)
        levels = measures.levels[test.quantity]
        near = levels.searchsorted(test.bound) - 1 + NEIGHBOURS
        bounds = gaps(levels, near[(near >= 0) & (near < len(levels) - 1)])
        # The less evidence, the less sharp a bound may be.
        spreads = SPREADS[min(0.5, 0.8 / self._rows**0.6) <= SPREADS]
        spreads = spreads if measures.is_real(test.quantity) else np.zeros(1)

        def best(bound: Any, spread: Any) -> int:
            active = measures.chances(test, bound, spread) * rest
            return int(self._likelihood(base * others * (1 - cause.strength * active)).argmax())

        # If some bound makes no error, it stays so.
        caught = (measures.chances(test, bounds[:, None], 0) * rest > 0.5) | (others < 0.5)
        flawless = (caught == self._spared) @ self._weight == 0
        bounds = bounds[flawless] if flawless.any() else bounds
        spread = float(spreads[best(test.bound, spreads[:, None])])
        test = replace(test, bound=float(bounds[best(bounds[:, None], spread)]), spread=spread)
        return cause._replace(tests=_with(cause.tests, index, test))

    def _errors(self, causes: Causes) -> float:
        """The rows that the causes get wrong if they are taken as certain."""
        active = np.any([cause.activity(self._measures) > 0.5 for cause in causes], axis=0)
        return float((active == self._spared) @ (self._weight * (self._prior > 0.5)))

    def length(self, causes: Causes) -> float:
        """In nats, of the tests and then of the outcomes."""
        tests = [test for cause in causes for test in cause.tests]
        told = sum(self._price + self._measures.cost(test) for test in tests)
        return round(told - float(self._likelihood(self._base(causes) * self.sparing(causes))), 6)

    def _is_exact(self, causes: Causes) -> bool:
        """Whether a few tests make no error. With more tests than occurrences, any rows can."""
        return _size(causes) <= min(EXACT_SIZE, self._occurrences) and not self._errors(causes)

    def _as_good(self, smaller: Causes, causes: Causes) -> bool:
        more = self._errors(smaller) - self._errors(causes)
        sharp = not any(test.spread for cause in causes for test in cause.tests)
        if self._is_exact(causes) and (sharp or not smaller):
            return not more
        idle = more < LEAST_CORRECTIONS * (_size(causes) - _size(smaller)) and bool(smaller)
        return idle or self.length(smaller) <= self.length(causes)


def _size(causes: Causes) -> int:
    return sum(len(cause.tests) for cause in causes)


def _with(items: tuple[Any, ...], at: int, item: Any) -> tuple[Any, ...]:
    """With one replaced or, for None, left out."""
    return (*items[:at], *([] if item is None else [item]), *items[at + 1 :])


def gaps(levels: Floats, places: Ints) -> Floats:
    """A short number between the level at each place and the next."""
    return np.array([_between(*levels[at : at + 2].tolist()) for at in places])


def _between(low: float, high: float) -> float:
    if low < 1 < high:  # where a share or a ratio most often turns
        return 1.0
    middle = math.sqrt(low * high) if low > 0 else (low + high) / 2
    short = (float(f"{middle:.{digits}g}") for digits in range(3, 12))
    return next((number for number in short if low < number < high), middle)
