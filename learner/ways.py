"""Explains the executions of one command: the ways in which it works, and when each does.

A command that names a type or a choice, or whose effects fall into sets that never meet, may work
in several ways. Each has effects of its own, and a condition that is fitted against all the rest.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from drillmaster.kb import terms as t
from drillmaster.kb.definitions import AHEAD, FACED
from drillmaster.kb.schema import TERRAIN
from drillmaster.learner.features import Grammar
from drillmaster.learner.gates import Way, way_of
from drillmaster.learner.parts import parts_of
from drillmaster.learner.scope import Scope
from drillmaster.learner.sites import Site
from drillmaster.learner.subjects import Part
from drillmaster.learner.timeline import Mask
from drillmaster.learner.transitions import Transitions

CLEARER = 8.0  # nats by which several ways are better to read than conditional effects
DISTINCT = 4  # things faced, each with an effect of its own, that make a way for each

Split = list[tuple[t.Term, Mask, list[Part]]]  # selections, each with its executions and its parts


def ways_of(seen: Transitions) -> list[Way]:
    fired = seen.changed & ~seen.steps.failed
    if not fired.any():
        return []
    grammar = Grammar.of(seen.before, seen.timeline.schema.command[seen.command]).for_rows(fired)
    site = Site(grammar)
    ways = _best_ways(site, seen, fired)
    if _by_what_is_faced(site, seen, fired):  # each way is a rule apart, with or without dice
        return ways
    if site.was_swayed and not site.conditions.is_scarce and not all(w.is_sure for w in ways):
        # A command that draws anyway has no claim to be without chance elsewhere.
        return _best_ways(Site(site.grammar, has_dice=True), seen, fired)
    return ways


def _best_ways(site: Site, seen: Transitions, fired: Mask) -> list[Way]:
    options = [ways for split in _splits(site, seen, fired) for ways in _fitted(site, seen, split)]
    # Ways that share a draw would each estimate its chance from a part of the evidence.
    is_drawn = any(len(ways) == 1 and not ways[0].is_sure for ways in options)

    def merit(ways: list[Way]) -> float:
        is_clearer = len(ways) > 1 and (not is_drawn or all(way.is_sure for way in ways))
        return sum(way.score for way in ways) - CLEARER * is_clearer

    return min(options, key=merit)


def valuations(terms: list[t.Term], scope: Scope, rows: Mask) -> list[t.Term]:
    """For each set of values that the terms have in these rows, the condition that they do."""
    decoded = scope.timeline.codes.decoded
    return [
        t.conjunction(
            t.Compare("=", term, t.Const(decoded(v))) for term, v in zip(terms, row, strict=True)
        )
        for row in dict.fromkeys(map(tuple, scope.values(terms)[:, rows].T))
    ]


def _splits(site: Site, seen: Transitions, fired: Mask) -> Iterator[Split]:
    """By the value of each type or choice, by the type of the actor too, and not at all."""
    scope = site.scope
    if selections := _by_what_is_faced(site, seen, fired):
        yield [
            (s, rows, parts_of(site, seen, rows))
            for s in selections
            for rows in [fired & scope.holds(s)]
        ]
        return
    named = [f.term for f in site.grammar.given if f.kind == "name"]
    keys = [named, []] if len(valuations(named, scope, fired)) > 1 else [named]
    actor = seen.timeline.schema.command[seen.command].variable("actor")
    if actor and not seen.timeline.watched and (fired.all() or np.ptp(seen.steps.frames[fired])):
        kind = t.Fluent(t.TYPE, (t.Var(actor),))
        keys += [[*named, kind]] if np.ptp(scope.value(kind)[fired]) > 0 else []
    for selections in dict.fromkeys(tuple(valuations(terms, scope, fired)) for terms in keys):
        split = [
            (s, rows, parts_of(site, seen, rows))
            for s in selections
            for rows in [fired & scope.holds(s)]
        ]
        yield split
        finer = [(s, rows) for s, whole, parts in split for rows in _clusters(parts, whole)]
        if len(finer) > len(split):
            yield [(selection, rows, parts_of(site, seen, rows)) for selection, rows in finer]


def _by_what_is_faced(site: Site, seen: Transitions, fired: Mask) -> tuple[t.Term, ...]:
    """Each type of entity and kind of free cell, if the command does quite another thing to each."""
    scope, grounds = site.scope, seen.timeline.grounds
    for root in site.grammar.roots if FACED in seen.timeline.definitions else ():
        faced = t.Fluent(FACED, (root.term,))
        kind, vacant = t.Fluent(t.TYPE, (faced,)), t.Compare("=", faced, t.Const(t.NOTHING))
        cell = t.Fluent(TERRAIN, tuple(t.Fluent(axis, (root.term,)) for axis in AHEAD))
        types, cells = (fired & ~np.isnan(scope.value(term)) for term in (kind, cell))
        found: list[t.Term] = [
            t.And((each, vacant)) for each in valuations([cell], scope, cells & ~types)
        ]
        found += valuations([kind], scope, types)
        changes = seen.changes.take(fired[seen.changes.rows])
        symbols = [
            grounds.symbol[changes.grounds[scope.holds(each)[changes.rows]]] for each in found
        ]
        counts = np.array([np.bincount(each, minlength=len(grounds.symbols)) for each in symbols])
        if found and ((counts > 1) & (counts == counts.sum(axis=0))).any(axis=1).sum() >= DISTINCT:
            return tuple(found)
    return ()


def _fitted(site: Site, seen: Transitions, split: Split) -> Iterator[list[Way]]:
    """Each way by itself; and with a condition that they all share, which is then learned once."""
    ways = [way_of(site, seen, *each) for each in split]
    is_clustered = len({selection for selection, _, _ in split}) < len(split)
    if is_clustered and any(case.chance != t.ONE for way in ways for case in way.cases):
        return  # outcomes of one draw are not ways of their own
    yield ways
    fired = np.any([way.fired for way in ways], axis=0)
    failed = np.any([way.puzzling for way in ways], axis=0) & ~fired
    if len(ways) > 1 and failed.any():
        fit = site.conditions.fit(fired, failed)
        needs = (need for case in fit.cases for need in t.conjuncts(case.condition))
        if shared := [need for need in dict.fromkeys(needs) if _is_shared(need, ways)]:
            cost = site.conditions.cost(shared) / len(ways)
            ways = [way_of(site, seen, *each, shared) for each in split]
            yield [replace(way, score=way.score + cost) for way in ways]


def _is_shared(need: t.Term, ways: list[Way]) -> bool:
    """Alternatives are shared only if each has served every way."""
    holds, options = ways[0].site.scope.holds, need.parts if isinstance(need, t.Or) else ()
    return all(
        holds(need)[way.fired].all() and all(holds(each)[way.fired].any() for each in options)
        for way in ways
    )


def _clusters(parts: list[Part], fired: Mask) -> list[Mask]:
    """The executions in sets that have no part in common."""
    shown = [np.bincount(p.site.rows[p.positives], minlength=len(fired)) > 0 for p in parts]
    table = np.array(shown).reshape(len(parts), len(fired))
    if not parts or table[:, table.any(axis=0)].all(axis=1).any():
        return [fired]
    import networkx as nx  # slow to import, and seldom needed

    groups: Iterator[set[int]] = nx.connected_components(nx.from_numpy_array(table @ table.T))
    return [
        rows for group in groups if (rows := np.asarray(table[sorted(group)].any(axis=0))).any()
    ]
