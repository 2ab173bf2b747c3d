"""The public calls. Each imports what it needs when it is called, so that start-up stays quick."""

from collections.abc import Callable, Iterable, Mapping
from os import PathLike
from pathlib import Path

from drillmaster.files import write_whole
from drillmaster.history import Difference
from drillmaster.results import Evaluation, Explanation, Lesson, Outcome, Viewing
from kb.events import Knowledge
from kb.schema import Schema
from kb.store import Store, check_same_game
from learner.stamp import stamp
from planner.plan import Plan

File = str | PathLike[str]
Progress = Callable[[str, int, int], None]

TIMEOUT = 15.0
MAX_COMMANDS = 100_000


def learn(
    curriculum: File,
    kb: File | None = None,
    *,
    seed: int = 0,
    experiments: bool = True,
    settings: Mapping[str, int | float | str] | None = None,
    connect: str | None = None,
    timeout: float = TIMEOUT,
    progress: Progress | None = None,
) -> Lesson:
    """Runs a curriculum, a path or a shipped name, and adds what it teaches to the file `kb`.

    Without `kb` nothing is stored. `settings` go into every stage's map.
    `progress` is called with a label, the work done and the total.
    """
    from drillmaster.lessons import run_curriculum

    path = None if kb is None else Path(kb)
    return run_curriculum(
        Path(curriculum), path, seed, experiments, dict(settings or {}), connect, timeout, progress
    )


def load(kb: File) -> Knowledge:
    """The events of a knowledge base."""
    return knowledge_for(kb, None)


def plan(
    map: File,
    kb: File | Knowledge,
    *,
    goal: str | None = None,
    max_commands: int = MAX_COMMANDS,
    selector: str = "learned",
    seed: int = 0,
    connect: str | None = None,
    timeout: float = TIMEOUT,
) -> Plan:
    """Plans for a map's goal, or for `goal`, without acting."""
    from drillmaster.games import opened_maps
    from planner.planner import Planner
    from planner.selectors import selector_named

    chooser = selector_named(selector, seed)
    with opened_maps([map], goal, connect, timeout) as (client, [found]):
        planner = Planner(knowledge_for(kb, client.schema), chooser)
        return planner.plan(found.load(client, seed), found.needed_goal(), max_commands)


def play(
    maps: File | Iterable[File],
    kb: File | Knowledge,
    *,
    goal: str | None = None,
    max_commands: int = MAX_COMMANDS,
    selector: str = "learned",
    learn: bool = False,
    report: File | None = None,
    seed: int = 0,
    connect: str | None = None,
    timeout: float = TIMEOUT,
    record: File | None = None,
    on_outcome: Callable[[Outcome], None] | None = None,
) -> list[Outcome]:
    """Plans, acts and replans, one try a map. Writes to `kb` only with `learn`."""
    from drillmaster.games import opened_maps, play_maps, recorded, told

    with opened_maps(maps, goal, connect, timeout) as (client, found):
        outcomes = told(
            play_maps(client, found, kb, max_commands, selector, learn, bool(report), seed),
            on_outcome,
        )
    if report:
        from drillmaster.report.game import game_html

        write_whole(
            Path(report), game_html(outcomes, client.schema), [Path(o.map) for o in outcomes]
        )
    return recorded(outcomes, client.schema, record)


def do(
    maps: File | Iterable[File],
    commands: str | Iterable[str],
    *,
    kb: File | Knowledge | None = None,
    goal: str | None = None,
    seed: int = 0,
    connect: str | None = None,
    timeout: float = TIMEOUT,
    record: File | None = None,
    on_outcome: Callable[[Outcome], None] | None = None,
) -> list[Outcome]:
    """Runs the commands in turn on each map, with no planning. Only a tactic needs `kb`."""
    from drillmaster.games import do_commands, opened_maps, recorded, told

    sources = [commands] if isinstance(commands, str) else list(commands)
    with opened_maps(maps, goal, connect, timeout) as (client, found):
        outcomes = told(do_commands(client, found, sources, seed, kb), on_outcome)
    return recorded(outcomes, client.schema, record)


def watch(
    files: File | Iterable[File],
    kb: File | None = None,
    *,
    domain: File | None = None,
    progress: Progress | None = None,
) -> Viewing:
    """Learns from recorded traces, microRTS replays, or PDDL trajectories with their `domain`."""
    from drillmaster import watching

    paths = [Path(file) for file in listed(files)]
    return watching.watch(
        paths, Path(kb) if kb else None, Path(domain) if domain else None, progress
    )


