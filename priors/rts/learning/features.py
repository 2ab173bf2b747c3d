"""The quantities that a command's preconditions may speak of, derived from the schema alone.

None mentions a coordinate or an id, so what is learned holds on a mirrored, shifted or renumbered
map. Sums over enemies make one rule cover one enemy or five, of any type.
"""

from collections.abc import Iterator

from drillmaster.kb.relations import Expr
from drillmaster.kb.schema import Schema, Signature
from drillmaster.learner.measures import Measure
from drillmaster.priors.rts.situation import AIM, EACH
from drillmaster.priors.rts.tours import WAYS

UNINFORMATIVE = (
    "x",
    "y",
    "existence",
    "visible",
    "resting",
    "stock",
    "victory",
    "contested",
    "over",
    "width",
    "height",
    "splash",
    "loaded",
)


PLAIN = (None, "damage", "hits", "period")  # roles that make a number no likelier to be a cause


def entity_variables(signature: Signature) -> list[str]:
    """The entities that a command concerns, the actor first."""
    named = [
        p.variable for kind in ("actor", "entity") for p in signature.parameters if p.kind == kind
    ]
    aims = signature.variable("x") and not any(map(signature.variable, ("entity", "type")))
    return [*named, AIM] if aims else named


def quantities(schema: Schema, signature: Signature) -> list[Measure]:
    """A command that names a type makes something; where it stands is not weighed for it."""
    variables, makes = entity_variables(signature), bool(signature.variable("type"))
    found = [Measure(("type", variable), "name", 0.5) for variable in variables]
    if makes or signature.variable("entity"):
        found += _holdings(schema)
    if makes:
        return found
    found += [quantity for variable in variables for quantity in _own(schema, variable)]
    if actor := signature.variable("actor"):
        for other in variables[1:]:
            found += _pair(schema, actor, other)
        if len(variables) > 1:
            found += _surroundings(schema, actor)
    for name in map(schema.role.get, ("speed", "reach") if signature.tactic else ()):
        lead = ("-", (name, variables[0]), (name, EACH))
        found.append(Measure(("least", "near_path", lead), cost=0.1))
    if target := signature.variable("entity"):
        found += [
            Measure(("<", (each.name, target), (each.limit, target)), "flag", 0.3)
            for each in schema.attributes
            if each.limit
        ]
        found += [
            Measure(("nearest", kind.name, target), cost=3.0)
            for kind in schema.types
            if kind.counted
        ]
    return found


def _own(schema: Schema, variable: str) -> Iterator[Measure]:
    for attribute in schema.attributes:
        term = (attribute.name, variable)
        if attribute.role in UNINFORMATIVE:
            continue
        if attribute.kind == "number":
            yield Measure(term, "real", 0.6 if attribute.role in PLAIN else 0.3)
        elif attribute.kind != "entity":
            yield Measure(term, attribute.kind, 0.6)


def _holdings(schema: Schema) -> Iterator[Measure]:
    for name in schema.stocks:
        yield Measure((name, schema.player), "whole", 0.1)
    owners = [owner for owner in schema.owners if owner not in schema.rivals]
    for owner in owners if "owner" in schema.role else [schema.player]:
        for kind in (kind for kind in schema.types if kind.counted):
            yield Measure(("count", kind.name, owner), "whole", 2.0)


def _figures(schema: Schema, a: str, b: str) -> list[Expr]:
    names = [figure.name for figure in schema.figures if figure.role != "over_time"]
    return [term for name in names for term in ((name, a, b), (name, b, a))]


def _pair(schema: Schema, actor: str, other: str) -> Iterator[Measure]:
    yield Measure(("distance", actor, other), cost=0.3)
    for term in _figures(schema, actor, other):
        yield Measure(term, cost=0.3)
    if effort := schema.role.get("effort"):
        yield Measure(("/", (effort, actor, other), (effort, other, actor)), cost=0.4)
    for name in filter(None, map(schema.role.get, ("speed", "reach", "life"))):
        yield Measure(("-", (name, actor), (name, other)), cost=0.5)


def _surroundings(schema: Schema, actor: str) -> Iterator[Measure]:
    yield Measure(("path_length",), cost=0.2)
    for gap in ("path_gap", "end_gap"):
        yield Measure(("least", "enemies", (gap, EACH)), cost=0.1)
    for region in ("near_path", "near_end"):
        yield Measure(("sum", region, 1), "whole", 0.5)
        for term in _figures(schema, EACH, actor):
            yield Measure(("sum", region, term), cost=0.4)
    yield Measure(("possible", "approaching"), "flag", -1.0)
    for way in WAYS:
        yield Measure(("frames", way), cost=0.6)
        yield Measure(("sum", way, (way, EACH)), cost=0.6)
        for figure in schema.figures:
            if figure.role == "over_time":
                yield Measure(("sum", way, (figure.name, EACH, actor, (way, EACH))), cost=0.6)
