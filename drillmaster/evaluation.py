"""Measures learning on random maps: success of the first command, executions and calibration."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import count, islice, product
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from curricula.curriculum import find_curriculum, read_stages
from curricula.documents import Document
from curricula.exam import Exam, Question
from curricula.generator import Generator
from curricula.practice import ORDERS, arranged, practise
from drillmaster.api import TIMEOUT, File, Progress, knowledge_for
from drillmaster.files import write_whole
from drillmaster.games import opened_game
from drillmaster.results import Evaluation, Rate, Score
from kb.errors import InputError, pick
from kb.events import Knowledge
from kb.store import Store
from learner.bank import Bank
from planner.selectors import selector_named

CHECKPOINTS = (2, 5, 10, 20, 35, 50, 75, 100, 150, 200, 300, 500, 750, 1000, 1500, 3000, 10_000)
RESAMPLES = 2000


def evaluate(
    curriculum: File,
    kb: File | Knowledge | None,
    maps: int,
    seeds: int,
    orders: Iterable[str],
    experiments: Iterable[bool],
    budget: int,
    seed: int,
    progress: Progress | None,
) -> Evaluation:
    document = Document.read(find_curriculum(Path(curriculum)))
    plans = dict.fromkeys(
        (order, edits and order != "random")
        for order, edits in product([pick(order, ORDERS, "order") for order in orders], experiments)
    )
    tick = _ticker(progress, maps + (0 if kb else 100 * seeds * len(plans)))
    with opened_game(document, None, TIMEOUT) as client:
        known = knowledge_for(kb, client.schema) if kb else None
        stages = read_stages(document, client.schema)
        generator = Generator.like(stages, client.schema)
        questions = []
        for found in islice(generator.checked_maps(f"exam {seed}"), maps):
            questions.append(Question.of(client, found, generator.commands, seed))
            tick("setting the exam", 1)
        exam = Exam(questions)
        if not exam.solvable:
            raise InputError(f"no single command solves any of the {maps} maps; ask for more")
        methods = {"knowledge base": [[known]]} if known else {}
        for (order, edits), run in product(() if known else plans, range(seed, seed + seeds)):
            name = order + (" + experiments" if edits else "")
            course = arranged(stages, order, generator, run)
            with Store(None, client.schema) as store:
                bank = Bank(store)
                practise(
                    client,
                    bank,
                    (s if edits else replace(s, experiments=0) for s in course),
                    budget,
                    run,
                )
                methods.setdefault(name, []).append(_history(bank))
            tick(name, 100)
    curves = [score for name, runs in methods.items() for score in _curve(exam, name, runs)]
    scores = [_final(exam, name, runs) for name, runs in methods.items()]
    scores += _baselines(exam, [run[-1] for run in next(iter(methods.values()))], seed)
    return Evaluation(
        maps, len(exam.solvable), int(exam.differ.sum()), tuple(scores), tuple(curves)
    )


def write_maps(folder: File, like: File, number: int, seed: int) -> list[Path]:
    document = Document.read(find_curriculum(Path(like)))
    with opened_game(document, None, TIMEOUT) as client:
        generator = Generator.like(read_stages(document, client.schema), client.schema)
    paths = [Path(folder, f"map-{seed}-{at:04}.yaml") for at in range(1, number + 1)]
    if taken := next((path for path in paths if path.exists()), None):
        raise InputError(f"{taken} exists; choose another folder or seed")
    for path, data in zip(paths, generator.maps(f"exam {seed}"), strict=False):
        write_whole(path, yaml.safe_dump(data, sort_keys=False, default_flow_style=None))
    return paths


def _ticker(progress: Progress | None, total: int) -> Callable[[str, int], None]:
    done = count(1)
    return lambda label, work: progress(label, max(islice(done, work)), total) if progress else None


def _history(bank: Bank) -> list[Knowledge]:
    """What was known at each checkpoint, and at the end."""
    final = bank.knowledge()
    return [bank.knowledge_after(n) for n in CHECKPOINTS if n < _executions(final)] + [final]


def _executions(knowledge: Knowledge) -> int:
    return sum(knowledge.executions.values())


def _curve(exam: Exam, name: str, runs: list[list[Knowledge]]) -> Iterator[Score]:
    for at in range(max(map(len, runs))):
        known = [run[min(at, len(run) - 1)] for run in runs]
        yield _score(exam, name, [exam.marks(k) for k in known], max(map(_executions, known)))


def _final(exam: Exam, name: str, runs: list[list[Knowledge]]) -> Score:
    known = [run[-1] for run in runs]
    score = _score(
        exam, name, [exam.marks(k) for k in known], np.mean(list(map(_executions, known)))
    )
    return replace(
        score, calibration_error=float(np.mean([exam.calibration_error(k) for k in known]))
    )


def _baselines(exam: Exam, known: list[Knowledge], seed: int) -> Iterator[Score]:
    for name in ("thesis", "random"):
        marks = [exam.marks(k, selector_named(name, seed + at)) for at, k in enumerate(known)]
        yield _score(exam, f"{name} selector", marks, np.mean(list(map(_executions, known))))
    yield _score(exam, "best fixed command", [exam.best_fixed_marks()], 0)


def _score(exam: Exam, name: str, marks: list[Any], executions: Any) -> Score:
    table = np.array(marks, float)
    return Score(name, round(executions), rate(table), rate(table[:, exam.differ]))


def rate(marks: Any) -> Rate:
    """The mean of a table of seeds by maps, with a 95% Bayesian bootstrap interval over both."""
    dice = np.random.default_rng(0)
    seeds, maps = (dice.exponential(size=(RESAMPLES, n)) for n in marks.shape)
    solved = ((seeds / seeds.sum(axis=1, keepdims=True)) @ marks * maps).sum(axis=1)
    # Half a success and half a failure keep a clean sweep from looking certain.
    lucky, unlucky = dice.gamma(0.5, size=(2, RESAMPLES))
    low, high = np.quantile((solved + lucky) / (maps.sum(axis=1) + lucky + unlucky), [0.025, 0.975])
    mean = float(marks.mean()) if marks.size else 0.5
    return Rate(mean, min(mean, float(low)), max(mean, float(high)))
