"""A number that takes another's value wherever that other is there, as at the far end of a portal."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from drillmaster.kb import terms as t
from drillmaster.learner.amounts import Change, Rival
from drillmaster.learner.bases import CONSTANT
from drillmaster.learner.features import COORDINATE, Feature
from drillmaster.learner.formulas import number
from drillmaster.learner.subjects import Subject
from drillmaster.learner.timeline import Mask


def copies(subject: Subject, fired: Mask, changed: Mask) -> Iterator[Rival]:
    """Elsewhere it stays, or changes by one amount."""
    fluent, rows = subject.fluent, fired & subject.known
    for source in subject.site.grammar.numbers:
        if not isinstance(source.term, t.Fluent) or source.term.symbol != fluent.symbol:
            continue
        values = subject.site.scope.value(source.term)
        is_there = rows & ~np.isnan(values)
        if not (changed & is_there).any() or is_there.sum() == rows.sum():
            continue
        shifts = np.unique((subject.new - subject.old)[changed & ~is_there])
        if len(shifts) < 2 and np.isfinite(shifts).all() and subject.allows(values)[is_there].all():
            subject.site.conditions.hint(_presence(each, subject) for each in source.term.args)
            effects: list[Change] = [t.Assign(fluent, source.term)]
            effects += (t.Increase(fluent, number(abs(by)), 1 if by > 0 else -1) for by in shifts)
            yield Rival(effects, source.cost % COORDINATE + CONSTANT * len(shifts), 0.0)


def _presence(entity: t.Term, subject: Subject) -> Feature:
    """A test of the entity itself would be unknown without it, and so would that test's negation."""
    some = subject.site.grammar.fresh("?some")
    return Feature(t.Exists(some, t.ANY, t.Compare("=", some, entity)), "flag", 0.0)
