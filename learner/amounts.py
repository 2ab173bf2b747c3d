"""How a number changes: rival sets of formulas, each of which accounts for every change seen.

A formula is a basis (the old value or nothing, plus up to two features or a product) and a
constant. The best basis leaves the fewest distinct constants.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from drillmaster.kb import terms as t
from drillmaster.kb.definitions import AHEAD
from drillmaster.learner.bases import CONSTANT, Bases, Parts
from drillmaster.learner.features import COORDINATE, Feature, ceiling, has_edges
from drillmaster.learner.formulas import combination, number
from drillmaster.learner.scope import Scope
from drillmaster.learner.timeline import Floats, Ints, Mask
from drillmaster.learner.transitions import same
from drillmaster.learner.writes import result_of

MAX_ROWS = 100  # on which a basis is sought
MAX_FEATURES = 24
MAX_OUTCOMES = 8  # beyond so many constants, an amount is an estimate
MAX_FORMULAS = 3  # with features, in one set
ROUGH = 0.4  # nats a row for ending near something, so that only a sure rule is preferred to it
LIMIT, REPLACING = 2.0, 0.5  # nats more for a formula that stops somewhere, or drops the old value

Change = t.Assign | t.Increase


class Rival(NamedTuple):
    effects: list[Change]
    cost: float  # in nats, without that of telling the effects apart
    entropy: float  # which that is at most

    @property
    def is_single(self) -> bool:
        return len(self.effects) == 1 and not self.entropy


class _Formula(NamedTuple):
    keeps: bool  # the old value
    parts: Parts
    constant: float
    cost: float


class _Limit(NamedTuple):
    sign: int
    term: t.Term


class Amounts:
    """`allows` tells in which rows the fluent may have ended at some values."""

    def __init__(
        self,
        fluent: t.Fluent,
        scope: Scope,
        new: Floats,
        changed: Mask,
        allows: Callable[[Floats], Mask],
    ) -> None:
        self.fluent, self.scope, self.new, self.changed, self.allows = (
            fluent,
            scope,
            new,
            changed,
            allows,
        )
        self.old = scope.value(fluent)
        self.rows = np.flatnonzero(changed)[:: int(changed.sum()) // MAX_ROWS + 1]
        self.is_place = fluent.symbol in scope.timeline.schema.position
        # The map's edge is a need of a step. As a limit, it would be this map's size.
        self.is_step = self.is_place and has_edges(scope.timeline.schema)
        # A declared ceiling counts, at no cost, unless the number has passed it.
        self.ceiling = ceiling(fluent, scope.timeline.schema)
        if self.ceiling and not (new <= scope.value(self.ceiling))[~np.isnan(new)].all():
            self.ceiling = None

    def rivals(self, numbers: list[Feature], more: Callable[[], list[Feature]]) -> list[Rival]:
        """Ever richer formulas are tried, until one is enough. `more` gives the last features."""
        found: list[Rival] = []
        axes = zip(self.scope.timeline.schema.position, AHEAD, strict=False)
        across = {
            name
            for axis in axes
            if self.is_place and self.fluent.symbol not in axis
            for name in axis
        }
        numbers = [f for f in numbers if getattr(f.term, "symbol", None) not in across]
        limits = [None, *(() if self.is_step else self._limits(numbers))]
        for stage, bases in enumerate(self._stages(numbers, more)):
            found += (
                rival
                for limit in limits[: None if stage else 1]
                for rival in self._rivals(bases, limit)
                if all(aggregates(effect) <= 1 for effect in rival.effects)
            )
            found = list(
                {frozenset(r.effects): r for r in sorted(found, key=lambda r: -r.cost)}.values()
            )
            found.sort(key=lambda rival: rival.cost + rival.entropy)
            is_sent = (
                self.is_place and np.ptp(self.old[self.changed]) > 0
            )  # from anywhere to one place
            if found[0].is_single and (
                stage or is_sent or isinstance(found[0].effects[0], t.Increase)
            ):
                return [
                    *[rival for rival in found if rival.is_single][:3],
                    *self._capped(found[0], numbers),
                ]
            if stage and not found[0].is_single and (estimate := self._beside(numbers)):
                return [estimate, *(rival for rival in found[:2] if len(rival.effects) > 1)]
        cheapest = sorted(found, key=lambda rival: rival.cost + rival.entropy / 4)
        return list({id(rival): rival for rival in (*found[:2], *cheapest[:2])}.values())

    def _stages(self, numbers: list[Feature], more: Callable[[], list[Feature]]) -> Iterator[Bases]:
        def bases(features: list[Feature], pairs: bool) -> Bases:
            features = [
                f._replace(cost=f.cost % COORDINATE) if self.is_place else f for f in features
            ]
            features = sorted(
                (f for f in features if f.cost < COORDINATE or isinstance(f.term, t.Aggregate)),
                key=lambda f: not isinstance(f.term, t.Aggregate) and f.cost,
            )
            values = self.scope.values([feature.term for feature in features])[:, self.rows]
            known = np.flatnonzero(~np.isnan(values).all(axis=1))[:MAX_FEATURES]
            return Bases(
                [self._priced(features[at], values[at]) for at in known], values[known], pairs
            )

        yield bases([feature for feature in numbers if isinstance(feature.term, t.Var)], False)
        yield bases(numbers, False)
        yield bases(numbers, True)
        # A count that is never above 1 is a condition in disguise.
        further = [
            f
            for f in more()
            if getattr(f.term, "term", None) != t.ONE or self.scope.value(f.term).max() > 1
        ]
        values = np.nan_to_num(self.scope.values([f.term for f in further])[:, self.changed])
        centred = values - values.mean(axis=1, keepdims=True)
        fit = np.abs(centred @ np.nan_to_num(self.new - self.old)[self.changed]) / np.sqrt(
            (centred**2).sum(axis=1) + 1e-9
        )
        best = [further[at] for at in np.argsort(-fit.round(6), kind="stable")[:6]]
        yield bases([*best, *numbers], True)

    def _priced(self, feature: Feature, values: Floats) -> Feature:
        """One that has always had the same value is no better than that number, unless it is fixed."""
        is_fixed = (
            getattr(feature.term, "symbol", "") not in self.scope.timeline.changing
            and abs(values[0]) > 2
        )
        is_idle = (
            not np.ptp(values)
            and not is_fixed
            and not isinstance(feature.term, t.Var)
            and not self.is_place
        )
        return feature._replace(cost=feature.cost + CONSTANT * is_idle)

    def _limits(self, numbers: list[Feature]) -> Iterator[_Limit]:
        """For each direction, the likeliest values at which changes may have stopped."""
        for sign in (1, -1):
            rows = self.changed & (sign * (self.new - self.old) > 0)
            if (
                sign > 0
                and self.ceiling
                and (self.new == self.scope.value(self.ceiling))[rows].any()
            ):
                yield _Limit(sign, self.ceiling)
                continue
            if rows.sum() < 2:
                continue
            terms = [
                number(sign * (sign * self.new[rows]).max()),
                *(f.term for f in numbers if f.term != self.fluent),
            ]
            room = sign * (self.scope.values(terms) - self.new)[:, rows]
            reached = np.where((room >= 0).all(axis=1), (room == 0).sum(axis=1), 0)
            best = np.argsort(-reached, kind="stable")[:2]
            yield from (_Limit(sign, terms[at]) for at in best if reached[at] > reached.max() / 2)

    def _capped(self, rival: Rival, numbers: list[Feature]) -> Iterator[Rival]:
        """A rise that never overshot a cap shows it only by not occurring there."""
        [effect] = rival.effects
        if not isinstance(effect, t.Increase) or effect.limit or effect.sign < 0 or self.is_step:
            return
        terms = [
            number(np.nanmax(self.new)),
            *(
                f.term
                for f in numbers
                if getattr(f.term, "symbol", "") not in ("", *self.scope.timeline.changing)
            ),
        ]
        caps = self.scope.values(terms)
        stuck = np.where(
            (caps < self.new).any(axis=1), 0, ((caps == self.old) & ~self.changed).sum(axis=1)
        )
        for at in np.argsort(-stuck, kind="stable")[:2]:
            if stuck[at] >= (2 if at else 5):
                yield Rival(
                    [t.Increase(self.fluent, effect.amount, 1, terms[at])],
                    rival.cost + 2 * LIMIT,
                    0.0,
                )

    def _rivals(self, bases: Bases, limit: _Limit | None) -> Iterator[Rival]:
        new, change = self.new[self.rows], (self.new - self.old)[self.rows]
        exact = np.ones(len(new), bool)
        if limit:
            exact = ~(
                same(new, self.scope.value(limit.term)[self.rows]) & (limit.sign * change > 0)
            )
        if not exact.any() or (limit and exact.all()):
            return
        # A row a formula: those that keep the old value, those that drop it, and any that was fitted.
        targets = {True: change} if limit else {True: change, False: new}
        fitted = [
            (keeps, *each)
            for keeps, target in targets.items()
            for each in bases.fitted(target, exact)
            if len(bases.pairs[0]) or len(bases.terms) == 1
        ]
        table = (
            np.vstack(
                [
                    *(target - bases.values for target in targets.values()),
                    *(targets[keeps] - values for keeps, _, _, values in fitted),
                ]
            ).round(4)
            + 0.0
        )
        # To take on a parameter's value is likelier than to rise by it.
        given = np.zeros(len(bases.costs), bool)
        given[1 : 1 + len(bases.terms)] = [isinstance(term, t.Var) for term in bases.terms]
        costs = np.concatenate(
            [
                *(bases.costs + REPLACING * (given == keeps) for keeps in targets),
                [each[2] for each in fitted],
            ]
        )

        if self.is_place and not limit:  # a fixed spot means nothing on another map
            costs[len(bases.costs)] += 2 * CONSTANT

        def formula(at: int, constant: float) -> _Formula:
            kind, place = divmod(at, len(bases.costs))
            keeps, parts = (
                (not kind, bases.parts(place)) if kind < len(targets) else fitted[place][:2]
            )
            return _Formula(
                keeps, parts, constant, costs[at] + CONSTANT * bool(constant or not parts)
            )

        residuals = table[:, exact]
        owner, constants, counts = _runs(residuals)
        free = (constants == 0) & (costs[owner] > REPLACING)
        scores = costs + np.bincount(
            owner, CONSTANT * ~free - counts * np.log(counts / exact.sum()), len(costs)
        )
        if limit:  # a change that stopped there says only that the amount was at least so large
            most = (limit.sign * residuals).max(axis=1, keepdims=True)
            scores += CONSTANT * (limit.sign * table[:, ~exact] > most).sum(axis=1)
        scores[np.isnan(table).any(axis=1)] = np.inf
        best = int(scores.round(6).argmin())
        sets = [
            [(at, c) for c in constants[owner == at]] for at in (best, 0) if np.isfinite(scores[at])
        ]
        if not sets or len(sets[0]) > 1:
            sets += [
                _mixed(residuals, costs * weight, (owner, constants, counts)) for weight in (1, 3)
            ]
        for chosen in dict.fromkeys(map(tuple, sets)):
            yield self._rival([formula(at, constant) for at, constant in chosen], limit)

    def _rival(self, formulas: list[_Formula], limit: _Limit | None) -> Rival:
        if len(formulas) > MAX_OUTCOMES:
            return self._estimate(formulas[0], limit)
        effects = [self._effect(formula, limit) for formula in formulas]
        results = [result_of(effect, self.scope)[0] for effect in effects]
        if limit and limit.sign < 0:  # a floor that cut no change short may as well be a price
            free = [self._effect(formula, None) for formula in formulas]
            fit = np.any(
                [same(result_of(effect, self.scope)[0], self.new) for effect in free], axis=0
            )
            if fit[self.changed].all():
                return self._rival(formulas, None)
        fits = np.array([same(values, self.new)[self.changed] for values in results])
        if not fits.all(axis=1).any():
            fits = np.array([self.allows(values)[self.changed] for values in results])
        order = np.argsort(-fits.sum(axis=1), kind="stable")
        counts = np.bincount(fits[order].argmax(axis=0)[fits.any(axis=0)], minlength=len(effects))
        entropy = (
            -(counts * np.log(np.maximum(counts, 1) / fits.shape[1])).sum()
            + 2 * CONSTANT * (~fits.any(axis=0)).sum()
        )
        used = order[counts > 0]
        cost = sum(formulas[at].cost for at in used) + LIMIT * bool(limit)
        return Rival([effects[at] for at in used] or effects, cost, round(float(entropy), 6))

    def _effect(self, formula: _Formula, limit: _Limit | None) -> Change:
        value = combination(formula.parts, formula.constant)
        if not formula.keeps:
            return t.Assign(self.fluent, value)
        rises = np.nansum(self.scope.value(value)[self.changed]) >= 0
        amount = (
            value
            if rises
            else combination([(-weight, term) for weight, term in formula.parts], -formula.constant)
        )
        stop = limit.term if limit and (limit.sign > 0) == rises else None
        stop = stop or (self.ceiling if rises else None)
        return t.Increase(self.fluent, amount, 1 if rises else -1, stop)

    def _estimate(self, formula: _Formula, limit: _Limit | None) -> Rival:
        left = (
            self.new
            - (self.old if formula.keeps else 0)
            - self.scope.value(combination(formula.parts))
        )[self.changed]
        left = np.nan_to_num(left)
        effect = self._effect(
            formula._replace(constant=(middle := float(f"{left.mean():.3g}"))), limit
        )
        tolerance = float(number(np.abs(left - middle).max()).value)
        if isinstance(effect, t.Assign):
            effect = t.Assign(self.fluent, t.About(effect.value, tolerance))
        else:
            effect = t.Increase(
                self.fluent, t.About(effect.amount, tolerance), effect.sign, effect.limit
            )
        entropy = len(left) * np.log(max(len(np.unique(left)), MAX_OUTCOMES))
        return Rival([effect], formula.cost + CONSTANT + entropy, 1e-6)

    def _beside(self, numbers: list[Feature]) -> Rival | None:
        """A coordinate that ends near another's, from wherever it started."""
        others = [
            f.term
            for f in numbers
            if self.is_place and f.cost >= COORDINATE and f.term != self.fluent
        ]
        gaps = np.abs(self.scope.values(others) - self.new)[:, self.changed].max(axis=1)
        gaps = np.nan_to_num(gaps, nan=np.inf)
        start = np.where(np.isnan(self.old), self.new[self.changed].min(), self.old)  # of a new one
        if not others or not gaps.min() <= np.abs(self.new - start)[self.changed].max() / 2:
            return None
        near = t.About(others[int(gaps.argmin())], float(number(gaps.min()).value))
        return Rival([t.Assign(self.fluent, near)], 2 * CONSTANT + ROUGH * self.changed.sum(), 0.0)


