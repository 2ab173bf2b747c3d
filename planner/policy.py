"""What to do in each state that chance may lead to.

An envelope of states (Dean, Kaelbling, Kirman and Nicholson 1995) starts as one plan. It grows by
plans from the likeliest states that the policy does not cover and, where that leaves a risk, by
every action in the nearest states. Value iteration then picks the actions that most often reach
the goal, and among those the soonest. Where all states fit, the policy is the best there is.
"""

from array import array
from collections import deque
from heapq import heappop, heappush
from itertools import pairwise
from math import log

import numpy as np

from drillmaster.planner import kernels as k
from drillmaster.planner.horizon import horizon
from drillmaster.planner.layout import Key
from drillmaster.planner.relaxation import Relaxation
from drillmaster.planner.search import Search
from drillmaster.planner.space import Node, TaskSpace

DISCOUNT = 1 - 1e-4  # so a hundred more steps are worth one point of probability
SWEEPS = 1000
UNCOVERED = 0.004  # the share of games that may leave the envelope
SAFE = 0.99
COVERING = 60_000_000  # work, for the plans
WIDENING = (30_000_000, 400_000_000)  # and for the other actions
MAX_TIMED = 30_000_000  # commands left times outcomes
LATER = 20  # a later call gets this part of each
OPEN, WON, LOST = range(3)


