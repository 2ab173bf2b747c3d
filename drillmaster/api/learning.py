"""Runs a curriculum file for the API. With the same seed, a later call goes on with the same run."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import accumulate
from pathlib import Path

from drillmaster.agent_bridge.client import Client
from drillmaster.agent_bridge.launch import Connection
from drillmaster.api.knowledge import rebuild
from drillmaster.api.opening import Agent, read_curriculum
from drillmaster.api.relearning import Course, Update
from drillmaster.api.rules import ruled
from drillmaster.curricula.audit import audit, played, sample
from drillmaster.curricula.bank import Bank
from drillmaster.curricula.curriculum import SHIPPED, fingerprint, read_stages
from drillmaster.curricula.documents import Document
from drillmaster.curricula.scripts import Recorder
from drillmaster.curricula.teacher import Bookmark, StageResult, Teacher
from drillmaster.files.paths import Data
from drillmaster.kb import store as storage
from drillmaster.kb.errors import InputError
from drillmaster.kb.relations import Value, text
from drillmaster.kb.runs import Writer, busy_error, is_busy, releasing
from drillmaster.kb.scenario import keyed
from drillmaster.kb.sources import Source, located, sources
from drillmaster.kb.store import Store, StoreError
from drillmaster.learner.stamp import stamp
from drillmaster.results import Attempt, Lesson, Progress, StageSummary


def run_curriculum(
    curriculum: Data,
    kb: Path | None,
    seed: int,
    experiments: bool,
    settings: dict[str, Value],
    connect: Connection | None,
    timeout: float,
    progress: Progress | None,
    priors: bool = True,
) -> Lesson:
    document = read_curriculum(curriculum)
    with replace(Agent.of(document, connect, timeout), priors=priors).opened() as client:
        course = _course(document, client, kb, seed, experiments, settings)
        with Store(kb, course.schema) as store:
            update = _begun(store, client, course, progress)
            with releasing(store, update.run), _undone_if_refused(update):
                return _lesson(update, progress)


def _course(
    document: Document,
    client: Client,
    kb: Path | None,
    seed: int,
    experiments: bool,
    settings: dict[str, Value],
) -> Course:
    stages, settings = read_stages(document, client.schema), keyed(settings, client.schema.settings)
    edition = fingerprint(stages)
    stages = stages if experiments else [replace(stage, experiments=0) for stage in stages]
    for stage in stages:
        stage.map.scenario.settings |= settings
    # The game may refuse a map; find out before anything is stored.
    starts = [stage.load(client, seed) for stage in stages]
    work = [stage.work(start) for stage, start in zip(stages, starts, strict=True)]
    schema = ruled([stage.map for stage in stages])
    options = [f"{k}={v}" for k, v in sorted(settings.items()) if k not in schema.rules]
    run = _source(document, edition, kb)._replace(
        options=", ".join([f"seed {seed}", *options]),
        edition=edition,
        digest=fingerprint(stages, stamp(schema), seed, work),
    )
    return Course(run, schema, seed, stages, starts, work)


def _source(document: Document, edition: str, kb: Path | None) -> Source:
    """A Python value is known by its `name`. Without one, only its equal can replace it."""
    if not document.lines:
        name = f"<{document.split('name')[0].get('name') or edition[:8]}>"
        return Source("run", name, name)
    path = Path(document.path)
    return (
        Source("run", path.stem, path.stem) if path.parent == SHIPPED else located("run", path, kb)
    )


def _begun(store: Store, client: Client, course: Course, progress: Progress | None) -> Update:
    """Waits while another program is at work on a run that this one goes on with or replaces."""
    deadline, run = time.monotonic() + storage.WAIT, course.run
    while True:
        seen, own = (store.schema, sources(store)), course.runs_in(store)
        in_the_way = [s for s in own if s.options == run.options or s.edition != run.edition]
        if not any(map(is_busy, in_the_way)):
            update = Update(store, client, course, own)
            if not any(map(is_busy, in_the_way := update.replaced)):
                with store.transaction():
                    if seen == (store.schema, sources(store)):
                        update.begin()
                        return update
                continue
        for source in filter(is_busy, in_the_way):
            if time.monotonic() > deadline:
                raise busy_error(store, source)
            if progress:
                progress(f"waiting for another run of {source.name}", 0, 1)
        time.sleep(0.2)


@contextmanager
def _undone_if_refused(update: Update) -> Iterator[None]:
    """A game may refuse a stage's order only when it is given. That run can never be finished."""
    try:
        yield
    except StoreError:
        raise
    except InputError:
        with update.store.transaction():
            update.undo()
            rebuild(update.store)
            update.store.discard_if_new()
        raise


def _lesson(update: Update, progress: Progress | None) -> Lesson:
    store, course, client = update.store, update.course, Recorder(update.client)
    writer = Writer(store, update.run, client.news if store.path else None)
    teacher = Teacher(client, Bank(store, course.schema, writer, update.basis()), course.seed)
    resumed = 0
    if earlier := writer.bookmark(Bookmark):
        teacher.go_on_from(earlier[0], course.stages, earlier[1])
        resumed = earlier[1] + sum(result.executions for result in teacher.results)
    else:
        teacher.bank.learner.cover()  # it starts from the same events, whether or not they were stored
        writer.set_bookmark(teacher.bookmark())
    if len(teacher.results) < len(course.stages):
        with writer:
            _teach(teacher, course, writer, progress)
        _check_scripts(update.client, writer)
    with store.transaction():
        update.end()
        knowledge = rebuild(store, course.schema)
    summaries = tuple(map(_summary, teacher.results))
    executions = sum(summary.executions for summary in summaries)
    return Lesson(executions, summaries, knowledge, resumed, *update.losses())


def _check_scripts(client: Client, writer: Writer) -> None:
    """A script loads its map anew. If a restore is not like that, it would show a false change."""
    if "snapshot" in client.capabilities:
        own = [e for e in writer.store.entries(unused=True) if e.source == writer.source.id]
        found = audit(client, played(writer.store, sample(own)))
        if found.differing or found.unreachable or found.erratic:
            writer.drop_scripts()


def _teach(teacher: Teacher, course: Course, run: Writer, progress: Progress | None) -> None:
    work = [0, *accumulate(course.work)]

    def tell() -> None:
        at, result = len(teacher.results), teacher.results[-1]
        if progress:
            progress(result.name, min(work[at], work[at - 1] + result.executions), work[-1])

    teacher.on_execution = tell
    for stage in course.stages[len(teacher.results) :]:
        teacher.teach(stage)
        run.set_bookmark(teacher.bookmark())


def _summary(result: StageResult) -> StageSummary:
    attempts = tuple(Attempt(text(trial.command), trial.achieved) for trial in result.trials)
    return StageSummary(result.name, attempts, result.executions)
