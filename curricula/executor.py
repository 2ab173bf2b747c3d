"""Plan, act, replan. Steps that the plan leaves unordered run at once."""

from dataclasses import dataclass, field
from random import Random

from curricula.match import Execution, Match
from kb.relations import Command, Relation, subject
from kb.situation import Situation, is_true
from kb.state import Trace
from learner.bank import Bank
from planner.explore import aimed
from planner.plan import Plan, Step
from planner.planner import MAX_STEPS, Planner

LOOK_EVERY = 24  # frames between checks of the plan's links


@dataclass
class Executor:
    match: Match
    planner: Planner
    goal: Relation
    dice: Random
    max_commands: int = MAX_STEPS
    bank: Bank | None = None  # learns from each execution, under the name of `stage`
    stage: str = ""
    plans: list[Plan] = field(default_factory=list)

    def run(self) -> str:
        """Plays until the goal is achieved or nothing is left to try, and says which."""
        match = self.match
        while not match.achieved:
            left = self.max_commands - len(match.commands)
            if left <= 0:
                return "out of commands"
            self.plans.append(plan := self.planner.plan(match.state, self.goal, left))
            if plan.steps:
                self._follow(plan)
            elif command := self._untried():
                self._record(match.perform(command))
            else:
                return plan.verdict
        return "achieved"

    def _follow(self, plan: Plan) -> None:
        """Carries the plan out until it is done or one of its steps fails."""
        match, waiting = self.match, dict(enumerate(plan.steps, 1))
        running: dict[int, Execution] = {}
        broken = False
        while running or (waiting and not broken and not match.achieved):
            blocked = {after for before, after in plan.orderings if before in waiting | running}
            ready = [] if broken or match.achieved else [n for n in waiting if n not in blocked]
            if not all(self._can_start(waiting[number]) for number in ready):
                broken = True
                continue
            if ready:
                started = match.start([waiting.pop(number).command for number in ready])
                running |= zip(ready, started, strict=True)
            match.advance(LOOK_EVERY if len(plan.steps) > 1 else None)
            for number, execution in list(running.items()):
                step = plan.steps[number - 1]
                done = self._has_happened(step, execution)
                if match.settled(execution) or done or (match.achieved and not self.bank):
                    self._record(match.stop(running.pop(number)))
                    if not done:
                        self.planner.note_failure(step.command, match.state)
                        broken = True

    def _can_start(self, step: Step) -> bool:
        state = self.match.state
        actor = state.schema.actor(step.command)
        return actor is None or state.exists(actor)

    def _has_happened(self, step: Step, execution: Execution) -> bool:
        now, before = self.match.state, Situation(execution.trace.start(self.match.state.schema))
        for effect in step.effects:
            if effect[0] in ("increase", "decrease"):
                old = before.value(subject(effect))
                effect = (">" if effect[0] == "increase" else "<", effect[1], old)
            if not is_true(effect, now):
                return False
        return True

    def _untried(self) -> Command | None:
        """A command of which nothing is known, aimed at the goal."""
        state = self.match.state
        tried = {*self.planner.knowledge.executions, *(c[0] for c in self.match.commands)}
        untried = [command for command in state.schema.commands if command.name not in tried]
        options = (aimed(c, state, self.goal, dice) for dice in (None, self.dice) for c in untried)
        return next(filter(None, options), None)

    def _record(self, trace: Trace) -> None:
        if self.bank:
            self.bank.add(trace, self.stage, "play")
            self.planner.knowledge = self.bank.knowledge(exact=False)
