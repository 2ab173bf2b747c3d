"""What the words in some events mean."""

from collections.abc import Iterator

from drillmaster.kb.events import Event
from drillmaster.kb.relations import Expr, atoms
from drillmaster.kb.schema import Schema
from drillmaster.priors.rts import is_order

OTHERWISE = {"otherwise": "no success event's preconditions hold"}
TERMS = {
    "when": "(when C E) has the effect E only if C held before; a fact that is ended and added holds",
    "forall": "(forall (?v - TYPE) X) is the condition or effect X for every entity ?v of the type",
    "exists": "(exists (?v - TYPE) C) says that C holds for some entity ?v of the type",
    "imply": "(imply A B) says that B holds if A does",
    "total": "(total (?v - TYPE) C TERM) adds TERM up over each ?v for which C holds",
    "minimum": "(minimum (?v - TYPE) C TERM) is the least TERM among the ?v for which C holds",
    "maximum": "(maximum (?v - TYPE) C TERM) is the greatest such TERM, and at least 0",
    "one": "(one (?v - TYPE) C TERM) is TERM for the only ?v for which C holds, or else nothing",
    "the": "(the TYPE) is the map's only entity of the type",
    "reachable": "(reachable A B (?p ?q - TYPE) C) says that steps ?p to ?q with C lead from A to B",
    "clearance": "(clearance X Y WAY (through KIND...)) counts the cells in a row that way, over those",
    "walkable": "(walkable X Y X2 Y2 (through KIND...)) says that a path over only those joins them",
    "terrain": "(terrain X Y) is the kind of that cell",
    "faced": "the entity in the cell that an entity faces, or nothing",
    "underfoot": "the other entity in an entity's cell, or nothing",
    "occupant": "(occupant X Y) is the entity in that cell, or nothing",
    "nearby": "(nearby A KIND) holds if A's cell, or one of the eight around it, is of that kind",
    "ahead_x": "the x of the cell that the entity faces",
    "ahead_y": "the y of the cell that the entity faces",
    "wrapped_x": "an x that comes back in at the opposite edge if it is off the map",
    "wrapped_y": "a y that comes back in at the opposite edge if it is off the map",
    "distance": "in a straight line",
    "manhattan": "the distance along x plus that along y",
    "chebyshev": "the distance along x or that along y, whichever is greater",
    "round_down": "to a whole number",
    "up_to": "(up_to LIMIT) stops an increase at the limit",
    "down_to": "(down_to LIMIT) stops a decrease at the limit",
    "about": "(about TERM N) is a value within N of TERM",
    "changes": "(changes FLUENT) says that it may change, in a way that is not known",
    "create": "(create ?v TYPE) makes a new entity, which the other effects call ?v",
    "probabilistic": "(probabilistic P E ...) has at most one of the effects, each E with its chance P",
}
RTS_TERMS = {
    "?aim": "the enemy that stands at the command's point",
    "about": "(about TERM) is an estimate",
    "near": "(near A B) says that A ends up within reach of B",
    "count": "(count TYPE OWNER) is the number of the owner's finished units of the type",
    "unchanged": "(unchanged X) says that the command leaves X as it was",
    "yields": "raises a stock by so much in each round, until the unit gets another order",
    "nearest": "(nearest TYPE ENTITY) is the gap from the entity to our nearest unit of the type",
    "sum": "(sum GROUP TERM) adds TERM up over each enemy ?e of the group",
    "least": "(least GROUP TERM) is the smallest TERM among the enemies ?e of the group",
    "harm": "(harm END) is the share of its life that the unit would lose first, by the laws of a fight",
    "possible": "(possible END) says that it would come to that, if the unit lasted",
    "frames": "(frames END) is how long that would take",
    "near_path": "the enemies near enough to the straight path to matter",
    "near_end": "the enemies near enough to the path's end to matter",
    "path_gap": "an entity's distance from the straight path",
    "end_gap": "an entity's distance from the path's end",
    "path_length": "the straight distance to the command's point or target",
    "arriving": "the end at which the unit stands at the point",
    "killing": "the end at which the target, or the enemy at the point, is dead",
}


def glossary_lines(schema: Schema, events: list[Event]) -> Iterator[str]:
    if not all(p.confirmed for event in events for p in event.preconditions):
        yield "An unconfirmed precondition held in every success; no failure shows that it matters."
    if any(p.spread for event in events for p in event.preconditions):
        yield "A bound marked ±5% is uncertain by that much; so near it, either may happen."
    if any(set(e.holds) - {p.relation for p in e.preconditions} for e in events):
        yield "Holds are so before the command and still after it; no precondition is repeated there."
    if terms := meanings(schema, events):
        yield "Terms"
        yield from (f"  {term:<19}{meaning}" for term, meaning in terms.items())


def meanings(schema: Schema, events: list[Event]) -> dict[str, str]:
    """A game's own symbol comes before a word of the language."""
    orders, others = (
        tuple(part for e in events if is_order(e.command, schema) == wanted for part in _parts(e))
        for wanted in (True, False)
    )
    figures = {figure.name: figure.meaning or figure.formula for figure in schema.figures}
    own = {*schema.attribute, *(predicate.name for predicate in schema.predicates)}
    heads = {head for part in others for head in _heads(part)} - own
    return {
        term: meaning
        for known, used in ((RTS_TERMS, set(atoms(orders))), (TERMS, heads))
        for term, meaning in (OTHERWISE | known | figures).items()
        if term in used
    }


def _parts(event: Event) -> Iterator[Expr]:
    yield from (precondition.relation for precondition in event.preconditions)
    yield from (*event.effects, *event.side_effects, event.duration, event.chance)
    yield from (*event.holds, *event.prevents)


def _heads(expr: Expr) -> Iterator[Expr]:
    if isinstance(expr, tuple) and expr:
        yield expr[0]
        yield from (head for part in expr[1:] for head in _heads(part))
