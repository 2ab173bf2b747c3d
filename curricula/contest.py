"""Plans against a rival that is playing too: steps at every frame in which something changed."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

from drillmaster.agent_bridge.protocol import Frames
from drillmaster.curricula.plan_source import PlanSource
from drillmaster.kb.relations import Command, Id
from drillmaster.planner.plan import Plan, Step
from drillmaster.priors.rts.planning.contest.strategist import Strategist
from drillmaster.priors.rts.planning.planner import opening

RETRY_AFTER = 10  # frames, before a unit whose order ended at once gets the same one again


@dataclass
class Contest(PlanSource):
    """Each step is chosen in the state in which it is given, so there is no link to watch."""

    on_decision: Callable[[float], None] | None = None  # hears the seconds that each took
    _doing: dict[Id, Step] = field(default_factory=dict)
    _given: dict[Command, int] = field(default_factory=dict)  # with the latest frame
    _has_changed: bool = True

    def __post_init__(self) -> None:
        state = self.match.state
        self.match.knowledge = self.experience.knowledge
        self._strategist = Strategist(self.experience.knowledge)
        self._deadline = state.frame + 20 * state.schema.patience

    def revised(self, cause: str) -> Plan:
        return opening(self.experience.knowledge, self.match.state, self.commands_left)

    def can_follow(self, plan: Plan) -> bool:
        return True

    def due(self) -> list[Command]:
        state = self.match.state
        if not self._has_changed and state.frame % RETRY_AFTER:
            return []
        started = time.perf_counter()
        steps = self._strategist.steps(state, self._doing)
        if self.on_decision:
            self.on_decision(time.perf_counter() - started)
        steps = [
            step
            for step in steps
            if step.purpose[0] == "not"
            or self._given.get(step.command, -RETRY_AFTER) <= state.frame - RETRY_AFTER
        ][: self.commands_left]
        self._doing |= {step.actors(state.schema)[0]: step for step in steps}
        self._given |= dict.fromkeys((step.command for step in steps), state.frame)
        return [step.command for step in steps]

    def observe(self, run: Frames) -> None:
        self._has_changed = bool(run.changes or run.ended)
        self._doing = {unit: step for unit, step in self._doing.items() if unit not in run.ended}

    def verdict(self) -> str | None:
        is_late = self.match.state.frame > self._deadline
        return super().verdict() or ("the game is over" if is_late else None)

    @property
    def pace(self) -> int:
        return 1

    @property
    def is_busy(self) -> bool:
        return bool(self._doing)
