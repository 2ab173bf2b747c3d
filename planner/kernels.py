"""The planner's inner loops, compiled: a circuit's values, effects, the relaxation and novelty.

They share one file because numba's cache does not notice a change in a function that another
file calls. None allocates, which keeps compiling quick.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias, TypeVar

from numpy.typing import NDArray

from drillmaster.kb.cache import compiled
from drillmaster.kb.relations import HUGE

Array: TypeAlias = NDArray[Any]
F = TypeVar("F", bound=Callable[..., Any])

INPUT, CONSTANT, AND, OR, SELECT, AGAIN, NOT = range(7)
EQ, NE, LT, LE, VOID = range(7, 12)  # the last holds where a side is unknown
ADD, SUB, MUL, DIV, MIN, MAX, ABS, SQRT, ROUND = range(12, 21)
CLEAR, ASSIGN, INCREASE, CAP, FLOOR = range(5)  # the kinds of change, in the order of applying
# How a rule bears on a comparison: it makes it true; or it is tried in the state at hand, and
# that settles it; or it may still help in another state.
SURE, PROBE, PERHAPS = range(3)

TOLERANCE = 1e-9
EQUAL = 1e-6  # within which two numbers are; a learned bound has six decimals
NEVER = 1e30
SCATTER = 0x2545F4914F6CDD1D  # an odd number, for hashing
MAX_PAIRS = 40_000  # of features, in one state
LAST_RESORT = 1e5  # the cost of counting on a rule that does not help in the state at hand


def kernel(function: F) -> F:
    return compiled(function, nogil=True, _nrt=False, error_model="numpy")


class Gates(NamedTuple):
    """Node n applies `op[n]` to `operands[start[n]:start[n + 1]]`. Other lists are kept alike."""

    op: Array
    start: Array
    operands: Array


class Rules(NamedTuple):
    """The relaxed task. A rule is the changes of an action that come under one condition."""

    leaves: Array
    parent_start: Array  # by node, the ANDs and ORs over it
    parents: Array
    trigger_start: Array  # by node, the rules that it is the condition of
    triggers: Array
    cone_start: Array  # by comparison, the gates between it and the fluents
    cones: Array
    condition: Array
    cost: Array
    change_start: Array
    changes: Array  # rows of kind, fluent and value
    bearing_start: Array
    bearings: Array  # rows of comparison and manner
    resources: Array
    floors: Array  # the least that a plan can leave of each resource
    producer_start: Array
    producers: Array  # rows of rule and amount


class Exploration(NamedTuple):
    """Room to work in."""

    cost: Array
    waiting: Array  # the operands of an AND that are not reached yet
    supporter: Array  # the operand of an OR, or the rule of a comparison
    times: Array
    scratch: Array
    heap_costs: Array
    heap_nodes: Array
    stack: Array
    uses: Array  # by rule, how often the relaxed plan has it


@kernel
def operate(op: int, a: float, b: float) -> float:
    """An unknown value is NaN, and every comparison of it is false."""
    if op == EQ:
        return 1.0 if abs(a - b) <= EQUAL else 0.0
    if op == NE:
        return 1.0 if abs(a - b) > EQUAL else 0.0
    if op == LT:
        return 1.0 if a - b < -EQUAL else 0.0
    if op == LE:
        return 1.0 if a - b <= EQUAL else 0.0
    if op == VOID:
        return 1.0 if a != a or b != b else 0.0
    if op == NOT:
        return 1.0 - a
    if op == MUL:
        return 0.0 if a == 0 or b == 0 else a * b
    if op == DIV:
        return a / b if b != 0 else a if a == 0 or a != a else math.copysign(HUGE, a)
    if op == ABS:
        return abs(a)
    if op == SQRT:
        return math.sqrt(a) if a >= 0 else math.nan
    if op == ROUND:
        return (a + EQUAL) // 1
    if op == ADD or b != b:
        return a + b
    if op == SUB:
        return a - b
    return b if (b < a if op == MIN else b > a) else a


@kernel
def compute(gates: Gates, values: Array, nodes: Array, first: int, last: int) -> None:
    """Gives values to the gates `nodes[first:last]`, in order."""
    ops, start, operands = gates
    at = first
    while at < last:
        node = nodes[at]
        op, low, high = ops[node], start[node], start[node + 1]
        at += 1
        if op in (AND, OR):
            value = 1.0 if op == AND else 0.0
            for k in range(low, high):
                if values[operands[k]] != value:
                    value = 1.0 - value
                    break
        elif op == SELECT:
            value = math.nan
            for k in range(low, high, 2):
                if values[operands[k]]:
                    value = values[operands[k + 1]]
                    break
        elif op == AGAIN:  # goes back to the head of its loop while more comes true
            value = 0.0
            for k in range(low, high):
                value += values[operands[k]]
            while value != values[node] and at > first and nodes[at - 1] >= operands[low]:
                at -= 1
        else:
            value = operate(op, values[operands[low]], values[operands[high - 1]])
        values[node] = value


@kernel
def unpack(numbers: Array, bits: Array, fluents: int, first_gate: int, values: Array) -> None:
    for at in range(len(numbers)):
        values[at] = numbers[at]
    for at in range(fluents - len(numbers)):
        values[len(numbers) + at] = bits[at >> 3] >> (at & 7) & 1
    for at in range(first_gate, len(values)):
        values[at] = 0.0


@kernel
def changed(kind: int, old: float, value: float) -> float:
    if kind <= ASSIGN:
        return value
    new = operate(ADD if kind == INCREASE else MIN if kind == CAP else MAX, old, value)
    # Rounded, so that one state is not taken for two.
    return math.floor(new / TOLERANCE + 0.5) / round(1 / TOLERANCE) if abs(new) < HUGE else new


@kernel
def apply(changes: Array, taken: Array, values: Array, numbers: Array, bits: Array) -> None:
    for at in range(len(changes)):
        kind, fluent, value = changes[at, 0], changes[at, 1], values[changes[at, 2]]
        if not (values[changes[at, 3]] and taken[changes[at, 4]]):
            continue
        if fluent < len(numbers):
            numbers[fluent] = changed(kind, numbers[fluent], value)
        else:
            bit = fluent - len(numbers)
            bits[bit >> 3] = bits[bit >> 3] & ~(1 << (bit & 7)) | int(value) << (bit & 7)


@kernel
def _push(costs: Array, nodes: Array, size: int, cost: float, node: int) -> int:
    at = size
    while at and costs[(at - 1) >> 1] > cost:
        costs[at], nodes[at] = costs[(at - 1) >> 1], nodes[(at - 1) >> 1]
        at = (at - 1) >> 1
    costs[at], nodes[at] = cost, node
    return size + 1


@kernel
def _pop(costs: Array, nodes: Array, size: int) -> int:
    size -= 1
    at, child = 0, 1
    while child < size:
        child += child + 1 < size and costs[child + 1] < costs[child]
        if costs[child] >= costs[size]:
            break
        costs[at], nodes[at] = costs[child], nodes[child]
        at, child = child, 2 * child + 1
    costs[at], nodes[at] = costs[size], nodes[size]
    return size


@kernel
def _repeats(
    gates: Gates, rules: Rules, values: Array, scratch: Array, rule: int, atom: int
) -> float:
    """How often the rule must be used to make the comparison true, at its present rate; or 0."""
    changes, first, last = rules.changes, rules.change_start[rule], rules.change_start[rule + 1]
    for at in range(first, last):
        scratch[changes[at, 1]] = changed(
            changes[at, 0], scratch[changes[at, 1]], values[changes[at, 2]]
        )
    compute(gates, scratch, rules.cones, rules.cone_start[atom], rules.cone_start[atom + 1])
    left, right = gates.operands[gates.start[atom]], gates.operands[gates.start[atom] + 1]
    gap = values[left] - values[right]
    gain = gap - (scratch[left] - scratch[right])
    for at in range(first, last):
        scratch[changes[at, 1]] = values[changes[at, 1]]
    if scratch[atom]:
        return 1.0
    if gates.op[atom] == EQ and gap < 0:
        gap, gain = -gap, -gain
    if not gain > TOLERANCE:
        return 0.0
    margin = TOLERANCE if gates.op[atom] == LT else -TOLERANCE
    return max(2.0, float(math.ceil(min(HUGE, gap / gain + margin))))


@kernel
def explore(gates: Gates, rules: Rules, work: Exploration, values: Array, wanted: Array) -> None:
    """The additive cost of the conditions, by Dijkstra's algorithm, until the wanted are known."""
    cost, waiting, supporter, times, scratch, heap_costs, heap_nodes, stack, _ = work
    parent_start, parents, bearings = rules.parent_start, rules.parents, rules.bearings
    trigger_start, triggers, bearing_start = (
        rules.trigger_start,
        rules.triggers,
        rules.bearing_start,
    )
    ops, missing, size, top = gates.op, 0, 0, 0
    for node in range(len(values)):
        scratch[node], missing = values[node], missing + wanted[node]
        cost[node] = 0.0 if ops[node] == AND else NEVER
        waiting[node] = gates.start[node + 1] - gates.start[node]
    for node in rules.leaves:
        if values[node] or ops[node] == NOT:
            cost[node], stack[top], top = 0.0, node, top + 1
    while missing and (top or size):
        if top:
            top -= 1
            node = stack[top]
        else:
            node, stale = heap_nodes[0], heap_costs[0] > cost[heap_nodes[0]]
            size = _pop(heap_costs, heap_nodes, size)
            if stale:
                continue
        missing, here = missing - wanted[node], cost[node]
        for k in range(parent_start[node], parent_start[node + 1]):
            parent = parents[k]
            if ops[parent] == AND:
                cost[parent] = min(cost[parent] + here, NEVER / 2)
                waiting[parent] -= 1
                if not waiting[parent]:
                    stack[top], top = parent, top + 1
            elif here < cost[parent]:
                cost[parent], supporter[parent] = here, node
                size = _push(heap_costs, heap_nodes, size, here, parent)
        for k in range(trigger_start[node], trigger_start[node + 1]):
            rule = triggers[k]
            once = rules.cost[rule]
            for j in range(bearing_start[rule], bearing_start[rule + 1]):
                atom, manner, repeats = bearings[j, 0], bearings[j, 1], 1.0
                if here + once >= cost[atom]:
                    continue
                if manner != SURE:
                    repeats = _repeats(gates, rules, values, scratch, rule, atom)
                total = here + (repeats * once if repeats else LAST_RESORT)
                if total < cost[atom] and (repeats or manner == PERHAPS):
                    cost[atom], supporter[atom], times[atom] = total, rule, repeats or 2.0
                    size = _push(heap_costs, heap_nodes, size, total, atom)
    for node in range(len(values)):
        if ops[node] == AND and waiting[node]:
            cost[node] = NEVER


