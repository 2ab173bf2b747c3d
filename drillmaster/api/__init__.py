"""The public calls. Each imports what it needs when it is called, so that start-up stays quick."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from drillmaster.agent_bridge.launch import Connection
from drillmaster.agent_bridge.protocol import TIMEOUT
from drillmaster.api.knowledge import current, derived, knowledge_for
from drillmaster.files.kinds import GIF, PLAN, RECORD, REPORT
from drillmaster.files.outputs import Outputs
from drillmaster.files.paths import Data, File, is_pddl, listed
from drillmaster.kb.errors import InputError
from drillmaster.kb.events import Knowledge
from drillmaster.kb.state import State
from drillmaster.kb.store import Store
from drillmaster.kb.trace_files import trace_lines
from drillmaster.planner.plan import MAX_STEPS, Plan, Prediction
from drillmaster.render import methods
from drillmaster.results import (
    Difference,
    Evaluation,
    Explanation,
    Exploration,
    Lesson,
    Outcome,
    Progress,
    Viewing,
)

if TYPE_CHECKING:
    from drillmaster.priors.rts.planning.selectors import Ranking

BUDGET = 1000  # executions, for exploring
MAP_SECONDS = 0.03  # that a map is taken to need, in deciding whether to use several cores

methods.install()


def learn(
    curriculum: Data,
    kb: File | None = None,
    *,
    seed: int = 0,
    experiments: bool = True,
    priors: bool = True,
    settings: Mapping[str, int | float | str] | None = None,
    connect: Connection | None = None,
    timeout: float = TIMEOUT,
    progress: Progress | None = None,
) -> Lesson:
    """Runs a curriculum, a path or a shipped name, and adds what it teaches to the file `kb`.

    A run that was cut short goes on where it stopped. If the curriculum or the game has changed,
    the run replaces what the curriculum taught before. Without `kb` nothing is stored.
    `settings` go into every stage's map. Without `priors`, any game goes to the general learner.
    `progress` is called with a label, the work done and the total.
    """
    from drillmaster.api.learning import run_curriculum

    path = None if kb is None else Path(kb)
    return run_curriculum(
        curriculum,
        path,
        seed,
        experiments,
        dict(settings or {}),
        connect,
        timeout,
        progress,
        priors,
    )


def explore(
    maps: Data | Iterable[Data],
    kb: File | None = None,
    *,
    budget: int = BUDGET,
    simulate: File | None = None,
    seed: int = 0,
    connect: Connection | None = None,
    timeout: float = TIMEOUT,
    progress: Progress | None = None,
) -> Exploration:
    """Learns on the maps with no teacher, in at most `budget` executions, and adds to the file `kb`.

    With `simulate`, that PDDL domain is the game, and the maps are its problems.
    """
    from drillmaster.api.exploring import explore_maps
    from drillmaster.api.opening import opened_maps
    from drillmaster.kb.scenario import whole

    budget, path = whole(budget, "the budget", (), 1), None if kb is None else Path(kb)
    with opened_maps(maps, None, connect, timeout, simulate) as (client, found):
        return explore_maps(client, found, path, budget, seed, progress)


def load(kb: File, *, priors: bool = True) -> Knowledge:
    """The events of a knowledge base."""
    return knowledge_for(kb, priors=priors)


def plan(
    map: Data,
    kb: File | Knowledge,
    *,
    goal: str | None = None,
    max_commands: int = MAX_STEPS,
    selector: "Ranking" = "learned",
    priors: bool = True,
    seed: int = 0,
    connect: Connection | None = None,
    timeout: float = TIMEOUT,
    out: File | None = None,
) -> Plan:
    """Plans for a map's goal, or for `goal`, without acting. The map may be a PDDL problem.

    `out` gets the plan's commands, one a line, as validators read them.
    """
    from drillmaster.api.opening import opened_maps
    from drillmaster.api.rules import knowledge_on
    from drillmaster.curricula.dispatch import planner_for
    from drillmaster.files.plans import plan_file
    from drillmaster.priors.rts.planning.selectors import selector_named

    chooser, outputs = selector_named(selector, seed), Outputs({PLAN: out}, [kb, map])
    if is_pddl(map):
        from drillmaster.api.problems import plan_problem

        result = plan_problem(Path(map), kb, goal, max_commands)
    else:
        with opened_maps([map], goal, connect, timeout, priors=priors) as (client, [found]):
            planner = planner_for(knowledge_on(kb, [found], client), chooser)
            result = planner.plan(found.load(client, seed), found.needed_goal(), max_commands)
    if result.steps or result.status == "planned":
        outputs.write(PLAN, lambda: plan_file(result))
    return result


def play(
    maps: Data | Iterable[Data],
    kb: File | Knowledge,
    *,
    goal: str | None = None,
    max_commands: int = MAX_STEPS,
    selector: "Ranking" = "learned",
    priors: bool = True,
    learn: bool = False,
    report: File | None = None,
    gif: File | None = None,
    settings: Mapping[str, int | float | str] | None = None,
    seed: int = 0,
    seeds: int | Iterable[int] = 1,
    connect: Connection | None = None,
    simulate: File | None = None,
    timeout: float = TIMEOUT,
    record: File | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    keep: bool = True,
    on_outcome: Callable[[Outcome], None] | None = None,
) -> list[Outcome]:
    """Plans, acts and replans, one try for each map and seed. Writes to `kb` only with `learn`.

    `seeds` lists them, or says how many there are from `seed` on. `settings` go into every map.
    With `simulate`, that PDDL domain is the game, and the maps are its problems.
    Without `keep`, outcomes go to `on_outcome` alone, so that a long run does not grow in memory.
    """
    from drillmaster.api.jobs import workers, worthwhile
    from drillmaster.api.opening import Agent, read_maps
    from drillmaster.api.playing import PlayOptions, checked_maps, collected, play_maps
    from drillmaster.api.rules import ruled

    if learn and (cluster or (jobs or 1) > 1):
        raise InputError(
            "each map learns from the one before; drop --learn, or --jobs and --cluster"
        )
    # A cluster's workers cannot read the file.
    file = None if cluster or isinstance(kb, Knowledge) else Path(kb).absolute()
    paths = listed(maps)
    if not (tries := range(seed, seed + seeds) if isinstance(seeds, int) else list(seeds)):
        raise InputError("give at least one seed")
    if gif and len(paths) * len(tries) > 1:
        raise InputError("a GIF shows one game; give one map and one seed, or use --report")
    options = PlayOptions(max_commands, selector, tries, bool(report or gif), bool(record), file)
    outputs = Outputs({RECORD: record, REPORT: report, GIF: gif}, [kb, simulate, *paths])
    agent = replace(Agent.of(read_maps(paths[:1])[0], connect, timeout, simulate), priors=priors)
    jobs = worthwhile(jobs, agent, 0 if learn else MAP_SECONDS * len(paths) * len(tries))
    with workers(agent, jobs, cluster) as spread:
        found = checked_maps(spread, paths, goal, settings or {}, remote=bool(cluster))
        schema, played = ruled(found), play_maps(spread, found, kb, learn, options)
        if gif and not schema.position:
            raise InputError(f"{schema.game} has no map to draw in a GIF; use --report")
        outcomes = collected(played, on_outcome, bool(keep or outputs.paths))
    outputs.write(RECORD, lambda: trace_lines(schema, (t for o in outcomes for t in o.traces)))
    if report:
        from drillmaster.render.report.game import game_html

        outputs.write(REPORT, lambda: game_html(outcomes, schema))
    if gif:
        from drillmaster.render.report.gif import animation

        outputs.write(GIF, lambda: animation(outcomes[0], schema))
    return outcomes


def do(
    maps: Data | Iterable[Data],
    commands: str | Iterable[str | Iterable[str]],
    *,
    kb: File | Knowledge | None = None,
    goal: str | None = None,
    seed: int = 0,
    connect: Connection | None = None,
    simulate: File | None = None,
    timeout: float = TIMEOUT,
    record: File | None = None,
    on_outcome: Callable[[Outcome], None] | None = None,
) -> list[Outcome]:
    """Runs the commands in turn on each map, with no planning. Only a tactic needs `kb`.

    The commands in an inner list are given at the same time.
    """
    from drillmaster.api.opening import opened_maps
    from drillmaster.api.playing import collected, do_commands
    from drillmaster.api.rules import ruled

    sources = [listed(group) for group in listed(commands)]  # type: ignore[type-var]
    paths = listed(maps)
    outputs = Outputs({RECORD: record}, [kb, simulate, *paths])
    with opened_maps(paths, goal, connect, timeout, simulate) as (client, found):
        schema = ruled(found) if record else client.schema  # a record has one set of rules
        outcomes = collected(
            do_commands(client, found, sources, seed, kb, bool(record)), on_outcome
        )
    traces = (trace for outcome in outcomes for trace in outcome.traces)
    outputs.write(RECORD, lambda: trace_lines(schema, traces))
    return outcomes


def watch(
    files: File | Iterable[File],
    kb: File | None = None,
    *,
    domain: File | None = None,
    game: str | None = None,
    settings: Mapping[str, int | float | str] | None = None,
    progress: Progress | None = None,
) -> Viewing:
    """Learns from recorded traces, microRTS replays, or PDDL trajectories with their `domain`."""
    from drillmaster.api import watching

    paths = [Path(file) for file in listed(files)]
    return watching.watch(
        paths, Path(kb) if kb else None, Path(domain) if domain else None, progress, game, settings
    )


def tournament(
    kb: File | Knowledge,
    *,
    host: str = "127.0.0.1",
    port: int = 9898,
    tell: Callable[[str], None] = print,
) -> AbstractContextManager[str]:
    """Within `with`, it plays for microRTS's `ai.socket.SocketAI`. It gives its address."""
    from drillmaster.api.tournaments import entered

    return entered(knowledge_for(kb), host, port, tell)


