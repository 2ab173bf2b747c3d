"""What effects do, for many rows at once, and how well that agrees with what was seen."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from drillmaster.kb import terms as t
from drillmaster.learner.scope import Inner, Overlay, Scope, variables
from drillmaster.learner.timeline import Floats, Ints, Mask, cell_keys, ranks
from drillmaster.learner.transitions import Transitions, same

WIDEST = 10  # the tolerance as which an unknown change counts
MAX_DRAWS = 72
MAX_UNCERTAIN = 6  # writes to one fluent, beyond the draws


class Writes(NamedTuple):
    rows: Ints
    keys: Ints
    old: Floats
    values: Floats
    adds: Mask  # the change adds to other changes of the fluent, and does not replace them
    limits: Floats  # at which added changes stop
    tolerances: Floats
    chances: Floats

    def take(self, chosen: Any) -> Writes:
        return Writes(*(column[chosen] for column in self))


class Result(NamedTuple):
    """The fluents that effects wrote to. Where chance or an estimate allows it, as they were seen."""

    rows: Ints
    keys: Ints
    old: Floats
    values: Floats
    likelihoods: Floats

    def overlay(self, scope: Scope) -> Overlay:
        return Overlay.of(scope.times[self.rows], self.keys, self.values)


class _Member(NamedTuple):
    """In each row, one entity of a swarm, with the ways that its draw may fall."""

    scope: Inner
    mask: Mask
    options: list[tuple[Floats, tuple[Any, ...]]]


class _Chosen(NamedTuple):
    scope: Inner
    mask: Mask
    effects: tuple[Any, ...]


_NONE = Writes(*(np.zeros(0, kind) for kind in (int, int, float, float, bool, float, float, float)))


def writes(effects: Iterable[t.Effect], scope: Scope, active: Mask) -> Writes:
    parts = _writes(effects, scope, np.arange(scope.size), active.astype(float))
    return Writes(*map(np.concatenate, zip(_NONE, *parts, strict=True)))


def moves(effects: Iterable[t.Effect], scope: Scope) -> Mask:
    """The rows in which the effects might change something."""
    found = writes(effects, scope, np.ones(scope.size, bool))
    return np.bincount(found.rows, ~same(found.values, found.old, found.tolerances), scope.size) > 0


def idle_chances(effects: Sequence[t.Effect], seen: Transitions) -> Floats:
    """For executions that changed nothing, the chance that the effects would have let it be so."""
    total = np.zeros(seen.size)
    for chance, chosen in draws(effects, seen.before):
        found = writes(chosen, seen.before, chance > 0)
        allowed = same(found.values, found.old, found.tolerances)
        cells, winning = (
            cell_keys(found.rows, found.keys),
            allowed & (found.chances >= 1) & ~found.adds,
        )
        allowed |= (
            (found.values < found.old) & ~found.adds & np.isin(cells, cells[winning])
        )  # ended and added again
        if seen.hindsight:
            allowed |= seen.hindsight(found.rows, found.keys, found.values)
        idle = np.ones(seen.size)
        np.multiply.at(idle, found.rows[~allowed], 1 - found.chances[~allowed])
        total += chance * idle
    return total * _has_subject(effects, seen.before)


def _has_subject(effects: Sequence[t.Effect], scope: Scope) -> Mask:
    """A command whose effects are all on what a reference leads to fails if that has none of them."""
    parts = list(t.nodes(tuple(effects)))
    simple = [t.Vary(e.fluent) for e in parts if isinstance(e, t.Assign | t.Increase | t.Vary)]
    if not simple or any(isinstance(part, t.Each | t.Create) for part in parts):
        return np.ones(scope.size, bool)
    return (
        np.bincount(writes(simple, scope, np.ones(scope.size, bool)).rows, minlength=scope.size) > 0
    )


def draws(
    effects: Sequence[t.Effect], scope: Scope, room: int = MAX_DRAWS
) -> list[tuple[Floats, tuple[t.Effect, ...]]]:
    """Each way that chance may fall, with its probability in each row.

    Draws for each of many entities, and those for which there is no room, stay among the effects.
    """
    found: list[tuple[Floats, tuple[t.Effect, ...]]] = [(np.ones(scope.size), ())]
    for effect in sorted(effects, key=_has_swarm) if scope.size else ():
        options = [
            each for each in _options(effect, scope, room // len(found) - 1) if each[0].any()
        ]
        if len(found) * len(options) > max(room, len(found)):
            options = [(np.ones(scope.size), (effect,))]
        joint = ((p * q, (*ours, *theirs)) for p, ours in found for q, theirs in options)
        found = [(chance, chosen) for chance, chosen in joint if chance.any()]
    return found


def _options(effect: Any, scope: Scope, room: int) -> list[tuple[Floats, tuple[Any, ...]]]:
    match effect:
        case t.When(condition, inner) if any(isinstance(node, t.Chance) for node in t.nodes(inner)):
            branches = [(scope.holds(condition).astype(float), inner)]
        case t.Chance():
            branches = [
                (np.nan_to_num(scope.value(b.probability)), b.effects) for b in effect.branches
            ]
        case t.Each() if _is_swarm(effect):
            return draws(list(_members(effect, scope)), scope, room)
        case _Member(inner, mask, options):
            shares = [
                np.bincount(inner.parents[mask], p[mask], scope.size).astype(float)
                for p, _ in options
            ]
            found = [
                (p, (_Chosen(inner, mask, chosen),))
                for p, (_, chosen) in zip(shares, options, strict=True)
            ]
            return [*found, (np.maximum(0, 1 - sum(p for p, _ in found)).round(3), ())]
        case _:
            return [(np.ones(scope.size), (effect,))]
    options = [(p * q, chosen) for p, inner in branches for q, chosen in draws(inner, scope, room)]
    return [*options, (np.maximum(0, 1 - sum(p for p, _ in branches)).round(3), ())]


@lru_cache(maxsize=1000)
def _is_swarm_inside(effect: t.Node) -> bool:
    return any(isinstance(n, t.Each) and _is_swarm(n) for n in t.nodes(effect))


def _has_swarm(effect: Any) -> bool:
    return isinstance(effect, t.Node) and _is_swarm_inside(effect)


def _is_swarm(effect: t.Each) -> bool:
    """Whether each entity draws for a change to a fluent that is not its own."""
    drawn = t.nodes(tuple(node for node in t.nodes(effect) if isinstance(node, t.Chance)))
    return any(
        isinstance(n, t.Increase) and effect.variable not in variables(n.fluent) for n in drawn
    )


def _members(effect: t.Each, scope: Scope) -> Iterator[Any]:
    inner = scope.each(effect.variable, effect.type)
    options = [(chance, chosen) for chance, chosen in draws(effect.effects, inner) if chosen]
    drawing = np.any([np.zeros(inner.size), *(chance for chance, _ in options)], axis=0)
    before = np.cumsum(drawing) - drawing
    rank = before - before[inner.parents.searchsorted(inner.parents)]
    for place in range(rank[drawing].max(initial=-1) + 1):
        yield _Member(inner, drawing & (rank == place), options)


def settled(found: Writes, after: Scope) -> Result:
    _, first, cell = np.unique(cell_keys(found.rows, found.keys), True, True)
    rows, keys, old = found.rows[first], found.keys[first], found.old[first]
    seen = after.lookup(None, keys, rows)
    seen = np.where(np.isnan(seen) & (old == 0), 0, seen)  # a fact that has never held
    sure = found.chances >= 1
    assigned = np.full(len(first), np.nan)
    np.fmax.at(assigned, cell[sure & ~found.adds], found.values[sure & ~found.adds])
    added = _totals(cell, np.where(sure & found.adds, found.values - found.old, 0))
    start, limits = np.where(np.isnan(assigned), old, assigned), found.limits[first]
    values = _stopped(start + added, old, limits)
    tolerances = _totals(cell, found.tolerances)
    likelihoods = 1 / (1 + 2 * np.minimum(tolerances, WIDEST))  # an estimate spreads its chance
    agrees = same(values, seen, _totals(cell, found.tolerances * sure))
    if not sure.all():
        # Each set of the uncertain writes to a fluent may be the one that occurred.
        [risky] = np.nonzero(~sure)
        risky = risky[np.argsort(cell[risky], kind="stable")]
        rank = ranks(cell[risky])
        risky, rank = risky[rank < MAX_UNCERTAIN], rank[rank < MAX_UNCERTAIN]
        at, row = np.unique(cell[risky], return_inverse=True)
        steps, chances = np.zeros((2, len(at), rank.max() + 1))
        start = np.nan_to_num(start)
        steps[row, rank] = (found.values - np.where(found.adds, found.old, start[cell]))[risky]
        chances[row, rank] = found.chances[risky]
        sets = np.array(list(product((False, True), repeat=steps.shape[1])))
        ends = _stopped((start + added)[at, None] + steps @ sets.T, old[at, None], limits[at, None])
        odds = np.where(sets, chances[:, None], 1 - chances[:, None]).prod(axis=2)
        luck = (odds * same(ends, seen[at, None], tolerances[at, None])).sum(axis=1)
        likelihoods[at] *= np.where(luck > 0, luck, odds[:, 0])
        agrees[at] |= luck > 0
    return Result(rows, keys, old, np.where(agrees, seen, values), likelihoods)


def _stopped(values: Floats, old: Floats, limits: Floats) -> Floats:
    return np.where((values - limits) * (old - limits) < 0, limits, values)


def _totals(cell: Ints, amounts: Floats) -> Floats:
    return np.bincount(cell, amounts).astype(float)


def result_of(effect: t.Assign | t.Increase | t.Vary, scope: Scope) -> tuple[Floats, float]:
    """The fluent's new value, and how far off that may be."""
    old = scope.value(effect.fluent)
    if isinstance(effect, t.Vary):
        return np.nan_to_num(old), np.inf
    term = effect.value if isinstance(effect, t.Assign) else effect.amount
    values, tolerance = scope.value(term), term.tolerance if isinstance(term, t.About) else 0.0
    if isinstance(effect, t.Increase):
        values = old + effect.sign * values
        if effect.limit:
            stop = np.minimum if effect.sign > 0 else np.maximum
            back = np.maximum if effect.sign > 0 else np.minimum  # one that is past it stays
            values = stop(values, back(old, scope.value(effect.limit)))
    return values, tolerance