@kernel
def _support(gates: Gates, rules: Rules, work: Exploration, goal: int) -> None:
    """Adds to the relaxed plan what the goal needs. `waiting` marks the nodes that are done."""
    stack, top = work.stack, 1
    stack[0] = goal
    while top:
        top -= 1
        node = stack[top]
        if work.waiting[node] < 0 or not work.cost[node]:
            continue
        work.waiting[node], best = -1, work.supporter[node]
        if gates.op[node] == AND:
            for k in range(gates.start[node], gates.start[node + 1]):
                stack[top], top = gates.operands[k], top + 1
        elif gates.op[node] == OR:
            stack[top], top = best, top + 1
        else:
            work.uses[best] = max(work.uses[best], work.times[node])
            stack[top], top = rules.condition[best], top + 1


@kernel
def _supply(gates: Gates, rules: Rules, work: Exploration, values: Array) -> bool:
    """Adds producers for what the relaxed plan spends beyond its means. False if it adds none."""
    added, left = False, work.scratch
    for fluent in rules.resources:
        left[fluent] = values[fluent]
    for rule in range(len(work.uses)):
        if work.uses[rule]:
            for k in range(rules.change_start[rule], rules.change_start[rule + 1]):
                if rules.changes[k, 0] == INCREASE:
                    left[rules.changes[k, 1]] += work.uses[rule] * values[rules.changes[k, 2]]
    for at in range(len(rules.resources)):
        lack, best, least, needed = rules.floors[at] - left[rules.resources[at]], -1, NEVER, 0.0
        for k in range(rules.producer_start[at], rules.producer_start[at + 1]):
            rule, amount = rules.producers[k, 0], values[rules.producers[k, 1]]
            if lack > TOLERANCE and amount > 0:
                repeats = float(math.ceil(min(HUGE, lack / amount - TOLERANCE)))
                total = work.cost[rules.condition[rule]] + repeats * rules.cost[rule]
                if total < least:
                    best, least, needed = rule, total, repeats
        if best >= 0:
            work.uses[best] += needed
            _support(gates, rules, work, rules.condition[best])
            added = True
    return added


