"""The world's events, which follow every command: as effects of each action, or as a turn."""

from collections.abc import Iterable

from drillmaster.kb import terms as t
from drillmaster.kb.operators import Operator
from drillmaster.kb.pddl.export.logic import Draft, all_of, reads, writes
from drillmaster.kb.pddl.export.outcomes import rounded_down

PENDING = t.Fluent("world pending")


def world_effects(operators: Iterable[Operator]) -> Iterable[t.Effect]:
    for operator in operators:
        effects, chance = operator.effects, operator.chance
        if chance != t.ONE:
            if isinstance(chance, t.Const):
                chance = t.Const(rounded_down(float(chance.value)))
            effects = (t.Chance((t.Branch(chance, effects),)),)
        yield t.When(operator.condition, effects)


def is_independent(draft: Draft, world: tuple[t.Effect, ...]) -> bool:
    """Whether the world does the same at once with the action as after it."""
    if not world:
        return True
    targets = {effect.fluent.symbol for effect in writes(world)}
    both = [*writes(draft.effects), *writes(world)]
    assigned = {effect.fluent.symbol for effect in both if not isinstance(effect, t.Increase)}
    own = {effect.fluent.symbol for effect in writes(draft.effects)}
    return own.isdisjoint(reads(world)) and not own & assigned & targets


def with_world(draft: Draft, world: tuple[t.Effect, ...]) -> Draft:
    return draft._replace(effects=(*draft.effects, *world))


def before_turn(draft: Draft) -> Draft:
    condition = all_of([t.Not(PENDING), draft.condition])
    return draft._replace(condition=condition, effects=(*draft.effects, t.Assign(PENDING, t.ONE)))


def turn(name: str, world: tuple[t.Effect, ...]) -> Draft:
    return Draft(name, {}, PENDING, (t.Assign(PENDING, t.ZERO), *world))
