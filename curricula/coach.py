"""What is tried beyond a stage's own commands, in a game without a prior."""

from collections.abc import Iterator
from functools import partial
from random import Random
from typing import Protocol

from drillmaster.curricula.bank import Kept
from drillmaster.curricula.curriculum import Stage
from drillmaster.kb.relations import Command
from drillmaster.kb.state import State, Trace
from drillmaster.learner.edits import Editor, Experiment, Specimens
from drillmaster.learner.experiments import PlainExperimenter, Run, spend
from drillmaster.learner.memory import Memory
from drillmaster.learner.retries import RETRIED, retry

Types = dict[str, list[str]]  # by owner


class Coach(Protocol):
    tried: set[tuple[int, str]]  # for retests: a stage's place, and a command's name

    def enter(self, stage: Stage, start: State) -> None:
        """The calls that follow concern this stage."""

    def retry(self, command: Command) -> list[Command]:
        """After the command's trial: what to give in a row, on the stage as it began."""

    def experiment(self, trials: dict[Command, Kept], types: Types, run: Run[Kept]) -> None: ...

    def retests(self, commands: list[Command]) -> Iterator[tuple[Stage, Command]]:
        """Commands to give on earlier maps. Each is given before the next is chosen."""


class PlainCoach:
    """It never asks for the events, so a curriculum runs without a refit."""

    def __init__(self, memory: Memory, rng: Random) -> None:
        self._memory, self._rng, self._met = memory, rng, Specimens()
        self.tried: set[tuple[int, str]] = set()

    def enter(self, stage: Stage, start: State) -> None:
        self._budget, self._schema = stage.experiments, start.schema
        self._met.add(start)

    def retry(self, command: Command) -> list[Command]:
        if not any(p.kind in RETRIED for p in self._schema.command[command[0]].parameters):
            return []
        return retry(self._schema, self._memory.traces(command[0]), self._rng)

    def experiment(self, trials: dict[Command, Trace], types: Types, run: Run[Trace]) -> None:
        experimenters = []
        for command, trial in trials.items() if self._budget else ():
            # What changed without being named may be one of a kind, which the game relies on.
            relying = {entity for _, entity, _, _ in trial.changes} - {*command[1:]}
            first = Experiment(trial.start(self._schema), command)
            editor = Editor(first, types, self._met, self._rng, relying)
            traces = partial(self._memory.traces, command[0])
            experimenters.append(PlainExperimenter(editor, trial, self._rng, traces))
        spend(self._budget, experimenters, run)

    def retests(self, commands: list[Command]) -> Iterator[tuple[Stage, Command]]:
        return iter(())
