"""Commands that read a knowledge base."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from drillmaster import api
from drillmaster.cli.common import Connect, Goal, Json, Kb, Priors, app
from drillmaster.cli.terminal import emit
from drillmaster.kb.errors import pick
from drillmaster.kb.events import WORLD
from drillmaster.render import as_json, as_text


@app.command()
def export(
    kb: Kb,
    pddl: Annotated[Path, Option(metavar="OUT", help="Where to write the domain.")],
    map: Annotated[Path | None, Option(help="A scenario to write as a problem.")] = None,
    problem: Annotated[
        Path | None, Option(metavar="OUT", help="Where to write the problem.")
    ] = None,
    goal: Goal = None,
    ppddl: Annotated[bool, Option("--ppddl", help="Write chances, as PPDDL.")] = False,
    connect: Connect = None,
    json: Json = False,
) -> None:
    """Write the events as a PDDL domain."""
    omissions = api.export(
        kb, pddl, map=map, problem=problem, goal=goal, ppddl=ppddl, connect=connect
    )
    emit(json, {"left_out": omissions}, [f"Wrote {pddl}.", *(f"Left out: {o}" for o in omissions)])


@app.command()
def show(
    kb: Kb,
    command: Annotated[str | None, Argument(help="Only this command.")] = None,
    effect: Annotated[
        str | None, Option(metavar="TEXT", help="Only events with this in an effect.")
    ] = None,
    stage: Annotated[str | None, Option(help="Only events with evidence from this stage.")] = None,
    thesis: Annotated[bool, Option("--thesis", help="Use the thesis's layout.")] = False,
    priors: Priors = True,
    json: Json = False,
) -> None:
    """Print the events that were learned."""
    from drillmaster.api.inspection import filtered

    knowledge = filtered(kb, effect, stage, priors)
    names = [name for name, events in knowledge.by_command.items() if events]
    if not (effect or stage):  # a command may have executions that no event explains
        names = [name for name in knowledge.by_command if name in (*names, *knowledge.predicted)]
    names += [WORLD] if knowledge.world else []
    names = [pick(command, knowledge.schema.command, "command")] if command else names
    lines = as_text.knowledge_lines(knowledge, names)
    if thesis:
        lines = as_text.thesis_lines(event for event in knowledge.events if event.command in names)
    emit(
        json,
        as_json.knowledge_json(knowledge, names),
        lines if names else ["There are no such events."],
    )


@app.command()
def report(
    kb: Kb, out: Annotated[Path, Option("--out", "-o", metavar="OUT.html")], json: Json = False
) -> None:
    """Write the knowledge base as one page."""
    api.write_report(kb, out)
    emit(json, {"report": str(out)}, [f"Wrote {out}."])


@app.command()
def explain(
    map: Annotated[str, Argument(help="A scenario file, or a PDDL problem.")],
    command: Annotated[str, Option(help="Such as '(move 1 700 256)'.")],
    kb: Kb,
    json: Json = False,
    connect: Connect = None,
) -> None:
    """Say which preconditions of a command hold on a map."""
    explanations = api.explain(map, kb, command, connect=connect)
    emit(json, as_json.explanations_json(explanations), as_text.explanation_lines(explanations))


@app.command()
def diff(
    old: Annotated[Path, Argument(help="A knowledge base.")],
    new: Annotated[Path | None, Argument(help="Another; by default the same.")] = None,
    since: Annotated[
        str | None, Option(metavar="STAGE", help="Take OLD as it was after this.")
    ] = None,
    until: Annotated[
        str | None, Option(metavar="STAGE", help="Take NEW as it was after this.")
    ] = None,
    json: Json = False,
) -> None:
    """Compare two knowledge bases, or two stages of one."""
    differences = api.diff(old, new, since=since, until=until)
    emit(json, as_json.differences_json(differences), as_text.difference_lines(differences))


@app.command()
def gaps(kb: Kb, json: Json = False) -> None:
    """Say where knowledge is thin, and what stage would help."""
    found = api.gaps(kb)
    emit(json, {"gaps": found}, found or ["Nothing stands out."])
