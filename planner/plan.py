"""A plan: steps, the causal links between them, and the order that they must keep."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Literal

from kb.relations import Command, Relation, text
from kb.state import State

Status = Literal["planned", "unlikely", "no_command", "out_of_time"]
End = int | Literal["start", "goal"]

FRAME_COST = 1e-5  # in probability: time decides only between plans that are about as likely


@dataclass(frozen=True)
class Rejection:
    command: Command
    probability: float
    reason: str


@dataclass(frozen=True)
class Step:
    command: Command
    purpose: Relation  # the open relation that it was chosen for
    needs: tuple[Relation, ...]
    effects: tuple[Relation, ...]
    side_effects: tuple[Relation, ...]
    probability: float
    frames: float
    reason: str = ""
    novelties: tuple[str, ...] = ()
    rejected: tuple[Rejection, ...] = ()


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
class Draft:
    """Steps in sequence, and the state that they are expected to lead to."""

    state: State = field(repr=False)
    steps: tuple[Step, ...] = ()
    probability: float = 1.0
    frames: float = 0.0

    @property
    def merit(self) -> float:
        return self.probability * (1 - min(0.5, FRAME_COST * self.frames))

    def then(self, step: Step, state: State) -> Draft:
        steps = (*self.steps, step)
        return Draft(state, steps, self.probability * step.probability, self.frames + step.frames)

    def with_last(self, step: Step) -> Draft:
        return replace(self, steps=(*self.steps[:-1], step))
