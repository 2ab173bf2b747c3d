"""Runs a curriculum's stages, and feeds every execution to the learner."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from random import Random
from typing import Any

from drillmaster.agent_bridge.client import Client
from drillmaster.agent_bridge.protocol import Edit
from drillmaster.curricula.bank import Bank, Kept
from drillmaster.curricula.coach import Coach, PlainCoach
from drillmaster.curricula.curriculum import Stage
from drillmaster.curricula.dispatch import executor_for
from drillmaster.curricula.experience import Experience
from drillmaster.curricula.match import Match
from drillmaster.curricula.rts_coach import DividedCoach, RtsCoach
from drillmaster.kb.errors import InputError
from drillmaster.kb.relations import Command, frozen
from drillmaster.kb.state import State
from drillmaster.learner.memory import Memory
from drillmaster.priors.rts.matches.divided import Divided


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
    covered: dict[str, int]  # by command, the executions behind the events in use


@dataclass
class Teacher:
    client: Client
    bank: Bank
    seed: int = 0
    on_execution: Callable[[], None] = lambda: None
    results: list[StageResult] = field(default_factory=list)
    _types: dict[str, dict[str, None]] = field(default_factory=lambda: defaultdict(dict))

    def __post_init__(self) -> None:
        self._rng = Random(self.seed)
        self._coach = _coach_for(self.bank, self._rng)

    def teach(self, stage: Stage) -> StageResult:
        self._enter(stage, StageResult(stage.name, self._rng.getrandbits(30)))
        self._snapshot = self.client.snapshot() if "snapshot" in self.client.capabilities else None
        if stage.test:
            self._test()
        else:
            for _ in range(stage.attempts if stage.demonstration else 0):
                self._demonstrate()
            commands = stage.orders(self._start)
            self._experiment({command: self._trial(command) for command in commands})
            self._retest(commands)
            self._explore()
        return self._result

    def bookmark(self) -> Bookmark:
        tried, covered = sorted(self._coach.tried), self.bank.learner.covered
        return Bookmark(self.results, self._rng.getstate(), tried, covered)

    def go_on_from(self, bookmark: Bookmark, stages: list[Stage], stored: int) -> None:
        """`stored` counts the executions of the stage that was cut short."""
        for stage, result in zip(stages, bookmark.results, strict=False):
            self._enter(stage, result)
        self._rng.setstate(frozen(bookmark.dice))
        self._coach.tried = set(bookmark.tried)
        if len(self.results) < len(stages):
            self.bank.rewind(bookmark.covered, stored)

    def _enter(self, stage: Stage, result: StageResult) -> None:
        self._stage, self._result = stage, result
        self._start = stage.load(self.client, result.seed)
        self.results.append(result)
        self._coach.enter(stage, self._start)
        for unit in self._start.living():
            owner = self._start.by_role(unit, "owner", self._start.schema.player)
            self._types[owner][self._start.get(unit, "type")] = None

    def _reset(self) -> State:
        """The stage as it began. Games that play with chance get new luck."""
        if self._snapshot is None or self._stage.map.scenario.settings or self._stage.vary:
            return self._stage.load(self.client, self._rng.getrandbits(30))
        return self.client.restore(self._snapshot)

    def _perform(self, match: Match, command: Command, purpose: str, again: bool = False) -> Kept:
        if self.bank.schema.command[command[0]].tactic:
            match.knowledge = self.bank.knowledge(exact=False)
        # With a goal it is played again even if it is stored, to say whether that is achieved.
        # `again` asks for the same, where the next command needs the state that this one leaves.
        if match.goal or again or not (kept := self.bank.recall(command)):
            trace = match.perform(command, self._stage.frames)
            if not match.keep(trace):
                return None
            achieved = match.achieved if match.goal else None
            kept = self.bank.add(trace, self._stage.name, purpose, achieved)
        self._count()
        return kept

    def _count(self) -> None:
        self._result.executions += 1
        self.on_execution()

    def _explore(self) -> None:
        if (stage := self._stage).explore:
            from drillmaster.curricula.explorer import Explorer  # loads numba

            starts, rng = [partial(stage.load, self.client)], self._rng
            Explorer(
                self.client, starts, self.bank, stage.name, stage.explore, rng, self._count
            ).run()

    def _trial(self, command: Command) -> Kept:
        for _ in range(self._stage.attempts):
            match = Match(self.client, self._reset(), self._stage.map.goal)
            kept = self._perform(match, command, "trial")
            self._result.trials.append(Trial(command, match.achieved if match.goal else None))
        if others := self._coach.retry(command):
            match = Match(self.client, self._reset())
            for other in others:
                self._perform(match, other, "retry", again=len(others) > 1)
        return kept

    def _demonstrate(self) -> None:
        stage = self._stage
        match = Match(self.client, self._reset(), stage.map.goal)
        with stage.document.blamed("demonstration"):
            for command in stage.in_turn(stage.demonstration, match):
                self._perform(match, command, "demonstration", again=True)
                match.traces.clear()  # the bank has them
        self._result.trials.append(
            Trial(("demonstration",), match.achieved if match.goal else None)
        )

    def _test(self) -> None:
        goal = self._stage.map.needed_goal()
        match = Match(self.client, self._start, goal)
        experience = Experience(self.bank.knowledge(), self.bank, self._stage.name)
        executor_for(match, experience, self._rng).run()
        self._result.executions = len(match.commands)
        self._result.trials = [Trial(command, match.achieved) for command in match.commands]

    def _retest(self, commands: list[Command]) -> None:
        for stage, command in self._coach.retests(commands):
            match = Match(self.client, stage.load(self.client, self.seed))
            self._perform(match, command, "retest")

    def _experiment(self, trials: dict[Command, Kept]) -> None:
        if "edit" in self.client.capabilities:
            met = {owner: list(filter(None, kinds)) for owner, kinds in self._types.items()}
            self._coach.experiment(trials, self._stage.types or met, self._run_edited)

    def _run_edited(self, wanted: State, command: Command) -> Kept | None:
        edit = _edit(self._reset(), wanted)
        try:
            state = self.client.edit(edit)
        except InputError:  # a game may have rules for its maps that its schema does not tell
            self.client.edit(Edit())  # but one that refuses every edit is at fault
            return None
        return self._perform(Match(self.client, state), command, "experiment")


def _coach_for(bank: Bank, rng: Random) -> Coach:
    if isinstance(bank.learner, Memory):
        return PlainCoach(bank.learner, rng)
    return (DividedCoach if isinstance(bank.learner, Divided) else RtsCoach)(bank, rng)


def _edit(state: State, wanted: State) -> Edit:
    schema = state.schema
    settable = {"id", "type", schema.role.get("owner"), *schema.position}
    settable |= {attribute.name for attribute in schema.attributes if attribute.settable}
    changed = [
        wanted.entities[e] for e in wanted.living() if wanted.entities[e] != state.entities.get(e)
    ]
    stocks = {name: wanted.get(schema.player, name) or 0 for name in schema.stocks}
    had_any = any(state.get(schema.player, name) for name in schema.stocks)
    return Edit(
        [entity for entity in state.living() if entity not in wanted.entities],
        [{key: value for key, value in unit.items() if key in settable} for unit in changed],
        stocks if had_any or any(stocks.values()) else {},
    )
