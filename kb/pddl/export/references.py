"""Turns each attribute whose value is an entity or a name into a predicate with one more argument.

A reference that the precondition goes through becomes a parameter, so `(open (at ?unit))` is written
`(at ?unit ?at) (open ?at)`. Any other is bound by a quantifier where it stands.
"""

from collections.abc import Callable, Iterable
from itertools import count

from drillmaster.kb import terms as t
from drillmaster.kb.pddl.export.creation import NEXT
from drillmaster.kb.pddl.export.logic import (
    THING,
    Draft,
    all_of,
    fluents,
    literal,
    rewritten,
    when,
)


class References:
    """For one action, or one goal."""

    def __init__(self, is_thing: Callable[[t.Term], bool], tree: object) -> None:
        self._is_thing = is_thing
        self._taken = {node for node in t.nodes(tree) if isinstance(node, t.Var)}
        self._bound: dict[t.Fluent, t.Term] = {}
        self._new = {f.args[0] for f in fluents(tree) if f.symbol == NEXT}

    def lowered(self, draft: Draft) -> Draft:
        parameters = dict(draft.parameters)
        parts = t.conjuncts(draft.condition)
        for part in sorted(parts, key=lambda part: self._equation(part) is None):
            atom = part.part if isinstance(part, t.Not) else part
            while isinstance(atom, t.Fluent | t.Compare):
                atom = self._known(atom)
                if equation := self._equation(atom):
                    self._bound.update([] if isinstance(part, t.Not) else [equation])
                    break
                if not (reference := self._innermost(atom)):
                    break
                self._bound[reference] = variable = self._fresh(reference)
                parameters[variable] = THING
        condition = all_of(
            [*map(_fact, self._bound, self._bound.values()), *map(self.condition, parts)]
        )
        return Draft(draft.name, parameters, condition, self._effects(draft.effects))

    def condition(self, term: t.Term) -> t.Term:
        return rewritten(self._known(term), self._literal)

    def _known(self, term: t.Term) -> t.Term:
        while (simpler := t.replaced(term, self._bound)) != term:
            term = simpler
        return term

    def _innermost(self, tree: object) -> t.Fluent | None:
        return next(filter(self._is_direct, fluents(tree)), None)

    def _is_direct(self, term: t.Term) -> bool:
        return isinstance(term, t.Fluent) and self._is_thing(term) and not any(fluents(term.args))

    def _equation(self, atom: t.Term) -> tuple[t.Fluent, t.Term] | None:
        """A reference, and the variable or constant that the atom says it is."""
        if isinstance(atom, t.Compare) and atom.op == "=":
            for left, right in ((atom.left, atom.right), (atom.right, atom.left)):
                if isinstance(left, t.Fluent) and self._is_direct(left) and not any(fluents(right)):
                    return left, right
        return None

    def _fresh(self, reference: t.Fluent) -> t.Var:
        names = (t.Var(f"?{reference.symbol}{n if n > 1 else ''}") for n in count(1))
        variable = next(name for name in names if name not in self._taken)
        self._taken.add(variable)
        return variable

    def _literal(self, atom: t.Term, positive: bool) -> t.Term:
        if equation := self._equation(atom):
            return literal(_fact(*equation), positive)
        if reference := self._innermost(
            (atom.start, atom.goal) if isinstance(atom, t.Reachable) else atom
        ):
            variable = self._fresh(reference)
            rest = self._literal(t.replaced(atom, {reference: variable}), positive)
            return t.Exists(variable, THING, all_of([_fact(reference, variable), rest]))
        if isinstance(atom, t.Reachable):
            link = self.condition(atom.link)
            atom = t.Reachable(atom.start, atom.goal, atom.source, atom.target, atom.type, link)
        return literal(atom, positive)

    def _effects(self, effects: Iterable[t.Effect]) -> tuple[t.Effect, ...]:
        return tuple(each for effect in effects for each in self._effect(effect))

    def _effect(self, effect: t.Effect) -> tuple[t.Effect, ...]:
        match effect:
            case t.When(condition, inner):
                return when(self.condition(condition), self._effects(inner))
            case t.Each(variable, kind, inner):
                return (t.Each(variable, kind, self._effects(inner)),)
            case t.Chance(branches):
                each = (t.Branch(b.probability, self._effects(b.effects)) for b in branches)
                return (t.Chance(tuple(each)),)
            case t.Assign(fluent, value) | t.Increase(fluent, value):
                return self._write(effect, tuple(map(self._known, (*fluent.args, value))))
        raise TypeError(effect)

    def _write(
        self, effect: t.Assign | t.Increase, terms: tuple[t.Term, ...]
    ) -> tuple[t.Effect, ...]:
        """`terms` stand for the fluent's arguments and then the value."""
        if reference := self._innermost(terms):
            variable = self._fresh(reference)
            inner = self._write(
                effect, tuple(t.replaced(term, {reference: variable}) for term in terms)
            )
            return (t.Each(variable, THING, when(_fact(reference, variable), inner)),)
        fluent, value = t.Fluent(effect.fluent.symbol, terms[:-1]), terms[-1]
        if isinstance(effect, t.Increase):
            return (t.Increase(fluent, value, effect.sign),)
        if not self._is_thing(fluent):
            return (t.Assign(fluent, value),)
        added = t.Assign(_fact(fluent, value), t.ONE)
        if self._new.intersection(fluent.args):
            return (added,)
        if old := self._bound.get(fluent):
            return () if old == value else (t.Assign(_fact(fluent, old), t.ZERO), added)
        was = _fact(fluent, old := self._fresh(fluent))
        other = all_of([was, t.Not(t.Compare("=", old, value))])
        return (t.Each(old, THING, when(other, [t.Assign(was, t.ZERO)])), added)


def _fact(reference: t.Fluent, value: t.Term) -> t.Fluent:
    return t.Fluent(reference.symbol, (*reference.args, value))
