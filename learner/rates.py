"""The laws of a busy world, as rates: each amount of a change has causes and chances of its own.

So a timer that the game hides becomes a chance for each step, and several causes may add up.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
from msgspec.structs import replace

from drillmaster.kb import terms as t
from drillmaster.kb.events import WORLD
from drillmaster.kb.operators import Operator
from drillmaster.kb.schema import Signature
from drillmaster.learner.features import Grammar, ceiling
from drillmaster.learner.formulas import number
from drillmaster.learner.scope import Overlay
from drillmaster.learner.sites import Site
from drillmaster.learner.subjects import Subject
from drillmaster.learner.targets import Target
from drillmaster.learner.timeline import Mask, keys
from drillmaster.learner.transitions import Cells, Transitions, same
from drillmaster.learner.world import MAX_AMOUNTS, Kinds, Law
from drillmaster.learner.writes import result_of

LEAST = 3  # changes by an amount
COINCIDENCE = 0.25  # of the rarer of two amounts, as often as which their sum may occur
LEFTOVER, FAINT = 0.1, 0.01  # a share of the changes, and a chance, that coincidences may reach
EACH = t.Var("?each")


class Rates:
    """`turns` holds what the world did after each execution, and `commands` the name of each."""

    def __init__(self, turns: Transitions, commands: Any) -> None:
        self.turns, self.commands = turns, commands
        self.timeline, self.schema = turns.timeline, turns.timeline.schema
        self.site = Site(Grammar.of(turns.before, Signature(WORLD, ())), for_rates=True)
        self.player = t.Const(self.schema.player)
        self._kinds = Kinds.of(turns, turns.changes).kinds

    def laws(self, meddlers: Mapping[int, frozenset[str]]) -> list[Law]:
        """What the world creates, and what it does to cells and predicates, gets none."""
        cells = {kind: self.turns.changes.take(self._kinds == kind) for kind in meddlers}
        targets = {kind: target for kind in cells if (target := self._target(cells[kind]))}
        endings = {
            other: kind
            for kind in targets
            for other in targets
            if self._ends_with(targets[kind], targets[other])
        }
        found: list[Law] = []
        for kind in sorted(
            targets.keys() - endings.values(), key=lambda k: self._order(targets[k])
        ):
            kinds = (kind, endings[kind]) if kind in endings else (kind,)
            spared = frozenset(self.commands.tolist()).difference(*map(meddlers.__getitem__, kinds))
            law = self._law(kinds, targets[kind], spared)
            found += self._ended(law, *map(targets.__getitem__, kinds)) if kinds[1:] else [law]
        return [law for law in found if law.operators]

    def _order(self, target: Target) -> tuple[list[str], int]:
        types = [bound.type for bound in target.site.bound]
        return types, list(self.schema.attribute).index(target.fluent.symbol)

    def _target(self, cells: Cells) -> Target | None:
        """The player's attribute, or that of each entity of a type."""
        grounds = self.timeline.grounds
        if len(cells.rows) < LEAST or np.isnan(cells.old).any():
            return None
        symbol = grounds.symbols[grounds.symbol[cells.grounds[0]]]
        subject = grounds.arguments[cells.grounds[:1], 0]
        if symbol not in self.schema.attribute:
            return None
        if subject[0] == self.timeline.codes[self.schema.player]:
            return Target(self.site, t.Fluent(symbol, (self.player,)))
        [kind] = self.turns.before.lookup(t.TYPE, keys(t.TYPE, [subject], 1), cells.rows[:1])
        site = self.site.each(EACH, str(self.timeline.codes.decoded(kind)))
        return Target(site, t.Fluent(symbol, (EACH,)))

    def _law(self, kinds: tuple[int, ...], target: Target, spared: frozenset[str]) -> Law:
        rows = np.isin(self.commands, sorted(spared))
        subject = Subject(self.turns, target)
        judged = rows[target.site.rows] & ~np.isnan(subject.old + subject.new)
        changed = judged & ~same(subject.old, subject.new)
        amounts: list[float] = []
        if target.site.bound and target.fluent.symbol in self.schema.position:
            operators = list(_wandering(subject, changed))
        else:
            is_number = self.schema.kinds[target.fluent.symbol] == "number"
            amounts = self._amounts(subject, changed) if is_number else []
            effects = [self._increase(target.fluent, amount) for amount in amounts]
            effects = effects if is_number else list(self._assignments(subject, changed))
            operators = [o for e in effects for o in _caused(e, subject, judged, changed)]
        return Law(kinds, amounts, operators, self.turns.take(rows), 0.0, spared)

    def _amounts(self, subject: Subject, changed: Mask) -> list[float]:
        """Without those that a floor has cut short, or that are two others at once."""
        whole = changed & (
            (subject.new != 0) | (subject.old == subject.old[changed].max(initial=0))
        )
        found: dict[float, int] = {}
        for amount, count in Counter((subject.new - subject.old)[whole].round(6)).most_common():
            pairs = combinations_with_replacement(found, 2)
            sums = [min(found[a], found[b]) for a, b in pairs if a + b == amount]
            if count >= LEAST and count > COINCIDENCE * max(sums, default=0):
                found[float(amount)] = count
        return list(found)[:MAX_AMOUNTS]

    def _increase(self, fluent: t.Fluent, amount: float) -> t.Assign | t.Increase:
        if amount > 0:
            return t.Increase(fluent, number(amount), 1, ceiling(fluent, self.schema))
        floor = None if self.timeline.is_signed(fluent.symbol) else t.ZERO
        return t.Increase(fluent, number(-amount), -1, floor)

    def _assignments(self, subject: Subject, changed: Mask) -> Iterator[t.Assign]:
        for code, count in Counter(subject.new[changed]).most_common(MAX_AMOUNTS):
            if count >= LEAST and subject.fluent.symbol not in self.timeline.references:
                yield t.Assign(subject.fluent, t.Const(self.timeline.codes.decoded(code)))

    def _ends_with(self, flag: Target, amount: Target) -> bool:
        """Whether a flag of the player's holds just when one of its numbers has run out."""
        sorts = [self.schema.kinds[target.fluent.symbol] for target in (flag, amount)]
        if flag.site.bound or amount.site.bound or sorts != ["flag", "number"]:
            return False
        after = self.turns.after
        return bool((after.holds(flag.fluent) == (after.value(amount.fluent) <= 0)).all())

    def _ended(self, law: Law, amount: Target, flag: Target) -> list[Law]:
        """World events do not see each other's effects, so each that lowers it raises the flag."""
        ending = t.Assign(flag.fluent, t.ONE)

        def with_ending(operator: Operator) -> Operator:
            [effect] = operator.effects
            if not isinstance(effect, t.Increase) or effect.sign > 0:
                return operator
            last = t.When(t.Compare("<=", effect.fluent, effect.amount), (ending,))
            return replace(operator, effects=(effect, last))

        steps, after = self.turns.steps, self.turns.after
        ends = Overlay.of(steps.times, after.key(amount.fluent), after.value(amount.fluent))
        rows = Transitions.of(self.timeline, WORLD, steps).between(ends, None)
        spent = Operator(
            WORLD, (t.Compare("<=", amount.fluent, t.ZERO),), (), (ending,), t.ONE, t.ZERO
        )
        return [
            law._replace(operators=list(map(with_ending, law.operators))),
            law._replace(operators=[spent], amounts=[], rows=rows),
        ]