def export(
    kb: File | Knowledge,
    pddl: File,
    *,
    map: Data | None = None,
    problem: File | None = None,
    goal: str | None = None,
    ppddl: bool = False,
    connect: Connection | None = None,
) -> list[str]:
    """Writes the events as a PDDL domain, and a map as a problem. Returns what PDDL cannot say."""
    from drillmaster.api import exporting

    return exporting.export(
        kb, Path(pddl), map, Path(problem) if problem else None, goal, ppddl, connect
    )


def read_plan(
    plan: File, map: Data, kb: File | Knowledge, *, connect: Connection | None = None
) -> list[str]:
    """The commands that a PDDL planner's plan for an exported problem stands for."""
    from drillmaster.api import exporting

    return exporting.plan_commands(Path(plan), map, kb, connect)


def write_report(kb: File, out: File) -> None:
    """Writes the knowledge base as one HTML page that works offline."""
    from drillmaster.render.report.knowledge import report_of

    outputs = Outputs({REPORT: out}, [kb])
    with Store(Path(kb)) as store:
        report = report_of(
            store, current(store, store.schema), partial(derived, store, store.schema)
        )
        outputs.write(REPORT, lambda: report.html(f"What {Path(kb).name} knows"))


def explain(
    map: Data | State, kb: File | Knowledge, command: str, *, connect: Connection | None = None
) -> list[Explanation]:
    """For a command on a map, which preconditions of its events hold, and by how much."""
    from drillmaster.api import explaining

    return explaining.explain(map, kb, command, connect)


