"""The values that are worth trying for a parameter that takes a number or a coordinate."""

from collections.abc import Iterable, Iterator

from drillmaster.kb import terms as t
from drillmaster.kb.relations import Value
from drillmaster.kb.schema import SIDES, Parameter
from drillmaster.planner.formulas import symbols
from drillmaster.planner.problem import Lifted, sites
from drillmaster.planner.universe import Universe

MAX_CELLS = 1024  # on a larger map, only the places of interest are tried
MAX_NUMBERS = 48
SMALL = (1, 2, 3, 0)


class Numbers:
    """A number bears on a parameter if it shares a comparison or an effect with it, or nearly."""

    def __init__(
        self, universe: Universe, operators: list[Lifted], goals: Iterable[t.Term]
    ) -> None:
        self._universe = universe
        everything = (*goals, *(part for o in operators for part in (*o.conditions, *o.effects)))
        self._statements = list(_statements(everything))

    def candidates(self, operator: Lifted, parameter: Parameter) -> list[float]:
        variable, facts = t.Var(parameter.variable), self._universe.facts
        own = [
            statement
            for statement in _statements((*operator.conditions, *operator.effects))
            if variable in t.nodes(statement)
        ]
        if parameter.kind == "number":
            amounts = self._bearing_on(own)
            if any(isinstance(n, t.Increase | t.Arithmetic) for n in t.nodes(tuple(own))):
                gaps = [a - b for a in amounts for b in amounts]
                amounts = [*amounts[: MAX_NUMBERS // 2], *gaps[: MAX_NUMBERS // 2], *amounts]
            return list(dict.fromkeys([*SMALL, *amounts]))[:MAX_NUMBERS] if own else [SMALL[0]]
        width, height = (int(facts.get((side,), 0)) for side in SIDES)
        side = width if parameter.kind == "x" else height
        if side and width * height <= MAX_CELLS:
            return list(range(side))
        places = self._bearing_on(own) or [0]
        near = (place + step for step in (0, -1, 1) for place in places)
        return list(dict.fromkeys(n for n in near if not side or 0 <= n < side))[: 2 * MAX_NUMBERS]

    def _bearing_on(self, own: list[t.Node]) -> list[float]:
        shared = set(symbols(tuple(own)))
        related = (*(s for s in self._statements if shared.intersection(symbols(s))), *own)
        found: list[Value] = [n.value for n in t.nodes(related) if isinstance(n, t.Const)]
        for node in t.nodes(related):
            if isinstance(node, t.Compare) and node.op in ("<", ">"):  # a step past the bound
                bounds = (s.value for s in (node.left, node.right) if isinstance(s, t.Const))
                found += [b + step for b in bounds if not isinstance(b, str) for step in (1, -1)]
        found += [v for symbol in symbols(related) for v in self._universe.tables[symbol].values()]
        return list(dict.fromkeys(value for value in found if not isinstance(value, str)))


def _statements(parts: Iterable[t.Node]) -> Iterator[t.Node]:
    kinds = t.Compare | t.Assign | t.Increase | t.Walkable
    return (node for node in t.nodes(tuple(parts)) if isinstance(node, kinds))


def named(operator: Lifted, variable: str) -> list[Value]:
    """The constants that the operator's conditions compare a variable with."""
    guards = (condition for site in sites(operator.effects) for condition in site.conditions)
    return [
        node.right.value
        for node in t.nodes((*operator.conditions, *guards))
        if isinstance(node, t.Compare)
        and node.left == t.Var(variable)
        and isinstance(node.right, t.Const)
    ]
