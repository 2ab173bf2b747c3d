"""Turns a candidate into a step: how likely it is, why, and what state it leaves."""

from collections.abc import Iterator

from kb.chance import applicability, chance_of, novelties, obstacles
from kb.events import Event, Precondition
from kb.relations import Relation, is_variable, substitute, text
from kb.route import Leg
from kb.situation import Situation
from kb.state import State
from planner.candidates import Candidate
from planner.plan import Step


def ground(precondition: Precondition, situation: Situation) -> Relation:
    relation: Relation = substitute(precondition.relation, situation.bindings)
    return relation


def step_for(candidate: Candidate, purpose: Relation, events: list[Event], at: Situation) -> Step:
    event, existence = candidate.event, at.schema.role.get("existence")
    needs = [ground(p, at) for p in event.preconditions if is_fact(p, at)]
    if existence and at.actor is not None:
        needs.insert(0, (existence, at.actor))
    return Step(
        candidate.command,
        purpose,
        tuple(needs),
        tuple(_evaluated(effect, at) for effect in event.effects),
        tuple(_evaluated(effect, at) for effect in event.side_effects),
        chance_of(candidate.effect, events, at),
        at.value(event.duration) or 0,
    )


def is_fact(precondition: Precondition, at: Situation) -> bool:
    """Whether it speaks of the state alone, so that another step could bring it about."""
    quantity = precondition.quantity
    return not is_variable(quantity) and quantity[0] in (*at.schema.attribute, "count")


def _evaluated(effect: Relation, at: Situation) -> Relation:
    if effect[0] in ("increase", "decrease"):
        return (effect[0], substitute(effect[1], at.bindings), at.value(effect[2]) or 0)
    relation: Relation = substitute(effect, at.bindings)
    return relation


def reason_for(candidate: Candidate, events: list[Event], at: Situation) -> str:
    """The likeliest way for the command to go wrong here."""
    risks = sorted(_risks(candidate, events, at), key=lambda risk: -risk[0])
    if not risks or risks[0][0] < 0.01:
        return "its preconditions hold, and no fail event applies"
    return f"{risks[0][0]:.0%} risk: {risks[0][1]}"


def novelties_of(candidate: Candidate, events: list[Event], at: Situation) -> tuple[str, ...]:
    relevant = [candidate.event, *obstacles(events, candidate.effect)]
    return tuple(dict.fromkeys(novelties(relevant, at)))


def _risks(candidate: Candidate, events: list[Event], at: Situation) -> Iterator[tuple[float, str]]:
    for precondition in candidate.event.preconditions:
        miss = 1 - precondition.chance(at.value(precondition.quantity))
        yield miss, f"it needs {_measured(precondition, at)}"
    for event in obstacles(events, candidate.effect):
        result = text(substitute(event.effects[0], at.bindings)) if event.effects else "no effect"
        causes = " and ".join(_measured(precondition, at) for precondition in event.preconditions)
        yield event.probability * applicability(event, at), f"{result} when {causes}"


def _measured(precondition: Precondition, at: Situation) -> str:
    value = at.value(precondition.quantity)
    shown = f"{value:.3g}" if isinstance(value, float) else value
    return f"{text(ground(precondition, at))}, here {shown}"


def projected(state: State, step: Step) -> State:
    """The state that the step is expected to leave, if it succeeds."""
    state = state.copy()
    for effect in (*step.side_effects, *step.effects):
        _apply(effect, state)
    return state


def _apply(effect: Relation, state: State) -> None:
    role = state.schema.role
    match effect:
        case ("near", actor, other):
            if (start := state.position(actor)) and (end := state.position(other)):
                spare = state.gap(actor, other) - state.by_role(actor, "reach")
                point = Leg.between(start, end).at(max(0, spare))
                for axis, value in zip(state.schema.position, point, strict=True):
                    state.set(actor, axis, round(value))
        case ("increase", ("count", kind, owner), number):
            for _ in range(round(number)):
                _create(state, kind, owner)
        case ("increase" | "decrease" as way, (name, entity), amount):
            value = (state.get(entity, name) or 0) + (amount if way == "increase" else -amount)
            if state.schema.attribute[name].role == "life":  # a step that succeeds is survived
                value = max(value, 1 if name == role["life"] else 0)
            state.set(entity, name, value)
        case ("=", (name, entity), value):
            state.set(entity, name, value)
        case ("not", (name, entity)):
            state.set(entity, name, 0)
            if name == role.get("existence") and "life" in role:
                state.set(entity, role["life"], 0)
        case (name, entity):
            state.set(entity, name, 1)


def _create(state: State, kind: str, owner: str) -> None:
    unit = f"new{sum(str(entity).startswith('new') for entity in state.entities) + 1}"
    state.entities[unit] = state.schema.fresh(unit, kind, owner)
