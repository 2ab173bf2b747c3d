"""How a number changes: rival sets of formulas, each of which accounts for every change seen.

A formula is a basis (the old value or nothing, plus up to two features or a product) and a
constant. The best basis leaves the fewest distinct constants.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from drillmaster.kb import terms as t
from drillmaster.learner.features import COORDINATE, Feature
from drillmaster.learner.formulas import combination, number
from drillmaster.learner.scope import Scope
from drillmaster.learner.timeline import Floats, Mask
from drillmaster.learner.transitions import same
from drillmaster.learner.writes import result_of

MAX_ROWS = 150  # on which a basis is sought
MAX_FEATURES = 20
MAX_OUTCOMES = 8  # beyond so many constants, an amount is an estimate
MAX_FORMULAS = 3  # with different bases, in one set
CONSTANT = 3.0  # nats
LIMIT = 2.0
REPLACING = 0.5  # more for a basis without the old value

Change = t.Assign | t.Increase


class Rival(NamedTuple):
    effects: list[Change]
    cost: float  # in nats, without that of telling the effects apart
    entropy: float  # which that is at most


class _Basis(NamedTuple):
    keeps: bool  # the old value
    parts: tuple[tuple[float, t.Term], ...]
    cost: float


class Amounts:
    """`changed` marks the rows in which the fluent changed, among those where `new` is known."""

    def __init__(
        self,
        fluent: t.Fluent,
        scope: Scope,
        new: Floats,
        changed: Mask,
        allows: Callable[[Floats], Mask],
    ) -> None:
        self.allows = allows
        self.fluent, self.scope, self.new, self.changed = fluent, scope, new, changed
        self.old = scope.value(fluent)

    def rivals(self, numbers: list[Feature], more: Callable[[], list[Feature]]) -> list[Rival]:
        """The likeliest first. `more` gives features that are worth their cost only in need."""
        plain = self._rivals([f for f in numbers if isinstance(f.term, t.Var)], None)
        if _is_single(plain[0]) and not (
            isinstance(plain[0].effects[0], t.Assign) and np.isfinite(self.old).any() and numbers
        ):
            return plain[:1]
        found = plain
        for is_needed in (False, True):
            chosen = self._likeliest(numbers, more()) if is_needed else numbers
            found = found + [
                r for limit in self._limits(numbers) for r in self._rivals(chosen, limit)
            ]
            found.sort(key=lambda rival: rival.cost + rival.entropy)
            if _is_single(found[0]):
                return list({tuple(r.effects): r for r in found if _is_single(r)}.values())[:3]
        if estimate := self._beside(numbers):
            return [estimate]
        distinct = list({frozenset(r.effects): r for r in reversed(found)}.values())[::-1]
        distinct.sort(key=lambda rival: rival.cost + rival.entropy)
        cheapest = sorted(distinct, key=lambda rival: rival.cost + rival.entropy / 4)
        return list({frozenset(r.effects): r for r in (*distinct[:2], *cheapest[:3])}.values())

    def _likeliest(self, numbers: list[Feature], more: list[Feature]) -> list[Feature]:
        """Some plain features, and the further ones that go best with the change."""
        values = np.nan_to_num(self.scope.values([f.term for f in more])[:, self.changed])
        centred = values - values.mean(axis=1, keepdims=True)
        fit = np.abs(centred @ np.nan_to_num(self.new - self.old)[self.changed]) / np.sqrt(
            (centred**2).sum(axis=1) + 1e-9
        )
        return [*(more[at] for at in np.argsort(-fit.round(6), kind="stable")[:6]), *numbers]

    def _limits(self, numbers: list[Feature]) -> Iterator[tuple[int, t.Term] | None]:
        """No limit; and for each direction, the likeliest at which changes may have stopped."""
        yield None
        for sign in (1, -1):
            rows = self.changed & (sign * (self.new - self.old) > 0)
            if rows.sum() < 2:
                continue
            terms = [f.term for f in numbers if f.term != self.fluent]
            terms.insert(0, number(sign * (sign * self.new[rows]).max()))
            room = sign * (self.scope.values(terms) - self.new)[:, rows]
            reached = np.where((room >= 0).all(axis=1), (room == 0).sum(axis=1), 0)
            if reached.max() > 0:
                yield sign, terms[int(reached.argmax())]

    def _rivals(self, features: list[Feature], limit: tuple[int, t.Term] | None) -> list[Rival]:
        stopped = np.zeros_like(self.changed)
        if limit:
            stopped = (
                self.changed
                & same(self.new, self.scope.value(limit[1]))
                & (limit[0] * (self.new - self.old) > 0)
            )
        exact, capped = (np.flatnonzero(rows) for rows in (self.changed & ~stopped, stopped))
        exact, capped = (rows[:: len(rows) // MAX_ROWS + 1] for rows in (exact, capped))
        if not len(exact):
            return []
        bases, table = self._residuals(
            features, np.concatenate([exact, capped]), len(exact), limit is None
        )
        residuals, sign = table[:, : len(exact)], limit[0] if limit else 1
        costs = np.array([basis.cost for basis in bases])
        owner, _, counts = _runs(residuals)
        scores = costs + np.bincount(
            owner, CONSTANT - counts * np.log(counts / len(exact)), len(bases)
        )
        # A change that stopped at the limit says only that the amount was at least so large.
        scores += CONSTANT * (
            sign * table[:, len(exact) :] > (sign * residuals).max(axis=1)[:, None]
        ).sum(axis=1)
        scores[np.isnan(table).any(axis=1)] = np.inf
        picks = [(bases[at], np.unique(residuals[at])) for at in (int(scores.round(6).argmin()), 0)]
        sets = [
            [(basis, c) for c in constants]
            for basis, constants in picks
            if not np.isnan(constants).any()
        ]
        if not sets or len(sets[0]) > 1:
            sets += [self._mixed(bases, residuals, costs * weight) for weight in (1, 3)]
        rivals = [
            self._rival(formulas, limit)
            for formulas in {tuple(each): each for each in sets}.values()
        ]
        return sorted(rivals, key=lambda rival: rival.cost + rival.entropy)

    def _residuals(
        self, features: list[Feature], rows: np.ndarray, exact: int, replacing: bool
    ) -> tuple[list[_Basis], Floats]:
        """For each basis, what it leaves of the new values. The first is the old value alone."""
        is_place = self.fluent.symbol in self.scope.timeline.schema.position
        features = [f._replace(cost=f.cost % COORDINATE) if is_place else f for f in features]
        features = [
            f
            for f in features
            if f.cost < COORDINATE and not np.isnan(self.scope.value(f.term)[rows]).all()
        ]
        features = sorted(features[:MAX_FEATURES], key=lambda feature: feature.cost)
        terms, values = (
            [f.term for f in features],
            self.scope.values([f.term for f in features])[:, rows],
        )
        costs = [feature.cost + np.log(len(features)) for feature in features]
        sums: list[tuple[tuple[tuple[float, t.Term], ...], float, Floats]] = [
            ((), 0.0, np.zeros(len(rows)))
        ]
        for at, sign in product(range(len(terms)), (1, -1)):
            cost = (
                -1.0 - CONSTANT
                if isinstance(terms[at], t.Var)
                and sign > 0
                and same(values[at], self.new[rows]).all()
                else costs[at]
            )
            sums.append((((sign, terms[at]),), cost, sign * values[at]))
        for at, weight in product(range(len(terms)), (2, -2)):
            sums.append((((weight, terms[at]),), costs[at] + CONSTANT, weight * values[at]))
        for (i, j), (a, b) in product(
            combinations(range(len(terms)), 2), product((1, -1), repeat=2)
        ):
            sums.append(
                (((a, terms[i]), (b, terms[j])), costs[i] + costs[j], a * values[i] + b * values[j])
            )
            if b > 0:
                sums.append(
                    (
                        ((a, t.Arithmetic("*", (terms[i], terms[j]))),),
                        costs[i] + costs[j],
                        a * values[i] * values[j],
                    )
                )
        bases, residuals = [], []
        for keeps in (True, False) if replacing else (True,):
            target = (self.new - self.old if keeps else self.new)[rows]
            for parts, cost, value in (*sums, *_fitted(terms, costs, values, target, exact)):
                bases.append(_Basis(keeps, parts, cost + REPLACING * (not keeps)))
                residuals.append(target - value)
        return bases, np.array(residuals).round(4) + 0.0

    def _mixed(
        self, bases: list[_Basis], residuals: Floats, costs: Floats
    ) -> list[tuple[_Basis, float]]:
        """Formulas with bases of their own, each for as many of the remaining rows as can be."""
        found: list[tuple[_Basis, float]] = []
        while residuals.size:
            owner, constants, counts = _runs(residuals)
            gains = np.where(
                np.isnan(constants), -np.inf, 1.5 * counts - costs[owner] + (constants == 0)
            )
            if len(found) >= MAX_FORMULAS:
                gains[[bool(bases[at].parts) for at in owner]] = -np.inf
            best = int(gains.round(6).argmax())
            found.append((bases[owner[best]], constants[best]))
            residuals = residuals[:, residuals[owner[best]] != constants[best]]
            if len(found) > MAX_OUTCOMES:
                break
        return found

    def _rival(
        self, formulas: list[tuple[_Basis, float]], limit: tuple[int, t.Term] | None
    ) -> Rival:
        cost = sum(basis.cost for basis in dict(formulas)) + CONSTANT * (
            len(formulas) + bool(limit)
        )
        effects = [self._effect(basis, constant, limit) for basis, constant in formulas]
        fits = np.array(
            [self.allows(result_of(effect, self.scope)[0])[self.changed] for effect in effects]
        )
        if len(formulas) > MAX_OUTCOMES:
            return self._estimate(formulas[0][0], limit)
        order = np.argsort(-fits.sum(axis=1), kind="stable")
        counts = np.bincount(fits[order].argmax(axis=0)[fits.any(axis=0)], minlength=len(effects))
        entropy = -(counts * np.log(np.maximum(counts, 1) / fits.shape[1])).sum()
        entropy += 2 * CONSTANT * (~fits.any(axis=0)).sum()
        return Rival(
            [effects[at] for at, count in zip(order, counts, strict=True) if count],
            cost,
            round(float(entropy), 6),
        )

    def _effect(self, basis: _Basis, constant: float, limit: tuple[int, t.Term] | None) -> Change:
        value = combination(basis.parts, constant)
        if not basis.keeps:
            return t.Assign(self.fluent, value)
        rises = np.nansum(self.scope.value(value)[self.changed]) >= 0
        amount = (
            value
            if rises
            else combination([(-weight, term) for weight, term in basis.parts], -constant)
        )
        stop = limit[1] if limit and (limit[0] > 0) == rises else None
        return t.Increase(self.fluent, amount, 1 if rises else -1, stop)

    def _estimate(self, basis: _Basis, limit: tuple[int, t.Term] | None) -> Rival:
        left = (
            self.new - (self.old if basis.keeps else 0) - self.scope.value(combination(basis.parts))
        )[self.changed]
        effect = self._effect(basis, middle := float(f"{np.nanmean(left):.3g}"), limit)
        tolerance = float(number(np.nanmax(np.abs(left - middle))).value)
        if isinstance(effect, t.Assign):
            effect = t.Assign(self.fluent, t.About(effect.value, tolerance))
        else:
            effect = t.Increase(
                self.fluent, t.About(effect.amount, tolerance), effect.sign, effect.limit
            )
        return Rival(
            [effect],
            basis.cost + 2 * CONSTANT,
            len(left) * np.log(max(len(np.unique(left)), MAX_OUTCOMES)),
        )

    def _beside(self, numbers: list[Feature]) -> Rival | None:
        """A coordinate that ends near another's, from wherever it started."""
        if self.fluent.symbol not in self.scope.timeline.schema.position:
            return None
        others = [f.term for f in numbers if f.cost >= COORDINATE and f.term != self.fluent]
        gaps = np.abs(self.scope.values(others) - self.new)[:, self.changed].max(axis=1)
        gaps = np.nan_to_num(gaps, nan=np.inf)
        if not others or not gaps.min() <= np.abs(self.new - self.old)[self.changed].max() / 2:
            return None
        near = t.About(others[int(gaps.argmin())], float(number(gaps.min()).value))
        return Rival([t.Assign(self.fluent, near)], 2 * CONSTANT, 0.0)


