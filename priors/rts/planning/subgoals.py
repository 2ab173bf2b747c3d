"""What the search offers to the parts that it calls on, which plan for subgoals through it."""

from collections.abc import Callable
from typing import Protocol

from drillmaster.kb.events import Knowledge
from drillmaster.kb.relations import Command, Id, Relation
from drillmaster.kb.state import State
from drillmaster.planner.plan import Relations
from drillmaster.priors.rts.drafts import Draft
from drillmaster.priors.rts.planning.production.schedule import Scheduler
from drillmaster.priors.rts.planning.protection import Protection


class SubgoalSearch(Protocol):
    knowledge: Knowledge
    scheduler: Scheduler
    origin: State
    max_steps: int
    enough: float
    may_produce: bool
    named: frozenset[Id]
    protection: Protection
    missing: list[Relation]

    @property
    def has_failed(self) -> Callable[[Command, State], bool]: ...

    @property
    def crowding(self) -> float: ...

    def all_of(self, relations: Relations, start: Draft, above: Relations) -> Draft | None: ...

    def advance(
        self, relation: Relation, others: Relations, draft: Draft, above: Relations
    ) -> Draft | None: ...

    def plainly(self, relations: Relations, draft: Draft, why: str = "") -> Draft | None: ...

    def spend(self) -> None: ...
