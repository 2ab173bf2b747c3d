"""Whether a schema, and the values that come with it, make sense. Each problem says what to fix."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from drillmaster.kb.errors import InputError
from drillmaster.kb.genres import prior_words
from drillmaster.kb.relations import ARITHMETIC, Expr
from drillmaster.kb.schema import Schema
from drillmaster.kb.situation import MEASURES
from drillmaster.kb.syntax import formula

RESERVED = {
    "id",
    "type",
    "sum",
    "least",
    "in",
    "and",
    "or",
    "otherwise",
    *ARITHMETIC,
    *MEASURES,
}
ARITY = {"-": 2, "/": 2, "ceil": 1, "about": 1}
MAX_FORMULA = 2000  # operations in a figure, with those of the figures that it uses


def schema_problems(schema: Schema) -> Iterator[str]:
    terms = [a.name for a in schema.attributes] + [f.name for f in schema.figures]
    for names in (terms, [t.name for t in schema.types], [c.name for c in schema.commands]):
        yield from (
            f"{name!r} is declared twice; keep one" for name, n in Counter(names).items() if n > 1
        )
    for name in (*terms, *schema.command):
        if not re.fullmatch(r"[^\s();\"?]+", name):
            yield f"{name!r} cannot be written in a relation; use a single word"
    yield from (
        f"{name!r} is a word of the relation language; rename it"
        for name in terms
        if name in RESERVED or name in prior_words(schema)
    )
    if ("x" in schema.role) != ("y" in schema.role):
        yield "only one of the roles x and y is given; give both or neither"
    for command in schema.commands:
        kinds = [parameter.kind for parameter in command.parameters]
        if kinds.count("x") != kinds.count("y") or ("x" in kinds and "x" not in schema.role):
            yield f"{command.name} takes a coordinate; give it both x and y, in a game with positions"
        if len({p.name for p in command.parameters} - {"aim", "e"}) < len(kinds):
            yield f"{command.name} repeats a parameter's name, or uses aim or e; rename it"
    yield from value_problems(
        schema, (pair for kind in schema.types for pair in kind.values.items())
    )
    yield from _figure_problems(schema)


def value_problems(schema: Schema, values: Iterable[tuple[str, object]]) -> Iterator[str]:
    """Checks pairs of an attribute's name and a value."""
    for name, kind in dict.fromkeys((name, type(value)) for name, value in values):
        attribute = schema.attribute.get(name)
        if attribute is None and name not in ("id", "type"):
            yield f"the attribute {name[:40]!r} is not in the schema; declare it"
        elif attribute and attribute.kind in ("number", "flag") and kind is str:
            yield f"{name} was sent as text; send a number"


def _figure_problems(schema: Schema) -> Iterator[str]:
    sizes: dict[str, int] = {}
    for figure in schema.figures:
        try:
            sizes[figure.name] = _size(formula(figure.formula), schema, sizes)
            if sizes[figure.name] > MAX_FORMULA:
                raise InputError(f"it takes more than {MAX_FORMULA} operations; simplify it")
        except InputError as fault:
            yield f"in the figure {figure.name}, {fault}"
            return


def _size(expr: Expr, schema: Schema, figures: dict[str, int]) -> int:
    if isinstance(expr, int | float) or expr == "?t":
        return 1
    head, *parts = expr if isinstance(expr, tuple) and expr else (expr,)
    if head in ARITHMETIC and len(parts) == ARITY.get(head, max(2, len(parts))):
        return 1 + sum(_size(part, schema, figures) for part in parts)
    known = (len(parts) == 1 and head in schema.attribute) or (
        len(parts) == 2 and head in (*figures, "distance")
    )
    if not known or not set(parts) <= {"?a", "?b"}:
        raise InputError(
            f"{str(head)[:40]} is misused; use arithmetic, attributes of ?a and ?b, and earlier figures"
        )
    return figures.get(head, 1)
