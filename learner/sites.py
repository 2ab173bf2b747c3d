"""Where an effect takes place: once in an execution, or once for each entity of a type."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from drillmaster.kb import terms as t
from drillmaster.learner.conditions import PLAIN, Conditions
from drillmaster.learner.features import Feature, Grammar
from drillmaster.learner.quantified import Quantifiers, narrowed
from drillmaster.learner.scope import Inner
from drillmaster.learner.table import Table
from drillmaster.learner.timeline import Ints, Mask

AFAR = 6.0  # nats
FEW = 80  # executions
MAX_CELLS = 3_000_000  # of a table; a larger one keeps only the simplest features
LEAST_FEATURES = 40
MAX_THOROUGH = 3000  # rows; with more, the greedy tree is good enough and others take long


class Bound(NamedTuple):
    variable: t.Var
    type: str
    given: t.Term  # that it is of one of several types, where they have no parent of their own


class Site:
    """`rows` gives the execution behind each row of the grammar's scope.

    With `for_rates`, what is fitted is known to be chance, so no exact rule is sought.
    """

    def __init__(
        self,
        grammar: Grammar,
        bound: tuple[Bound, ...] = (),
        rows: Ints | None = None,
        has_dice: bool = False,
        for_rates: bool = False,
    ) -> None:
        self.has_dice, self.for_rates = has_dice, for_rates
        self.grammar, self.scope, self.bound = grammar, grammar.scope, bound
        self.rows = np.arange(self.scope.size) if rows is None else rows
        self.quantifiers = Quantifiers(grammar)
        self.parts: dict[object, Any] = {}  # those read so far, by what they were read from
        self._inner: dict[Bound, Site] = {}

    @cached_property
    def conditions(self) -> Conditions:
        propose = self._proposed if len(self.bound) < 2 else lambda _: ()
        if self.for_rates:
            return Conditions(self._table, propose, slopes=False, has_dice=True, patience=0)
        plain = np.inf if self.grammar.is_facing else PLAIN
        return Conditions(
            self._table,
            propose,
            self._is_scarce(),
            has_dice=self.has_dice,
            plain=plain,
            is_thorough=self.scope.size <= MAX_THOROUGH,
        )

    @property
    def was_swayed(self) -> bool:
        return self.conditions.was_swayed or any(site.was_swayed for site in self._inner.values())

    def _proposed(self, questions: list[tuple[Mask, Mask]]) -> Iterator[Feature]:
        """Who faces things mostly acts on those, and seldom on what is anywhere else."""
        extra = AFAR * (self.grammar.is_facing and not self.bound)
        return (f._replace(cost=f.cost + extra) for f in self.quantifiers.propose(questions))

    def _table(self) -> Table:
        features, room = self.grammar.features, MAX_CELLS // max(1, self.scope.size)
        if len(features) > room:
            features = sorted(features, key=lambda feature: feature.cost)[
                : max(room, LEAST_FEATURES)
            ]
        return Table(self.scope, features)

    def _is_scarce(self) -> bool:
        timeline = self.scope.timeline
        if timeline.watched or timeline.shows_chance:
            return False
        return len(np.unique(self.rows)) <= FEW or timeline.is_repeatable

    def each(self, variable: t.Var, kind: str, among: tuple[str, ...] = ()) -> Site:
        """With `among`, only for the entities of those types."""
        timeline = self.scope.timeline
        given: t.Term = t.TRUE
        if among:
            kind = timeline.covering(among, kind)
            types = (t.Compare("=", t.Fluent(t.TYPE, (variable,)), t.Const(name)) for name in among)
            given = t.TRUE if timeline.subtypes(kind) == {*among} else t.disjunction(types)
        if (bound := Bound(variable, kind, given)) not in self._inner:
            scope = self.scope.each(variable, kind)
            if not (kept := scope.holds(given)).all():
                scope = Inner(
                    self.scope, scope.parents[kept], variable, scope.value(variable)[kept]
                )
            grammar = self.grammar.with_variable(scope, variable, kind)
            self._inner[bound] = Site(
                grammar,
                (*self.bound, bound),
                self.rows[scope.parents],
                self.has_dice,
                self.for_rates,
            )
        return self._inner[bound]

    def wrapped(self, condition: t.Term, effects: tuple[t.Effect, ...]) -> tuple[t.Effect, ...]:
        """The effects, under their condition and inside the quantifiers."""
        kinds = []
        for variable, kind, given in self.bound:
            narrower, condition = narrowed(variable, t.ANY, condition)
            condition = t.conjunction((given, condition)) if narrower == t.ANY else condition
            kinds.append((variable, kind if narrower == t.ANY else narrower))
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
