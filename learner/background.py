"""Arguments that a command could have been given, in states that were seen.

Where every step succeeded, they stand in for the failures: a literal that held at every success
means something only if it does not hold for them too.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from drillmaster.kb import terms as t
from drillmaster.learner.scope import Scope, variables
from drillmaster.learner.timeline import Floats, Ints, Timeline, keys, spans

MAX_STATES = 400
MAX_ROWS = 20_000  # at any point of a join; beyond that, some are drawn at random


class Background:
    def __init__(self, timeline: Timeline) -> None:
        self.timeline = timeline
        self.was_thinned = False  # the latest join had to leave rows out
        times = np.union1d(timeline.times, timeline.times + 1)
        self._states = Scope(timeline, times[self._some(len(times), MAX_STATES)], {})
        self._facts: dict[str, Floats] = {}

    def rows(
        self, needs: Iterable[t.Term], typed: Sequence[tuple[t.Var, str]], limit: int = MAX_ROWS
    ) -> Scope:
        """Bindings of the variables that meet the conditions."""
        scope, left, self.was_thinned = self._states, list(needs), False
        for _ in range(len(typed) + 1):
            bound = set(scope.bindings)
            if ready := [need for need in left if variables(need) <= bound]:
                scope = scope.take(scope.holds(t.And(tuple(ready))))
                left = [need for need in left if need not in ready]
            facts = [need for need in left if self._is_plain(need)]
            if facts:
                scope = self._joined(
                    scope, min(facts, key=lambda fact: self._fan_out(fact, bound)), limit
                )
            elif free := [(variable, kind) for variable, kind in typed if variable not in bound]:
                width = self.timeline.members(free[0][1]).shape[1]
                scope = scope.take(self._some(scope.size, limit // max(1, width))).each(*free[0])
        return scope.take(self._of_types(scope, typed))

    def _is_plain(self, need: t.Term) -> bool:
        is_fact = isinstance(need, t.Fluent) and need.symbol in self.timeline.closed
        return is_fact and all(isinstance(arg, t.Var | t.Const) for arg in need.args)  # type: ignore[union-attr]

    def _ever(self, symbol: str) -> Floats:
        """The arguments with which it has held."""
        if symbol not in self._facts:
            changes = self.timeline.changes
            grounds = np.unique(
                changes.grounds[self.timeline.history(symbol) & (changes.values == 1)]
            )
            self._facts[symbol] = self.timeline.grounds.arguments[grounds]
        return self._facts[symbol]

    def _fan_out(self, fact: t.Term, bound: set[t.Var]) -> tuple[bool, float]:
        assert isinstance(fact, t.Fluent)
        free = len(variables(fact) - bound) / len(fact.args)
        return free == 1, len(self._ever(fact.symbol)) ** free

    def _joined(self, scope: Scope, fact: t.Term, limit: int) -> Scope:
        assert isinstance(fact, t.Fluent)
        table = self._ever(fact.symbol)
        fixed = [at for at, arg in enumerate(fact.args) if variables(arg) <= scope.bindings.keys()]
        theirs = keys("", table[:, fixed].T, len(table))
        ours, order = (
            keys("", (scope.value(fact.args[at]) for at in fixed), scope.size),
            theirs.argsort(),
        )
        starts, ends = theirs[order].searchsorted(ours), theirs[order].searchsorted(ours, "right")
        some = self._some(scope.size, scope.size * limit // max(1, int((ends - starts).sum())))
        at, rows = spans(starts[some], ends[some])
        joined = scope.take(some[rows])
        free = {
            arg: table[order[at], n]
            for n, arg in enumerate(fact.args)
            if isinstance(arg, t.Var) and n not in fixed
        }
        return Scope(self.timeline, joined.times, {**joined.bindings, **free})

    def _of_types(self, scope: Scope, typed: Sequence[tuple[t.Var, str]]) -> Ints:
        fit, casts = np.ones(scope.size, bool), self.timeline.cast_of[scope.times]
        for variable, kind in typed:
            members = self.timeline.members(kind)
            allowed = keys(
                "", [members, np.arange(len(members), dtype=float)[:, None]], members.shape
            )
            fit &= np.isin(
                keys("", [scope.value(variable), casts.astype(float)], scope.size), allowed
            )
        return np.flatnonzero(fit)

    def _some(self, size: int, most: int) -> Ints:
        if size <= most:
            return np.arange(size)
        self.was_thinned = True
        return np.sort(np.random.default_rng(0).choice(size, max(1, most), replace=False))
