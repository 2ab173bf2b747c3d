"""Tangled chance, told anew as one draw among whole outcomes (Pasula, Zettlemoyer and Kaelbling 2007).

Effects are first fitted a fluent at a time, which hides that two of them come of one throw.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from math import prod

from msgspec.structs import replace

from drillmaster.kb import terms as t
from drillmaster.kb.operators import Operator
from drillmaster.learner.outcomes import weighed
from drillmaster.learner.transitions import Transitions

MAX_OUTCOMES = 24  # that are weighed


def mixtures(
    operators: list[Operator], world: Sequence[Operator], seen: Transitions
) -> Iterator[list[Operator]]:
    """The operators, with those of one condition replaced by every set of their drawn effects."""
    for condition in dict.fromkeys(operator.condition for operator in operators):
        own = [operator for operator in operators if operator.condition == condition]
        sure = [e for e in own[0].effects if all(e in o.effects for o in own) and not _draws(e)]
        drawn = [effect for operator in own for effect in operator.effects if effect not in sure]
        if not any(isinstance(node, t.Chance | t.When) for node in t.nodes(tuple(drawn))):
            continue
        options: dict[t.Node, list[tuple[t.Effect, ...]]] = {}
        for effect in dict.fromkeys(_bare(drawn)):
            options.setdefault(getattr(effect, "fluent", effect), [()]).append((effect,))
        if prod(map(len, options.values())) <= MAX_OUTCOMES:
            sets = ((*sure, *sum(chosen, ())) for chosen in product(*options.values()))
            outcomes = [replace(own[0], effects=each, chance=t.ONE) for each in sets if each]
            yield [*(o for o in operators if o not in own), *weighed(outcomes, world, seen)]


def _draws(effect: t.Effect) -> bool:
    return any(isinstance(node, t.Chance) for node in t.nodes(effect))


def _bare(effects: Iterable[t.Effect]) -> Iterator[t.Effect]:
    """Without their conditions and chances."""
    for effect in effects:
        match effect:
            case t.When(_, inner):
                yield from _bare(inner)
            case t.Chance(branches):
                yield from _bare(each for branch in branches for each in branch.effects)
            case _:
                yield effect
