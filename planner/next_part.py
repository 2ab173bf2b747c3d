"""Chooses which of several goals to go for next, and a way to it. The search is brief."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from drillmaster.kb.relations import Command, Relation, Value
from drillmaster.kb.state import Ground, State
from drillmaster.planner import kernels as k
from drillmaster.planner.grounding import Grounding
from drillmaster.planner.problem import Domain, Goal, Request
from drillmaster.planner.relaxation import Relaxation
from drillmaster.planner.search import Search, trimmed
from drillmaster.planner.spares import spares
from drillmaster.planner.task import Task, Work

WORK, SHORTENING = 10_000_000, 3_000_000


class Move(NamedTuple):
    command: Command
    chance: float
    changes: dict[Ground, Value | None]  # that it counts on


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
        search = Search(self._heuristic, WORK)
        if goal not in self.estimates or not (end := search.run(task.start)):
            return None
        end = trimmed(task, end, WORK)
        end = replace(search, work=SHORTENING, best=end).run(task.start) or end
        return [
            Move(
                task.actions[node.action].command,
                task.outcomes(node.parent.key, node.action)[node.key],
                {f: new for f, (_, new) in task.differences(node.parent.key, node.key).items()},
            )
            for node in end.path()
            if node.parent
        ]