def as_assignment(effect: t.Create) -> t.Assign:
    return t.Assign(t.Fluent(t.TYPE, (effect.variable,)), effect.type)


def _writes(effects: Iterable[Any], scope: Scope, rows: Ints, chances: Floats) -> Iterator[Writes]:
    if not chances.any():
        return
    for effect in effects:
        match as_assignment(effect) if isinstance(effect, t.Create) else effect:
            case t.When(condition, inner):
                yield from _writes(inner, scope, rows, chances * scope.holds(condition))
            case t.Each(variable, kind, inner):
                each = scope.each(variable, kind)
                yield from _writes(inner, each, rows[each.parents], chances[each.parents])
            case _Chosen(each, mask, inner):
                yield from _writes(inner, each, rows[each.parents], chances[each.parents] * mask)
            case _Member(each, mask, options):
                for share, inner in options:
                    yield from _writes(
                        inner, each, rows[each.parents], chances[each.parents] * mask * share
                    )
            case t.Chance(branches):
                for branch in branches:
                    share = np.nan_to_num(scope.value(branch.probability))
                    yield from _writes(branch.effects, scope, rows, chances * share)
            case t.Assign() | t.Increase() | t.Vary() as simple:
                yield _write(simple, scope, rows, chances)


def _write(
    effect: t.Assign | t.Increase | t.Vary, scope: Scope, rows: Ints, chances: Floats
) -> Writes:
    (values, tolerance), fluent = result_of(effect, scope), effect.fluent
    known = ~np.isnan(values + sum(map(scope.value, fluent.args)))
    for argument in fluent.args:  # a reference may lead to nothing
        if (
            isinstance(argument, t.Fluent)
            and scope.timeline.schema.kinds.get(argument.symbol) != "number"
        ):
            known &= ~np.isnan(scope.value(fluent))
    limit = effect.limit if isinstance(effect, t.Increase) else None
    limits = scope.value(limit) if limit else np.full(scope.size, np.nan)
    adds, tolerances = (np.full(scope.size, v) for v in (isinstance(effect, t.Increase), tolerance))
    found = Writes(
        rows, scope.key(fluent), scope.value(fluent), values, adds, limits, tolerances, chances
    )
    return found.take(known & (chances > 0))
