"""Forward best-first search of any space that offers successors. A node costs -log p, then time.

Queues take turns (Röger and Helmert 2010): by the estimate and by novelty (Lipovetzky and
Geffner 2017), each over all actions and over the preferred ones. An action is applied only when
it is taken from a queue. Given a plan to beat, the same search runs as weighted A*.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from heapq import heappop, heappush
from itertools import count
from typing import Generic, NamedTuple, Protocol, TypeVar

from drillmaster.planner.plan import MAX_STEPS

RISK = 10  # the cost in steps of a factor e in probability
BOOST = 100  # turns for the preferred actions, after each advance
WEIGHT = 1.5  # of the heuristic, while a plan is being shortened
TRUST = 0.75  # the share of the heuristic that is then taken as a lower bound
TIGHT = 1000  # steps; a smaller budget is one to plan around
MAX_STATES = 1_000_000  # which take about a gigabyte
ROUNDING = 1e-9  # of a cost


class Reached(Protocol):
    """What the search reads of a node. Nodes with one key count as one."""

    @property
    def key(self) -> Hashable: ...

    @property
    def cost(self) -> float: ...

    @property
    def depth(self) -> int: ...


N = TypeVar("N", bound=Reached)
A = TypeVar("A")


class Estimate(NamedTuple, Generic[A]):
    cost: float
    unmet: int  # goals
    lost: int = 0  # those of them that are out of reach
    preferred: Sequence[A] = ()  # the actions that it counts on


class Space(Protocol[N, A]):
    @property
    def work(self) -> float:
        """Done so far, in a unit of its own. Never seconds, so that results repeat."""

    def estimate(self, node: N) -> Estimate[A]: ...

    def actions(self, node: N, estimate: Estimate[A]) -> tuple[Sequence[A], Sequence[A]]:
        """The preferred ones, and all."""

    def children(self, node: N, action: A) -> Sequence[N]: ...

    def novelty(self, node: N, estimate: Estimate[A]) -> int | None:
        """The lower, the newer. Without a measure of it, ties go to the cheaper node."""


@dataclass
class Queue(Generic[N, A]):
    """Of nodes, each with the actions that are still to be tried from it."""

    turns: int = 0
    heap: list[tuple[tuple[float, ...], int, N, Iterator[A]]] = field(default_factory=list)

    def pop(self) -> tuple[N, A] | None:
        self.turns += 1
        while self.heap:
            _, _, node, actions = self.heap[0]
            if (action := next(actions, None)) is not None:
                return node, action
            heappop(self.heap)
        return None


@dataclass
class Search(Generic[N, A]):
    space: Space[N, A]
    work: float  # that it may do; with `most`, since it last met another goal
    max_steps: int = MAX_STEPS
    most: bool = False  # settle for as many goals as can be met
    wary: bool = False  # take no action that may put the goal out of reach
    best: N | None = None  # the end of the best plan so far
    gave_up: bool = False

    def __post_init__(self) -> None:
        self._shortening = self.best is not None
        self._reopens = self._shortening or self.max_steps < TIGHT
        self._queues = [Queue[N, A]() for _ in range(4)]  # for each rank: preferred, and all
        self._costs: dict[Hashable, float] = {}
        self._order, self._nearest = count(), (math.inf, math.inf)
        self._unmet = math.inf if self.most else 1  # a plan must leave fewer goals unmet
        self._limit = self.space.work + self.work

    def run(self, start: N) -> N | None:
        hopeless = self._visit(start).lost
        while self._shortening or self._unmet > hopeless:
            if self.space.work > self._limit or len(self._costs) > MAX_STATES:
                self.gave_up = True
                break
            if not (waiting := [queue for queue in self._queues if queue.heap]):
                break
            if entry := min(waiting, key=lambda queue: queue.turns).pop():
                self._expand(*entry)
        return self.best

    def _expand(self, parent: N, action: A) -> None:
        children = self.space.children(parent, action)
        if self.wary and any(self.space.estimate(node).lost for node in children):
            return
        for node in children:
            known = self._costs.get(node.key)
            if known is None or (self._reopens and node.cost < known - ROUNDING):
                self._visit(node)
                if not self._unmet and not self._shortening:
                    return

    def _visit(self, node: N) -> Estimate[A]:
        self._costs[node.key] = node.cost
        estimate = self.space.estimate(node)
        if self._shortening and self.best:
            if estimate.lost or node.cost + TRUST * estimate.cost >= self.best.cost - ROUNDING:
                return estimate
            self.best = self.best if estimate.unmet else node
        elif estimate.unmet < self._unmet:
            self.best, self._unmet, self._limit = node, estimate.unmet, self.space.work + self.work
        if estimate.unmet and estimate.lost < self._unmet and node.depth < self.max_steps:
            self._enqueue(node, estimate)
        return estimate

    def _enqueue(self, node: N, estimate: Estimate[A]) -> None:
        actions = self.space.actions(node, estimate)
        for at, rank in enumerate(self._ranks(node, estimate)):
            for queue, own in zip(self._queues[2 * at :], actions, strict=False):
                if own:
                    heappush(queue.heap, (rank, next(self._order), node, iter(own)))

    def _ranks(self, node: N, estimate: Estimate[A]) -> list[tuple[float, ...]]:
        if self._shortening:
            return [(node.cost + WEIGHT * estimate.cost, estimate.cost)]
        if (distance := (estimate.lost, estimate.cost)) < self._nearest:
            self._nearest = distance
            self._queues[0].turns = min(queue.turns for queue in self._queues[:2]) - BOOST
        if (width := self.space.novelty(node, estimate)) is None:
            return [(*distance, node.cost)]
        return [(*distance, width), (estimate.lost, width, estimate.unmet, estimate.cost)]
