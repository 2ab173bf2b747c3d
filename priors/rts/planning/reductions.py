"""Relations that no effect names, restated as relations that one may."""

from collections.abc import Iterator

from drillmaster.kb.relations import COMPARISONS, Relation, least_whole
from drillmaster.kb.state import ANY_TYPE, State
from drillmaster.priors.rts.battlefield import gap_between
from drillmaster.priors.rts.planning.places import nearest_place
from drillmaster.priors.rts.situation import METRICS, Situation
from drillmaster.priors.rts.vocabulary import death_of

MAX_VICTIMS = 3  # the nearest, of which one is chosen to go first


def reductions(relation: Relation, state: State) -> Iterator[tuple[Relation, ...]]:
    """Conjunctions, any of which would bring the relation nearer."""
    if relation[0] not in COMPARISONS or not isinstance(term := relation[1], tuple):
        return
    now, role = Situation(state), state.schema.role
    value, wanted = now.value(term), now.value(relation[2])
    if term[0] == "count":  # under fog the true count is unknown, but those seen can be dealt with
        value = len(state.ready(term[2], term[1]))
    if not isinstance(value, int | float) or not isinstance(wanted, int | float):
        return
    falls = relation[0] in ("<", "<=") or (relation[0] == "=" and value > wanted)
    if term[0] in METRICS and all(map(state.exists, term[1:])):
        for mover in term[1:]:
            if point := nearest_place(mover, [relation], state):
                yield standing_at(mover, point, state)
    elif not falls and term == ("count", ANY_TYPE, state.schema.player):
        missing = least_whole(relation[0], wanted - value)
        have = {kind: len(state.ready(term[2], kind)) for kind in state.schema.type_values}
        for kind in sorted(have, key=lambda kind: -have[kind]):  # the commonest is likely cheap
            yield ((">=", ("count", kind, term[2]), have[kind] + missing),)
    elif falls and "existence" in role:
        if term[0] == "count":
            ours = state.ready(state.schema.player)[-MAX_VICTIMS:]
            quarry = state.ready(term[2], term[1])
            quarry.sort(
                key=lambda e: min((gap_between(state, e, unit) for unit in ours), default=0)
            )
            yield from ((death_of(e, state.schema),) for e in quarry[:MAX_VICTIMS])
        elif term[0] == role.get("life") and COMPARISONS[relation[0]](0, wanted):
            yield (death_of(term[1], state.schema),)


def standing_at(entity: object, point: tuple[float, float], state: State) -> tuple[Relation, ...]:
    axes = zip(state.schema.position, point, strict=True)
    return tuple(("=", (axis, entity), round(value)) for axis, value in axes)
