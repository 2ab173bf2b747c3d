"""A planning problem before grounding: the operators and the goal, with every definition spelled out."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from drillmaster.kb import terms as t
from drillmaster.kb.definitions import Definition, axioms, definitions
from drillmaster.kb.events import WORLD, Event, Knowledge
from drillmaster.kb.notation import term_of
from drillmaster.kb.operators import Operator, operators
from drillmaster.kb.relations import MOST, Command, Relation
from drillmaster.kb.schema import Parameter, Schema
from drillmaster.kb.state import State
from drillmaster.planner.formulas import symbols
from drillmaster.planner.plan import MAX_STEPS
from drillmaster.planner.universe import FRAME

N = TypeVar("N", bound=t.Node)
Leaf = t.Assign | t.Increase | t.Vary | t.Create

FEW = 20  # executions; a precondition that was learned from more is not questioned


@dataclass(frozen=True, eq=False)
class Lifted:
    """An operator as the planner uses it. `stated` is how people know it."""

    stated: Operator
    event: Event | None
    parameters: tuple[Parameter, ...]
    conditions: tuple[t.Term, ...]
    effects: tuple[t.Effect, ...]
    chance: t.Term
    duration: t.Term
    doubted: tuple[t.Term, ...] = ()  # conditions that it does without

    @property
    def command(self) -> str:
        return self.stated.command


class Site(NamedTuple):
    """A simple effect, with what encloses it."""

    effect: Leaf
    conditions: tuple[t.Term, ...]
    ranges: tuple[t.Each | t.Create, ...]


@dataclass(frozen=True)
class Goal:
    relations: tuple[Relation, ...]
    most: bool = False  # as many of them as can be; each counts once it has been true

    @classmethod
    def of(cls, goal: Relation) -> Goal:
        return cls(tuple(goal[1:]), True) if goal[0] == MOST else cls(tuple(_conjuncts(goal)))

    def without(self, reached: Collection[Relation]) -> Goal:
        return Goal(tuple(each for each in self.relations if each not in reached), self.most)


@dataclass(frozen=True)
class Request:
    state: State
    goal: Goal
    max_steps: int = MAX_STEPS
    banned: frozenset[Command] = frozenset()
    rest: Sequence[Command] = ()  # of an earlier plan, which are kept if they still work
    work: float = math.inf  # for a search, if that is to be less than the planner's own limit
    margins: bool = False  # every bound is to hold wherever in its estimate a value lies
    nearest: bool = False  # a value lies at the end of its estimate that is nearest to the old one
    waived: Relation | None = None  # what nothing brings about, and a step may try to do without
    only: Command | None = None  # the one command to ground


@dataclass
class Domain:
    knowledge: Knowledge
    schema: Schema = field(init=False)
    recursive: dict[str, Definition] = field(init=False)

    def __post_init__(self) -> None:
        self.schema = self.knowledge.schema
        self._definitions = definitions(self.schema)
        self.recursive = {
            symbol: rule._replace(body=self.spelled_out(rule.body))
            for symbol, rule in axioms(self.schema).items()
            if symbol not in self._definitions
        }
        self._operators = [self._lifted(*pair) for pair in operators(self.knowledge)]

    def term(self, relation: Relation) -> t.Term:
        return self.spelled_out(term_of(relation, self.schema))

    def spelled_out(self, tree: N) -> N:
        defined = {
            node: self.spelled_out(self._definitions[node.symbol].applied(node))
            for node in t.nodes(tree)
            if isinstance(node, t.Fluent) and node.symbol in self._definitions
        }
        return t.replaced(tree, defined) if defined else tree

    @property
    def presumes(self) -> bool:
        return any(o.stated.presumptions or self._untried(o) for o in self._operators if o.command)

    def operators(
        self, goals: tuple[t.Term, ...], doubting: bool, waived: Relation | None = None
    ) -> list[Lifted]:
        """With `doubting`, an operator also comes without its presumptions, and for untried types.

        One that was learned from few executions also comes without a precondition like `waived`.
        """
        found = list(self._operators)
        if doubting:
            for operator in (o for o in self._operators if o.command):
                wider = self._untried(operator)
                if doubted := (*operator.stated.presumptions, *wider):
                    found.append(self._without(operator, doubted, tuple(wider.values())))
        if waived:
            found += self._waiving({*symbols(self.term(waived))})
        if FRAME not in self.schema.kinds and FRAME in symbols(goals):
            found = [*map(_timed, found), self._lifted(None, _CLOCK)]
        return found

    def _lifted(self, event: Event | None, operator: Operator) -> Lifted:
        parameters = self.schema.command[operator.command].parameters if operator.command else ()
        conditions = (*self._rules_of_play(parameters), operator.condition)
        return Lifted(
            operator,
            event,
            parameters,
            t.conjuncts(t.conjunction(map(self.spelled_out, conditions))),
            _scoped(tuple(map(self.spelled_out, operator.effects))),
            self.spelled_out(operator.chance),
            self.spelled_out(operator.duration),
        )

    def _rules_of_play(self, parameters: tuple[Parameter, ...]) -> Iterator[t.Term]:
        for parameter in parameters if "owner" in self.schema.role else ():
            if parameter.kind == "actor":
                owner = t.Fluent(self.schema.role["owner"], (t.Var(parameter.variable),))
                yield t.Compare("=", owner, t.Const(self.schema.player))

    def _waiving(self, missing: set[str]) -> Iterator[Lifted]:
        for operator in self._operators:
            if operator.command and operator.event and 0 < operator.event.tried <= FEW:
                for need in operator.stated.preconditions:
                    if {*symbols(self.spelled_out(need))} == missing:
                        yield self._without(operator, (need,))

    def _untried(self, operator: Lifted) -> dict[t.Term, t.Term]:
        """Each need of an argument's type, widened by the types that it has never been given."""
        events, found = self.knowledge.by_command[operator.command], dict[t.Term, t.Term]()
        for parameter in operator.parameters:
            tried = {k for e in events for k in dict(e.entities).get(parameter.variable, ())}
            kind = t.Fluent(t.TYPE, (t.Var(parameter.variable),))
            others = [
                t.Compare("=", kind, t.Const(name))
                for name in self.schema.type_values
                if name not in tried and self.schema.is_a(name, parameter.type)
            ]
            for need in operator.stated.preconditions if tried and others else ():
                if {node for node in t.nodes(need) if isinstance(node, t.Fluent)} == {kind}:
                    found[need] = t.disjunction((need, *others))
        return found

    def _without(
        self, operator: Lifted, doubted: tuple[t.Term, ...], instead: tuple[t.Term, ...] = ()
    ) -> Lifted:
        """It is used only where no operator of the command applies as it stands."""
        stated = operator.stated
        others = [o.stated.condition for o in self._operators if o.command == stated.command]
        kept = (c for c in (*stated.preconditions, *stated.presumptions) if c not in doubted)
        needs = (*kept, *instead, t.Not(t.disjunction(others)))
        bare = self._lifted(operator.event, replace(stated, preconditions=needs, presumptions=()))
        return dataclasses.replace(bare, stated=stated, doubted=doubted)


