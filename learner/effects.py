"""What a command does where it does anything: each change becomes an effect, with its conditions."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from drillmaster.kb import terms as t
from drillmaster.kb.schema import Kind
from drillmaster.learner.amounts import CONSTANT, Amounts, Change
from drillmaster.learner.conditions import Fit
from drillmaster.learner.features import NUMBER, Feature, references
from drillmaster.learner.formulas import combination
from drillmaster.learner.sites import Site
from drillmaster.learner.targets import Target, targets
from drillmaster.learner.timeline import Floats, Ints, Mask, cell_keys
from drillmaster.learner.transitions import NEW, Transitions, same
from drillmaster.learner.writes import result_of

EFFECT = 3.0  # nats
MAX_NAMES = 6  # that an attribute may be set to, before its value is given up as unknown


class Reading(NamedTuple):
    """An effect, with the rows of its site that show it and those that refute it."""

    site: Site
    effect: t.Assign | t.Increase | t.Vary
    positives: Mask
    negatives: Mask

    def fit(self) -> Fit:
        return self.site.conditions.fit(self.positives, self.negatives)


class Draw(NamedTuple):
    """Effects of chance that exclude each other."""

    condition: t.Term
    branches: tuple[t.Branch, ...]
    is_plain: bool  # one fixed chance, so that it can be told as outcomes

    @property
    def effect(self) -> t.Effect:
        chance = t.Chance(self.branches)
        return chance if self.condition == t.TRUE else t.When(self.condition, (chance,))


@dataclass
class Effects:
    certain: list[t.Effect] = field(default_factory=list)
    draws: list[Draw] = field(default_factory=list)
    score: float = 0.0  # in nats

    @property
    def all(self) -> list[t.Effect]:
        return [*self.certain, *(draw.effect for draw in self.draws)]


def readings(site: Site, seen: Transitions, fired: Mask) -> list[Reading]:
    """The effects that account for the changes in the fired rows."""
    grounds, kinds = seen.timeline.grounds, seen.timeline.schema.kinds
    present = {
        grounds.symbols[at]
        for at in np.unique(grounds.symbol[seen.changes.grounds[fired[seen.changes.rows]]])
    }
    found: list[Reading] = []
    # Numbers come first, since other effects often hang on where they end up.
    for symbol in sorted(
        (s for s in {t.TYPE: "name"} | kinds if s in present),
        key=lambda s: kinds.get(s) != "number",
    ):
        reader = _Reader(site, seen, fired, symbol)
        found += reader.flags() if kinds.get(symbol) == "flag" else reader.values()
    return found


def explained(found: list[Reading]) -> Effects:
    result, certain = Effects(), dict[tuple[Site, t.Term], list[t.Effect]]()
    risky: dict[tuple[Site, t.Term, t.Fluent], list[t.Branch]] = {}
    together: dict[tuple[Site, bytes], list[Reading]] = {}
    for reading in found:
        together.setdefault(
            (reading.site, reading.positives.tobytes() + reading.negatives.tobytes()), []
        ).append(reading)
    varied = set()
    for (site, _), group in together.items():
        fit, effects = group[0].fit(), tuple(_effect(reading) for reading in group)
        result.score += fit.score + EFFECT * len(effects) * bool(fit.score or site.bound)
        for case in fit.cases:
            if case.chance == t.ONE:
                certain.setdefault((site, case.condition), []).extend(effects)
                continue
            key = (site, case.condition, group[0].effect.fluent)
            risky.setdefault(key, []).append(t.Branch(case.chance, effects))
            if (
                not isinstance(case.chance, t.Const)
                or sum(c.chance != t.ONE for c in fit.cases) > 1
            ):
                varied.add(key)
    for (site, condition), parts in certain.items():
        result.certain += site.wrapped(condition, tuple(parts))
    for key, branches in risky.items():
        if (site := key[0]).bound:
            result.certain += site.wrapped(key[1], (t.Chance(tuple(branches)),))
        else:
            result.draws.append(Draw(key[1], tuple(branches), key not in varied))
    result.certain.sort(
        key=lambda effect: (isinstance(effect, t.When | t.Each), not isinstance(effect, t.Create))
    )
    return result


def _effect(reading: Reading) -> t.Effect:
    match reading.effect:
        case t.Assign(t.Fluent(t.TYPE, (t.Var() as made,)), kind) if made in NEW:
            return t.Create(made, kind)
    return reading.effect


class _Reader:
    """Reads the changes of one symbol. A change belongs to the first effect that accounts for it."""

    def __init__(self, site: Site, seen: Transitions, fired: Mask, symbol: str) -> None:
        self.site, self.seen, self.fired, self.symbol = site, seen, fired, symbol
        self.cells = seen.changes.take(seen.of_symbol(symbol) & fired[seen.changes.rows])
        self._taken: list[Ints] = []

    def flags(self) -> Iterator[Reading]:
        for value in (1, 0):
            cells, added = self.cells.take(self.cells.new == value), list(self._taken)

            def refutes(target: Target, value: int = value, added: list[Ints] = added) -> Mask:
                """A fact that is ended may be added again under another name."""
                other: Mask = self.fired[target.site.rows] & (self._new(target) == 1 - value)
                return other & ~self._among(target, added) if other.any() else other

            def doubts(fluent: t.Fluent, value: int = value) -> float:
                idle = (self.site.scope.value(fluent) == value)[self.fired].mean()
                return float(refutes(Target(self.site, fluent)).sum() + 0.5 * idle * (1 - value))

            for target in targets(self.site, self.symbol, cells, doubts) if len(cells.rows) else ():
                old, new = target.site.scope.value(target.fluent), self._new(target)
                shown = self.fired[target.site.rows] & (new == value) & (old != value)
                shown &= ~self._among(target, self._taken)
                yield Reading(
                    target.site, t.Assign(target.fluent, t.Const(value)), shown, refutes(target)
                )
                self._taken.append(
                    self._cells(target)[(new == value) & (not target.site.bound or shown)]
                )

    def values(self) -> Iterator[Reading]:
        def doubts(fluent: t.Fluent) -> float:
            old, new = self.site.scope.value(fluent), self._new(Target(self.site, fluent))
            return float((self.fired & same(old, new)).sum())

        found = list(targets(self.site, self.symbol, self.cells, doubts))
        for target in found:
            scope, old = target.site.scope, target.site.scope.value(target.fluent)
            new = np.where(self._among(target, self._taken), old, self._new(target))
            twins = [
                self._cells(o)
                for o in found
                if o != target and not (o.site.bound or target.site.bound)
            ]
            known = self.fired[target.site.rows] & ~np.isnan(new) & ~self._among(target, twins)
            if set(target.fluent.args) & set(NEW):  # where nothing was made, it has no attributes
                known, new = self.fired[target.site.rows], np.nan_to_num(new, nan=np.inf)
            changed = known & ~same(old, new) & np.isfinite(new)
            if changed.any():
                is_number = scope.timeline.schema.kinds.get(self.symbol) == "number"
                yield from (self._numbers if is_number else self._names)(
                    target, new, known, changed
                )
            self._taken.append(self._cells(target)[changed])

    def _numbers(self, target: Target, new: Floats, known: Mask, changed: Mask) -> list[Reading]:
        site = target.site
        amounts = Amounts(target.fluent, site.scope, new, changed)
        rivals = amounts.rivals(lambda: site.grammar.numbers, lambda: site.quantifiers.aggregates)
        options = [_labelled(site, rival.effects, new, known, changed) for rival in rivals]
        scores = [
            r.cost + sum(each.fit().score for each in o) + r.entropy * (len(o) == 1)
            for r, o in zip(rivals, options, strict=True)
            if len(rivals) > 1
        ]
        best = options[int(np.argmin(scores or [0]))]
        for effect in (reading.effect for reading in best):
            if isinstance(effect, t.Increase) and not isinstance(effect.amount, t.Const | t.About):
                result = combination([(1, effect.fluent), (effect.sign, effect.amount)])
                site.conditions.hint(
                    [
                        Feature(result, "number", NUMBER),
                        *(
                            Feature(
                                combination([(1, result), (-1, f.term)]),
                                "number",
                                2 * NUMBER + f.cost,
                            )
                            for f in site.grammar.numbers
                        ),
                    ]
                )
        return best

    def _names(self, target: Target, new: Floats, known: Mask, changed: Mask) -> list[Reading]:
        site, timeline = target.site, self.seen.timeline
        is_entity = self.symbol in references(timeline)
        kind: Kind = "entity" if is_entity else "name"
        options = [f for f in site.grammar.attributes if f.kind == kind and f.term != target.fluent]
        options += [Feature(e.term, kind, e.cost) for e in site.grammar.entities if is_entity]
        options += [Feature(variable, kind, 0) for variable in NEW if is_entity]
        names = (
            code for code in np.unique(new[changed]) if not (is_entity and code in timeline.ids)
        )
        options += [
            Feature(t.Const(timeline.codes.decoded(code)), kind, CONSTANT / 4) for code in names
        ]
        agree = site.scope.values([option.term for option in options]) == new
        effects, left = list[Change](), changed
        while left.any() and len(effects) < MAX_NAMES and (agree & left).any():
            order = np.lexsort(
                (
                    [f.cost for f in options],
                    -(agree & known).sum(axis=1),
                    -(agree & left).sum(axis=1),
                )
            )
            effects.append(t.Assign(target.fluent, options[order[0]].term))
            left = left & ~agree[order[0]]
        if not left.any():
            return _labelled(site, effects, new, known, changed)
        if is_entity and not site.bound:  # an entity that some relation singles out
            inner = site.each(variable := site.grammar.fresh("?each"), t.ANY)
            chosen = inner.scope.value(variable) == new[inner.rows]
            reading = Reading(
                inner,
                t.Assign(target.fluent, variable),
                chosen & changed[inner.rows],
                ~chosen & known[inner.rows],
            )
            if reading.positives.any() and reading.fit().is_certain and reading.fit().cases:
                return [reading]
        return [Reading(site, t.Vary(target.fluent), changed, np.zeros_like(changed))]

    def _new(self, target: Target) -> Floats:
        return self.seen.after.lookup(
            self.symbol, target.site.scope.key(target.fluent), target.site.rows
        )

    def _cells(self, target: Target) -> Ints:
        return cell_keys(target.site.rows, target.site.scope.key(target.fluent))

    def _among(self, target: Target, cells: list[Ints]) -> Mask:
        if not cells:
            return np.zeros(target.site.scope.size, bool)
        return np.isin(self._cells(target), np.concatenate(cells))


def _labelled(
    site: Site, effects: list[Change], new: Floats, known: Mask, changed: Mask
) -> list[Reading]:
    """Where two effects would both have given the new value, the row shows neither."""
    results = [result_of(effect, site.scope) for effect in effects]
    agree = np.array([same(values, new, tolerance) for values, tolerance in results])
    alone = changed & (agree.sum(axis=0) == 1)
    found = []
    for at, (effect, (values, _)) in enumerate(zip(effects, results, strict=True)):
        # Two amounts would add up, so only the first of them may apply.
        second = changed & agree[:at].any(axis=0) & isinstance(effect, t.Increase)
        shown = agree[at] & (changed & ~second if isinstance(effect, t.Increase) else alone)
        refuted = known & ~np.isnan(values) & ~agree[at]
        found.append(Reading(site, effect, shown if shown.any() else agree[at] & changed, refuted))
    return found
