"""The arguments that a command could be given in some states. Of too many, the promising are kept."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from drillmaster.kb import terms as t
from drillmaster.kb.schema import SIDES, Parameter, Signature
from drillmaster.learner.scope import Inner, Scope
from drillmaster.learner.timeline import FIRST_NAME, Floats, Ints, spans

MAX_ROWS = 2000
ROWS_A_STATE = 6  # where that allows more
MAX_VALUES = 16  # of a number or a coordinate
SMALL = (0, 1, 2, 3)
NOISE = 0.25  # in the log of a promise, so that each search keeps other rows
ANYONE = t.Var("?anyone")

Promise = Callable[[Scope], Floats]  # of rows in which only some parameters are bound


class Range(NamedTuple):
    """The values that a parameter can have, each with its state."""

    states: Ints  # sorted
    values: Floats


def candidates(
    states: Scope,
    signature: Signature,
    promise: Promise | None,
    rng: np.random.Generator,
    most: int = MAX_ROWS,
) -> Scope:
    """A beam search, which binds one parameter at a time: first those with the fewest values."""
    ranges = {t.Var(p.variable): _range(states, p, rng) for p in signature.parameters}
    scope, origins = states, np.arange(states.size)
    most = max(most, ROWS_A_STATE * states.size)
    for variable, own in sorted(ranges.items(), key=lambda pair: len(pair[1].values)):
        starts, ends = own.states.searchsorted(origins), own.states.searchsorted(origins, "right")
        kept = np.arange(scope.size)
        if (size := int((ends - starts).sum())) > most:
            scores = NOISE * rng.gumbel(size=scope.size)
            scores += np.log(promise(scope) + 1e-30) if promise else 0
            kept = np.sort(np.argsort(-scores)[: max(1, scope.size * most // size)])
        at, rows = spans(starts[kept], ends[kept])
        scope, origins = Inner(scope, kept[rows], variable, own.values[at]), origins[kept[rows]]
    return scope


def _range(states: Scope, parameter: Parameter, rng: np.random.Generator) -> Range:
    timeline, schema = states.timeline, states.timeline.schema
    if parameter.kind in ("actor", "entity"):
        inner = states.each(ANYONE, parameter.type)
        fits = inner.value(ANYONE) != timeline.codes[schema.player]
        if parameter.kind == "actor" and "owner" in schema.role:
            owner = t.Fluent(schema.role["owner"], (ANYONE,))
            fits &= inner.holds(t.Compare("=", owner, t.Const(schema.player)))
        return Range(inner.parents[fits], inner.value(ANYONE)[fits])
    names = schema.type_values if parameter.kind == "type" else parameter.choices
    values = np.array([timeline.codes[n] for n in names] or _numbers(states, parameter, rng), float)
    return Range(np.repeat(np.arange(states.size), len(values)), np.tile(values, states.size))


def _numbers(scope: Scope, parameter: Parameter, rng: np.random.Generator) -> list[float]:
    """Small ones, and some that the states hold; for a coordinate, also some of the map's."""
    timeline = scope.timeline
    if parameter.kind == "number":
        seen = np.unique(timeline.changes.values[timeline.changes.values < FIRST_NAME])
        return [float(n) for n in dict.fromkeys([*SMALL, *rng.permutation(seen)])][:MAX_VALUES]
    axis = "xy".index(parameter.kind)
    side = int(np.nanmin(scope.value(t.Fluent(SIDES[axis])), initial=2**20) % 2**20)
    seen = timeline.changes.values[timeline.history(timeline.schema.role.get(parameter.kind, ""))]
    taken = rng.permutation(np.unique(seen[(seen >= 0) & (seen < side)]))[: MAX_VALUES // 2]
    return [float(n) for n in dict.fromkeys([*taken, *rng.permutation(side or 1)])][:MAX_VALUES]
