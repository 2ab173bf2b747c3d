"""Actions that can only help, so that a search need try nothing else where one does something.

One that picks up a tool is harmless if nothing else needs the tool where it lay, and nothing
takes it away. To pass it by may lead to a dead end that the relaxation, where no tool wears out, misses.
"""

from collections import Counter

import numpy as np

from drillmaster.planner import kernels as k
from drillmaster.planner.circuit import ONE, ZERO
from drillmaster.planner.task import Task


def harmless(task: Task) -> k.Array:
    """By action. Only tasks without chance, whose conditions ask only that facts hold, have any."""
    circuit, found = task.circuit, np.zeros(len(task.actions), bool)
    gates = (circuit.gates[node] for node in task.layout.nodes)
    is_monotone = all(
        op in (k.INPUT, k.CONSTANT, k.AND) or (op == k.NE and operands[1] == ZERO)
        for op, operands in gates
    )
    if not (task.is_strips and is_monotone):
        return found
    roots = [*(action.precondition for action in task.actions), *task.grounding.goals]
    needs = [{*circuit.below([root], set())} for root in roots]
    readers = Counter(node for own in needs for node in own)
    ended = [{c.fluent for c in action.changes if c.value != ONE} for action in task.actions]
    fleeting = set[int]().union(*ended)
    for number, (action, own, ends) in enumerate(zip(task.actions, needs, ended, strict=False)):
        lasts = fleeting.isdisjoint(c.fluent for c in action.changes if c.value == ONE)
        is_free = all(readers[fluent] == (fluent in own) and lasts for fluent in ends)
        found[number] = is_free and not action.doubted
    return found
