"""The 16 cases: two events' effects are equal, a subset, a superset or neither, and so are their
preconditions. A fail event is compared by what it prevents.

One principle settles them all. An event with weaker preconditions applies wherever the other does,
so the other need not repeat the effects that they share; if none are left, it goes. Events with
equal preconditions become one. Events that differ in probability or in the entities that they
need say different things, and both stay.
"""

from itertools import permutations

from msgspec.structs import replace

from drillmaster.kb.events import Event
from drillmaster.kb.relations import Relation

SAME_PROBABILITY = 0.05


def reconciled(events: list[Event]) -> list[Event]:
    """The events, with nothing said twice."""
    for (i, general), (j, specific) in permutations(enumerate(events), 2):
        if (pair := _reconcile(general, specific)) is not None:
            changed = {i: pair[0], j: pair[1]}
            kept = [changed.get(at, event) for at, event in enumerate(events)]
            return reconciled([event for event in kept if event])
    return events


def _reconcile(general: Event, specific: Event) -> tuple[Event, Event | None] | None:
    """What becomes of the two events; None if both stay as they are."""
    if not (_comparable(general, specific) and _weaker(general, specific)):
        return None
    own = tuple(effect for effect in _claims(specific) if effect not in _claims(general))
    if _weaker(specific, general) or not own:
        return _joined(_claiming(general, _claims(general) + own), specific), None
    return None if own == _claims(specific) else (general, _claiming(specific, own))


def _comparable(a: Event, b: Event) -> bool:
    if a.success != b.success or abs(a.probability - b.probability) > SAME_PROBABILITY:
        return False
    if not a.success:
        return a.effects == b.effects
    # Effects that came about in different executions are alternatives, not one outcome.
    related = set(a.effects) & set(b.effects) or a.evidence == b.evidence
    return bool(related) and dict(a.entities).keys() <= dict(b.entities).keys()


def _weaker(a: Event, b: Event) -> bool:
    return all(any(mine.implies(theirs) for mine in b.preconditions) for theirs in a.preconditions)


def _claims(event: Event) -> tuple[Relation, ...]:
    return event.effects if event.success else event.prevents


def _claiming(event: Event, claims: tuple[Relation, ...]) -> Event:
    return replace(event, effects=claims) if event.success else replace(event, prevents=claims)


def _joined(event: Event, other: Event) -> Event:
    holds = tuple(hold for hold in event.holds if hold in other.holds)
    return replace(event, holds=holds, evidence=tuple(sorted({*event.evidence, *other.evidence})))
