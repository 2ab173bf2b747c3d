"""What the events say about one command in one situation."""

from collections.abc import Iterable, Iterator
from math import prod

from drillmaster.kb.events import Event
from drillmaster.kb.relations import Relation, text
from drillmaster.priors.rts.situation import Situation


def applicability(event: Event, situation: Situation) -> float:
    """The chance that all of the event's preconditions hold."""
    chance = 1.0
    for precondition in event.preconditions:
        if not (chance := chance * precondition.chance(situation.value(precondition.quantity))):
            break
    return chance


def occurrence(event: Event, situation: Situation) -> float:
    """The chance that the event occurs, if nothing prevents it."""
    far_from_bounds: float = event.probability if event.chance is None else event.chance
    return far_from_bounds * applicability(event, situation)


def obstacles(events: Iterable[Event], effect: Relation) -> list[Event]:
    return [event for event in events if effect in event.prevents]


def chance_of(effect: Relation, events: list[Event], situation: Situation) -> float:
    """The chance that a success event with the effect occurs and no fail event prevents it."""
    return sum(share * _chance_of(effect, events, case) for case, share in situation.cases)


def _chance_of(effect: Relation, events: list[Event], situation: Situation) -> float:
    makers = [event for event in events if event.success and effect in event.effects]
    chance = max((occurrence(e, situation) for e in makers), default=0.0)
    return chance and chance * prod(
        1 - occurrence(event, situation) for event in obstacles(events, effect)
    )


def novelties(events: Iterable[Event], situation: Situation) -> Iterator[str]:
    """The ways in which a situation lies outside all the evidence for these events."""
    for event in events:
        for precondition in event.preconditions:
            value = situation.value(precondition.quantity)
            if precondition.spread and value is not None:
                low, high = precondition.seen
                if not low <= value <= high:
                    seen = f"seen only from {low:.3g} to {high:.3g}"
                    yield f"{text(precondition.quantity)} is {value:.3g}, {seen}"
        for variable, types in event.entities if event.success else ():
            kind = situation.value(("type", variable))
            if kind is not None and kind not in types:
                yield f"{variable} has never been a {kind}"
