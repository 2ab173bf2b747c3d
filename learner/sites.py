"""Where an effect takes place: once in an execution, or once for each entity of a type."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from drillmaster.kb import terms as t
from drillmaster.learner.conditions import Conditions
from drillmaster.learner.features import Grammar
from drillmaster.learner.quantified import Quantifiers, narrowed
from drillmaster.learner.table import Table
from drillmaster.learner.timeline import Ints

Bound = tuple[t.Var, str]  # a quantified variable, and its type


class Site:
    """`rows` gives the execution behind each row of the grammar's scope."""

    def __init__(
        self, grammar: Grammar, bound: tuple[Bound, ...] = (), rows: Ints | None = None
    ) -> None:
        self.grammar, self.scope, self.bound = grammar, grammar.scope, bound
        self.rows = np.arange(self.scope.size) if rows is None else rows
        self.quantifiers = Quantifiers(grammar)
        self._inner: dict[Bound, Site] = {}

    @cached_property
    def conditions(self) -> Conditions:
        return Conditions(
            lambda: Table(self.scope, self.grammar.features), self.quantifiers.propose
        )

    def each(self, variable: t.Var, kind: str) -> Site:
        if (variable, kind) not in self._inner:
            scope = self.scope.each(variable, kind)
            grammar = self.grammar.with_variable(scope, variable, kind)
            bound = (*self.bound, (variable, kind))
            self._inner[variable, kind] = Site(grammar, bound, self.rows[scope.parents])
        return self._inner[variable, kind]

    def wrapped(self, condition: t.Term, effects: tuple[t.Effect, ...]) -> tuple[t.Effect, ...]:
        """The effects, under their condition and inside the quantifiers."""
        kinds = []
        for variable, kind in self.bound:
            kind, condition = narrowed(variable, kind, condition)
            kinds.append((variable, kind))
        effects = guarded(condition, effects)
        for variable, kind in reversed(kinds):
            effects = (t.Each(variable, kind, effects),)
        return effects


def guarded(condition: t.Term, effects: tuple[t.Effect, ...]) -> tuple[t.Effect, ...]:
    """The effects under a condition, with no `when` directly inside another."""
    if condition == t.TRUE:
        return effects
    if condition == t.FALSE:
        return ()
    plain = tuple(effect for effect in effects if not isinstance(effect, t.When))
    nested = (e for e in effects if isinstance(e, t.When))
    inner = (t.When(t.conjunction((condition, e.condition)), e.effects) for e in nested)
    return (*[t.When(condition, plain)] * bool(plain), *inner)
