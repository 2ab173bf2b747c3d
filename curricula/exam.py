"""Exams. One marks the first command, on maps where the outcome of each is known; one marks play."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from random import Random

import numpy as np
from numpy.typing import NDArray

from drillmaster.agent_bridge.client import Client
from drillmaster.curricula.dispatch import executor_for, planner_for
from drillmaster.curricula.experience import Experience
from drillmaster.curricula.maps import Map
from drillmaster.curricula.match import Match
from drillmaster.kb.events import Knowledge
from drillmaster.kb.relations import MOST, Command, Relation
from drillmaster.kb.state import State
from drillmaster.planner.explore import aimed
from drillmaster.priors.rts.planning.selectors import Selector

CALIBRATION_BINS = 10


@dataclass(frozen=True)
class Question:
    kind: str
    state: State
    goal: Relation
    outcomes: dict[Command, bool]

    @classmethod
    def of(cls, client: Client, found: Map, commands: list[str], seed: int) -> Question:
        state, goal, outcomes = found.load(client, seed), found.needed_goal(), dict[Command, bool]()
        for name in commands:
            if command := aimed(client.schema.command[name], state, goal):
                match = Match(client, found.load(client, seed) if outcomes else state, goal)
                match.perform(command)
                outcomes[command] = match.achieved
        return cls(found.name, state, goal, outcomes)


class Exam:
    """Marks are for the maps that some single command solves, one mark a map."""

    def __init__(self, questions: Iterable[Question]) -> None:
        self.questions = list(questions)
        self.solvable = [q for q in self.questions if any(q.outcomes.values())]
        self.differ = np.array([not all(q.outcomes.values()) for q in self.solvable], bool)

    def marks(self, knowledge: Knowledge, selector: Selector = None) -> NDArray[np.bool_]:
        """Whether the first command achieves the goal. With no plan, `play` would guess."""
        planner, rng = planner_for(knowledge, selector), Random(0)
        marks = []
        for question in self.solvable:
            steps = planner.plan(question.state, question.goal, max_steps=1).steps
            command = steps[0].command if steps else rng.choice(list(question.outcomes))
            marks.append(question.outcomes.get(command, False))
        return np.array(marks, bool)

    def best_fixed_marks(self) -> NDArray[np.bool_]:
        """The marks of the one best command for each kind of goal, chosen with hindsight."""
        solved = [{c[0] for c, achieved in q.outcomes.items() if achieved} for q in self.solvable]
        wins = Counter(
            (q.kind, name)
            for q, names in zip(self.solvable, solved, strict=True)
            for name in sorted(names)
        )
        best = dict(pair for pair, _ in reversed(wins.most_common()))
        return np.array(
            [best[q.kind] in names for q, names in zip(self.solvable, solved, strict=True)], bool
        )

    def calibration_error(self, knowledge: Knowledge) -> float:
        """The expected calibration error over all candidates on all maps."""
        planner, pairs = planner_for(knowledge), []
        for question in self.questions:
            for step in planner.plan(question.state, question.goal, max_steps=1).steps:
                chances = {step.command: step.probability} | {
                    r.command: r.probability for r in step.rejected
                }
                pairs += [
                    (chances.get(c, 0.0), achieved) for c, achieved in question.outcomes.items()
                ]
        chance, achieved = np.array(pairs or [(0.0, False)], float).T
        bins = np.minimum(chance * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
        return float(np.abs(np.bincount(bins, chance - achieved)).sum() / len(chance))


class _Unlearning(Experience):
    def refit(self) -> None:
        """A mark is for the events that were given, so nothing is learned in the exam."""


@dataclass(frozen=True)
class PlayedExam:
    maps: list[Map]
    max_commands: int

    def marks(self, client: Client, knowledge: Knowledge, seed: int) -> NDArray[np.float64]:
        """For each map, whether one try achieves its goal; for a `most`, the share that it reaches."""
        return np.array([self._mark(client, found, knowledge, seed) for found in self.maps], float)

    def _mark(self, client: Client, found: Map, knowledge: Knowledge, seed: int) -> float:
        head, *parts = goal = found.needed_goal()
        match = Match(client, found.load(client, seed), goal)
        executor_for(match, _Unlearning(knowledge), Random(seed), self.max_commands).run()
        if head == MOST:
            return sum(part in match.reached for part in parts) / len(parts)
        return match.achieved
