"""Symbols that stand for formulas: figures, axioms, and the geometry of a game with positions."""

from functools import lru_cache
from itertools import product
from typing import NamedTuple

from drillmaster.kb.formulas import Formulas
from drillmaster.kb.notation import term_of
from drillmaster.kb.schema import HEADINGS, SIDES, TERRAIN, Schema
from drillmaster.kb.syntax import formula, parse
from drillmaster.kb.terms import Fluent, Term, Var, disjunction, nodes, replaced

METRICS = {
    "distance": "(sqrt (+ (* {dx} {dx}) (* {dy} {dy})))",
    "manhattan": "(+ (abs {dx}) (abs {dy}))",
    "chebyshev": "(max (abs {dx}) (abs {dy}))",
}
AHEAD = ("ahead_x", "ahead_y")  # of the cell that an entity faces
WRAPPED = ("wrapped_x", "wrapped_y")  # a coordinate that comes back in at the opposite edge
OCCUPANT = "occupant"  # the entity at an x and a y
FACED = "faced"  # the occupant of the cell that an entity faces
UNDERFOOT = "underfoot"  # the other entity in an entity's cell
NEARBY = "nearby"  # that an entity's cell, or one of the eight around it, is of a kind


class Definition(NamedTuple):
    variables: tuple[Var, ...]
    body: Term

    def applied(self, fluent: Fluent) -> Term:
        return _applied(self, fluent.args)


@lru_cache(maxsize=10_000)
def _applied(definition: Definition, arguments: tuple[Term, ...]) -> Term:
    return replaced(definition.body, dict(zip(definition.variables, arguments, strict=False)))


def definitions(schema: Schema) -> dict[str, Definition]:
    """All that can be spelled out. A body may use other definitions, but never its own symbol."""
    rules = axioms(schema)
    return _formulas(schema) | {s: rules[s] for s in rules if s not in used_by(s, rules)}


def axioms(schema: Schema) -> dict[str, Definition]:
    """Every derived predicate, with its rules joined. A recursive one is the least that fits."""
    bodies: dict[str, list[Term]] = {}
    heads: dict[str, tuple[Var, ...]] = {}
    for source in schema.axioms:
        symbol, variables, body = Formulas(schema).axiom(parse(source))
        heads[symbol] = tuple(Var(f"?{symbol}.{at}") for at in range(len(variables)))
        # Names of its own, so that a quantifier never captures a variable of the caller's.
        own = {v: Var(f"?{symbol}.{v.name[1:]}") for v in nodes(body) if isinstance(v, Var)}
        own |= dict(zip(variables, heads[symbol], strict=True))
        bodies.setdefault(symbol, []).append(replaced(body, own))
    return {symbol: Definition(heads[symbol], disjunction(bodies[symbol])) for symbol in heads}


def used_by(symbol: str, rules: dict[str, Definition]) -> set[str]:
    """The symbols that a definition rests on, directly or through others."""
    found: set[str] = set()
    pending = [symbol]
    while pending:
        if rule := rules.get(pending.pop()):
            new = {node.symbol for node in nodes(rule.body) if isinstance(node, Fluent)} - found
            found |= new
            pending += new
    return found


def _formulas(schema: Schema) -> dict[str, Definition]:
    sources = {figure.name: figure.formula for figure in schema.figures}
    if schema.position:
        dx, dy = (f"(- ({axis} ?a) ({axis} ?b))" for axis in schema.position)
        sources |= {name: metric.format(dx=dx, dy=dy) for name, metric in METRICS.items()}
        for name, side in zip(WRAPPED, SIDES, strict=True):
            sources[name] = f"(+ ?a (* ({side}) (- (< ?a 0) (>= ?a ({side})))))"
    if facing := schema.role.get("facing"):
        for at, (name, axis) in enumerate(zip(AHEAD, schema.position, strict=False)):
            steps = (f"(* {step[at]} (= ({facing} ?a) {way}))" for way, step in HEADINGS.items())
            sources[name] = f"(+ ({axis} ?a) {' '.join(steps)})"
    if schema.terrain and schema.position:
        sources |= _cells(*schema.position)
    if schema.terrain and facing:
        sources[FACED] = f"({OCCUPANT} (ahead_x ?a) (ahead_y ?a))"
    variables = (Var("?a"), Var("?b"), Var("?t"))
    return {
        name: Definition(variables, term_of(formula(source), schema))
        for name, source in sources.items()
        if name not in schema.kinds
    }


def _cells(x: str, y: str) -> dict[str, str]:
    there = f"(and (= ({x} ?there) ?a) (= ({y} ?there) ?b))"
    around = product((-1, 0, 1), repeat=2)
    kinds = (f"(= ({TERRAIN} (+ ({x} ?a) {dx}) (+ ({y} ?a) {dy})) ?b)" for dx, dy in around)
    shares = f"(and (= ({x} ?there) ({x} ?a)) (= ({y} ?there) ({y} ?a)) (not (= ?there ?a)))"
    return {
        OCCUPANT: f"(one (?there - object) {there} ?there)",
        UNDERFOOT: f"(one (?there - object) {shares} ?there)",
        NEARBY: f"(or {' '.join(kinds)})",
    }
