"""Commands that add to a knowledge base, or measure learning."""

import tempfile
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from drillmaster import api
from drillmaster.agent_bridge.protocol import TIMEOUT
from drillmaster.cli.common import (
    Cluster,
    Connect,
    Jobs,
    Json,
    Kb,
    Maps,
    MaxCommands,
    Priors,
    Seed,
    Settings,
    Simulate,
    Timeout,
    app,
    finish,
    settings_of,
)
from drillmaster.cli.demo import comparison, comparison_lines, learned_lines, next_lines
from drillmaster.cli.terminal import emit, progress_bar
from drillmaster.files.kinds import PLOT, SCORES
from drillmaster.files.outputs import Outputs
from drillmaster.kb.errors import pick
from drillmaster.planner.plan import MAX_STEPS
from drillmaster.render import as_json, as_text, charts


@app.command()
def demo(json: Json = False, seed: Seed = 0, connect: Connect = None) -> None:
    """Learn the thesis's curriculum and solve its tests."""
    folder = None if json else Path(tempfile.mkdtemp(prefix="drillmaster-"))
    with progress_bar() as progress:
        lesson = api.learn(
            "thesis", folder and folder / "thesis.kb", seed=seed, connect=connect, progress=progress
        )
    compared, names = comparison(lesson), list(lesson.knowledge.executions)
    lines = [*learned_lines(lesson.knowledge), "", *comparison_lines(compared)]
    if folder:
        api.write_report(folder / "thesis.kb", folder / "thesis.html")
        lines += next_lines(folder / "thesis.kb", folder / "thesis.html")
    emit(json, compared | as_json.knowledge_json(lesson.knowledge, names), lines)
    finish(all(test["achieved"] for test in compared["tests"]))


@app.command()
def learn(
    curriculum: Annotated[str, Argument(help="A curriculum file, or the name of a shipped one.")],
    kb: Kb,
    experiments: Annotated[bool, Option(help="Let the learner edit the stages.")] = True,
    priors: Priors = True,
    settings: Settings = None,
    json: Json = False,
    seed: Seed = 0,
    connect: Connect = None,
    timeout: Timeout = TIMEOUT,
) -> None:
    """Run a curriculum and add to a knowledge base."""
    with progress_bar() as progress:
        lesson = api.learn(
            curriculum,
            kb,
            seed=seed,
            experiments=experiments,
            priors=priors,
            settings=settings_of(settings),
            connect=connect,
            timeout=timeout,
            progress=progress,
        )
    emit(json, as_json.lesson_json(lesson), as_text.lesson_lines(lesson))


@app.command()
def explore(
    maps: Maps,
    kb: Kb,
    budget: Annotated[int, Option(min=1, help="The most executions to spend.")] = api.BUDGET,
    simulate: Simulate = None,
    json: Json = False,
    seed: Seed = 0,
    connect: Connect = None,
    timeout: Timeout = TIMEOUT,
) -> None:
    """Learn on some maps with no teacher, and add to a knowledge base."""
    with progress_bar() as progress:
        found = api.explore(
            maps,
            kb,
            budget=budget,
            simulate=simulate,
            seed=seed,
            connect=connect,
            timeout=timeout,
            progress=progress,
        )
    emit(json, as_json.exploration_json(found), as_text.exploration_lines(found))


@app.command()
def watch(
    files: Annotated[
        list[Path], Argument(metavar="FILE...", help="Traces, replays or trajectories.")
    ],
    kb: Kb,
    domain: Annotated[
        Path | None, Option(metavar="SIGNATURE.pddl", help="For PDDL trajectories.")
    ] = None,
    game: Annotated[
        str | None, Option(metavar="microrts", help="Have replays teach the game that is played.")
    ] = None,
    settings: Settings = None,
    json: Json = False,
) -> None:
    """Learn from recorded traces or replays."""
    with progress_bar() as progress:
        viewing = api.watch(
            files, kb, domain=domain, game=game, settings=settings_of(settings), progress=progress
        )
    emit(json, as_json.viewing_json(viewing), as_text.viewing_lines(viewing))


@app.command()
def evaluate(
    curriculum: Annotated[str, Argument(help="Gives the stages, and the maps' types.")] = "combat",
    kb: Annotated[Path | None, Option(help="Mark this, rather than learn afresh.")] = None,
    exam: Annotated[
        Path | None, Option(metavar="FOLDER", help="Mark `play` on these maps, in any game.")
    ] = None,
    max_commands: MaxCommands = MAX_STEPS,
    maps: Annotated[
        int, Option(min=1, help="How many random maps to mark on, without --exam.")
    ] = 500,
    seeds: Annotated[int, Option(min=1, help="How many times to learn.")] = 1,
    order: Annotated[
        list[str] | None,
        Option(metavar="staged|shuffled|unstaged|final|random", help="Repeat it to compare."),
    ] = None,
    experiments: Annotated[str, Option(metavar="yes|no|both")] = "yes",
    budget: Annotated[int, Option(min=1, help="The most executions to learn from.")] = 1500,
    csv: Annotated[
        Path | None, Option(metavar="OUT.csv", help="Write the scores and curves.")
    ] = None,
    plot: Annotated[
        Path | None, Option(metavar="OUT.svg", help="Draw the learning curves.")
    ] = None,
    jobs: Jobs = None,
    cluster: Cluster = None,
    json: Json = False,
    seed: Seed = 0,
    connect: Connect = None,
    simulate: Simulate = None,
    timeout: Timeout = TIMEOUT,
) -> None:
    """Measure learning on your maps or on random ones, beside baselines."""
    ways = {"yes": [True], "no": [False], "both": [True, False]}
    outputs = Outputs({SCORES: csv, PLOT: plot}, [kb])
    if plot:
        charts.check_plotting()
    with progress_bar() as progress:
        result = api.evaluate(
            curriculum,
            kb,
            exam=exam,
            max_commands=max_commands,
            simulate=simulate,
            maps=maps,
            seeds=seeds,
            orders=order,
            experiments=ways[pick(experiments, ways, "choice")],
            budget=budget,
            jobs=jobs,
            cluster=cluster,
            connect=connect,
            timeout=timeout,
            seed=seed,
            progress=progress,
        )
    try:
        emit(json, result, charts.table_lines(result))
    finally:
        outputs.write(SCORES, lambda: charts.csv_text(result))
        outputs.write(PLOT, lambda: charts.svg(partial(charts.draw_curves, result)))


@app.command()
def forget(
    stage: Annotated[str, Argument(help="A stage, a watched file or a curriculum.")],
    kb: Kb,
    json: Json = False,
) -> None:
    """Take a stage out, and rebuild the events from the rest."""
    gone = api.forget(kb, stage)
    emit(json, {"executions": gone}, [f"{gone:,} executions were taken out."])
