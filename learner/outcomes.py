"""Turns the ways of a command into operators, one an outcome, with the odds that a replay gives."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import product
from math import prod

from msgspec.structs import replace

from drillmaster.kb import terms as t
from drillmaster.kb.operators import Operator
from drillmaster.learner.formulas import combination, number
from drillmaster.learner.replay import replay
from drillmaster.learner.sites import guarded
from drillmaster.learner.transitions import Transitions
from drillmaster.learner.ways import Way

MAX_OUTCOMES = 48  # that are weighed; beyond that, chance stays inside the effects
RARE = 0.4  # executions that an outcome must account for

Outcome = tuple[t.Effect, ...]


def operators_of(
    way: Way, presumed: Sequence[t.Term], world: Sequence[Operator], seen: Transitions
) -> Iterator[Operator]:
    """`seen` holds the executions as they ended, the world's events included."""
    outcomes = [outcome for outcome in _outcomes(way.effects) if outcome]
    for case in way.cases:
        needs = t.conjuncts(t.conjunction((way.selection, case.condition)))
        more = tuple(term for term in presumed if term not in needs)
        plain = Operator(seen.command, needs, more, way.effects, case.chance, way.duration)
        if outcomes == [way.effects]:
            yield plain
        elif outcomes:
            yield from _weighed([replace(plain, effects=each) for each in outcomes], world, seen)


def _outcomes(effects: Outcome) -> list[Outcome]:
    """Each way that the draws of a fixed chance may fall. Others stay among the effects."""
    drawn = Counter(
        node for effect in effects for node in set(t.nodes(effect)) if isinstance(node, t.Branch)
    )
    cases = Counter(branch.effects for branch in drawn.elements())
    choices = [
        [(effect,)]
        if any(isinstance(n, t.Branch) and cases[n.effects] > 1 for n in t.nodes(effect))
        else _alternatives(effect)
        for effect in effects
    ]
    while prod(map(len, choices)) > MAX_OUTCOMES:
        at = max(at for at, choice in enumerate(choices) if len(choice) > 1)
        choices[at] = [(effects[at],)]
    return [tuple(effect for each in chosen for effect in each) for chosen in product(*choices)]


def _alternatives(effect: t.Effect) -> list[Outcome]:
    match effect:
        case t.When(condition, effects):
            return [guarded(condition, outcome) for outcome in _outcomes(effects)]
        case t.Chance(branches) if all(isinstance(b.probability, t.Const) for b in branches):
            left = 1 - sum(getattr(branch.probability, "value", 0) for branch in branches)
            return [
                *[()] * (left > 0.005),
                *(each for b in branches for each in _outcomes(b.effects)),
            ]
    return [(effect,)]


def _weighed(
    outcomes: list[Operator], world: Sequence[Operator], seen: Transitions
) -> list[Operator]:
    """The least likely outcome goes, until each accounts for some execution."""
    seen = seen.take(seen.before.holds(outcomes[0].condition))
    played, kept = replay(outcomes, world, seen), list(range(len(outcomes)))
    shares = played.shares(kept)
    while len(kept) > 1 and shares.min() * seen.size < RARE:
        del kept[int(shares.argmin())]
        shares = played.shares(kept)
    gate = outcomes[0].chance
    if not isinstance(gate, t.Const) or shares.sum() * seen.size > seen.size - RARE:
        chances = [
            combination([(share.round(4), gate if not isinstance(gate, t.Const) else t.ONE)])
            for share in shares / shares.sum()
        ]
    else:
        chances = [number(share.round(4)) for share in shares]
    order = sorted(range(len(kept)), key=lambda at: -shares[at])
    return [replace(outcomes[kept[at]], chance=chances[at]) for at in order]
