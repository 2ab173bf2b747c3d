"""Explains the executions of one command: the ways in which it works, and when each does.

A command that names a type or a choice, or whose effects fall into sets that never meet, works in
several ways. Each way has effects of its own, and a condition that is fitted against all the rest.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import networkx as nx
import numpy as np

from drillmaster.kb import terms as t
from drillmaster.learner.conditions import STRAY, Case, Fit
from drillmaster.learner.effects import Effects, explained
from drillmaster.learner.features import Grammar
from drillmaster.learner.formulas import number
from drillmaster.learner.parts import Part, parts_of
from drillmaster.learner.sites import Site
from drillmaster.learner.timeline import Mask, Timeline
from drillmaster.learner.transitions import Transitions
from drillmaster.learner.writes import idle_chances

CLEARER = 6.0  # nats by which a way is better to read than a conditional effect


@dataclass(eq=False)
class Way:
    site: Site
    seen: Transitions
    selection: t.Term  # the values of the parameters that it is for
    fired: Mask
    failed: Mask  # where its effects would have shown, and did not
    effects: tuple[t.Effect, ...]
    cases: list[Case]
    score: float  # in nats

    @property
    def duration(self) -> t.Term:
        frames = self.seen.steps.frames[self.fired]
        if not np.ptp(frames):
            return number(frames[0])
        mean = frames.mean().round(1)
        return t.About(number(mean), float(np.abs(frames - mean).max().round(1)))


def ways_of(seen: Transitions) -> list[Way]:
    site = Site(Grammar.of(seen.before, seen.timeline.schema.command[seen.command]))
    fired = seen.changed & ~seen.steps.failed
    if not fired.any():
        return []
    splits = _selections(site, seen, fired)
    best = _ways(site, seen, next(splits), fired)
    return min([best, *(_ways(site, seen, split, fired) for split in splits)], key=_score)


def _score(ways: list[Way]) -> float:
    return sum(way.score for way in ways) - CLEARER * (len(ways) > 1)


def _ways(site: Site, seen: Transitions, selections: list[t.Term], fired: Mask) -> list[Way]:
    rows = {selection: fired & site.scope.holds(selection) for selection in selections}
    # The commonest first, so that the rarer can borrow its conditions.
    commonest = sorted(selections, key=lambda selection: -rows[selection].sum())
    found = {}
    for selection in commonest:
        found[selection] = ways = _selected(site, seen, selection, rows[selection])
        site.conditions.familiar.update(
            p for w in ways for c in w.cases for p in t.conjuncts(c.condition)
        )
    site.conditions.familiar.clear()
    return [way for selection in selections for way in found[selection]]


def _selected(site: Site, seen: Transitions, selection: t.Term, fired: Mask) -> list[Way]:
    parts = parts_of(site, seen, fired)
    whole = [_way(site, seen, selection, fired, parts)]
    if len(clusters := _clusters(parts, seen.size)) < 2:
        return whole
    split = [_way(site, seen, selection, rows, parts_of(site, seen, rows)) for rows in clusters]
    is_certain = all(case.chance == t.ONE for way in split for case in way.cases)
    return min(split, whole, key=_score) if is_certain else whole


def _way(site: Site, seen: Transitions, selection: t.Term, fired: Mask, parts: list[Part]) -> Way:
    """An execution that changed nothing may have failed, or have had only idle effects."""
    others = site.scope.holds(selection) & ~fired
    effects = explained(site, parts, fired)
    # A price that could not be paid explains a failure at no cost.
    prices = [
        price
        for price in prices_of(effects.all, seen.timeline)
        if site.scope.holds(price)[fired].all()
    ]
    prices = [price for price in prices if not site.scope.holds(price)[others].all()]
    poor = others & ~site.scope.holds(t.conjunction(prices))
    others = others & ~poor
    surely = others & (seen.changed | seen.steps.failed)

    def way(effects: Effects, failed: Mask, fit: Fit, luck: float = 0) -> Way:
        cases = fit.cases or [Case(t.TRUE, number(fired.sum() / (fired | failed).sum()))]
        cases = [Case(t.conjunction((case.condition, *prices)), case.chance) for case in cases]
        return Way(
            site,
            seen,
            selection,
            fired,
            failed | poor,
            effects.all,
            cases,
            fit.score + effects.score + luck,
        )

    idle = idle_chances(effects.all, seen) if others.any() else np.ones(seen.size)
    fit = site.conditions.fit(fired, failed := surely | (others & (idle < STRAY)))
    lucky = others & ~failed & site.scope.holds(t.disjunction(case.condition for case in fit.cases))
    first = way(effects, failed, fit, -np.log(idle[lucky]).sum())
    is_plain = all(isinstance(effect, t.Assign | t.Increase | t.Create) for effect in effects.all)
    if not (others & ~surely).any() or (is_plain and fit.is_certain and len(parts) == 1):
        return first
    options = [first]
    for region in dict.fromkeys(_regions(site, parts, fired, others, surely)):
        rows = fired | (others & ~surely & site.scope.holds(region))
        if (rows & ~fired).any() and (gate := site.conditions.fit(rows, others & ~rows)).is_certain:
            options.append(way(explained(site, parts, rows), others & ~rows, gate))
    return min(options, key=lambda option: option.score - (option is first))


def prices_of(
    effects: tuple[t.Effect, ...], timeline: Timeline, given: t.Term = t.TRUE
) -> Iterator[t.Term]:
    """What is taken must be there, if it has never been below zero."""
    for effect in effects:
        match effect:
            case t.When(condition, inner):
                yield from prices_of(inner, timeline, t.conjunction((given, condition)))
            case t.Chance(branches):
                yield from (
                    price for b in branches for price in prices_of(b.effects, timeline, given)
                )
            case t.Increase(fluent, amount, -1, None) if not isinstance(amount, t.About):
                if not timeline.is_signed(fluent.symbol):
                    yield t.disjunction((t.negation(given), t.Compare(">=", fluent, amount)))


def _regions(
    site: Site, parts: list[Part], fired: Mask, others: Mask, surely: Mask
) -> Iterator[t.Term]:
    """Conditions under which the command may be taken to have worked, whatever came of it."""
    anchors = [p.negatives for p in parts if p.site is site and not (p.negatives & fired).any()]
    choices = [others & negatives for negatives in anchors[:2]] or [others]
    for failed in choices:
        fit = site.conditions.fit(fired, surely | failed)
        needs = (part for case in fit.cases for part in t.conjuncts(case.condition))
        yield t.conjunction(need for need in needs if site.scope.holds(need)[fired].all())
    yield t.TRUE


def _selections(site: Site, seen: Transitions, fired: Mask) -> Iterator[list[t.Term]]:
    """Splits of the executions: by the value of each type or choice, and else not."""
    terms = [f.term for f in site.grammar.given if f.kind == "name"]
    actor = seen.timeline.schema.command[seen.command].variable("actor")
    kind = t.Fluent(t.TYPE, (t.Var(actor or ""),))
    timed: list[t.Term] = (
        [kind] if actor and not seen.timeline.watched and _goes_by(kind, terms, seen, fired) else []
    )
    splits = [[*terms, *timed], timed][: 1 + bool(terms)]
    decoded = seen.timeline.codes.decoded
    for split in splits:
        rows = dict.fromkeys(map(tuple, site.scope.values(split)[:, fired].T))
        yield [
            t.conjunction(
                t.Compare("=", term, t.Const(decoded(v)))
                for term, v in zip(split, row, strict=True)
            )
            for row in rows
        ]


def _goes_by(kind: t.Term, others: list[t.Term], seen: Transitions, fired: Mask) -> bool:
    """Whether it takes each type of actor a time of its own."""
    table = np.vstack([seen.before.values([*others, kind]), seen.steps.frames])[:, fired]
    if np.isnan(table).any():
        return False
    kinds, timed, untyped = (
        np.unique(rows, axis=1).shape[1] for rows in (table[:-1], table, table[:-2])
    )
    return bool(kinds == timed > max(1, untyped) and np.ptp(table[-1]))


def _clusters(parts: list[Part], size: int) -> list[Mask]:
    """The executions in sets that have no part in common."""
    table = np.array(
        [np.bincount(p.site.rows[p.positives], minlength=size) > 0 for p in parts]
    ).reshape(len(parts), size)
    if not table.size or table[:, table.any(axis=0)].all(axis=1).any():
        return []
    groups: Iterator[set[int]] = nx.connected_components(nx.from_numpy_array(table @ table.T))
    return [np.asarray(table[sorted(group)].any(axis=0)) for group in groups]
