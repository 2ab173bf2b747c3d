"""Plan, act, repair: one command at a time, in any game that has no prior's executor.

Each command is given only if the plan, or its policy for chance, foresaw the state that the game is
in. After anything else the events are refitted, and the plan is checked again from that state.
"""

from collections import Counter
from dataclasses import dataclass, field, replace
from math import inf
from random import Random

from drillmaster.curricula.experience import Experience
from drillmaster.curricula.match import Match
from drillmaster.kb.relations import Command, text
from drillmaster.kb.schema import Signature
from drillmaster.kb.state import Trace
from drillmaster.planner.course import Course, Sighting
from drillmaster.planner.explore import aimed
from drillmaster.planner.plan import MAX_STEPS, Plan, Revision
from drillmaster.planner.planner import Planner
from drillmaster.planner.problem import Goal, Request
from drillmaster.planner.truth import holding

Distance = tuple[float, float]  # from the goal: the parts of a `most` reached, negated; steps left

FAR = (0, inf)
IMPLAUSIBLE = 1e-3  # the chance of a run of misses that shows the events to be wrong
MAX_WAIVERS = 3  # failures, of plans that do without a confirmed precondition
MAX_FAILURES = 4  # of one command in a row; before that it is given again if nothing else serves
# While the goal comes no nearer:
MAX_SURPRISES = 8  # after one command
MAX_SETBACKS = 100  # in all
GAMBLE = 8  # the setbacks that a failure counts for, where a presumption did not hold
MAX_TURNS = 2000  # beyond the plan's steps
REFITS = (1, 2, 3, 5, 8, 13, 21, 34)  # at these surprises, since each refit takes its time
REPAIR_WORK, REPAIR_FACTOR = 200_000_000, 4  # a repair gets this, or so many times the first plan's


@dataclass
class Stall:
    """All that has happened since the goal was last nearer than ever."""

    distance: Distance = FAR
    turns: int = 0
    setbacks: Counter[Command] = field(default_factory=Counter)
    surprises: dict[Command, Distance] = field(default_factory=dict)  # the nearest after each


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
    _waivers: int = 0  # that have failed
    _work: float = 0  # for a repair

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
        is_stuck = (
            stall.setbacks.total() > MAX_SETBACKS or stall.turns > MAX_TURNS + stall.distance[1]
        )
        return "out of time" if is_stuck else None

    def _repaired(self, course: Course | None) -> Course | Plan:
        match = self.match
        if self._planner.knowledge is not self.experience.knowledge:
            self._planner = Planner(self.experience.knowledge)
        assert match.goal
        request = Request(
            match.state.copy(),
            Goal.of(match.goal).without(match.reached),
            self.max_commands - len(match.commands),
            frozenset(self._banned),
            list(course.rest(match.state) if course else ()),
            self._work or inf,
        )
        found = self._planner.course(request, course)
        if isinstance(found, Course) and not self._work:
            self._work = max(REPAIR_WORK, REPAIR_FACTOR * found.task.work.done)
        pardoned = {command for command in self._banned if self._failures[command] < MAX_FAILURES}
        if pardoned and not (isinstance(found, Course) and found.is_sound):
            self._banned -= pardoned
            return self._repaired(course)
        missing = found.missing if isinstance(found, Plan) else None
        if missing and self._waivers < MAX_WAIVERS and not self._unknown():
            bolder = self._planner.course(replace(request, waived=missing))
            return bolder if isinstance(bolder, Course) else found
        return found

    def _follow(self, course: Course) -> str:
        """Carries the plan out until it is done or needs repair, and says why it stopped."""
        while not self._verdict() and (command := course.command()):
            is_gamble, trace = course.is_gamble, self._perform(command)
            sighting = course.observe(self.match.state)
            distance = (-len(self.match.reached), len(course.plan.steps) - course.done)
            self._stall = Stall(distance) if distance < self._stall.distance else self._stall
            self._stall.turns += 1
            is_waiver = is_gamble and course.task.grounding.request.waived is not None
            if self._has_failed(command, sighting):
                self._waivers += is_waiver
                self._failures[command] += 1 + MAX_FAILURES * is_gamble  # not tried again
                self._stall.setbacks[command] += GAMBLE if is_gamble else 1
                is_understood = (
                    self._refits() and not sighting.miss_chance and self.experience.explains(trace)
                )
                if not is_understood or self._failures[command] >= MAX_FAILURES:
                    self._banned.add(command)
                return f"{text(command)} failed"
            if not sighting.foreseen and not self.match.achieved:
                if not self.experience.explains(trace):
                    self._note_surprise(command, distance)
                    self._refits()
                appeared = sighting.made and f"{sighting.made[0]} appeared"
                return appeared or self._departure(course, command)
            if is_waiver and not self.experience.explains(trace):
                self._refits()
        self._stall.setbacks[()] += 1
        return "the plan was finished" if course.is_done else "chance left no way on"

    def _has_failed(self, command: Command, sighting: Sighting) -> bool:
        if not sighting.missed:
            self._luck.pop(command, None)
            self._failures.pop(command, None)
            return False
        luck = self._luck.pop(command, 1.0) * sighting.miss_chance
        if luck >= IMPLAUSIBLE:
            self._luck[command] = luck
        return luck < IMPLAUSIBLE

    def _note_surprise(self, command: Command, distance: Distance) -> None:
        """A command that keeps surprising, with the goal no nearer, leads round in a circle."""
        stall = self._stall
        if distance < stall.surprises.get(command, FAR):
            stall.surprises[command] = distance
            return
        stall.setbacks[command] += 1
        if stall.setbacks[command] >= MAX_SURPRISES:
            self._banned.add(command)
            self._failures[command] = MAX_FAILURES

    def _refits(self) -> bool:
        self._surprises += 1
        if is_due := self._surprises in REFITS and not self._verdict():
            self.experience.refit()
        return is_due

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

    def _unknown(self) -> list[Signature]:
        knowledge = self.experience.knowledge
        tried = {*knowledge.executions, *(event.command for event in knowledge.events)}
        tried |= {command[0] for command in self.match.commands}
        return [c for c in self.match.state.schema.commands if c.name not in tried and not c.tactic]

    def _untried(self) -> Command | None:
        """A command of which nothing is known, aimed at the goal."""
        state, untried = self.match.state, self._unknown()
        assert self.match.goal
        goal = ("and", *Goal.of(self.match.goal).relations)
        options = (aimed(c, state, goal, rng) for rng in (None, self.rng) for c in untried)
        return next(filter(None, options), None)

    def _explained(self, plan: Plan) -> str:
        """Why the goal is given up."""
        verdict = plan.verdict
        if plan.status == "impossible" and self.max_commands < MAX_STEPS:
            verdict = "out of commands"
        if failed := [c for c in self.match.commands if self._failures[c] == MAX_FAILURES]:
            verdict = f"{text(failed[-1])} keeps failing, and there is no other way"
        if lost := self.match.losses():
            verdict = f"{', '.join(map(str, lost))} was lost, and {verdict}"
        return verdict
