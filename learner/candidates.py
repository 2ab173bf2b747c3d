"""The arguments that a command could be given in some states. Of too many, the promising are kept."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from drillmaster.kb import terms as t
from drillmaster.kb.schema import SIDES, Parameter, Signature
from drillmaster.learner.scope import Inner, Scope
from drillmaster.learner.timeline import FIRST_NAME, Floats

MAX_ROWS = 2000
MAX_VALUES = 16  # of a number or a coordinate
SMALL = (0, 1, 2, 3)

Promise = Callable[[Scope], Floats]  # of rows in which only some parameters are bound


def candidates(
    states: Scope, signature: Signature, promise: Promise | None, rng: np.random.Generator
) -> Scope:
    """A beam search, which binds one parameter at a time."""
    scope = states
    for parameter in signature.parameters:
        wider = _bound(scope, parameter, rng)
        if wider.size > MAX_ROWS:
            scores = rng.gumbel(size=scope.size) / 4
            scores += np.log(promise(scope) + 1e-30) if promise else 0
            kept = np.argsort(-scores)[: max(1, scope.size * MAX_ROWS // wider.size)]
            wider = _bound(scope.take(np.sort(kept)), parameter, rng)
        scope = wider
    return scope


def _bound(scope: Scope, parameter: Parameter, rng: np.random.Generator) -> Scope:
    timeline, variable = scope.timeline, t.Var(parameter.variable)
    schema = timeline.schema
    if parameter.kind in ("actor", "entity"):
        inner = scope.each(variable, parameter.type)
        fits = inner.value(variable) != timeline.codes[schema.player]
        if parameter.kind == "actor" and "owner" in schema.role:
            owner = t.Fluent(schema.role["owner"], (variable,))
            fits &= inner.holds(t.Compare("=", owner, t.Const(schema.player)))
        return Inner(scope, inner.parents[fits], variable, inner.value(variable)[fits])
    names = schema.type_values if parameter.kind == "type" else parameter.choices
    values = np.array([timeline.codes[name] for name in names] or _numbers(scope, parameter, rng))
    parents = np.repeat(np.arange(scope.size), len(values))
    return Inner(scope, parents, variable, np.tile(values, scope.size))


def _numbers(scope: Scope, parameter: Parameter, rng: np.random.Generator) -> list[float]:
    """Small ones, and some that the states hold; for a coordinate, also some of the map's."""
    timeline = scope.timeline
    if parameter.kind == "number":
        seen = np.unique(timeline.changes.values[timeline.changes.values < FIRST_NAME])
        return [float(n) for n in dict.fromkeys([*SMALL, *rng.permutation(seen)])][:MAX_VALUES]
    axis = "xy".index(parameter.kind)
    side = int(np.nanmin(scope.value(t.Fluent(SIDES[axis])), initial=2**20) % 2**20)
    seen = timeline.changes.values[timeline.history(timeline.schema.role.get(parameter.kind, ""))]
    taken = rng.permutation(np.unique(seen[seen < side]))[: MAX_VALUES // 2]
    return [float(n) for n in dict.fromkeys([*taken, *rng.permutation(side or 1)])][:MAX_VALUES]