def _caused(
    effect: t.Assign | t.Increase, subject: Subject, judged: Mask, changed: Mask
) -> Iterator[Operator]:
    """Judged where it would show in full, and no other change hides it."""
    site, result = subject.site, result_of(effect, subject.site.scope)[0]
    judged = judged & ~same(result, subject.old)
    if isinstance(effect, t.Increase):
        judged &= same(np.abs(result - subject.old), site.scope.value(effect.amount))
        # A change that ends at the floor may have been a greater one.
        if effect.sign < 0 and (above := judged & (result > 0)).sum() > judged.sum() / 4:
            judged = above
    shown = judged & same(result, subject.new)
    for case in site.conditions.fit(shown, judged & ~changed).cases if shown.any() else ():
        holds = site.scope.holds(case.condition)
        if (shown & holds).sum() <= min(LEFTOVER * shown.sum(), FAINT * (judged & holds).sum()):
            continue
        if site.bound:
            drawn = t.Chance((t.Branch(case.chance, (effect,)),))
            effects = site.wrapped(case.condition, (effect if case.chance == t.ONE else drawn,))
            yield Operator(WORLD, (), (), effects, t.ONE, t.ZERO)
        else:
            ended = [effect.fluent] * (effect == t.Assign(effect.fluent, t.ZERO))
            needs = t.conjuncts(t.conjunction((*ended, case.condition)))
            yield Operator(WORLD, needs, (), (effect,), case.chance, t.ZERO)


def _wandering(subject: Subject, changed: Mask) -> Iterator[Operator]:
    if changed.any():
        stride = float(np.abs(subject.new - subject.old)[changed].max())
        rough = t.Assign(subject.fluent, t.About(subject.fluent, stride))
        yield Operator(WORLD, (), (), subject.site.wrapped(t.TRUE, (rough,)), t.ONE, t.ZERO)
