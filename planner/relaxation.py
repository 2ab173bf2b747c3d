"""The relaxed-plan heuristic (Hoffmann and Nebel 2001), with numbers.

A numeric condition is met by repeating a rule (Scala, Haslum and Thiébaux 2016), and producers are
added for what the relaxed plan spends beyond its means. A goal that the relaxation cannot reach
cannot be reached.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property

import numpy as np

from drillmaster.planner import kernels as k
from drillmaster.planner.circuit import TRUE, Circuit
from drillmaster.planner.layout import Key, integers, lists, tables
from drillmaster.planner.search import Estimate
from drillmaster.planner.task import OVERHEAD, Rule, Task

MIN_CHANCE = 0.01  # so that no rule costs more than so many tries


class Comparison:
    """A leaf of the conditions."""

    def __init__(self, circuit: Circuit, node: int) -> None:
        self._circuit, self.node = circuit, node
        below = sorted(circuit.below([node], set()))
        self.support = [each for each in below if each in circuit.fluents]
        self.cone = [each for each in below if circuit.gates[each].op > k.CONSTANT]
        self.is_arithmetic = all(circuit.gates[each].op >= k.EQ for each in self.cone)

    @cached_property
    def is_linear(self) -> bool:
        gates, constants = self._circuit.gates, self._circuit.constants
        return all(
            op in (k.ADD, k.SUB)
            or (op in (k.MUL, k.DIV) and operands[-1] in constants)
            or (op == k.MUL and operands[0] in constants)
            for op, operands in (gates[node] for node in self.cone[:-1])
        )

    def holds_with(self, constants: Mapping[int, int]) -> bool:
        known = dict(constants)
        for node in self.cone:
            op, (a, b) = self._circuit.gates[node]
            known[node] = self._circuit.operation(op, known.get(a, a), known.get(b, b))
        return known[self.node] == TRUE


class Bearings:
    """Which comparisons each rule may make true."""

    def __init__(self, task: Task, comparisons: list[Comparison]) -> None:
        self._circuit = circuit = task.circuit
        self._alone: dict[int, list[Comparison]] = defaultdict(list)  # by their only fluent
        self._joint: dict[int, list[Comparison]] = defaultdict(list)
        for each in comparisons:
            is_alone = len(each.support) == 1 and each.is_arithmetic
            for fluent in each.support:
                (self._alone if is_alone else self._joint)[fluent].append(each)
        self._met: dict[tuple[int, int], list[int]] = {}
        changes = [change for rule in task.rules for change in rule.changes]
        self._jumping = {
            c.fluent for c in changes if c.kind <= k.ASSIGN or c.value not in circuit.constants
        }
        start = zip(task.layout.fluents, task.state(task.start), strict=True)
        self._unknown = {fluent for fluent, value in start if math.isnan(value)}

    def of(self, rule: Rule) -> Iterator[tuple[int, int]]:
        constants: dict[int, int] = {}  # the fluents that it leaves at a known value
        for change in rule.changes:
            if change.kind <= k.ASSIGN and change.value in self._circuit.constants:
                constants[change.fluent] = change.value
            else:
                constants.pop(change.fluent, None)
        others: list[Comparison] = []
        for fluent in dict.fromkeys(change.fluent for change in rule.changes):
            others += self._joint.get(fluent, ())
            if fluent in constants:
                yield from ((node, k.SURE) for node in self._met_by(fluent, constants[fluent]))
            else:
                others += self._alone.get(fluent, ())
        for each in dict.fromkeys(others):
            if not (each.is_arithmetic and all(fluent in constants for fluent in each.support)):
                yield each.node, k.PROBE if self._is_steady(rule, each) else k.PERHAPS
            elif each.holds_with(constants):
                yield each.node, k.SURE

    def _met_by(self, fluent: int, value: int) -> list[int]:
        if (fluent, value) not in self._met:
            met = (each for each in self._alone[fluent] if each.holds_with({fluent: value}))
            self._met[fluent, value] = [each.node for each in met]
        return self._met[fluent, value]

    def _is_steady(self, rule: Rule, comparison: Comparison) -> bool:
        """Whether a rule that does not help in one state helps in none that follows."""
        support = comparison.support
        own = [change for change in rule.changes if change.fluent in support]
        is_exact = self._circuit.gates[comparison.node].op in (k.EQ, k.NE)
        return (
            comparison.is_linear
            and (len(support) == 1 or all(change.kind == k.INCREASE for change in own))
            and all(c.kind > k.ASSIGN and c.value in self._circuit.constants for c in own)
            and (self._jumping if is_exact else self._unknown).isdisjoint(support)
        )


class Relaxation:
    def __init__(self, task: Task) -> None:
        self.task = task
        self._rules = rules = _arrays(task)
        self._actions = integers(rule.action for rule in task.rules)
        nodes, edges = len(task.values), task.layout.size + len(rules.bearings) + 1
        self._work = k.Exploration(
            cost=np.zeros(nodes),
            waiting=np.zeros(nodes, np.int32),
            supporter=np.zeros(nodes, np.int32),
            times=np.zeros(nodes),
            scratch=np.zeros(nodes),
            heap_costs=np.zeros(edges),
            heap_nodes=np.zeros(edges, np.int32),
            stack=np.zeros(edges, np.int32),
            uses=np.zeros(len(task.rules)),
        )
        probed = rules.bearings[rules.bearings[:, 1] != k.SURE, 0]
        self._size = 6 * OVERHEAD + edges + 4 * int(np.diff(rules.cone_start)[probed].sum())
        self._wanted = np.zeros(nodes, np.int32)
        self._wanted[task.goals] = self._wanted[rules.condition[rules.producers[:, 0]]] = 1
        numbers = task.layout.fluents[: task.layout.numbers]
        amounts = task.layout.places(n for n in numbers if n not in task.circuit.domains)
        self.features = np.concatenate([rules.leaves, amounts])  # by which states are novel

    def __call__(self, key: Key) -> Estimate[int]:
        task, work = self.task, self._work
        arguments = (task.layout.gates, self._rules, work, task.load(key))
        k.explore(*arguments, self._wanted)
        cost, unmet, lost = k.relaxed_plan(*arguments, task.goals)
        task.work.done += self._size
        used = work.uses.nonzero()[0]
        preferred = self._actions[used[task.values[self._rules.condition[used]] > 0]].tolist()
        if preferred and preferred[-1] == task.world:  # then wait
            preferred += self._waits
        return Estimate(cost, unmet, lost, preferred)

    def costs(self, key: Key) -> list[float]:
        """The additive cost of each goal."""
        task = self.task
        k.explore(task.layout.gates, self._rules, self._work, task.load(key), self._wanted)
        return list(self._work.cost[task.goals].tolist())

    @cached_property
    def _waits(self) -> list[int]:
        return [number for number, action in enumerate(self.task.actions) if not action.changes]

    def reachable(self, key: Key) -> dict[int, bool]:
        """For each condition of the task, whether it can come true."""
        layout, everything = self.task.layout, np.ones_like(self._wanted)
        k.explore(layout.gates, self._rules, self._work, self.task.load(key), everything)
        return {n: self._work.cost[layout.place[n]] < k.NEVER for n in _conditions(self.task)}


def _arrays(task: Task) -> k.Rules:
    circuit, layout, place = task.circuit, task.layout, task.layout.place
    parents: list[list[int]] = [[] for _ in layout.nodes]
    triggers: list[list[int]] = [[] for _ in layout.nodes]
    cones: list[list[int]] = [[] for _ in layout.nodes]
    leaves = []
    for node in _conditions(task):
        op, operands = circuit.gates[node]
        if op in (k.AND, k.OR):
            for operand in operands:
                parents[place[operand]].append(place[node])
        else:
            leaves.append(node)
    comparisons = [Comparison(circuit, node) for node in leaves if circuit.gates[node].op >= k.EQ]
    for each in comparisons:
        cones[place[each.node]] = [place[node] for node in each.cone]
    for number, rule in enumerate(task.rules):
        triggers[place[rule.condition]].append(number)
    bearings, floors = Bearings(task, comparisons), _floors(task)
    producers = _producers(task)
    resources = [fluent for fluent in floors if producers[fluent]]
    changes = [[(c.kind, place[c.fluent], place[c.value]) for c in r.changes] for r in task.rules]
    return k.Rules(
        layout.places(leaves),
        *lists(parents),
        *lists(triggers),
        *lists(cones),
        layout.places(rule.condition for rule in task.rules),
        np.array([task.costs[r.action] / max(r.chance, MIN_CHANCE) for r in task.rules], float),
        *tables(changes, 3),
        *tables([[(place[n], manner) for n, manner in bearings.of(r)] for r in task.rules], 2),
        layout.places(resources),
        np.array([floors[fluent] for fluent in resources], float),
        *tables([producers[fluent] for fluent in resources], 2),
    )


def _conditions(task: Task) -> list[int]:
    """The goals and the rules' conditions, with their parts down to the comparisons."""
    found = {*task.grounding.goals, *(rule.condition for rule in task.rules)}
    pending = list(found)
    while pending:
        op, operands = task.circuit.gates[pending.pop()]
        if op in (k.AND, k.OR):
            pending += (operand for operand in operands if operand not in found)
            found.update(operands)
    return sorted(found)


