"""Gives expressions their values in a state, for a goal or for one command.

A value is None where it is not known, such as an attribute of a unit that fog has always hidden.
Logic is three-valued, so neither a relation on such a value nor its negation is true.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

from drillmaster.kb.relations import (
    ARITHMETIC,
    COMPARISONS,
    HUGE,
    Bindings,
    Command,
    Expr,
    Id,
    Relation,
)
from drillmaster.kb.route import Body, Leg
from drillmaster.kb.state import ANY_TYPE, Point, State
from drillmaster.kb.syntax import formula
from drillmaster.kb.tours import WAYS, Tour, bodies

AIM = "?aim"  # the enemy that stands at a command's point
EACH = "?e"  # runs over the enemies of a sum
CLEARS = ("clears_path",)  # the side effect that the enemies met on the way are gone
MAX_REMEMBERED = 50_000


def is_true(relation: Relation, state: State) -> bool:
    return bool(Situation(state).value(relation))


class Situation:
    """Values are remembered, so the state must not change while the situation is in use."""

    def __init__(
        self, state: State, command: Command | None = None, helpers: tuple[Id, ...] = ()
    ) -> None:
        self.state = state
        self.helpers = helpers  # units that get the same order as the actor
        self.schema = state.schema
        self.bindings: dict[str, Any] = {}
        self.actor: Any = None
        self.aim: Id | None = None
        self.end: Point | None = None
        self._known: dict[Expr, Any] = {}
        self._tours: dict[str, Tour] = {}
        if command:
            self._bind(command)

    def value(self, expr: Expr) -> Any:
        if expr not in self._known:
            self._known[expr] = self._value(expr, self.bindings)
        return self._known[expr]

    def tour(self, way: str) -> Tour:
        if way not in self._tours:
            self._tours[way] = tour = Tour(*self._bodies, self.state.frame, self._effort)
            if self.path and self.end:
                WAYS[way](tour, self.end, self.aim)
        return self._tours[way]

    def met(self) -> list[Id]:
        """The enemies, other than the aim, that the actor would meet if it stopped for each."""
        way = "clearing" if self.aim is None else "clearing_to_aim"
        return [entity for entity in self.tour(way).dealt_with if entity != self.aim]

    def census(self, owner: str) -> dict[str, list[Id]]:
        """The owner's finished, living entities by type."""
        if ("census", owner) not in self._known:
            found = self._known["census", owner] = {ANY_TYPE: self.state.ready(owner)}
            for entity in found[ANY_TYPE]:
                found.setdefault(self.state.get(entity, "type"), []).append(entity)
        census: dict[str, list[Id]] = self._known["census", owner]
        return census

    def terms(self, total: Expr) -> dict[Id, float]:
        """What each enemy contributes to a `sum` or a `least`."""
        return self._terms(total[1], total[2], self.bindings)

    @cached_property
    def path(self) -> Leg | None:
        start = self.state.position(self.actor)
        return Leg.between(start, self.end) if start and self.end else None

    @cached_property
    def _bodies(self) -> tuple[Body, list[Body]]:
        return bodies(self.state, self.actor, self.path or Leg.between((0, 0), (0, 0)))

    def _bind(self, command: Command) -> None:
        self.signature = signature = self.schema.command[command[0]]
        variables = [parameter.variable for parameter in signature.parameters]
        self.bindings = dict(zip(variables, command[1:], strict=True))
        self.actor, self.aim, x, y = (
            self.bindings.get(signature.variable(kind) or "")
            for kind in ("actor", "entity", "x", "y")
        )
        if x is not None and y is not None:
            self.end = (x, y)
            aims = self.aim is None and not signature.variable("type")
            if aims and (aim := self._enemy_at(self.end)) is not None:
                self.aim = self.bindings[AIM] = aim
        elif self.aim is not None:
            self.end = self.state.position(self.aim)

    def _enemy_at(self, point: Point) -> Id | None:
        state, margin = self.state, self.state.by_role(self.actor, "radius")
        gaps = {
            enemy: math.dist(at, point) - state.by_role(enemy, "radius")
            for enemy in state.hostiles()
            if (at := state.position(enemy))
        }
        return min((e for e in gaps if gaps[e] <= margin), key=gaps.__getitem__, default=None)

    def _value(self, expr: Expr, bindings: Bindings) -> Any:
        if type(expr) is str:
            return bindings.get(expr) if expr[:1] == "?" else expr
        if type(expr) is not tuple:
            return expr
        head = expr[0]
        if head in ("sum", "least"):
            terms = self._terms(expr[1], expr[2], bindings).values()
            return sum(terms) if head == "sum" else min(terms, default=HUGE)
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
        if head in self.schema.figure:
            return (self._shared if len(operands) == 3 else self._figure)(head, *operands)
        if head in WAYS:
            return self.tour(head).contact.get(operands[0], 0.0)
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

    def _effort(self, entity: Id) -> float:
        name = self.schema.role.get("effort")
        efforts = [
            (name and self._figure(name, u, entity)) or 0.0 for u in (self.actor, *self.helpers)
        ]
        return _pooled(efforts)

    def _shared(self, name: str, source: Id, entity: Id, frames: float) -> Any:
        """A figure over time. What falls on the actor is spread over its helpers too."""
        if entity != self.actor or not self.helpers:
            return self._figure(name, source, entity, frames)
        party = (entity, *self.helpers)
        # A party that is worn away one by one works at (n + 1) / 2n of its full rate.
        attrition = 2 * len(party) / (len(party) + 1)
        return attrition * _pooled([self._figure(name, source, u, frames) or 0 for u in party])

    def _terms(self, region: str, term: Expr, bindings: Bindings) -> dict[Id, float]:
        values = {e: self._value(term, {**bindings, EACH: e}) for e in self._region(region)}
        return {entity: value for entity, value in values.items() if value is not None}

    def _region(self, name: str) -> list[Id]:
        if name in WAYS:
            return list(self.tour(name).contact)
        if ("region", name) not in self._known:
            inside = REGIONS[name]
            self._known["region", name] = [e for e in self.state.hostiles() if inside(self, e)]
        return list(self._known["region", name])


