"""Puts a quantifier in place of what is looked up by a condition: a cell's terrain, or the entity there.

PDDL's arguments are objects, so each cell is one, with its coordinates as functions.
"""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from msgspec.structs import astuple

from drillmaster.kb import terms as t
from drillmaster.kb.pddl.export.logic import THING, Simple, fluents, when
from drillmaster.kb.relations import Value
from drillmaster.kb.schema import TERRAIN
from drillmaster.kb.state import Ground

CELL, AXES = "is cell", ("cell x", "cell y")  # no schema has a symbol with a space in it
NOBODY = t.Const(t.NOTHING)


class Lookup(NamedTuple):
    """The `term` is the `value` for the object that meets the condition."""

    term: t.Term
    variable: t.Var
    type: str
    given: t.Term
    value: t.Term

    def condition(self, literal: t.Term) -> t.Term:
        there = t.replaced(literal, {self.term: self.value})
        if self.type == THING:
            return t.Exists(self.variable, THING, t.And((self.given, there)))
        empty = t.replaced(literal, {self.term: NOBODY})
        each = t.ForAll(self.variable, self.type, self.given, there)
        return t.And((each, t.Or((self._some, empty if _has_subjects(empty) else t.FALSE))))

    def effects(self, effect: Simple) -> tuple[t.Effect, ...]:
        there, empty = (t.replaced(effect, {self.term: each}) for each in (self.value, NOBODY))
        without = [empty] if self.type != THING and _has_subjects(empty) else []
        each = t.Each(self.variable, self.type, when(self.given, [there]))
        return (each, *when(t.Not(self._some), without))

    @property
    def _some(self) -> t.Term:
        return t.Exists(self.variable, self.type, self.given)


def first_lookup(tree: t.Node) -> Lookup | None:
    if (term := next(_looked_up(tree), None)) is None:
        return None
    taken = set(t.nodes(tree))
    stem = "?there" if isinstance(term, t.Aggregate) else "?cell"
    own = next(name for name in (t.Var(f"{stem}{n}") for n in count(1)) if name not in taken)
    if isinstance(term, t.Aggregate):
        given, value = (t.replaced(part, {term.variable: own}) for part in (term.given, term.term))
        return Lookup(term, own, term.type, given, value)
    place = (t.Compare("=", t.Fluent(a, (own,)), at) for a, at in zip(AXES, term.args, strict=True))
    given = t.And((t.Fluent(CELL, (own,)), *place))
    return Lookup(term, own, THING, given, t.Fluent(TERRAIN, (own,)))


def cell_facts(fluent: Ground, kind: Value) -> dict[Ground, Value]:
    """For a state's `(terrain x y)`."""
    _, x, y = fluent
    cell = f"cell {x} {y}"
    return {(CELL, cell): 1, (AXES[0], cell): x, (AXES[1], cell): y, (TERRAIN, cell): kind}


def _looked_up(tree: object) -> Iterator[t.Fluent | t.Aggregate]:
    """But for those under another quantifier, whose variable they may speak of."""
    if isinstance(tree, t.Aggregate):
        yield from [tree] if tree.op == "one" else []
    elif isinstance(tree, t.Fluent) and tree.symbol == TERRAIN and len(tree.args) == len(AXES):
        yield tree
    elif isinstance(tree, t.Node | tuple) and not isinstance(
        tree, t.Exists | t.ForAll | t.Reachable
    ):
        for part in astuple(tree) if isinstance(tree, t.Node) else tree:
            yield from _looked_up(part)


def _has_subjects(tree: t.Node) -> bool:
    """An attribute of nothing is unknown."""
    return not any(NOBODY in fluent.args for fluent in fluents(tree))
