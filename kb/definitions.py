"""Symbols that stand for formulas: the schema's figures, and the geometry of a game with positions."""

from typing import NamedTuple

from drillmaster.kb.notation import term_of
from drillmaster.kb.schema import HEADINGS, Schema
from drillmaster.kb.syntax import formula
from drillmaster.kb.terms import Fluent, Term, Var, replaced

METRICS = {
    "distance": "(sqrt (+ (* {dx} {dx}) (* {dy} {dy})))",
    "manhattan": "(+ (abs {dx}) (abs {dy}))",
    "chebyshev": "(max (abs {dx}) (abs {dy}))",
}
AHEAD = ("ahead_x", "ahead_y")  # of the cell that an entity faces


class Definition(NamedTuple):
    variables: tuple[Var, ...]
    body: Term

    def applied(self, fluent: Fluent) -> Term:
        return replaced(self.body, dict(zip(self.variables, fluent.args, strict=False)))


def definitions(schema: Schema) -> dict[str, Definition]:
    sources = {figure.name: figure.formula for figure in schema.figures}
    if schema.position:
        dx, dy = (f"(- ({axis} ?a) ({axis} ?b))" for axis in schema.position)
        sources |= {name: metric.format(dx=dx, dy=dy) for name, metric in METRICS.items()}
    if facing := schema.role.get("facing"):
        for at, (name, axis) in enumerate(zip(AHEAD, schema.position, strict=False)):
            steps = (f"(* {step[at]} (= ({facing} ?a) {way}))" for way, step in HEADINGS.items())
            sources[name] = f"(+ ({axis} ?a) {' '.join(steps)})"
    variables = (Var("?a"), Var("?b"), Var("?t"))
    return {
        name: Definition(variables, term_of(formula(source), schema))
        for name, source in sources.items()
        if name not in schema.kinds
    }
