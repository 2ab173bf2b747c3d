"""The states that the events put within reach, nearest first, for an explorer to choose among.

Of too many, it keeps those in which some value, or some pair of values, is new (Lipovetzky and
Geffner 2012), and those that the game has been in.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from heapq import heappop, heappush

import numpy as np

from drillmaster.kb.relations import Command, Value
from drillmaster.kb.state import Ground, State
from drillmaster.kb.terms import TYPE
from drillmaster.planner import kernels as k
from drillmaster.planner.grounding import Grounding
from drillmaster.planner.layout import Key, integers
from drillmaster.planner.margins import estimated
from drillmaster.planner.problem import Domain, Goal, Request
from drillmaster.planner.space import Node
from drillmaster.planner.spares import spares
from drillmaster.planner.task import Task, Work
from drillmaster.planner.universe import FRAME, MADE, SPENT, Universe

WORK = 40_000  # for each state that is asked for
OUTCOMES = 3  # of a step, the likeliest
NOVELTY_BYTES = 1 << 18
LEVELS = 31  # values of a number that can be new
GRAIN = 10  # levels of wealth, for each factor e in an amount

Rank = tuple[int, int]  # the least is taken first


class Surroundings:
    def __init__(self, domain: Domain, state: State) -> None:
        made = spares(domain.schema, domain.operators((), False), ())
        request = Request(state, Goal(()), nearest=True)
        grounding = Grounding(domain, request, dict.fromkeys(made, 1), False)
        self._task = task = Task(grounding, Work())
        universe = grounding.universe
        self._unmade = {
            fluent: value
            for fluent, value in universe.facts.items()
            if fluent[0] == SPENT or any(map(universe.is_spare, fluent[1:]))
        }
        rough = estimated(domain.operators((), False))
        self._is_exact = np.array([fluent[0] not in rough for fluent in task.fluents], bool)
        schema, self._features = domain.schema, integers(range(len(task.fluents)))
        amounts = {s for s, kind in schema.kinds.items() if kind == "number"} - {*schema.position}
        self._amounts = [at for at, fluent in enumerate(task.fluents) if fluent[0] in amounts]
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
        familiar = set(map(self._key, visited))

        def rank(node: Node, values: k.Array, found: int) -> Rank:
            width = self._width(values, 0)
            return (-1 if node.key in familiar and found < most / 2 else width, 0)

        return self._best_first(state, most, rank)

    def hoards(self, state: State, most: int) -> list[Node]:
        """The states with most of everything, and what is new with so much in hand."""

        def rank(_: Node, values: k.Array, __: int) -> Rank:
            wealth = round(GRAIN * np.log1p(np.nan_to_num(values[self._amounts]).clip(0)).sum())
            return (self._width(values, wealth) > 1, -wealth)

        return self._best_first(state, most, rank) if self._amounts else []

    @np.errstate(invalid="ignore")  # a wrong rule may drive a number to infinity
    def _best_first(
        self, state: State, most: int, rank: Callable[[Node, k.Array, int], Rank]
    ) -> list[Node]:
        task, start = self._task, self._key(state)
        self._seen = np.zeros(NOVELTY_BYTES, np.uint8)
        self._latest = np.zeros((2, len(task.fluents)), np.int64)
        heap: list[tuple[Rank, int, int, Node]] = [((0, 0), 0, 0, Node(start))]
        known, found, limit = {start}, list[Node](), task.work.done + WORK * most
        while heap and len(found) < most:
            found.append(node := heappop(heap)[-1])
            for child in self._children(node) if task.work.done < limit else ():
                if child.key not in known and self._goes_on(child):
                    known.add(child.key)
                    order = rank(child, task.state(child.key), len(found))
                    heappush(heap, (order, child.depth, len(known), child))
        return found

    def _width(self, values: k.Array, partition: int) -> int:
        numbers = self._task.layout.numbers
        values[:numbers] = values[:numbers] % LEVELS + 1
        return k.novelty(self._seen, values, self._features, partition, *self._latest)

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

    def command(self, step: Node, state: State) -> Command | None:
        """The one that leads to this node, if it can be given in the game's state."""
        task = self._task
        is_due = task.applies(self._key(state), step.action)
        return self.named(task.actions[step.action].command, state) if is_due else None

    def named(self, command: Command, state: State) -> Command | None:
        """With the game's names for the entities that it has made. None if one is still to come."""
        universe = self._task.grounding.universe
        names = universe.made_in(state)
        found: Command = tuple(names.get(word, word) for word in command)
        return None if any(map(universe.is_spare, found)) else found

    def has_made(self, step: Node, before: State, after: State) -> bool:
        """Whether the step to this node did what it was meant to. An estimate need only move."""
        task = self._task
        own = task.layout.places(change.fluent for change in task.actions[step.action].changes)
        keys = (step.key, self._key(before), self._key(after))
        meant, old, new = (np.nan_to_num(task.state(key)[own], nan=np.inf) for key in keys)
        if (meant != new)[self._is_exact[own]].any():
            return False
        return bool((old != new).any() or (meant == new).all())

    def _key(self, state: State) -> Key:
        universe, facts = self._task.grounding.universe, Universe(state).facts
        if names := {real: spare for spare, real in universe.made_in(state).items()}:
            facts = {tuple(map(names.get, f, f)): names.get(v, v) for f, v in facts.items()}
            for spare in names.values():
                facts |= {(MADE, spare): 1, (SPENT, universe.facts[TYPE, spare]): 1}
        return self._task.key(self._unmade | facts)

    def _goes_on(self, node: Node) -> bool:
        return self._over is None or self._task.state(node.key)[self._over] != 1

    def _children(self, node: Node) -> Iterator[Node]:
        for action in self._task.applicable(node.key).tolist():
            yield from node.children(self._task, action)[:OUTCOMES]
