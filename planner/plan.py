"""A plan: steps, the causal links between them, and the order that they must keep."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from drillmaster.kb.events import Event
from drillmaster.kb.relations import Command, Id, Relation, Value, text
from drillmaster.kb.schema import Schema
from drillmaster.kb.state import Ground, State

Status = Literal["planned", "unlikely", "no_command", "impossible", "out_of_time", "unseen"]
End = int | Literal["start", "goal"]
Relations = tuple[Relation, ...]

MAX_STEPS = 100_000


@dataclass(frozen=True)
class Prediction:
    probability: float
    changes: dict[Ground, Value | None]  # None where the new value is not known
    state: State = field(repr=False)


@dataclass(frozen=True)
class Rejection:
    command: Command
    probability: float
    reason: str


@dataclass(frozen=True)
class Step:
    command: Command
    purpose: Relation = ()  # the open relation that it was chosen for
    needs: Relations = ()
    effects: Relations = ()
    side_effects: Relations = ()
    probability: float = 1.0
    frames: float = 1.0
    event: Event | None = field(default=None, repr=False)  # that it counts on
    serving: Relation = field(default=(), repr=False)  # the event's effect that serves the purpose
    helpers: tuple[Command, ...] = ()  # given to other actors at the same time
    made: str | None = None  # the name by which later steps know the entity that it makes
    start: float | None = None  # in a timetable; such steps start in the plan's order
    under_way: bool = False  # kept from the plan before a repair
    committed: bool = False  # once under way, a repair does not weigh it again
    reason: str = ""
    novelties: tuple[str, ...] = ()
    rejected: tuple[Rejection, ...] = ()

    @property
    def commands(self) -> tuple[Command, ...]:
        return (self.command, *self.helpers)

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
    goal: Relations = ()  # the way of meeting the goal that was chosen; none while exploring
    missing: Relation | None = None  # what no known command brings about

    @property
    def verdict(self) -> str:
        return {
            "planned": "planned",
            "unlikely": "every plan is likely to fail",
            "no_command": f"no known command brings about {text(self.missing)}",
            "impossible": "no sequence of known commands reaches the goal",
            "out_of_time": "planning ran out of time",
            "unseen": "what the goal needs has not been seen yet; `play` looks for it",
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