@kernel
def relaxed_plan(
    gates: Gates, rules: Rules, work: Exploration, values: Array, goals: Array
) -> tuple[float, int, int]:
    """After `explore`: the plan's cost, the goals that are unmet, and those that cannot be met."""
    unmet = lost = 0
    for rule in range(len(work.uses)):
        work.uses[rule] = 0.0
    for goal in goals:
        unmet += not values[goal]
        if work.cost[goal] < NEVER:
            _support(gates, rules, work, goal)
        else:
            lost += 1
    unsupplied = -1.0
    for _ in range(len(rules.resources) + 2):
        total = 0.0
        for rule in range(len(work.uses)):
            total += work.uses[rule] * rules.cost[rule]
        unsupplied = total if unsupplied < 0 else unsupplied
        if not (len(rules.resources) and _supply(gates, rules, work, values)):
            return total, unmet, lost
    return unsupplied, unmet, lost  # the producers feed on each other


@kernel
def _is_new(seen: Array, key: int) -> bool:
    """Adds the key to a hashed set of bits."""
    at = (key * SCATTER >> 20) & (8 * len(seen) - 1)
    before = seen[at >> 3]
    seen[at >> 3] = before | 1 << (at & 7)
    return bool(seen[at >> 3] != before)


@kernel
def novelty(
    seen: Array, values: Array, features: Array, partition: int, latest: Array, keys: Array
) -> int:
    """1 if a feature has a value that is new in the partition, 2 if a pair has, and else 3.

    `latest` has each feature's key from the last call, whose pairs need no second look.
    """
    fresh, old, width = 0, len(keys), 3
    for at in range(len(features)):
        value, key = values[features[at]], 0
        size = abs(value)
        if size > 0:
            # Large numbers count by their magnitude, or an endless stock would be endlessly new.
            level = int(min(size, 32) + 4 * math.log2(max(size / 32, 1)))
            key = ((partition * SCATTER >> 8) + at) * SCATTER + (level if value > 0 else -level)
            key = (key ^ key >> 29) * SCATTER
            if key == latest[at]:
                old -= 1
                keys[old] = key
            else:
                keys[fresh], fresh = key, fresh + 1
                width = 1 if _is_new(seen, key) else width
        latest[at] = key
    if fresh * (fresh + len(keys) - old) < MAX_PAIRS:
        for first in range(fresh):
            for second in range(old - len(keys), first):  # the old ones, by negative indexes
                if _is_new(seen, (keys[first] >> 7) + (keys[second] >> 7)):
                    width = min(width, 2)
    return width


