"""The language of events, as typed values: terms, conditions and effects.

A condition is a term whose value is 1 or 0. A value may be unknown, and a condition on it then
neither holds nor fails. `notation` turns these into the nested tuples that users see, and back.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal, TypeAlias, TypeVar

from msgspec import Struct
from msgspec.structs import astuple

from drillmaster.kb.relations import Value

ANY = "object"  # the type that every entity is of
TYPE = "type"  # the symbol of the fluent that gives an entity's type

NOTHING = "nothing"  # the value of a reference that leads to no entity

Comparison: TypeAlias = Literal["=", "<", "<=", ">", ">="]


class Node(Struct, frozen=True, cache_hash=True):
    pass


class Var(Node, frozen=True):
    name: str  # with its "?"


class Const(Node, frozen=True):
    """A number, a name or an entity's id."""

    value: Value


class Fluent(Node, frozen=True):
    """An attribute, a predicate or a function; or a symbol that `definitions` spells out.

    An argument may be any term, so `(open (at ?unit))` reaches through a reference.
    """

    symbol: str
    args: tuple[Term, ...] = ()


class Arithmetic(Node, frozen=True):
    op: Literal["+", "-", "*", "/", "min", "max", "abs", "sqrt", "round_down"]
    operands: tuple[Term, ...]


class About(Node, frozen=True):
    """An estimate: the value lies within `tolerance` of the term's."""

    term: Term
    tolerance: float


class Compare(Node, frozen=True):
    op: Comparison
    left: Term
    right: Term


class Not(Node, frozen=True):
    part: Term


class And(Node, frozen=True):
    parts: tuple[Term, ...] = ()


class Or(Node, frozen=True):
    parts: tuple[Term, ...] = ()


class Exists(Node, frozen=True):
    """Like every quantifier, it runs over the entities of a type that exist at the time."""

    variable: Var
    type: str
    body: Term


class ForAll(Node, frozen=True):
    variable: Var
    type: str
    given: Term
    body: Term


class Aggregate(Node, frozen=True):
    """Over the entities for which `given` holds.

    A minimum is at most HUGE, and a maximum at least 0.
    With `one` it is the term of the only such entity, or NOTHING.
    """

    op: Literal["total", "minimum", "maximum", "one"]
    variable: Var
    type: str
    given: Term
    term: Term


class Reachable(Node, frozen=True):
    """`goal` is `start`, or a chain of entities leads there with `link` true of each pair."""

    start: Term
    goal: Term
    source: Var
    target: Var
    type: str
    link: Term


class Walkable(Node, frozen=True):
    """A chain of side-by-side cells joins two cells, and those between the two can be passed.

    A cell can be passed if its terrain, and the type of each entity on it, is among `through`.
    """

    start: tuple[Term, Term]
    goal: tuple[Term, Term]
    through: tuple[str, ...]


class Clearance(Node, frozen=True):
    """How many cells in a row can be passed, as for `Walkable`, from a cell towards a heading."""

    start: tuple[Term, Term]
    heading: str
    through: tuple[str, ...]


Term: TypeAlias = (
    Var
    | Const
    | Fluent
    | Arithmetic
    | About
    | Compare
    | Not
    | And
    | Or
    | Exists
    | ForAll
    | Aggregate
    | Reachable
    | Walkable
    | Clearance
)


class Assign(Node, frozen=True):
    """A fact comes to hold with the value 1, and ends with 0; if both happen, it holds.

    An entity is removed by ending its existence flag.
    """

    fluent: Fluent
    value: Term


class Increase(Node, frozen=True):
    """With `sign` -1 it is a decrease. The fluent stops at `limit`, if there is one."""

    fluent: Fluent
    amount: Term
    sign: Literal[1, -1] = 1
    limit: Term | None = None


class Vary(Node, frozen=True):
    """The fluent may change, in a way that is not known."""

    fluent: Fluent


class Create(Node, frozen=True):
    """A new entity, by whose variable the event's other effects give it its attributes."""

    variable: Var
    type: Term


class When(Node, frozen=True):
    condition: Term
    effects: tuple[Effect, ...]


class Each(Node, frozen=True):
    variable: Var
    type: str
    effects: tuple[Effect, ...]


class Branch(Node, frozen=True):
    probability: Term
    effects: tuple[Effect, ...]


class Chance(Node, frozen=True):
    """At most one of the branches is taken, by a draw of its own for each entity of an `Each`."""

    branches: tuple[Branch, ...]


# All effects of an event read the state before it.
Effect: TypeAlias = Assign | Increase | Vary | Create | When | Each | Chance

TRUE, FALSE = And(), Or()
ZERO, ONE = Const(0), Const(1)
OPPOSITE: dict[Comparison, Comparison] = {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}

N = TypeVar("N", bound=Node)


def conjunction(parts: Iterable[Term]) -> Term:
    flat = tuple(dict.fromkeys(each for part in parts for each in conjuncts(part)))
    return flat[0] if len(flat) == 1 else And(flat)


def disjunction(parts: Iterable[Term]) -> Term:
    flat = tuple(dict.fromkeys(e for p in parts for e in (p.parts if isinstance(p, Or) else (p,))))
    return flat[0] if len(flat) == 1 else TRUE if TRUE in flat else Or(flat)


def conjuncts(term: Term) -> tuple[Term, ...]:
    return term.parts if isinstance(term, And) else (term,)


def negation(term: Term) -> Term:
    match term:
        case Not(part):
            return part
        case Compare(op, left, right) if op in OPPOSITE:
            return Compare(OPPOSITE[op], left, right)
        case And(parts):
            return disjunction(map(negation, parts))
        case Or(parts):
            return conjunction(map(negation, parts))
    return Not(term)


def nodes(tree: object) -> Iterator[Node]:
    """A term or an effect, or a tuple of them, and all that is inside."""
    pending = [tree]
    while pending:
        if isinstance(part := pending.pop(), Node):
            yield part
            pending += astuple(part)[::-1]
        elif isinstance(part, tuple):
            pending += part[::-1]


def replaced(tree: N, replacements: Mapping[Any, Term]) -> N:
    """The term or effect with some of its parts, such as variables, replaced."""

    def visit(part: Any) -> Any:
        if isinstance(part, Node):
            return replacements.get(part) or type(part)(*map(visit, astuple(part)))
        return tuple(map(visit, part)) if isinstance(part, tuple) else part

    result: N = visit(tree)
    return result
