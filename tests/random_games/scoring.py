"""Learns a random game from practice, and scores the events on fresh steps from fresh maps.

A deterministic step is predicted if the events give what came of it a probability of 0.9 or more.
The error of chances is the mean, over the other steps, of how far that probability is from the truth.
"""

import time
from dataclasses import dataclass
from statistics import fmean

from drillmaster.kb.events import Knowledge
from drillmaster.learner.learning import learn
from drillmaster.learner.replay import likelihoods

from .grammar import generate
from .practice import Step, practise
from .serving import schema_of

FIRST_FRESH_MAP = 100_000
TOLERANCE = 0.1


@dataclass(frozen=True)
class Score:
    seed: int
    knowledge: Knowledge
    seconds: float  # of processor time, to learn
    steps: list[tuple[Step, float]]  # each with the probability that the events give it

    @property
    def predicted(self):
        return fmean([p >= 1 - TOLERANCE for step, p in self.steps if step.deterministic] or [1])

    def chance_error(self, command=None):
        errors = [
            abs(p - step.probability)
            for step, p in self.steps
            if not step.deterministic and command in (None, step.trace.command[0])
        ]
        return fmean(errors or [0])

    @property
    def passed(self):
        return self.predicted >= 0.99 and self.chance_error() <= TOLERANCE

    @property
    def misses(self):
        return [(step, p) for step, p in self.steps if abs(p - step.probability) > TOLERANCE]


def score(seed, executions=1000, fresh=1000):
    rules = generate(seed)
    traces = [step.trace for step in practise(rules, executions)]
    started = time.process_time()
    knowledge = learn(schema_of(rules), enumerate(traces, 1))
    seconds = time.process_time() - started
    steps = practise(rules, fresh, FIRST_FRESH_MAP)
    chances = likelihoods(knowledge, [step.trace for step in steps])
    return Score(seed, knowledge, seconds, list(zip(steps, map(float, chances), strict=True)))
