"""Grounds the operators that are reachable when no fact is ever lost (Helmert 2009)."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import islice, product
from typing import NamedTuple

from drillmaster.kb import terms as t
from drillmaster.kb.events import WORLD
from drillmaster.kb.relations import Command, Value
from drillmaster.planner import kernels as k
from drillmaster.planner.actions import Action, Effects
from drillmaster.planner.circuit import FALSE, TRUE, ZERO
from drillmaster.planner.formulas import Formulas, variables
from drillmaster.planner.joins import Row, Table, new_rows
from drillmaster.planner.margins import at_nearest, with_margins
from drillmaster.planner.problem import Domain, Lifted, Request
from drillmaster.planner.universe import REACHED, TooLarge, Universe
from drillmaster.planner.variation import Analysis

MAX_INSTANCES = 600_000
MAX_PAIRS = 100_000  # for which a condition on two parameters is tabulated


class Atom(NamedTuple):
    """A condition that is a fact, and the table of the values that make it a reachable one."""

    pattern: tuple[str | int, ...]  # variables, and the nodes of constants
    table: Table
    allowed: Mapping[str, Mapping[int, None]]

    def offer(self, arguments: Row) -> None:
        found: dict[str, int] = {}
        for part, node in zip(self.pattern, arguments, strict=False):
            if isinstance(part, str):
                if found.setdefault(part, node) != node or node not in self.allowed[part]:
                    return
            elif part != node:
                return
        self.table.rows.append(tuple(found.values()))


class Grounding:
    def __init__(
        self, domain: Domain, request: Request, spares: Mapping[str, int], doubting: bool
    ) -> None:
        self.domain, self.request, self.goal = domain, request, request.goal
        self.universe, goal = Universe(request.state, spares), request.goal
        self.terms = tuple(map(domain.term, goal.relations))
        self.operators = domain.operators(self.terms, doubting, request.waived)
        if request.margins:
            self.operators = with_margins(self.operators)
        if request.nearest:
            self.operators = at_nearest(self.operators)
        self.analysis = Analysis(domain, self.universe, self.operators, self.terms)
        self.formulas = Formulas(self.universe, self.analysis, domain.recursive)
        self.circuit, self.world = self.formulas.circuit, Action(())
        self.reached: dict[tuple[Value, ...], None] = {}  # the facts that an operator asks for
        self._atoms: dict[Value, list[Atom]] = defaultdict(list)
        self.actions = self._actions()
        self.written = {c.fluent for a in (*self.actions, self.world) for c in a.changes}
        self.goals = [self.formulas.truth(term, {}) for term in self.terms]
        self.latches: list[int] = []  # for each part of a `most`, whether it has been true
        for number in range(len(self.goals) if goal.most else 0):
            self.latches.append(
                latch := self.formulas.fluent(REACHED, self.circuit.constant(number))
            )
            before = self.circuit.compare(k.NE, latch, ZERO)
            self.goals[number] = self.circuit.any((before, self.goals[number]))

    def playing(self) -> int:
        """That the game has not ended."""
        schema, circuit = self.domain.schema, self.circuit
        over = self.formulas.fluent(schema.role.get("over", ""), circuit.constant(schema.player))
        return circuit.negated(circuit.compare(k.NE, over, ZERO))

    def commands(self, limit: int) -> Iterator[Command]:
        """Some commands that could be given, whatever they do. Those known to do nothing lead."""
        knowledge, universe = self.domain.knowledge, self.universe
        schema, active = knowledge.schema, {operator.command for operator in self.operators}
        signatures = [signature for signature in schema.commands if not signature.tactic]
        signatures.sort(key=lambda s: (s.name not in knowledge.executions, s.name in active))

        def fits(kind: str, value: Value) -> bool:
            facts = (
                universe.facts.get((schema.role.get(r, ""), value)) for r in ("owner", "existence")
            )
            is_ours = all(fact in (None, schema.player, 1) for fact in facts)
            return not universe.is_spare(value) and (kind != "actor" or is_ours)

        for signature in signatures:
            ranges = [
                [0]
                if p.kind in ("number", "x", "y")
                else [value for value in self.analysis.choices(p) if fits(p.kind, value)]
                for p in signature.parameters
            ]
            yield from ((signature.name, *row) for row in islice(product(*ranges), limit))

    def _actions(self) -> list[Action]:
        only = self.request.only
        chosen = (o for o in self.operators if not only or o.command in (WORLD, only[0]))
        tables = {operator: self._tables(operator) for operator in chosen}
        for symbol in list(self._atoms):
            for arguments, value in self.universe.tables[symbol].items():
                if value:
                    self._reach((symbol, *arguments))
        actions: dict[tuple[Command, Lifted | None], Action] = {((WORLD,), None): self.world}
        done: set[tuple[Lifted, Row]] = set()
        effects, size = Effects(self.formulas), -1
        while size < (size := len(done)):
            for operator, own in tables.items():
                columns = [parameter.variable for parameter in operator.parameters]
                for row in new_rows(own, columns):
                    if (operator, row) not in done:
                        done.add((operator, row))
                        binding = dict(zip(columns, row, strict=True))
                        self._instantiate(operator, binding, actions, effects)
                    if len(done) > MAX_INSTANCES:
                        raise TooLarge
        found, playing = list(actions.values())[1:], self.playing()
        for action in found:
            applies = self.circuit.any(b.condition for b in action.branches if b.parent is None)
            action.precondition = self.circuit.all((applies, action.precondition, playing))
        self.world.precondition = TRUE
        return [action for action in found if action.precondition != FALSE]

    def _instantiate(
        self,
        operator: Lifted,
        binding: dict[str, int],
        actions: dict[tuple[Command, Lifted | None], Action],
        effects: Effects,
    ) -> None:
        formulas, circuit = self.formulas, self.circuit
        parts = [formulas.truth(condition, binding) for condition in operator.conditions]
        if self.universe.spares or self.analysis.changes(t.TYPE):
            entities = (p for p in operator.parameters if p.kind in ("actor", "entity"))
            parts += [formulas.fits(binding[p.variable], p.type) for p in entities]
        if (condition := circuit.all(parts)) == FALSE:
            return
        command = (operator.command, *[circuit.constants[node] for node in binding.values()])
        if command in self.request.banned:
            return
        key = (command, operator if operator.doubted else None)
        if not (action := actions.get(key)):
            action = actions[key] = Action(command, doubted=bool(operator.doubted))
        known = len(action.changes)
        effects.add(action, operator, binding, condition)
        for change in action.changes[known:]:
            if change.kind != k.CLEAR:
                self._reach(circuit.fluents[change.fluent])

    def _reach(self, fact: tuple[Value, ...]) -> None:
        if fact not in self.reached and fact[0] in self._atoms:
            self.reached[fact] = None
            arguments = tuple(map(self.circuit.constant, fact[1:]))
            for atom in self._atoms[fact[0]]:
                atom.offer(arguments)

    def foresees(self, fact: tuple[Value, ...]) -> bool:
        """Whether the actions that this fact allows are among those that were grounded."""
        return fact in self.reached or fact[0] not in self._atoms

    def _tables(self, operator: Lifted) -> list[Table]:
        ranges = self.analysis.ranges[operator]
        if self.request.only:
            given = zip(operator.parameters, self.request.only[1:], strict=False)
            ranges = {parameter.variable: [value] for parameter, value in given}
        allowed = {
            variable: dict.fromkeys(map(self.circuit.constant, values))
            for variable, values in ranges.items()
        }
        found = (self._table(condition, allowed) for condition in operator.conditions)
        tables = [table for table in found if table]
        covered = {column for table in tables for column in table.columns}
        free = [Table([v], [(node,) for node in allowed[v]]) for v in allowed if v not in covered]
        return [*tables, *free] or [Table((), [()])]

    def _table(self, condition: t.Term, allowed: Mapping[str, Mapping[int, None]]) -> Table | None:
        columns = [variable for variable in variables(condition) if variable in allowed]
        if self._is_atom(condition):
            assert isinstance(condition, t.Fluent)
            pattern = tuple(
                a.name if isinstance(a, t.Var) else self.formulas.value(a, {})
                for a in condition.args
            )
            self._atoms[condition.symbol].append(atom := Atom(pattern, Table(columns), allowed))
            return atom.table
        size = 1
        for column in columns:
            size *= len(allowed[column])
        if not 0 < len(columns) < len(allowed) or size > MAX_PAIRS:
            return None
        rows = product(*(allowed[column] for column in columns))
        truth = self.formulas.truth
        possible = [
            r for r in rows if truth(condition, dict(zip(columns, r, strict=True))) != FALSE
        ]
        # A table that rules out little would only mislead the order of the joins.
        return Table(columns, possible) if 2 * len(possible) <= size else None

    def _is_atom(self, condition: t.Term) -> bool:
        return (
            isinstance(condition, t.Fluent)
            and self.domain.schema.kinds.get(condition.symbol) == "flag"
            and condition.symbol not in self.domain.recursive
            and all(isinstance(argument, t.Var | t.Const) for argument in condition.args)
        )
