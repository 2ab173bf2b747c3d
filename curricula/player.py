"""Plan, act, repair: one command at a time, in any game that has no prior's executor.

Each command is given only if the plan, or its policy for chance, foresaw the state that the game is
in. After anything else the events are refitted, and the plan is checked again from that state.
"""

from collections import Counter
from dataclasses import dataclass, field
from math import inf
from random import Random

from drillmaster.curricula.experience import Experience
from drillmaster.curricula.match import Match
from drillmaster.kb.relations import Command, text
from drillmaster.kb.state import Trace
from drillmaster.planner.course import Course, Sighting
from drillmaster.planner.explore import aimed
from drillmaster.planner.plan import MAX_STEPS, Plan, Revision
from drillmaster.planner.planner import Planner, Request
from drillmaster.planner.problem import Goal
from drillmaster.planner.truth import holding

IMPLAUSIBLE = 1e-3  # the chance of a run of misses that shows the events to be wrong
MAX_FAILURES = 4  # of one command in a row; before that it is given again if nothing else serves
MAX_SURPRISES = 8  # after one command, and
MAX_REPAIRS = 100  # in all, and
MAX_TURNS = 2000  # beyond the plan's steps, while the plan gets no shorter
REFITS = (1, 2, 3, 5, 8, 13, 21, 34)  # at these surprises, since each refit takes its time


@dataclass
class Stall:
    """All that has happened since the plan was last shorter than ever."""

    steps: float = inf
    turns: int = 0
    surprises: Counter[Command] = field(default_factory=Counter)


@dataclass
class Player:
    match: Match
    experience: Experience
    rng: Random
    max_commands: int = MAX_STEPS
    revisions: list[Revision] = field(default_factory=list)
    _banned: set[Command] = field(default_factory=set)
    _failures: Counter[Command] = field(default_factory=Counter)
    _luck: dict[Command, float] = field(default_factory=dict)  # of its latest misses
    _stall: Stall = field(default_factory=Stall)
    _surprises: int = 0

    def run(self) -> str:
        """Plays until the goal is achieved or nothing is left to try, and says which."""
        match, course, cause = self.match, None, "the start"
        self._planner = Planner(self.experience.knowledge)
        while not (verdict := self._verdict()):
            found = self._repaired(course)
            course = found if isinstance(found, Course) else None
            plan = found.plan if isinstance(found, Course) else found
            self.revisions.append(Revision(match.state.frame, cause, plan))
            if course and plan.steps:
                cause = self._follow(course)
            elif command := self._untried():
                self._perform(command)
                self.experience.refit()
                cause = f"{text(command)} was explored"
            else:
                return self._explained(plan)
        return verdict

    def _verdict(self) -> str | None:
        match, stall = self.match, self._stall
        if match.achieved:
            return "achieved"
        if match.over:
            return "the game is over"
        if len(match.commands) >= self.max_commands:
            return "out of commands"
        is_stuck = stall.surprises.total() > MAX_REPAIRS or stall.turns > MAX_TURNS + stall.steps
        return "out of time" if is_stuck else None

    def _repaired(self, course: Course | None) -> Course | Plan:
        match = self.match
        if self._planner.knowledge is not self.experience.knowledge:
            self._planner = Planner(self.experience.knowledge)
        assert match.goal
        goal = Goal.of(match.goal).without(match.reached)
        left, rest = (
            self.max_commands - len(match.commands),
            course.rest(match.state) if course else (),
        )
        request = Request(match.state.copy(), goal, left, frozenset(self._banned), list(rest))
        found = self._planner.course(request, course)
        pardoned = {command for command in self._banned if self._failures[command] < MAX_FAILURES}
        if pardoned and not (isinstance(found, Course) and found.is_sound):
            self._banned -= pardoned
            return self._repaired(course)
        return found

    def _follow(self, course: Course) -> str:
        """Carries the plan out until it is done or needs repair, and says why it stopped."""
        reached = len(self.match.reached)
        while not self._verdict() and (command := course.command()):
            trace = self._perform(command)
            sighting = course.observe(self.match.state)
            left, self._stall.turns = len(course.plan.steps) - course.done, self._stall.turns + 1
            if left < self._stall.steps or reached < len(self.match.reached):
                self._stall = Stall(left if reached == len(self.match.reached) else inf)
                reached = len(self.match.reached)
            if self._has_failed(command, sighting):
                self._take_in(command)
                return f"{text(command)} failed"
            if not sighting.foreseen and not self.match.achieved:
                if not self.experience.explains(trace):
                    self._take_in(command)
                return self._departure(course, command)
        self._stall.surprises[()] += 1
        return "the plan was finished" if course.is_done else "chance left no way on"

    def _has_failed(self, command: Command, sighting: Sighting) -> bool:
        if not sighting.missed:
            self._luck.pop(command, None)
            self._failures.pop(command, None)
            return False
        self._luck[command] = self._luck.get(command, 1.0) * sighting.miss_chance
        if self._luck[command] >= IMPLAUSIBLE:
            return False
        del self._luck[command]
        self._failures[command] += 1
        self._banned.add(command)
        return True

    def _take_in(self, command: Command) -> None:
        """Learns from a surprise."""
        self._surprises += 1
        self._stall.surprises[command] += 1
        if self._stall.surprises[command] >= MAX_SURPRISES:
            self._banned.add(command)
            self._failures[command] = MAX_FAILURES
        if self._surprises in REFITS and not self._verdict():
            self.experience.refit()

    def _departure(self, course: Course, command: Command) -> str:
        relations = [link.relation for link in course.links()]
        intact = holding(self._planner.domain, relations, self.match.state)
        if broken := [relation for relation in relations if relation not in intact]:
            return f"{text(broken[0])} did not hold after {text(command)}"
        return f"{text(command)} led to a state that the plan did not foresee"

    def _perform(self, command: Command) -> Trace:
        trace = self.match.perform(command)
        self.match.traces.append(trace)
        self.experience.add(trace, self.match.achieved)
        return trace

    def _untried(self) -> Command | None:
        """A command of which nothing is known, aimed at the goal."""
        state, knowledge = self.match.state, self.experience.knowledge
        tried = {*knowledge.executions, *(event.command for event in knowledge.events)}
        tried |= {command[0] for command in self.match.commands}
        untried = [c for c in state.schema.commands if c.name not in tried and not c.tactic]
        assert self.match.goal
        goal = ("and", *Goal.of(self.match.goal).relations)
        options = (aimed(c, state, goal, rng) for rng in (None, self.rng) for c in untried)
        return next(filter(None, options), None)

    def _explained(self, plan: Plan) -> str:
        """Why the goal is given up."""
        verdict = plan.verdict
        if plan.status == "impossible" and self.max_commands < MAX_STEPS:
            verdict = "out of commands"
        if failed := [c for c in self.match.commands if self._failures[c] >= MAX_FAILURES]:
            verdict = f"{text(failed[-1])} keeps failing, and there is no other way"
        if lost := self.match.losses():
            verdict = f"{', '.join(map(str, lost))} was lost, and {verdict}"
        return verdict
