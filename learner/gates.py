"""One way in which a command works: its effects, and the condition under which they come about."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from drillmaster.kb import terms as t
from drillmaster.learner.conditions import STRAY, Case, Fit
from drillmaster.learner.destinations import with_both_axes
from drillmaster.learner.effects import Effects, explained
from drillmaster.learner.formulas import number
from drillmaster.learner.sites import Site
from drillmaster.learner.subjects import Part
from drillmaster.learner.timeline import Mask
from drillmaster.learner.transitions import Transitions
from drillmaster.learner.usual import usual_needs
from drillmaster.learner.writes import idle_chances

SELECTION = 1.0  # nats, for each value that a way is selected by


@dataclass(eq=False)
class Way:
    site: Site
    seen: Transitions
    selection: t.Term  # the values of the parameters that it is for
    fired: Mask
    failed: Mask  # where its effects would have shown, and did not
    puzzling: Mask  # those failures for which no usual need accounts
    effects: tuple[t.Effect, ...]
    cases: list[Case]
    score: float  # in nats

    @property
    def is_sure(self) -> bool:
        draws = any(isinstance(node, t.Chance) for node in t.nodes(self.effects))
        return not draws and all(case.chance == t.ONE for case in self.cases)

    @property
    def duration(self) -> t.Term:
        frames = self.seen.steps.frames[self.fired]
        if not np.ptp(frames):
            return number(frames[0])
        mean = frames.mean().round(1)
        return t.About(number(mean), float(np.abs(frames - mean).max().round(1)))


def way_of(
    site: Site,
    seen: Transitions,
    selection: t.Term,
    fired: Mask,
    parts: list[Part],
    shared: Sequence[t.Term] = (),
) -> Way:
    """An execution that changed nothing may have failed, or have had only idle effects."""
    scope, effects = site.scope, explained(site, parts, fired)
    others = scope.holds(selection) & ~fired
    surely = others & (seen.changed | seen.steps.failed)
    idle = idle_chances(effects.all, seen) if others.any() else np.ones(seen.size)
    failed = surely | (others & (idle < STRAY))
    # What would be presumed anyway explains a failure at no cost.
    needs = [*shared, *usual_needs(site.grammar, effects.all, fired)] if others.any() else []
    lacking = others & ~scope.holds(t.conjunction(needs))
    shown = [*shared, *_shown(needs, site, failed & lacking)]
    others, surely = others & ~lacking, surely & ~lacking
    _, counts = np.unique(seen.steps.frames[fired], return_counts=True)
    cost = SELECTION * len(t.conjuncts(selection)) - (counts * np.log(counts / counts.sum())).sum()

    def way(effects: Effects, puzzling: Mask, fit: Fit, luck: float = 0) -> Way:
        cases = fit.cases or [Case(t.TRUE, number(fired.sum() / (fired | puzzling).sum()))]
        cases = [Case(t.conjunction((*shown, case.condition)), case.chance) for case in cases]
        score = fit.score + effects.score + luck + cost
        return Way(
            site,
            seen,
            selection,
            fired,
            puzzling | (failed & lacking),
            puzzling,
            with_both_axes(effects.all, site.grammar, fired),
            cases,
            score,
        )

    fit = site.conditions.fit(fired, failed & others)
    lucky = others & ~failed & scope.holds(t.disjunction(case.condition for case in fit.cases))
    first = way(effects, failed & others, fit, -np.log(idle[lucky]).sum())
    is_plain = all(isinstance(effect, t.Assign | t.Increase | t.Create) for effect in effects.all)
    if not (others & ~surely).any() or (is_plain and fit.is_certain and len(parts) == 1):
        return first
    options = [first]
    if (
        lucky.any()
        and not first.is_sure
        and (gate := site.conditions.fit(fired, others)).is_certain
    ):
        options.append(way(effects, others, gate))
    for region in dict.fromkeys(_regions(site, parts, fired, others, surely)):
        rows = fired | (others & ~surely & scope.holds(region))
        if (rows & ~fired).any() and (gate := site.conditions.fit(rows, others & ~rows)).is_certain:
            wider = explained(site, parts, rows)
            # Where two parameters name one entity, no part by itself is refuted by a failure.
            if (idle_chances(wider.all, seen)[rows & ~fired] == 0).sum() <= STRAY * rows.sum():
                options.append(way(wider, others & ~rows, gate))
    return min(options, key=lambda option: option.score - (option is first))


def _shown(needs: list[t.Term], site: Site, failed: Mask) -> list[t.Term]:
    """The fewest needs that account for these failures."""
    lacks, found = site.scope.values(needs) != 1, []
    while failed.any():
        alone = failed & (lacks.sum(axis=0) == 1)
        best = int(np.lexsort((-lacks[:, failed].sum(axis=1), ~lacks[:, alone].any(axis=1)))[0])
        found.append(best)
        failed = failed & ~lacks[best]
    return [needs[at] for at in sorted(found)]


def _regions(
    site: Site, parts: list[Part], fired: Mask, others: Mask, surely: Mask
) -> Iterator[t.Term]:
    """Conditions under which the command may be taken to have worked, whatever came of it."""
    anchors = [p.negatives for p in parts if p.site is site and not (p.negatives & fired).any()]
    for failed in [others & negatives for negatives in anchors[:2]] or [others]:
        fit = site.conditions.fit(fired, surely | failed)
        needs = (part for case in fit.cases for part in t.conjuncts(case.condition))
        needs = (
            way for need in needs for way in (need, *(need.parts if isinstance(need, t.Or) else ()))
        )
        yield t.conjunction(need for need in needs if site.scope.holds(need)[fired].all())
    yield t.TRUE
