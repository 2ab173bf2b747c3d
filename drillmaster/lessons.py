"""Runs a curriculum file for the API."""

from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path

from curricula.curriculum import Stage, find_curriculum, read_stages
from curricula.documents import Document
from curricula.teacher import Teacher
from drillmaster.api import Progress
from drillmaster.games import opened_game
from drillmaster.results import Attempt, Lesson, StageSummary
from kb.relations import Value, text
from kb.scenario import keyed
from kb.store import Store
from learner.bank import Bank


def run_curriculum(
    curriculum: Path,
    kb: Path | None,
    seed: int,
    experiments: bool,
    settings: dict[str, Value],
    connect: str | None,
    timeout: float,
    progress: Progress | None,
) -> Lesson:
    document = Document.read(find_curriculum(curriculum))
    with opened_game(document, connect, timeout) as client:
        stages = read_stages(document, client.schema)
        stages = stages if experiments else [replace(stage, experiments=0) for stage in stages]
        for stage in stages:  # the game may refuse a map; find out before anything is stored
            stage.map.scenario.settings |= keyed(settings, client.schema.settings)
            stage.map.load(client, seed)
        with Store(kb, client.schema) as store:
            teacher = Teacher(client, Bank(store), seed)
            summaries = [_teach(teacher, stages, at, progress) for at in range(len(stages))]
            knowledge = teacher.bank.save()
    return Lesson(sum(summary.executions for summary in summaries), tuple(summaries), knowledge)


def _teach(
    teacher: Teacher, stages: list[Stage], at: int, progress: Progress | None
) -> StageSummary:
    if progress:
        work = [len(stage.commands) * (stage.attempts + stage.experiments) for stage in stages]
        done = map(partial(min, sum(work[: at + 1])), count(sum(work[:at]) + 1))
        teacher.on_execution = lambda: progress(stages[at].name, next(done), sum(work))
    result = teacher.teach(stages[at])
    attempts = tuple(Attempt(text(trial.command), trial.achieved) for trial in result.trials)
    return StageSummary(result.name, attempts, result.executions)
