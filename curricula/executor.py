"""Plan, act, repair. Steps that the plan leaves unordered run at once."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from math import inf
from random import Random

from drillmaster.curricula.bank import Bank
from drillmaster.curricula.contest import contest
from drillmaster.curricula.match import Execution, Match
from drillmaster.kb.relations import Command, Id, Relation, subject, text
from drillmaster.kb.situation import is_true
from drillmaster.kb.state import State, Trace
from drillmaster.planner.explore import aimed
from drillmaster.planner.plan import MAX_STEPS, Plan, Revision, Step
from drillmaster.priors.rts.drafts import product_of, stock_of
from drillmaster.priors.rts.planning.contest.strategist import is_contest
from drillmaster.priors.rts.planning.planner import Planner
from drillmaster.priors.rts.planning.steps import renamed
from drillmaster.priors.rts.situation import Situation

LOOK_EVERY = 12  # frames between checks of the plan's links
MAX_REPAIRS = 2000
MAX_REPEATS = 8  # of repairs for one and the same cause, while the plan gets no shorter
FINISHED = "the plan was finished"


@dataclass
class Executor:
    match: Match
    planner: Planner
    goal: Relation
    dice: Random
    max_commands: int = MAX_STEPS
    bank: Bank | None = None  # learns from each execution, under the name of `stage`
    stage: str = ""
    revisions: list[Revision] = field(default_factory=list)
    _waiting: dict[int, Step] = field(default_factory=dict)
    _running: dict[int, tuple[Step, list[Execution]]] = field(default_factory=dict)
    _claimed: set[Id] = field(default_factory=set)  # new entities whose maker is known

    def run(self) -> str:
        """Plays until the goal is achieved or nothing is left to try, and says which."""
        match, cause, causes = self.match, "the start", Counter[str]()
        match.knowledge, shortest = self.planner.knowledge, inf
        if is_contest(self.goal, match.state, self.planner.knowledge):
            self.revisions.append(
                Revision(match.state.frame, "the start", self.planner.plan(match.state, self.goal))
            )
            return contest(match, self.planner.knowledge, self.max_commands)
        while not match.achieved:
            left = self.max_commands - len(match.commands)
            if match.over:
                return "the game is over"
            causes[cause] += cause != FINISHED
            if len(self.revisions) > MAX_REPAIRS or causes[cause] > MAX_REPEATS:
                return "out of time"
            if left <= 0 and not self._running:
                return "out of commands"
            plan = self._revised(cause, left)
            if len(plan.steps) < shortest:
                shortest, causes = len(plan.steps), Counter()
            if plan.steps:
                cause = self._follow(plan)
            elif plan.status == "no_command" and left > 0 and (command := self._untried()):
                self._record(match.perform(command))
                cause = f"{text(command)} was explored"
            else:
                return plan.verdict if left > 0 else "out of commands"
        return "achieved"

    def _revised(self, cause: str, commands_left: int) -> Plan:
        unfinished = list(self._unfinished())
        plan = self.planner.repair(self.match.state, self.goal, unfinished, max(0, commands_left))
        self.revisions.append(Revision(self.match.state.frame, cause, plan))
        executions = {step.command: running for step, running in self._running.values()}
        steps = dict(enumerate(plan.steps, 1))
        self._running = {n: (s, executions.pop(s.command)) for n, s in steps.items() if s.under_way}
        self._waiting = {n: s for n, s in steps.items() if not s.under_way}
        for dropped in executions.values():
            for execution in dropped:
                self.match.stop(execution)
        return plan

    def _unfinished(self) -> Iterator[Step]:
        for step, executions in self._running.values():
            spent = self.match.state.frame - max(
                self.revisions[-1].frame, executions[0].trace.frame
            )
            yield replace(step, under_way=True, frames=max(1, step.frames - spent))
        yield from self._waiting.values()

    def _follow(self, plan: Plan) -> str:
        """Carries the plan out until it is done or needs repair, and says why it stopped."""
        match, last_progress = self.match, self.match.state.frame
        while not match.achieved or (self.bank and self._running_to_an_end()):
            before = match.state.copy()
            if not match.achieved and self._dispatch(plan):
                last_progress = before.frame
            if stuck := self._stuck():
                return stuck
            lone = len(plan.steps) == 1 and not stock_of(plan.steps[0]) and not before.fog
            match.advance(None if lone else LOOK_EVERY)
            if before.fog:
                self.planner.scout.look(match.state)
            if (
                cause := self._collect()
                or self._surprise(before)
                or (match.over and "the game ended")
            ):
                return cause
            if match.state.frame - last_progress > 2 * match.state.schema.patience:
                self._running.clear()
                return "nothing has started for too long"
        return "achieved"

    def _running_to_an_end(self) -> bool:
        return any(not stock_of(step) for step, _ in self._running.values())

    def _dispatch(self, plan: Plan) -> bool:
        """Starts the steps whose turn it is. Those of a timetable keep their order."""
        match, in_order = self.match, True
        unfinished = {
            *self._waiting,
            *(n for n, (step, _) in self._running.items() if not stock_of(step)),
        }
        blocked = {after for before, after in plan.orderings if before in unfinished}
        state, ready = match.state.copy(), {}
        commands_left = self.max_commands - len(match.commands)
        for number, step in self._waiting.items():
            timed = step.start is not None
            due = number not in blocked and (not timed or (in_order and _affordable(step, state)))
            in_order = in_order and (due or not timed)
            if due and (commands_left := commands_left - len(step.commands)) >= 0:
                ready[number] = step
                _pay(step, state)
        for number, step in ready.items():
            actors = step.actors(state.schema)
            self._running = {n: r for n, r in self._running.items() if r[1][0].actor not in actors}
            self._running[number] = (self._waiting.pop(number), match.start(list(step.commands)))
        return bool(ready)

    def _stuck(self) -> str | None:
        """Why nothing more can come of the plan, if that is so."""
        if self._running_to_an_end():
            return None
        coming = {
            (stock_of(step), self.match.state.schema.player) for step, _ in self._running.values()
        }
        first = next(iter(self._waiting.values()), None)
        wants = first.needs if first else self.revisions[-1].plan.goal
        lacking = [need for need in wants if not is_true(need, self.match.state)]
        if lacking and all(subject(need) in coming for need in lacking):
            return None
        if len(self.match.commands) >= self.max_commands:
            self._running.clear()
        return f"{text(lacking[0])} did not come about" if lacking else FINISHED

    def _collect(self) -> str | None:
        """Takes in the steps that have finished. Returns the cause if one failed."""
        match, cause = self.match, None
        for number, (step, executions) in list(self._running.items()):
            ended = all(execution.trace.ended is not None for execution in executions)
            done = self._has_happened(step, executions[0]) if step.effects else ended
            if stock_of(step):
                done, over = False, ended
            else:
                over = done or all(map(match.settled, executions))
            if not over:
                continue
            del self._running[number]
            for execution in executions:
                match.stop(execution)
            if not (step.helpers or stock_of(step)):
                self._record(executions[0].trace)
            if not done:
                self.planner.note_failure(
                    step.command, executions[0].trace.start(match.state.schema), match.state
                )
                cause = f"{text(step.command)} failed"
            elif step.made:
                self._name(step, executions[0])
        return cause

    def _has_happened(self, step: Step, execution: Execution) -> bool:
        now = self.match.state
        if step.made:
            return execution.trace.ended is not None and self._product(step, execution) is not None
        before = Situation(execution.trace.start(now.schema))
        for effect in step.effects:
            if effect[0] in ("increase", "decrease", "yields"):
                effect = (
                    "<" if effect[0] == "decrease" else ">",
                    effect[1],
                    before.value(effect[1]),
                )
            if not is_true(effect, now):
                return False
        return True

    def _product(self, step: Step, execution: Execution) -> Id | None:
        _, kind, owner = product_of(step)
        old = {entity["id"] for entity in execution.trace.entities} | self._claimed
        return next((e for e in self.match.state.ready(owner, kind) if e not in old), None)

    def _name(self, step: Step, execution: Execution) -> None:
        """Gives the steps on an entity that did not exist yet its real id."""
        if (entity := self._product(step, execution)) is not None:
            self._claimed.add(entity)
            self._waiting = {
                n: renamed(s, {str(step.made): entity}) for n, s in self._waiting.items()
            }

    def _surprise(self, before: State) -> str | None:
        """A change that no step meant to make, if it breaks a link or a step's prospects."""
        now = self.match.state
        found = [
            e
            for e in now.living()
            if e not in before.entities and e not in now.living(now.schema.player)
        ]
        lost = [e for e in before.living(now.schema.player) if not now.exists(e)]
        if found and (now.fog and not self.revisions[-1].plan.goal):
            self._waiting.clear()
            self._running = {n: r for n, r in self._running.items() if r[0].start is not None}
            return f"{found[0]} came into sight"
        if found or lost:
            return f"{found[0]} appeared" if found else f"{lost[0]} was lost"
        return None

    def _untried(self) -> Command | None:
        """A command of which nothing is known, aimed at the goal."""
        state = self.match.state
        tried = {*self.planner.knowledge.executions, *(c[0] for c in self.match.commands)}
        untried = [
            command
            for command in state.schema.commands
            if command.name not in tried and not command.tactic
        ]
        options = (aimed(c, state, self.goal, dice) for dice in (None, self.dice) for c in untried)
        return next(filter(None, options), None)

    def _record(self, trace: Trace) -> None:
        if self.match.keep(trace) and self.bank:
            self.bank.add(trace, self.stage, "play", self.match.achieved)
            self.planner.knowledge = self.bank.knowledge(exact=False)


def _affordable(step: Step, state: State) -> bool:
    return all(is_true(need, state) for need in step.needs)


def _pay(step: Step, state: State) -> None:
    for effect in step.effects:
        if effect[0] == "decrease" and effect[1][0] in state.schema.stocks:
            name, player = effect[1]
            state.set(player, name, state.get(player, name) - effect[2])
