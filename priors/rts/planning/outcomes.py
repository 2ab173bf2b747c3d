"""The states that one command may lead to, by the events and the laws of a fight.

A command's events are no alternatives: it may both arrive and kill. So one draw decides them all,
and an event occurs if the draw falls below its chance. Each keeps the chance that plans count on.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from drillmaster.kb.events import Event, Knowledge
from drillmaster.kb.relations import Command, Value, substitute
from drillmaster.kb.state import Ground, State
from drillmaster.planner.plan import Prediction, Step
from drillmaster.priors.rts.chance import occurrence
from drillmaster.priors.rts.drafts import Candidate
from drillmaster.priors.rts.outlook import Outlook
from drillmaster.priors.rts.planning.projection import projected, with_effects
from drillmaster.priors.rts.planning.steps import step_for

Changes = tuple[tuple[Ground, Value], ...]


def outcomes(knowledge: Knowledge, state: State, command: Command) -> list[Prediction]:
    """The likeliest first. Their probabilities add up to 1."""
    at, before = Outlook(knowledge, state, command), state.fluents()
    events = [
        event
        for event in knowledge.by_command[command[0]]
        if event.effects and dict(event.entities).keys() <= at.bindings.keys()
    ]
    shares: dict[Changes, float] = defaultdict(float)
    states: dict[Changes, State] = {}
    for share, after in _draws(events, at):
        changes = tuple(pair for pair in after.fluents().items() if before.get(pair[0]) != pair[1])
        shares[changes] += share
        states[changes] = after
    ranked = sorted(shares.items(), key=lambda pair: -pair[1])
    return [Prediction(round(p, 9), dict(each), states[each]) for each, p in ranked if p > 1e-9]


def _draws(events: list[Event], at: Outlook) -> Iterator[tuple[float, State]]:
    steps = [
        step_for(Candidate(at.command, event, event.effects[0]), event.effects[0], events, at)
        for event in events
        if event.success
    ]
    for low, high in pairwise(sorted({0.0, 1.0, *(step.probability for step in steps)})):
        done = [step for step in steps if step.probability >= high]
        after, share = _after(at.state, done), high - low
        for event, chance in _setbacks(events, steps, done, at):
            effects = (substitute(effect, at.bindings) for effect in event.effects)
            yield share * chance, with_effects(after, effects)
            share *= 1 - chance
        yield share, after


def _after(state: State, steps: list[Step]) -> State:
    """Side effects count from the start, so those of the longest step hold the others'."""
    if not steps:
        return state.copy()
    *earlier, last = sorted(steps, key=lambda step: step.frames)
    effects = dict.fromkeys(effect for step in (*earlier, last) for effect in step.effects)
    return projected(state, replace(last, effects=tuple(effects)))


def _setbacks(
    events: list[Event], steps: list[Step], done: list[Step], at: Outlook
) -> Iterator[tuple[Event, float]]:
    """The fail events, each with its chance given that what it prevents has not come about."""
    for event in (event for event in events if not event.success):
        if not any(step.serving in event.prevents for step in done):
            chance = sum(share * occurrence(event, case) for case, share in at.cases)
            hindered = [step.probability for step in steps if step.serving in event.prevents]
            yield event, min(1.0, chance / (1 - max(hindered, default=0.0)))
