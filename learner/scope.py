"""The values of terms, for many rows at once. A row is a state with a binding of the variables."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, reduce
from typing import Any, NamedTuple

import numpy as np

from drillmaster.kb import terms as t
from drillmaster.kb.relations import HUGE
from drillmaster.kb.schema import HEADINGS, SIDES, TERRAIN
from drillmaster.learner.paths import cleared, connected, flooded
from drillmaster.learner.timeline import Floats, Ints, Mask, Timeline, cell_keys, keys, positions

SLACK = 1e-6  # within which two numbers are equal

ARITHMETIC: dict[str, Callable[..., Any]] = {
    "+": lambda *terms: reduce(np.add, terms),
    "-": lambda first, *rest: first - sum(rest) if rest else -first,
    "*": lambda *factors: reduce(np.multiply, factors),
    "/": lambda a, b: np.where(b != 0, a / np.where(b != 0, b, 1), np.sign(a) * HUGE),
    "min": lambda *terms: reduce(np.minimum, terms),
    "max": lambda *terms: reduce(np.maximum, terms),
    "abs": np.abs,
    "sqrt": lambda a: np.sqrt(np.abs(a)),
    "round_down": lambda a: np.floor(a + SLACK),
    "ceil": lambda a: np.ceil(a - 1e-9),
}
COMPARISONS: dict[str, Callable[[Floats], Any]] = {
    "=": lambda lead: np.abs(lead) <= SLACK,
    ">=": lambda lead: lead >= -SLACK,
    "<=": lambda lead: lead <= SLACK,
    ">": lambda lead: lead > SLACK,
    "<": lambda lead: lead < -SLACK,
}


class Overlay(NamedTuple):
    """Values that stand in for the timeline's, for a state between two that were seen."""

    cells: Ints  # sorted
    values: Floats

    @classmethod
    def of(cls, times: Ints, fluents: Ints, values: Floats) -> Overlay:
        cells = cell_keys(times, fluents)
        order = np.argsort(cells, kind="stable")  # of two values for one cell, the first counts
        return cls(cells[order], values[order])


