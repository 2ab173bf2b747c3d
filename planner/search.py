"""Forward best-first search, with every outcome of chance taken as a choice at a cost of -log p.

Queues take turns (Röger and Helmert 2010): by the relaxed plan and by novelty (Lipovetzky and
Geffner 2017), each over all actions and over the relaxed plan's own. A state is evaluated only when
it is taken from a queue. Given a plan to beat, the same search runs as weighted A*.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from heapq import heappop, heappush
from itertools import count, islice
from typing import NamedTuple

import numpy as np

from drillmaster.planner import kernels as k
from drillmaster.planner.layout import Key
from drillmaster.planner.plan import MAX_STEPS
from drillmaster.planner.relaxation import Estimate, Relaxation
from drillmaster.planner.task import Task

RISK = 10  # the cost in steps of a factor e in probability
BOOST = 100  # turns for the preferred actions, after each advance
WEIGHT = 1.5  # of the heuristic, while a plan is being shortened
TRUST = 0.75  # the share of the heuristic that is then taken as a lower bound
TIGHT = 1000  # steps; a smaller budget is one to plan around
MAX_STATES = 1_000_000  # which take about a gigabyte
NOVELTY_BYTES = 1 << 22


class Node(NamedTuple):
    key: Key
    parent: Node | None = None
    action: int = -1
    cost: float = 0.0
    depth: int = 0

    def path(self) -> list[Node]:
        """From the start to here."""
        found = [self]
        while parent := found[-1].parent:
            found.append(parent)
        return found[::-1]

    def children(self, task: Task, action: int) -> list[Node]:
        """The likeliest first. An action that may change nothing is taken until it does."""
        outcomes = task.outcomes(self.key, action)
        moves = 1 - outcomes.get(self.key, 0)
        cost = self.cost + task.costs[action] / max(moves, k.TOLERANCE)
        found = [
            Node(key, self, action, cost - RISK * math.log(chance / moves), self.depth + 1)
            for key, chance in outcomes.items()
            if key != self.key and moves > 0
        ]
        return sorted(found, key=lambda node: node.cost) if len(found) > 1 else found


@dataclass
class Queue:
    """Of nodes, each with the actions that are still to be tried from it."""

    turns: int = 0
    heap: list[tuple[tuple[float, ...], int, Node, Iterator[int]]] = field(default_factory=list)

    def pop(self) -> tuple[Node, int] | None:
        self.turns += 1
        while self.heap:
            _, _, node, actions = self.heap[0]
            if (action := next(actions, None)) is not None:
                return node, action
            heappop(self.heap)
        return None


@dataclass
class Search:
    heuristic: Relaxation
    work: float  # that it may do; with `most`, since it last met another goal
    max_steps: int = MAX_STEPS
    most: bool = False  # settle for as many goals as can be met
    wary: bool = False  # take no action that may put the goal out of reach
    best: Node | None = None  # the end of the best plan so far
    is_solved: Callable[[Key], bool] = lambda _: False  # states from which the way on is known
    harmless: k.Array | None = None  # by action
    gave_up: bool = False

    def __post_init__(self) -> None:
        self._task, self._shortening = self.heuristic.task, self.best is not None
        self._queues = [Queue() for _ in range(4)]  # for each rank: preferred actions, and all
        self._costs: dict[Key, float] = {}
        self._seen = np.zeros(NOVELTY_BYTES, np.uint8)
        self._keys = tuple(np.zeros((2, len(self.heuristic.features)), np.int64))
        self._order, self._nearest = count(), (math.inf, math.inf)
        self._unmet = math.inf if self.most else 1  # a plan must leave fewer goals unmet
        self._limit = self._task.work.done + self.work

    def run(self, start: Key) -> Node | None:
        hopeless = self._visit(Node(start)).lost
        while self._shortening or self._unmet > hopeless:
            if self._task.work.done > self._limit or len(self._costs) > MAX_STATES:
                self.gave_up = True
                break
            if not (waiting := [queue for queue in self._queues if queue.heap]):
                break
            if entry := min(waiting, key=lambda queue: queue.turns).pop():
                self._expand(*entry)
        return self.best

    def _expand(self, parent: Node, action: int) -> None:
        children = parent.children(self._task, action)
        if self.wary and any(self.heuristic(node.key).lost for node in children):
            return
        for node in children:
            known = self._costs.get(node.key)
            if known is None or (self._reopens and node.cost < known - k.TOLERANCE):
                self._visit(node)
                if not self._unmet and not self._shortening:
                    return

    @property
    def _reopens(self) -> bool:
        return self._shortening or self.max_steps < TIGHT

    def _visit(self, node: Node) -> Estimate:
        self._costs[node.key] = node.cost
        estimate = self.heuristic(node.key)
        unmet = 0 if self.is_solved(node.key) else estimate.unmet
        if self._shortening and self.best:
            if estimate.lost or node.cost + TRUST * estimate.cost >= self.best.cost - k.TOLERANCE:
                return estimate
            self.best = self.best if unmet else node
        elif unmet < self._unmet:
            self.best, self._unmet, self._limit = node, unmet, self._task.work.done + self.work
        if unmet and estimate.lost < self._unmet and node.depth < self.max_steps:
            self._enqueue(node, estimate)
        return estimate

    def _enqueue(self, node: Node, estimate: Estimate) -> None:
        applicable = self._task.applicable(node.key)
        actions = (boon := self._boon(node, applicable)) or applicable.tolist()
        preferred = boon or sorted(set(estimate.preferred).intersection(actions))
        actions = list(dict.fromkeys(preferred + actions))
        for at, rank in enumerate(self._ranks(node, estimate)):
            for queue, own in zip(self._queues[2 * at :], (preferred, actions), strict=False):
                if own:
                    heappush(queue.heap, (rank, next(self._order), node, iter(own)))

    def _boon(self, node: Node, applicable: k.Array) -> list[int]:
        """A harmless action that does something, to be taken before all else."""
        if self.harmless is None or self._reopens:
            return []
        options = applicable[self.harmless[applicable]].tolist()
        return [*islice((a for a in options if node.children(self._task, a)), 1)]

    def _ranks(self, node: Node, estimate: Estimate) -> list[tuple[float, ...]]:
        if self._shortening:
            return [(node.cost + WEIGHT * estimate.cost, estimate.cost)]
        distance, values = (estimate.lost, estimate.cost), self._task.values
        if distance < self._nearest:
            self._nearest = distance
            self._queues[0].turns = min(queue.turns for queue in self._queues[:2]) - BOOST
        width = k.novelty(self._seen, values, self.heuristic.features, estimate.unmet, *self._keys)
        return [(*distance, width), (estimate.lost, width, estimate.unmet, estimate.cost)]


def replayed(task: Task, node: Node, actions: Iterable[int]) -> Node | None:
    """Where those of the actions that apply first reach the goal, by their likeliest outcomes."""
    for action in actions:
        if task.is_goal(node.key):
            break
        if task.applies(node.key, action):
            node = next(iter(node.children(task, action)), node)
    return node if task.is_goal(node.key) else None


def trimmed(task: Task, end: Node, work: float) -> Node:
    """Drops each step that the plan can do without, and those that depend on it."""
    path, at, limit = end.path(), 0, task.work.done + work
    while at < len(path) - 1 and task.work.done < limit:
        shorter = replayed(task, path[at], (node.action for node in path[at + 2 :]))
        if shorter and shorter.cost < path[-1].cost - k.TOLERANCE:
            path = shorter.path()
        else:
            at += 1
    return path[-1]
