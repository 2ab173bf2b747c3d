"""How many entities of each type a task sets aside, for its operators to create."""

from collections.abc import Iterable, Iterator

from drillmaster.kb import terms as t
from drillmaster.kb.schema import Schema
from drillmaster.planner.arguments import named
from drillmaster.planner.formulas import is_count
from drillmaster.planner.problem import Lifted, sites

USUAL = 3
MAX_SPARES = 2000


def spares(schema: Schema, operators: list[Lifted], goals: Iterable[t.Term]) -> dict[str, int]:
    """Enough for any count that is asked for. A search that runs out of them asks for more."""
    bounds = [
        (node.left.type, int(node.right.value) + (node.op == ">"))
        for node in t.nodes((*goals, *(operator.conditions for operator in operators)))
        if isinstance(node, t.Compare) and node.op in (">=", ">", "=") and is_count(node.left)
        if isinstance(node.right, t.Const) and not isinstance(node.right.value, str)
    ]
    return {
        kind: min(MAX_SPARES, max([USUAL, *(n for over, n in bounds if schema.is_a(kind, over))]))
        for operator in operators
        for kind in _created(schema, operator)
    }


def _created(schema: Schema, operator: Lifted) -> Iterator[str]:
    for site in sites(operator.effects):
        match site.effect:
            case t.Create(_, t.Const(kind)):
                yield str(kind)
            case t.Create(_, t.Var(name)) if _is_fixed(operator, name):
                yield from map(str, named(operator, name))
            case t.Create():
                yield from schema.type_values


def _is_fixed(operator: Lifted, name: str) -> bool:
    """Whether a condition allows the parameter only some names."""
    options = (c.parts if isinstance(c, t.Or) else (c,) for c in operator.conditions)
    return any(
        all(
            isinstance(o, t.Compare) and o.left == t.Var(name) and isinstance(o.right, t.Const)
            for o in each
        )
        for each in options
    )
