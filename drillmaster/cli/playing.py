"""Commands that plan or act on a map."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from drillmaster import api
from drillmaster.agent_bridge.protocol import TIMEOUT
from drillmaster.cli.common import (
    Cluster,
    Connect,
    Goal,
    Jars,
    Jobs,
    Json,
    Kb,
    Maps,
    MaxCommands,
    Priors,
    Record,
    Seed,
    Selector,
    Settings,
    Simulate,
    Timeout,
    app,
    finish,
    name_jars,
    settings_of,
)
from drillmaster.cli.terminal import emit
from drillmaster.files.plans import read_steps
from drillmaster.kb.errors import InputError
from drillmaster.kb.relations import text
from drillmaster.planner.plan import MAX_STEPS
from drillmaster.render import as_json, as_text
from drillmaster.results import Outcome


@app.command()
def plan(
    map: Annotated[str, Argument(help="A scenario file, or a PDDL problem.")],
    kb: Kb,
    goal: Goal = None,
    max_commands: MaxCommands = MAX_STEPS,
    selector: Selector = "learned",
    priors: Priors = True,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write the commands, as validators read them.")
    ] = None,
    json: Json = False,
    seed: Seed = 0,
    connect: Connect = None,
    timeout: Timeout = TIMEOUT,
) -> None:
    """Print the plan for a map and why, without acting."""
    found = api.plan(
        map,
        kb,
        goal=goal,
        max_commands=max_commands,
        selector=selector,
        priors=priors,
        seed=seed,
        connect=connect,
        timeout=timeout,
        out=out,
    )
    emit(json, as_json.plan_json(found), as_text.plan_lines(found))
    finish(found.status == "planned")


@app.command()
def play(
    maps: Maps,
    kb: Kb,
    goal: Goal = None,
    max_commands: MaxCommands = MAX_STEPS,
    selector: Selector = "learned",
    priors: Priors = True,
    learn: Annotated[
        bool, Option("--learn", help="Add what happens to the knowledge base.")
    ] = False,
    report: Annotated[
        Path | None, Option(metavar="OUT.html", help="Write the plans and a replay.")
    ] = None,
    gif: Annotated[
        Path | None, Option(metavar="OUT.gif", help="Write the map's replay as an animation.")
    ] = None,
    record: Record = None,
    jobs: Jobs = None,
    cluster: Cluster = None,
    settings: Settings = None,
    seeds: Annotated[int, Option(min=1, help="Play each map with so many seeds.")] = 1,
    json: Json = False,
    seed: Seed = 0,
    connect: Connect = None,
    simulate: Simulate = None,
    timeout: Timeout = TIMEOUT,
    jars: Jars = None,
) -> None:
    """Plan, act and replan, one try a map."""
    name_jars(jars)
    printer = _Printer(json, has_files=bool(record or report or gif or learn))
    api.play(
        maps,
        kb,
        goal=goal,
        max_commands=max_commands,
        selector=selector,
        priors=priors,
        learn=learn,
        report=report,
        gif=gif,
        jobs=jobs,
        cluster=cluster,
        settings=settings_of(settings),
        seeds=seeds,
        seed=seed,
        connect=connect,
        simulate=simulate,
        timeout=timeout,
        record=record,
        keep=False,
        on_outcome=printer.show,
    )
    printer.finish()


@app.command()
def do(
    maps: Maps,
    command: Annotated[
        list[str] | None, Option(help="Such as '(move 1 700 256)'. Repeat it for more.")
    ] = None,
    plan: Annotated[
        Path | None,
        Option(metavar="FILE", help="A PDDL plan for the problem, or the exported map."),
    ] = None,
    together: Annotated[
        bool, Option("--together", help="Give all the commands at the same time.")
    ] = False,
    kb: Annotated[Path | None, Option(help="Needed only for --plan, or a tactic.")] = None,
    record: Record = None,
    goal: Goal = None,
    json: Json = False,
    seed: Seed = 0,
    connect: Connect = None,
    simulate: Simulate = None,
    timeout: Timeout = TIMEOUT,
) -> None:
    """Run the given commands and show what happened."""
    if plan and simulate and not command:
        command = [text(tuple(step.words)) for step in read_steps(plan)]
    elif plan and kb and not command:
        command = api.read_plan(plan, maps[0], kb, connect=connect)
    elif plan or not command:
        raise InputError("give either --command, or --plan with --kb or --simulate")
    printer = _Printer(json, has_files=bool(record))
    api.do(
        maps,
        [command] if together else command,
        kb=kb,
        goal=goal,
        seed=seed,
        connect=connect,
        simulate=simulate,
        timeout=timeout,
        record=record,
        on_outcome=printer.show,
    )
    printer.finish()


@dataclass
class _Printer:
    """Prints each outcome. If that fails, play goes on only for the sake of its files."""

    json: bool
    has_files: bool
    achieved: bool = True
    fault: OSError | None = None

    def show(self, outcome: Outcome) -> None:
        self.achieved &= outcome.achieved is not False
        try:
            heard = emit(self.json, as_json.outcome_json(outcome), as_text.outcome_lines(outcome))
        except OSError as fault:
            heard, self.fault = False, fault
        if not (heard or self.has_files):
            self.achieved = False  # the other maps are left unplayed
            self.finish()

    def finish(self) -> None:
        if self.fault:
            raise self.fault
        finish(self.achieved)
