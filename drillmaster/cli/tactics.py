"""The command that reruns a paper's experiment."""

from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from drillmaster import charts
from drillmaster.cli.common import Jobs, Json, Seed, app
from drillmaster.files import write_whole
from drillmaster.terminal import emit
from kb.errors import InputError, pick

NAMES = ("targeting", "kiting", "forces", "cooperation")


@app.command()
def tactics(
    name: Annotated[str, Argument(metavar="|".join(NAMES))],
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
    from drillmaster.papers import Rerun

    name = pick(name, NAMES, "tactic")
    if name in ("targeting", "cooperation") and not find_spec("pymoo"):
        raise InputError(f"{name} needs an extra; run `pip install '.[tactics]'` in the checkout")
    if plot:
        charts.check_plotting()
    paper = import_module(f"drillmaster.papers.{name}")
    result = paper.experiment(Rerun(seed, games, jobs, kb))
    emit(json, result, paper.lines(result))
    if plot:
        write_whole(plot, charts.svg(lambda figure: paper.draw(result, figure)))
