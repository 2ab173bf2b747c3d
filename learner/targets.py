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


def targets(
    site: Site, symbol: str, cells: Cells, doubts: Callable[[t.Fluent], float]
) -> Iterator[Target]:
    """`doubts` counts the executions that speak against a fluent's always changing so."""
    arguments = site.scope.timeline.grounds.arguments[cells.grounds]
    liftings = list(_liftings(site, symbol, cells, arguments))
    named = [lifting for lifting in liftings if None not in lifting.args]

    def fluent(lifting: _Lifting) -> t.Fluent:
        return t.Fluent(symbol, tuple(filter(None, lifting.args)))

    def cover(options: list[_Lifting], left: Mask) -> list[_Lifting]:
        most = [int((option.covers & left).sum()) for option in options]
        if not any(most):
            return []
        tied = [option for option, count in zip(options, most, strict=True) if count == max(most)]
        best = min(
            tied, key=lambda o: (len(tied) > 1 and None not in o.args and doubts(fluent(o)), o.cost)
        )
        return [best, *cover(options, left & ~best.covers)]

    everything = np.ones(len(cells.rows), bool)
    chosen = cover(named, everything)
    if _left(chosen, everything).any() and symbol != TERRAIN:
        steps = len(np.unique(cells.rows))
        chosen = [
            c
            for c in chosen
            if not doubts(fluent(c))
            or (c.covers.sum() > 0.8 * steps and not c.cost)
            or set(c.args) & set(NEW)
        ]
    yield from (Target(site, fluent(lifting)) for lifting in chosen)
    left = _left(chosen, everything)
    for count in range(1, MAX_VARIABLES + 1) if left.any() else ():
        shapes = cover([each for each in liftings if each.args.count(None) == count], left)
        if not _left(shapes, left).any():
            yield from (_quantified(site, symbol, shape) for shape in shapes)
            return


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
    args, names = list[t.Term](), iter(QUANTIFIED)
    for term, slot in zip(shape.args, _slots(site, symbol), strict=True):
        if term is None:
            term = site.grammar.fresh(next(names))
            site = site.each(term, slot)
        args.append(term)
    return Target(site, t.Fluent(symbol, tuple(args)))
