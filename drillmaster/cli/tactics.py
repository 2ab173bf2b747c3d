"""The command that reruns a paper's experiment."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from drillmaster import papers
from drillmaster.cli.common import Jobs, Json, Seed, app
from drillmaster.cli.terminal import emit
from drillmaster.files.kinds import PLOT
from drillmaster.files.outputs import Outputs
from drillmaster.render import charts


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
    outputs = Outputs({PLOT: plot}, [kb])
    if plot:
        charts.check_plotting()
    paper = papers.paper_named(name)
    result = papers.tactics(name, games=games, kb=kb, jobs=jobs, seed=seed)
    try:
        emit(json, result, paper.lines(result))
    finally:
        outputs.write(PLOT, lambda: charts.svg(partial(paper.draw, result)))
