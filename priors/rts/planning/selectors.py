"""Ways to rank the commands that have a wanted effect. Higher is better."""

from collections.abc import Callable
from random import Random
from statistics import fmean

from drillmaster.kb.errors import pick
from drillmaster.kb.events import Event
from drillmaster.priors.rts.chance import obstacles
from drillmaster.priors.rts.drafts import Candidate
from drillmaster.priors.rts.situation import Situation

# Without a selector, candidates rank by the probability that the events give them.
Selector = Callable[[Candidate, list[Event], Situation], float] | None


def selector_named(name: str, seed: int = 0) -> Selector:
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
