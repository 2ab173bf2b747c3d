"""Ways to rank the commands that have a wanted effect. Higher is better."""

from collections.abc import Callable
from random import Random
from statistics import fmean
from typing import NamedTuple

from drillmaster.kb.errors import pick
from drillmaster.kb.events import Event
from drillmaster.kb.relations import Command
from drillmaster.kb.state import State
from drillmaster.priors.rts.chance import chance_of, obstacles
from drillmaster.priors.rts.drafts import Candidate
from drillmaster.priors.rts.situation import Situation

# Without a selector, candidates rank by the probability that the events give them.
Selector = Callable[[Candidate, list[Event], Situation], float] | None


class Choice(NamedTuple):
    """A command that has a wanted effect, as a user's own selector sees it."""

    command: Command
    event: Event
    probability: float  # that the events give to the effect here
    state: State


Ranking = str | Callable[[Choice], float]


def selector_named(name: Ranking, seed: int = 0) -> Selector:
    if callable(name):
        return lambda candidate, events, at: name(
            Choice(
                candidate.command,
                candidate.event,
                chance_of(candidate.effect, events, at),
                at.state,
            )
        )
    rng = Random(seed)
    selectors: dict[str, Selector] = {
        "learned": None,
        "thesis": thesis_score,
        "random": lambda *_: rng.random(),
    }
    return selectors[pick(name, selectors, "selector")]


def thesis_score(candidate: Candidate, events: list[Event], situation: Situation) -> float:
    """The share of success preconditions satisfied, times the share of fail ones unsatisfied."""
    failing = [p for event in obstacles(events, candidate.effect) for p in event.preconditions]
    satisfied = [p.holds(situation.value(p.quantity)) for p in candidate.event.preconditions]
    unsatisfied = [not p.holds(situation.value(p.quantity)) for p in failing]
    return fmean(satisfied or [True]) * fmean(unsatisfied or [True])
