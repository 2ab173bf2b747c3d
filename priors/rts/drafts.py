"""Plans in the making, and what a step gathers or produces."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from drillmaster.kb.events import Event
from drillmaster.kb.relations import Command, Expr, Relation
from drillmaster.kb.state import State
from drillmaster.planner.plan import Step
from drillmaster.priors.rts.outlook import Outlook

FRAME_COST = 1e-5  # in probability: time decides only between plans that are about as likely
UNLIKELY = 0.25
LIKELY = 0.9  # a step this good needs no second look
SURE = 0.95
LUCK = 0.02  # the chance that is left to what the model of a fight says cannot be


@dataclass(frozen=True)
class Candidate:
    command: Command
    event: Event
    effect: Relation  # the event's effect that serves the open relation


@dataclass(frozen=True)
class Draft:
    """Steps in sequence, and the state that they are expected to lead to."""

    state: State = field(repr=False)
    steps: tuple[Step, ...] = ()
    probability: float = 1.0
    frames: float = 0.0
    until: float = 0.0  # the frames that it takes at least, by its timetables and waits
    safety: float | None = None  # the share of its rehearsals that came off, if it had any
    is_opening: bool = False  # it stops short of the goal

    @property
    def merit(self) -> float:
        return self.probability * (1 - min(0.05, FRAME_COST * self.frames)) - 1e-12 * self.frames

    @property
    def ends_in_assault(self) -> bool:
        return bool(self.steps) and self.steps[-1].committed

    def then(self, step: Step, state: State) -> Draft:
        steps = (*self.steps, step)
        probability, frames = self.probability * step.probability, self.frames + step.frames
        return Draft(state, steps, probability, frames, self.until)

    def with_last(self, step: Step) -> Draft:
        return replace(self, steps=(*self.steps[:-1], step))


@dataclass(frozen=True)
class Option:
    """A draft that ends with the candidate."""

    draft: Draft
    rank: float
    candidate: Candidate
    situation: Outlook


def best_of(drafts: list[Draft | None]) -> Draft | None:
    return max(filter(None, drafts), key=lambda draft: draft.merit, default=None)


def stock_of(step: Step) -> str | None:
    """The stock that it goes on yielding, if it is a step without an end."""
    return next((effect[1][0] for effect in step.effects if effect[0] == "yields"), None)


def product_of(step: Step) -> Expr:
    """The count that it raises."""
    return next(e[1] for e in step.effects if e[0] == "increase" and e[1][0] == "count")
