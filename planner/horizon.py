"""The best choices when only so many commands are left, by backward induction.

With time to spare a policy keeps to the safe way. Near the end it has to take risks.
"""

from typing import NamedTuple

import numpy as np

from drillmaster.planner import kernels as k


class Horizon(NamedTuple):
    best: k.Array  # by commands left and by state, a choice; -1 where the goal is out of reach
    chances: k.Array  # of success, by state, with all the commands left


def horizon(choices: k.Choices, won: k.Array, steps: int) -> Horizon:
    owners = np.repeat(np.arange(len(choices.source)), np.diff(choices.start))
    best = np.full((steps + 1, len(won)), -1, np.int32)
    value, chances = won.astype(float), won.astype(float)

    def expected(of: k.Array) -> k.Array:
        return np.bincount(owners, choices.chances * of[choices.targets], len(choices.source))

    for row in best[1:]:
        worth, value = choices.discount * expected(value), won.astype(float)
        np.maximum.at(value, choices.source, worth)
        [tops] = np.nonzero((worth == value[choices.source]) & (worth > 0))
        row[choices.source[tops]] = tops
        chances = np.where(row >= 0, expected(chances)[row], won)
    return Horizon(best, chances)