class Choices(NamedTuple):
    """An explicit decision process: each choice is an action in a state, with its outcomes."""

    source: Array
    discount: Array
    start: Array
    targets: Array
    chances: Array


@kernel
def iterate(choices: Choices, value: Array, best: Array, sweeps: int) -> None:
    """Value iteration from below. A choice that may change nothing is taken until it does."""
    for _ in range(sweeps):
        rise = 0.0
        for choice in range(len(choices.source) - 1, -1, -1):
            state, worth, stay = choices.source[choice], 0.0, 0.0
            for k in range(choices.start[choice], choices.start[choice + 1]):
                if choices.targets[k] == state:
                    stay += choices.chances[k]
                else:
                    worth += choices.chances[k] * value[choices.targets[k]]
            worth *= choices.discount[choice] / (1 - choices.discount[choice] * stay)
            if worth > value[state] * (1 + TOLERANCE):
                rise = max(rise, 1 - value[state] / worth)
                value[state], best[state] = worth, choice
        if rise < 1e-6:
            return


@kernel
def flow(choices: Choices, best: Array, counted: Array, mass: Array, sweeps: int) -> None:
    """Moves the mass along the policy, among the counted states, to those where that ends."""
    for _ in range(sweeps):
        moved = 0.0
        for state in range(len(mass)):
            choice, share = best[state], 0.0
            if choice < 0 or not mass[state]:
                continue
            for k in range(choices.start[choice], choices.start[choice + 1]):
                if choices.targets[k] != state and counted[choices.targets[k]]:
                    share += choices.chances[k]
            for k in range(choices.start[choice], choices.start[choice + 1]):
                if choices.targets[k] != state and counted[choices.targets[k]]:
                    mass[choices.targets[k]] += mass[state] * choices.chances[k] / share
            moved, mass[state] = moved + mass[state], 0.0
        if moved < 1e-7:
            return
