"""Where to look, when nothing that has been seen leads to the goal."""

import numpy as np

from drillmaster.learner.timeline import Ints
from drillmaster.priors.grid.board import BORDER, UNSEEN, Board
from drillmaster.priors.grid.flood import OBSTACLE

RADIUS = 3  # of the square in which a cell's promise is judged
RARE = 1.0  # steps for each nat of the kinds there: what is rare tends to lie by what is rare
WIDE = 0.15  # steps that each unseen cell there is worth


def next_unseen(board: Board) -> int | None:
    """The cell that is best to go and face, of those that need no obstacle cleared."""
    unseen = board.cells == UNSEEN
    cells = np.flatnonzero(unseen)
    costs = board.ways.costs[board.facing(cells)]
    cells, costs = cells[costs < OBSTACLE], costs[costs < OBSTACLE]
    if not len(cells):
        return None
    promise = WIDE * _within(unseen.astype(np.int64))
    kinds, counts = np.unique(board.terrain[board.terrain > BORDER], return_counts=True)
    for kind, share in zip(kinds, counts / counts.sum(), strict=True):
        promise -= RARE * np.log(share) * (_within((board.terrain == kind).astype(np.int64)) > 0)
    return int(cells[np.argmin(costs - promise.flat[cells])])


def _within(counts: Ints) -> Ints:
    """For each cell, the sum over the square around it."""
    side = 2 * RADIUS + 1
    sums = np.pad(counts, (RADIUS + 1, RADIUS)).cumsum(axis=0).cumsum(axis=1)
    return np.asarray(
        sums[side:, side:] - sums[:-side, side:] - sums[side:, :-side] + sums[:-side, :-side]
    )