def predict(
    map: Data | State, kb: File | Knowledge, command: str, *, connect: Connection | None = None
) -> list[Prediction]:
    """The outcomes of a command with their probabilities, on a map or in a prediction's `state`."""
    from drillmaster.api import explaining

    return explaining.predict(map, kb, command, connect)


def diff(
    old: File, new: File | None = None, *, since: str | None = None, until: str | None = None
) -> list[Difference]:
    """The events that differ between `old` after stage `since`, and `new` after stage `until`."""
    from drillmaster.api import inspection

    return inspection.diff(old, new, since, until)


def gaps(kb: File | Knowledge) -> list[str]:
    """Where knowledge is thin, and what a further stage should contain."""
    from drillmaster.render import gaps

    if isinstance(kb, Knowledge):
        return gaps.gaps(kb)
    with Store(Path(kb)) as store:
        return gaps.gaps(current(store, store.schema), store.entries())


def forget(kb: File, stage: str) -> int:
    """Takes a stage, a watched file or a curriculum out. Returns how many executions went."""
    from drillmaster.api import inspection

    return inspection.forget(kb, stage)


def evaluate(
    curriculum: Data = "combat",
    kb: File | Knowledge | None = None,
    *,
    exam: File | None = None,
    maps: int = 500,
    max_commands: int = MAX_STEPS,
    seeds: int = 1,
    orders: Iterable[str] | None = None,
    experiments: Iterable[bool] = (True,),
    budget: int = 1500,
    seed: int = 0,
    jobs: int | None = None,
    cluster: str | None = None,
    connect: Connection | None = None,
    simulate: File | None = None,
    timeout: float = TIMEOUT,
    progress: Progress | None = None,
) -> Evaluation:
    """Marks play on the maps in the folder `exam`, or else the first command on random maps.

    It marks `kb` or, without one, learns afresh for each seed, order and value of `experiments`.
    """
    from drillmaster.api import evaluation
    from drillmaster.api.jobs import workers, worthwhile
    from drillmaster.api.opening import Agent, read_curriculum, read_folder

    exam_maps = read_folder(exam, simulate) if exam else []
    document = None if kb and exam else read_curriculum(curriculum)
    orders = orders or (evaluation.COMPARED if exam else ["staged"])
    maps, seeds = 0 if exam else maps, 0 if kb else seeds
    design = evaluation.Design.of(maps, seeds, orders, experiments, budget, seed)
    agent = Agent.of(document or exam_maps[0], connect, timeout, simulate)
    with workers(agent, worthwhile(jobs, agent, design.seconds), cluster) as spread:
        return evaluation.evaluate(spread, document, kb, design, progress, exam_maps, max_commands)


def write_maps(
    folder: File, *, like: File = "combat", count: int = 10, seed: int = 0
) -> list[Path]:
    """Writes the random maps that `evaluate` would use, as scenario files."""
    from drillmaster.api import evaluation

    return evaluation.write_maps(folder, like, count, seed)


def new(file: File, kind: str = "curriculum") -> None:
    """Writes a curriculum, or a map, to start from."""
    from drillmaster.api.checking import new_file

    new_file(Path(file), kind)


def check(
    files: File | Iterable[File], *, connect: Connection | None = None, timeout: float = TIMEOUT
) -> dict[str, str | None]:
    """For each scenario or curriculum, its first fault, or None. No command is run."""
    from drillmaster.api.checking import file_problems

    return file_problems(listed(files), connect, timeout)


def check_agent(
    agent: Connection = "",
    map: Data | None = None,
    *,
    simulate: File | None = None,
    timeout: float = TIMEOUT,
) -> dict[str, str | None]:
    """For each check, what the agent must fix, or None. `agent` is a game, module:Class or HOST:PORT."""
    from drillmaster.api.checking import agent_problems

    return agent_problems(agent, map, timeout, simulate)
