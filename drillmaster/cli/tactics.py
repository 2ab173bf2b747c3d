"""The command that reruns a paper's experiment."""

from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from drillmaster import charts
from drillmaster.cli.common import Json, Seed, app
from drillmaster.files import write_whole
from drillmaster.terminal import emit
from kb.errors import InputError, pick


@app.command()
def tactics(
    name: Annotated[str, Argument(metavar="kiting|targeting")],
    battles: Annotated[int, Option(min=1, help="For targeting, against each script.")] = 200,
    plot: Annotated[Path | None, Option(metavar="OUT.svg", help="Draw the result.")] = None,
    json: Json = False,
    seed: Seed = 0,
) -> None:
    """Rerun a paper's experiment, beside its published result."""
    name = pick(name, ("kiting", "targeting"), "tactic")
    if name == "targeting" and not find_spec("pymoo"):
        raise InputError(
            "comparing the searches needs pymoo; run `pip install '.[tactics]'` in the checkout"
        )
    if plot:
        charts.check_plotting()
    paper = import_module(f"drillmaster.papers.{name}")
    result = paper.experiment(seed, battles)
    emit(json, result, paper.lines(result))
    if plot:
        write_whole(plot, charts.svg(lambda figure: paper.draw(result, figure)))
