"""What stays the same throughout one search, and the count of what it has done."""

from collections.abc import Callable
from dataclasses import dataclass, field

from drillmaster.kb.events import Knowledge
from drillmaster.kb.relations import Command, Id, Relation
from drillmaster.kb.state import State
from drillmaster.priors.rts.planning.production.schedule import Scheduler
from drillmaster.priors.rts.planning.protection import Protection
from drillmaster.priors.rts.planning.selectors import Selector

# Effort is counted in commands weighed, not in seconds, so that a plan is the same on any machine.
MAX_EFFORT = 20_000
CROWD = 30  # entities; on a map with more, weighing a command counts for so many times more


class OutOfTime(Exception):
    pass


@dataclass
class Ledger:
    """It is shared by all the searches for one plan."""

    effort: float = 0
    missing: list[Relation] = field(default_factory=list)  # that no command brings about
    lost: list[Relation] = field(default_factory=list)  # with the entities that they speak of


@dataclass(frozen=True)
class Context:
    knowledge: Knowledge
    scheduler: Scheduler
    selector: Selector
    origin: State  # that the plan starts from
    max_steps: int
    has_failed: Callable[[Command, State], bool]
    enough: float  # the odds with which to attack a troop
    horizon: float  # the effort after which enemies are left for a later plan
    protection: Protection
    named: frozenset[Id] = frozenset()  # the entities that the goal speaks of
    may_produce: bool = False  # units that the goal does not ask for
    ledger: Ledger = field(default_factory=Ledger)

    @property
    def crowding(self) -> float:
        return max(1, len(self.origin.entities) / CROWD)

    @property
    def effort_left(self) -> float:
        return MAX_EFFORT - self.ledger.effort

    def spend(self) -> None:
        self.ledger.effort += self.crowding
