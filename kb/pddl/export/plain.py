"""Spells out what PDDL has no word for: definitions, min, max, abs, counts, and limits.

A formula with cases becomes a disjunction in a condition, and conditional effects in an effect. An
effect that cannot be spelled out is kept as an uncertain one, so that it is never taken for none.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from itertools import combinations, product
from typing import Any, NamedTuple, TypeVar

from drillmaster.kb import terms as t
from drillmaster.kb.definitions import Definition, axioms, definitions
from drillmaster.kb.formulas import COST, is_of
from drillmaster.kb.pddl.export.cells import AXES, CELL, first_lookup
from drillmaster.kb.pddl.export.logic import (
    THING,
    Simple,
    Unsayable,
    all_of,
    fluents,
    literal,
    maybe,
    rewritten,
    when,
)
from drillmaster.kb.relations import ARITHMETIC, COMPARISONS, MIRRORED
from drillmaster.kb.schema import SIDES, Kind, Schema
from drillmaster.kb.state import THE

ENTITY = "is entity"  # a symbol with a space in it cannot be one of the schema's
MAX_CASES = 256
MAX_COUNTED = 4  # entities that a condition may ask for

N = TypeVar("N", bound=t.Node)


class Case(NamedTuple):
    condition: t.Term
    value: t.Term


class Plain:
    """In a live game every object is a THING, so a quantifier's type becomes a condition."""

    def __init__(self, schema: Schema, live: bool) -> None:
        self.schema, self.live = schema, live
        built_in: dict[str, Kind] = {t.TYPE: "name", THE: "entity", ENTITY: "flag", CELL: "flag"}
        built_in |= dict.fromkeys((*SIDES, *AXES), "number")
        self.kinds = (built_in if live else {}) | schema.kinds

    def condition(self, term: t.Term) -> t.Term:
        return self._condition(self._spelled(term))

    def effects(self, effects: Iterable[t.Effect]) -> tuple[t.Effect, ...]:
        return self._effects(map(self._spelled, effects))

    def is_thing(self, term: t.Term) -> bool:
        if isinstance(term, t.Fluent):
            return self.kinds.get(term.symbol) in ("name", "entity")
        return isinstance(term, t.Var) or (
            isinstance(term, t.Const) and isinstance(term.value, str)
        )

    def member(self, subject: t.Term, kind: str) -> t.Term:
        """That it is an entity of the type, in a live game."""
        if kind == t.ANY:
            return t.Fluent(ENTITY, (subject,))
        below = (name for name in self.schema.type_values if self.schema.is_a(name, kind))
        own = t.Fluent(t.TYPE, (subject,))
        return t.disjunction(t.Compare("=", own, t.Const(name)) for name in below)

    @cached_property
    def _definitions(self) -> dict[str, Definition]:
        kept = () if self.live else axioms(self.schema)
        return {name: rule for name, rule in definitions(self.schema).items() if name not in kept}

    def _spelled(self, tree: N) -> N:
        defined = (f for f in fluents(tree) if f.symbol in self._definitions)
        spelled = {f: self._spelled(self._definitions[f.symbol].applied(f)) for f in defined}
        return t.replaced(tree, spelled) if spelled else tree

    def _range(self, variable: t.Var, kind: str) -> tuple[str, t.Term]:
        if not self.live or kind == THING:
            return kind, t.TRUE
        alive = [t.Fluent(n, (variable,)) for n in [self.schema.role.get("existence")] if n]
        return THING, all_of([self.member(variable, kind), *alive])

    def _guarded(self, term: t.Term) -> t.Term:
        match term:
            case t.Not(part):
                return t.Not(self._guarded(part))
            case t.And(parts) | t.Or(parts):
                return type(term)(tuple(map(self._guarded, parts)))
            case t.Exists(variable, kind, body):
                kind, guard = self._range(variable, kind)
                return t.Exists(variable, kind, t.And((guard, self._guarded(body))))
            case t.ForAll(variable, kind, given, body):
                kind, guard = self._range(variable, kind)
                given = t.And((guard, self._guarded(given)))
                return t.ForAll(variable, kind, given, self._guarded(body))
        return term

    def _condition(self, term: t.Term, positive: bool = True) -> t.Term:
        return rewritten(self._guarded(term), self._literal, positive)

    def _literal(self, atom: t.Term, positive: bool) -> t.Term:
        if lookup := first_lookup(atom):
            return self._condition(lookup.condition(literal(atom, positive)))
        match atom:
            case t.Fluent(symbol) if self.kinds.get(symbol) == "flag":
                return literal(self._checked(atom), positive)
            case t.Compare("=", t.Fluent(t.TYPE, (subject,)), t.Const(str(kind))) if not self.live:
                return literal(is_of(subject, [kind]), positive)
            case t.Compare("=", left, right) if self.is_thing(left) or self.is_thing(right):
                return literal(t.Compare("=", self._thing(left), self._thing(right)), positive)
            case t.Compare():
                return self._comparison(atom, positive)
            case t.Reachable(start, goal, source, target, kind, link):
                guards = [self._range(end, kind)[1] for end in (source, target)]
                link, kind = all_of([*guards, self._condition(link)]), self._range(source, kind)[0]
                ends = self._thing(start), self._thing(goal)
                return literal(t.Reachable(*ends, source, target, kind, link), positive)
            case t.Const(value):
                return literal(t.TRUE if value else t.FALSE, positive)
        raise Unsayable.term(atom)

    def _comparison(self, atom: t.Compare, positive: bool) -> t.Term:
        match atom:
            case t.Compare(op, t.Const() as left, right) if not isinstance(right, t.Const):
                mirrored: Any = MIRRORED[op]
                return self._comparison(t.Compare(mirrored, right, left), positive)
            case t.Compare(op, t.Arithmetic("sqrt", (square,)), bound):
                squared = t.Compare(op, square, t.Arithmetic("*", (bound, bound)))
                negative = t.Compare("<", bound, t.ZERO)
                either = (
                    t.Or((negative, squared)) if ">" in op else t.And((t.Not(negative), squared))
                )
                return self._condition(either, positive)
            case t.Compare(_, t.Aggregate() as aggregate, _):
                return self._condition(_quantified(atom, aggregate), positive)
        return t.disjunction(
            all_of([condition, literal(t.Compare(atom.op, left, right), positive)])
            for condition, left, right in self._joint_cases((atom.left, atom.right))
        )

    def _thing(self, term: t.Term) -> t.Term:
        if isinstance(term, t.Fluent) and self.is_thing(term):
            return self._checked(term)
        if isinstance(term, t.Var | t.Const):
            return term
        raise Unsayable.term(term)

    def _checked(self, fluent: t.Fluent) -> t.Fluent:
        if fluent.symbol not in self.kinds:
            raise Unsayable.term(fluent)
        return t.Fluent(fluent.symbol, tuple(map(self._thing, fluent.args)))

    def _cases(self, term: t.Term) -> list[Case]:
        match term:
            case t.Const(int() | float()):
                return [Case(t.TRUE, term)]
            case t.Fluent(symbol) if self.kinds.get(symbol) == "number":
                return [Case(t.TRUE, self._checked(term))]
            case t.Arithmetic("abs", (inner,)):
                return self._cases(t.Arithmetic("max", (inner, t.Arithmetic("-", (inner,)))))
            case t.Arithmetic("-", (inner,)):
                return self._cases(t.Arithmetic("-", (t.ZERO, inner)))
            case t.Arithmetic("+" | "*" | "min" | "max", (inner,)):
                return self._cases(inner)
            case t.Arithmetic(op, (*first, last)) if len(first) > 1:
                return self._cases(t.Arithmetic(op, (t.Arithmetic(op, tuple(first)), last)))
            case t.Arithmetic(op, (_, _) as operands) if op in ARITHMETIC:
                return [
                    Case(all_of([condition, inner.condition]), inner.value)
                    for condition, a, b in self._joint_cases(operands)
                    for inner in _operation(op, a, b)
                ]
            case t.Arithmetic() | t.Aggregate() | t.About() | t.Var() | t.Const():
                raise Unsayable.term(term)
        return [Case(self._condition(term), t.ONE), Case(self._condition(term, False), t.ZERO)]

    def _joint_cases(self, terms: tuple[t.Term, ...]) -> list[tuple[t.Term, t.Term, t.Term]]:
        """Each condition, with the values that the two terms have under it."""
        left, right = map(self._cases, terms)
        if len(left) * len(right) > MAX_CASES:
            raise Unsayable(f"a formula has over {MAX_CASES} cases")
        joint = ((all_of([a.condition, b.condition]), a, b) for a, b in product(left, right))
        return [(c, a.value, b.value) for c, a, b in joint if c != t.FALSE]

    def _effects(self, effects: Iterable[t.Effect]) -> tuple[t.Effect, ...]:
        return tuple(each for effect in effects for each in self._effect(effect))

    def _effect(self, effect: t.Effect) -> tuple[t.Effect, ...]:
        match effect:
            case t.When(condition, inner):
                inner = self._effects(inner)
                try:
                    return when(self._condition(condition), inner)
                except Unsayable:
                    return maybe(inner)
            case t.Each(variable, kind, inner):
                kind, guard = self._range(variable, kind)
                return (t.Each(variable, kind, when(guard, self._effects(inner))),)
            case t.Chance(branches):
                each = (t.Branch(b.probability, self._effects(b.effects)) for b in branches)
                return (t.Chance(tuple(each)),)
            case t.Create(variable, kind):
                return (t.Create(variable, self._thing(kind)),)
        if lookup := first_lookup(effect):
            return self._effects(lookup.effects(effect))
        fluent = self._checked(effect.fluent)
        try:
            return self._simple(effect, fluent)
        except Unsayable:
            return (t.Vary(fluent),)

    def _simple(self, effect: Simple, fluent: t.Fluent) -> tuple[t.Effect, ...]:
        match effect:
            case t.Assign(_, value) if self.is_thing(fluent):
                return (t.Assign(fluent, self._thing(value)),)
            case t.Assign(_, value):
                cases = self._cases(value)
                return tuple(e for c, v in cases for e in when(c, [t.Assign(fluent, v)]))
            case t.Increase(_, t.About(estimate, _), sign, None) if fluent.symbol == COST:
                return self._simple(t.Increase(fluent, estimate, sign), fluent)
            case t.Increase(_, amount, sign, None):
                cases = [case for case in self._cases(amount) if case.value != t.ZERO]
                return tuple(e for c, v in cases for e in when(c, [t.Increase(fluent, v, sign)]))
            case t.Increase(_, amount, sign, limit) if limit:
                result = t.Arithmetic("+" if sign > 0 else "-", (fluent, amount))
                within = t.Compare("<=" if sign > 0 else ">=", result, limit)
                free = self._simple(t.Increase(fluent, amount, sign), fluent)
                stopped = self._simple(t.Assign(fluent, limit), fluent)
                return when(self._condition(within), free) + when(
                    self._condition(within, False), stopped
                )
        return (t.Vary(fluent),)