def export(
    kb: File | Knowledge,
    pddl: File,
    *,
    map: File | None = None,
    problem: File | None = None,
    goal: str | None = None,
) -> list[str]:
    """Writes the events as a PDDL domain, and a map as a problem. Returns what PDDL cannot say."""
    from drillmaster import exporting

    return exporting.export(kb, Path(pddl), map, Path(problem) if problem else None, goal)


def read_plan(
    plan: File, map: File, kb: File | Knowledge, *, connect: str | None = None
) -> list[str]:
    """The commands that a PDDL planner's plan for an exported problem stands for."""
    from drillmaster import exporting

    return exporting.plan_commands(Path(plan), map, kb, connect)


def write_report(kb: File, out: File) -> None:
    """Writes the knowledge base as one HTML page that works offline."""
    from drillmaster.report.knowledge import Report

    knowledge = load(kb)
    with Store(Path(kb)) as store:
        write_whole(Path(out), Report(store, knowledge).html(f"What {Path(kb).name} knows"))


def explain(
    map: File, kb: File | Knowledge, command: str, *, connect: str | None = None
) -> list[Explanation]:
    """For a command on a map, which preconditions of its events hold, and by how much."""
    from drillmaster import inspection

    return inspection.explain(map, kb, command, connect)


def diff(
    old: File, new: File | None = None, *, since: str | None = None, until: str | None = None
) -> list[Difference]:
    """The events that differ between `old` after stage `since`, and `new` after stage `until`."""
    from drillmaster import inspection

    return inspection.diff(old, new, since, until)


def gaps(kb: File | Knowledge) -> list[str]:
    """Where knowledge is thin, and what a further stage should contain."""
    from drillmaster import thin_spots

    return thin_spots.gaps(knowledge_for(kb, None))


def forget(kb: File, stage: str) -> int:
    """Takes a stage, or a watched file, out of the bank. Returns how many executions went."""
    from drillmaster import inspection

    return inspection.forget(kb, stage)


def evaluate(
    curriculum: File = "combat",
    kb: File | Knowledge | None = None,
    *,
    maps: int = 500,
    seeds: int = 1,
    orders: Iterable[str] = ("staged",),
    experiments: Iterable[bool] = (True,),
    budget: int = 1500,
    seed: int = 0,
    progress: Progress | None = None,
) -> Evaluation:
    """Marks the first command on random maps in the curriculum's manner.

    It marks `kb` or, without one, learns afresh for each seed, order and value of `experiments`.
    """
    from drillmaster import evaluation

    return evaluation.evaluate(
        curriculum, kb, maps, seeds, orders, experiments, budget, seed, progress
    )


def write_maps(
    folder: File, *, like: File = "combat", count: int = 10, seed: int = 0
) -> list[Path]:
    """Writes the random maps that `evaluate` would use, as scenario files."""
    from drillmaster import evaluation

    return evaluation.write_maps(folder, like, count, seed)


def check_agent(
    agent: str, map: File | None = None, *, timeout: float = TIMEOUT
) -> dict[str, str | None]:
    """For each check, what the agent must fix, or None. `agent` is a game, module:Class or HOST:PORT."""
    from drillmaster.games import agent_problems

    return agent_problems(agent, map, timeout)


def listed(files: File | Iterable[File]) -> list[File]:
    return [files] if isinstance(files, str | PathLike) else list(files)


def knowledge_for(kb: File | Knowledge, schema: Schema | None) -> Knowledge:
    """The events for a running game. Stale ones are derived afresh, leaving the file as it is."""
    if isinstance(kb, Knowledge):
        check_same_game("this knowledge", kb.schema, schema or kb.schema)
        return kb
    with Store(Path(kb)) as store:
        schema = schema or store.schema
        check_same_game(kb, store.schema, schema)
        stored = store.knowledge(stamp(schema))
        return stored if stored.executions == store.executions() else derived(store, schema)


def derived(store: Store, schema: Schema) -> Knowledge:
    """The events that the event bank gives now."""
    if schema.predicates:
        from learner.relational.generalize import generalize_recordings

        return generalize_recordings(schema, store.recordings())
    from learner.bank import Bank

    return Bank(store, schema).knowledge()
