"""Compiles an action into a function that gives the values that it writes."""

from collections.abc import Callable, Iterable, Iterator, Set
from random import Random
from typing import NamedTuple

from drillmaster.agent_bridge.games.pddl.conditions import (
    Bindings,
    condition,
    grounder,
    number,
    query,
)
from drillmaster.agent_bridge.games.pddl.world import Atom, World
from drillmaster.kb import terms as t
from drillmaster.kb.operators import Operator
from drillmaster.kb.schema import Schema

LARGEST = 1e15  # beyond it, whole numbers are no longer exact


class Write(NamedTuple):
    atom: Atom
    value: float
    is_relative: bool


Writes = Callable[[World, Bindings, Random], Iterable[Write]]


class Action:
    def __init__(self, operator: Operator, schema: Schema) -> None:
        self._kinds = schema.kinds
        self._parameters = {p.variable: p.type for p in schema.command[operator.command].parameters}
        self._applies = condition(operator.condition, self._parameters.keys())
        self._writes = _block(operator.effects, self._parameters.keys())

    def values(self, world: World, arguments: list[str], rng: Random) -> dict[Atom, float]:
        """None are written if the action does not apply, or would leave a number undefined."""
        bound = dict(zip(self._parameters, arguments, strict=True))
        fits = all(bound[name] in world.members[kind] for name, kind in self._parameters.items())
        if not (fits and self._applies(world, bound)):
            return {}
        values: dict[Atom, float] = {}
        for atom, value, is_relative in self._writes(world, bound, rng):
            if self._kinds[atom[0]] == "flag":
                value = max(value, values.get(atom, 0))  # what is added and deleted holds
            elif is_relative:
                value += values.get(atom, world.facts.get(atom, float("nan")))
            if not abs(value) < LARGEST:
                return {}
            values[atom] = int(value) if value == int(value) else value
        return values


def _block(effects: tuple[t.Effect, ...], known: Set[str]) -> Writes:
    parts = [_effect(effect, known) for effect in effects]
    return lambda world, bound, rng: [write for part in parts for write in part(world, bound, rng)]


def _effect(effect: t.Effect, known: Set[str]) -> Writes:
    match effect:
        case t.Assign(fluent, term) | t.Increase(fluent, term):
            atom, amount, is_relative = grounder(fluent), number(term), type(effect) is t.Increase
            sign = effect.sign if isinstance(effect, t.Increase) else 1
            return lambda world, bound, rng: (
                Write(atom(bound), sign * amount(world, bound), is_relative),
            )
        case t.Chance(branches):
            return _chance(branches, known)
    return _quantified(effect, known)


def _quantified(effect: t.Effect, known: Set[str]) -> Writes:
    """Nested `forall`s, and a `when` right inside them, are one query."""
    variables: dict[str, str] = {}
    inner: tuple[t.Effect, ...] = (effect,)
    given: t.Term = t.TRUE
    while len(inner) == 1 and isinstance(each := inner[0], t.Each):
        if each.variable.name in variables:
            break
        variables[each.variable.name], inner = each.type, each.effects
    if len(inner) == 1 and isinstance(when := inner[0], t.When):
        given, inner = when.condition, when.effects
    cases, body = query(variables, given, known), _block(inner, {*known, *variables})
    return lambda world, bound, rng: [
        write for case in cases(world, bound) for write in body(world, case, rng)
    ]


def _chance(branches: tuple[t.Branch, ...], known: Set[str]) -> Writes:
    outcomes = [(number(each.probability), _block(each.effects, known)) for each in branches]

    def writes(world: World, bound: Bindings, rng: Random) -> Iterator[Write]:
        draw = rng.random()
        for probability, body in outcomes:
            draw -= probability(world, bound)
            if draw < 0:
                yield from body(world, bound, rng)
                return

    return writes
