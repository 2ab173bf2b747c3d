"""Turns the ways of a command into operators, one an outcome, with the odds that a replay gives."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product
from math import prod

from msgspec.structs import replace

from drillmaster.kb import terms as t
from drillmaster.kb.operators import Operator
from drillmaster.learner.effects import Draw, Effects
from drillmaster.learner.formulas import number
from drillmaster.learner.replay import replay
from drillmaster.learner.transitions import Transitions
from drillmaster.learner.ways import Way

MAX_OUTCOMES = 48  # that are weighed; beyond that, chance stays inside the effects
RARE = 0.4  # executions that an outcome must account for


def operators_of(
    way: Way, presumed: Sequence[t.Term], world: Sequence[Operator], seen: Transitions
) -> Iterator[Operator]:
    """`seen` holds the executions as they ended, the world's events included."""
    outcomes = list(_outcomes(way.effects))
    for case in way.cases:
        needs = t.conjuncts(t.conjunction((way.selection, case.condition)))
        more = tuple(term for term in presumed if term not in needs)
        found = [
            Operator(seen.command, needs, more, effects, case.chance, way.duration)
            for effects in outcomes
        ]
        yield from found if len(found) == 1 else _weighed(found, world, seen)


def _outcomes(effects: Effects) -> Iterator[tuple[t.Effect, ...]]:
    plain = [draw for draw in effects.draws if draw.is_plain]
    while prod(len(draw.branches) + 1 for draw in plain) > MAX_OUTCOMES:
        plain.pop()
    shared = (*effects.certain, *(draw.effect for draw in effects.draws if draw not in plain))
    for chosen in product(*map(_alternatives, plain)):
        if outcome := (*shared, *(effect for each in chosen for effect in each)):
            yield outcome


def _alternatives(draw: Draw) -> Iterator[tuple[t.Effect, ...]]:
    yield ()
    for branch in draw.branches:
        yield (
            branch.effects
            if draw.condition == t.TRUE
            else (t.When(draw.condition, branch.effects),)
        )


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
    if isinstance(gate := outcomes[0].chance, t.Const):
        chances: list[t.Term] = [
            number(share.round(4))
            for share in shares / (shares.sum() if gate == t.ONE and shares.sum() > 0.98 else 1)
        ]
    else:
        chances = [
            t.Arithmetic("*", (number(share.round(3)), gate)) for share in shares / shares.sum()
        ]
    order = sorted(range(len(kept)), key=lambda at: -shares[at])
    return [replace(outcomes[kept[at]], chance=chances[at]) for at in order]