def _operation(op: Any, a: t.Term, b: t.Term) -> list[Case]:
    if isinstance(a, t.Const) and isinstance(b, t.Const):
        return [Case(t.TRUE, t.Const(ARITHMETIC[op](a.value, b.value)))]
    if op in ("min", "max"):
        first = t.Compare("<=" if op == "min" else ">=", a, b)
        return [Case(first, a), Case(t.negation(first), b)]
    if op == "*" and t.ZERO in (a, b):
        return [Case(t.TRUE, t.ZERO)]
    unchanged = b == (t.ZERO if op in "+-" else t.ONE)
    return [Case(t.TRUE, a if unchanged else t.Arithmetic(op, (a, b)))]


def _quantified(atom: t.Compare, of: t.Aggregate) -> t.Term:
    """A bound on a minimum, or on a small count."""
    if of.op == "minimum":
        if atom.op == "=":
            return t.And((t.Compare("<=", of, atom.right), t.Compare(">=", of, atom.right)))
        each = t.Compare(atom.op, of.term, atom.right)
        if "<" in atom.op:
            return t.Exists(of.variable, of.type, t.And((of.given, each)))
        return t.ForAll(of.variable, of.type, of.given, each)
    bound = atom.right.value if isinstance(atom.right, t.Const) else ""
    if of.term != t.ONE or isinstance(bound, str) or bound > MAX_COUNTED:
        raise Unsayable.term(atom)
    counts = [n for n in range(MAX_COUNTED + 2) if COMPARISONS[atom.op](n, bound)]
    if not counts:
        return t.FALSE
    too_many = t.FALSE if ">" in atom.op else _at_least(counts[-1] + 1, of)
    return t.And((_at_least(counts[0], of), t.Not(too_many)))


def _at_least(count: int, of: t.Aggregate) -> t.Term:
    variables = [t.Var(f"{of.variable.name}-{n + 1}") for n in range(count)]
    distinct = (t.Not(t.Compare("=", *pair)) for pair in combinations(variables, 2))
    term: t.Term = t.And((*(t.replaced(of.given, {of.variable: v}) for v in variables), *distinct))
    for variable in reversed(variables):
        term = t.Exists(variable, of.type, term)
    return term
