"""Learns with no teacher: goes where the learner is unsure, and tries the command there.

It takes what gains most first. When nothing in reach clears the bar, it loads a map again; when a
round of loads has found nothing either, it lowers the bar, until nothing is worth an execution.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import cycle
from random import Random

import numpy as np

from drillmaster.agent_bridge.client import Client
from drillmaster.curricula.bank import Bank
from drillmaster.curricula.match import Match
from drillmaster.kb.relations import Command
from drillmaster.kb.state import State, Trace
from drillmaster.learner.doubts import Doubts, Survey, Trial
from drillmaster.learner.intake import Prospect
from drillmaster.learner.learning import learn
from drillmaster.learner.memory import Memory
from drillmaster.planner.problem import Domain
from drillmaster.planner.search import Node
from drillmaster.planner.surroundings import Surroundings
from drillmaster.planner.universe import TooLarge

FIRST_BAR, FLOOR = 0.3, 0.01  # gains, for each execution
NEAR, FAR = 100, 1000  # states to look among; the second for commands that have never worked
ROUND = 4  # loads that lower the bar; to give up, it takes every map
RESTLESS, STALE = 3, 20  # idle commands, after which it looks further; and looks again
IDLE = 6  # commands that did nothing, after which another map is likelier to teach
ASTRAY = 3  # ways that led elsewhere, after which the events are refitted at once
GROWTH = 1.15  # of the evidence, before a further surprise is worth a refit


@dataclass
class View:
    """What could be tried from the present state. It serves while commands change nothing."""

    survey: Survey
    size: int  # the states that were asked for
    around: Surroundings | None = None
    nodes: Sequence[Node] = ()
    tried: int = 0
    far: "View | None" = None


@dataclass
class Explorer:
    client: Client
    starts: Sequence[Callable[[int], State]]  # each loads a map, with a seed
    bank: Bank
    stage: str
    budget: int
    rng: Random
    on_execution: Callable[[], None] = lambda: None
    loads: int = 0
    _traces: list[Trace] = field(default_factory=list)
    _view: View | None = None
    _start: State | None = None
    _maps_differ: bool = False
    _idle: int = 0  # trials since the load that did not work
    _taken: int = 0  # of those, how many the doubts have taken in
    _surprising: set[str] = field(default_factory=set)  # commands, since the last refit

    @property
    def executions(self) -> int:
        return len(self._traces)

    def run(self) -> bool:
        """Whether it stopped because nothing in reach was in doubt."""
        self._starts, self._maps_differ = cycle(self.starts), len(self.starts) > 1
        self._load()
        self._refit()
        bar, misses = FIRST_BAR, list[float]()
        while self.executions < self.budget:
            if self._match.over or (self._maps_differ and self._idle >= IDLE):
                self._load()
            if (gain := self._try(bar)) >= bar:
                bar, misses = min(FIRST_BAR, max(bar, gain / 2)), []
                continue
            misses.append(gain)
            if len(misses) > min(len(self.starts), ROUND if bar > FLOOR else len(self.starts)):
                if bar == FLOOR and not self._surprising:
                    return True
                if bar == FLOOR:
                    self._refit()
                bar, misses = max(FLOOR, max(misses) / 2), []
            else:
                self._load()
        return False

    def _try(self, bar: float) -> float:
        """The best gain in reach. It is gone for if it clears the bar."""
        self._take_in()
        if self._is_stale():
            self._refit()
        view = self._view = self._view or self._look(1)
        if view.size < NEAR and (view.survey.best(bar).gain < bar or view.tried >= RESTLESS):
            view = self._view = self._look(NEAR)
        if view.survey.best(bar).gain < bar and len(view.nodes) == NEAR and self._doubts.unknown:
            view.far = view.far or self._look(FAR)
            view = max(view, view.far, key=lambda each: each.survey.best(bar).gain)
        best = view.survey.best(bar)
        if best.gain >= bar and self._reach(view, best):
            self._give(best.command)
        elif best.gain >= bar:
            self._astray += 1
        return best.gain

    def _look(self, states: int) -> View:
        here = self._match.state
        if states > 1 and (around := self._surroundings()):
            nodes = sorted(around.nodes(states), key=lambda node: node.depth)
            prospect = Prospect(here, list(map(around.changes, nodes)))
            survey = self._doubts.survey(prospect, [node.depth for node in nodes], states == FAR)
            return View(survey, states, around, nodes)
        return View(self._doubts.survey(Prospect(here, [{}]), [0]), states)

    def _reach(self, view: View, trial: Trial) -> bool:
        if not (view.around and trial.state):
            return True
        around, end = view.around, view.nodes[trial.state]
        for step, command in zip(end.path()[1:], around.commands(end), strict=True):
            if step.depth > 1 and not around.is_on_course(step, self._match.state):
                return False
            self._give(command)
            if self._match.over:
                return False
        return around.has_arrived(end, trial.command, self._match.state)

    def _give(self, command: Command) -> None:
        if self.executions >= self.budget:
            return
        trace = self._match.perform(command)
        self.bank.add(trace, self.stage, "explore")
        self._traces.append(trace)
        self.on_execution()
        if self._view and not (trace.changes or trace.fact_changes) and self._view.tried < STALE:
            self._view.tried += 1
        else:
            self._view = None

    def _take_in(self) -> None:
        if fresh := self._traces[self._taken :]:
            news = self._doubts.add(fresh)
            self._surprising |= news.surprising
            self._idle += news.idle
            self._taken = self.executions

    def _is_stale(self) -> bool:
        """The first success of a command is always worth a refit, since it opens new states."""
        known = {event.command for event in self._doubts.knowledge.events if event.success}
        growth = GROWTH if self._surprising else 2
        is_lost = bool(self._surprising) and self._astray >= ASTRAY
        return is_lost or bool(self._surprising - known) or self.executions > growth * self._fitted

    def _refit(self) -> None:
        if isinstance(memory := self.bank.learner, Memory):
            knowledge, entries = self.bank.knowledge(), memory.entries
        else:  # a prior's events are in words of its own
            entries = list(enumerate(self._traces, 1))
            knowledge = learn(self.bank.schema, entries)
        dice = np.random.default_rng(self.rng.getrandbits(30))
        self._doubts = Doubts(knowledge, entries, self._match.state, dice)
        self._domain, self._surprising, self._view = Domain(knowledge), set(), None
        self._astray = 0
        self._fitted = self._taken = self.executions

    def _surroundings(self) -> Surroundings | None:
        try:
            return Surroundings(self._domain, self._match.state)
        except TooLarge:
            return None

    def _load(self) -> None:
        start = next(self._starts)(self.rng.getrandbits(30))
        self._maps_differ |= self._start is not None and start != self._start
        self._match, self._start, self._view, self._idle = Match(self.client, start), start, None, 0
        self.loads += 1
