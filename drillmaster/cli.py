"""The command line: a thin layer over the API."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from drillmaster import api, charts, prose, views
from drillmaster.demo import comparison, comparison_lines
from drillmaster.files import write_whole
from drillmaster.results import Outcome
from drillmaster.terminal import emit, progress_bar
from kb.errors import GameError, InputError, pick

NOT_ACHIEVED, BAD_INPUT, GAME_FAILED = 1, 2, 3

app = typer.Typer(
    help="Learns what a game's commands do from staged scenarios, and plans with them on new maps.",
    epilog="Exit status: 0 done, 1 goal not achieved or no plan, 2 bad input, 3 the game failed.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
agent = typer.Typer(help="Run a game's agent by hand.", no_args_is_help=True, rich_markup_mode=None)
app.add_typer(agent, name="agent")

Maps = Annotated[list[str], Argument(metavar="MAP...", help="Scenario files.")]
Kb = Annotated[Path, Option("--kb", metavar="FILE", help="The knowledge base.")]
Goal = Annotated[str | None, Option(metavar="RELATION", help="Replaces the map's goal.")]
Json = Annotated[bool, Option("--json", help="Print only JSON.")]
Seed = Annotated[int, Option(help="Seeds everything that is left to chance.")]
Connect = Annotated[str | None, Option(metavar="HOST:PORT", help="Use an agent that is running.")]
Timeout = Annotated[
    float, Option(min=0.01, max=86400, help="Seconds to wait for the agent's reply.")
]
MaxCommands = Annotated[int, Option(min=1, help="The most commands to give on a map.")]
Record = Annotated[Path | None, Option(metavar="OUT.jsonl", help="Write the traces, for `watch`.")]
Selector = Annotated[str, Option(metavar="learned|thesis|random", help="How to choose a command.")]


@app.command()
def demo(json: Json = False, seed: Seed = 0, connect: Connect = None) -> None:
    """Learn the thesis's curriculum and solve its tests."""
    with progress_bar() as progress:
        lesson = api.learn("thesis", seed=seed, connect=connect, progress=progress)
    compared, names = comparison(lesson), list(lesson.knowledge.executions)
    lines = [*prose.knowledge_lines(lesson.knowledge, names), "", *comparison_lines(compared)]
    emit(json, compared | views.knowledge_json(lesson.knowledge, names), lines)
    _finish(all(test["achieved"] for test in compared["tests"]))


@app.command()
def learn(
    curriculum: Annotated[str, Argument(help="A curriculum file, or the name of a shipped one.")],
    kb: Kb,
    experiments: Annotated[bool, Option(help="Let the learner edit the stages.")] = True,
    set: Annotated[
        list[str] | None, Option(metavar="KEY=VALUE", help="A setting for every stage's map.")
    ] = None,
    json: Json = False,
    seed: Seed = 0,
    connect: Connect = None,
    timeout: Timeout = api.TIMEOUT,
) -> None:
    """Run a curriculum and add to a knowledge base."""
    from kb.syntax import number_or_name

    settings = {
        key: number_or_name(value) for key, _, value in (s.partition("=") for s in set or ())
    }
    with progress_bar() as progress:
        lesson = api.learn(
            curriculum,
            kb,
            seed=seed,
            experiments=experiments,
            settings=settings,
            connect=connect,
            timeout=timeout,
            progress=progress,
        )
    emit(json, views.lesson_json(lesson), prose.lesson_lines(lesson))


@app.command()
def show(
    kb: Kb,
    command: Annotated[str | None, Argument(help="Only this command.")] = None,
    json: Json = False,
) -> None:
    """Print the events that were learned."""
    knowledge = api.load(kb)
    names = (
        [pick(command, knowledge.schema.command, "command")]
        if command
        else list(knowledge.executions)
    )
    lines = prose.knowledge_lines(knowledge, names) if names else ["Nothing has been learned yet."]
    emit(json, views.knowledge_json(knowledge, names), lines)


@app.command()
def plan(
    map: Annotated[str, Argument(help="A scenario file.")],
    kb: Kb,
    goal: Goal = None,
    max_commands: MaxCommands = api.MAX_COMMANDS,
    selector: Selector = "learned",
    json: Json = False,
    seed: Seed = 0,
    connect: Connect = None,
    timeout: Timeout = api.TIMEOUT,
) -> None:
    """Print the plan for a map and why, without acting."""
    found = api.plan(
        map,
        kb,
        goal=goal,
        max_commands=max_commands,
        selector=selector,
        seed=seed,
        connect=connect,
        timeout=timeout,
    )
    emit(json, views.plan_json(found), prose.plan_lines(found))
    _finish(found.status == "planned")


@app.command()
def play(
    maps: Maps,
    kb: Kb,
    goal: Goal = None,
    max_commands: MaxCommands = api.MAX_COMMANDS,
    selector: Selector = "learned",
    learn: Annotated[
        bool, Option("--learn", help="Add what happens to the knowledge base.")
    ] = False,
    record: Record = None,
    json: Json = False,
    seed: Seed = 0,
    connect: Connect = None,
    timeout: Timeout = api.TIMEOUT,
) -> None:
    """Plan, act and replan, one try a map."""
    outcomes = api.play(
        maps,
        kb,
        goal=goal,
        max_commands=max_commands,
        selector=selector,
        learn=learn,
        seed=seed,
        connect=connect,
        timeout=timeout,
        record=record,
        on_outcome=_printer(json),
    )
    _finish(all(outcome.achieved for outcome in outcomes))


