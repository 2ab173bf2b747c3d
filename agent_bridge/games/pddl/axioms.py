"""Keeps derived facts up to date, a stratum at a time."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from drillmaster.agent_bridge.games.pddl.conditions import (
    Bindings,
    Query,
    grounder,
    negated_symbols,
    query,
)
from drillmaster.agent_bridge.games.pddl.world import Atom, World
from drillmaster.kb.definitions import Definition, axioms, used_by
from drillmaster.kb.errors import InputError
from drillmaster.kb.schema import Predicate, Schema
from drillmaster.kb.terms import Fluent, nodes


class Rule(NamedTuple):
    head: Callable[[Bindings], Atom]
    cases: Query


class Stratum(NamedTuple):
    """Predicates that rest on each other, or one that does not rest on itself."""

    rules: dict[str, Rule]
    reads: set[str]

    def derive(self, world: World) -> dict[Atom, float]:
        """Works its facts out afresh, and returns those that changed."""
        old, is_recursive = self._facts(world), not self.reads.isdisjoint(self.rules)
        for atom in old:
            world.set(atom, 0)
        while self._extend(world) and is_recursive:
            pass
        new = self._facts(world)
        return {atom: int(atom in new) for atom in old | new if (atom in old) != (atom in new)}

    def _facts(self, world: World) -> dict[Atom, None]:
        return {atom: None for symbol in self.rules for atom in world.index[symbol]}

    def _extend(self, world: World) -> bool:
        size = len(world.facts)
        for head, cases in self.rules.values():
            for atom in [head(case) for case in cases(world, {})]:
                world.set(atom, 1)
        return len(world.facts) > size


def strata(schema: Schema) -> Iterator[Stratum]:
    """Each comes after those that it rests on."""
    rules, predicates = axioms(schema), {p.name: p for p in schema.predicates}
    below = {symbol: used_by(symbol, rules) | {symbol} for symbol in rules}
    groups = (
        tuple(other for other in rules if below[other] == below[symbol])
        for symbol in sorted(rules, key=lambda symbol: len(below[symbol]))
    )
    for group in dict.fromkeys(groups):
        bodies = tuple(rules[symbol].body for symbol in group)
        for symbol in (s for body in bodies for s in negated_symbols(body) if s in group):
            raise InputError(f"{symbol} is derived from its own negation; rewrite its rules")
        yield Stratum(
            {symbol: _rule(predicates[symbol], rules[symbol]) for symbol in group},
            {node.symbol for node in nodes(bodies) if isinstance(node, Fluent)},
        )


def _rule(predicate: Predicate, rule: Definition) -> Rule:
    types = {v.name: p.type for v, p in zip(rule.variables, predicate.parameters, strict=True)}
    head = grounder(Fluent(predicate.name, rule.variables))
    return Rule(head, query(types, rule.body, set(), repeats=True))
