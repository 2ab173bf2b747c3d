"""Reads the changes of executions as parts: what happens to each fluent, where anything does.

A change belongs to the first part that accounts for it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np

from drillmaster.kb import terms as t
from drillmaster.kb.schema import Kind
from drillmaster.learner.amounts import Amounts, Change, Rival
from drillmaster.learner.bases import CONSTANT
from drillmaster.learner.conditions import EXACT_BONUS
from drillmaster.learner.copies import copies
from drillmaster.learner.features import Feature
from drillmaster.learner.results import results
from drillmaster.learner.shares import shares
from drillmaster.learner.sites import Site
from drillmaster.learner.slides import slides
from drillmaster.learner.subjects import Part, Subject
from drillmaster.learner.swarms import best_swarm
from drillmaster.learner.targets import Target, target_sets
from drillmaster.learner.timeline import Ints, Mask, cell_keys
from drillmaster.learner.transitions import NEW, Transitions, same

FEW_NAMES = 3  # of more, one that nothing foretells is better left open than drawn
MAX_NAMES = 6  # that an attribute may be set to, before its value is given up as unknown


def parts_of(site: Site, seen: Transitions, fired: Mask) -> list[Part]:
    """They account for the changes in the fired rows. Their negatives are among all rows."""
    grounds, kinds = seen.timeline.grounds, seen.timeline.schema.kinds
    changed = np.unique(grounds.symbol[seen.changes.grounds[fired[seen.changes.rows]]])
    present = {grounds.symbols[at] for at in changed}
    found: list[Part] = []
    # Numbers come first, since other effects often hang on where they end up.
    for symbol in sorted({t.TYPE: "name"} | kinds, key=lambda s: kinds.get(s) != "number"):
        if symbol in present:
            reader = _Reader(site, seen, fired, symbol)
            found += reader.flags() if kinds.get(symbol) == "flag" else reader.values()
    return _with_endings(found, seen, fired)


def _with_endings(parts: list[Part], seen: Transitions, fired: Mask) -> list[Part]:
    """What happens just when a swarm has worn a number down belongs to each of its draws."""
    for part in parts:
        if part.swarm and part.swarm.chance < 1 and (change := part.swarm.change).sign < 0:
            new = seen.after.lookup(
                change.fluent.symbol, part.site.scope.key(change.fluent), part.site.rows
            )
            spent = part.positives & (new <= 0)
            ends = [
                p
                for p in parts
                if p.site is part.site and p is not part and (p.positives == spent).all()
            ]
            last = t.When(
                t.Compare("<=", change.fluent, change.amount),
                tuple(e for p in ends for e in p.effects),
            )
            whole = part._replace(effects=part.swarm.effects(last))
            parts = (
                [whole if p is part else p for p in parts if not any(p is end for end in ends)]
                if ends
                else parts
            )
    return parts


class _Reader:
    def __init__(self, site: Site, seen: Transitions, fired: Mask, symbol: str) -> None:
        self.site, self.seen, self.fired, self.symbol = site, seen, fired, symbol
        self.cells = seen.changes.take(seen.of_symbol(symbol) & fired[seen.changes.rows])
        self._taken: list[Ints] = []

    def flags(self) -> list[Part]:
        added, ended = self._flags(1), self._flags(0)
        if len(added) == len(ended) == 1 and (switch := self._switch(*added, *ended)):
            return [switch]
        return [*added, *ended]

    def _switch(self, added: Part, ended: Part) -> Part | None:
        """One draw may turn a flag either way."""
        [add], [end], site = added.effects, ended.effects, added.site
        if not isinstance(add, t.Assign) or end != t.Assign(add.fluent, t.ZERO) or site.bound:
            return None
        flag, fit = Subject(self.seen, Target(site, add.fluent)), site.conditions.fit
        old, new = (self.fired & (each == 1) for each in (flag.old, flag.new))
        was_off, is_off = (self.fired & (each == 0) for each in (flag.old, flag.new))
        apart = fit(was_off & new, was_off & is_off), fit(old & is_off, old & new)
        if all(each.is_certain for each in apart):
            return None
        effects = (t.When(flag.fluent, (end,)), t.When(t.Not(flag.fluent), (add,)))
        switch = Part(site, effects, added.positives | ended.positives, flag.old == flag.new)
        rivals = sum(each.score for each in apart), fit(new, is_off).score
        return switch if switch.fit(self.fired).score <= min(rivals) + EXACT_BONUS else None

    def values(self) -> list[Part]:
        def doubts(fluent: t.Fluent) -> float:
            subject = Subject(self.seen, Target(self.site, fluent))
            return float((self.fired & same(subject.old, subject.new)).sum())

        return self._best(target_sets(self.site, self.symbol, self.cells, doubts), self._values)

    def _best(
        self, rivals: list[list[Target]], read: Callable[[list[Target]], Iterator[Part]]
    ) -> list[Part]:
        earlier, found = self._taken, []
        for rival in rivals:
            self._taken = list(earlier)
            parts = list(read(rival))
            fits = (part.fit(self.fired[part.site.rows]) for part in parts if len(rivals) > 1)
            # What always happens to a parameter is the least that can be said.
            told = (p for p in parts if p.site.bound or (p.negatives & self.fired).any())
            score = sum(part.score + CONSTANT for part in told) + sum(fit.score for fit in fits)
            score += sum(max(0, part.score - CONSTANT) for part in parts if not part.site.bound) / 2
            found.append((score, parts, self._taken))
        _, best, self._taken = min(found, key=lambda option: option[0])
        return best

    def _flags(self, value: int) -> list[Part]:
        added, cells = list(self._taken), self.cells.take(self.cells.new == value)

        def refuted(target: Target) -> Mask:
            """A fact that is ended may be added again under another name."""
            other = Subject(self.seen, target).refutes(np.full(target.site.scope.size, value))
            return other & ~self._among(target, added) if other.any() else other

        def doubts(fluent: t.Fluent) -> float:
            return float(refuted(Target(self.site, fluent))[self.fired].sum())

        def read(found: list[Target]) -> Iterator[Part]:
            for target in found:
                subject = Subject(self.seen, target)
                ends = self.fired[target.site.rows] & (subject.new == value)
                shown = ends & (subject.old != value) & ~self._among(target, self._taken)
                yield Part(
                    target.site, (t.Assign(target.fluent, t.Const(value)),), shown, refuted(target)
                )
                self._taken.append(self._cells(target)[shown if target.site.bound else ends])

        return (
            self._best(target_sets(self.site, self.symbol, cells, doubts), read)
            if len(cells.rows)
            else []
        )

    def _values(self, found: list[Target]) -> Iterator[Part]:
        for target in found:
            subject = Subject(self.seen, target, self._among(target, self._taken))
            named = [other for other in found if other != target and not other.site.bound]
            if not target.site.bound:  # where two names stand for one fluent, neither shows alone
                subject.known &= ~self._among(target, list(map(self._cells, named)))
            changed = self.fired[target.site.rows] & subject.known & ~same(subject.old, subject.new)
            if (changed := changed & ~np.isnan(subject.new)).any():
                is_number = self.seen.timeline.schema.kinds.get(self.symbol) == "number"
                key = (
                    target.fluent,
                    changed.tobytes(),
                    subject.new.tobytes(),
                    subject.known.tobytes(),
                )
                if key not in target.site.parts:
                    target.site.parts[key] = (self._number if is_number else self._name)(
                        subject, changed
                    )
                yield target.site.parts[key]
            self._taken.append(self._cells(target)[changed])

    def _number(self, subject: Subject, changed: Mask) -> Part:
        site, fired = subject.site, self.fired[subject.site.rows]

        def totals() -> list[Feature]:
            """Also over the entities whose presence goes with any change at all."""
            still = fired & subject.known & ~changed & (subject.old != np.nanmin(subject.new))
            found = site.quantifiers.totals(subject.fluent, changed, still)
            site.conditions.hint(found)
            return [*found, *site.grammar.spans, *shares(subject, changed)]

        amounts = Amounts(subject.fluent, site.scope, subject.new, changed, subject.allows)
        rivals = [*slides(subject, fired, changed), *copies(subject, fired, changed)]
        rivals += amounts.rivals(site.grammar.numbers, totals)
        best, least = subject.part(rivals[0], changed), np.inf
        for rival in rivals if len(rivals) > 1 else ():
            if rival.cost < least and (part := subject.part(rival, changed)).score < least:
                best, least = min(
                    (best, least),
                    (part, part.score + part.fit().score),
                    key=lambda pair: pair[1],
                )
        site.conditions.hint(results(best.effects, site))
        nodes = list(t.nodes(best.effects))
        is_mixed = sum(isinstance(node, t.Assign | t.Increase) for node in nodes) > 1
        if len(site.bound) < 2 and any(
            isinstance(n, t.Chance | t.Aggregate) or is_mixed for n in nodes
        ):
            sums = [feature.term for feature in totals()]
            swarm = best_swarm(site, subject.fluent, subject.new, fired & subject.known, sums)
            if swarm and swarm.score < best.score + best.fit(fired).score:
                return Part(
                    site, swarm.effects(), changed, np.zeros_like(changed), swarm.score, swarm
                )
        return best

    def _name(self, subject: Subject, changed: Mask) -> Part:
        site, timeline, fluent = subject.site, self.seen.timeline, subject.fluent
        is_entity = self.symbol in timeline.references
        kind: Kind = "entity" if is_entity else "name"
        options = [f for f in site.grammar.attributes if f.kind == kind and f.term != fluent]
        options += [Feature(e.term, kind, e.cost) for e in site.grammar.entities if is_entity]
        if is_entity and not np.isin(subject.new[changed], timeline.ids).any():
            options = []  # a reference that is always cleared copies no other
        options += [Feature(variable, kind, 0) for variable in NEW if is_entity]
        names = (
            c for c in np.unique(subject.new[changed]) if not (is_entity and c in timeline.ids)
        )
        options += [Feature(t.Const(timeline.codes.decoded(c)), kind, CONSTANT / 4) for c in names]
        agree = site.scope.values([option.term for option in options]) == subject.new
        is_new, rivals = set(fluent.args) <= set(NEW), []
        is_making = is_new and self.symbol == t.TYPE  # nothing is made without a type
        limit = len(options) if is_making else MAX_NAMES
        for usable in (True, [isinstance(option.term, t.Const) for option in options]):
            covers = agree & np.array(usable).reshape(-1, 1)
            effects, left = list[Change](), changed
            while left.any() and len(effects) < limit and (covers & left).any():
                ranks = (
                    [f.cost for f in options],
                    -covers[:, self.fired[site.rows]].sum(axis=1),
                    -(covers & left).sum(axis=1),
                )
                best = np.lexsort(ranks)[0]
                effects.append(t.Assign(fluent, options[best].term))
                left = left & ~covers[best]
            rivals += [] if left.any() else [Rival(effects, CONSTANT * (len(effects) - 1), 0)]
            if rivals and len(rivals[0].effects) == 1:
                break
        found = [subject.part(rival, changed) for rival in rivals]
        if is_entity and not site.bound and (not found or found[0].score):
            found += self._singled_out(subject, changed)
        values = len(np.unique(subject.new[changed]))
        # What a new entity is like may have been hidden until it was made.
        most = 1 if is_new else FEW_NAMES
        each = min(CONSTANT, np.log(values)) if values > most else CONSTANT
        unmade = subject.known & np.isnan(subject.new)
        unknown = Part(site, (t.Vary(fluent),), changed, unmade, each * changed.sum())
        return min(found if is_making else [*found, unknown], key=lambda part: part.score)

    def _singled_out(self, subject: Subject, changed: Mask) -> Iterator[Part]:
        """The new value is an entity that no term names, but that meets some condition."""
        inner = subject.site.each(variable := subject.site.grammar.fresh("?each"), t.ANY)
        chosen = inner.scope.value(variable) == subject.new[inner.rows]
        if (chosen & changed[inner.rows]).any():
            fit = inner.conditions.fit(chosen & changed[inner.rows], ~chosen & changed[inner.rows])
            if fit.cases and fit.is_certain:
                effects = inner.wrapped(
                    fit.cases[0].condition, (t.Assign(subject.fluent, variable),)
                )
                some = np.bincount(
                    inner.rows, inner.scope.holds(fit.cases[0].condition) & ~chosen, len(changed)
                )
                yield Part(
                    subject.site, effects, changed, (some > 0) & ~changed, fit.score + CONSTANT
                )

    def _cells(self, target: Target) -> Ints:
        return cell_keys(target.site.rows, target.site.scope.key(target.fluent))

    def _among(self, target: Target, cells: list[Ints]) -> Mask:
        if not cells:
            return np.zeros(target.site.scope.size, bool)
        return np.isin(self._cells(target), np.concatenate(cells))
