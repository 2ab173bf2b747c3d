"""Measures learning on random maps: success of the first command, executions and calibration."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version
from itertools import groupby, islice, product
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from drillmaster.agent_bridge.client import Client
from drillmaster.curricula.bank import Bank
from drillmaster.curricula.curriculum import Stage, fingerprint, read_stages
from drillmaster.curricula.documents import Document
from drillmaster.curricula.exam import Exam, Question
from drillmaster.curricula.generator import Generator
from drillmaster.curricula.maps import Map
from drillmaster.curricula.practice import ORDERS, arranged, practise
from drillmaster.files import File, write_whole
from drillmaster.jobs import Spread, batches, schema_of
from drillmaster.kb.errors import InputError, pick
from drillmaster.kb.events import Knowledge
from drillmaster.kb.store import Store
from drillmaster.learner.stamp import stamp
from drillmaster.opening import Agent, read_curriculum
from drillmaster.priors.rts.planning.selectors import selector_named
from drillmaster.results import Evaluation, Progress, Rate, Score
from drillmaster.rules import knowledge_on, ruled
from drillmaster.shelf import Shelf

CHECKPOINTS = (2, 5, 10, 20, 35, 50, 75, 100, 150, 200, 300, 500, 750, 1000, 1500, 3000, 10_000)
RESAMPLES = 2000
BATCH = 25  # maps in one piece of work
RUN = 500  # maps that take about as long as learning once
BASELINES = ("thesis", "random")

Practice = tuple[str, bool, int]  # an order, whether it has experiments, and a seed


@dataclass(frozen=True)
class Design:
    maps: int
    practices: tuple[Practice, ...]
    budget: int
    seed: int

    @classmethod
    def of(
        cls,
        maps: int,
        seeds: int,
        orders: Iterable[str],
        experiments: Iterable[bool],
        budget: int,
        seed: int,
    ) -> "Design":
        pairs = product([pick(order, ORDERS, "order") for order in orders], experiments)
        ways = dict.fromkeys((order, edits and order != "random") for order, edits in pairs)
        return cls(
            maps, tuple((*way, seed + n) for way in ways for n in range(seeds)), budget, seed
        )

    @property
    def work(self) -> int:
        return self.maps + RUN * len(self.practices)

    @property
    def seconds(self) -> float:
        return 0.015 * self.work


@dataclass(frozen=True)
class Sitting:
    """How one learner did in the exam."""

    method: str
    curve: list[tuple[int, Any]]  # its executions and its marks, at each checkpoint and at the end
    calibration_error: float
    baselines: dict[str, Any]  # the marks of other selectors, with its final events


def evaluate(
    spread: Spread,
    document: Document,
    kb: File | Knowledge | None,
    design: Design,
    progress: Progress | None,
) -> Evaluation:
    schema, tell = schema_of(spread), progress or (lambda *_: None)
    stages = read_stages(document, schema)
    known = knowledge_on(kb, [stage.map for stage in stages], spread) if kb else None
    generator = _generator(stages)
    shelf = Shelf(fingerprint(stages, stamp(schema), design, version("drillmaster")), spread)
    maps, questions = list(islice(generator.maps(f"exam {design.seed}"), design.maps)), []
    for batch in shelf.results(
        "exam", partial(_set, generator.commands, design.seed), batches(maps, BATCH)
    ):
        questions += batch
        tell("setting the exam", len(questions), design.work)
    exam = Exam(questions)
    if not exam.solvable:
        raise InputError(f"no single command solves any of the {design.maps} maps; ask for more")
    sittings = [_sit(exam, "knowledge base", [known], design.seed)] if known else []
    for sitting in shelf.results("run", partial(_learn, exam, stages, design), design.practices):
        sittings.append(sitting)
        tell(sitting.method, design.maps + RUN * len(sittings), design.work)
    shelf.clear()
    methods = [list(group) for _, group in groupby(sittings, key=lambda sitting: sitting.method)]
    scores = (*(_final(exam, runs) for runs in methods), *_baselines(exam, methods[0]))
    curves = tuple(score for runs in methods for score in _curve(exam, runs))
    return Evaluation(design.maps, len(exam.solvable), int(exam.differ.sum()), scores, curves)


def write_maps(folder: File, like: File, number: int, seed: int) -> list[Path]:
    document = read_curriculum(like)
    with Agent.of(document).opened() as client:
        generator = _generator(read_stages(document, client.schema))
    paths = [Path(folder, f"map-{seed}-{at:04}.yaml") for at in range(1, number + 1)]
    if taken := next((path for path in paths if path.exists()), None):
        raise InputError(f"{taken} exists; choose another folder or seed")
    for path, data in zip(paths, generator.maps(f"exam {seed}"), strict=False):
        write_whole(
            path, yaml.dump(data, None, yaml.CSafeDumper, sort_keys=False, default_flow_style=None)
        )
    return paths


def _generator(stages: list[Stage]) -> Generator:
    return Generator.like(stages, ruled([stage.map for stage in stages]))


def _set(commands: list[str], seed: int, client: Client, batch: list[Any]) -> list[Question]:
    maps = (Map.checked(Document.of("a random map", data), client.schema) for data in batch)
    return [Question.of(client, found, commands, seed) for found in maps]


def _learn(
    exam: Exam, stages: list[Stage], design: Design, client: Client, practice: Practice
) -> Sitting:
    order, edits, seed = practice
    course = arranged(stages, order, _generator(stages), seed)
    with Store(None, client.schema) as store:
        bank = Bank(store)
        practise(
            client,
            bank,
            (s if edits else replace(s, experiments=0) for s in course),
            design.budget,
            seed,
        )
        final = bank.knowledge()
        history = [bank.knowledge_after(n) for n in CHECKPOINTS if n < _executions(final)]
    name, is_first = order + " + experiments" * edits, practice[:2] == design.practices[0][:2]
    return _sit(exam, name, [*history, final], seed if is_first else None)


def _sit(exam: Exam, method: str, history: list[Knowledge], seed: int | None) -> Sitting:
    """The baselines are marked only if there is a seed for them."""
    final, curve = history[-1], [(_executions(known), exam.marks(known)) for known in history]
    baselines = {
        n: exam.marks(final, selector_named(n, seed)) for n in BASELINES if seed is not None
    }
    return Sitting(method, curve, exam.calibration_error(final), baselines)


def _executions(knowledge: Knowledge) -> int:
    return sum(knowledge.executions.values())


def _curve(exam: Exam, runs: list[Sitting]) -> Iterator[Score]:
    for at in range(max(len(run.curve) for run in runs)):
        executions, marks = zip(*(run.curve[: at + 1][-1] for run in runs), strict=True)
        yield _score(exam, runs[0].method, list(marks), max(executions))


def _final(exam: Exam, runs: list[Sitting]) -> Score:
    executions, marks = zip(*(run.curve[-1] for run in runs), strict=True)
    score = _score(exam, runs[0].method, list(marks), np.mean(executions))
    return replace(score, calibration_error=float(np.mean([run.calibration_error for run in runs])))


def _baselines(exam: Exam, runs: list[Sitting]) -> Iterator[Score]:
    executions = np.mean([run.curve[-1][0] for run in runs])
    for name in BASELINES:
        yield _score(exam, f"{name} selector", [run.baselines[name] for run in runs], executions)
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
