"""The general planner as a source of plans: one command at a time, in any game.

Each command is given only if the plan, or its policy for chance, foresaw the state that the game is
in. After anything else the events are refitted, and the plan is checked again from that state.
"""

from collections import Counter
from dataclasses import dataclass, field, replace
from math import inf

from drillmaster.agent_bridge.protocol import Frames
from drillmaster.curricula.match import Execution
from drillmaster.curricula.plan_source import LOOK_EVERY, PlanSource
from drillmaster.kb.relations import Command, Relation, atoms, text
from drillmaster.kb.state import Trace
from drillmaster.planner.course import Course, Sighting
from drillmaster.planner.plan import MAX_STEPS, Plan
from drillmaster.planner.planner import Planner
from drillmaster.planner.problem import Request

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
class Player(PlanSource):
    _course: Course | None = None
    _running: Execution | None = None
    _is_gamble: bool = False  # the running command does without a presumption
    _spanning: list[Relation] | None = None  # the links that are watched while it runs
    _banned: set[Command] = field(default_factory=set)
    _failures: Counter[Command] = field(default_factory=Counter)
    _luck: dict[Command, float] = field(default_factory=dict)  # of its latest misses
    _stall: Stall = field(default_factory=Stall)
    _surprises: int = 0
    _waivers: int = 0  # that have failed
    _work: float = 0  # for a repair

    def __post_init__(self) -> None:
        self._planner = Planner(self.experience.knowledge)

    def revised(self, cause: str) -> Plan | None:
        course = self._course
        found = self._repaired(replace(course, key=None) if course and self._running else course)
        if self._running:  # it is called off only if another command now serves better
            if isinstance(found, Plan) or found.command() in (None, self._running.trace.command):
                self._spanning = []
                return None
            self.match.stop(self._running)
            self._running = None
            self._stall.setbacks[()] += 1
        self._course = found if isinstance(found, Course) else None
        return found.plan if isinstance(found, Course) else found

    def due(self) -> list[Command]:
        if self._running or not self._course or not (command := self._course.command()):
            return []
        self._is_gamble = self._course.is_gamble
        return [command]

    def started(self, executions: list[Execution]) -> None:
        [self._running], self._spanning = executions, None

    def obstacle(self) -> str | None:
        if self._running or not self._course:
            return None
        self._stall.setbacks[()] += 1
        return "the plan was finished" if self._course.is_done else "chance left no way on"

    def watched(self) -> list[Relation]:
        """Between commands the whole state is compared with the plan's, which covers every link.

        During one, what speaks of its own entities may be false for a while, and is left out.
        """
        running, course = self._running, self._course
        if not (running and course and running.trace.ended is None and self.commands_left):
            return []
        if self._spanning is None:
            own = {*running.trace.command[1:]} & self.match.state.entities.keys()
            links = [link for link in course.links() if link.target != course.done + 1]
            relations = [k.relation for k in links if own.isdisjoint(atoms(k.relation))]
            self._spanning = self.match.holding(
                relations, running.trace.start(self.match.state.schema)
            )
        return self._spanning

    def observe(self, run: Frames) -> str | None:
        assert self._running and self._course
        if not self.match.settled(self._running):
            return None
        trace, self._running = self.match.stop(self._running), None
        self.keep(trace)
        return self._judged(self._course, trace)

    def explored(self, trace: Trace) -> None:
        self.keep(trace)
        self.experience.refit()

    @property
    def pace(self) -> int | None:
        """A command without an actor counts as ended at the first look."""
        return LOOK_EVERY if self._running and self._running.actor is not None else None

    @property
    def lingers(self) -> bool:
        return self._running is not None

    @property
    def is_stalled(self) -> bool:
        stall = self._stall
        return stall.setbacks.total() > MAX_SETBACKS or stall.turns > MAX_TURNS + stall.distance[1]

    def _repaired(self, course: Course | None) -> Course | Plan:
        match = self.match
        if self._planner.knowledge is not self.experience.knowledge:
            self._planner = Planner(self.experience.knowledge)
        request = Request(
            match.state.copy(),
            self.goal,
            self.commands_left,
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
        if missing and self._waivers < MAX_WAIVERS and not self.unknown():
            bolder = self._planner.course(replace(request, waived=missing))
            return bolder if isinstance(bolder, Course) else found
        return found

    def _judged(self, course: Course, trace: Trace) -> str | None:
        """Why the plan needs repair after this execution, if it does."""
        command, is_gamble = trace.command, self._is_gamble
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
        return None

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
        if is_due := self._surprises in REFITS and not self.verdict():
            self.experience.refit()
        return is_due

    def _departure(self, course: Course, command: Command) -> str:
        relations = [link.relation for link in course.links()]
        intact = self.match.holding(relations)
        if broken := [relation for relation in relations if relation not in intact]:
            return f"{text(broken[0])} did not hold after {text(command)}"
        return f"{text(command)} led to a state that the plan did not foresee"

    def _why_not(self, plan: Plan) -> str:
        verdict = plan.verdict
        if plan.status == "impossible" and self.max_commands < MAX_STEPS:
            state, banned = self.match.state.copy(), frozenset(self._banned)
            free = self._planner.course(Request(state, self.goal, banned=banned, work=REPAIR_WORK))
            is_shut = isinstance(free, Plan) and free.status == plan.status
            verdict = verdict if is_shut and self.commands_left else "out of commands"
        if failed := [c for c in self.match.commands if self._failures[c] == MAX_FAILURES]:
            verdict = f"{text(failed[-1])} keeps failing, and there is no other way"
        return verdict
