"""Reads goals and commands, in the thesis's form or the short one, and checks them on a schema."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Any, NoReturn

from drillmaster.kb.errors import InputError, pick
from drillmaster.kb.relations import (
    COMPARISONS,
    MOST,
    Command,
    Expr,
    Id,
    Relation,
    is_variable,
    text,
)
from drillmaster.kb.schema import TERRAIN, Parameter, Schema
from drillmaster.kb.state import ANY_TYPE
from drillmaster.kb.syntax import Node, as_name, parse
from drillmaster.kb.terms import ANY, TYPE

MAX_VARIABLES = 4  # of nested quantifiers, each of which multiplies the work


@dataclass(frozen=True)
class Reader:
    """`units` maps the ids that may be named to their types; None allows any id."""

    schema: Schema
    units: Mapping[Id, Any] | None = None
    size: Collection[float] = ()
    references: bool = True  # an entity may be named by a value, as in (at van)
    variables: tuple[str, ...] = ()  # of the quantifiers around

    def goal(self, source: str) -> Relation:
        return self._relation(_parsed(source), is_whole=True)

    def command(self, source: str) -> Command:
        return self._command(_parsed(source))

    def checked(self, command: Command) -> Command:
        """One that no person typed, and so needs no grammar."""
        return self._command(parse(text(command)))

    def _command(self, node: Node) -> Command:
        signature = self.schema.command[self._head(node, self.schema.command, "command")]
        nodes = _operands(node, *(parameter.name for parameter in signature.parameters))
        if reference := next((n for n in nodes if n.parts and not _tag(n)), None):
            raise reference.error("expected an id, a name or a number")
        return (signature.name, *map(self._argument, signature.parameters, nodes))

    def _relation(self, node: Node, is_whole: bool = False) -> Relation:
        if _tag(node) != "atr":
            words = self._general("exists", "forall", "imply", MOST)
            known = ["and", "or", "not", *COMPARISONS, *self.schema.goals, *self._terms(), *words]
            head = self._head(node, known, "relation")
            if head in self.schema.goals:
                _operands(node)
                goal = Reader(self.schema, references=self.references).goal(self.schema.goals[head])
                return goal if is_whole or goal[0] != MOST else _refuse_inner_most(node)
            if head == MOST and head in words and not is_whole:
                _refuse_inner_most(node)
            if head in words and head in ("exists", "forall"):
                return self._quantified(head, *_operands(node, "(?name - type)", "relation"))
            if head in words and head == "imply":
                return (head, *map(self._relation, _operands(node, "relation", "relation")))
            if head in ("and", "or", *words):
                if len(node.parts) < 2:
                    raise node.error(f"({head} ...) needs at least one relation")
                return (head, *map(self._relation, node.parts[1:]))
            if head == "not":
                return (head, self._relation(_operands(node, "relation")[0]))
            if head in COMPARISONS:
                return self._comparison(head, node)
        term: Relation = self._term(node)
        if self._kind(term) != "flag":
            raise node.error(f"{term[0]} is a value; compare it, as in (>= ({term[0]} ...) 1)")
        return term

    def _quantified(self, head: str, declaration: Node, body: Node) -> Relation:
        """One quantifier for each of the variables in (?a ?b - TYPE ?c)."""
        names: list[str] = []
        types: list[str] = []
        parts = iter(declaration.parts)
        for part in parts:
            if is_variable(part.atom):
                names.append(str(part.atom))
            elif part.atom == "-" and len(types) < len(names) and (kind := next(parts, None)):
                named = self._pick(kind, [*self.schema.type_values, ANY, ANY_TYPE], "type")
                types += [ANY if named == ANY_TYPE else named] * (len(names) - len(types))
            else:
                raise part.error("expected a variable and its type, as in (?d - door)")
        if not names or len(self.variables) + len(names) > MAX_VARIABLES:
            raise declaration.error(f"expected 1 to {MAX_VARIABLES} variables, as in (?d - door)")
        relation = replace(self, variables=(*self.variables, *names))._relation(body)
        for name, of in reversed(list(zip_longest(names, types, fillvalue=ANY))):
            relation = (head, (name, "-", of), relation)
        return relation

    def _general(self, *words: str) -> list[str]:
        """Those of the words that are of use in this game."""
        return [word for word in words if word not in self.schema.kinds]

    def _comparison(self, head: str, node: Node) -> Relation:
        nodes = _operands(node, "value", "value")
        terms = [self._term(side) for side in nodes]
        if not (isinstance(terms[0], tuple) or is_variable(terms[0])) and head == "=":
            terms, nodes = terms[::-1], nodes[::-1]
        left, right = terms
        if head == "=" and self._kind(left) == "flag" and not isinstance(right, tuple):
            true = self._pick(nodes[1], ("1", "true", "0", "false"), "truth value", right)
            return (*left,) if true in ("1", "true") else ("not", left)
        if head == "=" and self._kind(left) in ("name", "entity"):
            if is_variable(left) or (self._general("exists") and isinstance(right, tuple)):
                return (head, left, right)
            if left[0] == TYPE:
                right = self._pick(nodes[1], self.schema.type_values, "type", right)
            elif left[0] == self.schema.role.get("owner"):
                right = self._pick(nodes[1], self.schema.owners, "owner", right)
            elif self._kind(left) == "name" and isinstance(nodes[1].atom, int | float):
                right = as_name(nodes[1].word())
            return (head, left, right)
        for term, side in zip(terms, nodes, strict=True):
            if self._kind(term) not in ("number", "flag"):
                raise side.error("expected a number or a value such as (hp 1)")
        return (head, left, right)

    def _term(self, node: Node) -> Expr:
        if node.atom is not None:
            return self._entity(node) if is_variable(node.atom) else node.atom
        if _tag(node) == "val":
            [value] = _operands(node, "value")
            if value.atom is None:
                raise value.error("expected a number or a name")
            return value.atom
        if _tag(node) == "atr":
            node = Node(node.source, node.offset, None, node.parts[1:])
        name = self._terms()[self._head(node, self._terms(), "attribute")]
        if name == "count":
            needs_owner = "owner" in self.schema.role or len(node.parts) > 2
            kind, *owner = _operands(node, "type", *["owner"] * needs_owner)
            kinds = [*self.schema.type_values, ANY_TYPE]
            whose = self._owner(*owner) if owner else self.schema.player
            return (name, self._pick(kind, kinds, "type"), whose)
        if name in self.schema.attribute:
            return (name, *map(self._entity, _operands(node, "unit")))
        if predicate := next((p for p in self.schema.predicates if p.name == name), None):
            nodes = _operands(node, *(parameter.name for parameter in predicate.parameters))
            return (name, *map(self._argument, predicate.parameters, nodes))
        if name == TERRAIN:
            cell = [Parameter("x", "x"), Parameter("y", "y")]
            return (name, *map(self._argument, cell, _operands(node, "x", "y")))
        operands = {"frame": (), TYPE: ("unit",)}.get(name, ("unit", "unit"))
        return (name, *map(self._entity, _operands(node, *operands)))

    def _terms(self) -> dict[str, str]:
        """Every word that can head a term, with the name that it stands for."""
        names = {word: a.name for a in self.schema.attributes for word in (a.name, *a.aliases)}
        pairs = [f.name for f in self.schema.figures if f.role != "over_time"]
        metrics = ("manhattan", "chebyshev") if self.schema.position else ()
        others = ("count", "distance", *pairs, *self._general("frame", TYPE, *metrics))
        return names | {name: name for name in (*self.schema.kinds, *others)}

    def _kind(self, term: Expr) -> str:
        if not isinstance(term, tuple):
            return "entity" if is_variable(term) else "name" if isinstance(term, str) else "number"
        return "name" if term[0] == TYPE else self.schema.kinds.get(term[0], "number")

    def _owner(self, node: Node) -> str:
        return self._pick(node, self.schema.owners, "owner")

    def _entity(self, node: Node) -> Expr:
        if _tag(node) == "ent":
            entity = self._entity(*_operands(node, "id"))
            named = str(node.parts[0].atom).partition(":")[2]
            kind = self._pick(node.parts[0], self.schema.type_values, "type", named)
            if self.units and self.units.get(entity, kind) != kind:
                raise node.error(f"unit {entity} is a {self.units[entity]}; correct the type or id")
            return entity
        if node.parts and self.references:
            if self._kind(reference := self._term(node)) != "entity":
                raise node.error("expected a unit's id, or a value that is one")
            return reference
        if not isinstance(node.atom, int | str):
            raise node.error("expected a unit's id")
        if is_variable(node.atom):
            if node.atom not in self.variables:
                raise node.error(f"{node.atom} needs an (exists ...) or (forall ...) around it")
            return node.atom
        if self.units is None and isinstance(node.atom, int):
            return node.atom
        if str(node.atom).lower() == self.schema.player.lower():
            return self.schema.player
        if self.units is None or node.atom in self.units:
            return node.atom
        ids = ", ".join(str(unit) for unit in list(self.units)[:20])
        raise node.error(f"the map has no unit {node.atom}; its units are {ids or 'none'}")

    def _argument(self, parameter: Parameter, node: Node) -> Expr:
        if parameter.kind in ("actor", "entity"):
            return self._entity(node)
        if parameter.kind == "type":
            return self._pick(node, self.schema.type_values, "type")
        if parameter.kind == "choice":
            return self._pick(node, parameter.choices, parameter.name)
        value = self._term(node) if _tag(node) == "val" else node.atom
        if not isinstance(value, int | float):
            raise node.error(f"expected a number for {parameter.name}")
        limit = dict(zip("xy", self.size, strict=False)).get(parameter.kind)
        if limit is not None and not 0 <= value <= limit:
            raise node.error(f"{value} is off the map; use 0 to {limit:g}")
        return value

    def _head(self, node: Node, known: Iterable[str], what: str) -> str:
        if not node.parts or node.parts[0].atom is None:
            raise node.error(f"expected '(' and the name of a {what}")
        return self._pick(node.parts[0], known, what)

    @staticmethod
    def _pick(node: Node, known: Iterable[str], what: str, word: object = None) -> str:
        try:
            return pick(node.expression() if word is None else word, known, what)
        except InputError as fault:
            raise node.error(fault) from None


def _refuse_inner_most(node: Node) -> NoReturn:
    raise node.error("(most ...) must be the whole goal; move what is around it into its parts")


def _parsed(source: str) -> Node:
    from drillmaster.kb.grammar import parse_relation  # lark is slow to load

    return parse_relation(source)


def _tag(node: Node) -> str:
    """`atr`, `ent` or `val` if the node is in the thesis's form."""
    tag, colon, _ = str(node.parts[0].atom if node.parts else "").partition(":")
    return tag.lower() if colon else ""


def _operands(node: Node, *names: str) -> tuple[Node, ...]:
    head, *operands = node.parts
    if len(operands) != len(names):
        shape = " ".join([str(head.atom), *(name.upper() for name in names)])
        raise node.error(f"expected ({shape}), found {len(operands)} operand(s)")
    return tuple(operands)
