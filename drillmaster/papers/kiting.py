"""Androulakakis and Fuchs: an anchor-point controller for their duel."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from drillmaster.papers import Rerun
from drillmaster.papers.siege import Siege
from drillmaster.priors.rts.tactics.anchors import SPAN, evolve, refined
from drillmaster.priors.rts.tactics.duels import control

PRINTED = [
    [0.72, 6.56, -1, 1],
    [2.78, 6.67, -1, 0],
    [3.80, 6.21, -1, 0],
    [8.17, 9.01, -1, 0],
    [4.12, -1.65, 1, 1],
]
PUBLISHED, OPTIMUM, STEP = 2.42, 2.528, 0.01
RUNS = 3


def experiment(rerun: Rerun) -> dict[str, Any]:
    """Evolves on a coarse model, and refines the best of a few runs on ever finer ones."""
    siege, rng = Siege(), np.random.default_rng(rerun.seed)
    coarse, middling = partial(siege.utility, step=0.1, grid=11), partial(siege.utility, step=0.04)
    runs = [refined(evolve(coarse, 50, rng), coarse, 1500, 1.0, rng) for _ in range(RUNS)]
    best = refined(max(runs, key=middling), middling, 1200, 0.3, rng)
    best = refined(best, partial(siege.utility, step=STEP), 250, 0.05, rng).round(4)
    return {
        "anchors": best.tolist(),
        "utility": siege.utility(best, STEP),
        "printed_controller": siege.utility(np.array(PRINTED), STEP),
        "published": PUBLISHED,
        "optimum": OPTIMUM,
    }


def lines(result: dict[str, Any]) -> Iterator[str]:
    yield f"Utility at step {STEP}: ours {result['utility']:.3f}, optimum {OPTIMUM}"
    yield f"The paper's controller: {result['printed_controller']:.3f} here, {PUBLISHED} as published"
    yield "Anchors (distance, energy, move, fire):"
    yield from ("  {:7.2f} {:7.2f} {:3.0f} {:2.0f}".format(*anchor) for anchor in result["anchors"])


def draw(result: dict[str, Any], figure: Any) -> None:
    grid = np.linspace(0, SPAN, 200)
    for axes, (title, rows) in zip(
        figure.subplots(1, 2),
        {"Ours": result["anchors"], "The paper's": PRINTED}.items(),
        strict=True,
    ):
        anchors = np.array(rows)
        regions = [[np.dot(control(anchors, d, w), (1, 1)) + 1 for d in grid] for w in grid]
        picture = axes.imshow(
            regions, origin="lower", extent=(0, SPAN, 0, SPAN), vmin=-0.5, vmax=3.5, cmap="viridis"
        )
        axes.set(title=title, xlabel="distance", ylabel="energy")
    legend = figure.colorbar(picture, ticks=range(4))
    legend.set_ticklabels(["approach", "approach, fire", "retreat", "retreat, fire"])
