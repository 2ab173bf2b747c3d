"""Lifts the changes of one symbol to the fewest fluents that account for them.

A fluent is named through the command's parameters where it can be, and else by a quantifier.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import reduce
from typing import NamedTuple

import numpy as np

from drillmaster.kb import terms as t
from drillmaster.kb.schema import TERRAIN
from drillmaster.learner.features import Entity, fits
from drillmaster.learner.sites import Site
from drillmaster.learner.timeline import Floats, Mask
from drillmaster.learner.transitions import NEW, NO_ONE, Cells

MAX_VARIABLES = 2
QUANTIFIED = ("?each", "?other")


class Target(NamedTuple):
    site: Site
    fluent: t.Fluent


class _Lifting(NamedTuple):
    args: tuple[t.Term | None, ...]  # None for an entity that the command does not name
    covers: Mask  # of the changes
    cost: float


def target_sets(
    site: Site, symbol: str, cells: Cells, doubts: Callable[[t.Fluent], float]
) -> list[list[Target]]:
    """Rival sets of fluents. `doubts` counts the executions in which a fluent did not change so."""
    arguments = site.scope.timeline.grounds.arguments[cells.grounds]
    liftings = list(_liftings(site, symbol, cells, arguments))
    everything = np.ones(len(cells.rows), bool)

    def fluent(lifting: _Lifting) -> t.Fluent:
        return t.Fluent(symbol, tuple(filter(None, lifting.args)))

    def cover(variables: int, left: Mask) -> list[_Lifting]:
        options = [each for each in liftings if each.args.count(None) == variables]
        most = [int((option.covers & left).sum()) for option in options]
        if not any(most):
            return []
        tied = [option for option, count in zip(options, most, strict=True) if count == max(most)]
        best = min(
            tied, key=lambda o: (len(tied) > 1 and not variables and doubts(fluent(o)), o.cost)
        )
        return [best, *cover(variables, left & ~best.covers)]

    def completed(chosen: list[_Lifting]) -> list[Target]:
        left = _left(chosen, everything)
        covers = (cover(variables, left) for variables in range(1, MAX_VARIABLES + 1))
        shapes = next((shapes for shapes in covers if not _left(shapes, left).any()), [])
        return [
            *(Target(site, fluent(each)) for each in chosen),
            *(_quantified(site, symbol, shape) for shape in shapes),
        ]

    named = cover(0, everything)
    is_whole = not _left(named, everything).any()
    if symbol == TERRAIN or (
        is_whole and (len(named) == 1 or not any(doubts(fluent(each)) for each in named))
    ):
        return [completed(named)]
    # No quantifier runs over the player, or over what was just made.
    fixed = [each for each in named if set(each.args) & {t.Const(site.grammar.schema.player), *NEW}]
    steps = len(np.unique(cells.rows))
    solid = [
        each
        for each in named
        if _is_in(each, fixed)
        or (not each.cost and each.covers.sum() > steps / 2)
        or not doubts(fluent(each))
    ]
    choices = {len(chosen): chosen for chosen in [*[named] * is_whole, solid, fixed]}
    return [completed(chosen) for chosen in choices.values()]


def _is_in(lifting: _Lifting, others: list[_Lifting]) -> bool:
    return any(lifting is other for other in others)


def _left(chosen: list[_Lifting], cells: Mask) -> Mask:
    return reduce(np.logical_and, (~each.covers for each in chosen), cells)


def _slots(site: Site, symbol: str) -> list[str]:
    declared = (p.parameters for p in site.grammar.schema.predicates if p.name == symbol)
    return next(([each.type for each in parameters] for parameters in declared), [t.ANY])


def _liftings(site: Site, symbol: str, cells: Cells, arguments: Floats) -> Iterator[_Lifting]:
    grammar, scope = site.grammar, site.scope
    if symbol == TERRAIN and grammar.schema.terrain:
        for cell in (cell for place in grammar.places for cell in grammar.cells(place)):
            there = (scope.values(cell[:2])[:, cells.rows] == arguments[:, :2].T).all(axis=0)
            yield _Lifting(cell[:2], there, cell.cost)
        return
    made = [Entity(variable) for variable in NEW if (scope.value(variable) != NO_ONE).any()]
    entities = [*grammar.entities, *made]
    values = scope.values([entity.term for entity in entities])[:, cells.rows]
    found = [_Lifting((), np.ones(len(cells.rows), bool), 0.0)]
    for at, slot in enumerate(_slots(site, symbol)):
        matches = values == arguments[:, at]
        options = [(entities[n], matches[n]) for n in np.flatnonzero(matches.any(axis=1))]
        options = [
            (entity, match) for entity, match in options if fits(grammar.schema, entity.type, slot)
        ]
        found = [
            *(
                _Lifting((*args, entity.term), both, cost + entity.cost)
                for args, covers, cost in found
                for entity, match in options
                if (both := covers & match).any()
            ),
            *(
                _Lifting((*args, None), covers, cost)
                for args, covers, cost in found
                if args.count(None) < MAX_VARIABLES
            ),
        ]
    yield from found


def _quantified(site: Site, symbol: str, shape: _Lifting) -> Target:
    timeline, args, names = site.scope.timeline, list[t.Term](), iter(QUANTIFIED)
    for place, (term, slot) in enumerate(zip(shape.args, _slots(site, symbol), strict=True)):
        if term is None:
            term = site.grammar.fresh(next(names))
            site = site.each(
                term, slot, () if timeline.watched else timeline.holders(symbol, place)
            )
        args.append(term)
    return Target(site, t.Fluent(symbol, tuple(args)))
