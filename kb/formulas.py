"""PDDL's conditions, numeric expressions, effects and axioms as typed terms, checked on a schema."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

from drillmaster.kb import terms as t
from drillmaster.kb.errors import InputError, pick
from drillmaster.kb.relations import COMPARISONS
from drillmaster.kb.schema import Predicate, Schema
from drillmaster.kb.syntax import Node

COST = "total-cost"
DASHES = ("\u2013", "\u2014", "\u2212")

_SCALES = {"scale-up": "*", "scale-down": "/"}


class Declared(NamedTuple):
    """An entry of a typed list. It has several types if it is of `either` of them."""

    name: str
    types: tuple[str, ...]

    @property
    def type(self) -> str:
        return self.types[0] if len(self.types) == 1 else t.ANY


class Axiom(NamedTuple):
    symbol: str
    variables: tuple[t.Var, ...]
    body: t.Term


def word(node: Node, at: int = 0) -> str:
    """A group's part in lower case; empty if that is no atom."""
    atom = node.parts[at].atom if at < len(node.parts) else None
    return "" if atom is None else str(atom).lower()


def typed_list(nodes: Iterable[Node]) -> Iterator[Declared]:
    """The entries of a list such as `a b - block c`."""
    names: list[str] = []
    remaining = iter(nodes)
    for node in remaining:
        if node.atom is None:
            raise node.error("expected a name")
        name = str(node.atom).lower()
        if name.startswith(DASHES):
            raise node.error("this is a word processor's dash; type a plain - before the type")
        if not name.startswith("-"):
            names.append(name)
            continue
        if name == "-" and (node := next(remaining, node)).atom == "-":
            raise node.error("expected a type after the dash")
        listed = tuple(
            str(each.atom).lower().removeprefix("-") for each in node.parts[1:] or [node]
        )
        yield from (Declared(name, listed) for name in names)
        names = []
    yield from (Declared(name, (t.ANY,)) for name in names)


def is_of(subject: t.Term, types: Iterable[str]) -> t.Term:
    same = t.Var("?of-type")
    return t.disjunction(t.Exists(same, kind, t.Compare("=", same, subject)) for kind in types)


def operands(node: Node, *names: str) -> tuple[Node, ...]:
    if len(node.parts) != len(names) + 1:
        raise node.error(f"expected ({' '.join([word(node), *names])})")
    return node.parts[1:]


def chosen(node: Node, name: str, known: Collection[str], what: str) -> str:
    try:
        return name if name in known else pick(name, known, what)
    except InputError as fault:
        raise node.error(fault) from None