class Scope:
    def __init__(
        self,
        timeline: Timeline,
        times: Ints,
        bindings: Mapping[t.Var, Floats],
        overlay: Overlay | None = None,
    ) -> None:
        self.timeline, self.times, self.bindings, self.overlay = timeline, times, bindings, overlay
        self.size = len(times)
        self._known: dict[t.Term, Floats] = {}
        self._inner: dict[tuple[t.Var, str], Inner] = {}

    def value(self, term: t.Term) -> Floats:
        if term not in self._known:
            self._known[term] = self._value(term)
        return self._known[term]

    def holds(self, condition: t.Term) -> Mask:
        return np.equal(self.value(condition), 1)

    def values(self, terms: Sequence[t.Term]) -> Floats:
        """A row a term. The fluents of one symbol are looked up together."""
        missing: dict[str, list[t.Fluent]] = {}
        for term in terms:
            if isinstance(term, t.Fluent) and term not in self._known and self._is_own(term):
                missing.setdefault(term.symbol, []).append(term)
        for symbol, fluents in missing.items():
            if len(fluents) > 1 and symbol not in self.timeline.definitions:
                places = zip(*(fluent.args for fluent in fluents), strict=True)
                arguments = [np.array(list(map(self.value, place))) for place in places]
                found = self.lookup(symbol, keys(symbol, arguments, (len(fluents), self.size)))
                self._known.update(zip(fluents, found, strict=True))
        return np.array(list(map(self.value, terms))).reshape(len(terms), self.size)

    def key(self, fluent: t.Fluent) -> Ints:
        return keys(fluent.symbol, map(self.value, fluent.args), self.size)

    def lookup(self, symbol: str | None, fluents: Ints, rows: Any = slice(None)) -> Floats:
        times = self.times[rows]
        found = self.timeline.lookup(fluents, times)
        if symbol in self.timeline.closed:
            found = np.fmax(found, 0)
        if self.overlay and len(self.overlay.cells):
            at, there = positions(self.overlay.cells, cell_keys(times, fluents))
            found = np.where(there, self.overlay.values[at], found)
        return found

    def take(self, rows: Any) -> Scope:
        bindings = {variable: values[rows] for variable, values in self.bindings.items()}
        return Scope(self.timeline, self.times[rows], bindings, self.overlay)

    def later(self, overlay: Overlay | None = None) -> Scope:
        """The same rows after their executions."""
        return Scope(self.timeline, self.times + 1, self.bindings, overlay)

    def each(self, variable: t.Var, kind: str) -> Inner:
        """Each row once for every entity of the type that exists in its state."""
        if (variable, kind) not in self._inner:
            members = self.timeline.members(kind)[self.timeline.cast_of[self.times]]
            parents, places = np.nonzero(~np.isnan(members))
            entities = members[parents, places]
            if not self.timeline.watched:
                there = self._exists(parents, entities, kind)
                parents, entities = parents[there], entities[there]
            self._inner[variable, kind] = Inner(self, parents, variable, entities)
        return self._inner[variable, kind]

    def _is_own(self, term: t.Term) -> bool:
        return True

    def _exists(self, rows: Ints, entities: Floats, kind: str) -> Mask:
        def attribute(name: str) -> Floats:
            return self.lookup(name, keys(name, [entities], len(rows)), rows)

        kinds = [self.timeline.codes[name] for name in self.timeline.subtypes(kind)]
        alive = attribute(self.timeline.schema.role.get("existence", "")) != 0
        there: Mask = np.isin(attribute(t.TYPE), kinds) & alive
        return there

    def _value(self, term: t.Term) -> Any:
        match term:
            case t.Var():
                return self.bindings[term]
            case t.Const(value):
                return np.full(self.size, self.timeline.codes[value], float)
            case t.Fluent(symbol) if definition := self.timeline.definitions.get(symbol):
                return self.value(definition.applied(term))
            case t.Fluent(symbol):
                return self.lookup(symbol, self.key(term))
            case t.Arithmetic(op, operands):
                return ARITHMETIC[op](*map(self.value, operands))
            case t.About(inner):
                return self.value(inner)
            case t.Compare(op, left, right):
                lead = self.value(left) - self.value(right)
                return np.where(np.isnan(lead), np.nan, COMPARISONS[op](lead))
            case t.Not(part):
                return 1 - self.value(part)
            case t.And(parts):
                table = self.values(parts)
                return np.where((table == 0).any(axis=0), 0, table.min(axis=0, initial=1))
            case t.Or(parts):
                table = self.values(parts)
                return np.where((table == 1).any(axis=0), 1, table.max(axis=0, initial=0))
        return self._quantified(term)

    def _quantified(self, term: t.Term) -> Any:
        match term:
            case t.Exists(variable, kind, body):
                inner = self.each(variable, kind)
                return np.sign(inner.summed(inner.holds(body)))
            case t.ForAll(variable, kind, given, body):
                inner = self.each(variable, kind)
                return 1 - np.sign(inner.summed(inner.holds(given) & (inner.value(body) == 0)))
            case t.Aggregate(op, variable, kind, given, part):
                inner = self.each(variable, kind)
                values = np.where(inner.holds(given), inner.value(part), np.nan)
                if op == "total":
                    return inner.summed(np.nan_to_num(values))
                if op == "one":
                    found = inner.summed(inner.holds(given))
                    only = np.where(found == 1, inner.summed(np.nan_to_num(values)), np.nan)
                    return np.where(found, only, self.timeline.codes[t.NOTHING])
                extreme = np.full(self.size, HUGE if op == "minimum" else 0.0)
                (np.fmin if op == "minimum" else np.fmax).at(extreme, inner.parents, values)
                return extreme
            case t.Reachable():
                return self._reachable(term)
            case t.Walkable():
                ends = self.values(term.start), self.values(term.goal)
                return flooded(self._passable(term.through), *ends).astype(float)
            case t.Clearance(start, heading, through):
                return cleared(self._passable(through), self.values(start), HEADINGS[heading])
        raise NotImplementedError(term)

    def _reachable(self, term: t.Reachable) -> Floats:
        sources = self.each(term.source, term.type)
        pairs = sources.each(term.target, term.type)
        linked = pairs.holds(term.link)
        links = (pairs.value(term.source)[linked], pairs.value(term.target)[linked])
        rows = sources.parents[pairs.parents[linked]]
        return connected(self.value(term.start), self.value(term.goal), rows, *links).astype(float)

    def _passable(self, allowed: tuple[str, ...]) -> Mask:
        """By x, y and row."""
        timeline = self.timeline
        sides = np.nan_to_num(self.values([t.Fluent(side) for side in SIDES]))
        x, y = np.indices(tuple(sides.max(axis=1, initial=1).astype(int) + 1))[..., None]
        passable = (x < sides[0]) & (y < sides[1])
        through = [timeline.codes[kind] for kind in allowed]
        if timeline.schema.terrain:
            kinds = self.lookup(TERRAIN, keys(TERRAIN, (x, y), passable.shape))
            passable = np.isin(kinds, through)
        inner = self.each(thing := t.Var("?thing"), t.ANY)
        kind, *place = inner.values(
            [t.Fluent(n, (thing,)) for n in (t.TYPE, *timeline.schema.position)]
        )
        within = (np.array(place) >= 0) & (np.array(place) < sides[:, inner.parents])
        blocks = ~np.isin(kind, through) & within.all(axis=0)
        passable[(*np.array(place)[:, blocks].astype(int), inner.parents[blocks])] = False
        return np.asarray(passable)


class Inner(Scope):
    """The rows of another scope, repeated with one more variable."""

    def __init__(self, outer: Scope, parents: Ints, variable: t.Var, entities: Floats) -> None:
        bindings = {other: values[parents] for other, values in outer.bindings.items()}
        super().__init__(
            outer.timeline, outer.times[parents], bindings | {variable: entities}, outer.overlay
        )
        self.outer, self.parents, self.variable = outer, parents, variable

    def summed(self, values: Any) -> Any:
        """For each row of the outer scope."""
        return np.bincount(self.parents, values, self.outer.size).astype(float)

    def values(self, terms: Sequence[t.Term]) -> Floats:
        if theirs := [e for e in terms if e not in self._known and not self._is_own(e)]:
            self._known.update(zip(theirs, self.outer.values(theirs)[:, self.parents], strict=True))
        return super().values(terms)

    def _is_own(self, term: t.Term) -> bool:
        return self.variable in variables(term)

    def _value(self, term: t.Term) -> Any:
        if self._is_own(term):
            return super()._value(term)
        return self.outer.value(term)[self.parents]


@lru_cache(maxsize=50_000)
def variables(tree: t.Node) -> frozenset[t.Var]:
    return frozenset(node for node in t.nodes(tree) if isinstance(node, t.Var))
