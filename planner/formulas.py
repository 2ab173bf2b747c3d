"""Grounds terms: gives each its node in a circuit. What cannot change becomes a constant.

A comparison of an unknown value neither holds nor fails. A quantifier always does one or the other,
by the examples or counterexamples that are known.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, partial, reduce
from itertools import product
from typing import Protocol, TypeAlias, TypeGuard

from drillmaster.kb import terms as t
from drillmaster.kb.definitions import Definition, used_by
from drillmaster.kb.relations import HUGE, Value
from drillmaster.kb.schema import HEADINGS, SIDES, TERRAIN
from drillmaster.kb.state import Ground
from drillmaster.planner import kernels as k
from drillmaster.planner.circuit import FALSE, ONE, TRUE, UNKNOWN, ZERO, Cases, Circuit
from drillmaster.planner.universe import MADE, TooLarge, Universe

Binding: TypeAlias = Mapping[str, int]  # the node of each variable

FOLDS = {"total": k.ADD, "minimum": k.MIN, "maximum": k.MAX}
ARITHMETIC = {"+": k.ADD, "-": k.SUB, "*": k.MUL, "/": k.DIV, "min": k.MIN, "max": k.MAX}
UNARY = {"abs": k.ABS, "sqrt": k.SQRT, "round_down": k.ROUND}
MAX_CASES = 10_000_000  # of all quantifiers
MAX_COUNTER = 5000  # gates, for one bound on a count


class Variation(Protocol):
    """What may change in a task."""

    def changes(self, symbol: str) -> bool: ...

    def varies(self, fluent: Ground) -> bool: ...

    def domain(self, symbol: str) -> Iterable[Value] | None:
        """The values that its fluents may take, if those are names or ids."""


@cache
def variables(term: t.Term) -> tuple[str, ...]:
    return tuple(dict.fromkeys(node.name for node in t.nodes(term) if isinstance(node, t.Var)))


def symbols(tree: object) -> list[str]:
    return list(dict.fromkeys(node.symbol for node in t.nodes(tree) if isinstance(node, t.Fluent)))


def is_count(term: t.Term) -> TypeGuard[t.Aggregate]:
    return isinstance(term, t.Aggregate) and (term.op, term.term) == ("total", t.ONE)


class Formulas:
    def __init__(
        self, universe: Universe, variation: Variation, axioms: dict[str, Definition]
    ) -> None:
        self.universe, self.variation, self.circuit = universe, variation, Circuit()
        self._axioms, self._cases = axioms, 0
        uses = {symbol: used_by(symbol, axioms) for symbol in axioms}
        self._cycles = {
            symbol: min((s for s in used if symbol in uses.get(s, ())), default=symbol)
            for symbol, used in uses.items()
        }
        self._fluents: dict[tuple[object, ...], int] = {}
        self._known: dict[tuple[object, ...], int] = {}
        self._entities: dict[str, list[int]] = {}
        self._keys: dict[tuple[str, int], list[int]] = {}

    def value(self, term: t.Term, binding: Binding) -> int:
        match term:
            case t.Var():
                return binding.get(term.name, UNKNOWN)
            case t.Fluent():
                return self.fluent(term.symbol, *[self.value(a, binding) for a in term.args])
            case t.Const():
                return self.circuit.constant(term.value)
            case t.Arithmetic():
                return self._arithmetic(term.op, [self.value(a, binding) for a in term.operands])
            case t.About():
                return self.value(term.term, binding)
            case t.Aggregate():
                return self._remembered(term, binding, partial(self._aggregate, term, binding))
            case t.Clearance():
                return self._remembered(term, binding, partial(self._clearance, term, binding))
        return self.truth(term, binding)

    def truth(self, term: t.Term, binding: Binding, holds: bool = True) -> int:
        """The condition that the term is known to hold or, without `holds`, known to fail."""
        circuit = self.circuit
        match term:
            case t.Fluent() if term.symbol not in self._axioms:
                return circuit.compare(k.NE if holds else k.EQ, self.value(term, binding), ZERO)
            case t.Not():
                return self.truth(term.part, binding, not holds)
            case t.And() | t.Or():
                join = circuit.all if isinstance(term, t.And) == holds else circuit.any
                return join(self.truth(part, binding, holds) for part in term.parts)
            case t.Compare():
                return self._comparison(term, binding, holds)
            case t.Exists() | t.ForAll():
                node = self._remembered(term, binding, partial(self._witnessed, term, binding))
                holds = holds == isinstance(term, t.Exists)
            case t.Reachable():
                node = self._reachable(term, binding)
            case t.Walkable():
                node = self._walkable(term, binding)
            case _:
                node = circuit.compare(k.NE, self.value(term, binding), ZERO)
        return node if holds else circuit.negated(node)

    def fluent(self, symbol: str, *arguments: int) -> int:
        if (node := self._fluents.get((symbol, *arguments))) is None:
            if all(argument in self.circuit.constants for argument in arguments):
                node = self._ground_fluent(symbol, arguments)
            else:
                node = self.circuit.select(self.targets(symbol, arguments))
            self._fluents[symbol, *arguments] = node
        return node

    def targets(self, symbol: str, arguments: Iterable[int]) -> Cases:
        """The ground fluents that a fluent with these arguments may be, and when it is each."""
        options = [self._options(symbol, at, node) for at, node in enumerate(arguments)]
        return [
            (self.circuit.all(when for when, _ in row), self.fluent(symbol, *(v for _, v in row)))
            for row in product(*options)
        ]

    def entities(self, kind: str) -> list[int]:
        """Those that are or may become of the type."""
        if kind not in self._entities:
            everyone = map(self.circuit.constant, self.universe.entities)
            self._entities[kind] = [e for e in everyone if self.fits(e, kind) != FALSE]
        return self._entities[kind]

    def fits(self, entity: int, kind: str) -> int:
        """That the entity has been made, and is of the type."""
        circuit, universe = self.circuit, self.universe
        parts = []
        if universe.is_spare(circuit.constants[entity]):
            parts.append(circuit.compare(k.NE, self.fluent(MADE, entity), ZERO))
        if kind != t.ANY and (cases := circuit.cases(self.fluent(t.TYPE, entity))):
            fitting = (when for when, own in cases if universe.is_a(circuit.constants[own], kind))
            parts.append(circuit.any(fitting))
        return circuit.all(parts)

    def present(self, entity: int, kind: str) -> int:
        """That a quantifier over the type takes the entity in."""
        circuit, flag = self.circuit, self.universe.schema.role.get("existence")
        existence = self.fluent(flag, entity) if flag else ONE
        return circuit.all((self.fits(entity, kind), circuit.compare(k.NE, existence, ZERO)))

    def _ground_fluent(self, symbol: str, arguments: tuple[int, ...]) -> int:
        circuit = self.circuit
        if axiom := self._axioms.get(symbol):
            binding = {v.name: node for v, node in zip(axiom.variables, arguments, strict=False)}
            body = partial(self.truth, axiom.body, binding)
            return circuit.recursive(self._cycles[symbol], (symbol, arguments), body)
        fluent = (symbol, *[circuit.constants[argument] for argument in arguments])
        if UNKNOWN in arguments or self.universe.is_of_no_one(fluent):
            return UNKNOWN
        initial = self.universe.initial(fluent)
        if self.variation.varies(fluent):
            return circuit.input(fluent, initial is not None, self.variation.domain(symbol))
        return circuit.constant(initial)

    def _options(self, symbol: str, position: int, argument: int) -> Cases:
        circuit = self.circuit
        if (cases := circuit.cases(argument)) is not None:
            return cases
        keys = self._arguments(symbol, position)
        other = circuit.all(circuit.compare(k.NE, argument, key) for key in keys)
        cases = [(circuit.compare(k.EQ, argument, key), key) for key in keys]
        return [*cases, (other, circuit.constant(-HUGE))]

    def _arguments(self, symbol: str, position: int) -> list[int]:
        """The values at which a symbol is known or may be set, for an argument that is a number."""
        if (symbol, position) not in self._keys:
            facts = self.universe.facts
            found: list[Value] = [key[position] for key in self.universe.tables[symbol]]
            if self.variation.changes(symbol):
                found += range(int(max(float(facts.get((side,), 0)) for side in SIDES)))
            self._keys[symbol, position] = list(map(self.circuit.constant, dict.fromkeys(found)))
        return self._keys[symbol, position]

    def _arithmetic(self, op: str, operands: list[int]) -> int:
        if op in UNARY:
            return self.circuit.operation(UNARY[op], operands[0], operands[0])
        operands = [ZERO, *operands] if op == "-" and len(operands) == 1 else operands
        return reduce(partial(self.circuit.operation, ARITHMETIC[op]), operands)

    def _comparison(self, term: t.Compare, binding: Binding, holds: bool) -> int:
        if (node := self._counted(term, binding, holds)) is not None:
            return node
        left, right = self.value(term.left, binding), self.value(term.right, binding)
        if term.op == "=":
            return self.circuit.compare(k.EQ if holds else k.NE, left, right)
        op = term.op if holds else t.OPPOSITE[term.op]
        sides = (left, right) if op in ("<", "<=") else (right, left)
        return self.circuit.compare(k.LT if op in ("<", ">") else k.LE, *sides)

    def _counted(self, term: t.Compare, binding: Binding, holds: bool) -> int | None:
        """A bound on a count as "so many of these hold", which the relaxation can see through."""
        circuit, count = self.circuit, term.left
        if not is_count(count):
            return None
        bound = circuit.constants.get(self.value(term.right, binding))
        entities = self.entities(count.type)
        if not isinstance(bound, int) or abs(bound * (len(entities) - bound)) > MAX_COUNTER:
            return None

        def at_least(number: int, holds: bool) -> int:
            cases = [case for case, _ in self._members(count, count.given, binding)]
            if holds:
                return circuit.at_least(number, cases)
            return circuit.at_least(len(cases) - number + 1, list(map(circuit.negated, cases)))

        if term.op == "=":
            both = (at_least(bound, holds), at_least(bound + 1, not holds))
            return circuit.all(both) if holds else circuit.any(both)
        return at_least(bound + (term.op in (">", "<=")), holds == (term.op in (">", ">=")))

    def _members(
        self, over: t.Exists | t.ForAll | t.Aggregate, given: t.Term, binding: Binding
    ) -> Iterator[tuple[int, Binding]]:
        """For each entity, that it is there and is known to meet the condition."""
        self._cases += len(self.entities(over.type))
        if self._cases > MAX_CASES:
            raise TooLarge
        for entity in self.entities(over.type):
            inner = {**binding, over.variable.name: entity}
            if (meets := self.truth(given, inner)) != FALSE:
                yield self.circuit.all((meets, self.present(entity, over.type))), inner

    def _remembered(self, term: t.Term, binding: Binding, ground: Callable[[], int]) -> int:
        key = (term, *map(binding.get, variables(term)))
        if key not in self._known:
            self._known[key] = ground()
        return self._known[key]

    def _witnessed(self, term: t.Exists | t.ForAll, binding: Binding) -> int:
        """That there is an example of an `exists`, or a counterexample of a `forall`."""
        body = term.body if isinstance(term, t.Exists) else t.And((term.given, t.Not(term.body)))
        return self.circuit.any(case for case, _ in self._members(term, body, binding))

    def _aggregate(self, term: t.Aggregate, binding: Binding) -> int:
        """Unknown values are left out."""
        circuit, is_least = self.circuit, term.op == "minimum"
        if term.op == "one":
            cases = [
                (m, self.value(term.term, b)) for m, b in self._members(term, term.given, binding)
            ]
            none = circuit.negated(circuit.any(member for member, _ in cases))
            return circuit.select([*cases, (none, circuit.constant(t.NOTHING))])
        result = none = circuit.constant(HUGE if is_least else 0)
        for member, inner in self._members(term, term.given, binding):
            value = self.value(term.term, inner)
            counts = circuit.all((member, circuit.negated(circuit.is_void(value, value))))
            rest = circuit.operation(k.MUL, circuit.negated(counts), none) if is_least else ZERO
            share = circuit.operation(k.ADD, circuit.operation(k.MUL, counts, value), rest)
            result = circuit.operation(FOLDS[term.op], result, share)
        return result

    def _reachable(self, term: t.Reachable, binding: Binding) -> int:
        circuit, start = self.circuit, self.value(term.start, binding)
        ends = (term.source.name, term.target.name)
        group = (term.link, start, *(binding.get(v) for v in variables(term.link) if v not in ends))

        def ways(place: int) -> Iterable[int]:
            yield circuit.compare(k.EQ, start, place)
            for other in self.entities(term.type):
                link = self.truth(term.link, {**binding, ends[0]: other, ends[1]: place})
                if link != FALSE:
                    yield circuit.all((link, self.present(place, term.type), reached(other)))

        def reached(place: int) -> int:
            return circuit.recursive(group, place, lambda: circuit.any(ways(place)))

        goal = self.value(term.goal, binding)
        cases = circuit.cases(goal) or ()
        return circuit.any(circuit.all((w, reached(v))) for w, v in cases if v != UNKNOWN)

    def _walkable(self, term: t.Walkable, binding: Binding) -> int:
        circuit = self.circuit
        start, goal = ([self.value(a, binding) for a in end] for end in (term.start, term.goal))
        (width, height), is_at = self._sides, self._is_at

        def entered(cell: tuple[int, int]) -> int:
            near = [(cell[0] + dx, cell[1] + dy) for dx, dy in HEADINGS.values()]
            inside = [(x, y) for x, y in near if 0 <= x < width and 0 <= y < height]
            return circuit.any([is_at(start, cell), *map(left, inside)])

        def left(cell: tuple[int, int]) -> int:
            def body() -> int:
                free = self._passable(cell, term.through)
                through = FALSE if free == FALSE else circuit.all((free, entered(cell)))
                return circuit.any((is_at(start, cell), through))

            return circuit.recursive((term.through, *start), cell, body)

        key = (term.through, *start, *goal)
        if key not in self._known:
            axes = [
                [int(float(circuit.constants[n]))] if n in circuit.constants else range(side)
                for n, side in zip(goal, (width, height), strict=True)
                if n != UNKNOWN
            ]
            cells = [(x, y) for x, y in product(*axes)] if len(axes) == 2 else []
            self._known[key] = circuit.any(circuit.all((is_at(goal, c), entered(c))) for c in cells)
        return self._known[key]

    def _clearance(self, term: t.Clearance, binding: Binding) -> int:
        circuit, start = self.circuit, [self.value(axis, binding) for axis in term.start]
        (dx, dy), (width, height) = HEADINGS[term.heading], self._sides
        runs: dict[tuple[int, int], int] = {}  # the farthest cells first; one off the map may start
        cells = product(range(-1, width + 1), range(-1, height + 1))
        for x, y in sorted(cells, key=lambda cell: -dx * cell[0] - dy * cell[1]):
            runs[x, y], beyond = ZERO, (x + dx, y + dy)
            if 0 <= beyond[0] < width and 0 <= beyond[1] < height:
                longer = circuit.operation(k.ADD, runs[beyond], ONE)
                runs[x, y] = circuit.operation(k.MUL, self._passable(beyond, term.through), longer)
        return circuit.select([(self._is_at(start, cell), run) for cell, run in runs.items()])

    @property
    def _sides(self) -> list[int]:
        return [int(self.universe.facts.get((side,), 0)) for side in SIDES]

    def _is_at(self, point: list[int], cell: tuple[int, int]) -> int:
        pairs = zip(point, map(self.circuit.constant, cell), strict=True)
        return self.circuit.all(self.circuit.compare(k.EQ, *pair) for pair in pairs)

    def _passable(self, cell: tuple[int, int], through: tuple[str, ...]) -> int:
        circuit, schema = self.circuit, self.universe.schema
        point = list(map(circuit.constant, cell))

        def among(kind: int) -> int:
            return circuit.any(circuit.compare(k.EQ, kind, circuit.constant(n)) for n in through)

        def no_obstacle(entity: int) -> Iterable[int]:
            for axis, value in zip(schema.position, point, strict=True):
                yield circuit.negated(circuit.compare(k.EQ, self.fluent(axis, entity), value))
            yield among(self.fluent(t.TYPE, entity))
            yield circuit.negated(self.present(entity, t.ANY))

        ground = among(self.fluent(TERRAIN, *point)) if schema.terrain else TRUE
        return circuit.all([ground, *(circuit.any(no_obstacle(e)) for e in self.entities(t.ANY))])
