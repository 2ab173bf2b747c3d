"""The grid prior as a source of plans: its guide walks, and the general planner says where to."""

from dataclasses import dataclass

from drillmaster.agent_bridge.protocol import Frames
from drillmaster.curricula.match import Execution
from drillmaster.curricula.plan_source import PlanSource
from drillmaster.kb.relations import Command, text
from drillmaster.kb.state import Trace
from drillmaster.planner.plan import Plan
from drillmaster.priors.grid.guide import Guide
from drillmaster.priors.grid.planner import outline

MAX_REFITS, MAX_PARDONS = 3, 2
MAX_EVIDENCE = 3000  # executions; more would take too long to refit in a game
MAX_SURPRISES, MAX_TURNS = 30, 1500  # since a part of the goal was last reached


@dataclass
class GridPlayer(PlanSource):
    _running: Execution | None = None
    _refits: int = 0
    _pardons: int = 0
    _surprises: int = 0
    _turns: int = 0
    _reached: int = 0  # parts of the goal, when the running command was given

    def __post_init__(self) -> None:
        self._guide = Guide(self.experience.knowledge, self.match.state.copy())

    def revised(self, cause: str) -> Plan:
        self._guide.plan(self.goal)
        if not self._guide.errands and self._pardons < MAX_PARDONS and self._guide.pardon():
            self._pardons += 1
            self._guide.plan(self.goal)
        self._turns += 1
        return outline(self._guide, with_links=self.match.film is not None)

    def due(self) -> list[Command]:
        command = None if self._running else self._guide.command()
        return [command] if command else []

    def started(self, executions: list[Execution]) -> None:
        [self._running], self._reached = executions, len(self.match.reached)

    def obstacle(self) -> str | None:
        return None if self._running else "something new came up"

    def observe(self, run: Frames) -> str | None:
        assert self._running
        if not self.match.settled(self._running):
            return None
        trace, self._running = self.match.stop(self._running), None
        progress = self._guide.observe(trace.command, self.match.state.copy())
        self.keep(trace)
        self._turns += 1
        if len(self.match.reached) > self._reached:
            self._turns = self._surprises = 0
            return f"{text(self.match.reached[-1])} was reached"
        if progress == "wrong" and not self.verdict():
            self._surprises += 1
            if self._refit() and self.experience.explains(trace):
                self._guide.pardon()
            return f"{text(trace.command)} failed"
        return (
            f"{text(trace.command)} was done"
            if progress == "done" and not self._guide.go_on()
            else None
        )

    def explored(self, trace: Trace) -> None:
        self.keep(trace)
        if not self._refit():
            self._guide.learn(self.experience.knowledge, self.match.state.copy())

    @property
    def pace(self) -> None:
        return None

    @property
    def lingers(self) -> bool:
        return self._running is not None

    @property
    def is_stalled(self) -> bool:
        return self._surprises > MAX_SURPRISES or self._turns > MAX_TURNS

    def _refit(self) -> bool:
        evidence = sum(self.experience.knowledge.executions.values())
        if is_due := self._refits < MAX_REFITS and evidence <= MAX_EVIDENCE:
            self._refits += 1
            self.experience.refit()
            self._guide.learn(self.experience.knowledge, self.match.state.copy())
        return is_due
