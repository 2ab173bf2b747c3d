"""A grounded task as a space for the search. Every outcome of chance is a choice, at a cost of -log p."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from drillmaster.planner import kernels as k
from drillmaster.planner.layout import Key
from drillmaster.planner.relaxation import Relaxation
from drillmaster.planner.search import RISK, Estimate
from drillmaster.planner.task import Task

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
class TaskSpace:
    """It remembers what it has seen, so each search by novelty needs a new one."""

    heuristic: Relaxation
    harmless: k.Array | None = None  # by action
    is_solved: Callable[[Key], bool] | None = None  # states from which the way on is known

    def __post_init__(self) -> None:
        self._task = self.heuristic.task
        self._seen = np.zeros(NOVELTY_BYTES, np.uint8)
        self._keys = tuple(np.zeros((2, len(self.heuristic.features)), np.int64))

    @property
    def work(self) -> int:
        return self._task.work.done

    def estimate(self, node: Node) -> Estimate[int]:
        estimate = self.heuristic(node.key)
        is_solved = self.is_solved and self.is_solved(node.key)
        return estimate._replace(unmet=0) if is_solved else estimate

    def actions(self, node: Node, estimate: Estimate[int]) -> tuple[list[int], list[int]]:
        applicable = self._task.applicable(node.key)
        actions = (boon := self._boon(node, applicable)) or applicable.tolist()
        preferred = boon or sorted(set(estimate.preferred).intersection(actions))
        return preferred, list(dict.fromkeys(preferred + actions))

    def children(self, node: Node, action: int) -> list[Node]:
        return node.children(self._task, action)

    def novelty(self, node: Node, estimate: Estimate[int]) -> int:
        values, features = self._task.values, self.heuristic.features  # as `actions` left them
        return k.novelty(self._seen, values, features, estimate.unmet, *self._keys)

    def _boon(self, node: Node, applicable: k.Array) -> list[int]:
        """A harmless action that does something, to be taken before all else."""
        if self.harmless is None:
            return []
        options = applicable[self.harmless[applicable]].tolist()
        return [*islice((a for a in options if node.children(self._task, a)), 1)]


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
