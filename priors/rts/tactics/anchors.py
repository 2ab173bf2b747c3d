"""Evolves anchor-point controllers (Androulakakis and Fuchs), then refines the best by local search.

A controller is rows of [x, y, move, fire]. The row nearest to a state gives its control: move is
-1 to approach or 1 to retreat, and fire is 0 or 1. Both axes of the state run from 0 to SPAN.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Controller = NDArray[np.float64]
Fitness = Callable[[Controller], float]

SPAN = 10.0
MAX_ANCHORS = 8
POPULATION = 36
ELITE = 1
MUTATION = 0.1  # the chance of each kind


def evolve(fitness: Fitness, generations: int, rng: np.random.Generator) -> Controller:
    population = [_random(MAX_ANCHORS, rng) for _ in range(POPULATION)]
    scored = [(fitness(each), each) for each in population]
    for _ in range(generations):
        pairs = (rng.choice(POPULATION, 2, replace=False) for _ in range(POPULATION - ELITE))
        children = [_mutated(crossed(scored[a][1], scored[b][1], rng), rng) for a, b in pairs]
        scored += [(fitness(child), child) for child in children]
        scored = sorted(scored, key=lambda pair: (-pair[0], len(pair[1])))[:POPULATION]
    return scored[0][1]


def crossed(first: Controller, second: Controller, rng: np.random.Generator) -> Controller:
    """Two split points divide the state space; each parent gives its anchors on one side."""
    splits = rng.uniform(0, SPAN, (2, 2))

    def side(parent: Controller) -> NDArray[np.intp]:
        nearer: NDArray[np.intp] = np.linalg.norm(parent[:, None, :2] - splits, axis=2).argmin(
            axis=1
        )
        return nearer

    child = np.concatenate([first[side(first) == 0], second[side(second) == 1]])
    return rng.permutation(child)[:MAX_ANCHORS] if len(child) else first


def refined(
    controller: Controller, fitness: Fitness, tries: int, step: float, rng: np.random.Generator
) -> Controller:
    """Nudges a few anchors at a time, or splits one, by ever smaller steps; keeps what is no worse."""
    best = fitness(controller)
    for done in range(tries):
        trial = controller.copy()
        if rng.random() < 0.1:
            twin = trial[rng.integers(len(trial))][None]
            trial = np.concatenate([rng.permutation(trial)[: MAX_ANCHORS - 1], twin])
        moved = rng.random((len(trial), 2)) < 2 / len(trial)
        trial[:, :2] += moved * rng.normal(0, step * 0.1 ** (done / tries), moved.shape)
        if (score := fitness(trial)) >= best:
            controller, best = trial, score
    return controller


def _random(anchors: int, rng: np.random.Generator) -> Controller:
    controls = (rng.choice([-1, 1], anchors), rng.integers(2, size=anchors))
    return np.column_stack([rng.uniform(0, SPAN, (anchors, 2)), *controls])


def _mutated(controller: Controller, rng: np.random.Generator) -> Controller:
    """Minor mutations move an anchor or flip a control; major ones add or remove an anchor."""
    rows = controller.copy()
    moves, turns, triggers = rng.random((3, len(rows))) < np.array([[3], [0.5], [0.5]]) * MUTATION
    rows[moves, :2] += rng.uniform(-1, 1, (int(moves.sum()), 2))
    rows[turns, 2] *= -1
    rows[triggers, 3] = 1 - rows[triggers, 3]
    if rng.random() < MUTATION and len(rows) < MAX_ANCHORS:
        rows = np.concatenate([rows, _random(1, rng)])
    if rng.random() < MUTATION and len(rows) > 1:
        rows = np.delete(rows, rng.integers(len(rows)), axis=0)
    return rows
