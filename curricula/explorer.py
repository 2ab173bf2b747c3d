"""Learns with no teacher: goes where the learner is unsure, and tries the command there.

It takes what gains most first. When nothing in reach clears the bar, it loads a map again; when a
round of loads has found nothing either, it lowers the bar, until nothing is worth an execution.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from random import Random

import numpy as np

from drillmaster.agent_bridge.client import Client
from drillmaster.curricula.bank import Bank
from drillmaster.curricula.lookout import Lookout, Stay, View
from drillmaster.curricula.match import Match
from drillmaster.kb.relations import Command
from drillmaster.kb.state import State, Trace
from drillmaster.learner.doubts import Doubts, Trial
from drillmaster.learner.gains import YOUNG
from drillmaster.learner.learning import learn
from drillmaster.learner.memory import Memory

FIRST_BAR, FLOOR = 0.3, 0.01  # gains, for each execution
ROUND = 4  # loads that lower the bar; to give up, it takes every map
IDLE = 6  # commands that did nothing, after which another map is likelier to teach
ASTRAY = 3  # ways that led elsewhere, after which the events are refitted at once
GROWTH = 1.15  # of the evidence, before a further surprise is worth a refit
SLOWER = 1.4  # the same, if the last refit left executions unexplained
EARLIER = 0.15  # the weight in it of executions from before this exploration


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
    _taken: int = 0  # of those, how many the doubts have taken in
    _stays: dict[int, Stay] = field(default_factory=dict)  # the latest on each map
    _maps_differ: bool = False
    _idle: int = 0  # trials since the load that did not work
    _surprising: set[str] = field(default_factory=set)  # commands, since the last refit
    _lost: Counter[str] = field(default_factory=Counter)  # ways to a command's trials, of late

    @property
    def executions(self) -> int:
        return len(self._traces)

    def run(self) -> bool:
        """Whether it stopped because nothing in reach was in doubt."""
        self._maps_differ = len(self.starts) > 1
        self._enter()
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
        if self._match.over:  # as soon as it was loaded
            return 0
        best, view = self._lookout.best(self._match.state, bar)
        if best.gain >= bar:
            self._go_for(best, view)
        return best.gain

    def _go_for(self, trial: Trial, view: View) -> None:
        name = str(trial.command[0])
        if command := self._reach(view, trial):
            self._give(command)
            self._lost[name] //= 2
        else:
            self._astray += 1
            self._lost[name] += 1

    def _reach(self, view: View, trial: Trial) -> Command | None:
        """The command to try there. None as soon as a step does otherwise than it was meant to."""
        if not (around := view.around) or not trial.state:
            return trial.command
        for step in view.nodes[trial.state].path()[1:]:
            before = self._match.state.copy()
            if not (command := around.command(step, before)):
                return None
            self._give(command)
            if self._match.over or not around.has_made(step, before, self._match.state):
                return None
        return around.named(trial.command, self._match.state)

    def _give(self, command: Command) -> None:
        if self.executions >= self.budget:
            return
        trace = self._match.perform(command)
        self.bank.add(trace, self.stage, "explore")
        self._traces.append(trace)
        self.on_execution()
        self._lookout.acted(changed := bool(trace.changes or trace.fact_changes))
        if changed:
            self._stay.visited.append(self._match.state.copy())

    def _take_in(self) -> None:
        if fresh := self._traces[self._taken :]:
            news = self._lookout.doubts.add(fresh)
            if news.surprising:
                self._lookout.surprised()
            self._surprising |= news.surprising
            self._idle += news.idle
            self._taken = self.executions

    def _is_stale(self) -> bool:
        """A surprise is always worth a refit if the command's rule is still a guess."""
        events = self._lookout.doubts.knowledge.events
        known = {event.command for event in events if event.success and event.matched > YOUNG}
        growth = (
            (GROWTH if self._lookout.doubts.is_explained else SLOWER) if self._surprising else 2
        )
        is_lost = bool(self._surprising) and self._astray >= ASTRAY
        earlier = self._earlier * EARLIER
        has_grown = self.executions + earlier > growth * (self._fitted + earlier)
        return is_lost or bool(self._surprising - known) or has_grown

    def _refit(self) -> None:
        if isinstance(memory := self.bank.learner, Memory):
            knowledge, entries = self.bank.knowledge(), memory.entries
        else:  # a prior's events are in words of its own
            entries = list(enumerate(self._traces, 1))
            knowledge = learn(self.bank.schema, entries)
        dice = np.random.default_rng(self.rng.getrandbits(30))
        doubts = Doubts(knowledge, entries, self._match.state, dice, self._lost)
        self._lookout = Lookout(doubts, self._stay)
        self._surprising, self._astray = set(), 0
        self._fitted = self._taken = self.executions
        self._earlier = len(entries) - self.executions

    def _load(self) -> None:
        if left := self._enter():
            self._lookout.forget(left)
        self._lookout.loaded(self._stay)

    def _enter(self) -> Stay | None:
        """Loads the next map. If it starts otherwise than last time, returns that stay."""
        number = self.loads % len(self.starts)
        start, last = self.starts[number](self.rng.getrandbits(30)), self._stays.get(number)
        self._stay = self._stays[number] = last if last and last.start == start else Stay(start)
        self._maps_differ |= last not in (None, self._stay)
        self._match, self._idle = Match(self.client, start), 0
        self.loads += 1
        return None if last is self._stay else last
