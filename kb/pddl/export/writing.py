"""Terms that PDDL can say, as its expressions.

Its grammar lets `when` stand inside `forall` but in no other `when`, and some readers take only one
`forall`. So each effect is written under one list of variables and one condition.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from drillmaster.kb import terms as t
from drillmaster.kb.pddl.domain import Action
from drillmaster.kb.pddl.export.logic import Draft, all_of
from drillmaster.kb.relations import Expr, Relation, Value
from drillmaster.kb.schema import Kind


class Context(NamedTuple):
    variables: tuple[tuple[t.Var, str], ...] = ()
    condition: t.Term = t.TRUE


@dataclass
class Writer:
    """It notes the symbols that it has written, and makes an axiom of each `Reachable`."""

    kinds: Mapping[str, Kind]  # any other symbol is a predicate
    symbol: Callable[[str], str]
    constant: Callable[[Value], str]
    variable: Callable[[str], str]
    root: str  # the type of every object
    arities: dict[str, int] = field(default_factory=dict)
    axioms: dict[t.Term, Relation] = field(default_factory=dict)

    def action(self, draft: Draft) -> Action:
        parameters = [(self.variable(v.name), kind) for v, kind in draft.parameters.items()]
        needs = list(map(self.condition, t.conjuncts(draft.condition)))
        return Action(draft.name, parameters, needs, self._effects(draft.effects))

    def condition(self, term: t.Term) -> Relation:
        match term:
            case t.Fluent():
                return self.fluent(term)
            case t.Not(part):
                return ("not", self.condition(part))
            case t.And(parts) | t.Or(parts):
                return ("and" if isinstance(term, t.And) else "or", *map(self.condition, parts))
            case t.Exists(variable, kind, body):
                return ("exists", self._typed([(variable, kind)]), self.condition(body))
            case t.ForAll(variable, kind, given, body):
                claim = self.condition(body)
                claim = claim if given == t.TRUE else ("imply", self.condition(given), claim)
                return ("forall", self._typed([(variable, kind)]), claim)
            case t.Compare(op, left, right):
                numeric = any(isinstance(side, t.Fluent | t.Arithmetic) for side in (left, right))
                return (op, *map(self._number if numeric else self._object, (left, right)))
            case t.Reachable():
                return self._reachable(term)
        raise TypeError(term)

    def fluent(self, fluent: t.Fluent) -> Relation:
        self.arities.setdefault(fluent.symbol, len(fluent.args))
        return (self.symbol(fluent.symbol), *map(self._object, fluent.args))

    def _object(self, term: t.Term) -> str:
        assert isinstance(term, t.Var | t.Const)
        return self.variable(term.name) if isinstance(term, t.Var) else self.constant(term.value)

    def _number(self, term: t.Term) -> Expr:
        if isinstance(term, t.Arithmetic):
            return (term.op, *map(self._number, term.operands))
        return term.value if isinstance(term, t.Const) else self.condition(term)

    def _typed(self, variables: Iterable[tuple[t.Var, str]]) -> Relation:
        return tuple(word for v, kind in variables for word in (self.variable(v.name), "-", kind))

    def _reachable(self, term: t.Reachable) -> Relation:
        inside = list(t.nodes(term.link))
        bound = {term.source, term.target}
        bound |= {node.variable for node in inside if isinstance(node, t.Exists | t.ForAll)}
        free = tuple(dict.fromkeys(n for n in inside if isinstance(n, t.Var) and n not in bound))
        rule = t.Exists(term.source, term.type, t.Exists(term.target, term.type, term.link))
        number = 1 + [*self.axioms, rule].index(rule)
        symbol, end = f"reachable {number}", t.Var("?end-of-way")
        if rule not in self.axioms:
            self.axioms[rule] = ()  # its link may hold another
            onward = all_of([term.link, t.Fluent(symbol, (term.target, end, *free))])
            body = t.Or(
                (t.Compare("=", term.source, end), t.Exists(term.target, term.type, onward))
            )
            head = self._typed((variable, self.root) for variable in (term.source, end, *free))
            self.axioms[rule] = (":derived", (self.symbol(symbol), *head), self.condition(body))
        return self.fluent(t.Fluent(symbol, (term.start, term.goal, *free)))

    def _effects(self, effects: Iterable[t.Effect]) -> list[Relation]:
        blocks: dict[Context, list[Relation]] = {}
        for context, effect in _flattened(effects, Context()):
            block = blocks.setdefault(context, [])
            if (written := self._effect(effect)) not in block or isinstance(effect, t.Increase):
                block.append(written)
        found = blocks.pop(Context(), [])
        for (variables, condition), block in blocks.items():
            whole = _joined(block)
            whole = whole if condition == t.TRUE else ("when", self.condition(condition), whole)
            found.append(("forall", self._typed(variables), whole) if variables else whole)
        return found

    def _effect(self, effect: t.Effect) -> Relation:
        match effect:
            case t.Assign(fluent, value) if self.kinds.get(fluent.symbol) == "number":
                return ("assign", self.fluent(fluent), self._number(value))
            case t.Assign(fluent, value):
                return self.condition(t.Not(fluent) if value == t.ZERO else fluent)
            case t.Increase(fluent, amount, sign):
                way = "increase" if sign > 0 else "decrease"
                return (way, self.fluent(fluent), self._number(amount))
            case t.Chance(branches):
                pairs = (
                    (self._number(b.probability), _joined(self._effects(b.effects)))
                    for b in branches
                )
                return ("probabilistic", *(part for pair in pairs for part in pair))
        raise TypeError(effect)


def _joined(effects: list[Relation]) -> Relation:
    return effects[0] if len(effects) == 1 else ("and", *effects)


def _flattened(effects: Iterable[t.Effect], context: Context) -> Iterator[tuple[Context, t.Effect]]:
    for effect in effects:
        match effect:
            case t.When(condition, inner):
                if (both := all_of([context.condition, condition])) != t.FALSE:
                    yield from _flattened(inner, Context(context.variables, both))
            case t.Each(variable, kind, inner):
                own = variable  # the outer condition is about to fall under this quantifier
                while own in t.nodes(context):
                    own = t.Var(f"{own.name}-1")
                inner = tuple(t.replaced(each, {variable: own}) for each in inner)
                variables = (*context.variables, (own, kind))
                yield from _flattened(inner, Context(variables, context.condition))
            case _:
                yield context, effect
