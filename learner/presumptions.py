"""Preconditions that no failure has shown: what held at every success, and is likely to matter.

In a recording, the steps were chosen because they work, so much is presumed. In practice they were
not, so only what games nearly always demand is.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence, Set
from dataclasses import replace
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from drillmaster.kb import terms as t
from drillmaster.kb.schema import SIDES
from drillmaster.learner.background import Background
from drillmaster.learner.features import FACT, Grammar
from drillmaster.learner.formulas import number
from drillmaster.learner.gates import Way
from drillmaster.learner.quantified import Quantifiers
from drillmaster.learner.scope import Scope, variables
from drillmaster.learner.table import negated
from drillmaster.learner.timeline import Floats, Ints
from drillmaster.learner.usual import is_one_of, types_seen, usual_needs
from drillmaster.learner.ways import valuations

QUICK_ROWS = 1500  # of a first look at the background
CONTRAST_ROWS = 1000
MAX_COMPOUND = 4  # quantified or disjunctive presumptions
# Authors name these loosely, so any of them is taken to allow what the others do.
COMPOUND = {
    *(":adl", ":disjunctive-preconditions"),
    *(":universal-preconditions", ":existential-preconditions", ":quantified-preconditions"),
}
EQUALITY = {":adl", ":equality"}


class Presumptions:
    def __init__(self, way: Way, background: Background) -> None:
        self.way, self.background, self.timeline = way, background, background.timeline
        self.grammar, self.schema = way.site.grammar, background.timeline.schema
        self.parameters = [
            (e.term, e.type) for e in self.grammar.roots if isinstance(e.term, t.Var)
        ]
        self.confirmed = [part for part in t.conjuncts(way.cases[0].condition) if self.always(part)]
        facts = [feature.term for feature in self.grammar.facts if feature.cost == FACT]
        values = self.grammar.scope.values(facts)[:, way.fired]
        self.needs = [facts[at] for at in np.flatnonzero(values.all(axis=1))]
        self.never = [facts[at] for at in np.flatnonzero(~values.any(axis=1))]
        self.deleted = [
            e.fluent for e in way.effects if isinstance(e, t.Assign) and e.value == t.ZERO
        ]

    def always(self, condition: t.Term) -> bool:
        return bool(self.grammar.scope.holds(condition)[self.way.fired].all())

    @cached_property
    def implied(self) -> list[t.Term]:
        """The needs that the others imply in every state seen.

        What the command consumes stays. So does a fixed fact, since the next map may well break
        the pattern, unless it only mirrors another. And so does a fact about entities that the
        others leave unrelated, which only a small map implies.
        """
        found: list[t.Term] = []
        for need in reversed([n for n in self.needs if n not in (*self.deleted, *self.confirmed)]):
            others = [other for other in self.needs if other != need and other not in found]
            if _symbol(need) not in self.timeline.changing:
                others = [
                    o
                    for o in others
                    if _symbol(o) == _symbol(need) and variables(o) == variables(need)
                ]
            if _are_tied(variables(need), others) and not self.is_possible(t.Not(need), others):
                found.append(need)
        return found

    def is_possible(self, condition: t.Term, given: Sequence[t.Term]) -> bool:
        """Whether it has held in some state, for arguments that meet the given facts."""
        linked = _linked(variables(condition), given) if variables(condition) else list(given)
        used = variables(condition).union(*map(variables, linked))
        typed = [(variable, kind) for variable, kind in self.parameters if variable in used]
        quick = self.background.rows([*linked, condition], typed, QUICK_ROWS)
        return bool(
            quick.size
            or (
                self.background.was_thinned
                and self.background.rows([*linked, condition], typed).size
            )
        )

    def of_recordings(self, essential: set[t.Term]) -> list[t.Term]:
        """An implied need stays if it is `essential` at the same place in another command."""
        found = [n for n in self.needs if n not in self.implied or self.placed(n) in essential]
        if self.schema.negations:
            found += [t.Not(fact) for fact in self.never if self._may_hold(fact)]
        for (a, first), (b, second) in (
            combinations(self.parameters, 2) if EQUALITY & set(self.schema.requirements) else ()
        ):
            unequal, related = (
                t.Not(t.Compare("=", a, b)),
                self.schema.is_a(first, second) or self.schema.is_a(second, first),
            )
            alike = self.grammar.scope.holds(t.And((*self.needs, unequal.part))) & ~self.way.failed
            if related and not alike.any() and self.is_possible(unequal.part, self.needs):
                found.append(unequal)
        return found + list(self._compound(found))

    def wiped(self) -> list[t.Effect]:
        """A command that ends facts of an entity, whether or not they hold, is taken to end those
        never seen with it too. That may lose a plan, but cannot make one invalid.
        """
        subjects = {fact.args for fact in self.deleted if fact not in self.needs}
        added = set(t.nodes(self.way.effects))
        unseen = [
            f
            for f in self.never
            if isinstance(f, t.Fluent) and f.args in subjects and f not in added
        ]
        return [t.Assign(fact, t.ZERO) for fact in unseen if self._may_hold(fact)]

    def placed(self, fact: t.Term) -> t.Term:
        """The fact with each parameter's position for its name."""
        return t.replaced(fact, {v: t.Const(at) for at, (v, _) in enumerate(self.parameters)})

    def of_practice(self, essential: set[t.Term], inherited: set[t.Term]) -> list[t.Term]:
        """A command that has never failed is trusted only where it was tried."""
        needless = {need for need in self.implied if self.placed(need) not in essential} | inherited
        usual = usual_needs(self.grammar, self.way.effects, self.way.fired)
        found = [need for need in usual if need not in needless]
        if not (self.way.failed & ~self.way.seen.changed).any():
            flags = (
                f.term
                for f in self.grammar.attributes
                if f.kind == "flag" and f.cost == FACT and variables(f.term)
            )
            standing = {self.schema.role.get("existence"), self.schema.role.get("ready")}
            found += [flag for flag in flags if _symbol(flag) not in standing]
            for variable, kind in self.parameters:
                seen = types_seen(variable, self.grammar, self.way.fired)
                found += (
                    [is_one_of(variable, seen)]
                    if seen and not self.timeline.subtypes(kind) <= {*seen}
                    else []
                )
            found += self._range()
        found += self._rivals()
        found += [] if self.way.is_sure else self._choices()
        return [term for term in dict.fromkeys(found) if self.always(term)]

    def loosened(self) -> dict[t.Term, t.Term]:
        """For a bound that no failure came near, the widest one that the failures confirm."""
        scope, found = self.grammar.scope, dict[t.Term, t.Term]()
        prices = usual_needs(self.grammar, self.way.effects, self.way.fired)
        for need in self.confirmed if len(self.way.cases) == 1 and self.way.is_sure else ():
            match need:
                case t.Compare(
                    ">=" | ">" | "<=" | "<" as op, term, t.Const(int(bound) | float(bound))
                ) if need not in prices:
                    others = t.conjunction(other for other in self.confirmed if other != need)
                    sign = 1 if op[0] == ">" else -1
                    values = sign * scope.value(term)[self.way.failed & scope.holds(others)]
                    nearest = np.nanmax(values, initial=-np.inf)
                    if -np.inf < nearest < sign * bound - (len(op) == 2):
                        found[need] = t.Compare(
                            ">" if sign > 0 else "<", term, number(sign * nearest)
                        )
        return found

    def _choices(self) -> Iterator[t.Term]:
        """Where failures may be bad luck, a name with which it has only failed is not trusted."""
        scope, way = self.grammar.scope, self.way
        for choice in (f.term for f in self.grammar.given if f.kind == "name"):
            worked = t.disjunction(valuations([choice], scope, way.fired))
            if (scope.holds(way.selection) & ~scope.holds(worked)).any():
                yield worked

    def _rivals(self) -> Iterator[t.Term]:
        """That there was none of something may be chance, if having something explains as much."""
        conditions, holds = self.way.site.conditions, self.grammar.scope.holds
        for need in self.confirmed if conditions.is_scarce else ():
            if isinstance(need, t.ForAll) or isinstance(getattr(need, "part", None), t.Exists):
                others = t.conjunction(other for other in self.confirmed if other != need)
                yield from conditions.rivals(need, self.way.fired, self.way.failed & holds(others))

    def _range(self) -> Iterator[t.Term]:
        """Bounds a distance by the largest in a success of each type, unless that was across the map."""
        scope, fired = self.grammar.scope, self.way.fired
        moved = any(_symbol(node) in self.schema.position for node in t.nodes(self.way.effects))
        placed = [place.entity for place in self.grammar.places if isinstance(place.entity, t.Var)]
        if moved or "distance" not in self.timeline.definitions:
            return
        widest = np.nanmax(scope.values([t.Fluent(side) for side in SIDES]), initial=0)
        for pair in combinations(placed, 2):
            term, kinds = t.Fluent("distance", pair), types_seen(pair[0], self.grammar, fired)
            groups: dict[t.Term, Any] = {t.TRUE: np.nanmax(scope.value(term)[fired], initial=0)}
            for group in (is_one_of(pair[0], (kind,)) for kind in kinds):
                most = np.nanmax(scope.value(term)[fired & scope.holds(group)], initial=0)
                groups |= {group: most} if most < groups[t.TRUE] else {}
            for group, most in groups.items():
                if not 0 < widest / 2 <= most:
                    bound = t.Compare("<=", term, number(np.ceil(1000 * most) / 1000))
                    yield t.disjunction((t.negation(group), bound))

    def _may_hold(self, fact: t.Term) -> bool:
        """Whether it has been seen together with each of the needs."""
        assert isinstance(fact, t.Fluent)
        odd = len(set(fact.args)) < len(fact.args) or not self.timeline.history(fact.symbol).any()
        return not odd and all(self.is_possible(fact, [need]) for need in self.needs)

    def _compound(self, found: list[t.Term]) -> Iterator[t.Term]:
        """Quantified and disjunctive conditions, where chance would hardly have met them so often."""
        if not COMPOUND & set(self.schema.requirements):
            return
        count = int(self.way.fired.sum())
        others = self.background.rows([*found, *self.confirmed], self.parameters)
        others = others.take(slice(None, None, others.size // CONTRAST_ROWS + 1))
        scope = _stacked(self.grammar.scope.take(self.way.fired), others)
        grammar = Grammar.of(scope, self.schema.command[self.way.seen.command])
        quantifiers, positives = (
            Quantifiers(replace(grammar, has_numbers=False)),
            np.arange(scope.size) < count,
        )
        negatives = ~positives
        for _ in range(MAX_COMPOUND):
            left = int(negatives.sum())

            options: list[tuple[float, t.Term]] = [(0.0, t.TRUE)]
            for term, _, score in quantifiers.search(positives, negatives, _surprise):
                stated = term if scope.holds(term)[0] else negated(term)
                options.append((score - isinstance(stated, t.ForAll), stated))
            if grammar.facts:
                literals = [each for f in grammar.facts for each in (f.term, t.Not(f.term))]
                fails = 1 - scope.values(literals)
                broken, excluded = (
                    fails[:, rows] @ fails[:, rows].T for rows in (positives, negatives)
                )
                needed = np.outer(broken.diagonal(), broken.diagonal()) > 0
                scores = np.where(
                    (broken == 0) & needed,
                    _surprise(count, left - excluded.astype(int), count, left),
                    0,
                ) + 2 * np.log(len(literals))
                a, b = np.unravel_index(scores.argmin(), scores.shape)
                options.append((scores[a, b], t.Or((literals[a], literals[b]))))
            score, best = min(options, key=lambda option: option[0])
            if score >= 0:
                return
            negatives = negatives & scope.holds(best)
            yield best


def _surprise(hits: Any, misses: Ints, successes: int, others: int) -> Floats:
    """The log of the chance that a condition would hold at every success, or at none, by luck."""
    shares = ((passing + 1) / (others + 1) for passing in (misses, others - misses))
    return np.select([hits == successes, hits == 0], [successes * np.log(s) for s in shares], 0)


def _are_tied(wanted: Set[t.Var], facts: list[t.Term]) -> bool:
    """Whether a chain of facts leads from each of these variables to each other."""
    linked = _linked(set(list(wanted)[:1]), facts)
    return bool(facts) and wanted <= set[t.Var]().union(*map(variables, linked))


def _linked(start: Set[t.Var], facts: Sequence[t.Term]) -> list[t.Term]:
    """The facts that bear on these variables, if only through others."""
    used, linked = set(start), [fact for fact in facts if not variables(fact)]
    while more := [fact for fact in facts if fact not in linked and variables(fact) & used]:
        linked += more
        used.update(*map(variables, more))
    return linked


def _symbol(term: object) -> str | None:
    return term.symbol if isinstance(term, t.Fluent) else None


def _stacked(a: Scope, b: Scope) -> Scope:
    bindings = {v: np.concatenate([a.bindings[v], values]) for v, values in b.bindings.items()}
    return Scope(a.timeline, np.concatenate([a.times, b.times]), bindings)
