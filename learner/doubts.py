"""Says which command, in which of some states, the learner has most to gain from."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from drillmaster.kb import terms as t
from drillmaster.kb.events import WORLD, Knowledge
from drillmaster.kb.operators import operators
from drillmaster.kb.relations import Command
from drillmaster.kb.schema import Signature
from drillmaster.kb.state import State, Trace
from drillmaster.learner.candidates import candidates
from drillmaster.learner.features import Grammar
from drillmaster.learner.intake import Entry, Prospect, timeline_of
from drillmaster.learner.questions import Question
from drillmaster.learner.replay import replay
from drillmaster.learner.scope import Scope
from drillmaster.learner.timeline import Timeline
from drillmaster.learner.transitions import Transitions

SAMPLED = 40  # states, in which a command's features are looked for
STEP = 0.5  # of an execution, that a step on the way counts for: it teaches a little too


class Trial(NamedTuple):
    state: int  # its place among those that were offered
    command: Command
    gain: float


class Doubts:
    def __init__(
        self, knowledge: Knowledge, entries: Iterable[Entry], here: State, rng: np.random.Generator
    ) -> None:
        self.knowledge, self._rng = knowledge, rng
        self._operators = [operator for _, operator in operators(knowledge)]
        self._has_chance = any(operator.chance != t.ONE for operator in self._operators)
        timeline = timeline_of(knowledge.schema, entries, Prospect(here, [{}]))
        self._codes = timeline.codes
        signatures = (signature for signature in knowledge.schema.commands if not signature.tactic)
        self._questions = {s.name: self._question(timeline, s) for s in signatures}
        self._take(timeline)

    def add(self, traces: Sequence[Trace]) -> set[str]:
        """Takes executions in, and gives the commands of those that the events cannot explain."""
        return self._take(timeline_of(self.knowledge.schema, enumerate(traces), codes=self._codes))

    def best(self, prospect: Prospect, distances: Sequence[int]) -> Trial | None:
        """The most gain for each execution, where the states are so many steps away."""
        timeline = timeline_of(self.knowledge.schema, (), prospect, self._codes)
        states, best = Scope(timeline, np.arange(len(distances)), {}), None
        for name, question in self._questions.items():
            rows = candidates(states, question.signature, question.promise, self._rng)
            if not rows.size:
                continue
            gains = question.gains(rows, self._has_chance)
            gains /= 1 + STEP * np.array(distances)[rows.times]
            at = int(np.argmax(gains * self._rng.uniform(0.999, 1, rows.size)))
            if best is None or gains[at] > best.gain:
                arguments = (self._codes.decoded(values[at]) for values in rows.bindings.values())
                best = Trial(int(rows.times[at]), (name, *arguments), float(gains[at]))
        return best

    def _question(self, timeline: Timeline, signature: Signature) -> Question:
        last = len(timeline.cast_of) - 1
        times = np.unique(np.linspace(0, last, SAMPLED).astype(np.int64))
        rows = candidates(Scope(timeline, times, {}), signature, None, self._rng)
        if signature.name in timeline.steps:
            steps = timeline.steps[signature.name]
            columns = zip(rows.bindings.items(), steps.arguments.T, strict=True)
            bindings = {variable: np.append(own, given) for (variable, own), given in columns}
            rows = Scope(timeline, np.append(rows.times, steps.times), bindings)
        own = [operator for operator in self._operators if operator.command == signature.name]
        return Question(signature, Grammar.of(rows, signature).features, own)

    def _take(self, timeline: Timeline) -> set[str]:
        world, unexplained = [o for o in self._operators if o.command == WORLD], set()
        for name in (name for name in timeline.steps if name in self._questions):
            question, seen = self._questions[name], Transitions.of(timeline, name, timeline.steps[name])
            played = replay(question.operators, world, seen)
            question.add(seen.before, played)
            unexplained |= set() if played.likelihoods.all() else {name}
        return unexplained
