"""The RTS prior's planner as a source of plans. Steps that a plan leaves unordered run at once."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from math import inf
from typing import NamedTuple

from drillmaster.agent_bridge.protocol import Frames
from drillmaster.curricula.match import Execution
from drillmaster.curricula.plan_source import LOOK_EVERY, PlanSource
from drillmaster.kb.relations import MOST, Command, Id, Relation, subject, substitute, text
from drillmaster.kb.state import State, Trace
from drillmaster.planner.plan import Plan, Step
from drillmaster.priors.rts import orders_only
from drillmaster.priors.rts.battlefield import life_of
from drillmaster.priors.rts.drafts import stock_of
from drillmaster.priors.rts.fights.watching import as_seen
from drillmaster.priors.rts.matches import is_match
from drillmaster.priors.rts.planning.assaults import ENOUGH
from drillmaster.priors.rts.planning.goals import awaited
from drillmaster.priors.rts.planning.monitor import Monitor
from drillmaster.priors.rts.planning.planner import Planner
from drillmaster.priors.rts.planning.progress import has_happened, product, turns
from drillmaster.priors.rts.planning.protection import Protection
from drillmaster.priors.rts.planning.selectors import Selector
from drillmaster.priors.rts.planning.steps import renamed
from drillmaster.priors.rts.situation import is_true

MAX_REPAIRS = 2000
MAX_REPEATS = 8  # of repairs for one and the same cause, while the plan gets no shorter
OVERDUE, GRACE = 3, 600  # times a step's frames, and further frames
FINISHED = "the plan was finished"


class Running(NamedTuple):
    step: Step
    executions: list[Execution]  # the actor's, then its helpers'


@dataclass
class RtsPlayer(PlanSource):
    selector: Selector = None
    enough: float = ENOUGH
    _waiting: dict[int, Step] = field(default_factory=dict)
    _running: dict[int, Running] = field(default_factory=dict)
    _due: list[int] = field(default_factory=list)
    _doomed: Step | None = None  # its turn has come, but it can no longer work
    _claimed: set[Id] = field(default_factory=set)  # new entities whose maker is known
    _causes: Counter[str] = field(default_factory=Counter)  # since the plan was last shorter
    _protected: list[Id] = field(default_factory=list)
    _times: list[Relation] = field(default_factory=list)  # the goal's relations on the frame
    _shortest: float = inf
    _repairs: int = 0

    def __post_init__(self) -> None:
        self.planner = Planner(orders_only(self.experience.knowledge), self.selector, self.enough)
        self.match.knowledge = self.experience.knowledge
        self._plan, self._seen = Plan("planned"), self.match.state.copy()
        self._monitor = Monitor(self._plan, self._seen)
        self._revised_at = self._started_at = self._seen.frame

    def revised(self, cause: str) -> Plan:
        state = self.match.state
        self._repairs += 1
        self._causes[cause] += cause != FINISHED
        assert self.match.goal
        goal = (MOST, *self.goal.relations) if self.match.goal[0] == MOST else self.match.goal
        plan = self.planner.repair(state, goal, list(self._unfinished()), self.commands_left)
        if len(plan.steps) < self._shortest:
            self._shortest, self._causes = len(plan.steps), Counter()
        executions = {step.command: running for step, running in self._running.values()}
        steps = dict(enumerate(plan.steps, 1))
        self._running = {
            n: Running(s, executions.pop(s.command)) for n, s in steps.items() if s.under_way
        }
        self._waiting = {n: s for n, s in steps.items() if not s.under_way}
        for dropped in executions.values():
            for execution in dropped:
                self.match.stop(execution)
        self._plan, self._monitor, self._seen = plan, Monitor(plan, state), state.copy()
        for number, (step, running) in self._running.items():
            self._monitor.start(number, step, running[0].trace.start(state.schema), state)
        self._protected = Protection(self.planner.knowledge, plan.goal).units(state)
        self._times = [relation for relation in plan.goal if awaited(relation, state)]
        self._revised_at = self._started_at = state.frame
        return plan

    def due(self) -> list[Command]:
        self._due = [] if self.match.achieved else list(self._turns())
        steps, state = [self._waiting[number] for number in self._due], self.match.state
        aged = steps if state.frame > self._revised_at else []
        self._doomed = next((s for s in aged if not self.planner.can_work(s, state)), None)
        return [] if self._doomed else [command for step in steps for command in step.commands]

    def started(self, executions: list[Execution]) -> None:
        state, actors = self.match.state, {execution.actor for execution in executions}
        for number in [n for n, r in self._running.items() if r.executions[0].actor in actors]:
            del self._running[number]
            self._monitor.drop(number)
        given = iter(executions)
        for number in self._due:
            step = self._waiting.pop(number)
            self._running[number] = Running(step, [next(given) for _ in step.commands])
            self._monitor.start(number, step, state, state)
        self._started_at = state.frame

    def watched(self) -> list[Relation]:
        """With no command left, a repair could only call off what may still succeed."""
        return self._monitor.in_force() if self.commands_left else []

    def obstacle(self) -> str | None:
        if self._doomed:
            return f"{text(self._doomed.command)} had become unlikely"
        if self._is_running_to_an_end():
            return None
        state = self.match.state
        first = next(iter(self._waiting.values()), None)
        wants = first.needs if first else substitute(self._plan.goal, self._monitor.names)
        lacking = [relation for relation in wants if not is_true(relation, state)]
        if lacking and all(map(self._is_coming, lacking)):
            return None
        if not self.commands_left:
            self._running.clear()
        return f"{text(lacking[0])} did not come about" if lacking else FINISHED

    def observe(self, run: Frames) -> str | None:
        state, before = self.match.state, self._seen
        self._seen = state.copy()
        if state.fog:
            self.planner.scout.look(state)
        cause = self._collect() or self._surprise(before) or self._harm(before)
        cause = self._stance(before) or cause
        is_overdue = state.frame - self._started_at > 2 * state.schema.patience + self._plan.frames
        if not cause and is_overdue:
            self._running.clear()
            cause = "nothing has started for too long"
        if cause and (self.match.achieved or self.match.over):
            self._running.clear()
        return cause

    def can_follow(self, plan: Plan) -> bool:
        return bool(plan.steps or self._wait)

    def may_explore(self, plan: Plan) -> bool:
        return plan.status == "no_command" and self.commands_left > 0

    def explored(self, trace: Trace) -> None:
        self._record(trace)

    @property
    def pace(self) -> int | None:
        is_last = len(self._plan.steps) == 1 and not self.commands_left
        is_idle = is_last and not (stock_of(self._plan.steps[0]) or self.match.state.fog)
        return min(LOOK_EVERY, self._wait) if self._wait else None if is_idle else LOOK_EVERY

    @property
    def is_busy(self) -> bool:
        return bool(self._running or self._wait)

    @property
    def lingers(self) -> bool:
        """What is being learned from is recorded to its end."""
        return bool(self.match.achieved and self.experience.bank and self._is_running_to_an_end())

    @property
    def is_stalled(self) -> bool:
        return self._repairs > MAX_REPAIRS or max(self._causes.values(), default=0) > MAX_REPEATS

    @property
    def _wait(self) -> int:
        """The frames until the next time that the goal names; 0 if there is none."""
        state = self.match.state
        times = filter(None, (awaited(relation, state) for relation in self._times))
        return min(times, default=state.frame) - state.frame

    def _why_not(self, plan: Plan) -> str:
        if self.match.goal and is_match(self.match.goal, self.match.state):
            return "a match needs the game's primitive commands; learn its curriculum again"
        if plan.status == "impossible" and plan.missing:
            return f"{text(plan.missing)} can no longer come about"
        return super()._why_not(plan)

    def _is_coming(self, relation: Relation) -> bool:
        """Whether time or gathering will make it true."""
        state = self.match.state
        coming = {(stock_of(step), state.schema.player) for step, _ in self._running.values()}
        is_past = (
            relation[0] == "="
            and subject(relation) in coming
            and is_true((">", *relation[1:]), state)
        )
        return bool(awaited(relation, state)) or (subject(relation) in coming and not is_past)

    def _stance(self, before: State) -> str | None:
        """What the enemy is seen to do unprovoked counts for the rest of this game."""
        if not (
            self.commands_left
            and (known := as_seen(self.planner.knowledge, before, self.match.state))
        ):
            return None
        self.planner.knowledge = known
        return "the enemy has shown what it does unprovoked"

    def _harm(self, before: State) -> str | None:
        """A loss of life by a protected unit that has no order."""
        state = self.match.state
        busy = {e.actor for running in self._running.values() for e in running.executions}
        for unit in (unit for unit in self._protected if unit not in busy and self.commands_left):
            if (life := life_of(state, unit)) < life_of(before, unit):
                return f"the life of {unit} fell to {life:g}"
        return None

    def _unfinished(self) -> Iterator[Step]:
        for step, executions in self._running.values():
            spent = self._spent(executions[0])
            yield replace(step, under_way=True, frames=max(1, step.frames - spent))
        yield from self._waiting.values()

    def _is_running_to_an_end(self) -> bool:
        return any(not stock_of(step) for step, _ in self._running.values())

    def _turns(self) -> Iterator[int]:
        unfinished = {
            *self._waiting,
            *(n for n, (step, _) in self._running.items() if not stock_of(step)),
        }
        blocked = {after for before, after in self._plan.orderings if before in unfinished}
        return turns(self._waiting, blocked, self.match.state, self.commands_left)

    def _collect(self) -> str | None:
        """Takes in the steps that have finished. Returns the cause if one failed."""
        match, cause = self.match, None
        for number, (step, executions) in list(self._running.items()):
            ended = all(execution.trace.ended is not None for execution in executions)
            done = self._has_happened(step, executions[0]) if step.effects else ended
            if stock_of(step):
                done, over = False, ended
            else:
                over = (
                    done
                    or all(map(match.settled, executions))
                    or self._is_overdue(step, executions[0])
                )
            if not over:
                continue
            del self._running[number]
            self._monitor.finish(number)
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

    def _is_overdue(self, step: Step, execution: Execution) -> bool:
        """A lone unit that takes far longer than it should is stuck. A trace to learn from runs on."""
        if step.start is not None or step.helpers or self.experience.bank or not self.commands_left:
            return False
        return self._spent(execution) > OVERDUE * step.frames + GRACE

    def _spent(self, execution: Execution) -> int:
        """The frames since its step was last estimated."""
        return self.match.state.frame - max(self._revised_at, execution.trace.frame)

    def _has_happened(self, step: Step, execution: Execution) -> bool:
        if step.made:
            return product(step, execution.trace, self.match.state, self._claimed) is not None
        return has_happened(step, execution.trace, self.match.state)

    def _name(self, step: Step, execution: Execution) -> None:
        """Gives the steps on an entity that did not exist yet its real id."""
        if (entity := product(step, execution.trace, self.match.state, self._claimed)) is not None:
            self._claimed.add(entity)
            if self.match.film:
                self.match.film.names.append((self.match.state.frame, str(step.made), entity))
            self._monitor.names[str(step.made)] = entity
            self._waiting = {
                n: renamed(s, {str(step.made): entity}) for n, s in self._waiting.items()
            }

    def _surprise(self, before: State) -> str | None:
        """A change that no step meant to make, if it breaks a link or a step's prospects."""
        now = self.match.state
        ours = set(now.living(now.schema.player))
        found = [e for e in now.living() if e not in before.entities and e not in ours]
        lost = [
            e for e in before.living(now.schema.player) if not now.exists(e) and self._counts_on(e)
        ]
        if found and (now.fog and not self._plan.goal):
            self._waiting.clear()
            self._running = {n: r for n, r in self._running.items() if r.step.start is not None}
            return f"{found[0]} came into sight"
        if found or lost:
            return f"{found[0]} appeared" if found else f"{lost[0]} was lost"
        return None

    def _counts_on(self, unit: Id) -> bool:
        """A timetable counts on every unit, for its income and what it provides."""
        steps = (*self._waiting.values(), *(running.step for running in self._running.values()))
        schema = self.match.state.schema
        return unit in self._protected or any(
            step.start is not None or unit in step.actors(schema) for step in steps
        )

    def _record(self, trace: Trace) -> None:
        if self.match.keep(trace) and (bank := self.experience.bank):
            self.experience.add(trace, self.match.achieved)
            self.experience.knowledge = bank.knowledge(exact=False)
            self.planner.knowledge = orders_only(self.experience.knowledge)
