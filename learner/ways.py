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
from drillmaster.learner.conditions import Case
from drillmaster.learner.effects import Effects, Reading, explained, readings
from drillmaster.learner.features import Grammar
from drillmaster.learner.formulas import number
from drillmaster.learner.scope import variables
from drillmaster.learner.sites import Site
from drillmaster.learner.timeline import Mask
from drillmaster.learner.transitions import Transitions
from drillmaster.learner.writes import moves


@dataclass(eq=False)
class Way:
    site: Site
    seen: Transitions
    selection: t.Term  # the values of the parameters that it is for
    fired: Mask
    failed: Mask  # where its effects would have shown, and did not
    effects: Effects
    cases: list[Case]
    score: float  # in nats

    @property
    def duration(self) -> t.Term:
        frames = self.seen.steps.frames[self.fired]
        if not np.ptp(frames):
            return number(frames[0])
        return t.About(
            number(frames.mean().round(1)), float(np.abs(frames - frames.mean()).max().round(1))
        )


def ways_of(seen: Transitions) -> list[Way]:
    site = Site(Grammar.of(seen.before, seen.timeline.schema.command[seen.command]))
    fired = seen.changed & ~seen.steps.failed
    found = [
        (selection, rows, each)
        for selection in (_selections(site, seen, fired) if fired.any() else ())
        for rows, each in _clusters(site, seen, fired & site.scope.holds(selection))
    ]
    # The commonest first, so that the rarer can borrow its conditions.
    ways = {
        at: _way(site, seen, *found[at])
        for at in sorted(range(len(found)), key=lambda at: -found[at][1].sum())
    }
    return [ways[at] for at in sorted(ways)]


def _way(
    site: Site, seen: Transitions, selection: t.Term, fired: Mask, found: list[Reading]
) -> Way:
    effects = explained(found)
    failed = site.scope.holds(selection) & ~fired
    if (failed & ~seen.changed).any():
        failed &= seen.changed | seen.steps.failed | moves(effects.all, site.scope)
    fit = site.conditions.fit(fired, failed)
    cases = fit.cases or [Case(t.TRUE, number(fired.sum() / (fired | failed).sum()))]
    return Way(site, seen, selection, fired, failed, effects, cases, fit.score + effects.score)


def _selections(site: Site, seen: Transitions, fired: Mask) -> list[t.Term]:
    """One for each value of a type or a choice, unless the effects just take that value on."""
    terms = [f.term for f in site.grammar.given if f.kind == "name"]
    if terms:
        found = readings(site, seen, fired)
        terms = [term for term in terms if not _is_passed_on(term, site, fired, found)]
    actor = seen.timeline.schema.command[seen.command].variable("actor")
    if (
        actor
        and not seen.timeline.watched
        and _goes_by(kind := t.Fluent(t.TYPE, (t.Var(actor),)), terms, seen, fired)
    ):
        terms.append(kind)
    decoded = seen.timeline.codes.decoded
    values = dict.fromkeys(map(tuple, site.scope.values(terms)[:, fired].T)) if terms else [()]
    return [
        t.conjunction(
            t.Compare("=", term, t.Const(decoded(v))) for term, v in zip(terms, row, strict=True)
        )
        for row in values
    ]


def _is_passed_on(term: t.Term, site: Site, fired: Mask, found: list[Reading]) -> bool:
    values = site.scope.value(term)
    uses = any(term in variables(reading.effect) for reading in found)
    shown = [values[r.site.rows[r.positives]] for r in found if not r.site.bound]
    unlike = any(len(rows) > 1 and not np.ptp(rows) for rows in shown) and np.ptp(values[fired])
    made = any(reading.effect.fluent.symbol == t.TYPE for reading in found)
    return uses and not unlike and not made


def _goes_by(kind: t.Term, others: list[t.Term], seen: Transitions, fired: Mask) -> bool:
    """Whether it takes each type of actor a time of its own, or no failure says who can do it."""
    table = np.vstack([seen.before.values([*others, kind]), seen.steps.frames])[:, fired]
    if np.isnan(table).any():
        return False
    kinds, timed, untyped = (
        np.unique(rows, axis=1).shape[1] for rows in (table[:-1], table, table[:-2])
    )
    return bool(kinds == timed > max(1, untyped) and np.ptp(table[-1]))


def _clusters(site: Site, seen: Transitions, fired: Mask) -> Iterator[tuple[Mask, list[Reading]]]:
    """Effects that never come together are ways of their own, if it is not chance that decides."""
    found = readings(site, seen, fired)
    shown: dict[object, Mask] = {}
    for reading in found:
        effect = reading.effect
        is_flag = seen.timeline.schema.kinds.get(effect.fluent.symbol) == "flag"
        key = effect if is_flag else (effect.fluent, getattr(effect, "sign", 0))
        shown[key] = shown.get(key, np.False_) | (
            np.bincount(reading.site.rows[reading.positives], minlength=seen.size) > 0
        )
    table = np.array(list(shown.values())).reshape(len(shown), seen.size)
    groups = nx.connected_components(nx.Graph(table @ table.T))
    parts = [np.asarray(table[sorted(group)].any(axis=0)) for group in groups]
    if len(parts) < 2 or not all(_is_exact(site, rows, fired & ~rows) for rows in parts):
        yield fired, found
        return
    yield from ((rows, readings(site, seen, rows)) for rows in parts)


def _is_exact(site: Site, positives: Mask, negatives: Mask) -> bool:
    fit = site.conditions.fit(positives, negatives)
    return bool(fit.cases) and fit.is_certain
