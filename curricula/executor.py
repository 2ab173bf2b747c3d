"""Plan, act, watch, repair: the one loop that plays, whatever the game and the source of plans.

Before any command is given, and each time the game has run on, the links and holds in force are
checked. If one is broken, the source repairs its plan first.
"""

from dataclasses import dataclass, field
from random import Random

from drillmaster.curricula.plan_source import PlanSource
from drillmaster.kb.relations import Command, text
from drillmaster.planner.explore import aimed
from drillmaster.planner.plan import Revision


@dataclass
class Executor:
    source: PlanSource
    rng: Random = field(default_factory=lambda: Random(0))
    revisions: list[Revision] = field(default_factory=list)
    _cause: str | None = "the start"  # of the repair that is due

    def __post_init__(self) -> None:
        self.match = self.source.match

    def run(self) -> str:
        """Plays until the goal is achieved or nothing is left to try, and says which."""
        while not (verdict := self.act()):
            self.watch()
        return verdict

    def act(self) -> str | None:
        """Gives the commands that are due, after any repair. Returns the verdict if play is over."""
        source = self.source
        while not (verdict := source.verdict()):
            if cause := self._cause or self._broken():
                if verdict := self._repair(cause):
                    return verdict
                continue
            if commands := source.due():
                source.started(self.match.start(commands))
            self._cause = source.obstacle()
            if not self._cause:
                return None
        return verdict

    def watch(self) -> None:
        """Lets the game run on."""
        self._cause = self.source.observe(self.match.advance(self.source.pace))

    def _broken(self) -> str | None:
        if self.match.achieved or not (relations := self.source.watched()):
            return None
        intact = set(self.match.holding(relations))
        return next((f"{text(r)} no longer holds" for r in relations if r not in intact), None)

    def _repair(self, cause: str) -> str | None:
        """Returns the verdict if there is no way on."""
        source, self._cause = self.source, None
        if (plan := source.revised(cause)) is None:
            return None
        self.revisions.append(Revision(self.match.state.frame, cause, plan))
        if source.can_follow(plan):
            return None
        if not (source.may_explore(plan) and (command := self._untried())):
            return source.explained(plan)
        source.explored(self.match.perform(command))
        self._cause = f"{text(command)} was explored"
        return None

    def _untried(self) -> Command | None:
        """A command of which nothing is known, aimed at the goal."""
        state, untried = self.match.state, self.source.unknown()
        goal = ("and", *self.source.goal.relations)
        options = (aimed(c, state, goal, rng) for rng in (None, self.rng) for c in untried)
        return next(filter(None, options), None)
