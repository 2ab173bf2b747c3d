"""A plan in use: it gives the next command, and says when the game has departed from it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from drillmaster.kb.relations import Command, Id, Value
from drillmaster.kb.schema import SIDES, TERRAIN
from drillmaster.kb.state import Ground, State
from drillmaster.kb.terms import TYPE
from drillmaster.planner.formulas import symbols
from drillmaster.planner.layout import Key
from drillmaster.planner.plan import Link, Plan
from drillmaster.planner.policy import Policy
from drillmaster.planner.space import Node
from drillmaster.planner.task import Task
from drillmaster.planner.universe import MADE, REACHED, SPENT, Universe


class Sighting(NamedTuple):
    """What came of a command, by the lights of the plan."""

    foreseen: bool
    missed: bool  # what the command was to change is as it was
    miss_chance: float
    made: list[Id]  # the entities that have appeared


@dataclass
class Course:
    plan: Plan
    policy: Policy
    path: list[Node]
    key: Key | None  # the state now; None once the task no longer fits the game
    done: int = 0  # steps of the plan

    @property
    def task(self) -> Task:
        return self.policy.task

    @property
    def is_sound(self) -> bool:
        """Whether it keeps to the presumptions, and goes for the whole goal."""
        is_whole = len(self.task.goals) == len(self.task.grounding.goals)
        return is_whole and not any(step.novelties for step in self.plan.steps)

    @property
    def is_gamble(self) -> bool:
        """Whether the next command does without a presumption."""
        action = None if self.key is None else self.policy.action(self.key)
        return action is not None and self.task.actions[action].doubted

    @property
    def is_done(self) -> bool:
        return self.key is not None and self.task.is_goal(self.key)

    def command(self) -> Command | None:
        """None if a repair is needed first."""
        action = None if self.key is None or self.is_done else self.policy.decide(self.key)
        return None if action is None else self.task.actions[action].command

    def observe(self, state: State) -> Sighting:
        """Takes in the state that `command` has led to."""
        task, before = self.task, self.key
        assert before is not None
        action = self.policy.action(before)
        assert action is not None
        self.policy.left = max(0, self.policy.left - 1)
        universe = Universe(state)
        facts = self._kept(before) | universe.facts
        seen = task.key(facts)
        # A command that only lets the world act counts on the world's changes.
        changes = task.actions[action].changes or task.grounding.world.changes
        own = task.layout.places(change.fluent for change in changes)
        old, outcomes = task.state(before)[own], task.outcomes(before, action)
        made = [e for e in universe.entities if (TYPE, e) not in task.grounding.universe.facts]

        def misses(key: Key) -> bool:
            return np.array_equal(task.state(key)[own], old, equal_nan=True)

        self.key = seen if self._fits(facts) and not made else None
        keys = [node.key for node in self.path]
        missed = len(own) > 0 and misses(seen) and not made
        self.done = (
            keys.index(seen) if seen in keys else min(self.done + (not missed), len(keys) - 1)
        )
        chance = sum(p for key, p in outcomes.items() if misses(key)) if missed else 0.0
        return Sighting(self.key in outcomes, missed, chance, made)

    def links(self) -> list[Link]:
        """Those that are in force."""
        place = {"start": 0, "goal": len(self.path)}
        return [
            link
            for link in self.plan.links
            if int(place.get(str(link.source), link.source))
            <= self.done
            < int(place.get(str(link.target), link.target))
            and (link.source, link.target) != ("start", "goal")
        ]

    def rest(self, state: State) -> Iterator[Command]:
        """The commands still to come, in the names that a task made from this state would use."""
        universe, names = self.task.grounding.universe, dict[Value, Value]()
        for kind, spares in universe.spares.items():
            names |= zip(spares, [*universe.newcomers(state, kind), *spares], strict=False)
        for node in self.path[self.done + 1 :]:
            yield tuple(names.get(word, word) for word in self.task.actions[node.action].command)

    def _kept(self, before: Key) -> dict[Ground, Value]:
        """The values that only the planner knows."""
        task, grounding = self.task, self.task.grounding
        spares, values = grounding.universe.is_spare, task.load(before)
        met = values[task.layout.places(grounding.goals[: len(grounding.latches)])].tolist()
        own = {
            fluent: value
            for fluent, value in (
                grounding.universe.facts.items() if grounding.universe.spares else ()
            )
            if fluent[0] in (MADE, SPENT) or any(map(spares, fluent[1:]))
        }
        return own | {(REACHED, number): value for number, value in enumerate(met)}

    def _fits(self, facts: Mapping[Ground, Value]) -> bool:
        """Whether nothing has changed that the task took for constant or for impossible."""
        grounding = self.task.grounding
        universe, analysis = grounding.universe, grounding.analysis
        changed = [f for f, value in facts.items() if universe.initial(f) != value]
        changed += [f for f in universe.facts if f not in facts]
        for fluent in (fluent for fluent in changed if fluent[0] in self._symbols):
            value, domain = facts.get(fluent), analysis.domain(str(fluent[0]))
            if not analysis.varies(fluent) or (value and not grounding.foresees(fluent)):
                return False
            if (domain is not None and value not in domain) or (
                fluent in self._bits and value not in (0, 1)
            ):
                return False
        return True

    @cached_property
    def _bits(self) -> set[Ground]:
        return set(self.task.fluents[self.task.layout.numbers :])

    @cached_property
    def _symbols(self) -> set[str]:
        grounding = self.task.grounding
        parts = [(o.conditions, o.effects, o.chance) for o in grounding.operators]
        rules = [rule.body for rule in grounding.domain.recursive.values()]
        used = symbols((*grounding.terms, *parts, *rules))
        return {*used, *grounding.domain.schema.role.values(), TYPE, TERRAIN, *SIDES}
