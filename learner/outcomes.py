"""Turns the ways of a command into operators, one an outcome, with the odds that a replay gives."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import product
from math import prod

from msgspec.structs import replace

from drillmaster.kb import terms as t
from drillmaster.kb.operators import Operator
from drillmaster.learner.conditions import Case
from drillmaster.learner.formulas import combination, number
from drillmaster.learner.gates import Way
from drillmaster.learner.replay import replay
from drillmaster.learner.simplify import simplified, simplified_effects
from drillmaster.learner.sites import guarded
from drillmaster.learner.transitions import Transitions
from drillmaster.learner.ways import valuations

MAX_OUTCOMES = 48  # that are weighed; beyond that, chance stays inside the effects
RARE = 0.4  # executions that an outcome must account for

Outcome = tuple[t.Effect, ...]


def operators_of(
    way: Way, presumed: Sequence[t.Term], world: Sequence[Operator], seen: Transitions
) -> Iterator[Operator]:
    """`seen` holds the executions as they ended, the world's events included."""
    common = _common(way.effects)
    for case in way.cases:
        for selection, region in product(_selections(way, case), _regions(way.effects)):
            known = t.conjuncts(selection)
            condition = simplified(t.conjunction((case.condition, region, *common)), known)
            known = t.conjuncts(t.conjunction((selection, condition)))
            more = t.conjuncts(simplified(t.conjunction(presumed), known))
            effects = simplified_effects(way.effects, (*known, *t.conjuncts(region), region))
            plain = Operator(seen.command, known, more, effects, case.chance, way.duration)
            if not effects or not (seen.before.holds(plain.condition) & way.fired).any():
                continue
            outcomes = [replace(plain, effects=each) for each in _outcomes(effects) if each]
            for operator in [plain] if outcomes == [plain] else weighed(outcomes, world, seen):
                yield from _by_formula(operator)


def _common(effects: Outcome) -> list[t.Term]:
    """The conditions without which none of the effects occurs. They are the command's own."""

    def needs(effect: t.Effect) -> list[t.Term]:
        match effect:
            case t.When(condition, inner):
                return [*t.conjuncts(condition), *_common(inner)]
            case t.Chance(branches):
                return _common(tuple(each for branch in branches for each in branch.effects))
        return []

    first, *others = [*map(needs, effects)] or [[]]
    return [need for need in first if all(need in own for own in others)]


def _regions(effects: Outcome) -> list[t.Term]:
    """Where the chance of some effects differs from case to case, each case has its own outcomes."""
    cases: dict[Outcome, list[t.Term]] = {}
    for effect in effects:
        match effect:
            case t.When(condition, (t.Chance((branch,)),)):
                cases.setdefault(branch.effects, []).append(condition)
    most = max(cases.values(), key=len, default=[])
    return [*most, t.conjunction(map(t.negation, most))] if len(most) > 1 else [t.TRUE]


def _by_formula(operator: Operator) -> Iterator[Operator]:
    """A draw whose chance goes with a number, as two outcomes."""
    for effect in operator.effects:
        match effect:
            case t.Chance((t.Branch(chance, inner),)) if isinstance(operator.chance, t.Const):
                share, rest = (
                    float(operator.chance.value),
                    tuple(e for e in operator.effects if e is not effect),
                )
                yield replace(
                    operator, effects=(*rest, *inner), chance=combination([(share, chance)])
                )
                if rest:
                    yield replace(
                        operator, effects=rest, chance=combination([(-share, chance)], share)
                    )
                return
    yield operator


def _selections(way: Way, case: Case) -> list[t.Term]:
    """A rule without chance that was learned for all values of a choice is told for each."""
    nodes = list(t.nodes((case.condition, *way.effects)))
    tested = {n.left for n in nodes if isinstance(n, t.Compare) and isinstance(n.right, t.Const)}
    choices = [f.term for f in way.site.grammar.given if f.kind == "name" and f.term in tested]
    if not choices or case.chance != t.ONE or any(isinstance(node, t.Chance) for node in nodes):
        return [way.selection]
    return [
        t.conjunction((way.selection, each))
        for each in valuations(choices, way.site.scope, way.fired)
    ]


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


def weighed(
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
