"""The states that the events put within reach, nearest first, for an explorer to choose among.

Of too many, it keeps those in which some value, or some pair of values, is new (Lipovetzky and
Geffner 2012), and those that the game has been in.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from heapq import heappop, heappush

import numpy as np

from drillmaster.kb.relations import Command, Value
from drillmaster.kb.state import Ground, State
from drillmaster.planner import kernels as k
from drillmaster.planner.grounding import Grounding
from drillmaster.planner.layout import Key, integers
from drillmaster.planner.problem import Domain, Goal, Request
from drillmaster.planner.search import Node
from drillmaster.planner.spares import spares
from drillmaster.planner.task import Task, Work
from drillmaster.planner.universe import FRAME, MADE, SPENT, Universe

WORK = 40_000  # for each state that is asked for
OUTCOMES = 3  # of a step, the likeliest
NOVELTY_BYTES = 1 << 18
LEVELS = 31  # values of a number that can be new


class Surroundings:
    def __init__(self, domain: Domain, state: State) -> None:
        made = spares(domain.schema, domain.operators((), False), ())
        grounding = Grounding(domain, Request(state, Goal(())), dict.fromkeys(made, 1), False)
        self._task = task = Task(grounding, Work())
        universe = grounding.universe
        self._unmade = {
            fluent: value
            for fluent, value in universe.facts.items()
            if fluent[0] == SPENT or any(map(universe.is_spare, fluent[1:]))
        }
        over = (domain.schema.role.get("over"), domain.schema.player)
        self._over = next((at for at, fluent in enumerate(task.fluents) if fluent == over), None)

    def covers(self, state: State) -> bool:
        """Whether all that it took for constant still is, in a state that the events have led to."""
        universe, facts = self._task.grounding.universe, self._unmade | Universe(state).facts
        changed = {fluent for fluent, value in facts.items() if universe.initial(fluent) != value}
        changed.update(f for f, value in universe.facts.items() if value and f not in facts)
        return changed <= {(FRAME,), *self._task.fluents}

    def nodes(self, state: State, most: int, visited: Iterable[State] = ()) -> list[Node]:
        """From a state that it covers, which comes first."""
        task, start, familiar = self._task, self._key(state), set(map(self._key, visited))
        features, limit = integers(range(len(task.fluents))), task.work.done + WORK * most
        seen, keys = np.zeros(NOVELTY_BYTES, np.uint8), np.zeros((2, len(features)), np.int64)
        heap, known, found = [(0, 0, 0, Node(start))], {start}, list[Node]()
        while heap and len(found) < most:
            found.append(node := heappop(heap)[-1])
            for child in self._children(node) if task.work.done < limit else ():
                if child.key not in known and self._goes_on(child):
                    known.add(child.key)
                    values = task.state(child.key)
                    values[: task.layout.numbers] = values[: task.layout.numbers] % LEVELS + 1
                    width = k.novelty(seen, values, features, 0, *keys)
                    rank = -1 if child.key in familiar and len(found) < most / 2 else width
                    heappush(heap, (rank, child.depth, len(known), child))
        return found

    def changes(self, nodes: Sequence[Node]) -> list[dict[Ground, Value | None]]:
        """How each state differs from the first."""
        task, found = self._task, []
        states = np.array([task.state(node.key) for node in nodes])
        differs = (states != states[0]) & ~(np.isnan(states) & np.isnan(states[0]))
        for values, mask in zip(states, differs, strict=True):
            places = mask.nonzero()[0].tolist()
            own = {task.fluents[at]: task.circuit.decoded(values[at]) for at in places}
            made = {fluent[1:] for fluent in own if fluent[0] == MADE}
            facts = task.grounding.universe.facts.items() if made else ()
            found.append({fluent: value for fluent, value in facts if fluent[1:] in made} | own)
        return found

    def commands(self, node: Node) -> list[Command]:
        return [self._task.actions[step.action].command for step in node.path()[1:]]

    def is_on_course(self, step: Node, state: State) -> bool:
        """Whether the step to this node would still change what it was meant to."""
        task = self._task
        key, command = self._key(state), task.actions[step.action].command
        if not step.parent or any(map(task.grounding.universe.is_spare, command)):
            return False
        own = task.layout.places(change.fluent for change in task.actions[step.action].changes)
        old, now = task.state(step.parent.key)[own], task.state(key)[own]
        return task.applies(key, step.action) and np.array_equal(old, now, equal_nan=True)

    def has_arrived(self, end: Node, command: Command, state: State) -> bool:
        """Whether the last step did what it was meant to, and the command can be given."""
        task = self._task
        own = task.layout.places(change.fluent for change in task.actions[end.action].changes)
        meant, now = task.state(end.key)[own], task.state(self._key(state))[own]
        is_real = not any(map(task.grounding.universe.is_spare, command))
        return is_real and np.array_equal(meant, now, equal_nan=True)

    def _key(self, state: State) -> Key:
        return self._task.key(self._unmade | Universe(state).facts)

    def _goes_on(self, node: Node) -> bool:
        return self._over is None or self._task.state(node.key)[self._over] != 1

    def _children(self, node: Node) -> Iterator[Node]:
        for action in self._task.applicable(node.key).tolist():
            yield from node.children(self._task, action)[:OUTCOMES]