class Policy:
    def __init__(self, heuristic: Relaxation) -> None:
        self.heuristic, self.task = heuristic, heuristic.task
        self._numbers: dict[Key, int] = {}
        self._keys: list[Key] = []
        self._status = bytearray()
        self._chosen: dict[tuple[int, int], int] = {}  # by state and action, the choice's number
        self._choices = (array("i"), array("d"), array("i", [0]), array("i"), array("d"))
        self._actions: list[int] = []
        self._value, self._best = np.zeros(0), np.zeros(0, np.int32)
        self._share = 1.0  # of the work limits
        self._complete = self._is_risky = False
        self.left = 0  # commands, if it is in a hurry
        self._timed = np.zeros((0, 0), np.int32)  # then its choices, by those and by state

    def action(self, key: Key) -> int | None:
        state = self._numbers.get(key, len(self._best))
        if self.left and state < self._timed.shape[1] and self._timed[self.left, state] >= 0:
            return int(self._actions[self._timed[self.left, state]])
        known = state < len(self._best) and self._best[state] >= 0
        return self._actions[self._best[state]] if known else None

    def decide(self, key: Key) -> int | None:
        """The action, after more thought if the state is new or a risk is not yet weighed in full."""
        if self.action(key) is None or (self._is_risky and not self._complete):
            self.improve(key)
        return self.action(key)

    def add(self, end: Node) -> None:
        for node, child in pairwise(end.path()):
            self._choose(self._state(node.key), child.action)

    def improve(self, key: Key) -> float:
        """Grows the envelope around a state. Returns the probability of success from there."""
        root = self._state(key)
        chance = self._cover(root)
        if chance < SAFE and not self._complete:
            search = Search(TaskSpace(self.heuristic), self._share * COVERING, wary=True)
            if safer := search.run(Node(key)):
                self.add(safer)
                chance = self._cover(root)
        for part in WIDENING:
            if chance < SAFE and not self._complete:
                self._widen(root, self._share * part)
                chance = self._cover(root)
        self._share, self._is_risky = 1 / LATER, chance < SAFE
        return chance

    def hurry(self, key: Key, steps: int, chance: float) -> float:
        """Makes the best of so many commands, if that limit costs some of the chance without it.

        Returns the probability of success, or 0 if the policy stays as it is.
        """
        is_sure = len(self._choices[3]) == len(self._actions)
        if is_sure or self.chance_within(key, steps) > chance - UNCOVERED:
            return 0
        if not self._complete:
            self._widen(self._numbers[key], WIDENING[0])
        choices, won = self._solve(), np.frombuffer(bytes(self._status), np.uint8) == WON
        if steps * len(choices.targets) > MAX_TIMED:
            return 0
        self._timed, chances = horizon(choices, won, steps)
        self.left = steps if chances[self._numbers[key]] else 0
        return float(chances[self._numbers[key]])

    def chance_within(self, key: Key, steps: int) -> float:
        """That the policy reaches the goal in so many commands, misses included."""
        choices, won = self._solve(), np.frombuffer(bytes(self._status), np.uint8) == WON
        owners = np.repeat(np.arange(len(choices.source)), np.diff(choices.start))
        used = self._best[choices.source[owners]] == owners
        sources, targets = choices.source[owners[used]], choices.targets[used]
        mass = np.eye(1, len(won), self._numbers[key])[0]
        for _ in range(steps):
            mass = mass * won + np.bincount(
                targets, mass[sources] * choices.chances[used], len(won)
            )
        return float(mass[won].sum())

    def likeliest(self, key: Key) -> Node | None:
        """The likeliest way in which the policy reaches the goal."""
        heap, done = [(0.0, 0, Node(key))], set()
        while heap:
            risk, _, node = heappop(heap)
            if self._status[self._numbers[node.key]] == WON:
                return node
            if node.key not in done and (action := self.action(node.key)) is not None:
                done.add(node.key)
                outcomes = self.task.outcomes(node.key, action)
                for child in node.children(self.task, action):
                    share = outcomes[child.key] / (1 - outcomes.get(node.key, 0))
                    order = len(done) * len(self._keys) + self._numbers[child.key]
                    heappush(heap, (risk - log(share), order, child))
        return None

    def _cover(self, root: int) -> float:
        work = self.task.work
        limit, batch = work.done + self._share * COVERING, 1
        while True:
            choices = self._solve()
            status = np.frombuffer(bytes(self._status), np.uint8)
            uncovered = (self._best < 0) & (status != WON) & (status != LOST)
            mass = self._flow(choices, root, np.ones(len(status), bool)) * uncovered
            if mass.sum() <= UNCOVERED or (work.done > limit and self._best[root] >= 0):
                break
            for state in np.argsort(-mass, kind="stable")[:batch].tolist():
                if mass[state] and (work.done < limit or state == root):
                    self._plan_from(state)
            batch *= 2
        # What is not covered is taken to fare as the other outcomes of its step do.
        return float(self._flow(choices, root, ~uncovered)[status == WON].sum())

    def _plan_from(self, state: int) -> None:
        def is_solved(key: Key) -> bool:
            return self.action(key) is not None

        search = Search(TaskSpace(self.heuristic, is_solved=is_solved), COVERING / 4)
        if end := search.run(Node(self._keys[state])):
            self.add(end)
        else:
            self._status[state] = LOST

    def _widen(self, root: int, work: float) -> None:
        """Adds every action of the nearest states."""
        task, (_, _, starts, targets, _) = self.task, self._choices
        limit, pending, seen = task.work.done + work, deque([root]), {root}
        while pending and task.work.done < limit:
            state = pending.popleft()
            actions = (
                [] if self._status[state] == WON else task.applicable(self._keys[state]).tolist()
            )
            for action in actions:
                choice = self._choose(state, action)
                new = [s for s in targets[starts[choice] : starts[choice + 1]] if s not in seen]
                seen.update(new)
                pending += new
        if not pending:
            self._solve()
            self._complete = True
            for state in seen:
                if not self._value[state]:
                    self._status[state] = LOST

    def _state(self, key: Key) -> int:
        if (state := self._numbers.get(key)) is None:
            state = self._numbers[key] = len(self._keys)
            self._keys.append(key)
            self._status.append(WON if self.task.is_goal(key) else OPEN)
            self._complete = False
        return state

    def _choose(self, state: int, action: int) -> int:
        sources, discounts, starts, targets, chances = self._choices
        if (state, action) not in self._chosen:
            outcomes = self.task.outcomes(self._keys[state], action)
            self._chosen[state, action] = len(sources)
            self._actions.append(action)
            sources.append(state)
            discounts.append(DISCOUNT ** self.task.costs[action])
            targets.extend(map(self._state, outcomes))
            chances.extend(outcomes.values())
            starts.append(len(targets))
        return self._chosen[state, action]

    def _solve(self) -> k.Choices:
        choices, known = k.Choices(*map(np.array, self._choices)), len(self._value)
        won = np.frombuffer(bytes(self._status[known:]), np.uint8) == WON
        self._value = np.concatenate([self._value, won])
        self._best = np.concatenate([self._best, np.full(len(won), -1, np.int32)])
        k.iterate(choices, self._value, self._best, SWEEPS)
        self.task.work.done += 20 * len(choices.targets)
        return choices

    def _flow(self, choices: k.Choices, root: int, counted: k.Array) -> k.Array:
        mass = np.zeros(len(self._keys))
        mass[root] = 1
        k.flow(choices, self._best, counted, mass, SWEEPS)
        return mass
