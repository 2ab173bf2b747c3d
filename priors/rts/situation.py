"""Values for one command: its aim, its path, and sums over the enemies near it."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

from drillmaster.kb import situation
from drillmaster.kb.relations import HUGE, Bindings, Command, Expr, Id, Relation
from drillmaster.kb.schema import Signature
from drillmaster.kb.state import Point, State
from drillmaster.priors.rts.battlefield import gap_between, hostiles_in
from drillmaster.priors.rts.names import AIM, EACH
from drillmaster.priors.rts.quantifiers import QUANTIFIERS, instances
from drillmaster.priors.rts.route import Leg

METRICS = ("distance", "manhattan", "chebyshev")


def is_true(relation: Relation, state: State) -> bool:
    return bool(Situation(state).value(relation))


def given_to(signature: Signature, command: Command) -> dict[str, Any]:
    """Its arguments, by the kinds of the parameters."""
    return {p.kind: value for p, value in zip(signature.parameters, command[1:], strict=True)}


class Situation(situation.Situation):
    def __init__(self, state: State, command: Command | None = None) -> None:
        super().__init__(state)
        self.actor: Any = None
        self.aim: Id | None = None
        self.end: Point | None = None
        if command:
            self._bind(command)

    @cached_property
    def cases(self) -> list[tuple[Situation, float]]:
        """The ways in which it may turn out, each with its chance."""
        return [(self, 1.0)]

    def terms(self, total: Expr) -> dict[Id, float]:
        """What each enemy contributes to a `sum` or a `least`."""
        return self._terms(total[1], total[2], self.bindings)

    @cached_property
    def path(self) -> Leg | None:
        start = self.state.position(self.actor)
        return Leg.between(start, self.end) if start and self.end else None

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
        x, y, radius = (self.schema.role.get(role, "") for role in ("x", "y", "radius"))
        gaps = {
            enemy: math.dist(at, point) - (state.get(enemy, radius) or 0)
            for enemy in hostiles_in(state)
            if None not in (at := (state.get(enemy, x), state.get(enemy, y)))
        }
        return min((e for e in gaps if gaps[e] <= margin), key=gaps.__getitem__, default=None)

    def _value(self, expr: Expr, bindings: Bindings) -> Any:
        head = expr[0] if type(expr) is tuple else None
        if head in ("sum", "least"):
            terms = self._terms(expr[1], expr[2], bindings).values()
            return sum(terms) if head == "sum" else min(terms, default=HUGE)
        if head in QUANTIFIERS and head not in self.schema.kinds:
            expr = ("or" if head == "exists" else "and", *instances(expr, self.state))
        elif head == "imply" and head not in self.schema.kinds:
            expr = ("or", ("not", expr[1]), expr[2])
        return super()._value(expr, bindings)

    def _measure(self, head: str, operands: list[Any]) -> Any:
        if head in MEASURES:
            return MEASURES[head](self, *operands)
        if head in METRICS[1:] and head not in self.schema.kinds:
            sides = [self.value(("-", *((x, e) for e in operands))) for x in self.schema.position]
            total = sum if head == "manhattan" else max
            return None if None in sides else total(map(abs, sides))
        return super()._measure(head, operands)

    def _terms(self, region: str, term: Expr, bindings: Bindings) -> dict[Id, float]:
        values = {e: self._value(term, {**bindings, EACH: e}) for e in self._region(region)}
        return {entity: value for entity, value in values.items() if value is not None}

    def _region(self, name: str) -> list[Id]:
        if ("region", name) not in self._known:
            inside = REGIONS[name]
            self._known["region", name] = [e for e in hostiles_in(self.state) if inside(self, e)]
        return list(self._known["region", name])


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


def _nearest(at: Situation, kind: str, entity: Id) -> float:
    """The gap to the nearest finished entity of ours of that type."""
    gaps = (
        gap_between(at.state, entity, other) for other in at.census(at.schema.player).get(kind, ())
    )
    return min((gap for gap in gaps if not math.isnan(gap)), default=HUGE)


REGIONS: dict[str, Callable[[Situation, Id], bool]] = {
    "enemies": lambda at, entity: True,
    "near_path": lambda at, entity: _path_gap(at, entity) <= _range(at, entity),
    "near_end": lambda at, entity: _end_gap(at, entity) <= _range(at, entity),
}

MEASURES: dict[str, Callable[..., Any]] = {
    "nearest": _nearest,
    "path_gap": _path_gap,
    "end_gap": _end_gap,
    "path_length": lambda at: at.path and at.path.length,
}
