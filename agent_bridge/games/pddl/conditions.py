"""Compiles conditions and numbers into functions of a world and of the variables' values.

A number without a value is NaN. As everywhere in the language, neither a comparison with it nor
the negation of one holds. A quantifier is a query, which joins the facts that its body needs.
"""

import math
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from functools import reduce

from drillmaster.agent_bridge.games.pddl.world import Atom, World
from drillmaster.kb import terms as t
from drillmaster.kb.notation import expression
from drillmaster.kb.relations import COMPARISONS

Bindings = dict[str, str]
Test = Callable[[World, Bindings], bool]
Number = Callable[[World, Bindings], float]
Query = Callable[[World, Bindings], Iterable[Bindings]]

TOLERANCE = 1e-9  # so that 0.1 + 0.2 equals 0.3
_OPERATIONS: dict[str, Callable[[float, float], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda a, b: a / b if b else math.nan,
}


def grounder(fluent: t.Fluent) -> Callable[[Bindings], Atom]:
    words = expression(fluent)
    return lambda bound: tuple([bound.get(word, word) for word in words])


def number(term: t.Term) -> Number:
    match term:
        case t.Fluent():
            atom = grounder(term)
            return lambda world, bound: world.facts.get(atom(bound), math.nan)
        case t.Arithmetic(op, operands):
            operation, parts = _OPERATIONS[op], [number(each) for each in operands]
            return lambda world, bound: reduce(operation, [part(world, bound) for part in parts])
    value = float(expression(term))
    return lambda world, bound: value


def condition(term: t.Term, known: Set[str]) -> Test:
    """`known` are the variables that have values by then."""
    match term := _inward(term):
        case t.And(parts) | t.Or(parts):
            join = all if isinstance(term, t.And) else any
            tests = [condition(part, known) for part in parts]
            return lambda world, bound: join(test(world, bound) for test in tests)
        case t.Exists(variable, kind, body):
            found = query({variable.name: kind}, body, known, repeats=True)
            return lambda world, bound: any(True for _ in found(world, bound))
        case t.ForAll():
            return _universal(term, known)
        case t.Not(t.Compare() as comparison):
            return _comparison(comparison, wanted=False)
        case t.Compare():
            return _comparison(term, wanted=True)
    fluent = term.part if isinstance(term, t.Not) else term
    assert isinstance(fluent, t.Fluent)
    atom, wanted = grounder(fluent), fluent is term
    return lambda world, bound: (atom(bound) in world.facts) is wanted


def query(
    variables: Mapping[str, str], term: t.Term, known: Set[str], repeats: bool = False
) -> Query:
    """The values of typed variables that satisfy the term; each once, unless `repeats` may come."""
    free, needs = dict(variables), list(_conjuncts(term))
    known = known - free.keys()
    if ready := [need for need in needs if not _mentions(need, free)]:
        test = condition(t.And(tuple(ready)), known)
        rest = query(free, t.And(tuple(n for n in needs if n not in ready)), known, repeats)
        return lambda world, bound: rest(world, bound) if test(world, bound) else ()
    if not free:
        return lambda world, bound: (bound,)
    if repeats and (opened := _opened(free, needs, known)):
        return opened
    atoms = [need for need in needs if isinstance(need, t.Fluent)]
    if atom := max(atoms, key=lambda a: sum(not _mentions(x, free) for x in a.args), default=None):
        needs.remove(atom)
        given = {name: free.pop(name) for name in list(free) if _mentions(atom, {name: ""})}
        first = _matching(atom, given)
    else:
        name = next(iter(free))
        given = {name: free.pop(name)}
        first = _any_object(name, given[name])
    rest = query(free, t.And(tuple(needs)), known | given.keys(), repeats)
    return lambda world, bound: (last for each in first(world, bound) for last in rest(world, each))


def _opened(free: dict[str, str], needs: list[t.Term], known: Set[str]) -> Query | None:
    """The same query with an `exists` or a lone `or` taken apart, so that its facts can be joined."""
    for need in needs:
        if isinstance(need, t.Exists) and need.variable.name not in (*free, *known):
            parts = tuple(need.body if each is need else each for each in needs)
            return query(free | {need.variable.name: need.type}, t.And(parts), known, True)
    if len(needs) == 1 and isinstance(needs[0], t.Or):
        ways = [query(free, part, known, True) for part in needs[0].parts]
        return lambda world, bound: (found for way in ways for found in way(world, bound))
    return None


def _any_object(variable: str, kind: str) -> Query:
    return lambda world, bound: ({**bound, variable: name} for name in world.members[kind])


def _matching(fluent: t.Fluent, variables: Mapping[str, str]) -> Query:
    words, ground = expression(fluent), grounder(fluent)
    places = {name: words.index(name) for name in variables}
    fixed = next((at for at in range(1, len(words)) if words[at] not in variables), None)

    def matches(world: World, bound: Bindings) -> Iterator[Bindings]:
        key = (words[0], fixed, bound.get(words[fixed], words[fixed])) if fixed else words[0]
        for atom in world.index.get(key, ()):
            found = bound.copy()
            for name, at in places.items():
                if atom[at] not in world.members[variables[name]]:
                    break
                found[name] = atom[at]
            else:
                if ground(found) == atom:
                    yield found

    return matches


def _universal(term: t.ForAll, known: Set[str]) -> Test:
    name, claim = term.variable.name, t.Or((t.Not(term.given), term.body))
    if not any(isinstance(node, t.Compare) and _is_numeric(node) for node in t.nodes(claim)):
        broken = condition(t.Exists(term.variable, term.type, t.Not(claim)), known)
        return lambda world, bound: not broken(world, bound)
    # Here the claim may be unknown, so that it is not enough to find no counterexample.
    each, test = _any_object(name, term.type), condition(claim, known | {name})
    return lambda world, bound: all(test(world, one) for one in each(world, bound))


def _comparison(term: t.Compare, wanted: bool) -> Test:
    if not _is_numeric(term):
        _, a, b = expression(term)
        return lambda world, bound: (bound.get(a, a) == bound.get(b, b)) is wanted
    left, right, compare = number(term.left), number(term.right), COMPARISONS[term.op]

    def test(world: World, bound: Bindings) -> bool:
        gap = left(world, bound) - right(world, bound)
        return not math.isnan(gap) and compare(gap * (abs(gap) > TOLERANCE), 0) is wanted

    return test


def _is_numeric(term: t.Compare) -> bool:
    return not isinstance(expression(term.left), str)


def _inward(term: t.Term) -> t.Term:
    """The term with no `not` at its top, except around a fact or a comparison."""
    match term:
        case t.Not(t.Not(part)) | t.And((part,)) | t.Or((part,)):
            return _inward(part)
        case t.Not(t.And(parts)):
            return _inward(t.Or(tuple(map(t.Not, parts))))
        case t.Not(t.Or(parts)):
            return _inward(t.And(tuple(map(t.Not, parts))))
        case t.Not(t.Exists(variable, kind, body)):
            return t.ForAll(variable, kind, t.TRUE, t.Not(body))
        case t.Not(t.ForAll(variable, kind, given, body)):
            return t.Exists(variable, kind, t.And((given, t.Not(body))))
    return term


def negated_symbols(term: t.Term) -> Iterator[str]:
    match _inward(term):
        case t.Not(t.Fluent(symbol)):
            yield symbol
        case t.And(parts) | t.Or(parts):
            yield from (symbol for part in parts for symbol in negated_symbols(part))
        case t.Exists(_, _, body):
            yield from negated_symbols(body)
        case t.ForAll(_, _, given, body):
            yield from negated_symbols(t.Or((t.Not(given), body)))


def _conjuncts(term: t.Term) -> Iterator[t.Term]:
    if isinstance(term := _inward(term), t.And):
        yield from (each for part in term.parts for each in _conjuncts(part))
    else:
        yield term


def _mentions(term: t.Term, variables: Mapping[str, str]) -> bool:
    return any(isinstance(node, t.Var) and node.name in variables for node in t.nodes(term))
