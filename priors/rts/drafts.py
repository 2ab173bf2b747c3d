"""Plans in the making, and what a step gathers or produces."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace

from drillmaster.kb.events import Event
from drillmaster.kb.relations import Command, Expr, Relation
from drillmaster.kb.state import State
from drillmaster.planner.plan import Step
from drillmaster.planner.search import RISK
from drillmaster.priors.rts.outlook import Outlook
from drillmaster.priors.rts.vocabulary import is_making

FRAME_COST = 1e-5  # in probability: time decides only between plans that are about as likely
MAX_TIME_COST = 0.05
TIE_BREAK = 1e-12  # for each frame, so that time still decides past that
NO_CHANCE = 1e-300  # stands for 0 in a logarithm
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
        return self.probability * self._haste - TIE_BREAK * self.frames

    @property
    def cost(self) -> float:
        """The merit in the search's terms."""
        chance = max(self.probability, NO_CHANCE)
        return RISK * (TIE_BREAK * self.frames - math.log(chance * self._haste))

    @property
    def is_likely(self) -> bool:
        if self.safety is not None:
            return self.safety >= LIKELY and self.probability >= LIKELY ** len(self.steps)
        return all(step.probability >= LIKELY for step in self.steps)

    @property
    def _haste(self) -> float:
        return 1 - min(MAX_TIME_COST, FRAME_COST * self.frames)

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
    return next(e[1] for e in step.effects if is_making(e))
