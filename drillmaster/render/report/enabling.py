"""Which preconditions of one event the effects of another can bring about."""

from collections.abc import Iterator

from drillmaster.kb import terms as t
from drillmaster.kb.definitions import NEARBY
from drillmaster.kb.events import Event, Precondition
from drillmaster.kb.operators import Operator, condition_of
from drillmaster.kb.schema import TERRAIN, Schema

Push = tuple[str, int]  # a symbol, and 1 if its fluent rises or comes to hold, or else -1
BOTH = (1, -1)


def enabled(first: Event, second: Event, schema: Schema) -> Iterator[Precondition]:
    given = set(_given(Operator.of(first, schema).effects, schema))
    for need in second.preconditions:
        if given.intersection(_wanted(condition_of(need, schema), 1)):
            yield need


def _given(effects: tuple[t.Effect, ...], schema: Schema) -> Iterator[Push]:
    """A new entity counts by its type alone, or it would seem to enable everything."""
    new = {(node.variable,) for node in t.nodes(effects) if isinstance(node, t.Create)}
    for node in t.nodes(effects):
        match node:
            case t.Create(_, t.Const(kind)):
                yield f"some {kind}", 1
            case t.Increase(fluent, _, sign):
                yield fluent.symbol, sign
            case t.Assign(t.Fluent(symbol), t.Const(kind)) if symbol == TERRAIN:
                yield f"a cell of {kind}", 1
            case t.Assign(fluent, t.Const(t.NOTHING)):
                yield f"no {fluent.symbol}", 1
            case t.Assign(fluent, value) if fluent.args not in new:
                is_flag = schema.kinds.get(fluent.symbol) == "flag"
                signs = (1 if value == t.ONE else -1,) if is_flag else BOTH
                yield from ((fluent.symbol, sign) for sign in signs)


def _wanted(term: t.Term, sign: int) -> Iterator[Push]:
    match term:
        case t.Not(part):
            yield from _wanted(part, -sign)
        case t.And(parts) | t.Or(parts):
            yield from (push for part in parts for push in _wanted(part, sign))
        case t.Exists(_, kind, body):
            yield from ((f"some {kind}", sign), *_wanted(body, sign))
        case t.ForAll(_, _, given, body):
            yield from (*_wanted(given, -sign), *_wanted(body, sign))
        case t.Compare(op, left, right) if op != "=":
            way = sign if op in (">", ">=") else -sign
            yield from (*_wanted(left, way), *_wanted(right, -way))
        case t.Compare(_, t.Fluent(symbol), t.Const(kind)) if symbol == TERRAIN:
            yield f"a cell of {kind}", sign
        case t.Compare(_, t.Fluent(symbol), t.Const(t.NOTHING)):
            yield f"no {symbol}" if sign > 0 else symbol, 1
        case t.Fluent(symbol, (_, t.Const(kind))) if symbol == NEARBY:
            yield f"a cell of {kind}", sign
        case t.Fluent(symbol):
            yield symbol, sign
        case _:
            fluents = (node for node in t.nodes(term) if isinstance(node, t.Fluent))
            yield from ((fluent.symbol, way) for fluent in fluents for way in BOTH)
