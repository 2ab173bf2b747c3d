"""Works out from the lifted operators which values each variable may take, and what may change.

It errs on the side of change. The rest is compiled away: the place of a wall is a constant, though
a command changes the `x` of its actor.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import TypeAlias

from drillmaster.kb import terms as t
from drillmaster.kb.relations import Value
from drillmaster.kb.schema import Parameter
from drillmaster.kb.state import Ground
from drillmaster.planner.arguments import Numbers, named
from drillmaster.planner.circuit import FALSE
from drillmaster.planner.formulas import Formulas, symbols, variables
from drillmaster.planner.problem import Domain, Lifted, Site, sites
from drillmaster.planner.universe import MADE, REACHED, SPENT, Universe

Ranges: TypeAlias = dict[str, list[Value]]  # by variable


class Changing:
    """All the fluents of some symbols vary."""

    def __init__(self, changing: Iterable[str] = ()) -> None:
        self._symbols = set(changing)

    def changes(self, symbol: str) -> bool:
        return symbol in self._symbols

    def varies(self, fluent: Ground) -> bool:
        return fluent[0] in self._symbols

    def domain(self, symbol: str) -> Iterable[Value] | None:
        return None


class Analysis(Changing):
    def __init__(
        self, domain: Domain, universe: Universe, operators: list[Lifted], goals: Iterable[t.Term]
    ) -> None:
        found = [(operator, site) for operator in operators for site in sites(operator.effects)]
        written = [s.effect.fluent.symbol for _, s in found if not isinstance(s.effect, t.Create)]
        super().__init__([*written, *domain.recursive, MADE, SPENT, REACHED])
        self._universe, self._numbers = universe, Numbers(universe, operators, goals)
        self._static = Formulas(universe, Changing(self._symbols), {})
        self.ranges = {operator: self._parameters(operator) for operator in operators}
        self._patterns: dict[Value, list[list[set[Value] | None]]] = defaultdict(list)
        self._sources: dict[str, list[tuple[t.Term, Ranges]]] = defaultdict(list)
        self._domains: dict[str, list[Value]] = {}
        for operator, site in found:
            self._note(site, self.ranges[operator])

    def varies(self, fluent: Ground) -> bool:
        return fluent[0] in (MADE, SPENT, REACHED) or any(
            all(
                some is None or value in some
                for value, some in zip(fluent[1:], pattern, strict=False)
            )
            for pattern in self._patterns.get(fluent[0], ())
        )

    def domain(self, symbol: str) -> list[Value] | None:
        if symbol != t.TYPE and self._universe.schema.kinds.get(symbol) not in ("name", "entity"):
            return None
        if symbol not in self._domains:
            self._domains[symbol] = list(dict.fromkeys(self._values_of(symbol, set())))
        return self._domains[symbol]

    def choices(self, parameter: Parameter) -> list[Value]:
        """What a parameter takes by its declaration; nothing for a number."""
        if parameter.kind in ("actor", "entity"):
            return self._entities(parameter.type)
        return list(
            self._universe.schema.type_values if parameter.kind == "type" else parameter.choices
        )

    def _parameters(self, operator: Lifted) -> Ranges:
        found: Ranges = {}
        for parameter in operator.parameters:
            values = self.choices(parameter)
            if parameter.kind in ("number", "x", "y"):
                values = list(self._numbers.candidates(operator, parameter))
            elif (player := self._universe.schema.player) in named(operator, parameter.variable):
                values = list(dict.fromkeys([*values, player]))
            found[parameter.variable] = values
        return self._narrowed(found, operator.conditions)

    def _entities(self, kind: str) -> list[Value]:
        return [self._static.circuit.constants[entity] for entity in self._static.entities(kind)]

    def _narrowed(self, ranges: Ranges, conditions: Iterable[t.Term]) -> Ranges:
        """Without the values that a static condition on one variable rules out."""
        ranges, constant = dict(ranges), self._static.circuit.constant
        for condition in conditions:
            names = [name for name in variables(condition) if name in ranges]
            if len(names) == 1 and not any(map(self.changes, symbols(condition))):
                ranges[names[0]] = [
                    value
                    for value in ranges[names[0]]
                    if self._static.truth(condition, {names[0]: constant(value)}) != FALSE
                ]
        return ranges

    def _note(self, site: Site, parameters: Ranges) -> None:
        if isinstance(site.effect, t.Create):
            return
        ranges = dict(parameters)
        for each in site.ranges:
            spares: list[Value] = [s for pool in self._universe.spares.values() for s in pool]
            is_each = isinstance(each, t.Each)
            ranges[each.variable.name] = self._entities(str(each.type)) if is_each else spares
        ranges, fluent = self._narrowed(ranges, site.conditions), site.effect.fluent
        pattern = [
            set(self._values(argument, ranges, set())) if self._is_fixed(argument) else None
            for argument in fluent.args
        ]
        self._patterns[fluent.symbol].append(pattern)
        if isinstance(site.effect, t.Assign):
            self._sources[fluent.symbol].append((site.effect.value, ranges))

    def _is_fixed(self, term: t.Term) -> bool:
        is_static = isinstance(term, t.Fluent) and not self.changes(term.symbol)
        return is_static or isinstance(term, t.Var | t.Const)

    def _values_of(self, symbol: str, seen: set[str]) -> Iterator[Value]:
        if symbol not in seen:
            seen.add(symbol)
            yield from self._universe.tables[symbol].values()
            for source, ranges in self._sources.get(symbol, ()):
                yield from self._values(source, ranges, seen)

    def _values(self, term: t.Term, ranges: Ranges, seen: set[str]) -> Iterable[Value]:
        match term:
            case t.Const(value):
                return [value]
            case t.Var(name):
                return ranges.get(name, ())
            case t.Fluent(symbol, arguments) if symbol not in self._symbols and all(
                isinstance(argument, t.Const) for argument in arguments
            ):
                node = self._static.value(term, {})
                return [self._static.circuit.constants[node]]
            case t.Fluent(symbol):
                return self._values_of(symbol, seen)
        return self._universe.entities
