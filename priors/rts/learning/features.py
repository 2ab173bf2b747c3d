"""The quantities that a command's preconditions may speak of, derived from the schema alone.

None mentions a coordinate or an id, so what is learned holds on a mirrored, shifted or renumbered
map. Those from the model of a fight make one rule cover one enemy or five, of any type.
"""

from collections.abc import Iterator

from drillmaster.kb.relations import Expr
from drillmaster.kb.schema import UNDER_WAY, Schema, Signature
from drillmaster.priors.rts.fights.forecast import ARRIVING, KILLING
from drillmaster.priors.rts.learning.measures import Measure
from drillmaster.priors.rts.names import AIM, EACH

UNINFORMATIVE = (  # roles
    *("x", "y", "width", "height", "splash", "existence", "visible", "resting", "loaded", "load"),
    *("stock", "victory", "contested", "opponent", "over", *UNDER_WAY),
)

FOR_ESTIMATES = 100.0  # the cost of a quantity that serves for durations, and is no cause
PLAIN = (None, "damage", "hits", "period")  # roles that make a number no likelier to be a cause


def entity_variables(signature: Signature) -> list[str]:
    """The entities that a command concerns, the actor first."""
    named = [
        p.variable for kind in ("actor", "entity") for p in signature.parameters if p.kind == kind
    ]
    aims = signature.variable("x") and not any(map(signature.variable, ("entity", "type")))
    return [*named, AIM] if aims else named


def quantities(schema: Schema, signature: Signature) -> list[Measure]:
    return [*plain_quantities(schema, signature), *forecasts(signature)]


def forecasts(signature: Signature) -> list[Measure]:
    """Those that change with the laws of a fight."""
    if len(entity_variables(signature)) < 2 or not signature.variable("actor"):
        return []
    return [
        measure
        for end in ((KILLING,) if signature.variable("entity") else (ARRIVING, KILLING))
        for measure in (
            Measure(("possible", end), "flag", -3.0),
            Measure(("harm", end), cost=-3.0),
            Measure(("frames", end), cost=FOR_ESTIMATES),
        )
    ] * (not signature.variable("type"))


def plain_quantities(schema: Schema, signature: Signature) -> list[Measure]:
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
    """One with a role foretells a fight, which is for the frames to teach."""
    names = [figure.name for figure in schema.figures if not figure.role]
    return [term for name in names for term in ((name, a, b), (name, b, a))]


def _pair(schema: Schema, actor: str, other: str) -> Iterator[Measure]:
    yield Measure(("distance", actor, other), cost=0.3)
    for term in _figures(schema, actor, other):
        yield Measure(term, cost=0.3)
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
