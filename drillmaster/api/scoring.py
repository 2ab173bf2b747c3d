"""Turns the marks of an exam into scores and learning curves, with their intervals."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any

import numpy as np

from drillmaster.curricula.exam import Exam, PlayedExam
from drillmaster.results import Evaluation, Rate, Score

RESAMPLES = 2000


@dataclass(frozen=True)
class Sitting:
    """How one learner did in the exam."""

    method: str
    curve: list[tuple[int, Any]]  # its executions and its marks, at each checkpoint and at the end
    calibration_error: float | None = None
    baselines: dict[str, Any] = field(default_factory=dict)  # other selectors' marks, at the end


def summary(exam: Exam | PlayedExam, sittings: list[Sitting]) -> Evaluation:
    methods = [list(group) for _, group in groupby(sittings, key=lambda sitting: sitting.method)]
    scores = tuple(_final(exam, runs) for runs in methods)
    curves = tuple(score for runs in methods for score in _curve(exam, runs))
    if isinstance(exam, PlayedExam):
        return Evaluation(len(exam.maps), None, None, scores, curves)
    counts = len(exam.questions), len(exam.solvable), int(exam.differ.sum())
    return Evaluation(*counts, (*scores, *_baselines(exam, methods[0])), curves)


def _curve(exam: Exam | PlayedExam, runs: list[Sitting]) -> Iterator[Score]:
    for at in range(max(len(run.curve) for run in runs)):
        executions, marks = zip(*(run.curve[: at + 1][-1] for run in runs), strict=True)
        yield _score(exam, runs[0].method, list(marks), max(executions))


def _final(exam: Exam | PlayedExam, runs: list[Sitting]) -> Score:
    executions, marks = zip(*(run.curve[-1] for run in runs), strict=True)
    score = _score(exam, runs[0].method, list(marks), np.mean(executions))
    errors = [run.calibration_error for run in runs if run.calibration_error is not None]
    return replace(score, calibration_error=float(np.mean(errors)) if errors else None)


def _baselines(exam: Exam, runs: list[Sitting]) -> Iterator[Score]:
    executions = np.mean([run.curve[-1][0] for run in runs])
    for name in runs[0].baselines:
        yield _score(exam, f"{name} selector", [run.baselines[name] for run in runs], executions)
    yield _score(exam, "best fixed command", [exam.best_fixed_marks()], 0)


def _score(exam: Exam | PlayedExam, name: str, marks: list[Any], executions: Any) -> Score:
    table = np.array(marks, float)
    differing = rate(table[:, exam.differ]) if isinstance(exam, Exam) else None
    return Score(name, round(executions), rate(table), differing)


def rate(marks: Any) -> Rate:
    """The mean of a table of seeds by maps, with a 95% Bayesian bootstrap interval over both."""
    rng = np.random.default_rng(0)
    seeds, maps = (rng.exponential(size=(RESAMPLES, n)) for n in marks.shape)
    solved = ((seeds / seeds.sum(axis=1, keepdims=True)) @ marks * maps).sum(axis=1)
    # Half a success and half a failure keep a clean sweep from looking certain.
    lucky, unlucky = rng.gamma(0.5, size=(2, RESAMPLES))
    low, high = np.quantile((solved + lucky) / (maps.sum(axis=1) + lucky + unlucky), [0.025, 0.975])
    mean = float(marks.mean()) if marks.size else 0.5
    return Rate(mean, min(mean, float(low)), max(mean, float(high)))
