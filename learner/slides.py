"""A coordinate that changes until something is in the way, as in sliding, falling or being thrown."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from drillmaster.kb import terms as t
from drillmaster.kb.schema import HEADINGS
from drillmaster.learner.amounts import Rival
from drillmaster.learner.bases import CONSTANT
from drillmaster.learner.formulas import combination
from drillmaster.learner.routes import ROUTE, has_cells
from drillmaster.learner.subjects import Subject
from drillmaster.learner.timeline import Mask, keys
from drillmaster.learner.writes import result_of


def slides(subject: Subject, fired: Mask, changed: Mask) -> Iterator[Rival]:
    """It may start one cell aside, or also one back, as a fall after a step or a jump does."""
    scope, fluent = subject.site.scope, subject.fluent
    axes = scope.timeline.schema.position
    shifts = (subject.new - subject.old)[changed]
    if fluent.symbol not in axes or not has_cells(scope):
        return
    other = t.Fluent(axes[1 - axes.index(fluent.symbol)], fluent.args)
    fluents = keys(other.symbol, map(scope.value, other.args), scope.size)
    aside = subject.seen.after.lookup(other.symbol, fluents, subject.site.rows) - scope.value(other)
    rows = fired & subject.known & (aside == aside[changed][0])
    is_level = aside[changed][0] != 0 and (rows & ~changed).any()  # it fell as far as it rose
    if not rows[changed].all() or not (is_level or np.ptp(np.abs(shifts)) > 0):
        return
    across = combination([(1, other)], aside[changed][0])
    signs = [sign for sign in (1, -1) if (sign * shifts > 0).any()]
    for ways in ([(sign, 0) for sign in signs], [(1, 1)], [(-1, 1)]):
        effects = [_slide(subject, rows, across, *way) for way in ways]
        ends = [subject.allows(*result_of(effect, scope)) for effect in effects]
        if np.any(ends, axis=0)[changed].all():
            yield Rival([*effects], sum(ROUTE + CONSTANT * back for _, back in ways), 0.0)


def _slide(subject: Subject, rows: Mask, across: t.Term, sign: int, back: int) -> t.Increase:
    """Through the kinds that it has passed; but an entity blocks only if that explains more."""
    scope, fluent, timeline = subject.site.scope, subject.fluent, subject.site.scope.timeline
    along = combination([(1, fluent)], -sign * back)
    is_x = fluent.symbol == timeline.schema.position[0]
    start, step = ((along, across), (sign, 0)) if is_x else ((across, along), (0, sign))
    way = next(name for name, own in HEADINGS.items() if own == step)
    kinds = (*timeline.schema.terrain, *timeline.types)
    gone = sign * (subject.new - subject.old) + back

    def clearance(closed: set[str]) -> t.Clearance:
        return t.Clearance(start, way, tuple(kind for kind in kinds if kind not in closed))

    def hits(closed: set[str]) -> int:
        return int((scope.value(clearance(closed)) == gone)[rows].sum())

    closed = {kind for kind in kinds if (scope.value(clearance({kind})) >= gone)[rows].all()}
    for kind in timeline.types:
        closed -= {kind} if hits(closed - {kind}) >= hits(closed) else set()
    return t.Increase(fluent, combination([(1, clearance(closed))], -back), 1 if sign > 0 else -1)