def _pooled(amounts: list[float]) -> float:
    """Frames, or shares of life, when several units pool their rates or their lives."""
    return (
        1 / sum(1 / amount for amount in amounts)
        if len(amounts) > 1 and all(amounts)
        else min(amounts)
    )


def _path_gap(at: Situation, entity: Id) -> float:
    point = at.state.position(entity)
    if at.path is None or point is None:
        return math.nan
    return at.path.distance(point) - _touch(at, entity)


def _end_gap(at: Situation, entity: Id) -> float:
    point = at.state.position(entity)
    return math.dist(at.end, point) - _touch(at, entity) if at.end and point else math.nan


def _touch(at: Situation, entity: Id) -> float:
    return float(at.state.by_role(entity, "radius") + at.state.by_role(at.actor, "radius"))


def _range(at: Situation, entity: Id) -> float:
    """The gap at which the actor and the entity start to matter to each other."""
    return float(
        max(at.state.by_role(e, r) for e in (at.actor, entity) for r in ("reach", "notice"))
    )


def _count(at: Situation, kind: str, owner: str) -> int | None:
    state = at.state
    if state.fog and owner in at.schema.rivals and not state.by_role(at.schema.player, "victory"):
        return None  # fog may hide more
    return len(at.census(owner).get(kind, ()))


def _nearest(at: Situation, kind: str, entity: Id) -> float:
    """The gap to the nearest finished entity of ours of that type."""
    gaps = (at.state.gap(entity, other) for other in at.census(at.schema.player).get(kind, ()))
    return min((gap for gap in gaps if not math.isnan(gap)), default=HUGE)


def _distance(at: Situation, a: Id, b: Id) -> float | None:
    here, there = at.state.position(a), at.state.position(b)
    if here is None or there is None:
        return None
    return math.dist(here, there) if at.state.exists(a) and at.state.exists(b) else math.nan


REGIONS: dict[str, Callable[[Situation, Id], bool]] = {
    "enemies": lambda at, entity: True,
    "near_path": lambda at, entity: _path_gap(at, entity) <= _range(at, entity),
    "near_end": lambda at, entity: _end_gap(at, entity) <= _range(at, entity),
}

MEASURES: dict[str, Callable[..., Any]] = {
    "not": lambda at, value: not value,
    "count": _count,
    "distance": _distance,
    "nearest": _nearest,
    "path_gap": _path_gap,
    "end_gap": _end_gap,
    "path_length": lambda at: at.path and at.path.length,
    "possible": lambda at, way: at.tour(way).frames < HUGE / 10,
    "frames": lambda at, way: at.tour(way).frames,
}
