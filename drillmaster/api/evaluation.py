"""Measures learning: by play on the user's maps, or by the first command on random ones."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from drillmaster.agent_bridge.client import Client
from drillmaster.api.jobs import Spread, batches, schema_of
from drillmaster.api.opening import Agent, read_curriculum
from drillmaster.api.resuming import Resumable
from drillmaster.api.rules import knowledge_on, ruled
from drillmaster.api.scoring import Sitting, summary
from drillmaster.curricula.bank import Bank
from drillmaster.curricula.curriculum import Stage, fingerprint, read_stages
from drillmaster.curricula.documents import Document
from drillmaster.curricula.exam import Exam, PlayedExam, Question
from drillmaster.curricula.generator import Generator
from drillmaster.curricula.maps import Map
from drillmaster.curricula.practice import ORDERS, arranged, practise, practise_unstaged
from drillmaster.files.paths import File, write_whole
from drillmaster.kb.errors import InputError, pick
from drillmaster.kb.events import Knowledge
from drillmaster.kb.schema import Schema
from drillmaster.kb.store import Store
from drillmaster.learner.stamp import stamp
from drillmaster.priors.rts.planning.selectors import selector_named
from drillmaster.results import Evaluation, Progress

CHECKPOINTS = (2, 5, 10, 20, 35, 50, 75, 100, 150, 200, 300, 500, 750, 1000, 1500, 3000, 10_000)
BATCH = 25  # maps in one piece of work
RUN = 500  # maps that take about as long as learning once
BASELINES = ("thesis", "random")
COMPARED = ("staged", "shuffled", "unstaged")  # by default, on the user's maps


class Practice(NamedTuple):
    order: str
    experiments: bool
    seed: int

    @property
    def method(self) -> str:
        return self.order + " + experiments" * (self.experiments and self.order != "unstaged")


@dataclass(frozen=True)
class Design:
    maps: int  # random ones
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
        # `unstaged` has none itself, but gets as many executions as the longest staged practice.
        wanted = list(experiments)
        fixed = {"random": [False], "unstaged": [any(wanted)]}
        names = (pick(order, ORDERS, "order") for order in orders)
        ways = dict.fromkeys((name, edits) for name in names for edits in fixed.get(name, wanted))
        practices = (Practice(*way, seed + n) for way in ways for n in range(seeds))
        return cls(maps, tuple(practices), budget, seed)

    @property
    def work(self) -> int:
        return self.maps + RUN * len(self.practices)

    @property
    def seconds(self) -> float:
        return 0.015 * self.work


def evaluate(
    spread: Spread,
    document: Document | None,
    kb: File | Knowledge | None,
    design: Design,
    progress: Progress | None,
    exam_maps: list[Document],
    max_commands: int,
) -> Evaluation:
    """Marks play on the maps in `exam_maps`, if there are any. With `kb` too, it needs no curriculum."""
    schema, tell = schema_of(spread), progress or (lambda *_: None)
    stages = read_stages(document, schema) if document else []
    own = [Map.checked(each, schema) for each in exam_maps]
    tasks = [(found.scenario, found.needed_goal()) for found in own]
    schema = ruled(maps := [*(stage.map for stage in stages), *own])
    known = knowledge_on(kb, maps, spread) if kb else None
    if any(practice.order == "random" for practice in design.practices):
        Generator.like(stages, schema)  # if it is refused, then before any work
    key = fingerprint(stages, stamp(schema), design, version("drillmaster"), tasks, max_commands)
    job = Resumable(key, spread)
    exam = PlayedExam(own, max_commands) if own else _random_exam(job, stages, design, tell)
    sit = partial(_sit, exam, "knowledge base", design.seed, True)
    sittings = list(spread(sit, [[known]])) if known else []
    for sitting in job.results("run", partial(_learn, exam, stages, design), design.practices):
        sittings.append(sitting)
        tell(sitting.method, design.maps + RUN * len(sittings), design.work)
    job.cache.clear()
    return summary(exam, sittings)


def _random_exam(job: Resumable, stages: list[Stage], design: Design, tell: Progress) -> Exam:
    generator = _generator(stages)
    maps, questions = list(islice(generator.maps(f"exam {design.seed}"), design.maps)), []
    for batch in job.results(
        "exam", partial(_set, generator.commands, design.seed), batches(maps, BATCH)
    ):
        questions += batch
        tell("setting the exam", len(questions), design.work)
    exam = Exam(questions)
    if not exam.solvable:
        raise InputError(f"no single command solves any of the {design.maps} maps; ask for more")
    return exam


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
    return Generator.like(stages, _schema(stages))


def _schema(stages: list[Stage]) -> Schema:
    return ruled([stage.map for stage in stages])


def _set(commands: list[str], seed: int, client: Client, batch: list[Any]) -> list[Question]:
    maps = (Map.checked(Document.of("a random map", data), client.schema) for data in batch)
    return [Question.of(client, found, commands, seed) for found in maps]


def _learn(
    exam: Exam | PlayedExam, stages: list[Stage], design: Design, client: Client, practice: Practice
) -> Sitting:
    order, edits, seed = practice
    course = arranged(stages, order, _schema(stages), seed)
    with Store(None, client.schema) as store:
        bank = Bank(store)
        practise(
            client,
            bank,
            (s if edits else replace(s, experiments=0) for s in course),
            design.budget,
            seed,
        )
        if order == "unstaged":
            staged, bank = bank.knowledge().executions, Bank(store)
            practise_unstaged(client, bank, stages, staged, seed)
        final = bank.knowledge()
        history = [bank.knowledge_after(n) for n in CHECKPOINTS if n < _executions(final)]
    is_first = practice.method == design.practices[0].method
    return _sit(exam, practice.method, seed, is_first, client, [*history, final])


def _sit(
    exam: Exam | PlayedExam,
    method: str,
    seed: int,
    with_baselines: bool,
    client: Client,
    history: list[Knowledge],
) -> Sitting:
    if isinstance(exam, PlayedExam):
        return Sitting(method, [(_executions(k), exam.marks(client, k, seed)) for k in history])
    final, curve = history[-1], [(_executions(known), exam.marks(known)) for known in history]
    baselines = {n: exam.marks(final, selector_named(n, seed)) for n in BASELINES if with_baselines}
    return Sitting(method, curve, exam.calibration_error(final), baselines)


def _executions(knowledge: Knowledge) -> int:
    return sum(knowledge.executions.values())
