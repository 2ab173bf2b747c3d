"""Finds the relation that keeps a goal out of reach, by regressing the goal through the operators."""

from collections.abc import Iterator
from itertools import islice, product

from drillmaster.kb import terms as t
from drillmaster.kb.notation import expression
from drillmaster.kb.relations import Relation
from drillmaster.planner import kernels as k
from drillmaster.planner.circuit import FALSE
from drillmaster.planner.formulas import symbols, variables
from drillmaster.planner.layout import Key, evaluated
from drillmaster.planner.problem import Lifted, Site, sites
from drillmaster.planner.relaxation import Relaxation

MAX_BINDINGS = 2000


class Obstacles:
    def __init__(self, heuristic: Relaxation, start: Key) -> None:
        self._grounding = grounding = heuristic.task.grounding
        self._formulas, self._circuit = grounding.formulas, grounding.circuit
        self._possible = heuristic.reachable(start) | {FALSE: False}

    def missing(self) -> Relation:
        grounding = self._grounding
        goals = zip(grounding.goal.relations, grounding.terms, grounding.goals, strict=True)
        lost = [(relation, term) for relation, term, node in goals if not self._can_hold(node)]
        relation, term = lost[0] if lost else (grounding.goal.relations[0], grounding.terms[0])
        seen = [term]
        while cause := next((each for each in self._causes(seen[-1]) if each not in seen), None):
            seen.append(cause)
        return expression(seen[-1]) if len(seen) > 1 else relation

    def _causes(self, wanted: t.Term) -> Iterator[t.Term]:
        """For each operator that would serve, a condition of it that cannot be met."""
        for operator in self._grounding.operators:
            for site in sites(operator.effects):
                if (bound := _serving(site, wanted)) is not None:
                    yield from islice(self._unmet(operator, site, bound), 1)

    def _unmet(self, operator: Lifted, site: Site, bound: dict[t.Var, t.Term]) -> Iterator[t.Term]:
        ranges = self._grounding.analysis.ranges[operator]
        bound = {t.Var(v): t.Const(r[0]) for v, r in ranges.items() if len(r) == 1} | bound
        inner = {each.variable.name for each in site.ranges} - {variable.name for variable in bound}
        unmet = []
        for condition in (t.replaced(c, bound) for c in (*operator.conditions, *site.conditions)):
            free = [variable for variable in variables(condition) if variable in ranges]
            rows = product(*(map(self._circuit.constant, ranges[variable]) for variable in free))
            bindings = (dict(zip(free, row, strict=True)) for row in islice(rows, MAX_BINDINGS))
            nodes = (self._formulas.truth(condition, binding) for binding in bindings)
            if inner.isdisjoint(variables(condition)) and not any(map(self._can_hold, nodes)):
                unmet.append(condition)
        # An operator for other types, owners or arguments is no way to the relation at all.
        given = {t.TYPE, self._grounding.domain.schema.role.get("owner")}
        misfits = (c for c in unmet if {*symbols(c)} <= given and not variables(c))
        yield from () if any(misfits) else unmet

    def _can_hold(self, node: int) -> bool:
        if node not in self._possible:
            circuit, (op, operands) = self._circuit, self._circuit.gates[node]
            if op in (k.AND, k.OR) and circuit.is_shallow(node):
                self._possible[node] = (all if op == k.AND else any)(map(self._can_hold, operands))
            else:
                may_change = not self._grounding.written.isdisjoint(circuit.support(node))
                initial = self._grounding.universe.initial
                self._possible[node] = may_change or bool(evaluated(circuit, node, initial))
        return self._possible[node]


def _serving(site: Site, wanted: t.Term) -> dict[t.Var, t.Term] | None:
    """What the effect's variables must be for it to serve a simple relation; None if it cannot."""
    match site.effect, wanted:
        case t.Assign(fluent, value), t.Fluent():
            pairs: list[tuple[t.Term, t.Term]] = [(value, t.ONE)]
        case t.Assign(fluent, value), t.Not(t.Fluent() as wanted):
            pairs = [(value, t.ZERO)]
        case t.Assign(fluent, value), t.Compare("=", t.Fluent() as wanted, target):
            pairs = [(value, target)]
        case t.Increase(fluent, _, sign), t.Compare(op, t.Fluent() as wanted, _) if (
            op == "=" or op.startswith(">") == (sign > 0)
        ):
            pairs = []
        case _:
            return None
    if fluent.symbol != wanted.symbol:
        return None
    found: dict[t.Var, t.Term] = {}
    for ours, theirs in (*pairs, *zip(fluent.args, wanted.args, strict=False)):
        if isinstance(theirs, t.Const):
            ours = found.setdefault(ours, theirs) if isinstance(ours, t.Var) else ours
            if isinstance(ours, t.Const) and ours != theirs:
                return None
    return found
