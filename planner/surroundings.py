"""The states that the events put within reach, nearest first, for an explorer to choose among.

Of too many, it keeps those in which some value, or some pair of values, is new (Lipovetzky and
Geffner 2012).
"""

from __future__ import annotations

from collections.abc import Iterator
from heapq import heappop, heappush

import numpy as np

from drillmaster.kb.relations import Command, Value
from drillmaster.kb.state import Ground, State
from drillmaster.planner import kernels as k
from drillmaster.planner.grounding import Grounding
from drillmaster.planner.layout import integers
from drillmaster.planner.problem import Domain, Goal, Request
from drillmaster.planner.search import Node
from drillmaster.planner.spares import spares
from drillmaster.planner.task import Task, Work
from drillmaster.planner.universe import MADE, Universe

WORK = 40_000  # for each state that is asked for
OUTCOMES = 3  # of a step, the likeliest
NOVELTY_BYTES = 1 << 18


class Surroundings:
    def __init__(self, domain: Domain, state: State) -> None:
        made = spares(domain.schema, domain.operators((), False), ())
        grounding = Grounding(domain, Request(state, Goal(())), dict.fromkeys(made, 1), False)
        self._task = task = Task(grounding, Work())
        over = (domain.schema.role.get("over"), domain.schema.player)
        self._over = next((at for at, fluent in enumerate(task.fluents) if fluent == over), None)

    def nodes(self, most: int) -> list[Node]:
        """The start comes first."""
        task = self._task
        features, limit = integers(range(len(task.fluents))), task.work.done + WORK * most
        seen, keys = np.zeros(NOVELTY_BYTES, np.uint8), np.zeros((2, len(features)), np.int64)
        heap, known, found = [(0, 0, 0, Node(task.start))], {task.start}, list[Node]()
        while heap and len(found) < most:
            found.append(node := heappop(heap)[-1])
            for child in self._children(node) if task.work.done < limit else ():
                if child.key not in known and self._goes_on(child):
                    known.add(child.key)
                    values = task.state(child.key)
                    values[: task.layout.numbers] = values[: task.layout.numbers] % 31 + 1
                    width = k.novelty(seen, values, features, 0, *keys)
                    heappush(heap, (width, child.depth, len(known), child))
        return found

    def changes(self, node: Node) -> dict[Ground, Value | None]:
        """How its state differs from the start."""
        task = self._task
        found = {f: new for f, (_, new) in task.differences(task.start, node.key).items()}
        made = {fluent[1:] for fluent in found if fluent[0] == MADE}
        facts = task.grounding.universe.facts.items() if made else ()
        return {fluent: value for fluent, value in facts if fluent[1:] in made} | found

    def commands(self, node: Node) -> list[Command]:
        return [self._task.actions[step.action].command for step in node.path()[1:]]

    def is_on_course(self, step: Node, state: State) -> bool:
        """Whether the step to this node would still change what it was meant to."""
        task = self._task
        key, command = task.key(Universe(state).facts), task.actions[step.action].command
        if not step.parent or any(map(task.grounding.universe.is_spare, command)):
            return False
        own = task.layout.places(change.fluent for change in task.actions[step.action].changes)
        old, now = task.state(step.parent.key)[own], task.state(key)[own]
        return task.applies(key, step.action) and np.array_equal(old, now, equal_nan=True)

    def has_arrived(self, end: Node, command: Command, state: State) -> bool:
        """Whether the last step did what it was meant to, and the command can be given."""
        task = self._task
        own = task.layout.places(change.fluent for change in task.actions[end.action].changes)
        meant, now = task.state(end.key)[own], task.state(task.key(Universe(state).facts))[own]
        is_real = not any(map(task.grounding.universe.is_spare, command))
        return is_real and np.array_equal(meant, now, equal_nan=True)

    def _goes_on(self, node: Node) -> bool:
        return self._over is None or self._task.state(node.key)[self._over] != 1

    def _children(self, node: Node) -> Iterator[Node]:
        for action in self._task.applicable(node.key).tolist():
            yield from node.children(self._task, action)[:OUTCOMES]