def _is_single(rival: Rival) -> bool:
    return len(rival.effects) == 1 and not rival.entropy


def _runs(residuals: Floats) -> tuple[np.ndarray, Floats, np.ndarray]:
    """Each distinct value of each row: the row, the value, and how often it stands there."""
    ordered = np.sort(residuals, axis=1)
    [starts] = np.nonzero((np.diff(ordered, axis=1, prepend=np.inf) != 0).ravel())
    return starts // ordered.shape[1], ordered.ravel()[starts], np.diff(starts, append=ordered.size)


def _fitted(
    terms: list[t.Term], costs: list[float], values: Floats, target: Floats, exact: int
) -> Iterator[tuple[tuple[tuple[float, t.Term], ...], float, Floats]]:
    """Sums with any weights, of one feature or of all, if one fits exactly and might not have."""
    known = [
        at for at in range(len(terms)) if not np.isnan(values[at]).any() and np.ptp(values[at])
    ]
    for chosen in [*([at] for at in known), known] if known and not np.isnan(target).any() else ():
        matrix = np.column_stack([np.ones(len(target)), *values[chosen]])[:exact]
        weights, _, rank, _ = np.linalg.lstsq(matrix, target[:exact], rcond=None)
        weights = weights.round(6)
        if rank == len(weights) < len(np.unique(matrix, axis=0)) and np.allclose(
            matrix @ weights, target[:exact], 1e-5, 1e-4
        ):
            used = [
                (float(weight), at)
                for weight, at in zip(weights[1:], chosen, strict=True)
                if weight
            ]
            cost = sum(costs[at] + CONSTANT * (abs(weight) != 1) for weight, at in used)
            yield (
                tuple((weight, terms[at]) for weight, at in used),
                cost,
                weights[1:] @ values[chosen],
            )
