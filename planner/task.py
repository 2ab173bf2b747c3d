"""A ground task, ready to search: its states, its actions, and the outcomes of each."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple, TypeAlias

import numpy as np

from drillmaster.kb.relations import Value
from drillmaster.kb.state import Ground
from drillmaster.planner import kernels as k
from drillmaster.planner.actions import Action, Change
from drillmaster.planner.circuit import FALSE, ONE, TRUE, ZERO
from drillmaster.planner.grounding import Grounding
from drillmaster.planner.layout import Key, Layout, tables
from drillmaster.planner.relevance import relevant
from drillmaster.planner.universe import MADE

Outcomes: TypeAlias = dict[Key, float]  # with their probabilities

MAX_OUTCOMES = 128  # of a command, or of the world's answer; the likeliest are kept
MAX_REMEMBERED = 200_000
DOUBT = 10  # the cost of doing without presumptions, in steps
OVERHEAD = 500  # the work of a call from Python, in visits to a node


@dataclass
class Work:
    """Limits count visits to nodes, never seconds, so that results repeat."""

    done: int = 0


class Draw(NamedTuple):
    chance: float
    taken: k.Array  # by branch


class Rule(NamedTuple):
    """The changes of an action that come under one condition."""

    action: int
    condition: int
    chance: float
    changes: list[Change]


class Task:
    def __init__(self, grounding: Grounding, work: Work) -> None:
        self.grounding, self.circuit, self.work = grounding, grounding.circuit, work
        self.actions = relevant(grounding)
        self.world = len(self.actions)  # the number of the world, as one more action
        self._all = everything = [*self.actions, grounding.world]
        self.rules = [rule for pair in enumerate(everything) for rule in self._rules(*pair)]
        roots = [*grounding.goals, *grounding.latches, *(rule.condition for rule in self.rules)]
        self.layout = layout = Layout(self.circuit, [*roots, *_nodes(everything)], self._binary())
        self.values, place = layout.values, layout.place
        self.fluents = [self.circuit.fluents[node] for node in layout.fluents]
        self.start = layout.key(map(grounding.universe.initial, self.fluents))
        self.goals = layout.places(grounding.goals)
        self.preconditions = layout.places(action.precondition for action in self.actions)
        latching = [
            Change(k.ASSIGN, latch, ONE, goal, 0)
            for latch, goal in zip(grounding.latches, grounding.goals, strict=False)
        ]
        rows = [
            [(c.kind, place[c.fluent], place[c.value], place[c.guard], c.branch) for c in changes]
            for changes in (*(a.changes + latching for a in self.actions), grounding.world.changes)
        ]
        starts, self._changes = tables(rows, 5)
        self._starts = starts.tolist()
        self._is_sure = [_is_sure(action) for action in self.actions] + [False]
        self._is_blind = [not latching and self._needs_no_state(action) for action in everything]
        self._sure = [Draw(1.0, np.ones(max(len(a.branches) for a in everything) + 1, bool))]
        self._buffer, self._views = layout.buffer()
        self._shares: dict[int, tuple[k.Array, k.Array]] = {}
        self._draws: dict[tuple[int, bytes], list[Draw]] = {}
        self._answers: dict[Key, Outcomes] = {}
        self.costs = self._costs()

    def load(self, key: Key) -> k.Array:
        if self.layout.load(key):
            self.work.done += self.layout.size + OVERHEAD
        return self.values

    def applicable(self, key: Key) -> k.Array:
        return self.load(key)[self.preconditions].nonzero()[0]

    def applies(self, key: Key, action: int) -> bool:
        return bool(self.load(key)[self.preconditions[action]])

    def met(self, key: Key) -> k.Array:
        return self.load(key)[self.goals] > 0

    def is_goal(self, key: Key) -> bool:
        return all(self.load(key)[self.goals].tolist())

    def outcomes(self, key: Key, action: int) -> Outcomes:
        """Where an applicable action may lead, once the world has answered."""
        found = self._own_outcomes(key, action)
        if not self.grounding.world.changes:
            return found
        answered: Outcomes = {}
        for middle, chance in found.items():
            for after, share in self.answers(middle).items():
                answered[after] = answered.get(after, 0) + chance * share
        self.work.done += OVERHEAD * len(answered) // 8
        return answered

    def answers(self, key: Key) -> Outcomes:
        if key not in self._answers:
            if len(self._answers) > MAX_REMEMBERED:
                self._answers.clear()
            self._answers[key] = self._own_outcomes(key, self.world)
        return self._answers[key]

    def draws(self, key: Key, action: int) -> list[Draw]:
        if self._is_sure[action]:
            return self._sure
        branches = self._all[action].branches
        if action not in self._shares:
            conditions = self.layout.places(branch.condition for branch in branches)
            self._shares[action] = conditions, self.layout.places(b.chance for b in branches)
        values, (conditions, chances) = self.load(key), self._shares[action]
        shares = values[conditions] * values[chances]
        if (known := (action, shares.tobytes())) not in self._draws:
            self._draws[known] = _draws(
                self._all[action], np.nan_to_num(shares).clip(0, 1).tolist()
            )
        return self._draws[known]

    def after(self, key: Key, action: int, draw: Draw) -> Key:
        if not self._is_blind[action]:
            self.load(key)
        self._buffer[:] = key
        changes = self._changes[self._starts[action] : self._starts[action + 1]]
        k.apply(changes, draw.taken, self.values, *self._views)
        self.work.done += OVERHEAD + len(changes)
        return bytes(self._buffer)

    def state(self, key: Key) -> k.Array:
        """The values of the fluents."""
        return self.load(key)[: len(self.fluents)].copy()

    def facts(self, key: Key) -> dict[Ground, Value]:
        """The known values of all fluents, by name."""
        values = zip(self.fluents, map(self.circuit.decoded, self.state(key).tolist()), strict=True)
        known = {f: self.grounding.universe.initial(f) for f in self.circuit.fluents.values()}
        return {
            fluent: value for fluent, value in (known | dict(values)).items() if value is not None
        }

    def differences(self, key: Key, other: Key) -> dict[Ground, tuple[Value | None, Value | None]]:
        old, new, decoded = self.state(key), self.state(other), self.circuit.decoded
        places = np.flatnonzero((old != new) & ~(np.isnan(old) & np.isnan(new)))
        return {self.fluents[at]: (decoded(old[at]), decoded(new[at])) for at in places}

    @property
    def is_strips(self) -> bool:
        """Whether actions only add and end facts, surely and without conditions, and the world rests."""
        is_plain = all(self._is_sure[:-1]) and all(self._is_blind) and not self.layout.numbers
        return is_plain and not self.grounding.world.changes

    @property
    def creates(self) -> bool:
        return any(fluent[0] == MADE for fluent in self.fluents)

    def key(self, facts: Mapping[Ground, Value]) -> Key:
        closed = self.grounding.universe.closed
        return self.layout.key(facts.get(f, 0 if f[0] in closed else None) for f in self.fluents)

    def _own_outcomes(self, key: Key, action: int) -> Outcomes:
        found: Outcomes = {}
        for draw in self.draws(key, action):
            after = self.after(key, action, draw)
            found[after] = found.get(after, 0) + draw.chance
        return found

    def _rules(self, number: int, action: Action) -> Iterator[Rule]:
        groups: dict[tuple[int, int], list[Change]] = {}
        for change in action.changes:
            groups.setdefault((change.guard, change.branch), []).append(change)
        for (guard, branch), changes in groups.items():
            condition = action.branches[branch].condition
            condition = condition if guard == TRUE else self.circuit.all((condition, guard))
            if condition != FALSE and (chance := self._chance(action, branch)) > 0:
                yield Rule(number, condition, chance, changes)

    def _chance(self, action: Action, branch: int | None) -> float:
        """Of the branch, for the heuristic. One that depends on the state counts as even."""
        if branch is None:
            return 1.0
        own = float(self.circuit.constants.get(action.branches[branch].chance, 0.5))
        return min(own, 1.0) * self._chance(action, action.branches[branch].parent)

    def _binary(self) -> set[int]:
        initial = self.grounding.universe.initial
        found = {node for node, fluent in self.circuit.fluents.items() if initial(fluent) in (0, 1)}
        return found - {
            change.fluent
            for action in self._all
            for change in action.changes
            if change.kind > k.ASSIGN or change.value not in (ZERO, ONE)
        }

    def _needs_no_state(self, action: Action) -> bool:
        return all(c.guard == TRUE and c.value in self.circuit.constants for c in action.changes)

    def _costs(self) -> list[float]:
        """A step costs 1 on average, half of it by its duration."""
        durations = self.load(self.start)[self.layout.places(a.duration for a in self.actions)]
        durations = np.fmax(durations, 1)
        costs = (1 + durations / (durations.mean() if self.actions else 1)) / 2
        doubts = [DOUBT * action.doubted for action in self.actions]
        return [*(costs + doubts).tolist(), 1.0]


def _nodes(actions: list[Action]) -> Iterator[int]:
    for action in actions:
        yield from (action.precondition, action.duration)
        for branch in action.branches:
            yield from (branch.condition, branch.chance)
        for change in action.changes:
            yield from (change.fluent, change.value, change.guard)


def _is_sure(action: Action) -> bool:
    return len(action.branches) <= 1 and all(branch.chance == ONE for branch in action.branches)


def _draws(action: Action, shares: list[float]) -> list[Draw]:
    """Every way in which the action's draws may fall, the likeliest first."""
    found: list[tuple[float, frozenset[int]]] = [(1.0, frozenset())]
    live = sorted((b.draw, n) for n, b in enumerate(action.branches) if shares[n])
    for draw, group in groupby(live, key=lambda pair: pair[0]):
        branches, parent = [number for _, number in group], action.branches[draw].parent
        total = sum(shares[number] for number in branches)
        options = [(shares[number] / max(1, total), {number}) for number in branches]
        options += [(1 - total, set())] if total < 1 - k.TOLERANCE else []
        found = [
            (chance * share, taken | more)
            for chance, taken in found
            for share, more in (options if parent is None or parent in taken else [(1.0, set())])
        ]
        found = sorted(found, key=lambda pair: -pair[0])[:MAX_OUTCOMES]
    total, numbers = sum(chance for chance, _ in found), range(len(action.branches) + 1)
    return [Draw(p / total, np.array([n in taken for n in numbers])) for p, taken in found]
