"""Gives expressions their values in a state: all that a goal can speak of.

A value is None where it is not known, such as an attribute of a unit that fog has always hidden.
Logic is three-valued, so neither a relation on such a value nor its negation is true.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from drillmaster.kb.relations import ARITHMETIC, COMPARISONS, Bindings, Expr, Id, Relation
from drillmaster.kb.state import ANY_TYPE, State
from drillmaster.kb.syntax import formula

MAX_REMEMBERED = 50_000


def is_true(relation: Relation, state: State) -> bool:
    return bool(Situation(state).value(relation))


class Situation:
    """Values are remembered, so the state must not change while the situation is in use."""

    def __init__(self, state: State) -> None:
        self.state, self.schema = state, state.schema
        self.bindings: dict[str, Any] = {}
        self._known: dict[Expr, Any] = {}

    def value(self, expr: Expr) -> Any:
        if expr not in self._known:
            self._known[expr] = self._value(expr, self.bindings)
        return self._known[expr]

    def census(self, owner: str) -> dict[str, list[Id]]:
        """The owner's finished, living entities by type."""
        if ("census", owner) not in self._known:
            found = self._known["census", owner] = {ANY_TYPE: self.state.ready(owner)}
            for entity in found[ANY_TYPE]:
                found.setdefault(self.state.get(entity, "type"), []).append(entity)
        census: dict[str, list[Id]] = self._known["census", owner]
        return census

    def _value(self, expr: Expr, bindings: Bindings) -> Any:
        if type(expr) is str:
            return bindings.get(expr) if expr[:1] == "?" else expr
        if type(expr) is not tuple:
            return expr
        head = expr[0]
        if head == "in":
            return self._value(expr[1], bindings) in expr[2]
        operands = [self._value(operand, bindings) for operand in expr[1:]]
        if head in ("and", "or"):
            decisive = head == "or"
            if any(value is not None and bool(value) == decisive for value in operands):
                return decisive
            return None if None in operands else not decisive
        return None if None in operands else self._apply(head, operands)

    def _apply(self, head: str, operands: list[Any]) -> Any:
        if len(operands) == 1 and (head in self.schema.attribute or head == "type"):
            nowhere = head in self.schema.position and operands[0] in self.state.entities
            if nowhere and not self.state.exists(operands[0]):
                return math.nan
            return self.state.get(operands[0], head)
        if function := ARITHMETIC.get(head) or COMPARISONS.get(head):
            return function(*operands)
        return self._measure(head, operands)

    def _measure(self, head: str, operands: list[Any]) -> Any:
        if head in self.schema.figure:
            return self._figure(head, *operands)
        if kind := self.schema.kinds.get(head):
            return self.state.facts.get((head, *operands), False if kind == "flag" else None)
        return MEASURES[head](self, *operands)

    def _figure(self, name: str, *operands: Any) -> Any:
        """Units that are alike share their figures, which spares most of the work in a crowd."""
        known, key = (
            self.schema.figures_known,
            (name, *map(self._likeness, operands[:2]), *operands[2:]),
        )
        if key not in known:
            if len(known) > MAX_REMEMBERED:
                known.clear()
            bindings = dict(zip(("?a", "?b", "?t"), operands, strict=False))
            known[key] = self._value(formula(self.schema.figure[name].formula), bindings)
        return known[key]

    def _likeness(self, entity: Id) -> tuple[Any, ...]:
        """All that a figure can depend on."""
        if ("likeness", entity) not in self._known:
            values = self.state.entities.get(entity, {})
            self._known["likeness", entity] = tuple(map(values.get, self.schema.figure_inputs))
        likeness: tuple[Any, ...] = self._known["likeness", entity]
        return likeness


def _count(at: Situation, kind: str, owner: str) -> int | None:
    state = at.state
    if state.fog and owner in at.schema.rivals and not state.by_role(at.schema.player, "victory"):
        return None  # fog may hide more
    return len(at.census(owner).get(kind, ()))


def _distance(at: Situation, a: Id, b: Id) -> float | None:
    here, there = at.state.position(a), at.state.position(b)
    if here is None or there is None:
        return None
    return math.dist(here, there) if at.state.exists(a) and at.state.exists(b) else math.nan


MEASURES: dict[str, Callable[..., Any]] = {
    "not": lambda at, value: not value,
    "frame": lambda at: at.state.frame,
    "count": _count,
    "distance": _distance,
}