@app.command()
def do(
    maps: Maps,
    command: Annotated[
        list[str] | None, Option(help="Such as '(move 1 700 256)'. Repeat it for more.")
    ] = None,
    plan: Annotated[
        Path | None, Option(metavar="FILE", help="A PDDL plan for the exported map.")
    ] = None,
    kb: Annotated[
        Path | None, Option(help="With --plan: the knowledge base that was exported.")
    ] = None,
    record: Record = None,
    goal: Goal = None,
    json: Json = False,
    seed: Seed = 0,
    connect: Connect = None,
    timeout: Timeout = api.TIMEOUT,
) -> None:
    """Run the given commands and show what happened."""
    if plan and kb and not command:
        command = api.read_plan(plan, maps[0], kb, connect=connect)
    elif plan or not command:
        raise InputError("give either --command, or --plan with --kb")
    outcomes = api.do(
        maps,
        command,
        goal=goal,
        seed=seed,
        connect=connect,
        timeout=timeout,
        record=record,
        on_outcome=_printer(json),
    )
    _finish(all(outcome.achieved is not False for outcome in outcomes))


@app.command()
def watch(
    files: Annotated[
        list[Path], Argument(metavar="FILE...", help="Traces, replays or trajectories.")
    ],
    kb: Kb,
    domain: Annotated[
        Path | None, Option(metavar="SIGNATURE.pddl", help="For PDDL trajectories.")
    ] = None,
    json: Json = False,
) -> None:
    """Learn from recorded traces or replays."""
    with progress_bar() as progress:
        viewing = api.watch(files, kb, domain=domain, progress=progress)
    lines = [f"{file}: watched before, skipped" for file in viewing.skipped]
    lines += [f"{viewing.executions:,} executions added; {len(viewing.knowledge.events)} events."]
    emit(json, {"executions": viewing.executions, "skipped": viewing.skipped}, lines)


@app.command()
def export(
    kb: Kb,
    pddl: Annotated[Path, Option(metavar="OUT", help="Where to write the domain.")],
    map: Annotated[Path | None, Option(help="A scenario to write as a problem.")] = None,
    problem: Annotated[
        Path | None, Option(metavar="OUT", help="Where to write the problem.")
    ] = None,
    goal: Goal = None,
    json: Json = False,
) -> None:
    """Write the events as a PDDL domain."""
    omissions = api.export(kb, pddl, map=map, problem=problem, goal=goal)
    emit(json, {"left_out": omissions}, [f"Wrote {pddl}.", *(f"Left out: {o}" for o in omissions)])


@app.command()
def evaluate(
    curriculum: Annotated[str, Argument(help="Gives the stages, and the maps' types.")] = "combat",
    kb: Annotated[Path | None, Option(help="Mark this, rather than learn afresh.")] = None,
    maps: Annotated[int, Option(min=1, help="How many random maps to mark on.")] = 500,
    seeds: Annotated[int, Option(min=1, help="How many times to learn.")] = 1,
    order: Annotated[
        list[str] | None,
        Option(metavar="staged|shuffled|final|random", help="Repeat it to compare."),
    ] = None,
    experiments: Annotated[str, Option(metavar="yes|no|both")] = "yes",
    budget: Annotated[int, Option(min=1, help="The most executions to learn from.")] = 1500,
    csv: Annotated[
        Path | None, Option(metavar="OUT.csv", help="Write the scores and curves.")
    ] = None,
    plot: Annotated[
        Path | None, Option(metavar="OUT.svg", help="Draw the learning curves.")
    ] = None,
    json: Json = False,
    seed: Seed = 0,
) -> None:
    """Measure learning on random maps, beside baselines."""
    ways = {"yes": [True], "no": [False], "both": [True, False]}
    if plot:
        charts.check_plotting()
    with progress_bar() as progress:
        result = api.evaluate(
            curriculum,
            kb,
            maps=maps,
            seeds=seeds,
            orders=order or ["staged"],
            experiments=ways[pick(experiments, ways, "choice")],
            budget=budget,
            seed=seed,
            progress=progress,
        )
    emit(json, result, charts.table_lines(result))
    if csv:
        write_whole(csv, charts.csv_text(result))
    if plot:
        write_whole(plot, charts.curves_svg(result))


@app.command(name="maps")
def write_maps(
    folder: Annotated[Path, Argument(help="Where to write them.")],
    like: Annotated[
        str, Option(metavar="CURRICULUM", help="Gives the types and sizes.")
    ] = "combat",
    count: Annotated[int, Option(min=1, max=100_000)] = 10,
    json: Json = False,
    seed: Seed = 0,
) -> None:
    """Write random scenario files."""
    paths = [str(path) for path in api.write_maps(folder, like=like, count=count, seed=seed)]
    emit(json, {"maps": paths}, paths)


@agent.command()
def serve(
    game: Annotated[str, Argument(help="An installed game, such as skirmish.")],
    host: Annotated[str, Option(help="Anyone who can reach it can drive the game.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 picks a free one.")] = 0,
) -> None:
    """Serve a game until Ctrl-C, for use with --connect."""
    from agent_bridge.game import game_class
    from agent_bridge.server import Server

    with Server(game_class(game), host, port) as server:
        print(f"{game} is listening on {server.address}", flush=True)
        server.serve_forever()


def _printer(json: bool) -> Callable[[Outcome], None]:
    return lambda outcome: emit(json, views.outcome_json(outcome), prose.outcome_lines(outcome))


def _finish(achieved: bool) -> None:
    raise typer.Exit(0 if achieved else NOT_ACHIEVED)


def main() -> None:
    try:
        app(prog_name="drillmaster")
    except (InputError, GameError) as fault:
        print(f"error: {fault}", file=sys.stderr)
        sys.exit(BAD_INPUT if isinstance(fault, InputError) else GAME_FAILED)
