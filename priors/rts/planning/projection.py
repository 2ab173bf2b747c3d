"""The state that a step is expected to leave, if it succeeds."""

import math
from collections.abc import Iterable
from itertools import count

from drillmaster.kb.relations import Id, Relation
from drillmaster.kb.state import Point, State
from drillmaster.planner.plan import Step
from drillmaster.priors.rts.battlefield import gap_between, hostiles_in
from drillmaster.priors.rts.drafts import product_of
from drillmaster.priors.rts.route import Leg
from drillmaster.priors.rts.situation import Situation
from drillmaster.priors.rts.vocabulary import is_using_up, victims


def unused_name(state: State) -> str:
    """A name for an entity that does not exist yet."""
    return next(name for n in count(1) if (name := f"new{n}") not in state.entities)


def projected(state: State, step: Step) -> State:
    after = with_effects(state, (*step.side_effects, *step.effects))
    if step.made:
        _create(step, state, after)
    return after


def with_effects(state: State, effects: Iterable[Relation]) -> State:
    state, effects = state.copy(), tuple(effects)
    for effect in effects:
        _apply(effect, state)
    if victims(effects, state.schema) and (victory := state.schema.role.get("victory")):
        # If fog hides more, a repair will see to them.
        state.set(state.schema.player, victory, int(not hostiles_in(state)))
    return state


def place(state: State, entity: Id, point: Point | None) -> None:
    for axis, value in zip(state.schema.position, point or (), strict=False):
        state.set(entity, axis, round(value))


def _apply(effect: Relation, state: State) -> None:
    role = state.schema.role
    match effect:
        case ("near", actor, other):
            if (start := state.position(actor)) and (end := state.position(other)):
                spare = gap_between(state, actor, other) - state.by_role(actor, "reach")
                place(state, actor, Leg.between(start, end).at(max(0, spare)))
        case ("decrease", ("count", kind, owner), number):
            for entity in state.ready(owner, kind)[: round(number)]:
                state.set(entity, role["existence"], 0)
        case ("increase" | "decrease" as way, (name, entity), amount):
            value = (state.get(entity, name) or 0) + (amount if way == "increase" else -amount)
            if state.schema.attribute[name].role == "life":  # a step that succeeds is survived
                value = max(math.ceil(value), 1 if name == role["life"] else 0)
            state.set(entity, name, value)
        case ("=", (name, entity), value):
            state.set(
                entity, name, state.get(value[1], value[0]) if isinstance(value, tuple) else value
            )
        case ("not", (name, entity)):
            state.set(entity, name, 0)
            if name == role["existence"] and "life" in role:
                state.set(entity, role["life"], 0)
        case (name, entity):
            state.set(entity, name, 1)


def _create(step: Step, before: State, state: State) -> None:
    """A new entity stands where one was used up, or else by its maker."""
    at, made = Situation(before, step.command), str(step.made)
    _, kind, owner = product_of(step)
    used = [e[1] for e in step.effects if is_using_up(e)]
    sites = [entity for _, other, whose in used for entity in before.ready(whose, other)]
    state.entities[made] = state.schema.fresh(made, kind, owner)
    place(state, made, before.position(sites[0]) if sites else at.end or before.position(at.actor))
