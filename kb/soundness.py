"""Whether a schema, and the values that come with it, make sense. Each problem says what to fix."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from drillmaster.kb.errors import InputError
from drillmaster.kb.layout import layout_keys
from drillmaster.kb.relations import ARITHMETIC, COMPARISONS, Expr
from drillmaster.kb.schema import HEADINGS, TERRAIN, Parameter, Schema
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
# A predicate may be called `in` or `distance`, as PDDL's often are: its name comes first.
RESERVED_FOR_PREDICATES = {"id", "type", "and", "or", "not", "otherwise", *COMPARISONS, *ARITHMETIC}
ARITY = {"-": 2, "/": 2, "ceil": 1, "about": 1}
MAX_FORMULA = 2000  # operations in a figure, with those of the figures that it uses


def schema_problems(schema: Schema) -> Iterator[str]:
    terms = [a.name for a in schema.attributes] + [f.name for f in schema.figures]
    predicates = [predicate.name for predicate in schema.predicates]
    symbols = [*terms, *predicates, *([TERRAIN] if schema.terrain else [])]
    for names in (
        symbols,
        schema.terrain,
        [t.name for t in schema.types],
        [c.name for c in schema.commands],
    ):
        yield from (
            f"{name!r} is declared twice; keep one" for name, n in Counter(names).items() if n > 1
        )
    choices = [name for c in schema.commands for p in c.parameters for name in p.choices]
    for name in (*symbols, *schema.command, *schema.terrain, *choices):
        if not re.fullmatch(r"[^\s();\"?]+", name):
            yield f"{name!r} cannot be written in a relation; use a single word"
    yield from (
        f"{name!r} is a word of the relation language; rename it"
        for names, reserved in ((terms, RESERVED), (predicates, RESERVED_FOR_PREDICATES))
        for name in names
        if name in reserved
    )
    if ("x" in schema.role) != ("y" in schema.role):
        yield "only one of the roles x and y is given; give both or neither"
    for command in schema.commands:
        kinds = [parameter.kind for parameter in command.parameters]
        if kinds.count("x") != kinds.count("y") or ("x" in kinds and "x" not in schema.role):
            yield f"{command.name} takes a coordinate; give it both x and y, in a game with positions"
        if len({p.name for p in command.parameters}) < len(kinds):
            yield f"{command.name} repeats a parameter's name; rename it"
    signatures = [(c.name, c.parameters) for c in schema.commands]
    for name, parameters in signatures + [(p.name, p.parameters) for p in schema.predicates]:
        yield from (problem for p in parameters for problem in _parameter_problems(name, p, schema))
    yield from _space_problems(schema)
    yield from value_problems(
        schema, (pair for kind in schema.types for pair in kind.values.items())
    )
    yield from _figure_problems(schema)


def _parameter_problems(owner: str, parameter: Parameter, schema: Schema) -> Iterator[str]:
    what = f"the parameter {parameter.name} of {owner}"
    if (parameter.kind == "choice") != bool(parameter.choices):
        yield f"{what} has only one of the kind choice and `choices`; give both or neither"
    if parameter.type not in ("object", *schema.type_values, *(t.parent for t in schema.types)):
        yield f"{what} takes the type {parameter.type!r}, which is not in the schema; declare it"


def _space_problems(schema: Schema) -> Iterator[str]:
    if "x" not in schema.role and (schema.terrain or "facing" in schema.role):
        yield "a terrain or a facing needs positions; give two attributes the roles x and y"
    if "facing" in schema.role and schema.kinds[schema.role["facing"]] != "name":
        yield f"{schema.role['facing']} has the role facing; give it the kind name"
    for key in (key for key in layout_keys(schema) if key in schema.settings):
        yield f"the setting {key!r} is a key of this game's scenarios already; rename it"


def value_problems(schema: Schema, values: Iterable[tuple[str, object]]) -> Iterator[str]:
    """Checks pairs of an attribute's name and a value."""
    if facing := schema.role.get("facing"):
        values = list(values)
        for value in (value for name, value in values if name == facing and value not in HEADINGS):
            yield f"{facing} was sent as {value!r:.40}; send one of {', '.join(HEADINGS)}"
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
