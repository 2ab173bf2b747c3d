"""The rival explanations of why a command sometimes does nothing, and where they disagree.

An explanation is a few tests that every success passed, and of which every failure failed one.
There are too many to list, so a committee of them is drawn (Seung, Opper and Sompolinsky 1992).
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from drillmaster.learner.timeline import Floats, Ints, Mask

MEMBERS = 24
MAX_TESTS = 6  # in one explanation
MAX_FAILURES = 100  # the latest, that it must account for


@dataclass
class Evidence:
    """A row a feature. A column is an execution in `values`, and a candidate in `ahead`."""

    values: Floats
    discrete: Mask
    costs: Floats  # in nats
    worked: Mask
    blurred: Mask  # something else may have kept these executions from working
    ahead: Callable[[Ints], Floats]  # works out some of the features

    def uncovered(self) -> Mask:
        """The candidates with discrete values that no success had, and no failure had alone.

        Of a number, only whether it is 0 counts.
        """
        new = self._unseen(self.ahead(np.arange(len(self.costs))))
        failed = self._unseen(self.values[:, ~self.worked])
        known = {column.tobytes() for column in failed.T}
        return np.array([column.any() and column.tobytes() not in known for column in new.T], bool)

    def doubts(self, seed: int) -> Floats:
        """For each candidate, the variance of the explanations' votes on whether it will work."""
        failures = self.values[:, ~self.worked & ~self.blurred][:, -MAX_FAILURES:]
        if not (self.worked.any() and failures.size):
            return np.zeros(1)
        rng, everything = np.random.default_rng(seed), np.arange(len(self.costs))
        margins = self._beyond(everything, failures)
        members = _covers(margins > 0, np.tile(self.costs, 2), rng)
        tests = np.flatnonzero(members.any(axis=0))
        features = np.unique(tests % len(self.costs))
        places = np.concatenate([features, features + len(self.costs)]).searchsorted(tests)
        ahead = self._beyond(features, self.ahead(features))[places]
        # A bound may lie anywhere between the last success and the first failure.
        gaps = np.where(margins[tests] > 0, margins[tests], np.inf).min(axis=1, initial=np.inf)
        bounds = np.where(members[:, tests], gaps * rng.random((MEMBERS, len(tests))), np.inf)
        share = (ahead <= bounds[:, :, None]).all(axis=1).mean(axis=0)
        return np.asarray(share * (1 - share))

    @cached_property
    def _successes(self) -> Floats:
        return self.values[:, self.worked]

    def _beyond(self, features: Ints, values: Floats) -> Floats:
        """How far the values lie above all successes, and then below. A new name counts as 1."""
        seen, discrete = self._successes[features], self.discrete[features]
        above = values - seen.max(axis=1, keepdims=True)
        below = seen.min(axis=1, keepdims=True) - values
        above[discrete], below[discrete] = _outside(values[discrete], seen[discrete]), 0
        return np.asarray(np.nan_to_num(np.vstack([above, below])))

    def _unseen(self, values: Floats) -> Floats:
        """Those that no success had, as numbers other than 0."""
        seen, values = (
            np.where(self.discrete[:, None], np.nan_to_num(each, nan=-1), each == 0)
            for each in (self._successes, values)
        )
        return np.where(_outside(values, seen), values + 2, 0)


def _outside(values: Floats, seen: Floats) -> Mask:
    found = np.zeros(values.shape, bool)
    for at, (row, known) in enumerate(zip(values, seen, strict=True)):
        found[at] = ~(row[:, None] == np.unique(known)).any(axis=1) & ~np.isnan(row)
    return found


def _covers(failed: Mask, costs: Floats, rng: np.random.Generator) -> Mask:
    """For each member, its tests. Cheap ones that account for many failures are likelier."""
    members, everyone = np.zeros((MEMBERS, len(failed)), bool), np.arange(MEMBERS)
    suspects = np.flatnonzero(failed.any(axis=1))
    failed, left = failed[suspects], np.ones((MEMBERS, failed.shape[1]), bool)
    for _ in range(MAX_TESTS):
        counts = left.astype(float) @ failed.T
        if not counts.any():
            break
        with np.errstate(divide="ignore"):
            scores = 3 * np.log(counts) - costs[suspects] + rng.gumbel(size=counts.shape)
        chosen = scores.argmax(axis=1)
        members[everyone, suspects[chosen]] |= counts.any(axis=1)
        left &= ~failed[chosen]
    return members
