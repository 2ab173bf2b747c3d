"""Expressions of the relation language, as plain immutable values.

An expression is a number, a name, a variable such as "?actor", or a tuple of an operator and its
operands: `(= (x 3) 370)` is `("=", ("x", 3), 370)`. A command has the same shape.
"""

import math
import operator
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeAlias

Expr: TypeAlias = Any
Relation: TypeAlias = tuple[Any, ...]
Command: TypeAlias = tuple[Any, ...]
Id: TypeAlias = int | str
Value: TypeAlias = int | float | str
Bindings: TypeAlias = Mapping[str, Any]

# Stands for "for ever" where infinity would poison sums and JSON.
HUGE = 1e6
MOST = "most"  # heads a goal of which as many parts as can be are wanted

COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "=": operator.eq,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}
MIRRORED = {"=": "=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}

ARITHMETIC: dict[str, Callable[..., float]] = {
    "+": lambda *terms: sum(terms),
    "-": operator.sub,
    "*": lambda *factors: math.prod(factors),
    "/": lambda a, b: a / b if b else math.copysign(HUGE, a) if a else 0.0,
    "min": min,
    "max": max,
    "ceil": lambda a: math.ceil(a - 1e-9) if math.isfinite(a) else a,
    "about": lambda a: a,
}


def is_variable(expr: Expr) -> bool:
    return isinstance(expr, str) and expr.startswith("?")


def is_negation(relation: Relation) -> bool:
    return bool(relation[0] == "not")


def text(expr: Expr) -> str:
    """The expression in the short form that the parser reads."""
    if isinstance(expr, tuple):
        return "(" + " ".join(map(text, expr)) + ")"
    if isinstance(expr, float):
        return f"{expr:.12g}"
    return str(expr)


def frozen(data: Any) -> Expr:
    """The expression that JSON's nested lists stand for."""
    return tuple(map(frozen, data)) if isinstance(data, list | tuple) else data


def substitute(expr: Expr, bindings: Bindings) -> Expr:
    if isinstance(expr, tuple):
        return tuple(substitute(part, bindings) for part in expr)
    return bindings.get(expr, expr) if isinstance(expr, str) else expr


def atoms(expr: Expr) -> Iterator[Value]:
    """Every operator, name, number and variable in the expression."""
    if isinstance(expr, tuple):
        for part in expr:
            yield from atoms(part)
    else:
        yield expr


def subject(relation: Relation) -> Expr:
    """The term that a simple relation speaks of, or that an effect changes."""
    if relation[0] == "not":
        return subject(relation[1])
    return relation[1] if relation[1:] and isinstance(relation[1], tuple) else relation


def least_whole(op: str, bound: float) -> int:
    """The least whole number that reaches the bound or, for ">", passes it."""
    return math.floor(bound) + 1 if op == ">" else math.ceil(bound)


def unify(pattern: Expr, ground: Expr, bindings: Bindings) -> dict[str, Any] | None:
    """`bindings`, extended so that the pattern equals `ground`; None if it cannot."""
    if is_variable(pattern):
        return {**bindings, pattern: ground} if bindings.get(pattern, ground) == ground else None
    if not (isinstance(pattern, tuple) and isinstance(ground, tuple)):
        return dict(bindings) if pattern == ground else None
    found = dict(bindings) if len(pattern) == len(ground) else None
    for ours, theirs in zip(pattern, ground, strict=False):
        found = None if found is None else unify(ours, theirs, found)
    return found


def alternatives(goal: Relation, negated: bool = False) -> Iterator[tuple[Relation, ...]]:
    """The ways to make a goal true, each a conjunction of simple relations, made on demand."""
    head, *parts = goal
    if head == "not":
        yield from alternatives(parts[0], not negated)
    elif head in ("and", "or") and (head == "or") != negated:
        for part in parts:
            yield from alternatives(part, negated)
    elif head in ("and", "or"):
        yield from _combinations(parts, negated)
    else:
        yield (_simple(goal, negated),)


def _combinations(parts: list[Relation], negated: bool) -> Iterator[tuple[Relation, ...]]:
    if len(parts) <= 1:
        yield from alternatives(parts[0], negated) if parts else [()]
        return
    half = len(parts) // 2  # halves keep the recursion shallow on long conjunctions
    for first in _combinations(parts[:half], negated):
        for second in _combinations(parts[half:], negated):
            yield first + second


def _simple(relation: Relation, negated: bool) -> Relation:
    """The relation with its constant on the right, and `not` folded into an inequality."""
    head = relation[0]
    if head in COMPARISONS and not isinstance(relation[1], tuple):
        head = MIRRORED[head]
        relation = (head, relation[2], relation[1])
    if not negated:
        return relation
    return (OPPOSITE[head], *relation[1:]) if head in OPPOSITE else ("not", relation)
