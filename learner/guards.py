"""A condition that all commands share, such as being awake. It is learned once, from them all."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from drillmaster.kb import terms as t
from drillmaster.kb.events import WORLD
from drillmaster.kb.schema import Signature
from drillmaster.learner.bustle import pooled
from drillmaster.learner.features import Grammar
from drillmaster.learner.sites import Site
from drillmaster.learner.transitions import Transitions
from drillmaster.learner.world import Kinds, Law

MISSED = 2.0  # successes that a command would have had where the guard stopped it


def shared_guard(seen: Mapping[str, Transitions], laws: Sequence[Law]) -> t.Term:
    """Outside it no command has ever worked, and at least half of them should have by now."""
    steps, commands = pooled(seen)
    shared = [kind for law in laws if law.spared != set(seen) for kind in law.kinds]
    theirs = np.isin(Kinds.of(steps, steps.changes).kinds, shared)
    fired = np.bincount(steps.changes.rows[~theirs], minlength=steps.size) > 0
    site = Site(Grammar.of(steps.before, Signature(WORLD, ())))
    obstacle = site.conditions.best_test(~fired, fired)
    stopped = steps.before.holds(obstacle)
    successes, tries, stops = (np.bincount(commands, rows) for rows in (fired, ~stopped, stopped))
    missed = (successes / np.maximum(tries, 1) * stops)[successes > 0]
    if (stopped & fired).any() or not missed.size or np.median(missed) < MISSED:
        return t.TRUE
    return t.negation(obstacle)
