"""A move to a place sets both coordinates, though all the moves seen may have been along one axis."""

from __future__ import annotations

from collections.abc import Iterator

from drillmaster.kb import terms as t
from drillmaster.learner.features import Grammar
from drillmaster.learner.scope import variables
from drillmaster.learner.timeline import Mask


def with_both_axes(
    effects: tuple[t.Effect, ...], grammar: Grammar, fired: Mask
) -> tuple[t.Effect, ...]:
    axes, scope = grammar.schema.position, grammar.scope
    written = {node.fluent for node in t.nodes(effects) if isinstance(node, t.Assign | t.Increase)}

    def completed(effect: t.Effect, rows: Mask) -> Iterator[t.Effect]:
        if isinstance(effect, t.When) and variables(effect.condition) <= scope.bindings.keys():
            rows = rows & scope.holds(effect.condition)
            inner = (each for part in effect.effects for each in completed(part, rows))
            yield t.When(effect.condition, tuple(inner))
            return
        yield effect
        if not (isinstance(effect, t.Assign) and effect.fluent.symbol in axes):
            return
        at = axes.index(effect.fluent.symbol)
        other = t.Fluent(axes[1 - at], effect.fluent.args)
        if other not in written and variables(other) <= scope.bindings.keys():
            for point in (point for point in grammar.points if point[at] == effect.value):
                if (scope.value(other) == scope.value(aim := point[:2][1 - at]))[rows].all():
                    yield t.Assign(other, aim)

    return tuple(each for effect in effects for each in completed(effect, fired))
