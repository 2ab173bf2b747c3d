"""The cheapest ways from one pose to all others, by Dijkstra's algorithm."""

from heapq import heappop, heappush
from typing import NamedTuple

import numpy as np

from drillmaster.kb.cache import compiled
from drillmaster.learner.timeline import Ints
from drillmaster.priors.grid.gait import BARRED, ENTERS, STEPS

OBSTACLE = 100_000  # the cost of going through a cell that a plan has to clear first
NEVER = 2**40
FORCED = -1  # in place of a walking command: the cell ahead is dug through or cleared


class Tables(NamedTuple):
    """By content, and then by walking command and facing."""

    outcomes: Ints
    facings: Ints
    tolls: Ints  # for forcing a way through; 0 if it cannot be done
    headings: Ints  # by command and facing alone: the neighbour that matters, or -1


class Ways(NamedTuple):
    """By x, y and facing."""

    costs: Ints
    parents: Ints  # flat indexes
    commands: Ints


@compiled
def flood(cells: Ints, risks: Ints, tables: Tables, start: int) -> Ways:
    """`cells` has a border that cannot be entered. Entering a cell costs its risk too."""
    height, size = cells.shape[1], 4 * cells.size
    contents, extra = cells.ravel(), risks.ravel()
    costs, parents, commands = np.full(size, NEVER), np.full(size, -1), np.full(size, FORCED)
    offsets = STEPS[:, 0] * height + STEPS[:, 1]
    costs[start], heap = 0, [(0, start)]
    while heap:
        cost, pose = heappop(heap)
        if cost > costs[pose]:
            continue
        cell, facing = pose // 4, pose % 4
        for command in range(FORCED, len(tables.headings)):
            heading = facing if command == FORCED else tables.headings[command, facing]
            other = cell if heading < 0 else cell + offsets[heading]
            content = contents[other]
            if command == FORCED:
                target, price = 4 * other + facing, tables.tolls[content]
                price += (price > 0) * (1 + extra[other])
            else:
                outcome = tables.outcomes[content, command, facing]
                end = other if outcome == ENTERS else cell
                target = 4 * end + tables.facings[content, command, facing]
                price = (outcome != BARRED) * (1 + extra[end])
            if price and cost + price < costs[target]:
                costs[target], parents[target], commands[target] = cost + price, pose, command
                heappush(heap, (cost + price, target))
    return Ways(costs, parents, commands)
