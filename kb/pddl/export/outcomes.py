"""Joins the operators of a command into one action.

Those that apply in one state are its alternative outcomes. Without PPDDL, what they all do is sure
and the rest is uncertain. The chance that nothing happens is dropped, since the step can be repeated.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import chain, combinations
from typing import NamedTuple

from drillmaster.kb import terms as t
from drillmaster.kb.pddl.export.logic import Unsayable, all_of, maybe, when

CERTAIN = 0.995
CROWDED = 1.25  # two chances with a greater sum were never seen in one state
MAX_OVERLAPS = 10  # conditions of one command that PPDDL's cases are made of


class Outcome(NamedTuple):
    condition: t.Term
    effects: tuple[t.Effect, ...]
    chance: float


class Group(NamedTuple):
    """The outcomes that have one condition, less the part that the whole action needs."""

    condition: t.Term
    outcomes: list[Outcome]

    @property
    def chance(self) -> float:
        return sum(outcome.chance for outcome in self.outcomes)

    def meets(self, other: "Group") -> bool:
        """Whether both may have applied in one state."""
        apart = max(self.chance, other.chance) >= CERTAIN or self.chance + other.chance > CROWDED
        return self is other or not (apart or _contradict(self.condition, other.condition))


def joined(outcomes: Sequence[Outcome], ppddl: bool) -> tuple[t.Term, tuple[t.Effect, ...]]:
    """The action's condition and effects."""
    shared, groups = _grouped(outcomes)
    # Where two apply that were never seen together, it is not known what happens.
    unseen = (
        t.negation(all_of([a.condition, b.condition]))
        for a, b in combinations(groups, 2)
        if not a.meets(b)
        and [set(o.effects) for o in a.outcomes] != [set(o.effects) for o in b.outcomes]
    )
    condition = all_of([*shared, t.disjunction(group.condition for group in groups), *unseen])
    chancy = any(len(g.outcomes) > 1 or g.chance < CERTAIN for g in groups)
    return condition, tuple(_drawn(groups) if ppddl and chancy else _determinised(groups))


def least_chance(outcomes: Sequence[Outcome]) -> float:
    """That something happens, where the action applies."""
    groups = _grouped(outcomes)[1]
    return min(sum(other.chance for other in groups if group.meets(other)) for group in groups)


def separated(conditions: Sequence[t.Term]) -> list[list[int]]:
    """Sets of them, by position, such that two of different sets never hold together."""
    sets: list[list[int]] = []
    for at, condition in enumerate(conditions):
        met = [s for s in sets if not all(_contradict(condition, conditions[n]) for n in s)]
        sets = [*(s for s in sets if s not in met), sorted(chain([at], *met))]
    return sorted(sets)


def _contradict(a: t.Term, b: t.Term) -> bool:
    return all_of([a, b]) == t.FALSE


def _grouped(outcomes: Sequence[Outcome]) -> tuple[list[t.Term], list[Group]]:
    needs = [t.conjuncts(outcome.condition) for outcome in outcomes]
    shared = [part for part in needs[0] if all(part in other for other in needs[1:])]
    groups: dict[frozenset[t.Term], Group] = {}
    for outcome, parts in zip(outcomes, needs, strict=True):
        rest = t.conjunction(part for part in parts if part not in shared)
        groups.setdefault(frozenset(parts), Group(rest, [])).outcomes.append(outcome)
    return shared, list(groups.values())


def _determinised(groups: list[Group]) -> Iterator[t.Effect]:
    for effect in dict.fromkeys(e for g in groups for o in g.outcomes for e in o.effects):
        having = [g for g in groups if any(effect in o.effects for o in g.outcomes)]
        lacking = [g for g in groups if not all(effect in o.effects for o in g.outcomes)]
        has = t.TRUE if having == groups else t.disjunction(g.condition for g in having)
        rivals = [g for g in lacking if any(map(g.meets, having))]
        lacks = t.TRUE if rivals == groups else t.disjunction(g.condition for g in rivals)
        yield from when(all_of([has, t.negation(lacks)]), [effect])
        yield from when(all_of([has, lacks]), maybe([effect]))


def _drawn(groups: list[Group]) -> Iterator[t.Effect]:
    """A draw for each set of the groups that may apply together."""
    if len(groups) > MAX_OVERLAPS:
        raise Unsayable(f"its outcomes have over {MAX_OVERLAPS} conditions")
    for size in range(1, len(groups) + 1):
        for chosen in combinations(groups, size):
            if all(a.meets(b) for a, b in combinations(chosen, 2)):
                others = (g for g in groups if g not in chosen and any(map(g.meets, chosen)))
                parts = [*(g.condition for g in chosen), *(t.negation(g.condition) for g in others)]
                yield from when(all_of(parts), _draw([o for g in chosen for o in g.outcomes]))


def _draw(outcomes: list[Outcome]) -> Iterator[t.Effect]:
    total = sum(outcome.chance for outcome in outcomes)
    certain = total >= CERTAIN
    sure = [e for e in outcomes[0].effects if certain and all(e in o.effects for o in outcomes)]
    yield from sure
    branches = [
        t.Branch(t.Const(rounded_down(o.chance / (total if certain else 1))), rest)
        for o in outcomes
        if (rest := tuple(effect for effect in o.effects if effect not in sure))
    ]
    if branches:
        yield t.Chance(tuple(branches))


def rounded_down(chance: float) -> float:
    """So that the chances of one draw never add up to more than 1."""
    return math.floor(chance * 10_000 + 1e-6) / 10_000
