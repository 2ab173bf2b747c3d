"""What a state says of units on a map: who is hostile, how sturdy, and how far apart."""

import math

from drillmaster.kb.relations import Id
from drillmaster.kb.state import Point, State


def hostiles_in(state: State) -> list[Id]:
    return state.living(*state.schema.rivals) if state.schema.rivals else []


def life_of(state: State, entity: Id) -> float:
    """All that must be worn down before the entity is gone."""
    return float(sum(state.get(entity, name) or 0 for name in state.schema.lives))


def gap_between(state: State, a: Id, b: Id) -> float:
    """The distance between two entities' edges."""
    here, there = state.position(a), state.position(b)
    if here is None or there is None:
        return math.nan
    return math.dist(here, there) - float(state.by_role(a, "radius") + state.by_role(b, "radius"))


def onto_map(state: State, point: tuple[float, ...]) -> Point:
    """The nearest point of the map with whole coordinates."""
    x, y = (round(min(max(v, 0), side - 1)) for v, side in zip(point, state.size, strict=True))
    return x, y