def _floors(task: Task) -> dict[int, float]:
    """For each fluent that is spent only where there is enough of it, the least that is left."""
    circuit, found = task.circuit, dict[int, float]()
    for rule in task.rules:
        for change in rule.changes:
            amount = circuit.constants.get(change.value, 0) if change.kind == k.INCREASE else 0
            for fluent, bound in (
                _lower_bounds(circuit, rule.condition) if float(amount) < 0 else ()
            ):
                if fluent == change.fluent:
                    found[fluent] = min(found.get(fluent, math.inf), bound + float(amount))
    return found | {f: n for goal in task.grounding.goals for f, n in _lower_bounds(circuit, goal)}


def _lower_bounds(circuit: Circuit, condition: int) -> Iterator[tuple[int, float]]:
    for part in circuit.conjuncts(condition):
        op, operands = circuit.gates[part]
        if op in (k.LT, k.LE, k.EQ):
            bound, fluent = operands[::-1] if op == k.EQ else operands
            value = circuit.constants.get(bound)
            if fluent in circuit.fluents and isinstance(value, int | float):
                yield fluent, math.floor(value) + 1 if op == k.LT else value


def _producers(task: Task) -> dict[int, list[tuple[int, int]]]:
    found, constants = defaultdict(list), task.circuit.constants
    for number, rule in enumerate(task.rules):
        for change in rule.changes:
            if change.kind == k.INCREASE and float(constants.get(change.value, 1)) > 0:
                found[change.fluent].append((number, task.layout.place[change.value]))
    return found
