"""Chooses which of several goals to go for next, and a way to it. The search is brief."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from drillmaster.kb.relations import Command, Relation, Value
from drillmaster.kb.state import Ground, State
from drillmaster.planner import kernels as k
from drillmaster.planner.grounding import Grounding
from drillmaster.planner.layout import evaluated
from drillmaster.planner.problem import Domain, Goal, Request
from drillmaster.planner.relaxation import Relaxation
from drillmaster.planner.search import Search
from drillmaster.planner.space import Node, TaskSpace, trimmed
from drillmaster.planner.spares import spares
from drillmaster.planner.task import Task, Work

WORK, SHORTENING = 10_000_000, 3_000_000


class Move(NamedTuple):
    command: Command
    chance: float
    changes: dict[Ground, Value | None]  # that it counts on
    node: Node


class Parts:
    def __init__(
        self,
        domain: Domain,
        state: State,
        goals: Sequence[Relation],
        cost: Callable[[Command], float],
    ) -> None:
        made = dict.fromkeys(spares(domain.schema, domain.operators((), False), ()), 1)
        self._task = task = Task(
            Grounding(domain, Request(state, Goal(tuple(goals))), made, False), Work()
        )
        self._stocks = domain.schema.stocks
        task.costs = [*(cost(action.command) for action in task.actions), 1.0]
        self._heuristic, self._places = Relaxation(task), dict(zip(goals, task.goals, strict=True))
        estimates = zip(goals, self._heuristic.costs(task.start), strict=True)
        self.estimates = {
            goal: cost for goal, cost in estimates if cost < k.NEVER
        }  # of those in reach

    def way(self, goal: Relation) -> list[Move] | None:
        task = self._task
        task.goals = task.goals[:1].copy()
        task.goals[0] = self._places[goal]
        search = Search(TaskSpace(self._heuristic), WORK)
        if goal not in self.estimates or not (end := search.run(Node(task.start))):
            return None
        end = trimmed(task, end, WORK)
        end = replace(search, work=SHORTENING, best=end).run(Node(task.start)) or end
        return [
            Move(
                task.actions[node.action].command,
                task.outcomes(node.parent.key, node.action)[node.key],
                {f: new for f, (_, new) in task.differences(node.parent.key, node.key).items()},
                node,
            )
            for node in end.path()
            if node.parent
        ]

    def causes(self, moves: Sequence[Move]) -> Iterator[tuple[int, Ground, int]]:
        """Each change without which a later move would not apply, between the two moves' numbers."""
        task, circuit = self._task, self._task.circuit
        changes: dict[Ground, list[tuple[int, Value | None, Value | None]]] = defaultdict(list)
        for number, node in enumerate((move.node for move in moves), 1):
            assert node.parent
            facts = task.facts(node.parent.key)
            conditions = (b.condition for b in task.actions[node.action].branches if b.operator)
            need = circuit.any(c for c in conditions if evaluated(circuit, c, facts.get))
            for fluent in (circuit.fluents[each] for each in circuit.support(need)):
                for source, value in self._undone(fluent, facts.get(fluent), changes[fluent]):
                    if evaluated(circuit, need, {**facts, fluent: value}.get) != 1:
                        yield source, fluent, number
            for fluent, (old, new) in task.differences(node.parent.key, node.key).items():
                changes[fluent].append((number, old, new))

    def _undone(
        self, fluent: Ground, now: Any, changes: list[tuple[int, Any, Any]]
    ) -> list[tuple[int, Value | None]]:
        """Its value without the last change or, for a stock, without each."""
        if fluent[0] in self._stocks and now is not None:
            gains = ((number, new - old) for number, old, new in changes if None not in (old, new))
            return [(number, now - gain) for number, gain in gains if gain > 0]
        return [(number, old) for number, old, _ in changes[-1:]]
