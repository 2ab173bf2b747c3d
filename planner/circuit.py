"""Ground formulas as one circuit, in which equal parts are shared and constants are folded.

A node is a number. A condition is a node whose value is 1 where it is known to hold, and else 0.
"""

import math
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import NamedTuple, TypeAlias

from drillmaster.kb.relations import Value
from drillmaster.kb.state import Ground
from drillmaster.planner import kernels as k

FALSE, TRUE, UNKNOWN = ZERO, ONE, _ = range(3)
FIRST_NAME = 2.0**50  # names are numbered from here, so that every value is a float

MAX_DEPTH = 100
CONDITIONS = frozenset({k.AND, k.OR, k.NOT, *range(k.EQ, k.VOID + 1)})
CONTRARY = {k.EQ: k.NE, k.NE: k.EQ, k.LT: k.LE, k.LE: k.LT}  # for an order, with sides swapped

Cases: TypeAlias = list[tuple[int, int]]  # conditions that exclude each other, each with a value

_operate = getattr(k.operate, "py_func", k.operate)


class Gate(NamedTuple):
    op: int
    operands: tuple[int, ...] = ()


class Circuit:
    def __init__(self) -> None:
        self.gates: list[Gate] = [Gate(k.CONSTANT)] * 3
        self.constants: dict[int, Value] = {FALSE: 0, TRUE: 1, UNKNOWN: math.nan}
        self.fluents: dict[int, Ground] = {}
        self.domains: dict[int, list[int]] = {}  # of the fluents whose values are names
        self.loops: dict[int, int] = {}  # each recursive node, with the gate that ends its loop
        self._nodes: dict[Hashable, int] = {0: FALSE, 1: TRUE}
        self._partial = {UNKNOWN}  # the values that may be unknown
        self._depths = [0] * 3
        self._names: dict[str, float] = {}
        self._open: dict[Hashable, list[tuple[int, Callable[[], int]]]] = {}

    def code(self, value: Value | None) -> float:
        if isinstance(value, str):
            return self._names.setdefault(value, FIRST_NAME + len(self._names))
        return math.nan if value is None else float(value)

    def decoded(self, code: float) -> Value | None:
        if 0 <= code - FIRST_NAME < len(self._names):
            return list(self._names)[int(code - FIRST_NAME)]
        return None if math.isnan(code) else int(code) if float(code).is_integer() else float(code)

    def constant(self, value: Value | None) -> int:
        if value is None or value != value:
            return UNKNOWN
        if value not in self._nodes:
            self._nodes[value] = node = self._add(Gate(k.CONSTANT))
            self.constants[node] = value
        return self._nodes[value]

    def input(self, fluent: Ground, is_known: bool, domain: Iterable[Value] | None = None) -> int:
        node = self._add(Gate(k.INPUT))
        self.fluents[node] = fluent
        self._partial.update(() if is_known else (node,))
        if domain is not None:
            self.domains[node] = list(map(self.constant, domain))
        return node

    def all(self, parts: Iterable[int]) -> int:
        return self._junction(k.AND, parts, FALSE)

    def any(self, parts: Iterable[int]) -> int:
        return self._junction(k.OR, parts, TRUE)

    def at_least(self, number: int, parts: list[int]) -> int:
        """A sequential counter (Sinz 2005)."""
        number -= parts.count(TRUE)
        parts = [part for part in parts if part > TRUE]
        reached = {0: TRUE}  # by count, that so many of the parts so far hold
        for done, part in enumerate(parts, 1):
            least = max(1, number - (len(parts) - done))
            reached = {0: TRUE} | {
                n: self.any((reached.get(n, FALSE), self.all((reached[n - 1], part))))
                for n in range(least, min(done, number) + 1)
            }
        return reached.get(max(0, number), FALSE)

    def negated(self, condition: int) -> int:
        """That the condition is not known to hold, with the negation moved to the comparisons."""
        if condition <= TRUE:
            return 1 - condition
        if (k.NOT, condition) not in self._nodes:
            self._nodes[k.NOT, condition] = self._negation(condition)
        return self._nodes[k.NOT, condition]

    def is_shallow(self, node: int) -> bool:
        """Whether a recursive function can walk down from it."""
        return self._depths[node] < MAX_DEPTH

    def is_void(self, a: int, b: int) -> int:
        return self.operation(k.VOID, a, b) if {a, b} & self._partial else FALSE

    def operation(self, op: int, a: int, b: int) -> int:
        constants = self.constants
        if a in constants and b in constants:
            result = _operate(op, self.code(constants[a]), self.code(constants[b]))
            return self.constant(int(result) if result.is_integer() else result)
        if op == k.MUL and ZERO in (a, b):
            return ZERO
        if op != k.MUL and UNKNOWN in (a, b):
            return int(op == k.VOID) if k.EQ <= op <= k.VOID else UNKNOWN
        if (op, b) in ((k.ADD, ZERO), (k.SUB, ZERO), (k.MUL, ONE)):
            return a
        return b if (op, a) in ((k.ADD, ZERO), (k.MUL, ONE)) else self._shared(op, (a, b))

    def compare(self, op: int, a: int, b: int) -> int:
        """Splits into cases where it can, since the relaxation sees through only those."""
        if (known := self._nodes.get((op, (a, b)))) is not None:
            return known
        if op in (k.EQ, k.NE) and a in self.constants and b not in self.constants:
            return self.compare(op, b, a)
        if op in (k.EQ, k.NE) and b <= ONE and self.gates[a].op in CONDITIONS:
            return a if (op == k.NE) == (b == ZERO) else self.negated(a)
        if self.gates[a].op == k.SELECT or (a in self.domains and b not in self.constants):
            cases = self.cases(a) or self._pairs(a)  # a choice among fluents has no constant cases
            parts = (self.all((when, self.compare(op, v, b))) for when, v in cases)
        elif self.gates[b].op == k.SELECT:
            parts = (self.all((when, self.compare(op, a, v))) for when, v in self._pairs(b))
        else:
            return self.operation(op, a, b)
        node = self._nodes[op, (a, b)] = self.any(parts)
        return node

    def select(self, cases: Cases) -> int:
        """Unknown where no case holds."""
        cases = [case for case in cases if case[0] != FALSE and case[1] != UNKNOWN]
        if not cases or cases[0][0] == TRUE:
            return cases[0][1] if cases else UNKNOWN
        return self._shared(k.SELECT, tuple(node for case in cases for node in case))

    def cases(self, node: int) -> Cases | None:
        """Each constant that the node may equal, and when. None if they are not known."""
        if node in self.constants:
            return [(TRUE, node)]
        if node in self.domains:
            return [(self.operation(k.EQ, node, value), value) for value in self.domains[node]]
        if self.gates[node].op != k.SELECT:
            return None
        ways: dict[int, list[int]] = {}
        for when, inner in self._pairs(node):
            if (cases := self.cases(inner)) is None:
                return None
            for also, value in cases:
                ways.setdefault(value, []).append(self.all((when, also)))
        return [(self.any(whens), value) for value, whens in ways.items()]

    def recursive(self, group: Hashable, key: Hashable, body: Callable[[], int]) -> int:
        """The least condition that equals its body, which may ask for others of its group."""
        if (node := self._nodes.get((group, key))) is not None:
            return node
        node = self._nodes[group, key] = self._add(Gate(k.OR))
        self._depths[node] = MAX_DEPTH
        if group in self._open:
            self._open[group].append((node, body))
            return node
        members = self._open[group] = [(node, body)]
        for member, define in members:  # which grows meanwhile
            self.gates[member] = Gate(k.OR, (define(),))
        bodies = (self.gates[member].operands[0] for member, _ in members)
        end = self._add(Gate(k.AGAIN, (node, *bodies)))
        self.loops |= {member: end for member, _ in self._open.pop(group)}
        return node

    def below(self, roots: Iterable[int], seen: set[int]) -> Iterator[int]:
        """The nodes that the roots rest on, and the roots, but for those seen. It adds to those."""
        pending = list(roots)
        while pending:
            if (node := pending.pop()) not in seen:
                seen.add(node)
                yield node
                pending += self.gates[node].operands
                if node in self.loops:
                    pending.append(self.loops[node])

    def support(self, node: int) -> list[int]:
        return [each for each in self.below([node], set()) if each in self.fluents]

    def conjuncts(self, node: int) -> tuple[int, ...]:
        op, operands = self.gates[node]
        return operands if op == k.AND else () if node == TRUE else (node,)

    def _negation(self, condition: int) -> int:
        op, operands = self.gates[condition]
        if op == k.NOT:
            return operands[0]
        if op in (k.AND, k.OR) and self.is_shallow(condition):
            return (self.any if op == k.AND else self.all)(map(self.negated, operands))
        if op not in CONTRARY:
            return self._shared(k.NOT, (condition,))
        a, b = operands if op in (k.EQ, k.NE) else operands[::-1]
        return self.any((self.operation(CONTRARY[op], a, b), self.is_void(a, b)))

    def _pairs(self, select: int) -> Cases:
        operands = self.gates[select].operands
        return list(zip(operands[::2], operands[1::2], strict=True))

    def _junction(self, op: int, parts: Iterable[int], decisive: int) -> int:
        flat: dict[int, None] = {}
        for part in parts:
            if part == decisive:
                return decisive
            if op == k.AND and self.gates[part].op == op:
                flat.update(dict.fromkeys(self.gates[part].operands))
            elif part > TRUE:
                flat[part] = None
        return self._shared(op, tuple(flat)) if len(flat) > 1 else next(iter(flat), 1 - decisive)

    def _shared(self, op: int, operands: tuple[int, ...]) -> int:
        gate = Gate(op, operands)
        if gate not in self._nodes:
            self._nodes[gate] = self._add(gate)
        return self._nodes[gate]

    def _add(self, gate: Gate) -> int:
        op, operands = gate
        if op == k.SELECT or (op >= k.ADD and not self._partial.isdisjoint(operands)):
            self._partial.add(len(self.gates))
        self._depths.append(1 + max(map(self._depths.__getitem__, operands), default=0))
        self.gates.append(gate)
        return len(self.gates) - 1
