"""An evaluation as a table, as CSV and as a plot."""

import csv
import io
from collections.abc import Callable, Iterator
from dataclasses import astuple
from importlib.util import find_spec
from itertools import groupby
from typing import Any

from drillmaster.kb.errors import InputError
from drillmaster.results import Evaluation, Rate, Score


def table_lines(evaluation: Evaluation) -> Iterator[str]:
    if evaluation.solvable is None:
        yield f"Goals achieved on {evaluation.maps} map(s) in percent, with 95% intervals:"
        columns = "achieved"
    else:
        yield (
            f"{evaluation.maps} maps: some single command solves {evaluation.solvable}, "
            f"and the commands differ on {evaluation.differing} of those."
        )
        yield "First-command success in percent, with 95% intervals:"
        columns = f"{'solvable':<22}{'commands differ':<22}calibration error"
    yield from ("", f"{'method':<26}executions  {columns}")
    yield from map(_row, evaluation.scores)
    if len(evaluation.curves) > 1:
        yield from ("", "Learning curves", *map(_row, evaluation.curves))


def _row(score: Score) -> str:
    error = "" if score.calibration_error is None else f"{score.calibration_error:.3f}"
    rates = f"{_percent(score.success):<22}{_percent(score.success_differing):<22}"
    return f"{score.method:<26}{score.executions:>10}  {rates}{error}".rstrip()


def _percent(rate: Rate | None) -> str:
    if rate is None:
        return ""
    return f"{100 * rate.mean:.1f} [{100 * rate.low:.1f}, {100 * rate.high:.1f}]"


def csv_text(evaluation: Evaluation) -> str:
    out = io.StringIO()
    writer = csv.writer(out)
    rates = [
        name + end for name in ("success", "success_differing") for end in ("", "_low", "_high")
    ]
    writer.writerow(["row", "method", "executions", *rates, "calibration_error"])
    for kind, scores in (("final", evaluation.scores), ("curve", evaluation.curves)):
        for s in scores:
            differing = astuple(s.success_differing) if s.success_differing else (None,) * 3
            values = (*astuple(s.success), *differing, s.calibration_error)
            writer.writerow([kind, s.method, s.executions, *(v and round(v, 4) for v in values)])
    return out.getvalue()


def check_plotting() -> None:
    if not find_spec("matplotlib"):
        raise InputError("plots need matplotlib; run `pip install matplotlib`")


def svg(draw: Callable[[Any], None]) -> str:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    draw(figure := Figure(figsize=(10, 4), layout="constrained"))
    out = io.StringIO()
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "drillmaster"}):
        figure.savefig(out, format="svg", metadata={"Date": None, "Creator": None})
    return out.getvalue()


def draw_curves(evaluation: Evaluation, figure: Any) -> None:
    titles = {"success": "All solvable maps", "success_differing": "Maps where the commands differ"}
    measure = "first-command success"
    if evaluation.solvable is None:
        titles, measure = {"success": "Play on the exam's maps"}, "share of goals achieved"
    [panels] = figure.subplots(1, len(titles), squeeze=False)
    for axes, (field, title) in zip(panels, titles.items(), strict=True):
        for method, group in groupby(evaluation.curves, key=lambda score: score.method):
            rows = [(score.executions, *astuple(getattr(score, field))) for score in group]
            executions, mean, low, high = zip(*rows, strict=True)
            axes.plot(executions, mean, marker=".", label=method)
            axes.fill_between(executions, low, high, alpha=0.1)
        axes.set(title=title, xscale="log", xlabel="executions", ylabel=measure)
        axes.grid(alpha=0.3)
    axes.legend()
