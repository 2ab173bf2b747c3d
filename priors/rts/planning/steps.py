"""Turns a candidate into a step: what it needs, what it brings about, and how likely that is."""

import math
from collections.abc import Iterator
from dataclasses import replace

from drillmaster.kb.events import Event, Knowledge, Precondition
from drillmaster.kb.relations import HUGE, Bindings, Id, Relation, is_variable, subject, substitute
from drillmaster.kb.schema import Schema
from drillmaster.kb.state import State
from drillmaster.planner.plan import Relations, Step
from drillmaster.priors.rts.chance import chance_of, obstacles
from drillmaster.priors.rts.drafts import LUCK, Candidate, stock_of
from drillmaster.priors.rts.outlook import Outlook
from drillmaster.priors.rts.planning.projection import projected, unused_name
from drillmaster.priors.rts.situation import Situation
from drillmaster.priors.rts.vocabulary import death_of, is_making, victims


def ground(precondition: Precondition, situation: Situation) -> Relation:
    relation: Relation = substitute(precondition.relation, situation.bindings)
    return relation


def is_fact(precondition: Precondition, at: Situation) -> bool:
    """Whether it speaks of the state alone, so that another step could bring it about."""
    quantity = precondition.quantity
    return not is_variable(quantity) and (
        quantity[0] == "count" or quantity[0] in at.schema.attribute
    )


def step_for(candidate: Candidate, purpose: Relation, events: list[Event], at: Outlook) -> Step:
    event, command, existence = candidate.event, candidate.command, at.schema.role.get("existence")
    involved = [entity for entity in (at.actor, *at.helpers, at.aim) if entity is not None]
    needs = [(existence, entity) for entity in involved if existence]
    makes = any(map(is_making, event.effects))
    return Step(
        command,
        purpose,
        (*needs, *(ground(p, at) for p in event.preconditions if is_fact(p, at))),
        tuple(substitute(effect, at.bindings) for effect in event.effects),
        tuple(_side_effects(candidate, at)),
        chance_of(candidate.effect, events, at) * (LUCK if _is_rash(candidate, events, at) else 1),
        frames if (frames := at.value(event.duration) or 0) < HUGE / 100 else event.usual_frames,
        event,
        candidate.effect,
        tuple(at.schema.with_actor(command, helper) for helper in at.helpers),
        unused_name(at.state) if makes else None,
    )


def _is_rash(candidate: Candidate, events: list[Event], at: Outlook) -> bool:
    """No failure has been seen, but by the event's own estimate this would cost the actor's life."""
    life = (at.schema.role.get("life"), at.signature.variable("actor"))
    losses = (e[2] for e in candidate.event.side_effects if e[:2] == ("decrease", life))
    return not obstacles(events, candidate.effect) and any(
        (at.value(loss) or 0) >= (at.value(life) or math.inf) for loss in losses
    )


def reweighed(step: Step, knowledge: Knowledge, state: State) -> Step:
    """The step as it would be in another state, less any helpers that are gone."""
    assert step.event
    helpers = tuple(filter(state.exists, step.actors(state.schema)[1:]))
    at, events = Outlook(knowledge, state, step.command, helpers), knowledge.by_command
    candidate = Candidate(step.command, step.event, step.serving)
    fresh = step_for(candidate, step.purpose, events[step.command[0]], at)
    return replace(fresh, reason=step.reason, novelties=step.novelties, rejected=step.rejected)


def renamed(step: Step, names: Bindings) -> Step:
    """The step with real ids for the names of entities that have now been made."""
    fields = ("command", "purpose", "needs", "effects", "side_effects", "helpers")
    return replace(step, **{field: substitute(getattr(step, field), names) for field in fields})


def for_linking(step: Step, schema: Schema) -> Step:
    """The step without this prior's effects: a yield is an endless amount that holds nobody up."""

    def plain(effects: Relations) -> Iterator[Relation]:
        for effect in effects:
            if effect[0] == "yields":
                yield ("increase", effect[1], math.inf)
            elif effect[0] == "near":
                yield from (("=", (axis, effect[1]), (axis, effect[2])) for axis in schema.position)
            else:
                yield effect

    return replace(
        step,
        effects=tuple(plain(step.effects)),
        side_effects=tuple(plain(step.side_effects)),
        frames=0 if stock_of(step) else step.frames,
    )


def _side_effects(candidate: Candidate, at: Outlook) -> Iterator[Relation]:
    """Places, wounds and deaths are the forecast's. Else the event's, for actor and helpers alike."""
    actor, event = at.signature.variable("actor") or "", candidate.event
    foreseen = at.changes(candidate.effect)
    meant = {subject(substitute(effect, at.bindings)) for effect in event.effects}
    yield from (change for change in foreseen or () if subject(change) not in meant)
    for effect in event.side_effects:
        if foreseen is not None and (effect[0] == "near" or effect[1][0] in at.schema.lives):
            continue
        estimated = (*effect[:2], at.value(effect[2]) or 0) if effect[0] != "near" else effect
        units = (at.actor, *at.helpers)
        yield from dict.fromkeys(
            substitute(estimated, {**at.bindings, actor: unit}) for unit in units
        )


def joined(steps: list[Step], reason: str) -> Step:
    """Steps of several units as one, which is done when all have stopped, wherever that is."""
    first, *others = steps
    return replace(
        first,
        needs=tuple(need for step in steps for need in step.needs),
        effects=(),
        side_effects=tuple(
            effect for step in steps for effect in (*step.side_effects, *step.effects)
        ),
        probability=min(step.probability for step in steps),
        frames=max(step.frames for step in steps),
        helpers=tuple(step.command for step in others),
        reason=reason,
        rejected=(),
    )


def with_clearances(steps: tuple[Step, ...], state: State) -> tuple[Step, ...]:
    """Adds to each step the need that enemies on its way, whom earlier steps remove, are gone."""
    exists, removed, result = state.schema.role.get("existence", ""), list[Id](), []
    for step in steps if len(steps) > 1 else ():
        gone: list[Id] = []
        if removed and step.start is None:
            revived = state.copy()
            for entity in removed:
                revived.set(entity, exists, 1)
            gone = [
                e
                for e in Situation(revived, step.command).terms(("sum", "near_path", 1))
                if e in removed
            ]
        result.append(
            replace(step, needs=(*step.needs, *(death_of(e, state.schema) for e in gone)))
        )
        removed += victims(step.effects, state.schema)
        state = projected(state, step)
    return tuple(result) or steps
