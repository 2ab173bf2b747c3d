"""A plan: steps, the causal links between them, and the order that they must keep."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal

from drillmaster.kb.events import Event
from drillmaster.kb.relations import Command, Expr, Id, Relation, text
from drillmaster.kb.schema import Schema
from drillmaster.kb.state import State

if TYPE_CHECKING:
    from drillmaster.kb.situation import Situation

Status = Literal["planned", "unlikely", "no_command", "out_of_time"]
End = int | Literal["start", "goal"]
Relations = tuple[Relation, ...]

MAX_STEPS = 100_000
FRAME_COST = 1e-5  # in probability: time decides only between plans that are about as likely
UNLIKELY = 0.25
LIKELY = 0.9  # a step this good needs no second look
SURE = 0.95


@dataclass(frozen=True)
class Candidate:
    command: Command
    event: Event
    effect: Relation  # the event's effect that serves the open relation


@dataclass(frozen=True)
class Rejection:
    command: Command
    probability: float
    reason: str


@dataclass(frozen=True)
class Step:
    command: Command
    purpose: Relation  # the open relation that it was chosen for
    needs: Relations
    effects: Relations
    side_effects: Relations
    probability: float
    frames: float
    candidate: Candidate = field(repr=False)
    helpers: tuple[Command, ...] = ()  # given to other units at the same time
    made: str | None = None  # the name by which later steps know the entity that it makes
    start: float | None = None  # in a timetable; such steps start in the plan's order
    under_way: bool = False  # kept from the plan before a repair
    is_assault: bool = False  # weighed by the value of the forces, not by events
    reason: str = ""
    novelties: tuple[str, ...] = ()
    rejected: tuple[Rejection, ...] = ()

    @property
    def commands(self) -> tuple[Command, ...]:
        return (self.command, *self.helpers)

    @property
    def yields(self) -> str | None:
        """The stock that it goes on yielding, if it is a step without an end."""
        return next((effect[1][0] for effect in self.effects if effect[0] == "yields"), None)

    @property
    def product(self) -> Expr:
        """The count that it raises."""
        return next(e[1] for e in self.effects if e[0] == "increase" and e[1][0] == "count")

    def actors(self, schema: Schema) -> list[Id]:
        return [schema.actor(command) for command in self.commands]


@dataclass(frozen=True)
class Link:
    """`source` makes the relation true, and it must stay so until `target`. Steps count from 1."""

    source: End
    relation: Relation
    target: End


@dataclass(frozen=True)
class Plan:
    status: Status
    steps: tuple[Step, ...] = ()
    links: tuple[Link, ...] = ()
    orderings: tuple[tuple[int, int], ...] = ()  # (before, after); all else may run at once
    probability: float = 0.0
    frames: float = 0.0
    goal: Relations = ()  # the way of meeting the goal that was chosen; none while scouting
    missing: Relation | None = None  # what no known command brings about

    @property
    def verdict(self) -> str:
        return {
            "planned": "planned",
            "unlikely": "every plan is likely to fail",
            "no_command": f"no known command brings about {text(self.missing)}",
            "out_of_time": "planning ran out of time",
        }[self.status]

    def before(self, step: int) -> list[int]:
        """The steps that must be done just before this one."""
        return [earlier for earlier, later in self.orderings if later == step]


@dataclass(frozen=True)
class Revision:
    """A plan as it was made or repaired in play."""

    frame: int
    cause: str
    plan: Plan


@dataclass(frozen=True)
class Draft:
    """Steps in sequence, and the state that they are expected to lead to."""

    state: State = field(repr=False)
    steps: tuple[Step, ...] = ()
    probability: float = 1.0
    frames: float = 0.0

    @property
    def merit(self) -> float:
        return self.probability * (1 - min(0.05, FRAME_COST * self.frames)) - 1e-12 * self.frames

    @property
    def ends_in_assault(self) -> bool:
        return bool(self.steps) and self.steps[-1].is_assault

    def then(self, step: Step, state: State) -> Draft:
        steps = (*self.steps, step)
        return Draft(state, steps, self.probability * step.probability, self.frames + step.frames)

    def with_last(self, step: Step) -> Draft:
        return replace(self, steps=(*self.steps[:-1], step))


@dataclass(frozen=True)
class Option:
    """A draft that ends with the candidate."""

    draft: Draft
    rank: float
    candidate: Candidate
    situation: Situation


def best_of(drafts: list[Draft | None]) -> Draft | None:
    return max(filter(None, drafts), key=lambda draft: draft.merit, default=None)