def sites(
    effects: tuple[t.Effect, ...],
    conditions: tuple[t.Term, ...] = (),
    ranges: tuple[t.Each | t.Create, ...] = (),
) -> Iterator[Site]:
    ranges = (*ranges, *(effect for effect in effects if isinstance(effect, t.Create)))
    for effect in effects:
        match effect:
            case t.When(condition, inner):
                yield from sites(inner, (*conditions, *t.conjuncts(condition)), ranges)
            case t.Each(_, _, inner):
                yield from sites(inner, conditions, (*ranges, effect))
            case t.Chance(branches):
                for branch in branches:
                    yield from sites(branch.effects, conditions, ranges)
            case _:
                yield Site(effect, conditions, ranges)


def _scoped(
    effects: tuple[t.Effect, ...], strays: tuple[t.Effect, ...] = ()
) -> tuple[t.Effect, ...]:
    """Moves each effect on a new entity to beside the `Create` of it, which may be further in."""

    def created(tree: object) -> set[t.Var]:
        return {node.variable for node in t.nodes(tree) if isinstance(node, t.Create)}

    def uses(effect: t.Effect, variables: set[t.Var]) -> bool:
        return any(node in variables for node in t.nodes(effect))

    here = created(tuple(effect for effect in effects if isinstance(effect, t.Create)))
    if not (deeper := created(effects) - here):
        return (*effects, *(stray for stray in strays if uses(stray, here)))
    moved = tuple(e for e in (*effects, *strays) if not created(e) and uses(e, deeper))

    def inside(effect: t.Effect) -> t.Effect:
        if isinstance(effect, t.Chance):
            branches = (replace(b, effects=_scoped(b.effects, moved)) for b in effect.branches)
            return t.Chance(tuple(branches))
        if isinstance(effect, t.When | t.Each):
            return replace(effect, effects=_scoped(effect.effects, moved))
        return effect

    kept = (inside(effect) for effect in effects if effect not in moved)
    return (*kept, *(stray for stray in strays if stray not in moved and uses(stray, here)))


_CLOCK = Operator(WORLD, (), (), (t.Increase(t.Fluent(FRAME), t.ONE),), t.ONE)


def _timed(operator: Lifted) -> Lifted:
    """The clock counts one frame for any command, and the operator adds the rest of its own."""
    if operator.command == WORLD:
        return operator
    rest = t.Arithmetic("max", (t.ZERO, t.Arithmetic("-", (operator.duration, t.ONE))))
    effects = (*operator.effects, t.Increase(t.Fluent(FRAME), rest))
    return dataclasses.replace(operator, effects=effects)


def _conjuncts(goal: Relation) -> Iterator[Relation]:
    if goal[0] == "and":
        for part in goal[1:]:
            yield from _conjuncts(part)
    else:
        yield goal
