"""Runs a curriculum's stages, and feeds every execution to the learner."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from random import Random
from typing import Any

from drillmaster.agent_bridge.client import Client
from drillmaster.agent_bridge.protocol import Edit
from drillmaster.curricula.bank import Bank
from drillmaster.curricula.curriculum import Stage
from drillmaster.curricula.executor import Executor
from drillmaster.curricula.match import Match
from drillmaster.kb.relations import Command, frozen
from drillmaster.kb.state import State
from drillmaster.planner.explore import aimed
from drillmaster.priors.rts.learning.edits import Editor, Experiment
from drillmaster.priors.rts.learning.experiments import Experimenter
from drillmaster.priors.rts.learning.generate import Observation
from drillmaster.priors.rts.learning.retests import in_dispute, retry
from drillmaster.priors.rts.planning.planner import Planner
from drillmaster.priors.rts.situation import Situation

RETEST_MAPS = 20  # the latest maps, among which a retest is sought


@dataclass
class Trial:
    command: Command
    achieved: bool | None


@dataclass
class StageResult:
    name: str
    seed: int  # with which its map was loaded
    trials: list[Trial] = field(default_factory=list)
    executions: int = 0


@dataclass
class Bookmark:
    """All that a teacher needs to go on after a stage, just as it would have."""

    results: list[StageResult]
    dice: Any
    tried: list[tuple[int, str]]
    covered: dict[str, int]  # by command, the observations behind the events in use


@dataclass
class Teacher:
    client: Client
    bank: Bank
    seed: int = 0
    on_execution: Callable[[], None] = lambda: None
    results: list[StageResult] = field(default_factory=list)
    _known: list[tuple[Stage, State]] = field(default_factory=list)
    _tried: set[tuple[int, str]] = field(default_factory=set)  # (index in _known, command's name)
    _types: dict[str, dict[str, None]] = field(default_factory=lambda: defaultdict(dict))

    def __post_init__(self) -> None:
        self._dice = Random(self.seed)

    def teach(self, stage: Stage) -> StageResult:
        self._enter(stage, StageResult(stage.name, self._dice.getrandbits(30)))
        self._snapshot = self.client.snapshot() if "snapshot" in self.client.capabilities else None
        if stage.test:
            self._test()
        else:
            commands = stage.orders(self._start)
            self._experiment({command: self._trial(command) for command in commands})
            self._retest(commands)
        return self._result

    def bookmark(self) -> Bookmark:
        return Bookmark(self.results, self._dice.getstate(), sorted(self._tried), self.bank.covered)

    def go_on_from(self, bookmark: Bookmark, stages: list[Stage], stored: int) -> None:
        """`stored` counts the executions of the stage that was cut short."""
        for stage, result in zip(stages, bookmark.results, strict=False):
            self._enter(stage, result)
        self._dice.setstate(frozen(bookmark.dice))
        self._tried = set(bookmark.tried)
        if len(self.results) < len(stages):
            self.bank.rewind(bookmark.covered, stored)

    def _enter(self, stage: Stage, result: StageResult) -> None:
        self._stage, self._result = stage, result
        self._start = stage.map.load(self.client, result.seed)
        self.results.append(result)
        self._known += [] if stage.test else [(stage, self._start)]
        for unit in self._start.living():
            owner = self._start.by_role(unit, "owner", self._start.schema.player)
            self._types[owner][self._start.get(unit, "type")] = None

    def _reset(self) -> State:
        """The stage as it began. Games that play with chance get new luck."""
        if self._snapshot is None or self._stage.map.scenario.settings:
            return self._stage.map.load(self.client, self._dice.getrandbits(30))
        return self.client.restore(self._snapshot)

    def _perform(self, match: Match, command: Command, purpose: str) -> Observation:
        if self.bank.schema.command[command[0]].tactic:
            match.knowledge = self.bank.knowledge(exact=False)
        # With a goal it is played again even if it is stored, to say whether that is achieved.
        if match.goal or not (observation := self.bank.recall(command)):
            trace = match.perform(command, self._stage.frames)
            achieved = match.achieved if match.goal else None
            observation = self.bank.add(trace, self._stage.name, purpose, achieved)
        self._result.executions += 1
        self.on_execution()
        return observation

    def _trial(self, command: Command) -> Observation:
        for _ in range(self._stage.attempts):
            match = Match(self.client, self._reset(), self._stage.map.goal)
            observation = self._perform(match, command, "trial")
            self._result.trials.append(Trial(command, match.achieved if match.goal else None))
        observations = list(self.bank.observations[command[0]].values())
        if other := retry(command, self._start, observations, self._dice):
            self._perform(Match(self.client, self._reset()), other, "retry")
        return observation

    def _test(self) -> None:
        goal = self._stage.map.needed_goal()
        match, planner = Match(self.client, self._start, goal), Planner(self.bank.knowledge())
        Executor(match, planner, goal, self._dice, bank=self.bank, stage=self._stage.name).run()
        self._result.executions = len(match.commands)
        self._result.trials = [Trial(command, match.achieved) for command in match.commands]

    def _retest(self, commands: list[Command]) -> None:
        """Tries each command on one earlier map that is new to it, where its events disagree."""
        names = dict.fromkeys(command[0] for command in commands)
        self._tried |= {(len(self._known) - 1, name) for name in names}
        for name in names:
            events = self.bank.knowledge(exact=False).by_command[name]
            for at, (stage, state) in list(enumerate(self._known))[-RETEST_MAPS:]:
                if (at, name) in self._tried or not stage.map.goal:
                    continue
                command = aimed(state.schema.command[name], state, stage.map.goal)
                if command and in_dispute(events, Situation(state, command)):
                    self._tried.add((at, name))
                    match = Match(self.client, stage.map.load(self.client, self.seed))
                    self._perform(match, command, "retest")
                    break

    def _experiment(self, trials: dict[Command, Observation]) -> None:
        if "edit" not in self.client.capabilities:
            return
        types = self._stage.types or {owner: list(kinds) for owner, kinds in self._types.items()}
        editor = Editor(self._start, types, self._dice)
        experimenters = [
            Experimenter(Experiment(self._start, command), observation, editor, self._dice)
            for command, observation in trials.items()
        ]
        for _ in range(self._stage.experiments):
            for experimenter in experimenters:
                if experiment := experimenter.propose(partial(self.bank.knowledge, exact=False)):
                    match = Match(
                        self.client, self.client.edit(_edit(self._reset(), experiment.state))
                    )
                    experimenter.review(self._perform(match, experiment.command, "experiment"))


def _edit(state: State, wanted: State) -> Edit:
    schema = state.schema
    settable = {"id", "type", *(a.name for a in schema.attributes if a.settable)}
    changed = [
        wanted.entities[e] for e in wanted.living() if wanted.entities[e] != state.entities.get(e)
    ]
    stocks = {name: wanted.get(schema.player, name) for name in schema.stocks}
    return Edit(
        [entity for entity in state.living() if entity not in wanted.entities],
        [{key: value for key, value in unit.items() if key in settable} for unit in changed],
        stocks if any(state.get(schema.player, name) for name in schema.stocks) else {},
    )
