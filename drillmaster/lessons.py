"""Runs a curriculum file for the API. With the same seed, a later call goes on with the same run."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import accumulate
from pathlib import Path

import psutil

from curricula.curriculum import Stage, fingerprint, read_stages
from curricula.teacher import Bookmark, StageResult, Teacher
from drillmaster.opening import Agent, read_curriculum
from drillmaster.results import Attempt, Lesson, Progress, StageSummary
from kb.errors import InputError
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
    document = read_curriculum(curriculum)
    with Agent.of(document, connect, timeout).opened() as client:
        stages = read_stages(document, client.schema)
        stages = stages if experiments else [replace(stage, experiments=0) for stage in stages]
        for stage in stages:  # the game may refuse a map; find out before anything is stored
            stage.map.scenario.settings |= keyed(settings, client.schema.settings)
            stage.map.load(client, seed)
        with (
            Store(kb, client.schema) as store,
            _claimed(store, fingerprint(stages, client.schema, seed)),
        ):
            teacher, (bookmark, stored) = (
                Teacher(client, Bank(store), seed),
                store.bookmark(Bookmark),
            )
            if bookmark:
                teacher.go_on_from(bookmark, stages, stored)
            else:
                store.set_bookmark(teacher.bookmark())
            resumed = len(stored) + sum(result.executions for result in teacher.results)
            _teach(teacher, stages, progress)
            knowledge = teacher.bank.save()
    summaries = tuple(map(_summary, teacher.results))
    return Lesson(sum(summary.executions for summary in summaries), summaries, knowledge, resumed)


def _teach(teacher: Teacher, stages: list[Stage], progress: Progress | None) -> None:
    work = [0, *accumulate(len(s.commands) * (s.attempts + s.experiments) for s in stages)]

    def tell() -> None:
        at, result = len(teacher.results), teacher.results[-1]
        if progress:
            progress(result.name, min(work[at], work[at - 1] + result.executions), work[-1])

    teacher.on_execution = tell
    for stage in stages[len(teacher.results) :]:
        teacher.teach(stage)
        teacher.bank.store.set_bookmark(teacher.bookmark())


@contextmanager
def _claimed(store: Store, run: str) -> Iterator[None]:
    """Waits while another process is at work on the very same run."""
    while not store.claim_run(run, _name(psutil.Process()), _is_at_work):
        time.sleep(0.2)
    try:
        yield
    finally:
        with suppress(InputError):  # such as a full disk, which is being reported
            store.release_run()


def _name(process: psutil.Process) -> str:
    return f"{process.pid} {process.create_time():.0f}"


def _is_at_work(owner: str) -> bool:
    try:
        process = psutil.Process(int(owner.split()[0]))
        return _name(process) == owner and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def _summary(result: StageResult) -> StageSummary:
    attempts = tuple(Attempt(text(trial.command), trial.achieved) for trial in result.trials)
    return StageSummary(result.name, attempts, result.executions)