def aggregates(tree: t.Node) -> int:
    """Two in one formula can mimic nearly anything."""
    return sum(isinstance(node, t.Aggregate) for node in set(t.nodes(tree)))


def _runs(residuals: Floats) -> tuple[Ints, Floats, Ints]:
    """Each distinct value of each row: the row, the value, and how often it stands there."""
    ordered = np.sort(residuals, axis=1)
    [starts] = np.nonzero((np.diff(ordered, axis=1, prepend=np.inf) != 0).ravel())
    return starts // ordered.shape[1], ordered.ravel()[starts], np.diff(starts, append=ordered.size)


def _mixed(
    residuals: Floats, costs: Floats, runs: tuple[Ints, Floats, Ints]
) -> list[tuple[int, float]]:
    """Formulas with bases of their own, each for as many of the remaining rows as can be."""
    found: list[tuple[int, float]] = []
    usable = np.arange(len(costs))
    while residuals.size and len(found) <= MAX_OUTCOMES:
        owner, constants, counts = _runs(residuals) if found else runs
        gains = np.where(
            np.isnan(constants), -np.inf, 1.5 * counts - costs[usable[owner]] + (constants == 0)
        )
        best = int(gains.round(6).argmax())
        found.append((int(usable[owner[best]]), constants[best]))
        residuals = residuals[:, residuals[owner[best]] != constants[best]]
        if len(found) == MAX_FORMULAS:
            plain = costs <= costs.min() + 3 * REPLACING
            usable, residuals = usable[plain], residuals[plain]
    return found
