"""Plays a match against a rival that is playing too: a choice at every frame."""

from dataclasses import dataclass

from drillmaster.agent_bridge.protocol import Frames
from drillmaster.curricula.plan_source import PlanSource
from drillmaster.kb.relations import Command
from drillmaster.planner.plan import Plan
from drillmaster.priors.rts.matches.commander import Commander
from drillmaster.priors.rts.matches.compiling import rules_of


@dataclass
class Contest(PlanSource):
    """Each command is chosen in the state in which it is given, so there is no link to watch."""

    seed: int = 0

    def __post_init__(self) -> None:
        state = self.match.state
        self.commander = Commander(rules_of(self.experience.knowledge), state, self.seed)
        self._deadline = state.frame + 20 * state.schema.patience
        self._opening: list[Command] | None = None

    def revised(self, cause: str) -> Plan:
        plan = self.commander.opening(self.match.state, self.commands_left)
        self._opening = [step.command for step in plan.steps]
        return plan

    def can_follow(self, plan: Plan) -> bool:
        return True

    def due(self) -> list[Command]:
        opening, self._opening = self._opening, None
        commands = self.commander.commands(self.match.state) if opening is None else opening
        return commands[: self.commands_left]

    def observe(self, run: Frames) -> None:
        """The commander reads the state."""

    def verdict(self) -> str | None:
        is_late = self.match.state.frame > self._deadline
        return super().verdict() or ("the game is over" if is_late else None)

    @property
    def pace(self) -> int:
        return 1