@dataclass(frozen=True)
class Formulas:
    """With `objects` None any name is allowed, since some domains leave constants to the problem."""

    schema: Schema
    objects: Collection[str] | None = None
    variables: tuple[str, ...] = ()

    def within(self, declared: Iterable[Declared]) -> Formulas:
        return replace(self, variables=(*self.variables, *(each.name for each in declared)))

    def condition(self, node: Node) -> t.Term:
        head = word(node)
        if head == "and" or (node.atom is None and not node.parts):
            return t.conjunction(map(self.condition, node.parts[1:]))
        if head == "or":
            return t.disjunction(map(self.condition, node.parts[1:]))
        if head == "not":
            return t.Not(self.condition(*operands(node, "CONDITION")))
        if head == "imply":
            given, body = map(self.condition, operands(node, "CONDITION", "CONDITION"))
            return t.disjunction((t.negation(given), body))
        if head in ("exists", "forall") and head not in self._predicates:
            return self._quantified(node)
        if head in COMPARISONS:
            return self._comparison(node)
        return self.fluent(node, numeric=False)

    def number(self, node: Node) -> t.Term:
        if isinstance(node.atom, int | float):
            return t.Const(node.atom)
        op: Any = word(node)
        if op not in ("+", "-", "*", "/"):
            return self.fluent(node, numeric=True)
        if op == "-" and len(node.parts) == 2:
            return t.Arithmetic(op, (t.ZERO, self.number(node.parts[1])))
        many = op in ("+", "*") and len(node.parts) > 3
        parts = node.parts[1:] if many else operands(node, "NUMBER", "NUMBER")
        return t.Arithmetic(op, tuple(map(self.number, parts)))

    def fluent(self, node: Node, numeric: bool) -> t.Fluent:
        what = "function" if numeric else "predicate"
        name = word(node) if node.atom is None else str(node.atom).lower()
        if not name:
            raise node.error(f"expected '(' and the name of a {what}")
        predicate = self._predicates[chosen(node, name, self._predicates, what)]
        if predicate.numeric != numeric:
            raise node.error(f"{name} is not a {what}; see how the domain declares it")
        if len(node.parts[1:]) != len(predicate.parameters):
            raise node.error(f"{name} takes {len(predicate.parameters)} argument(s)")
        return t.Fluent(predicate.name, tuple(map(self._name, node.parts[1:])))

    def effects(self, node: Node) -> tuple[t.Effect, ...]:
        head = word(node)
        if head == "and" or (node.atom is None and not node.parts):
            return tuple(effect for part in node.parts[1:] for effect in self.effects(part))
        if head == "not":
            return (t.Assign(self._changed(*operands(node, "FACT")), t.ZERO),)
        if head in self._predicates and not any(part.parts for part in node.parts):
            return (t.Assign(self._changed(node), t.ONE),)
        if head == "when":
            condition, body = operands(node, "CONDITION", "EFFECT")
            return (t.When(self.condition(condition), self.effects(body)),)
        if head == "forall":
            return self._universal(node)
        if head == "probabilistic":
            return (self._chance(node),)
        if head in ("assign", "increase", "decrease", *_SCALES):
            return self._numeric(node)
        return (t.Assign(self._changed(node), t.ONE),)

    def axiom(self, node: Node) -> Axiom:
        head, body = operands(node, "(PREDICATE VARIABLES)", "CONDITION")
        predicate = self._predicates[chosen(head, word(head), self._predicates, "predicate")]
        declared = list(typed_list(head.parts[1:]))
        if len(declared) != len(predicate.parameters):
            raise head.error(f"{predicate.name} takes {len(predicate.parameters)} argument(s)")
        narrower = [
            is_of(t.Var(each.name), each.types)
            for each, parameter in zip(declared, predicate.parameters, strict=True)
            if each.types not in ((parameter.type,), (t.ANY,))
        ]
        condition = t.conjunction((*narrower, self.within(declared).condition(body)))
        return Axiom(predicate.name, tuple(t.Var(each.name) for each in declared), condition)

    @cached_property
    def _predicates(self) -> dict[str, Predicate]:
        return {predicate.name: predicate for predicate in self.schema.predicates}

    def _name(self, node: Node) -> t.Term:
        if node.atom is None:
            raise node.error("expected an object or a variable")
        name = str(node.atom).lower()
        if name.startswith("?"):
            if name not in self.variables:
                raise node.error(
                    f"{name} is not declared; add it to the parameters or a quantifier"
                )
            return t.Var(name)
        return t.Const(name if self.objects is None else chosen(node, name, self.objects, "object"))

    def _comparison(self, node: Node) -> t.Term:
        op: Any = word(node)
        sides = operands(node, "VALUE", "VALUE")
        names = [s.atom.lower() for s in sides if isinstance(s.atom, str)]
        if op == "=" and sum(self.schema.kinds.get(name) != "number" for name in names) == 2:
            return t.Compare(op, *map(self._name, sides))
        return t.Compare(op, *map(self.number, sides))

    def _bound(self, node: Node, what: str) -> tuple[list[Declared], Node]:
        listed, body = operands(node, "(VARIABLES)", what)
        declared = list(typed_list(listed.parts))
        if listed.atom is not None or not all(each.name.startswith("?") for each in declared):
            raise listed.error("expected variables, as in (?x - block)")
        for kind in (kind for each in declared for kind in each.types):
            chosen(listed, kind, [*self.schema.type_values, t.ANY], "type")
        return declared, body

    def _quantified(self, node: Node) -> t.Term:
        declared, body = self._bound(node, "CONDITION")
        inner, given = self.within(declared), t.conjunction(())
        if word(node) == "forall" and word(body) == "imply" and declared:
            given, term = map(inner.condition, operands(body, "CONDITION", "CONDITION"))
        else:
            term = inner.condition(body)
        for name, types in reversed(declared):
            if word(node) == "exists":
                term = t.disjunction([t.Exists(t.Var(name), kind, term) for kind in types])
            else:
                term = t.conjunction([t.ForAll(t.Var(name), kind, given, term) for kind in types])
            given = t.TRUE
        return term

    def _universal(self, node: Node) -> tuple[t.Effect, ...]:
        declared, body = self._bound(node, "EFFECT")
        effects = self.within(declared).effects(body)
        for name, types in reversed(declared):
            effects = tuple([t.Each(t.Var(name), kind, effects) for kind in types])
        return effects

    def _chance(self, node: Node) -> t.Chance:
        if len(node.parts) % 2 == 0:
            raise node.error("expected (probabilistic CHANCE EFFECT CHANCE EFFECT ...)")
        chances = [self._probability(part) for part in node.parts[1::2]]
        if sum(float(c.value) for c in chances if isinstance(c, t.Const)) > 1 + 1e-6:
            raise node.error("these chances add up to more than 1; lower one")
        return t.Chance(tuple(map(t.Branch, chances, map(self.effects, node.parts[2::2]))))

    def _probability(self, node: Node) -> t.Term:
        if node.atom is None:
            return self.number(node)
        try:
            chance = Fraction(node.atom)
        except (ValueError, ZeroDivisionError):
            chance = Fraction(-1)
        if not 0 <= chance <= 1:
            raise node.error("expected a chance, such as 0.3 or 1/3")
        return t.Const(float(chance))

    def _numeric(self, node: Node) -> tuple[t.Effect, ...]:
        head, (subject, amount) = word(node), operands(node, "FUNCTION", "NUMBER")
        name = word(subject) or str(subject.atom).lower()
        if name in ("reward", COST) and name not in self._predicates:
            return ()  # built into some dialects, and read by nothing but the metric
        fluent, value = self.fluent(subject, numeric=True), self.number(amount)
        if head in _SCALES:
            op: Any = _SCALES[head]
            return (t.Assign(fluent, t.Arithmetic(op, (fluent, value))),)
        if head == "assign":
            return (t.Assign(fluent, value),)
        return (t.Increase(fluent, value, 1 if head == "increase" else -1),)

    def _changed(self, node: Node) -> t.Fluent:
        fluent = self.fluent(node, numeric=False)
        if self._predicates[fluent.symbol].derived:
            raise node.error(f"{fluent.symbol} is derived, so no action may change it")
        return fluent


def keyed(parts: Sequence[Node]) -> dict[str, Node]:
    """What follows each keyword, such as :effect."""
    pairs = pairwise(parts)
    return {str(key.atom).lower(): value for key, value in pairs if str(key.atom).startswith(":")}
