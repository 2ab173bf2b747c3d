"""Runs a curriculum file for the API. With the same seed, a later call goes on with the same run."""

from dataclasses import replace
from itertools import accumulate
from pathlib import Path

from drillmaster.curricula.bank import Bank
from drillmaster.curricula.curriculum import Stage, fingerprint, read_stages
from drillmaster.curricula.teacher import Bookmark, StageResult, Teacher
from drillmaster.kb.relations import Value, text
from drillmaster.kb.runs import Run, claimed
from drillmaster.kb.scenario import keyed
from drillmaster.kb.store import Store
from drillmaster.opening import Agent, read_curriculum
from drillmaster.results import Attempt, Lesson, Progress, StageSummary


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
    document = read_curriculum(curriculum)
    with Agent.of(document, connect, timeout).opened() as client:
        stages = read_stages(document, client.schema)
        stages = stages if experiments else [replace(stage, experiments=0) for stage in stages]
        for stage in stages:  # the game may refuse a map; find out before anything is stored
            stage.map.scenario.settings |= keyed(settings, client.schema.settings)
            stage.map.load(client, seed)
        key = fingerprint(stages, client.schema, seed)
        with Store(kb, client.schema) as store, claimed(store, key) as run:
            teacher, resumed = Teacher(client, Bank(store), seed), 0
            if earlier := run.bookmark(Bookmark):
                teacher.go_on_from(earlier[0], stages, earlier[1])
                resumed = len(earlier[1]) + sum(result.executions for result in teacher.results)
            else:
                run.set_bookmark(teacher.bookmark())
            _teach(teacher, stages, run, progress)
            knowledge = teacher.bank.save()
    summaries = tuple(map(_summary, teacher.results))
    return Lesson(sum(summary.executions for summary in summaries), summaries, knowledge, resumed)


def _teach(teacher: Teacher, stages: list[Stage], run: Run, progress: Progress | None) -> None:
    work = [0, *accumulate(len(s.commands) * (s.attempts + s.experiments) for s in stages)]

    def tell() -> None:
        at, result = len(teacher.results), teacher.results[-1]
        if progress:
            progress(result.name, min(work[at], work[at - 1] + result.executions), work[-1])

    teacher.on_execution = tell
    for stage in stages[len(teacher.results) :]:
        teacher.teach(stage)
        run.set_bookmark(teacher.bookmark())


def _summary(result: StageResult) -> StageSummary:
    attempts = tuple(Attempt(text(trial.command), trial.achieved) for trial in result.trials)
    return StageSummary(result.name, attempts, result.executions)
