"""Reads the conditions that were found over given measures as separate causes.

A cause is a conjunction of preconditions that is enough by itself, so causes may overlap.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import combinations, islice, product

import numpy as np
from msgspec.structs import replace

from drillmaster.kb import terms as t
from drillmaster.kb.events import Precondition
from drillmaster.kb.relations import Expr
from drillmaster.learner.conditions import Conditions, Fit
from drillmaster.learner.timeline import Mask
from drillmaster.priors.rts.learning.margins import Cause, Causes, Margins, gaps
from drillmaster.priors.rts.learning.measures import Measures

OPPOSITE = {">=": "<=", "<=": ">=", "in": "not in", "not in": "in"}
MAX_WAYS = 50  # in which a condition can hold, that are weighed
MAX_CAUSES = 6
MAX_SHARP = 3
FEW = 30  # rows on the rarer side; experiments leave only one for each cause


def causes(measures: Measures, occurred: Mask, spared: Mask, longest: int = 3) -> Causes:
    """What tells the rows in which something occurred from those that were spared.

    No cause has more than `longest` tests.
    """
    if not (occurred.any() and spared.any() and measures.columns):
        return ()
    is_scarce = bool(min(occurred.sum(), spared.sum()) < FEW)
    conditions = Conditions(
        lambda: measures.table(occurred, spared), lambda _: (), is_scarce, slopes=False
    )
    margins = Margins(measures, occurred, spared)
    # One test of the search is a cause of many parts or, seen from the other side, many causes.
    views = (
        _likely(conditions.fit(occurred, spared)),
        t.negation(_likely(conditions.fit(spared, occurred))),
    )
    rivals = dict.fromkeys(tuple(_covering(view, measures, occurred)) for view in views)
    return min((margins.fitted(rival, longest) for rival in rivals), key=margins.length)


def sharp_causes(measures: Measures, occurred: Mask, spared: Mask) -> Causes:
    """A few single tests of flags and names that account for every occurrence; else none.

    Each is that the value is none of those in the rows that were spared.
    """
    tests = (_unlike(measures, expr, spared) for expr in measures.columns if spared.any())
    rows = {test: measures.chance(test) > 0.5 for test in tests if test}
    for size in range(1, min(MAX_SHARP, int(occurred.sum())) + 1):
        exact = [
            chosen
            for chosen in combinations(rows, size)
            if np.any([rows[test] for test in chosen], axis=0)[occurred].all()
        ]
        if exact:
            best = min(exact, key=lambda chosen: sum(measures.costs[c.quantity] for c in chosen))
            return tuple(Cause((test,)) for test in best)
    return ()


def _unlike(measures: Measures, expr: Expr, spared: Mask) -> Precondition | None:
    seen, kind = np.unique(measures.columns[expr][spared]), measures.by_expr[expr].kind
    if kind not in ("flag", "name") or len(seen) == len(measures.levels[expr]):
        return None
    if kind == "flag":
        return Precondition(expr, "<=" if seen[0] else ">=", 0.5)
    return Precondition(expr, "not in", tuple(map(measures.codes.decoded, seen)))


def _likely(fit: Fit) -> t.Term:
    return t.disjunction(
        case.condition
        for case in fit.cases
        if isinstance(case.chance, t.Const) and float(case.chance.value) >= 0.5
    )


def _ways(condition: t.Term) -> Iterator[tuple[t.Term, ...]]:
    """Its disjunctive normal form."""
    match condition:
        case t.Or(parts):
            yield from (way for part in parts for way in _ways(part))
        case t.And(parts):
            yield from (sum(ways, ()) for ways in product(*map(_ways, parts)))
        case _:
            yield (condition,)


def _test(measures: Measures, literal: t.Term) -> Precondition:
    """A bound goes into the gap next to its value."""
    match literal:
        case t.Not(part):
            return opposite(_test(measures, part))
        case t.Compare("=", t.Var() as column, t.Const(name)):
            return Precondition(measures.variables[column], "in", (name,))
        case t.Compare(op, t.Var() as column, t.Const(value)):
            expr = measures.variables[column]
            levels = measures.levels[expr]
            at = int(np.abs(levels - float(value)).argmin()) - (op in (">=", "<"))
            bound = gaps(levels, np.clip([at], 0, len(levels) - 2))[0]
            return Precondition(expr, ">=" if op in (">=", ">") else "<=", float(bound))
    raise NotImplementedError(literal)


def opposite(test: Precondition) -> Precondition:
    return replace(test, op=OPPOSITE[test.op])


def _joined(tests: Iterable[Precondition], measures: Measures) -> tuple[Precondition, ...]:
    """A conjunction with one test for the names of a column, and none that another implies."""
    found = list(tests)
    found = list(
        dict.fromkeys(
            test if test.op in (">=", "<=") else _named(test.quantity, found, measures)
            for test in found
        )
    )
    return tuple(a for a in found if not any(b != a and b.implies(a) for b in found))


def _named(expr: Expr, tests: list[Precondition], measures: Measures) -> Precondition:
    """The names that pass or, if they are fewer, those that do not."""
    names = [measures.codes.decoded(code) for code in measures.levels[expr]]
    inside = tuple(
        n for n in names if all(test.holds(n) for test in tests if test.quantity == expr)
    )
    outside = tuple(name for name in names if name not in inside)
    if len(inside) <= len(outside):
        return Precondition(expr, "in", inside)
    return Precondition(expr, "not in", outside)


def _covering(condition: t.Term, measures: Measures, occurred: Mask) -> Iterator[Cause]:
    """The causes in order of the further occurrences that each accounts for."""
    ways = filter(None, islice(_ways(condition), MAX_WAYS))
    found = (Cause(_joined((_test(measures, part) for part in way), measures)) for way in ways)
    rows = {cause: cause.activity(measures) > 0.5 for cause in found}
    for _ in range(MAX_CAUSES if rows else 0):
        best = max(rows, key=lambda cause: (rows[cause] & occurred).sum())
        if not (rows[best] & occurred).any():
            return
        occurred = occurred & ~rows[best]
        yield best


def written(
    tests: Iterable[Precondition], measures: Measures, as_given: bool = False
) -> tuple[Precondition, ...]:
    """A conjunction as an event states it. Unless `as_given`, a set of names may be turned round."""
    return tuple(
        _written(test, measures) for test in (tests if as_given else _joined(tests, measures))
    )


def _written(test: Precondition, measures: Measures) -> Precondition:
    """A bound on a whole number claims no more than was seen."""
    if test.op in ("in", "not in"):
        return test
    levels, kind = measures.levels[test.quantity], measures.by_expr[test.quantity].kind
    bound = test.bound
    if kind != "real":
        bound = int(levels[levels > bound][0] if test.op == ">=" else levels[levels < bound][-1])
    return replace(
        test, bound=bound, seen=(float(levels[0]), float(levels[-1])), flag=kind == "flag"
    )
