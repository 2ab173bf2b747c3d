"""A fluent that changed, and the part that a set of rival formulas makes for it."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import permutations
from typing import NamedTuple

import numpy as np

from drillmaster.kb import terms as t
from drillmaster.learner.amounts import Change, Rival
from drillmaster.learner.bases import CONSTANT
from drillmaster.learner.conditions import Fit
from drillmaster.learner.formulas import combination
from drillmaster.learner.sites import Site, guarded
from drillmaster.learner.swarms import Swarm
from drillmaster.learner.targets import Target
from drillmaster.learner.timeline import Floats, Mask
from drillmaster.learner.transitions import NEW, Transitions, same
from drillmaster.learner.writes import result_of

MAX_ORDERED = 3  # alternatives, of which every order is tried


class Part(NamedTuple):
    """Effects, with the rows of their site that show them and those that refute them."""

    site: Site
    effects: tuple[t.Effect, ...]
    positives: Mask
    negatives: Mask
    score: float = 0.0  # in nats, of the effects where they show
    swarm: Swarm | None = None

    def fit(self, rows: Mask | bool = True) -> Fit:
        """The conditions, judged on some executions' rows."""
        return self.site.conditions.fit(self.positives & rows, self.negatives & rows)


class Subject:
    """A fluent in the rows of its site. Where another part has `taken` its change, it had none."""

    def __init__(self, seen: Transitions, target: Target, taken: Mask | bool = False) -> None:
        self.seen, (self.site, self.fluent), self.taken = seen, target, taken
        self.keys, self.old = self.site.scope.key(self.fluent), self.site.scope.value(self.fluent)
        self.new: Floats = np.where(
            taken, self.old, seen.after.lookup(self.fluent.symbol, self.keys, self.site.rows)
        )
        # Where nothing was made, that it has no attributes is known too.
        self.known: Mask = ~np.isnan(self.new) | bool(set(self.fluent.args) & set(NEW))
        self.known &= ~seen.are_hidden(self.site.rows, self.keys)

    def allows(self, values: Floats, tolerance: float = 0) -> Mask:
        """Whether it may have had these values after the command."""
        plain = same(values, self.new, tolerance)
        if self.seen.hindsight is None:
            return plain
        hindsight = self.seen.hindsight(self.site.rows, self.keys, values)
        return np.asarray(plain | (hindsight & ~np.array(self.taken)))

    def refutes(self, values: Floats, tolerance: float = 0) -> Mask:
        return np.asarray(self.known & ~np.isnan(values) & ~self.allows(values, tolerance))

    def part(self, rival: Rival, changed: Mask) -> Part:
        """The rival's effects as alternatives, each of which applies where no earlier one does."""
        results = [result_of(effect, self.site.scope) for effect in rival.effects]
        agree = [self.allows(*result) for result in results]
        count = len(results)
        orders = permutations(range(count)) if count <= MAX_ORDERED else [range(count)]
        lists = (
            self._listed([(self._created(rival.effects[at]), agree[at]) for at in order], changed)
            for order in orders
        )
        effects, used, score = min(lists, key=lambda found: found[2])
        refuted = np.zeros_like(changed)
        for effect, result in zip(rival.effects, results, strict=True):
            refuted |= used.get(self._created(effect), False) & self.refutes(*result)
        stray = changed & ~np.any(agree, axis=0)
        return Part(
            self.site,
            effects,
            changed,
            refuted & ~changed,
            rival.cost + score + 2 * CONSTANT * stray.sum(),
        )

    def _listed(
        self, options: list[tuple[t.Effect, Mask]], rows: Mask
    ) -> tuple[tuple[t.Effect, ...], dict[t.Effect, Mask], float]:
        """Also gives, for each alternative, the rows in which it may apply."""
        (first, agrees), *others = options
        everywhere = np.ones_like(rows)
        rest = np.any([np.zeros_like(rows), *(mask for _, mask in others)], axis=0)
        positives, negatives = rows & agrees & ~rest, rows & ~agrees & rest
        if not negatives.any():
            return (first,), {first: everywhere}, 0.0
        fit = self.site.conditions.fit(positives, negatives) if positives.any() else Fit([], 0.0)
        holds = self.site.scope.holds
        sure = next((case.condition for case in fit.cases if case.chance == t.ONE), t.FALSE)
        risky = [case for case in fit.cases if case.chance != t.ONE]
        may = holds(t.disjunction(case.condition for case in fit.cases))
        later, used, score = self._listed(others, rows & ~holds(sure) & ~(may & agrees))
        effects = list(guarded(sure, (first,)))
        for case in risky:
            left = combination([(-1, case.chance)], 1)
            effects += guarded(
                case.condition,
                (t.Chance((t.Branch(case.chance, (first,)), *_branches(left, later))),),
            )
        otherwise = t.negation(t.disjunction(case.condition for case in fit.cases))
        if fit.is_certain and not holds(otherwise)[negatives & ~may].all():  # it is unknown there
            otherwise = t.disjunction(
                case.condition for case in self.site.conditions.fit(negatives, positives).cases
            )
        effects += guarded(otherwise, later)
        return (
            tuple(effects),
            {first: may} | {e: mask & ~holds(sure) for e, mask in used.items()},
            fit.score + score,
        )

    @staticmethod
    def _created(effect: Change) -> t.Effect:
        match effect:
            case t.Assign(t.Fluent(t.TYPE, (t.Var() as made,)), kind) if made in NEW:
                return t.Create(made, kind)
        return effect


def _branches(share: t.Term, effects: tuple[t.Effect, ...]) -> Iterator[t.Branch]:
    """A draw inside a draw is one draw with more branches."""
    match (share, *effects):
        case (t.Const(float(outer)), t.Chance(branches)):
            yield from (
                t.Branch(combination([(outer, b.probability)]), b.effects) for b in branches
            )
        case _:
            yield t.Branch(share, effects)
