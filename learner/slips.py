"""Commands that draw one of several steps, each of which may be blocked.

Fitted effect by effect, a blocked step looks like a chance that differs from cell to cell. So the
steps are one draw here, and what blocks each is learned from all the commands that can make it.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from drillmaster.kb import terms as t
from drillmaster.kb.events import WORLD
from drillmaster.kb.operators import Operator
from drillmaster.kb.schema import Signature
from drillmaster.learner.arrivals import are_steps, place
from drillmaster.learner.bustle import pooled
from drillmaster.learner.evidence import mixture
from drillmaster.learner.features import Grammar, is_overhead
from drillmaster.learner.formulas import number
from drillmaster.learner.hindsight import without_world
from drillmaster.learner.outcomes import weighed
from drillmaster.learner.sites import guarded
from drillmaster.learner.table import Literal, Table
from drillmaster.learner.timeline import Floats, Ints, Mask
from drillmaster.learner.transitions import Transitions
from drillmaster.learner.usual import edges
from drillmaster.learner.world import Law

MAX_STEPS = 12  # that differ
MAX_NEEDS = 24  # of all steps
TRIED = 4  # needs of a step, in a round


class _Draws(NamedTuple):
    """A row a step, a column an execution."""

    made: Mask
    commands: Ints

    def likelihoods(self, free: Mask) -> tuple[Floats, Floats]:
        """Of each execution, if the steps are `free` there; and the chance of each step."""
        idle = ~self.made.any(axis=0)
        fits = np.vstack([self.made | (idle & ~free), idle])
        shares = np.zeros(fits.shape)
        for rows in (self.commands == command for command in np.unique(self.commands)):
            possible = np.append(self.made[:, rows].any(axis=1), True)[:, None]
            shares[:, rows] = mixture((fits[:, rows] & possible).astype(float))[:, None]
        return (shares * fits).sum(axis=0), shares[:-1]

    def loss(self, free: Mask) -> float:
        return float(-np.log(self.likelihoods(free)[0]).sum())


def slips(seen: Mapping[str, Transitions], laws: Sequence[Law]) -> dict[str, list[Operator]]:
    """For the commands that only move the player, if one of them has done so in several ways."""
    schema = next(iter(seen.values())).timeline.schema
    plain = [c.name for c in schema.commands if not c.parameters and c.name in seen]
    own = {name: without_world(seen[name], laws) for name in plain if is_overhead(schema)}
    movers = {name: seen[name] for name, e in own.items() if e.changed.any() and are_steps(e).all()}
    if not movers:
        return {}
    rows, commands = pooled(movers)
    shifts = (rows.after.values(place(rows.timeline)) - rows.before.values(place(rows.timeline))).T
    steps = np.unique(shifts[shifts.any(axis=1)], axis=0)
    made = (steps[:, None] == shifts).all(axis=2)
    counts = np.array([np.bincount(commands[each], minlength=len(movers)) for each in made]).T
    if len(steps) > MAX_STEPS or (counts > 0).sum(axis=1).max() < 2:
        return {}
    effects = [_effects(place(rows.timeline), step) for step in steps]
    needs = _needs(rows, _Draws(made, commands), effects)
    world, found = [operator for law in laws for operator in law.operators], {}
    for (name, each), shown in zip(movers.items(), counts, strict=True):
        frames = number(each.steps.frames.mean().round(1))
        outcomes = [
            Operator(name, (), (), guarded(t.conjunction(needs[at]), effects[at]), t.ONE, frames)
            for at in np.flatnonzero(shown)
        ]
        found[name] = weighed(outcomes, world, each)
    return found


def _effects(axes: Sequence[t.Fluent], step: Floats) -> tuple[t.Effect, ...]:
    return tuple(
        t.Increase(axis, number(abs(shift)), 1 if shift > 0 else -1)
        for axis, shift in zip(axes, step, strict=True)
        if shift
    )


def _needs(
    rows: Transitions, draws: _Draws, effects: list[tuple[t.Effect, ...]]
) -> list[list[t.Term]]:
    """For each step, the literals that held whenever it was made, and are worth their cost."""
    holds, grammar = rows.before.holds, Grammar.of(rows.before, Signature(WORLD, ()))
    table = Table(rows.before, grammar.features)
    needs = [
        [edge for edge in edges(each, grammar.schema) if holds(edge)[made].all()]
        for each, made in zip(effects, draws.made, strict=True)
    ]
    for _ in range(MAX_NEEDS):
        free = np.array([holds(t.conjunction(each)) for each in needs])
        best, least = None, draws.loss(free)
        for at, literal in _promising(table, draws, free):
            narrower = free.copy()
            narrower[at] &= holds(literal.term)
            if (length := draws.loss(narrower) + literal.cost) < least:
                best, least = (at, literal.term), length
        if best is None:
            break
        needs[best[0]].append(best[1])
    return needs


def _promising(table: Table, draws: _Draws, free: Mask) -> Iterator[tuple[int, Literal]]:
    """Those that would save most if the chances stayed as they are."""
    likelihoods, shares = draws.likelihoods(free)
    savings = np.log1p(shares / likelihoods) * (free & ~draws.made.any(axis=0))
    for at, made in enumerate(draws.made):
        places = np.flatnonzero((table.counts(made) == made.sum()) & np.isfinite(table.costs))
        gains = [savings[at][~table.mask(p)].sum() - table.costs.flat[p] for p in places.tolist()]
        for best in np.argsort(np.negative(gains).round(6), kind="stable")[:TRIED]:
            yield at, table.literal(int(places[best]))
