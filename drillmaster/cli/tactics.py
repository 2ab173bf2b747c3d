"""The command that reruns a paper's experiment."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from drillmaster import api, charts
from drillmaster.cli.common import Jobs, Json, Seed, app
from drillmaster.files import write_whole
from drillmaster.terminal import emit


@app.command()
def tactics(
    name: Annotated[str, Argument(metavar="targeting|kiting|forces|cooperation")],
    games: Annotated[
        int | None, Option("--games", "--battles", min=1, help="How many to play in each series.")
    ] = None,
    kb: Annotated[Path | None, Option(help="Use this, rather than learn afresh.")] = None,
    plot: Annotated[Path | None, Option(metavar="OUT.svg", help="Draw the result.")] = None,
    jobs: Jobs = None,
    json: Json = False,
    seed: Seed = 0,
) -> None:
    """Rerun a paper's experiment, beside its published result."""
    from drillmaster.papers import paper_named

    if plot:
        charts.check_plotting()
    paper, result = paper_named(name), api.tactics(name, games=games, kb=kb, jobs=jobs, seed=seed)
    emit(json, result, paper.lines(result))
    if plot:
        write_whole(plot, charts.svg(lambda figure: paper.draw(result, figure)))
