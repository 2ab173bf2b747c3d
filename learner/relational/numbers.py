"""The numeric part of an event, from successes alone.

The hull of the successes would be safe, but it refuses most legal steps until there are hundreds
of them, and nobody can read it. So only bounds of the kinds that domains are written with are kept:

- a floor: what is never negative, or never below a fixed quantity, is not taken below it;
- a ceiling: what is never above a fixed quantity, or stops at one number, is not taken above it;
- a guard: a quantity that stayed within a fixed one at every success, though it does not always;
- a window: a sum or difference that is far narrower at the successes than among states at large.
"""

from collections.abc import Iterator
from itertools import combinations, permutations, product
from random import Random

import numpy as np

from drillmaster.kb.relations import Expr, Relation, is_variable
from drillmaster.learner.relational.experience import Experience, Uses, key
from drillmaster.learner.relational.linear import Floats, combination, linear_effect, short

MAX_FLUENTS = 14  # among which windows are sought
NARROW = 0.3  # the largest share of a sum's range among states at large that a window may span
DRAWS = 8  # of arguments, in each sampled state


class Numbers:
    def __init__(self, uses: Uses, experience: Experience) -> None:
        self.uses, self.experience = uses, experience
        width = 2 * len(uses.fluents)
        rows = np.frombuffer(uses.numbers or uses.merged).reshape(-1, width)
        everything = (
            np.concatenate([rows, np.frombuffer(uses.merged).reshape(-1, width)])
            if uses.merged
            else rows
        )
        known = np.flatnonzero(~np.isnan(everything).reshape(-1, width // 2).any(axis=0))
        self.fluents = [uses.fluents[at] for at in known]
        self.before, self.after = rows[:, known], rows[:, known + width // 2]
        self.all_before = everything[:, known]
        changed = np.flatnonzero((self.before != self.after).any(axis=0)).tolist()
        found = {at: linear_effect(at, self.fluents, self.before, self.after) for at in changed}
        self.effects = {at: effect for at, effect in found.items() if effect}
        self.unexplained = [self.fluents[at] for at, effect in found.items() if not effect]

    def preconditions(
        self, amounts: set[str], dwindling: set[str], spent: set[str]
    ) -> list[Relation]:
        """`amounts` are the fluents that effects go by. Those `spent` fall; the `dwindling` only fall."""
        background = self._background()
        found = [r for at in self.effects for r in self._limits(at, background, amounts)]
        for at, fluent in enumerate(self.fluents):
            if (
                fluent[0] in dwindling
                and at not in self.effects
                and self.all_before[:, at].min() >= 1
            ):
                found.append((">=", fluent, 1))  # it may be needed, though it is not used up
        free = all(way == "increase" for way, _, _ in self.effects.values())
        for at in self.effects if free and not found else ():
            if (fluent := self.fluents[at])[0] in spent - self.experience.from_zero:
                found.append(
                    ("<=", fluent, short(self.all_before[:, at].max()))
                )  # a tank is filled
        return [*found, *self._guards(background, amounts), *self._windows(background)]

    def _guards(self, background: Floats, amounts: set[str]) -> Iterator[Relation]:
        """A changing fluent that was within a fixed one of the same entity, as it is not at large."""
        changing = self.experience.changing
        for (at, fluent), (other, limit) in permutations(enumerate(self.fluents), 2):
            plain = limit[0] not in changing and limit[0] not in amounts and at not in self.effects
            if plain and fluent[0] in changing and fluent[1:] == limit[1:] != ():
                exceeded = (
                    (background[:, at] > background[:, other]).mean() if len(background) else 0
                )
                if (
                    0 < exceeded < 0.5
                    and (self.all_before[:, at] <= self.all_before[:, other]).all()
                ):
                    yield ("<=", fluent, limit)

    def _limits(self, at: int, background: Floats, amounts: set[str]) -> Iterator[Relation]:
        way, fluent, amount = self.effects[at]
        if way == "assign":
            return
        change, result = self.after[:, at] - self.before[:, at], self.after[:, at]
        after: Expr = ("+" if way == "increase" else "-", fluent, amount)
        if change.min() < 0 and fluent[0] not in self.experience.negative:
            yield (">=", fluent, amount) if way == "decrease" else (">=", after, 0)
        for other, limit in enumerate(self.fluents):
            if limit[0] in amounts:  # a rate or a weight is no limit
                continue
            own = set(filter(is_variable, limit)) <= set(fluent)
            if limit[0] in self.experience.changing or not own:
                continue
            spare = np.concatenate(
                [self.before[:, other] - result, background[:, other] - background[:, at]]
            )
            if change.max() > 0 and spare.min() >= 0:
                yield ("<=", after, limit)
            # Any small constant lies below a large stock, so a floor must have been approached.
            if change.min() < 0 and 2 * change.min() <= spare.max() <= 0:
                yield (">=", after, limit)
        peaks = self.experience.peaks[fluent[0]]
        if (
            change.max() > 0
            and peaks
            and (fluent[0] in amounts or self._is_wall(at, peaks, background))
        ):
            yield ("<=", after, short(max(peaks)))

    def _is_wall(self, at: int, peaks: list[float], background: Floats) -> bool:
        """Whether most recordings climb to the same value, and nothing lies above it."""
        if max(peaks) <= (self.after[:, at] - self.before[:, at]).max():
            return False
        reached = peaks.count(max(peaks))
        return reached >= max(4, len(peaks) / 2) and background[:, at].max(initial=0) <= max(peaks)

    def _windows(self, background: Floats) -> Iterator[Relation]:
        if len(background) < DRAWS:
            return
        distinct = len(np.unique(self.all_before[:2000], axis=0))
        # Where a planner likes to use a command that changes numbers can look like a window.
        narrow = 0 if self.effects else NARROW
        sums = [
            (np.ptp(self.all_before @ w) / (np.ptp(background @ w) or np.nan), w)
            for w in self._sums()
        ]
        parts = np.ptp(self.all_before, axis=0)
        windows = [
            (share, weights)
            for share, weights in sums
            if share <= narrow
            and (not self.effects or self._ties_entities(weights, parts, distinct))
        ]
        kept: list[Floats] = []
        for _, weights in sorted(windows, key=lambda window: window[0]):
            seen = self.all_before @ weights
            # With enough successes, a true window is no wider than its parts' own ranges.
            if distinct >= 2 * DRAWS and np.ptp(seen) >= parts[weights != 0].max():
                continue
            if np.ptp(seen) == 0 and np.linalg.matrix_rank(np.array([*kept, weights])) == len(kept):
                continue
            kept += [weights] if np.ptp(seen) == 0 else []
            if self._is_between(weights, [other for _, other in windows]):
                continue
            expr = combination(list(zip(weights, self.fluents, strict=True)))
            low, high = short(seen.min()), short(seen.max())
            yield from (
                [("=", expr, low)] if low == high else [(">=", expr, low), ("<=", expr, high)]
            )

    def _is_between(self, weights: Floats, windows: list[Floats]) -> bool:
        """Whether it is the mean of two other windows, which then keep it about as narrow."""
        return any(
            np.array_equal(np.abs(a + sign * b), np.abs(2 * weights))
            and np.linalg.matrix_rank([a, b, weights]) == 2
            for a, b in combinations([other for other in windows if other is not weights], 2)
            for sign in (1, -1)
        )

    def _ties_entities(self, weights: Floats, ranges: Floats, distinct: int) -> bool:
        """Whether a constant sum says that different entities agree, as in standing together."""
        owners = {
            fluent[1:] for fluent, weight in zip(self.fluents, weights, strict=True) if weight
        }
        return len(owners) > 1 and distinct >= 4 and bool(ranges[weights != 0].min() > 0)

    def _sums(self) -> Iterator[Floats]:
        count = min(len(self.fluents), MAX_FLUENTS)
        for size in (2, 3):
            for columns, signs in product(
                combinations(range(count), size), product((1, -1), repeat=size - 1)
            ):
                weights = np.zeros(len(self.fluents))
                weights[list(columns)] = (1, *signs)
                yield weights

    def _background(self) -> Floats:
        """The fluents' values in the sampled states, for arguments drawn at random."""
        dice, rows = Random(0), []
        for state in self.experience.states:
            facts = [fact.split() for fact in state]
            slots = {
                word: list(dict.fromkeys(fact[at] for fact in facts if fact[0] == fluent[0]))
                for fluent in self.fluents
                for at, word in enumerate(fluent)
                if is_variable(word)
            }
            for _ in range(DRAWS if all(slots.values()) else 0):
                names = {variable: dice.choice(objects) for variable, objects in slots.items()}
                rows.append([state.get(key(fluent, names)) for fluent in self.fluents])
        return np.array([row for row in rows if None not in row], float).reshape(
            -1, max(1, len(self.fluents))
        )


def atoms_of(expr: Expr) -> list[Expr]:
    """The fluents in a formula."""
    if not isinstance(expr, tuple):
        return []
    return (
        [fluent for part in expr[1:] for fluent in atoms_of(part)] if expr[0] in "+-*" else [expr]
    )
