"""Why a command was chosen, and why the others were not."""

from collections.abc import Iterator
from dataclasses import replace

from drillmaster.kb.events import Event, Knowledge, Precondition
from drillmaster.kb.relations import substitute, text
from drillmaster.planner.plan import Rejection
from drillmaster.priors.rts.chance import novelties, obstacles, occurrence
from drillmaster.priors.rts.drafts import Candidate, Draft, Option
from drillmaster.priors.rts.planning.steps import ground
from drillmaster.priors.rts.situation import Situation

MAX_REJECTIONS = 6


def explained(options: list[Option], knowledge: Knowledge, why: str = "") -> Draft:
    """The first option's draft, with reasons in its last step."""
    best, *others = options
    events = knowledge.by_command[best.candidate.command[0]]
    relevant = [best.candidate.event, *obstacles(events, best.candidate.effect)]
    step = replace(
        best.draft.steps[-1],
        reason="; ".join(filter(None, (why, _reason(best, knowledge)))),
        novelties=tuple(dict.fromkeys(novelties(relevant, best.situation))),
        rejected=tuple(
            Rejection(o.candidate.command, o.draft.steps[-1].probability, _reason(o, knowledge))
            for o in others[:MAX_REJECTIONS]
        ),
    )
    return best.draft.with_last(step)


def _reason(option: Option, knowledge: Knowledge) -> str:
    """The likeliest way for the command to go wrong here."""
    candidate, at = option.candidate, option.situation
    risks = _risks(candidate, knowledge.by_command[candidate.command[0]], at)
    risk, event, causes = max(risks, key=lambda risk: risk[0], default=(0, None, ()))
    if risk < 0.02:
        fine = option.draft.steps[-1].probability
        return (
            "its preconditions hold, and no fail event applies"
            if fine
            else "it failed here before, or undoes the goal"
        )
    measured = " and ".join(_measured(precondition, at) for precondition in causes)
    if event is None:
        return f"{risk:.0%} risk: it needs {measured}"
    result = text(substitute(event.effects[0], at.bindings)) if event.effects else "no effect"
    return f"{risk:.0%} risk: {result} when {measured}"


def _risks(
    candidate: Candidate, events: list[Event], at: Situation
) -> Iterator[tuple[float, Event | None, tuple[Precondition, ...]]]:
    for precondition in candidate.event.preconditions:
        yield 1 - precondition.chance(at.value(precondition.quantity)), None, (precondition,)
    for event in obstacles(events, candidate.effect):
        yield occurrence(event, at), event, event.preconditions


def _measured(precondition: Precondition, at: Situation) -> str:
    value = at.value(precondition.quantity)
    shown = f"{value:.3g}" if isinstance(value, float) else value
    return f"{text(ground(precondition, at))}, here {shown}"
