"""Numeric preconditions, from successes alone.

The hull of the successes would be safe, but it refuses most legal steps until there are hundreds
of them, and nobody can read it. So only bounds of the kinds that domains are written with are kept:

- a floor: what is never negative, or never below a fixed quantity, is not taken below it;
- a ceiling: what is never above a fixed quantity, or stops at one number, is not taken above it;
- a guard: a quantity that stayed within a fixed one at every success, though it does not always;
- a setting: a quantity that had one value, or was never low, at too many successes for chance;
- a match: a function that had the same value for two parameters at every success;
- a window: a sum or difference that is far narrower at the successes than among states at large.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import combinations, permutations, product

import numpy as np

from drillmaster.kb import terms as t
from drillmaster.learner.formulas import combination, number
from drillmaster.learner.gates import Way
from drillmaster.learner.presumptions import Presumptions
from drillmaster.learner.scope import variables
from drillmaster.learner.timeline import Floats, Mask, Timeline
from drillmaster.learner.writes import result_of

MAX_FLUENTS = 14  # among which windows are sought
NARROW = 0.3  # the largest share of a sum's range among states at large that a window may span
ROWS = 1000  # of the background
FEW = 8
UNLIKELY = 1e-3  # that chance would have met a setting at every success


class Usage:
    """What the commands do with each numeric symbol."""

    def __init__(self, timeline: Timeline, ways: Sequence[Way]) -> None:
        self.timeline = timeline
        found = [n for way in ways for n in t.nodes(way.effects)]
        sums = [node for node in found if isinstance(node, t.Increase)]
        inside = t.nodes(tuple(effect.amount for effect in sums))
        self.amounts = {node.symbol for node in inside if isinstance(node, t.Fluent)}
        lowered = {effect.fluent.symbol for effect in sums if effect.sign < 0}
        raised = {
            n.fluent.symbol
            for n in found
            if isinstance(n, t.Assign) or (isinstance(n, t.Increase) and n.sign > 0)
        }
        self.spent = {symbol for symbol in lowered if not timeline.is_signed(symbol)}
        self.dwindling = self.spent - raised

    def starts_at_zero(self, symbol: str) -> bool:
        return bool(
            (
                self.timeline.changes.values[self.timeline.history(symbol) & ~self.timeline.in_step]
                == 0
            ).any()
        )

    def peaks(self, symbol: str) -> tuple[list[float], int]:
        """Its highest rise in each recording; and in how many the play went on after the highest."""
        timeline = self.timeline
        changes = timeline.changes.take(timeline.history(symbol) & timeline.in_step)
        old = timeline.lookup(timeline.grounds.keys[changes.grounds], changes.times - 1)
        rises = changes.take(changes.values > np.nan_to_num(old))
        runs = rises.times - timeline.times.searchsorted(rises.times)  # the starts so far
        goes_on = np.isin(rises.times, timeline.times) & (
            rises.values == rises.values.max(initial=-np.inf)
        )
        return [rises.values[runs == run].max() for run in np.unique(runs)], len(
            np.unique(runs[goes_on])
        )


class Bounds:
    def __init__(self, presumptions: Presumptions, usage: Usage) -> None:
        self.presumptions, self.usage, way = presumptions, usage, presumptions.way
        self.scope, self.changing = way.site.scope.take(way.fired), usage.timeline.changing
        terms = [f.term for f in way.site.grammar.numbers if isinstance(f.term, t.Fluent)]
        self.fluents = [term for term in terms if not np.isnan(self.scope.value(term)).any()]
        self.before = self.scope.values(self.fluents).T
        changes = (e for e in way.effects if isinstance(e, t.Assign | t.Increase))
        self.effects = {
            self.fluents.index(e.fluent): e for e in changes if e.fluent in self.fluents
        }

    @cached_property
    def background(self) -> Floats:
        """The fluents' values in the states seen, for any arguments."""
        scope = self.presumptions.background.rows([], self.presumptions.parameters, ROWS)
        rows = scope.values(self.fluents).T
        known: Floats = rows[~np.isnan(rows).any(axis=1)]
        return known

    def found(self) -> list[t.Term]:
        if not self.fluents:
            return []
        usage = self.usage
        found = [bound for at, effect in self.effects.items() for bound in self._limits(at, effect)]
        for at, fluent in enumerate(self.fluents):
            if (
                fluent.symbol in usage.dwindling
                and at not in self.effects
                and self.before[:, at].min() >= 1
            ):
                found.append(
                    t.Compare(">=", fluent, t.ONE)
                )  # it may be needed, though it is not used up
        free = all(
            isinstance(effect, t.Increase) and effect.sign > 0 for effect in self.effects.values()
        )
        for at in self.effects if free and not found else ():
            if (fluent := self.fluents[at]).symbol in usage.spent and not usage.starts_at_zero(
                fluent.symbol
            ):
                found.append(
                    t.Compare("<=", fluent, number(self.before[:, at].max()))
                )  # a tank is filled
        found = list(dict.fromkeys([*found, *self._guards(), *self._matches(), *self._windows()]))
        return [
            bound for bound in (*found, *self._settings(found)) if self.scope.holds(bound).all()
        ]

    def _guards(self) -> Iterator[t.Term]:
        """A changing fluent that was within a fixed one of the same entity, as it is not at large."""
        for (at, fluent), (other, limit) in permutations(enumerate(self.fluents), 2):
            plain = (
                limit.symbol not in self.changing | self.usage.amounts and at not in self.effects
            )
            own = fluent.symbol in self.changing and fluent.args == limit.args != ()
            exceeded = (self.background[:, at] > self.background[:, other]).sum()
            if plain and own and 0 < exceeded < len(self.background) / 2:
                yield t.Compare("<=", fluent, limit)

    def _matches(self) -> Iterator[t.Term]:
        """One function, equal for two parameters at every success, as it seldom is at large."""
        for (at, ours), (other, theirs) in combinations(enumerate(self.fluents), 2):
            seldom = (self.background[:, at] == self.background[:, other]).sum() < len(
                self.background
            ) / 2
            if ours.symbol == theirs.symbol and seldom and self.scope.size >= FEW / 2:
                yield t.Compare("=", combination([(1, ours), (-1, theirs)]), t.ZERO)

    def _settings(self, known: list[t.Term]) -> Iterator[t.Term]:
        """Each is weighed against the arguments that meet all the other conditions."""
        options = [
            (f, self.before[0, at])
            for at, f in enumerate(self.fluents)
            if f.symbol in self.changing
            and not np.ptp(self.before[:, at])
            and not self._tops_up(at)
        ]
        if not options or self.scope.size < FEW / 2:
            return
        presumptions = self.presumptions
        others = presumptions.background.rows(
            [*presumptions.needs, *known], presumptions.parameters
        )
        for fluent, value in options:
            holds = others.holds(setting := t.Compare("=", fluent, number(value)))
            if ((holds.sum() + 1) / (others.size + 1)) ** self.scope.size < UNLIKELY:
                others = others.take(holds)
                yield setting

    def _tops_up(self, at: int) -> bool:
        """Whether it adds to a fluent that is often far larger, so that it hardly needs one value."""
        effect = self.effects.get(at)
        if not isinstance(effect, t.Increase) or effect.sign < 0:
            return False
        return bool(
            self.background[:, at].max(initial=0) > 2 * result_of(effect, self.scope)[0].max()
        )

    def _limits(self, at: int, effect: t.Assign | t.Increase) -> Iterator[t.Term]:
        if isinstance(effect, t.Assign) or effect.limit or isinstance(effect.amount, t.About):
            return
        fluent, background, usage = effect.fluent, self.background, self.usage
        result = result_of(effect, self.scope)[0]
        change, after = (
            result - self.before[:, at],
            combination([(1, fluent), (effect.sign, effect.amount)]),
        )
        if change.min() < 0 and not usage.timeline.is_signed(fluent.symbol):
            yield (
                t.Compare(">=", fluent, effect.amount)
                if effect.sign < 0
                else t.Compare(">=", after, t.ZERO)
            )
        # A rate or a weight is no limit.
        fixed = [
            other
            for other, limit in enumerate(self.fluents)
            if limit.symbol not in usage.amounts | self.changing
            and variables(limit) <= variables(fluent)
        ]
        owns = np.array([self.fluents[other].args == fluent.args != () for other in fixed], bool)
        for sign in (1, -1):
            rooms = sign * np.vstack(
                [
                    self.before[:, fixed] - result[:, None],
                    background[:, fixed] - background[:, [at]],
                ]
            )
            # Any small constant lies below a large stock, so a floor must have been approached.
            reach = np.inf if sign > 0 else -2 * change.min()
            kept = (
                (rooms.min(axis=0) >= 0)
                & (rooms.min(axis=0) <= reach)
                & ((sign * change).max() > 0)
            )
            yield from (
                t.Compare("<=" if sign > 0 else ">=", after, self.fluents[fixed[n]])
                for n in np.union1d(_tightest(rooms, kept), np.flatnonzero(kept & owns)).astype(int)
            )
        peaks, lasting = usage.peaks(fluent.symbol) if change.max() > 0 else ([], 0)
        if peaks:
            # Most recordings climb to the same value, and nothing lies above it.
            is_wall = max(peaks) > change.max() and lasting >= max(4, len(peaks) / 2)
            if fluent.symbol in usage.amounts or (
                is_wall and background[:, at].max(initial=0) <= max(peaks)
            ):
                yield t.Compare("<=", after, number(max(peaks)))

    def _windows(self) -> Iterator[t.Term]:
        if len(self.background) < FEW:
            return
        distinct, parts = len(np.unique(self.before, axis=0)), np.ptp(self.before, axis=0)
        # Where a planner likes to use a command that changes numbers can look like a window.
        narrow = 0 if self.effects else NARROW
        sums = [
            (np.ptp(self.before @ w) / (np.ptp(self.background @ w) or np.nan), w)
            for w in self._sums()
        ]
        windows = [
            (share, w)
            for share, w in sums
            if share <= narrow and (not self.effects or self._ties_entities(w, parts, distinct))
        ]
        kept: list[Floats] = []
        for _, weights in sorted(windows, key=lambda window: window[0]):
            seen = self.before @ weights
            # With enough successes, a true window is no wider than its parts' own ranges.
            if distinct >= 2 * FEW and np.ptp(seen) >= parts[weights != 0].max():
                continue
            if np.ptp(seen) == 0 and np.linalg.matrix_rank(np.array([*kept, weights])) == len(kept):
                continue
            kept += [weights] if np.ptp(seen) == 0 else []
            if _is_between(weights, [other for _, other in windows]):
                continue
            term, low, high = (
                combination(zip(weights, self.fluents, strict=True)),
                number(seen.min()),
                number(seen.max()),
            )
            yield from (
                [t.Compare("=", term, low)]
                if low == high
                else [t.Compare(">=", term, low), t.Compare("<=", term, high)]
            )

    def _ties_entities(self, weights: Floats, ranges: Floats, distinct: int) -> bool:
        """Whether a constant sum says that different entities agree, as in standing together."""
        owners = {
            fluent.args for fluent, weight in zip(self.fluents, weights, strict=True) if weight
        }
        return len(owners) > 1 and distinct >= 4 and bool(ranges[weights != 0].min() > 0)

    def _sums(self) -> Iterator[Floats]:
        for size in (2, 3):
            for columns, signs in product(
                combinations(range(len(self.fluents))[:MAX_FLUENTS], size),
                product((1, -1), repeat=size - 1),
            ):
                weights = np.zeros(len(self.fluents))
                weights[list(columns)] = (1, *signs)
                yield weights


def _is_between(weights: Floats, windows: list[Floats]) -> bool:
    """Whether it is the mean of two other windows, which then keep it about as narrow."""
    return any(
        np.array_equal(np.abs(a + sign * b), np.abs(2 * weights))
        and np.linalg.matrix_rank([a, b, weights]) == 2
        for a, b in combinations([other for other in windows if other is not weights], 2)
        for sign in (1, -1)
    )


def _tightest(rooms: Floats, kept: Mask) -> list[int]:
    """The limits, a column each, without those that were reached only when another was too."""
    reached = rooms == 0
    return [
        int(at)
        for at in np.flatnonzero(kept)
        if not any(
            (reached[:, other] >= reached[:, at]).all()
            and (reached[:, other] > reached[:, at]).any()
            for other in np.flatnonzero(kept)
        )
    ]
