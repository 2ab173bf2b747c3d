"""Reads goals and commands, in the thesis's form or the short one, and checks them on a schema."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from drillmaster.kb.errors import InputError, pick
from drillmaster.kb.relations import COMPARISONS, Command, Expr, Id, Relation
from drillmaster.kb.schema import Parameter, Schema
from drillmaster.kb.state import ANY_TYPE
from drillmaster.kb.syntax import Node, as_name


@dataclass(frozen=True)
class Reader:
    """`units` maps the ids that may be named to their types; None allows any id."""

    schema: Schema
    units: Mapping[Id, Any] | None = None
    size: Collection[float] = ()

    def goal(self, source: str) -> Relation:
        return self._relation(_parsed(source))

    def command(self, source: str) -> Command:
        node = _parsed(source)
        signature = self.schema.command[self._head(node, self.schema.command, "command")]
        nodes = _operands(node, *(parameter.name for parameter in signature.parameters))
        return (signature.name, *map(self._argument, signature.parameters, nodes))

    def _relation(self, node: Node) -> Relation:
        if _tag(node) != "atr":
            known = ["and", "or", "not", *COMPARISONS, *self.schema.goals, *self._terms()]
            head = self._head(node, known, "relation")
            if head in ("and", "or"):
                if len(node.parts) < 2:
                    raise node.error(f"({head} ...) needs at least one relation")
                return (head, *map(self._relation, node.parts[1:]))
            if head == "not":
                return (head, self._relation(*_operands(node, "relation")))
            if head in COMPARISONS:
                return self._comparison(head, node)
            if head in self.schema.goals:
                _operands(node)
                return Reader(self.schema).goal(self.schema.goals[head])
        term: Relation = self._term(node)
        if self._kind(term) != "flag":
            raise node.error(f"{term[0]} is a value; compare it, as in (>= ({term[0]} ...) 1)")
        return term

    def _comparison(self, head: str, node: Node) -> Relation:
        nodes = _operands(node, "value", "value")
        terms = [self._term(side) for side in nodes]
        if not isinstance(terms[0], tuple) and head == "=":
            terms, nodes = terms[::-1], nodes[::-1]
        left, right = terms
        if head == "=" and self._kind(left) == "flag" and not isinstance(right, tuple):
            true = self._pick(nodes[1], ("1", "true", "0", "false"), "truth value", right)
            return (*left,) if true in ("1", "true") else ("not", left)
        if head == "=" and self._kind(left) in ("name", "entity"):
            if left[0] == self.schema.role.get("owner"):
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
            return node.atom
        if _tag(node) == "val":
            [value] = _operands(node, "value")
            if value.atom is None:
                raise value.error("expected a number or a name")
            return value.atom
        if _tag(node) == "atr":
            node = Node(node.source, node.offset, None, node.parts[1:])
        name = self._terms()[self._head(node, self._terms(), "attribute")]
        if name == "count":
            kind, owner = _operands(node, "type", "owner")
            kinds = [*self.schema.type_values, ANY_TYPE]
            return (name, self._pick(kind, kinds, "type"), self._owner(owner))
        if name in self.schema.attribute:
            return (name, *map(self._entity, _operands(node, "unit")))
        return (name, *map(self._entity, _operands(node, "unit", "unit")))

    def _terms(self) -> dict[str, str]:
        """Every word that can head a term, with the name that it stands for."""
        names = {word: a.name for a in self.schema.attributes for word in (a.name, *a.aliases)}
        pairs = [f.name for f in self.schema.figures if f.role != "over_time"]
        return names | {name: name for name in ("count", "distance", *pairs)}

    def _kind(self, term: Expr) -> str:
        if not isinstance(term, tuple):
            return "name" if isinstance(term, str) else "number"
        attribute = self.schema.attribute.get(term[0])
        return attribute.kind if attribute else "number"

    def _owner(self, node: Node) -> str:
        return self._pick(node, self.schema.owners, "owner")

    def _entity(self, node: Node) -> Id:
        if _tag(node) == "ent":
            entity = self._entity(*_operands(node, "id"))
            named = str(node.parts[0].atom).partition(":")[2]
            kind = self._pick(node.parts[0], self.schema.type_values, "type", named)
            if self.units and self.units.get(entity, kind) != kind:
                raise node.error(f"unit {entity} is a {self.units[entity]}; correct the type or id")
            return entity
        if not isinstance(node.atom, int | str):
            raise node.error("expected a unit's id")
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
