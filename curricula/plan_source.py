"""What the executor asks of whatever makes the plans for a match."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING

from drillmaster.agent_bridge.protocol import Frames
from drillmaster.curricula.experience import Experience
from drillmaster.curricula.match import Execution, Match
from drillmaster.kb.relations import Command, Relation
from drillmaster.kb.schema import Signature
from drillmaster.kb.state import Trace
from drillmaster.planner.plan import MAX_STEPS, Plan

if TYPE_CHECKING:
    from drillmaster.planner.problem import Goal

MAX_NAMED = 8  # of the entities that were lost
LOOK_EVERY = 12  # frames between checks of the links and holds


@dataclass
class PlanSource(ABC):
    match: Match
    experience: Experience
    max_commands: int = MAX_STEPS

    @abstractmethod
    def revised(self, cause: str) -> Plan | None:
        """The first plan, or its repair. None if there is no new plan, and play goes on."""

    @abstractmethod
    def due(self) -> list[Command]:
        """The commands whose turn it is, and that can still work."""

    @abstractmethod
    def observe(self, run: Frames) -> str | None:
        """Takes in what has happened, and says why if the plan needs repair."""

    def started(self, executions: list[Execution]) -> None:
        """Hears that the commands were given. By default, what comes of them is not recorded."""
        for execution in executions:
            self.match.stop(execution)

    def watched(self) -> list[Relation]:
        """The links and holds in force."""
        return []

    def obstacle(self) -> str | None:
        """Why the plan needs repair before the game runs on."""
        return None

    def can_follow(self, plan: Plan) -> bool:
        return bool(plan.steps)

    def may_explore(self, plan: Plan) -> bool:
        """Whether an unknown command might help where this plan does not."""
        return True

    def explored(self, trace: Trace) -> None:
        self.match.keep(trace)

    def keep(self, trace: Trace) -> None:
        self.match.traces.append(trace)
        self.experience.add(trace, self.match.achieved)

    @property
    def pace(self) -> int | None:
        """The most frames to run before the next look; None runs until something ends."""
        return LOOK_EVERY

    @property
    def is_busy(self) -> bool:
        """Whether commands are under way."""
        return False

    @property
    def lingers(self) -> bool:
        """Whether they are to be seen to their end, even if the game is decided."""
        return False

    @property
    def is_stalled(self) -> bool:
        return False

    @property
    def goal(self) -> "Goal":
        """What is left of it."""
        from drillmaster.planner.problem import Goal  # loads numba

        assert self.match.goal
        return Goal.of(self.match.goal).without(self.match.reached)

    @property
    def commands_left(self) -> int:
        return max(0, self.max_commands - len(self.match.commands))

    def verdict(self) -> str | None:
        """Why play is over, if it is."""
        if self.lingers:
            return None
        if self.match.achieved:
            return "achieved"
        if self.match.over:
            return "the game is over"
        if not (self.commands_left or self.is_busy):
            return "out of commands"
        return "out of time" if self.is_stalled else None

    def explained(self, plan: Plan) -> str:
        """Why the goal is given up."""
        lost, why = self.match.losses(), self._why_not(plan)
        more = f" and {len(lost) - MAX_NAMED} more" if len(lost) > MAX_NAMED else ""
        who = f"{', '.join(map(str, lost[:MAX_NAMED]))}{more} {'were' if lost[1:] else 'was'}"
        return f"{who} lost, and {why}" if lost else why

    def _why_not(self, plan: Plan) -> str:
        return plan.verdict if self.commands_left else "out of commands"

    def unknown(self) -> list[Signature]:
        """The commands that have never been tried."""
        knowledge = self.experience.knowledge
        tried = {*knowledge.executions, *(event.command for event in knowledge.events)}
        tried |= {command[0] for command in self.match.commands}
        return [c for c in self.match.state.schema.usual_commands if c.name not in tried]
