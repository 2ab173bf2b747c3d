"""Chooses the experiments on one command in one stage.

First each type, and each value of a discrete feature, that no success has had is tried by one change
to the stage. Then, of several random edits, the one is run on which the rival explanations disagree
most. Some are taken blindly, since no explanation doubts a cause that it has not met.
"""

from collections.abc import Callable, Generator, Hashable, Sequence
from itertools import compress
from random import Random
from typing import Generic, TypeVar

import numpy as np

from drillmaster.kb.relations import Command
from drillmaster.kb.state import State, Trace
from drillmaster.learner.edits import Editor, Experiment, priced
from drillmaster.learner.features import Grammar
from drillmaster.learner.intake import timeline_of
from drillmaster.learner.rivals import Evidence
from drillmaster.learner.timeline import Floats
from drillmaster.learner.transitions import Transitions

CANDIDATES = 8
RECALLED = 40  # the latest traces of a command, from which its rivals are drawn

Result = TypeVar("Result")  # what a learner keeps of an execution
Run = Callable[[State, Command], Result | None]  # edits the stage, and gives the command
# Yields experiments, and is sent whether each worked as the trial did; None if it was refused.
Series = Generator[Experiment, bool | None, None]


class Experimenter(Generic[Result]):
    """A learner adds what came of an execution, and the features that its conditions may test."""

    blind_every = 2

    def __init__(self, editor: Editor, trial: Result, rng: Random) -> None:
        self.editor, self.trial, self.rng = editor, trial, rng
        self.tried, self.successes = [editor.first], [editor.first] * self.worked(trial)
        self._series = self.series()
        self._verdict: bool | None = None

    def step(self, run: Run[Result]) -> bool:
        """Runs the next experiment, if there is one."""
        try:
            experiment = self._series.send(self._verdict)
        except StopIteration:
            return False
        self._verdict = None
        if (result := self.attempt(experiment, run)) is not None:
            self._verdict = self.worked(result)
            self.successes += [experiment] * self._verdict
        return True

    def series(self) -> Series:
        if probes := list(self.editor.probes()):
            for probe in compress(probes, self.evidence(probes).uncovered()):  # noqa: UP028
                yield probe
        while not self.is_sure():
            self.tried.append(self._chosen())
            yield self.tried[-1]

    def worked(self, result: Result) -> bool:
        """Whether all changed that did in the trial or, if nothing did there, anything."""
        changed = self.changed(result)
        return bool(changed) and changed >= self.changed(self.trial)

    def changed(self, result: Result) -> set[Hashable]:
        raise NotImplementedError

    def evidence(self, candidates: list[Experiment]) -> Evidence:
        raise NotImplementedError

    def doubts(self, candidates: list[Experiment]) -> Floats:
        return self.evidence(candidates).doubts(self.rng.getrandbits(32))

    def candidate(self, blind: bool) -> Experiment:
        """Unless `blind`, it is near a success, where a failure has few suspects."""
        if blind:
            return self.editor.varied(self.editor.first, self.rng.randint(4, 8))
        parent = self.rng.choice(self.successes or [self.editor.first])
        return self.editor.varied(parent, self.rng.randint(1, 3))

    def attempt(self, experiment: Experiment, run: Run[Result]) -> Result | None:
        return run(*experiment)

    def is_sure(self) -> bool:
        return False

    def _chosen(self) -> Experiment:
        if len(self.tried) % self.blind_every == 1:
            return self.candidate(blind=True)
        candidates = [self.candidate(blind=False) for _ in range(CANDIDATES)]
        return candidates[self.doubts(candidates).argmax()]


def spend(budget: int, experimenters: Sequence[Experimenter[Result]], run: Run[Result]) -> None:
    """Up to `budget` experiments by each, in turns."""
    for _ in range(budget):
        experimenters = [each for each in experimenters if each.step(run)]


class PlainExperimenter(Experimenter[Trace]):
    """In a game without a prior. `traces` gives the command's executions so far."""

    def __init__(
        self, editor: Editor, trial: Trace, rng: Random, traces: Callable[[], Sequence[Trace]]
    ) -> None:
        self._schema, self._traces = editor.schema, traces
        super().__init__(editor, trial, rng)

    def series(self) -> Series:
        for state in priced(self._schema, self.trial):
            yield Experiment(state, self.trial.command)
        yield from super().series()

    def changed(self, result: Trace) -> set[Hashable]:
        return {*(change[2] for change in result.changes), *(f[0] for f in result.fact_changes)}

    def evidence(self, candidates: list[Experiment]) -> Evidence:
        past, name = [self.trial, *self._traces()[-RECALLED:]], self.trial.command[0]
        timeline = timeline_of(self._schema, enumerate([*past, *map(_unplayed, candidates)]))
        scope = Transitions.of(timeline, name, timeline.steps[name]).before
        features = Grammar.of(scope, self._schema.command[name]).features
        values = scope.values([feature.term for feature in features])
        return Evidence(
            values[:, : len(past)],
            np.array([feature.kind != "number" for feature in features], bool),
            np.array([feature.cost for feature in features]),
            np.array([self.worked(trace) for trace in past]),
            np.zeros(len(past), bool),
            lambda rows: values[rows, len(past) :],
        )


def _unplayed(experiment: Experiment) -> Trace:
    state, facts = experiment.state, experiment.state.facts.items()
    entities = list(state.entities.values())
    return Trace(experiment.command, entities, state.size, 0, facts=[(*f, v) for f, v in facts])
